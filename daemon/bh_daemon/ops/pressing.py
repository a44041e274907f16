"""Pressing an element, and making sure that the press reached it."""

from contextlib import suppress
from typing import Any

import trio

from bh_client.errors import Error
from bh_daemon.browser import mouse
from bh_daemon.browser.frames import DocumentGone
from bh_daemon.browser.locate import Search, Target
from bh_daemon.cdp.connection import SessionLost, gather
from bh_daemon.ops.action import Action

_REPORT_SECONDS = 0.5  # the page's word on a press can trail the browser's


async def approach(
    action: Action, sought: str | Search, *, last: bool = True, aimed: Target | None = None, **want: Any
) -> Target:
    """Make ready for a press on the element. If it is in a frame, see first that the pointer gets there.

    The browser routes input to frames by the last picture drawn, which may be older than the layout.
    `aimed` is the target, if it has just been found and guarded.
    """
    give_up = action.find_by
    while True:
        target, aimed = aimed or await action.target(sought, guard=True, **want), None
        if target.document.frame.parent is None:
            action.begin(last=last)
            return target
        action.begin(last=False)
        await mouse.move(action.tab, target.point)
        with suppress(DocumentGone):
            if await target.document.call("pointerArrived"):
                action.begin(last=last)
                return target
        _give_up_by(action, give_up, target)
        want["careful"] = True


async def click(action: Action, sought: str | Search, *how: Any, last: bool = True, **want: Any) -> Target:
    """`how` is as for `mouse.click`. A press that would have missed is kept from the page, and made again."""
    give_up = action.find_by
    while True:
        target = await approach(action, sought, last=last, **want)
        action.press = None
        try:
            await mouse.click(action.tab, target.point, *how)
        except SessionLost:
            if action.call.on_gone is None:
                raise
        if await _landed(action, target):
            return target
        action.complete = False
        _give_up_by(action, give_up, target)
        want |= {"careful": True, "aimed": None}


async def press(action: Action, target: Target) -> None:
    """Put the button down on what `approach` gave, and hold it."""
    action.press = None
    await gather([mouse.move(action.tab, target.point), mouse.press(action.tab)])
    if not await _landed(action, target, "pressed"):
        _give_up_by(action, 0, target)


async def _landed(action: Action, target: Target, enough: str = "landed") -> bool:
    """False if the press was kept from the page. One that went astray unseen is never made again."""
    if not target.found["guarded"]:
        return True
    await action.tab.until(lambda: action.press in (enough, "landed", "missed"), trio.current_time() + _REPORT_SECONDS)
    with suppress(DocumentGone):
        # The page may have stopped the events before our listeners had them.
        if action.press is None and not await target.document.call("isHovered") and action.press is None:
            problem = f"The press did not reach {action.name(target)}: something came over it."
            raise Error("element_obscured", problem, "It may have hit that instead: look before repeating.")
    return action.press != "missed"


def _give_up_by(action: Action, deadline: float, target: Target) -> None:
    action.evaded = Error("element_obscured", f"{action.name(target)} moves or is covered whenever the pointer comes.")
    if trio.current_time() > deadline:
        raise action.evaded
