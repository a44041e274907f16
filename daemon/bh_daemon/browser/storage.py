"""localStorage, and the storage-state format in which Playwright keeps it with the cookies."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec
import trio

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.browser import routes
from bh_daemon.browser.browser import Browser, opening_a_tab
from bh_daemon.browser.cookies import Cookie
from bh_daemon.browser.navigate import navigate
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json

_SAVED_FIELDS = ("name", "value", "domain", "path", "expires", "httpOnly", "secure")


class Item(msgspec.Struct):
    name: str
    value: str


class Origin(msgspec.Struct, rename="camel"):
    origin: str
    local_storage: list[Item] = []
    indexed_db: list[Any] = msgspec.field(default_factory=list, name="indexedDB")


class State(msgspec.Struct):
    cookies: list[Cookie]
    origins: list[Origin] = []


def visited(tab: Tab) -> set[str]:
    return {*tab.traffic.origins, *filter(None, (urls.origin(frame.url) for frame in tab.frames))}


@asynccontextmanager
async def _scratch_tab(browser: Browser, beside: Tab) -> AsyncIterator[Tab]:
    """A tab with the same storage, in which each site is an empty page and no request leaves."""
    context = browser.targets[beside.id].get("browserContextId")
    isolated = await browser.isolated_context(beside)
    with opening_a_tab():
        tab = await browser.open_tab(isolated)
    try:
        if browser.targets[tab.id].get("browserContextId") != context:
            problem = "This tab belongs to another Chrome profile than the one that new tabs open in."
            raise Error("invalid_argument", problem, "Use a tab that `bh new-tab` has opened.")
        await tab.attach()
        await routes.Rules.of(tab).change(add=[routes.Route("*", None, (200, {"Content-Type": "text/html"}, b" "))])
        yield tab
    finally:
        with trio.move_on_after(2, shield=True), suppress(Error):
            await browser.close_tab(tab.id)


async def local_storage(browser: Browser, tab: Tab, additions: dict[str, list[Item]]) -> dict[str, list[Json]]:
    """Add items to each origin's localStorage, and give all that it then holds."""

    async def exchange(where: Tab, origin: str) -> None:
        items = [[item.name, item.value] for item in additions[origin]]
        held[origin] = await (await where.top()).call("localStorage", origin, items)

    held: dict[str, list[Json]] = {}
    here = urls.origin(tab.loading.url)
    if here in additions and not tab.loading.failed:
        await exchange(tab, here)
    if elsewhere := [origin for origin in additions if held.get(origin) is None]:
        async with _scratch_tab(browser, tab) as scratch:
            for origin in elsewhere:
                await navigate(scratch, origin)
                await exchange(scratch, origin)
    return held


async def state(browser: Browser, tab: Tab, cookies: list[Json], origins: Iterable[str]) -> Json:
    return _as_state(cookies, await local_storage(browser, tab, {origin: [] for origin in sorted(origins)}))


async def of_page(tab: Tab) -> Json:
    """The state of the tab's page alone."""
    origin = urls.origin(tab.loading.url) or ""
    items = await (await tab.top()).call("localStorage", origin, [])
    return _as_state((await tab.session.post("Network.getCookies"))["cookies"], {origin: items})


def _as_state(cookies: list[Json], held: dict[str, list[Json]]) -> Json:
    def saved(cookie: Json) -> Json:
        fields = {name: cookie[name] for name in _SAVED_FIELDS} | {"sameSite": cookie.get("sameSite", "Lax")}
        if partition := cookie.get("partitionKey"):
            fields["partitionKey"] = partition["topLevelSite"]
            fields["_crHasCrossSiteAncestor"] = partition["hasCrossSiteAncestor"]
        return fields

    stores = [{"origin": origin, "localStorage": items} for origin, items in held.items() if items]
    return {"cookies": list(map(saved, cookies)), "origins": stores}
