"""Acting with the mouse."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from bh_client.errors import Error
from bh_daemon.browser import mouse
from bh_daemon.browser.frames import DocumentGone
from bh_daemon.browser.mouse import Button, Point
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json, gather
from bh_daemon.ops import pressing
from bh_daemon.ops.action import Action, acting, operation
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Modifiers, Text

Pixels = Annotated[float, msgspec.Meta(ge=-1e7, le=1e7)]


def _selector_or_point(args: Sequence[Any]) -> Sequence[str]:
    return ("x", "y") if args and re.fullmatch(r"-?[\d.]+", str(args[0])) else ("selector",)


def point_given(call: Call, selector: str | None, x: float | None, y: float | None, *, required: bool) -> Point | None:
    given = (selector is not None) + (x is not None or y is not None)
    if (x is None) != (y is None) or given > 1 or (required and not given):
        takes = "a selector, or both x and y" if "selector" in call.op.fields else "both x and y"
        raise Error("invalid_argument", f"{call.op.command} takes {takes}.", call.op.usage_hint)
    return None if x is None or y is None else (x, y)


async def begin_at(action: Action, point: Point) -> None:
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
    point = point_given(call, selector, x, y, required=True)
    async with acting(call, settle, wait_for) as action:
        if point is None:
            await pressing.click(action, selector or "", button, clicks, modifiers)
        else:
            await begin_at(action, point)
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
    point = point_given(call, selector, x, y, required=True)
    async with acting(call, settle, wait_for) as action:
        if point is None:
            point = (await pressing.approach(action, selector or "", enabled=False)).point
        else:
            await begin_at(action, point)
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
            await begin_at(action, point or tab.pointer)
            await gather([mouse.move(tab, point or tab.pointer), mouse.press(tab, button)])
        else:
            await action.begin_untargeted()
            if point and point != tab.pointer:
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
    return await _half_click(call, True, point_given(call, None, x, y, required=False), button, settle, wait_for)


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
    return await _half_click(call, False, point_given(call, None, x, y, required=False), button, settle, wait_for)
