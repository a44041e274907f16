"""Filling in fields and forms."""

from typing import Annotated

import msgspec

from bh_client.errors import Error
from bh_daemon.browser import keyboard, selectors
from bh_daemon.browser.settle import settle as settle_page
from bh_daemon.cdp.connection import Json
from bh_daemon.ops import choices, pressing
from bh_daemon.ops.action import Action, acting, operation
from bh_daemon.ops.call import Call
from bh_daemon.ops.entry import Entry
from bh_daemon.ops.fields import enter
from bh_daemon.ops.registry import Text


async def _confirmed(action: Action, entry: Entry | None, name: str = "value") -> Json:
    """The effects, and what the control holds. A dialog may have come before it could be read."""
    if entry is None or action.stalled or action.tab.dialog or action.tab.trouble:
        return action.effects
    with action.tab.until_dialog():
        return action.effects | {name: await entry.confirm(action.settled.field)}
    return action.effects | {"dialog": action.tab.dialog}


@operation()
async def fill_input(
    call: Call, selector: Text, text: str, *, clear_first: bool = True, settle: bool = True, wait_for: str | None = None
) -> Json:
    """Put text in a field or an editor, in one insertion, and read it back as `value`.

    Text that the page only reformats is a success. Text that is lost, or mixed with the old, is value_mismatch.

    text: For a date, 2027-01-31; for a time, 13:45.
    clear_first: Replace what it holds; otherwise add to the end.

    $ bh fill-input 'label=Email' ada@example.com
    """
    entry = None
    async with acting(call, settle, wait_for) as action:
        entry = await enter(action, selector, text, replace=clear_first)
    return await _confirmed(action, entry)


@operation()
async def select_option(
    call: Call, selector: Text, option: str | list[str], *, settle: bool = True, wait_for: str | None = None
) -> Json:
    """Choose from a select, an ARIA dropdown or a group of radio buttons. A miss lists the options.

    option: A label or a value; several, for a multiple select.

    $ bh select-option 'label=Country' Norway
    """
    entry = None
    async with acting(call, settle, wait_for) as action:
        options = [option] if isinstance(option, str) else option
        search = action.search(selector, orGroup=True)
        target = await action.target(search, field=True, orHidden="select", options=options)
        entry = await choices.select(action, target, options)
    return await _confirmed(action, entry)


@operation()
async def check(
    call: Call, selector: Text, checked: bool = True, *, settle: bool = True, wait_for: str | None = None
) -> Json:
    """Tick or untick a checkbox, a radio button or a switch. It is clicked only if it has to be.

    checked: The state to leave it in.

    $ bh check 'label=Remember me'
    """
    entry = None
    async with acting(call, settle, wait_for) as action:
        entry = await choices.check(action, await action.target(selector, field=True, checked=checked), checked)
    return await _confirmed(action, entry, "checked")


@operation()
async def fill_form(
    call: Call,
    fields: Annotated[dict[str, str | bool | int | float | list[str]], msgspec.Meta(min_length=1, max_length=500)],
    *,
    submit: bool | str = False,
    settle: bool = True,
    wait_for: str | None = None,
) -> Json:
    """Set several controls of any kind, in order, and check each. Nothing is submitted unless all took.

    fields: Each selector with its text, option, options, or true or false. A group of radio buttons takes an option.
    submit: A selector for the button to click then, or true for the form's own.

    $ bh fill-form '{"label=Email": "ada@example.com", "label=Remember me": true}' --submit 'text=Sign in'
    """
    button = submit if isinstance(submit, str) and submit.lower() not in ("true", "false") else None
    submits = str(submit).lower() != "false"
    for selector in (*fields, *filter(None, [button])):
        selectors.parse(selector)
    entries: dict[str, Entry] = {}
    held: dict[str, str | bool] = {}
    async with acting(call, settle, wait_for) as action:
        try:
            for selector, value in fields.items():
                given = value if isinstance(value, str | bool | list) else str(value)
                entries[selector] = await _keeping(await enter(action, selector, given, last=False))
            # Read at the end, since one field may reset another; and after what they set going.
            if action.tab.traffic.awaited(action.since.mark):
                await settle_page(action.tab, action.since, call.deadline)
            readings = [entry.reading() for entry in entries.values()]
            for (selector, entry), reading in zip(entries.items(), readings, strict=True):
                held[selector] = await entry.confirm(await entry.result_of(reading))
        except Error as error:
            error.details["filled"] = [selector for selector in entries if selector in held or not held]
            raise
        if submits:
            await _submit(action, button, entry)
        else:
            action.effects["values"] = held
            if entry.target.found.get("entry") in ("input", "textarea"):
                action.begin()
                entry.target.document.notify("commit", entry.target.node)
    return action.effects


async def _keeping(entry: Entry) -> Entry:
    """Some boxes that suggest keep what is typed. Others drop it as the focus leaves, and need an option chosen."""
    target = entry.target
    if target.about["role"] != "combobox" or target.found.get("entry") != "input" or not entry.wanted:
        return entry
    state = await target.call("readAfterBlur")
    if state is None or entry.accepts(state):
        return entry
    return await choices.select(entry.action, target, [str(entry.wanted)], last=False)


async def _submit(action: Action, button: str | None, last: Entry) -> None:
    if button:
        await pressing.click(action, button)
    elif node := await last.target.call("submitButton"):
        await pressing.click(action, action.search("[type=submit]", (last.target.document, node)))
    elif last.target.found.get("entry") != "input":  # Enter would add a line, or open a list
        problem = "The fields are filled, but their form has no submit button."
        raise Error("element_not_found", problem, "Click the control that sends it.")
    else:
        await last.target.call("focus")
        action.begin()
        await keyboard.press(action.tab.session, "Enter")
