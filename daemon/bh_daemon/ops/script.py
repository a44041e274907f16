"""Running JavaScript in a page."""

from typing import Any

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.browser.evaluate import evaluate
from bh_daemon.browser.frames import Frame
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import SessionLost
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text, family

operation = family("Seeing", page=True)


async def _tab_and_frame(call: Call, target_id: str | None) -> tuple[Tab, Frame | None]:
    if target_id is None:
        return await call.tab(), None
    browser = await call.browser()
    for tab in browser.tabs.values():
        if tab.sessions and (frame := tab.frames.get(target_id)) and frame.parent:
            return await call.drive(tab), frame
    return await call.drive(browser.tab(target_id)), None


@operation(changes=True)
async def js(call: Call, expression: Text, *, target_id: str | None = None) -> Any:
    """Run JavaScript in the page, and give its value.

    The value is that of the last statement, or of `return`. Top-level `await` works, and a promise is
    awaited. NaN, Infinity and BigInt come as text, a DOM node as a short description, undefined as null.

    expression: The code.
    target_id: Run it in this tab, or in this frame from `iframe-target`.

    $ bh js 'document.title'
    """
    tab, frame = await _tab_and_frame(call, target_id)
    if frame is not None:
        await tab.until(lambda: frame.page_context)
    call.commit()
    call.on_timeout = lambda: Error(
        "wait_timeout",
        f"js did not finish in {call.timeout:g} s. The page is {tab.loading.url[:300]}.",
        "The script may await what never comes; if it is only slow, raise `timeout`. "
        "Chrome also never sends a result of over 256 MiB.",
    )
    try:
        if frame is None:
            return await evaluate(tab.session, expression)
        return await evaluate(frame.session, expression, frame.page_context)
    except SessionLost as lost:
        call.committed = lost.delivered
        raise


@operation(family="Tabs")
async def iframe_target(call: Call, url_substr: Text) -> str | None:
    """Find a frame of this tab by its URL, for `js --target-id`. Gives null if there is none.

    Other commands need no such id: refs and selectors reach into every frame.

    url_substr: Part of the frame's URL.

    $ bh iframe-target /checkout
    """
    tab = await call.tab()
    await tab.top()
    for frame in tab.frames:
        if frame.parent and urls.matches(url_substr, frame.url):
            return frame.id
    return None
