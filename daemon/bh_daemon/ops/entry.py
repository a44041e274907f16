"""A control that has been set, and reading it back."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from bh_client.errors import Error
from bh_daemon.browser import scripts
from bh_daemon.browser.frames import DocumentGone
from bh_daemon.browser.locate import Target
from bh_daemon.cdp.connection import CdpError, Json, Reply
from bh_daemon.masking import MASK
from bh_daemon.ops.action import Action

_SHOWN_CHARACTERS = 300


@dataclass
class Entry:
    """A control that has been set. It is judged once the page has had its say."""

    action: Action
    target: Target
    accepts: Callable[[Json], bool]
    wanted: str | bool
    first_reading: Reply = field(init=False)  # taken at once, in case the page then removes the control

    def __post_init__(self) -> None:
        self.first_reading = self.target.document.post("readField", self.target.node, True)

    def reading(self) -> Reply:
        return self.target.document.post("readField", self.target.node)

    async def result_of(self, reading: Reply) -> Json | None:
        with suppress(DocumentGone):
            state: Json | None = await self.target.document.value(reading)
            return state
        return None

    async def confirm(self, state: Json | None) -> str | bool:
        """What it holds, as it may be shown."""
        state = state or await self.result_of(self.first_reading)
        if isinstance(self.wanted, bool):
            if state and not self.accepts(state):
                raise self._mismatch({True: "checked", False: "unchecked"}.get(state["checked"], "mixed"))
            return self.wanted
        if state and not self.accepts(state) and self.target.found.get("entry") == "editor":
            whole = await editor_text(self.target)
            state = state if whole is None else state | {"value": whole}
        held = str(state["value"]) if state else self.wanted
        shown = held if len(held) <= _SHOWN_CHARACTERS else f"{held[:_SHOWN_CHARACTERS]}…"
        shown = MASK if held and self.target.about["secret"] else shown
        if state and not self.accepts(state):
            typed = "entry" in self.target.found and len(held) != len(self.wanted)
            sizes = f" ({len(held)} characters, not {len(self.wanted)})" if typed else ""
            raise self._mismatch(f"{shown!r}{sizes}", value=shown)
        return shown

    def _mismatch(self, now: str, **details: Any) -> Error:
        hint = None if "entry" in self.target.found else "The page refused or undid it. `bh snapshot` may show why."
        problem = f"{self.action.name(self.target)} did not take it, and is now {now}."
        return Error("value_mismatch", problem, hint, **details)


async def editor_text(target: Target) -> str | None:
    session, context = target.document.session, target.document.frame.page_context
    with suppress(CdpError, DocumentGone):
        where = {"backendNodeId": await target.document.backend_node(target.node), "objectGroup": "bh"}
        node = await session.post("DOM.resolveNode", where | {"executionContextId": context["id"] if context else 0})
        read = {"functionDeclaration": scripts.for_main_world("editor"), "objectId": node["object"]["objectId"]}
        text = (await session.post("Runtime.callFunctionOn", read))["result"].get("value")
        target.document.release_handles()
        return text if isinstance(text, str) else None
    return None
