"""Turning the wheel, and telling how far things moved."""

from contextlib import suppress

from bh_daemon.browser import mouse
from bh_daemon.browser.frames import Document, DocumentGone
from bh_daemon.browser.mouse import Point
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.action import Action, acting, operation
from bh_daemon.ops.call import Call
from bh_daemon.ops.pointer import Pixels, begin_at, point_given
from bh_daemon.ops.registry import Text

_PAGE_SHARE = 0.85


@operation()
async def scroll(
    call: Call,
    dy: Pixels | None = None,
    dx: Pixels | None = None,
    *,
    x: Pixels | None = None,
    y: Pixels | None = None,
    selector: Text | None = None,
    settle: bool = True,
    wait_for: str | None = None,
) -> Json:
    """Turn the wheel, and show what came into view. `dx` and `dy` in the result are how far things moved.

    dy: Pixels down; negative is up. Default: most of a screen.
    dx: Pixels right; negative is left.
    selector: The box to scroll. With no distance, the element to bring into view.

    $ bh scroll 600
    $ bh scroll --selector 'text=Comments'
    """
    point = point_given(call, selector, x, y, required=False)
    async with acting(call, settle, wait_for) as action:
        action.shows = "viewport"
        asked = None if dy is None and dx is None else (dx or 0, dy or 0)
        if selector and not asked:
            moving = await _bring_into_view(action, selector)
        else:
            moving, asked = await _turn_wheel(action, selector, point, asked)
        across = down = 0.0
        for document in reversed(moving):  # the innermost gets the wheel first
            with suppress(DocumentGone):
                moved = await document.call("scrolled", asked and (asked[0] - across, asked[1] - down))
                across, down = across + moved[0], down + moved[1]
        action.effects |= {"dx": round(across), "dy": round(down)}
    return action.effects


async def _bring_into_view(action: Action, selector: str) -> list[Document]:
    target = await action.target(selector, enabled=False, point=False, visible=True)
    moving, node = [target.document], target.node
    while True:
        moving[0].notify("noteScroll", 0, 0, node)
        if moving[0].frame.parent is None:
            break
        outer, node = await moving[0].frame.find_owner()
        moving.insert(0, outer)
    action.begin()
    await target.call("scrollTo")
    return moving


async def _turn_wheel(
    action: Action, selector: str | None, point: Point | None, distance: Point | None
) -> tuple[list[Document], Point]:
    if selector:
        point = (await action.target(selector, enabled=False, through=True)).point
    if not (point and distance):
        usual = await (await action.tab.top()).call("wheelPoint")
        point, distance = point or (usual["x"], usual["y"]), distance or (0, usual["page"] * _PAGE_SHARE)
    moving = await _note_scrollers(action, point)
    await begin_at(action, point)
    await mouse.wheel(action.tab, point, *distance)
    return moving, distance


async def _note_scrollers(action: Action, point: Point) -> list[Document]:
    """The documents under a point, outermost first."""
    document, (x, y) = await action.tab.top(), point
    found = []
    while True:
        found.append(document)
        frame = await document.call("noteScroll", x, y, None)
        inner = [each for each in action.tab.frames.documents() if frame and each.frame.parent is document.frame]
        under = [each for each in inner if (await each.frame.find_owner())[1] == frame["node"]]
        if not under:
            return found
        document, x, y = under[0], frame["x"], frame["y"]
