"""Setting one control of any kind."""

from bh_client.errors import Error
from bh_daemon.browser import keyboard, values
from bh_daemon.browser.locate import Target
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.action import Action
from bh_daemon.ops.choices import check, select
from bh_daemon.ops.entry import Entry, editor_text

Value = str | bool | list[str]

_MOST_TYPED_LINES = 100  # Chrome lays the field out anew for each line that it inserts, which takes quadratic time
_TRUTH = {"true": True, "checked": True, "on": True, "false": False, "unchecked": False}
# To a radio button these are more likely the names of its group's options.
_CHECKBOX_TRUTH = _TRUTH | {"yes": True, "1": True, "off": False, "no": False, "0": False, "": False}


async def enter(action: Action, selector: str, value: Value, *, replace: bool = True, last: bool = True) -> Entry:
    search = action.search(selector, orGroup=not isinstance(value, bool))
    ahead = {"checked": value} if isinstance(value, bool) else {"options": [value] if isinstance(value, str) else value}
    edit = "replace" if replace else "append"
    target = await action.target(search, field=True, edit=edit, orHidden="select", **ahead)
    control = target.about["control"]
    if control == "file":
        raise Error("not_editable", f"{action.name(target)} takes files.", "Use `bh upload-file`.")
    if control == "checkable" and not target.found.get("grouped"):
        truth = (_TRUTH if target.about["role"] == "radio" else _CHECKBOX_TRUTH).get(str(value).strip().lower())
        if truth is not None:
            return await check(action, target, truth, last=last)
    text = str(value).lower() if isinstance(value, bool) else value
    if control != "other" or isinstance(text, list):
        return await select(action, target, text if isinstance(text, list) else [text], last=last)
    return await _type_into(action, target, text, replace=replace, last=last)


async def _type_into(action: Action, target: Target, text: str, *, replace: bool, last: bool) -> Entry:
    session, entry, old = action.tab.session, target.found["entry"], target.found["old"]
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if entry == "picked":
        action.begin(last=last)
        taken = await target.call("setPicked", text)
        return Entry(action, target, lambda state: state["value"] == taken, taken)
    if entry == "input":
        text = text.strip("\n").replace("\n", " ")  # a lone newline would be taken for Enter
    if entry == "editor":  # its own shortcut also selects the lines that it has not drawn
        if not replace:
            old = await editor_text(target) or old
        action.begin(last=False)
        held, end = ("Meta", "ArrowDown") if target.found["mac"] else ("Control", "End")
        await keyboard.press(session, f"{held}+{'a' if replace else end}")
        await target.document.call("nextFrame")
    action.begin(last=last)
    if text:
        if text.count("\n") <= _MOST_TYPED_LINES or not await target.call("insertLines", text):
            await keyboard.insert(session, text)
    elif replace and old:
        await keyboard.press(session, "Backspace")
    wanted = text if replace else old + text

    def accepts(state: Json) -> bool:
        if target.found["verbatim"]:
            return bool(state["value"] == wanted)
        return values.holds(state["value"], wanted, old, multiline=entry != "input")

    return Entry(action, target, accepts, wanted)
