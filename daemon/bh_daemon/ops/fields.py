"""Setting one control of any kind, and reading it back."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import trio

from bh_client.errors import Error
from bh_daemon.browser import keyboard, mouse, scripts, values
from bh_daemon.browser.frames import DocumentGone
from bh_daemon.browser.locate import Target
from bh_daemon.cdp.connection import CdpError, Json, Reply
from bh_daemon.masking import MASK
from bh_daemon.ops.action import Action

Value = str | bool | list[str]

_YES, _NO = ("true", "on", "yes", "1", "checked"), ("false", "off", "no", "0", "unchecked", "")
_OPEN_SECONDS = 0.6  # for a dropdown to show the option, before its name is typed in


@dataclass
class Entry:
    """A control that has been set. It is judged once the page has had its say."""

    action: Action
    target: Target
    accepts: Callable[[Json], bool]
    wanted: str
    first_reading: Reply = field(init=False)  # taken at once, in case the page then removes the control

    def __post_init__(self) -> None:
        self.first_reading = self.reading()

    def reading(self) -> Reply:
        return self.target.document.post("readField", self.target.node)

    async def result_of(self, reading: Reply) -> Json | None:
        with suppress(DocumentGone):
            state: Json | None = await self.target.document.value(reading)
            return state
        return None

    async def confirm(self, state: Json | None) -> str:
        """What it holds, as it may be shown."""
        state = state or await self.result_of(self.first_reading)
        if state and not self.accepts(state) and self.target.found.get("entry") == "editor":
            state = state | {"value": await _editor_text(self.target) or state["value"]}
        held = str(state["value"]) if state else self.wanted
        shown = MASK if held and self.target.about["secret"] else held if len(held) <= 300 else f"{held[:300]}…"
        if state and not self.accepts(state):
            now = f"{shown!r} ({len(held)} characters, not {len(self.wanted)})"
            if self.target.about["control"] == "checkable":
                now = "checked" if state["checked"] else "unchecked"
            raise Error(
                "value_mismatch", f"{self.action.name(self.target)} did not take it, and is now {now}.", value=shown
            )
        return shown


async def _editor_text(target: Target) -> str | None:
    session, context = target.document.session, target.document.frame.page_context
    with suppress(CdpError, DocumentGone):
        where = {"backendNodeId": await target.document.backend_node(target.node), "objectGroup": "bh"}
        node = await session.post("DOM.resolveNode", where | {"executionContextId": context["id"] if context else 0})
        read = {"functionDeclaration": scripts.for_main_world("editor"), "objectId": node["object"]["objectId"]}
        text = (await session.post("Runtime.callFunctionOn", read))["result"].get("value")
        target.document.release_handles()
        return text if isinstance(text, str) else None
    return None


async def enter(action: Action, selector: str, value: Value, *, replace: bool = True, last: bool = True) -> Entry:
    search = action.search(selector, choice=value if isinstance(value, str) else None)
    ahead = {"checked": value} if isinstance(value, bool) else {"options": [value] if isinstance(value, str) else value}
    edit = "replace" if replace else "append"
    target = await action.target(search, field=True, edit=edit, orHidden="select", **ahead)
    control = target.about["control"]
    if control == "file":
        raise Error("not_editable", f"{action.name(target)} takes files.", "Use `bh upload-file`.")
    if control == "checkable":
        word = str(value).strip().lower()
        if word not in _YES + _NO and target.about["role"] != "radio":
            raise Error("invalid_argument", f"{action.name(target)} takes true or false.", "Or use `bh check`.")
        chosen = target.about["role"] == "radio" and isinstance(value, str) and word != "false"
        return await check(action, target, chosen or word in _YES, last=last)
    text = str(value).lower() if isinstance(value, bool) else value
    if control in ("select", "dropdown") or isinstance(text, list):
        return await select(action, target, text if isinstance(text, list) else [text], last=last)
    return await _type_into(action, target, text, replace=replace, last=last)


async def _type_into(action: Action, target: Target, text: str, *, replace: bool, last: bool) -> Entry:
    session, entry, old = action.tab.session, target.found["entry"], target.found["old"]
    text = text.replace("\r\n", "\n")
    if entry == "picked":
        action.begin(last=last)
        taken = await target.call("setPicked", text)
        return Entry(action, target, lambda state: state["value"] == taken, taken)
    if entry == "input":
        text = text.strip("\n").replace("\n", " ")  # a lone newline would be taken for Enter
    if entry == "editor":  # its own shortcut also selects the lines that it has not drawn
        if not replace:
            old = await _editor_text(target) or old
        action.begin(last=False)
        held, end = ("Meta", "ArrowDown") if target.found["mac"] else ("Control", "End")
        await keyboard.press(session, f"{held}+{'a' if replace else end}")
        await target.document.call("nextFrame")
    action.begin(last=last)
    if text:
        await keyboard.insert(session, text)
    elif replace and old:
        await keyboard.press(session, "Backspace")
    wanted = text if replace else old + text
    return Entry(
        action, target, lambda state: values.holds(state["value"], wanted, old, multiline=entry != "input"), wanted
    )


async def check(action: Action, target: Target, checked: bool, *, last: bool = True) -> Entry:
    if target.about["control"] != "checkable":
        raise Error(
            "not_editable", f"{action.name(target)} is not a checkbox, a radio button or a switch.", "Use `bh click`."
        )
    if target.about["checked"] != checked:
        if target.about["role"] == "radio" and not checked:
            raise Error("invalid_argument", "A radio button cannot be unchecked.", "Check another of its group.")
        await action.click(action.again(target), last=last, aimed=target if target.found.get("toggles") else None)
        if target.about["checked"] == "mixed" and (await target.call("readField") or {}).get("checked") != checked:
            await action.click(action.again(target), last=last)
    else:
        action.begin(last=last)
    return Entry(action, target, lambda state: state["checked"] == checked, str(checked).lower())


async def select(action: Action, target: Target, options: list[str], *, last: bool = True) -> Entry:
    if target.about["control"] != "select":
        for number, option in enumerate(options, 1):
            await _pick_from_dropdown(action, target, option, last=last and number == len(options))
        return Entry(action, target, lambda state: True, ", ".join(options))
    give_up = min(action.find_by, trio.current_time() + 1)
    plan = target.found.get("plan")
    while not plan or "refusal" in plan:
        try:
            plan = await target.call("planSelect", options)
        except Error as error:  # the options may be on their way
            busy = action.tab.traffic.awaited(action.since.mark) and trio.current_time() < action.find_by
            if error.code != "option_not_found" or not (busy or trio.current_time() < give_up):
                raise
            give_up = give_up if not busy else trio.current_time() + 0.2
            await trio.sleep(0.05)
    wanted = sorted(plan["indexes"])
    action.begin(last=last)
    if plan["already"]:
        pass
    elif plan["listed"] and wanted:
        for number, node in enumerate(plan["nodes"]):
            adding = 0 if not number else keyboard.META if plan["mac"] else keyboard.CONTROL
            await mouse.click(action.tab, (await action.target(action.again(target, node))).point, "left", 1, adding)
    elif plan["keyed"] and wanted and (key := await target.call("standBeside", wanted[0])):
        await keyboard.press(action.tab.session, key)
    else:
        await target.call("setSelected", wanted)
    return Entry(action, target, lambda state: state["chosen"] == wanted, ", ".join(options))


async def _pick_from_dropdown(action: Action, box: Target, option: str, *, last: bool) -> None:
    found = await box.call("findOption", option)
    opened = not found["open"]
    if opened:
        await action.click(action.again(box), last=False, field=True)
    give_up, type_at = action.find_by, trio.current_time() + _OPEN_SECONDS
    offered = found
    while not (found := await box.call("findOption", option))["node"]:
        offered, now = found if found["open"] else offered, trio.current_time()
        if found["typeable"] and now > type_at:
            type_at = float("inf")
            await action.target(action.again(box), field=True, edit="replace")
            action.begin(last=False)
            await keyboard.insert(action.tab.session, option)
        elif now > give_up or (found["open"] and not found["typeable"] and now > type_at + _OPEN_SECONDS):
            if opened and found["open"]:
                await keyboard.press(action.tab.session, "Escape")
            raise Error("option_not_found", offered["miss"])
        await trio.sleep(0.03)
    if found["selected"] and found["toggles"]:
        action.begin(last=last)
    else:
        await action.click(action.again(box, found["node"]), last=last)
