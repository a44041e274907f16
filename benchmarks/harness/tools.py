"""bh and its peers as whole processes, each with private folders, behind the same few verbs."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from . import install
from .browser import chromium
from .timing import Failed

HUNG_AFTER_SECONDS = 120
NO_CALLS_HOME = {
    "BH_TELEMETRY": "0",
    "BH_UPDATE_CHECK": "0",
    "NO_UPDATE_NOTIFIER": "1",
    "AGENT_BROWSER_NO_VERSION_CHECK": "1",
}


def run_process(
    command: Sequence[str | Path],
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    hung_after: float = HUNG_AFTER_SECONDS,
) -> str:
    """The command's stdout. Raises Failed if it fails or hangs."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, cwd=cwd) as process:
        # Not communicate's own timeout, which waits by sleeping and so adds to the time measured.
        watchdog = threading.Timer(hung_after, process.kill)
        watchdog.start()
        try:
            output, errors = process.communicate(stdin.encode())
        finally:
            watchdog.cancel()
    if process.returncode:
        raise Failed(f"exit {process.returncode}: {(errors or output)[-500:].decode(errors='replace')}")
    return output.decode()


class Tool(ABC):
    """One tool, pointed at one browser. Leaving the `with` block stops its daemon."""

    name: ClassVar[str]

    def __init__(self, program: Path, browser_url: str) -> None:
        self.program = program
        self.browser_url = browser_url
        self.folder = Path(tempfile.mkdtemp(prefix="bench-", dir="/tmp"))  # short enough for a socket's path
        folders = ("HOME", "TMPDIR", "BH_HOME", "BH_RUNTIME_DIR", "BH_TMP_DIR", "AGENT_BROWSER_SOCKET_DIR")
        self.env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", **NO_CALLS_HOME}
        self.env |= dict.fromkeys(folders, str(self.folder))
        self.env |= dict.fromkeys(("BU_CDP_WS", "AGENT_BROWSER_CDP"), browser_url)

    @classmethod
    @contextmanager
    def with_browser(cls, **options: Any) -> Iterator[Self]:
        """The tool on a browser of its own, where no other tool's listeners slow its pages."""
        with chromium() as url, cls(browser_url=url, **options) as tool:
            yield tool

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(Failed):
            self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __call__(self, *arguments: str, stdin: str = "") -> str:
        return run_process([self.program, *arguments], stdin, self.env, self.folder)

    @abstractmethod
    def js(self, expression: str) -> Any: ...

    @abstractmethod
    def goto(self, url: str) -> None: ...

    @abstractmethod
    def stop(self) -> None:
        """Ends the tool's daemon and leaves the browser running."""


class SeeingTool(Tool):
    """A tool that can also show a page as text, and click by selector."""

    @abstractmethod
    def full_snapshot(self) -> str: ...

    @abstractmethod
    def click(self, selector: str) -> None:
        """The tool's quickest click."""

    @abstractmethod
    def step(self, selector: str) -> str:
        """Clicks, and gives what the tool shows of the result, in the fewest calls that it allows."""


class Bh(SeeingTool):
    name = "bh"

    def __init__(self, browser_url: str, extras: str = "") -> None:
        super().__init__(install.bh(extras) / "bh", browser_url)
        self.python = self.program.with_name("python")

    def js(self, expression: str) -> Any:
        return json.loads(self("js", expression))

    def goto(self, url: str) -> None:
        self("goto", url)

    def stop(self) -> None:
        self("stop-daemon")

    def full_snapshot(self) -> str:
        return self("snapshot", "--full")

    def click(self, selector: str) -> None:
        self("click", stdin=json.dumps({"selector": selector, "settle": False}))

    def step(self, selector: str) -> str:
        return self("click", selector)

    @contextmanager
    def open_socket(self) -> Iterator[LineSocket]:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.folder / "bu-default.sock"))
            yield LineSocket(connection)

    def daemon_megabytes(self, peak: bool = False) -> float:
        """The running daemon's resident memory. Linux only."""
        with self.open_socket() as daemon:
            status = Path(f"/proc/{daemon.ask({'meta': 'ping'})['pid']}/status").read_text()
        (kibibytes,) = re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)
        return int(kibibytes) * 1024 / 1e6


class LineSocket:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._replies = connection.makefile("rb")

    def ask(self, request: Mapping[str, Any]) -> Any:
        self._connection.sendall(json.dumps(request).encode() + b"\n")
        reply = json.loads(self._replies.readline())
        if "error" in reply:
            raise Failed(reply["error"])
        return reply


class AgentBrowser(SeeingTool):
    name = "agent-browser"

    def __init__(self, browser_url: str) -> None:
        super().__init__(install.agent_browser(), browser_url)

    def js(self, expression: str) -> Any:
        return json.loads(self("eval", expression))

    def goto(self, url: str) -> None:
        self("open", url)

    def stop(self) -> None:
        self("close")

    def full_snapshot(self) -> str:
        return self("snapshot")

    def click(self, selector: str) -> None:
        self("click", selector)

    def step(self, selector: str) -> str:
        return self("click", selector) + self("snapshot")


class PlaywrightCli(SeeingTool):
    name = "playwright-cli"

    def __init__(self, browser_url: str) -> None:
        super().__init__(install.playwright_cli(), browser_url)
        self("attach", "--cdp", browser_url)

    def js(self, expression: str) -> Any:
        return json.loads(self("--raw", "eval", f"() => {expression}"))

    def goto(self, url: str) -> None:
        self("goto", url)

    def stop(self) -> None:
        self("detach")

    def full_snapshot(self) -> str:
        return self("--raw", "snapshot")

    def click(self, selector: str) -> None:
        self("click", selector)

    def step(self, selector: str) -> str:
        # Its click already saves a snapshot to a file.
        answer = self("click", selector)
        saved = re.findall(r"\[Snapshot\]\((.+)\)", answer)
        return answer + "".join((self.folder / file).read_text() for file in saved)


class BrowserHarness(Tool):
    name = "browser-harness"

    def __init__(self, browser_url: str) -> None:
        super().__init__(install.browser_harness(), browser_url)

    def js(self, expression: str) -> Any:
        return json.loads(self(stdin=f"import json; print(json.dumps(js({expression!r})))"))

    def goto(self, url: str) -> None:
        self(stdin=f"goto_url({url!r}); wait_for_load()")

    def stop(self) -> None:
        self("--reload")
