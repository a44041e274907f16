"""Recording a caller's steps, as a report for people."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import trio

from bh_client.errors import Error
from bh_daemon import folders, jsonio, masking, report
from bh_daemon.browser import refs
from bh_daemon.browser.frames import DocumentGone
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json
from bh_daemon.masking import MASK
from bh_daemon.ops import dispatch
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import family
from bh_daemon.ops.state import Daemon

operation = family("Scripts", page=True, during_dialog=True)

MAX_STEPS = 5000
MAX_PICTURE_BYTES = 64 << 20
_PICTURE_SECONDS = 5
_MAX_TEXT = 10_000
_SHORTEST_SECRET = 4  # a shorter one is hidden where it was typed, but not sought in other text
_TYPED = ("text", "prompt_text")
_OPAQUE = ("body", "data", "form", "headers", "params", "base64")  # may hold a secret under any name
_STRING_LITERAL = re.compile(r"""(["'`])(?:(?!\1)[^\\]|\\.)*\1?""", re.S)
_UNTOLD = ("navigated", "settled", "target_id", "targetId", "retryable", "hint")


@dataclass
class Recording:
    path: Path | None
    began: float = field(default_factory=time.time)
    steps: list[report.Step] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    picture_bytes: int = 0
    left_out: int = 0

    def hide(self, secret: object) -> str:
        self.secrets.update(part for part in re.split(r"[\t\n]", str(secret)) if len(part) >= _SHORTEST_SECRET)
        return MASK


def _recordings(daemon: Daemon) -> dict[str, Recording]:
    dispatch.OBSERVERS.append(_observe)
    return {}


@operation(changes=True)
async def record(call: Call, action: Literal["start", "stop"], path: Path | None = None) -> Json:
    """Record this caller's steps, with their effects and screenshots, as one self-contained HTML page.

    Secrets are masked, and a screenshot that would show one is left out.

    action: `stop` writes the page.
    path: Where, given at either end. Default: a new file under BH_TMP_DIR.

    $ bh record start
    $ bh record stop report.html
    """
    running = call.daemon.part(_recordings)
    recording = running.get(call.seat)
    if action == "start":
        if recording:
            raise Error("invalid_argument", "This caller is already recording.", "`bh record stop` writes the page.")
        running[call.seat] = Recording(path)
        return {"recording": True}
    if recording is None:
        problem = "This caller is not recording. A recording belongs to one `tab`, and ends with its daemon."
        raise Error("invalid_argument", problem, "Begin with `bh record start`.")
    path = call.output_path(path or recording.path, "recordings", ".html")
    page = report.render(recording.steps, recording.secrets, recording.began, recording.left_out)
    folders.write_whole(path, page.encode())
    del running[call.seat]  # only now, so that a path that cannot be written loses nothing
    return {"path": path, "steps": len(recording.steps), "failed": sum(step.failed for step in recording.steps)}


async def _observe(call: Call, fields: Json, result: Any) -> None:
    recording = call.daemon.part(_recordings).get(call.seat)
    if recording is None or call.op.function is record or call.op.internal:
        return
    if len(recording.steps) >= MAX_STEPS:
        recording.left_out += 1
        return
    failed = isinstance(result, Error)
    # What a read returns is left out: `js` and `get-cookies` give secrets unmasked.
    outcome = result.to_reply() if failed else result if call.op.acts and isinstance(result, dict) else {}
    told = {name: value for name, value in outcome.items() if name not in _UNTOLD}
    given = _given(call, fields, told, recording)
    step = report.Step(call.op.command, time.time(), failed, _texts(given), _texts(told))
    recording.steps.append(step)
    if call.driven and (call.op.acts or call.op.changes or call.op.command == "screenshot"):
        step.remark = "No screenshot: the page did not give one."
        with trio.move_on_after(_PICTURE_SECONDS), suppress(Error, DocumentGone), call.driven.until_dialog():
            step.remark = await _take_picture(call.driven, step, recording)


def _given(call: Call, fields: Json, effects: Json, recording: Recording) -> Json:
    """The fields that differ from their defaults. Typed text shows only if it is known not to be secret."""
    given = {name: value for name, value in fields.items() if value != call.op.fields[name].default}
    targets = {target.selector: target for target in call.targets}

    def typed(selector: object, text: Any) -> Any:
        if target := targets.get(str(selector)):
            return recording.hide(text) if target.about["secret"] else text
        echoed = len(str(text)) >= _SHORTEST_SECRET and str(text) in effects.get("changes", "")
        return text if echoed or isinstance(text, bool) else recording.hide(text)

    def named(selector: str) -> str:
        target = targets.get(selector)
        return refs.render(call.daemon.seats, target.about["mark"], target.document) if target else selector

    for name, value in given.items():
        if name in _TYPED and call.op.acts:
            given[name] = typed(given.get("selector"), value)
        elif name == "fields":
            given[name] = "\n".join(f"{named(each)} ← {_text(typed(each, text))}" for each, text in value.items())
        elif name == "expression":
            given[name] = _STRING_LITERAL.sub(rf"\1{MASK}\1", value)
        elif name in _OPAQUE or (name == "key" and len(value.lower().removeprefix("shift+")) == 1):
            given[name] = MASK
    return given | {name: named(given[name]) for name in ("selector", "source", "target", "submit") if name in given}


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str | Path) else jsonio.encode(value).decode()


def _texts(facts: Json) -> dict[str, str]:
    texts = {name: _text(value) for name, value in masking.mask(facts).items() if value not in ("", None)}
    return {name: text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}…" for name, text in texts.items()}


async def _take_picture(tab: Tab, step: report.Step, recording: Recording) -> str:
    """Gives the reason if it took none."""
    if tab.trouble or tab.loading.pending:
        return "No screenshot: the tab was closed, crashed or still loading."
    shown = False
    for document in tab.frames.documents():
        found = await document.call("secretsInPage", list(recording.secrets))
        shown |= found["shown"]
        for value in found["held"]:
            recording.hide(value)
    if shown:
        return "No screenshot: the page showed a secret."
    if recording.picture_bytes > MAX_PICTURE_BYTES:
        return "No screenshot: the recording has reached its limit."
    step.jpeg = (await tab.picture({"format": "jpeg", "quality": 60}))["data"]
    recording.picture_bytes += len(step.jpeg)
    return ""
