"""Going to pages."""

from urllib.parse import urljoin

import trio

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.browser.loading import network_error
from bh_daemon.browser.navigate import Wait, main_request, navigate
from bh_daemon.browser.settle import arrive
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import CdpError, Json
from bh_daemon.ops.action import acting
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text, family

operation = family("Tabs", page=True, acts=True, navigates=True, agent=True, timeout=30)

_SCHEMES = ("http", "https", "file", "about", "data", "blob", "chrome", "edge", "chrome-extension", "view-source")


async def _address(call: Call, url: str) -> str:
    if urls.is_relative(url):
        here = (await call.browser()).targets.get(call.current or "", {}).get("url", "")
        if here.startswith(("http:", "https:", "file:")):
            return urljoin(here, url)
    return urls.complete(url, _SCHEMES)


async def _go(call: Call, tab: Tab, url: str, wait: Wait, settle: bool, wait_for: str | None) -> Json:
    blank = tab.loading.url in ("about:blank", "") and not tab.last_action
    async with acting(call, settle, wait_for, tab=tab, navigates=True) as action:
        if wait.selector:
            await action.check_selector(wait.selector)
        action.begin()
        call.on_timeout = lambda: Error("navigation_timeout", f"{url[:300]} did not load in {call.timeout:g} s.")
        await navigate(tab, url)
        if blank and url != "about:blank":  # so that `back` cannot lead to the blank page that it began on
            tab.session.notify("Page.resetNavigationHistory")
        await wait.satisfy(tab, action.seats, call.deadline)
    return action.effects | {"target_id": tab.id} if blank else action.effects


@operation()
async def goto(call: Call, url: Text, *, wait: str = "auto", settle: bool = True, wait_for: str | None = None) -> Json:
    """Go to a URL, and show the new page. The user's own tab is never replaced: a new one is opened.

    url: With no scheme, https is assumed, or http for a local address. `/path` stays on the current site.
    wait: auto (until it has settled), load, idle, ms:N, selector:CSS or selector-visible:CSS.

    $ bh goto example.com
    """
    how, address = Wait.parse(wait), await _address(call, url)
    return await _go(call, await call.tab(own=True, even_crashed=True), address, how, settle, wait_for)


@operation()
async def new_tab(
    call: Call,
    url: Text = "about:blank",
    *,
    isolated: bool = False,
    activate: bool = False,
    wait: str = "auto",
    settle: bool = True,
    wait_for: str | None = None,
) -> Json:
    """Open a tab in the background, make it this caller's current one, and show its page.

    url: As for `goto`.
    isolated: Give it a cookie jar of its own, which ends with it.
    activate: Bring it to the front of the user's screen.
    wait: As for `goto`.

    $ bh new-tab example.com --tab research
    """
    how, address, browser = Wait.parse(wait), await _address(call, url), await call.browser()
    call.commit()
    tab = await call.drive(await call.open_tab(isolated=isolated))
    if activate:
        await browser.focus.give_to(tab.id)
    return await _go(call, tab, address, how, settle, wait_for) | {"target_id": tab.id, "targetId": tab.id}


async def _when_active(tab: Tab, method: str, params: Json) -> Json:
    """Chrome refuses these for a moment after a new document is announced."""
    while True:
        try:
            return await tab.session.post(method, params)
        except CdpError as error:
            if "active page" not in error.reason:
                raise
        await trio.sleep(0.01)


async def _traverse(call: Call, step: int, settle: bool, wait_for: str | None) -> Json:
    tab = await call.tab(even_crashed=True)
    async with acting(call, settle, wait_for, tab=tab, navigates=True) as action:
        if step:
            history = await _when_active(tab, "Page.getNavigationHistory", {})
            first = int(history["entries"][0]["url"] == "about:blank")  # Chrome may have refused to forget it
            if not first <= (index := history["currentIndex"] + step) < len(history["entries"]):
                problem = f"This tab has no page to go {call.op.command} to."
                raise Error("invalid_argument", problem, "Use `bh goto URL`.")
            method, params = "Page.navigateToHistoryEntry", {"entryId": history["entries"][index]["id"]}
        else:
            method, params = "Page.reload", {}
        action.begin()
        mark = action.since.mark
        await _when_active(tab, method, params)
        await tab.until(lambda: tab.loading.pending or tab.loading.navigated_since(mark), action.find_by)
        await arrive(tab)
    if tab.loading.failed and (request := main_request(tab, mark)) and request.failure and not request.status:
        raise network_error(request.failure, request.url)
    return action.effects


@operation()
async def back(call: Call, *, settle: bool = True, wait_for: str | None = None) -> Json:
    """Go back one page.

    $ bh back
    """
    return await _traverse(call, -1, settle, wait_for)


@operation()
async def forward(call: Call, *, settle: bool = True, wait_for: str | None = None) -> Json:
    """Go forward one page.

    $ bh forward
    """
    return await _traverse(call, 1, settle, wait_for)


@operation()
async def reload(call: Call, *, settle: bool = True, wait_for: str | None = None) -> Json:
    """Load the page again.

    $ bh reload
    """
    return await _traverse(call, 0, settle, wait_for)
