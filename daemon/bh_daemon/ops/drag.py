"""Dragging, for pages that follow the pointer and for those that use HTML drag-and-drop."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bh_client.errors import Error
from bh_daemon.browser import mouse
from bh_daemon.browser.frames import DocumentGone, Session
from bh_daemon.browser.locate import Target
from bh_daemon.browser.mouse import Point
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.action import Action, acting, operation
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text

_NUDGES = (3, 8, 12)  # libraries take a drag to begin only after some distance
_STEPS = 5


@contextmanager
def _native_drags(tab: Tab) -> Iterator[list[Json]]:
    """Collects what the page starts to drag. Otherwise the system's drag begins, which only the user could end."""
    carried: list[Json] = []

    def note(_: Session, method: str, params: Json) -> None:
        if method == "Input.dragIntercepted":
            carried.append(params["data"])

    tab.listeners.append(note)
    tab.session.notify("Input.setInterceptDrags", {"enabled": True})
    try:
        yield carried
    finally:
        tab.listeners.remove(note)
        if tab.buttons_down:
            for data in carried:
                tab.session.notify("Input.dispatchDragEvent", {"type": "dragCancel", "x": 0, "y": 0, "data": data})
            mouse.release(tab)
        tab.session.notify("Input.setInterceptDrags", {"enabled": False})


async def _glide(tab: Tab, end: Point, carried: list[Json]) -> None:
    (x, y), shares = tab.pointer, [step / _STEPS for step in range(1, _STEPS + 1)]
    for share in [*shares, 1]:  # many libraries act on a move only in the next frame
        if not carried:
            await mouse.move(tab, (x + (end[0] - x) * share, y + (end[1] - y) * share))


async def _drop(action: Action, goal: Target, data: Json) -> None:
    tab = action.tab
    x, y = tab.pointer = goal.point
    await goal.document.call("watchForDrop")
    for kind in ("dragEnter", "dragOver", "dragOver", "drop"):
        action.complete = kind == "drop"
        await tab.session.post("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})
        with suppress(DocumentGone):
            await goal.document.call("nextFrame")
    with suppress(DocumentGone):
        if not await goal.document.call("wasDropped"):
            problem = f"{action.name(goal)} did not accept the drop."
            raise Error("not_editable", problem, "Aim at the drop zone itself, or at an item in it.")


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
        picked = await action.approach(action.again(picked), last=False)
        x, y = picked.point
        with _native_drags(tab) as carried:
            await action.press(picked)
            for nudge in _NUDGES:
                if not carried:
                    await mouse.move(tab, (x + nudge, y + nudge / 2))
            try:
                goal = await action.target(action.again(goal), enabled=False, through=True)
            except Error:
                await _glide(tab, (x, y), carried)  # so that it is put back where it was
                raise
            await _glide(tab, goal.point, carried)
            if carried:
                await _drop(action, goal, carried[0])
            action.complete = True
            await mouse.release(tab)
    return action.effects
