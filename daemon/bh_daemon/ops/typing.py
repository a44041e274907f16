"""Acting with the keyboard."""

from bh_client.errors import Error
from bh_daemon.browser import keyboard
from bh_daemon.browser.locate import Target
from bh_daemon.cdp.connection import Json, gather
from bh_daemon.ops.action import Action, acting, operation
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Modifiers, Text

_BROWSER_SHORTCUTS = {("F5", 0): "reload", ("ArrowLeft", keyboard.ALT): "back", ("ArrowRight", keyboard.ALT): "forward"}
_BROWSER_SHORTCUTS |= {
    (key, held): command
    for key, command in {"r": "reload", "t": "new-tab", "w": "close-tab", "l": "goto", "f": "find"}.items()
    for held in (keyboard.CONTROL, keyboard.META)
}


async def _begin_in(action: Action, selector: str | None, *, last: bool) -> Target | None:
    """Gives what has the focus."""
    action.shows = "focus"
    if selector is None:
        (await action.tab.top()).notify("arm")  # in the same round trip
        target = await action.note_focus()
    else:
        await (target := await action.target(selector, field=True)).call("focus")
    action.begin(last=last)
    return target


@operation()
async def type_text(
    call: Call, text: Text, *, selector: Text | None = None, settle: bool = True, wait_for: str | None = None
) -> Json:
    """Type text a key at a time into whatever has the focus. To set a field, `fill-input` is surer.

    text: A newline is the Enter key, and a tab the Tab key.
    selector: Focus this first.

    $ bh type-text 'hello'
    """
    async with acting(call, settle, wait_for) as action:
        target = await _begin_in(action, selector, last=False)
        if not (target and target.found["editable"]):
            action.effects["note"] = "No editable field had the focus, so the page got only the keys."
        late = f"Only part of the text was typed in {call.timeout:g} s."
        call.on_timeout = lambda: Error("wait_timeout", late, "`fill-input` replaces it in one go.", retryable=False)
        await keyboard.type_text(action.tab.session, text, before_last=action.begin)
        call.on_timeout = None
    return action.effects


@operation()
async def press_key(
    call: Call,
    key: Text,
    *,
    modifiers: Modifiers = 0,
    selector: Text | None = None,
    settle: bool = True,
    wait_for: str | None = None,
) -> Json:
    """Press a key or a chord, and show what changed.

    key: Such as Enter, Escape, ArrowDown, a, or Control+a.
    selector: Focus this first.

    $ bh press-key Enter
    """
    chord = keyboard.parse_chord(key, modifiers)
    async with acting(call, settle, wait_for) as action:
        await _begin_in(action, selector, last=True)
        await gather(keyboard.post_chord(action.tab.session, *chord))
    command = _BROWSER_SHORTCUTS.get((chord[0].key, chord[1]))
    if command and not (action.effects["navigated"] or "changes" in action.effects):
        action.effects["note"] = f"Only the page got the key, and not the browser: use `bh {command}`."
    return action.effects
