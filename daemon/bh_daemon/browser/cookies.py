"""A tab's cookies: setting them, and which of them go where."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import msgspec

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import CdpError, Json
from bh_daemon.urls import is_under

_SAME_SITE = {"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None", "unspecified": None, "": None}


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

    @property
    def ends(self) -> float:
        """Not above 0 for a session's cookie."""
        return self.expires or self.expiration_date or 0

    @property
    def expired(self) -> bool:
        return 0 < self.ends < time.time()

    def for_cdp(self, page: str) -> Json:
        if (same_site := _SAME_SITE.get((self.same_site or "").lower(), "?")) == "?":
            raise Error("invalid_argument", f"The cookie {self.name[:60]!r}: sameSite must be Strict, Lax or None.")
        if not (self.url or self.domain or urls.origin(page)):
            raise Error("invalid_argument", f"The cookie {self.name[:60]!r} needs a `url` or a `domain`.")
        partition = self.partition_key
        if isinstance(partition, str):
            partition = {"topLevelSite": partition, "hasCrossSiteAncestor": self.cross_site_ancestor}
        fields = {
            "url": urls.complete(self.url) if self.url else None if self.domain else page,
            "domain": self.domain,
            "path": self.path or "/",
            "expires": self.ends if self.ends > 0 else None,
            "secure": self.secure,
            "sameSite": same_site,
            "partitionKey": partition,
        }
        given = {key: value for key, value in fields.items() if value is not None}
        return {"name": self.name, "value": self.value, "httpOnly": self.http_only, **given}


def concerns(cookie: Json, host: str) -> bool:
    """Whether it is sent to this host, or to one below it."""
    domain = cookie["domain"]
    return is_under(domain, host) or (domain.startswith(".") and is_under(host, domain))


def sent_to(jar: Iterable[Json], url: str) -> list[tuple[str, str]]:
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


async def all_cookies(tab: Tab) -> list[Json]:
    """Of the tab's own jar: Storage.getCookies would give the default one's."""
    cookies: list[Json] = (await tab.session.post("Network.getAllCookies"))["cookies"]
    return cookies


async def set_each(tab: Tab, cookies: list[Cookie]) -> list[str]:
    """One at a time, since Chrome drops a bad one from a batch unsaid. Gives the names of those refused."""
    checked = [cookie.for_cdp(tab.loading.url) for cookie in cookies]
    refused = []
    for cookie, reply in [(cookie, tab.session.post("Network.setCookie", cookie)) for cookie in checked]:
        with suppress(CdpError):
            if (await reply).get("success", True):
                continue
        refused.append(cookie["name"])
    return refused
