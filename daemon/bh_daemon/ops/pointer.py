"""Acting with the mouse."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from bh_client.errors import Error
from bh_daemon.browser import mouse
from bh_daemon.browser.frames import Document, DocumentGone
from bh_daemon.browser.mouse import Button, Point
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json, gather
from bh_daemon.ops.action import Action, acting, operation
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Modifiers, Text

Pixels = Annotated[float, msgspec.Meta(ge=-1e7, le=1e7)]


def _selector_or_point(args: Sequence[Any]) -> Sequence[str]:
    return ("x", "y") if args and re.fullmatch(r"-?[\d.]+", str(args[0])) else ("selector",)


def _place(call: Call, selector: str | None, x: float | None, y: float | None, *, required: bool) -> Point | None:
    given = (selector is not None) + (x is not None or y is not None)
    if (x is None) != (y is None) or given > 1 or (required and not given):
        takes = "a selector, or both x and y" if "selector" in call.op.fields else "both x and y"
        raise Error("invalid_argument", f"{call.op.command} takes {takes}.", call.op.usage_hint)
    return None if x is None or y is None else (x, y)


async def _begin_at(action: Action, point: Point) -> None:
    top = await action.tab.top()
    top.notify("arm")
    seen = await top.call("viewport")
    if not (0 <= point[0] < seen["width"] and 0 <= point[1] < seen["height"]):
        problem = f"({point[0]:g}, {point[1]:g}) is outside the viewport, which is {seen['width']} by {seen['height']}."
        raise Error("invalid_argument", problem, "Scroll first, or use a ref.")
    action.begin()


@operation(positions=_selector_or_point)
async def click(
    call: Call,
    selector: Text | None = None,
    *,
    x: Pixels | None = None,
    y: Pixels | None = None,
    button: Button = "left",
    clicks: Annotated[int, msgspec.Meta(ge=1, le=10)] = 1,
    modifiers: Modifiers = 0,
    settle: bool = True,
    wait_for: str | None = None,
) -> Json:
    """Click an element or a point, and show what changed.

    clicks: 2 for a double click.

    $ bh click 'text=Save'
    $ bh click 120 40
    """
    point = _place(call, selector, x, y, required=True)
    async with acting(call, settle, wait_for) as action:
        if point is None:
            await action.click(selector or "", button, clicks, modifiers)
        else:
            await _begin_at(action, point)
            await mouse.click(action.tab, point, button, clicks, modifiers)
    return action.effects


@operation(positions=_selector_or_point)
async def hover(
    call: Call,
    selector: Text | None = None,
    *,
    x: Pixels | None = None,
    y: Pixels | None = None,
    button: Button = "left",
    clicks: Annotated[int, msgspec.Meta(ge=1, le=10)] = 1,
    modifiers: Modifiers = 0,
    settle: bool = True,
    wait_for: str | None = None,
) -> Json:
    """Hover over an element or a point.

    button: Unused.
    clicks: Unused.

    $ bh hover 'text=Products'
    """
    point = _place(call, selector, x, y, required=True)
    async with acting(call, settle, wait_for) as action:
        if point is None:
            point = (await action.approach(selector or "", enabled=False)).point
        else:
            await _begin_at(action, point)
        await mouse.move(action.tab, point, modifiers)
    return action.effects


async def _move_to(tab: Tab, point: Point, held: Button | None = None) -> None:
    if tab.buttons_down and tab.carried is None:
        with mouse.catching_drags(tab):
            await mouse.carry(tab, point, held)
            with suppress(DocumentGone):
                await (await tab.top()).call("nextFrame")  # the word of a drag can trail the move's answer
        if tab.carried is None:
            return
    await mouse.carry(tab, point, held)


@operation(agent=False)
async def mouse_move(
    call: Call, x: Pixels, y: Pixels, *, button: Button | None = None, settle: bool = True, wait_for: str | None = None
) -> Json:
    """Move the mouse, with any button that `mouse-down` holds.

    button: Report this button as held too.

    $ bh mouse-move 200 300
    """
    async with acting(call, settle, wait_for) as action:
        await action.begin_untargeted()
        await _move_to(action.tab, (x, y), button)
    return action.effects


async def _half_click(
    call: Call, down: bool, point: Point | None, button: Button, settle: bool, wait_for: str | None
) -> Json:
    async with acting(call, settle, wait_for) as action:
        tab = action.tab
        if down:
            await _begin_at(action, point or tab.pointer)
            await gather([mouse.move(tab, point or tab.pointer), mouse.press(tab, button)])
        else:
            await action.begin_untargeted()
            if point:
                await _move_to(tab, point)
            await gather(mouse.let_go(tab, button))
    return action.effects


@operation(agent=False)
async def mouse_down(
    call: Call,
    x: Pixels | None = None,
    y: Pixels | None = None,
    *,
    button: Button = "left",
    settle: bool = True,
    wait_for: str | None = None,
) -> Json:
    """Press a mouse button and hold it, at a point or where the mouse is.

    $ bh mouse-down 100 300
    """
    return await _half_click(call, True, _place(call, None, x, y, required=False), button, settle, wait_for)


@operation(agent=False)
async def mouse_up(
    call: Call,
    x: Pixels | None = None,
    y: Pixels | None = None,
    *,
    button: Button = "left",
    settle: bool = True,
    wait_for: str | None = None,
) -> Json:
    """Let a mouse button go, at a point or where the mouse is.

    $ bh mouse-up 200 300
    """
    return await _half_click(call, False, _place(call, None, x, y, required=False), button, settle, wait_for)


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
    point = _place(call, selector, x, y, required=False)
    async with acting(call, settle, wait_for) as action:
        tab, top = action.tab, await action.tab.top()
        action.shows = "viewport"
        if selector and dy is None and dx is None:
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
        else:
            usual = await top.call("wheelPoint")
            if selector:
                point = (await action.target(selector, enabled=False, through=True)).point
            point = point or (usual["x"], usual["y"])
            moving = await _note_scrollers(action, point)
            await _begin_at(action, point)
            await mouse.wheel(tab, point, dx or 0, usual["page"] * 0.85 if dy is None and dx is None else dy or 0)
        moved = [0.0, 0.0]
        for document in moving:
            with suppress(DocumentGone):
                moved = [sum(pair) for pair in zip(moved, await document.call("scrolled"), strict=True)]
        action.effects |= {"dx": round(moved[0]), "dy": round(moved[1])}
    return action.effects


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
