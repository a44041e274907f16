"""Waiting for a page to reach some state. An action already waits for its own effects."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import msgspec
import trio

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.browser.evaluate import evaluate
from bh_daemon.browser.frames import DocumentGone
from bh_daemon.browser.locate import Search
from bh_daemon.browser.navigate import network_idle
from bh_daemon.browser.settle import arrive
from bh_daemon.browser.tab import Tab
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text, family

operation = family("Waiting", page=True, agent=True)

Milliseconds = Annotated[float, msgspec.Meta(ge=0, le=86_400_000)]

_POLL_SECONDS = 0.03


def _awaiting(call: Call, tab: Tab, what: str) -> None:
    def timed_out() -> Error:
        under_way = [request.url[:150] for request in tab.traffic.open.values()][:3]
        requests = f" Still loading: {', '.join(under_way)}" if under_way else ""
        where = f"The page is {tab.loading.url[:300]}.{requests}"
        return Error("wait_timeout", f"Waited {call.timeout:g} s for {what}. {where}")

    call.on_timeout = timed_out


@operation()
async def wait_for_load(call: Call) -> bool:
    """Wait until the page, and any navigation under way, has loaded.

    $ bh wait-for-load
    """
    tab = await call.tab()
    _awaiting(call, tab, "the load event")
    while True:
        await arrive(tab)
        if await (await tab.top()).call("isLoaded") and not tab.loading.pending:
            return True
        await trio.sleep(_POLL_SECONDS)


@operation()
async def wait_for_network_idle(call: Call, idle_ms: Milliseconds = 500) -> bool:
    """Wait until no request has been under way for a while. Event streams and media do not count.

    idle_ms: How long the quiet must last.

    $ bh wait-for-network-idle
    """
    tab = await call.tab()
    _awaiting(call, tab, "the network to go quiet")
    await network_idle(tab, idle_ms / 1000)
    return True


@operation()
async def wait_for_element(call: Call, selector: Text, *, visible: bool = False, gone: bool = False) -> bool:
    """Wait until an element is in the page.

    visible: It must also be visible.
    gone: Wait instead until none is visible.

    $ bh wait-for-element 'text=Saved' --visible
    """
    tab = await call.tab()
    await Search(tab, call.daemon.seats, selector).until_present(call.give_up_at(), visible=visible, gone=gone)
    return True


@operation()
async def wait_for_url(call: Call, url: Text) -> bool:
    """Wait until the tab is at a URL, and its document has been read.

    url: Part of the URL, or a pattern for all of it with `*`.

    $ bh wait-for-url /dashboard
    """
    tab = await call.tab()
    _awaiting(call, tab, f"a URL that matches {url[:200]!r}")
    await tab.until(lambda: urls.matches(url, tab.loading.url) and tab.loading.parsed)
    return True


async def is_truthy(tab: Tab, expression: str, on_throw: Callable[[Error], None] = lambda error: None) -> bool:
    """A property of something that is not there yet counts as false."""
    try:
        return await evaluate(tab.session, expression, truth_only=True) is True
    except Error as error:
        if error.code != "js_error" or error.message.startswith("SyntaxError"):
            raise
        on_throw(error)
        return False


@operation(agent=False)
async def wait_for_js(call: Call, expression: Text) -> bool:
    """Wait until some JavaScript is truthy. Throwing counts as not yet.

    expression: Run again and again, as by `js`.

    $ bh wait-for-js 'document.readyState === "complete"'
    """
    tab = await call.tab()
    what = f"{expression[:200]!r} to be true"
    _awaiting(call, tab, what)

    def note_throw(error: Error) -> None:
        _awaiting(call, tab, f"{what}, and it threw {error.message.splitlines()[0][:200]}")

    while True:
        with suppress(DocumentGone):
            if await is_truthy(tab, expression, note_throw):
                return True
        await trio.sleep(_POLL_SECONDS)


@operation(page=False)
async def wait(call: Call, duration_ms: Milliseconds = 1000) -> bool:
    """Do nothing for a time. A wait for a condition is quicker and surer.

    duration_ms: How long.

    $ bh wait 100
    """
    if call.timeout_given is None:
        call.scope.deadline += duration_ms / 1000
    await trio.sleep(duration_ms / 1000)
    return True
