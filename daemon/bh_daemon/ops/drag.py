"""Dragging, for pages that follow the pointer and for those that use HTML drag-and-drop."""

from contextlib import suppress

from bh_client.errors import Error
from bh_daemon.browser import mouse
from bh_daemon.browser.frames import DocumentGone
from bh_daemon.browser.locate import Target
from bh_daemon.browser.mouse import Point
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json, gather
from bh_daemon.ops import pressing
from bh_daemon.ops.action import Action, acting, operation
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text

_NUDGES = (3, 8, 12)  # libraries take a drag to begin only after some distance
_STEPS = 5


async def _glide(tab: Tab, end: Point) -> None:
    (x, y), shares = tab.pointer, [step / _STEPS for step in range(1, _STEPS + 1)]
    for share in [*shares, 1]:  # many libraries act on a move only in the next frame
        if tab.carried is None:
            await mouse.move(tab, (x + (end[0] - x) * share, y + (end[1] - y) * share))


async def _drop(action: Action, goal: Target) -> None:
    await goal.document.call("watchForDrop")
    for _ in range(2):  # a zone may begin to accept only once it has been entered
        await mouse.carry(action.tab, goal.point)
        await goal.document.call("nextFrame")
    action.complete = True
    await gather(mouse.let_go(action.tab))
    with suppress(DocumentGone):
        if not await goal.document.call("wasDropped"):
            problem = f"{action.name(goal)} did not accept the drop."
            raise Error("not_editable", problem, "Aim at the drop zone itself, or at an item in it.")


async def _carry_over(action: Action, picked: Target, goal: Target) -> None:
    tab, (x, y) = action.tab, picked.point
    await pressing.press(action, picked)
    for nudge in _NUDGES:
        if tab.carried is None:
            await mouse.move(tab, (x + nudge, y + nudge / 2))
    try:
        goal = await action.target(action.again(goal), enabled=False, through=True)
    except Error:
        await _glide(tab, (x, y))  # so that it is put back where it was
        raise
    await _glide(tab, goal.point)
    if tab.carried is None:
        action.complete = True
        await mouse.release(tab)
    else:
        await _drop(action, goal)


@operation()
async def drag(call: Call, source: Text, target: Text, *, settle: bool = True, wait_for: str | None = None) -> Json:
    """Drag one element onto another, whether the page follows the pointer or uses HTML drag-and-drop.

    source: A selector for what to pick up.
    target: A selector for where to drop it.

    $ bh drag 'text=Write tests' '#done'
    """
    async with acting(call, settle, wait_for) as action:
        tab, picked = action.tab, await action.target(source)
        # A drop zone may show only during the drag. One that shows now must be within reach before anything is lifted.
        goal = await action.target(target, enabled=False, point=False)
        if goal.found["visible"]:
            await action.target(action.again(goal), enabled=False)
        picked = await pressing.approach(action, action.again(picked), last=False)
        with mouse.catching_drags(tab):
            try:
                await _carry_over(action, picked, goal)
            finally:
                if tab.buttons_down:
                    mouse.let_go(tab, drop=False)
    return action.effects
