"""Trusted mouse input. Events are sent together: a move that is awaited on its own costs a frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from bh_daemon.browser.frames import Session
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json, Reply, gather

Button = Literal["left", "right", "middle", "back", "forward"]
type Point = tuple[float, float]

_BITS = {"left": 1, "right": 2, "middle": 4, "back": 8, "forward": 16}


def _post(tab: Tab, kind: str, details: Json) -> Reply:
    x, y = tab.pointer
    return tab.session.post(
        "Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, "buttons": tab.buttons_down, **details}
    )


def move(tab: Tab, to: Point, modifiers: int = 0, held: Button | None = None) -> Reply:
    tab.pointer = to
    buttons = tab.buttons_down | _BITS.get(held or "", 0)
    button = next((name for name, bit in _BITS.items() if buttons & bit), "none")
    details = {"button": button, "buttons": buttons, "modifiers": modifiers, "force": 0.5 if buttons else 0}
    return _post(tab, "mouseMoved", details)


def press(tab: Tab, button: Button = "left", count: int = 1, modifiers: int = 0) -> Reply:
    tab.buttons_down |= _BITS[button]
    return _post(tab, "mousePressed", {"button": button, "clickCount": count, "modifiers": modifiers, "force": 0.5})


def release(tab: Tab, button: Button = "left", count: int = 1, modifiers: int = 0) -> Reply:
    tab.buttons_down &= ~_BITS[button]
    return _post(tab, "mouseReleased", {"button": button, "clickCount": count, "modifiers": modifiers})


async def click(tab: Tab, at: Point, button: Button = "left", clicks: int = 1, modifiers: int = 0) -> None:
    replies = [move(tab, at, modifiers)]
    for count in range(1, clicks + 1):
        replies += [press(tab, button, count, modifiers), release(tab, button, count, modifiers)]
    await gather(replies)


async def wheel(tab: Tab, at: Point, dx: float, dy: float) -> None:
    await gather([move(tab, at), _post(tab, "mouseWheel", {"deltaX": dx, "deltaY": dy})])


@contextmanager
def catching_drags(tab: Tab) -> Iterator[None]:
    """What the page starts to drag is put in `tab.carried`. Else the system's drag begins, which we could not end."""

    def note(_: Session, method: str, params: Json) -> None:
        if method == "Input.dragIntercepted":
            tab.carried = params["data"]

    tab.listeners.append(note)
    tab.session.notify("Input.setInterceptDrags", {"enabled": True})
    try:
        yield
    finally:
        tab.listeners.remove(note)
        tab.session.notify("Input.setInterceptDrags", {"enabled": False})


def _post_drag(tab: Tab, kind: str) -> Reply:
    x, y = tab.pointer
    return tab.session.post("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": tab.carried})


async def carry(tab: Tab, to: Point, held: Button | None = None) -> None:
    """Move, with whatever is being dragged."""
    if tab.carried is None:
        await move(tab, to, held=held)
    else:
        tab.pointer = to
        await gather([_post_drag(tab, kind) for kind in ("dragEnter", "dragOver")])


def let_go(tab: Tab, button: Button = "left", *, drop: bool = True) -> list[Reply]:
    replies = [] if tab.carried is None else [_post_drag(tab, "drop" if drop else "dragCancel")]
    tab.carried = None
    return [*replies, release(tab, button)]
