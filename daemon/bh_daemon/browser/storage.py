"""Cookies and localStorage, and the storage-state format that Playwright keeps them in."""

import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import msgspec
import trio

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.browser import routes
from bh_daemon.browser.browser import Browser
from bh_daemon.browser.navigate import navigate
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import CdpError, Json

_SAME_SITE = {"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None", "unspecified": None, "": None}
_SAVED_FIELDS = ("name", "value", "domain", "path", "expires", "httpOnly", "secure")


class Cookie(msgspec.Struct, rename="camel"):
    """As CDP, Playwright and the browsers' cookie editors write one."""

    name: str
    value: str
    url: str | None = None
    domain: str | None = None
    path: str | None = None
    expires: float | None = None
    expiration_date: float | None = None
    http_only: bool = False
    secure: bool | None = None
    same_site: str | None = None
    partition_key: str | dict[str, Any] | None = None
    cross_site_ancestor: bool = msgspec.field(default=True, name="_crHasCrossSiteAncestor")

    def for_cdp(self, page: str) -> Json:
        if (same_site := _SAME_SITE.get((self.same_site or "").lower(), "?")) == "?":
            raise Error("invalid_argument", f"The cookie {self.name[:60]!r}: sameSite must be Strict, Lax or None.")
        if not (self.url or self.domain or urls.origin(page)):
            raise Error("invalid_argument", f"The cookie {self.name[:60]!r} needs a `url` or a `domain`.")
        expires, partition = self.expires or self.expiration_date or -1, self.partition_key
        if isinstance(partition, str):
            partition = {"topLevelSite": partition, "hasCrossSiteAncestor": self.cross_site_ancestor}
        fields = {
            "url": urls.complete(self.url) if self.url else None if self.domain else page,
            "domain": self.domain,
            "path": self.path or "/",
            "expires": expires if expires > 0 else None,
            "secure": self.secure,
            "sameSite": same_site,
            "partitionKey": partition,
        }
        given = {key: value for key, value in fields.items() if value is not None}
        return {"name": self.name, "value": self.value, "httpOnly": self.http_only, **given}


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


def host_of(typed: str) -> str:
    """A domain as people give one: `.example.com`, `*.example.com`, `localhost:8000` or a whole URL."""
    host = urlsplit(urls.complete(typed.strip().lstrip("*."))).hostname or ""
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    return host


def is_under(host: str, domain: str) -> bool:
    return f".{host.strip('[]')}".endswith("." + domain.lstrip(".").strip("[]"))


def concerns(cookie: Json, host: str) -> bool:
    """Whether it is sent to this host, or to one below it."""
    domain = cookie["domain"]
    return is_under(domain, host) or (domain.startswith(".") and is_under(host, domain))


def header_for(jar: Iterable[Json], url: str) -> list[tuple[str, str]]:
    """The cookies that the browser would send if this URL were typed into it."""
    parts = urlsplit(url)
    host, path = parts.hostname or "", parts.path or "/"

    def applies(cookie: Json) -> bool:
        domain, folder = cookie["domain"], cookie["path"]
        partition = cookie.get("partitionKey")
        return (
            (is_under(host, domain) if domain.startswith(".") else host == domain.strip("[]"))
            and (path == folder or path.startswith(folder.removesuffix("/") + "/"))
            and (not cookie["secure"] or parts.scheme == "https" or urls.is_loopback(host))
            and not (partition and partition["hasCrossSiteAncestor"])
            and (not partition or is_under(host, urlsplit(partition["topLevelSite"]).hostname or ""))
        )

    chosen = sorted(filter(applies, jar), key=lambda cookie: -len(cookie["path"]))
    return [(cookie["name"], cookie["value"]) for cookie in chosen]


def cookie_header(held: Iterable[tuple[str, str]], newer: dict[str, str]) -> str:
    cookies = [*(cookie for cookie in held if cookie[0] not in newer), *newer.items()]
    return "; ".join(f"{name}={value}" if name else value for name, value in cookies)


async def all_cookies(tab: Tab) -> list[Json]:
    """Of the tab's own jar: Storage.getCookies would give the default one's."""
    cookies: list[Json] = (await tab.session.post("Network.getAllCookies"))["cookies"]
    return cookies


async def set_cookies(tab: Tab, cookies: list[Cookie]) -> list[str]:
    """One at a time, since Chrome drops a bad one from a batch unsaid. Gives the names of those refused."""
    checked = [cookie.for_cdp(tab.loading.url) for cookie in cookies]
    refused = []
    for cookie, reply in [(cookie, tab.session.post("Network.setCookie", cookie)) for cookie in checked]:
        with suppress(CdpError):
            if (await reply).get("success", True):
                continue
        refused.append(cookie["name"])
    return refused


def is_expired(cookie: Cookie) -> bool:
    return 0 < (cookie.expires or cookie.expiration_date or 0) < time.time()


def visited(tab: Tab) -> set[str]:
    return {*tab.traffic.origins, *filter(None, (urls.origin(frame.url) for frame in tab.frames))}


@asynccontextmanager
async def _scratch_tab(browser: Browser, beside: Tab) -> AsyncIterator[Tab]:
    """A tab with the same storage, in which each site is an empty page and no request leaves."""
    context = browser.targets[beside.id].get("browserContextId")
    isolated = await browser.isolated_context(beside)
    with trio.fail_after(30, shield=True):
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
