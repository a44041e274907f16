"""Setting the controls that are chosen from: checkboxes, radio buttons, selects and dropdowns."""

import trio

from bh_client.errors import Error
from bh_daemon.browser import keyboard, mouse
from bh_daemon.browser.locate import Target
from bh_daemon.cdp.connection import Json
from bh_daemon.ops import pressing
from bh_daemon.ops.action import Action
from bh_daemon.ops.entry import Entry

_OPEN_SECONDS = 0.6  # for a dropdown to show the option, before its name is typed in
_OFFER_SECONDS = 1.5  # for an open one to add it, once no request is under way


async def check(action: Action, target: Target, checked: bool, *, last: bool = True) -> Entry:
    if target.about["control"] != "checkable":
        raise Error(
            "not_editable", f"{action.name(target)} is not a checkbox, a radio button or a switch.", "Use `bh click`."
        )
    if target.about["checked"] != checked:
        if target.about["role"] == "radio" and not checked:
            raise Error("invalid_argument", "A radio button cannot be unchecked.", "Check another of its group.")
        aimed = target if target.found.get("toggles") else None
        await pressing.click(action, action.again(target), last=last, aimed=aimed)
        was_mixed = target.about["checked"] == "mixed"
        if was_mixed and (await target.call("readField", False) or {}).get("checked") != checked:
            await pressing.click(action, action.again(target), last=last)
    else:
        action.begin(last=last)
    return Entry(action, target, lambda state: state["checked"] == checked, checked)


async def select(action: Action, target: Target, options: list[str], *, last: bool = True) -> Entry:
    if target.about["control"] != "select":
        choose = _from_group if target.about["control"] in ("checkable", "group") else _from_dropdown
        return await choose(action, target, options, last=last)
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


async def _from_group(action: Action, target: Target, options: list[str], *, last: bool) -> Entry:
    plan = await target.call("planGroup", options)
    for index in plan["clicks"]:
        member = action.again(target, await target.call("member", index))
        await pressing.click(action, member, last=last and index == plan["clicks"][-1])
    action.begin(last=last)
    return Entry(action, target, lambda state: state["chosen"] == sorted(set(plan["indexes"])), ", ".join(options))


async def _from_dropdown(action: Action, box: Target, options: list[str], *, last: bool) -> Entry:
    if not options:
        raise Error("invalid_argument", f"{action.name(box)} needs an option.", "Give a label or a value.")
    first = await box.call("findOption", options[0], True)
    if suggestion := first.get("suggestion"):  # from a <datalist>, whose popup takes no input
        await _retype(action, box, suggestion, last=last)
        return Entry(action, box, lambda state: state["value"] == suggestion, suggestion)
    picked = []
    for option in options:
        picked.append(found := await _reveal(action, box, option, first["held"]))
        if not found["kept"]:
            only = len(options) == 1 and not found["chosen"]
            await pressing.click(action, action.again(box, found["node"]), last=last and only)
    names = [each["name"] for each in picked]
    for unwanted in [name for name in picked[0]["chosen"] if name not in names]:
        if (found := await _reveal(action, box, unwanted, first["held"]))["kept"]:
            await pressing.click(action, action.again(box, found["node"]), last=False)
    action.begin(last=last)
    box.document.notify("expectOptions", box.node, names, [each["node"] for each in picked], first["held"])
    return Entry(action, box, lambda state: state["took"], ", ".join(names))


async def _reveal(action: Action, box: Target, option: str, held: str) -> Json:
    """Open the dropdown, and type into it if need be, until the option shows. After a miss it holds `held` again."""

    async def look() -> Json:
        state: Json = await box.call("findOption", option, False)
        return state

    found = await look()
    if opened := not found["open"]:
        await pressing.click(action, action.again(box, found["box"]), last=False, field=True)
    give_up, asked, typed = action.find_by, trio.current_time(), False
    offered = found
    while not (found := await look())["node"]:
        now = trio.current_time()
        asked = now if action.tab.traffic.awaited(action.since.mark) else asked
        offered = found if found["open"] and not (typed and offered["open"]) else offered
        if found["typeable"] and not typed and now > asked + _OPEN_SECONDS:
            await _retype(action, box, option)
            typed, asked = True, trio.current_time()
        elif now > give_up or ((typed or found["open"]) and now > asked + _OFFER_SECONDS):
            if typed:
                await _retype(action, box, held)
            if opened and (await look())["open"]:
                await keyboard.press(action.tab.session, "Escape")
            hint = None if offered["open"] else "No list with ARIA roles showed. Open it and pick with `bh click`."
            raise Error("option_not_found", offered["miss"], hint)
        await trio.sleep(0.03)
    return found


async def _retype(action: Action, box: Target, text: str, *, last: bool = False) -> None:
    await action.target(action.again(box), field=True, edit="replace")
    action.begin(last=last)
    await (keyboard.insert(action.tab.session, text) if text else keyboard.press(action.tab.session, "Backspace"))
