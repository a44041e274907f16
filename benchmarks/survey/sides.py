"""Those who do a job: bh through each of its doors, the peer, and the bare CDP calls."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bh_client.local import DOORS, is_local
from scripts import machine
from tests.support.desktop import Desktop

from ..harness import AgentBrowser, BareCdp, Bh, Case, Failed, chromium
from ..harness.mcp import serving
from ..harness.timing import Timed
from .bare import TWO_FRAMES, BareTab
from .jobs import FILES, LAST_REQUEST, OWN_TAB, PAUSE, Job
from .pages import ADD_KIT

CLI, SOCKET, PYTHON, MCP = DOOR_NAMES = ("CLI", "socket", "Python", "MCP")
PEER, BARE = AgentBrowser.name, "bare CDP"

PATIENT = {"timeout": 100}  # for the huge page, on a slow machine

type Ask = Callable[[str, dict[str, Any]], Any]


class Side(ABC):
    @abstractmethod
    def js(self, expression: str) -> Any: ...

    @abstractmethod
    def can(self, job: Job) -> bool: ...

    @abstractmethod
    def do(self, job: Job) -> Any: ...

    def add_kit(self) -> None:
        self.js(f"{ADD_KIT} && {TWO_FRAMES}.then(() => true)")

    def prepare(self, job: Job) -> None:
        if job.before:
            self.do_untimed(job.before)
        if job.ready:
            self.js(f"Promise.resolve(eval({json.dumps(job.ready)})).then(() => true)")

    def assist(self, job: Job) -> None:
        if self.can(job):
            self.do(job)

    def do_untimed(self, job: Job) -> None:
        self.prepare(job)
        self.assist(job)
        if job.after:
            self.do_untimed(job.after)

    def is_right(self, job: Job, answer: Any) -> bool:
        proved = not job.proof or self.js(job.proof) is True
        if job.after:
            self.do_untimed(job.after)
            self.js(TWO_FRAMES)  # or the next call would pay for restyling the page
        return proved

    def case(self, job: Job) -> Case:
        return Case(partial(self.do, job), partial(self.is_right, job), partial(self.prepare, job))


class Door(Side):
    """Only the timed call goes through the door. The rest takes the quickest way, which is `aside`."""

    def __init__(self, ask: Ask, aside: Ask, takes: Callable[[str], bool] = lambda op: True) -> None:
        self._ask, self._aside, self._takes = ask, aside, takes
        self._fields: dict[str, Any] = {}

    def js(self, expression: str) -> Any:
        return self._aside("js", {"expression": expression, **PATIENT})

    def can(self, job: Job) -> bool:
        return self._takes(job.op)

    def prepare(self, job: Job) -> None:
        super().prepare(job)
        self._fields = {name: self._known(value) for name, value in job.fields.items()}
        self._fields |= {} if is_local(job.op) else PATIENT

    def _known(self, value: Any) -> Any:
        if value == LAST_REQUEST:
            return self._aside("requests", {"limit": 1})["requests"][0]["request_id"]
        return self._aside("current-tab", {})["target_id"] if value == OWN_TAB else value

    def do(self, job: Job) -> Any:
        return self._ask(job.op, self._fields)

    def assist(self, job: Job) -> None:
        self._aside(job.op, self._fields)

    def is_right(self, job: Job, answer: Any) -> bool:
        text = answer if isinstance(answer, str) else json.dumps(answer)
        return super().is_right(job, answer) and re.search(job.shows, text) is not None


class Peer(Side):
    def __init__(self, tool: AgentBrowser) -> None:
        self._tool = tool

    def js(self, expression: str) -> Any:
        return self._tool.js(expression)

    def can(self, job: Job) -> bool:
        return bool(job.peer)

    def do(self, job: Job) -> Any:
        for command in job.peer:
            if command == PAUSE:
                time.sleep(0.1)
            else:  # it passes an upload's path on to Chrome as it is
                self._tool(*(str(self._tool.folder / word) if word in FILES else word for word in command))


class Bare(Side):
    def __init__(self, tab: BareTab) -> None:
        self._tab = tab

    def js(self, expression: str) -> Any:
        return self._tab.js(expression)

    def can(self, job: Job) -> bool:
        return job.bare is not None

    def do(self, job: Job) -> Any:
        return job.bare and job.bare(self._tab)


def _by_cli(bh: Bh, op: str, fields: dict[str, Any]) -> str:
    if op == "batch":
        return bh(op, stdin=json.dumps(fields["steps"]))
    return bh(op, *(f"--{name}={each if isinstance(each, str) else json.dumps(each)}" for name, each in fields.items()))


@contextmanager
def _python(bh: Bh) -> Iterator[Ask]:
    command, pipe = [str(bh.python), "-P", str(Path(__file__).with_name("python_door.py"))], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=bh.env, cwd=bh.folder, text=True) as process:

        def ask(op: str, fields: dict[str, Any]) -> Timed:
            assert process.stdout
            print(json.dumps([op.replace("-", "_"), fields]), file=process.stdin, flush=True)
            if "error" in (reply := json.loads(process.stdout.readline())):
                raise Failed(reply["error"])
            return Timed(**reply)

        yield ask


@contextmanager
def _browser(headed: bool) -> Iterator[str]:
    """Headed, it has a screen to itself, where no other window covers it."""
    if headed:
        machine.ensure_system_packages("xvfb", "openbox", "xdotool")
    with Desktop() if headed else nullcontext() as desktop, chromium(display=desktop.display if desktop else "") as url:
        yield url


def _stock(folder: Path) -> Path:
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


@contextmanager
def doors(headed: bool) -> Iterator[dict[str, Side]]:
    with _browser(headed) as url, Bh(url, extras="mcp,guest") as bh:
        _stock(bh.folder)
        bh("new-tab")
        with bh.open_socket() as daemon, _python(bh) as python, serving(bh.program, ["mcp", "--all"], bh.env) as mcp:

            def socket(op: str, fields: dict[str, Any]) -> Any:
                return daemon.ask({"meta": op.replace("-", "_"), "params": fields, "cwd": str(bh.folder)})["result"]

            yield {
                CLI: Door(partial(_by_cli, bh), socket),
                SOCKET: Door(socket, socket, lambda op: not is_local(op)),
                PYTHON: Door(python, socket),
                MCP: Door(lambda op, fields: mcp(op.replace("-", "_"), **fields), socket, lambda op: op not in DOORS),
            }


@contextmanager
def _peer(headed: bool) -> Iterator[Side]:
    with _browser(headed) as url, ExitStack() as stack:
        tool = AgentBrowser(url)
        stack.callback(shutil.rmtree, _stock(tool.folder), ignore_errors=True)
        tool.env["AGENT_BROWSER_DEFAULT_TIMEOUT"] = str(1000 * PATIENT["timeout"])
        tool.js("0")
        # Not its own `close`, which a stuck daemon never gets to.
        stack.callback(os.kill, int((tool.folder / "default.pid").read_text()), signal.SIGKILL)
        yield Peer(tool)


@contextmanager
def _bare(headed: bool) -> Iterator[Side]:
    with _browser(headed) as url, BareCdp(url) as cdp, TemporaryDirectory() as folder:
        yield Bare(BareTab(cdp, _stock(Path(folder))))


RIVALS = {PEER: _peer, BARE: _bare}
