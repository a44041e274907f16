"""The tabs that one call renders in."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import trio

from bh_client.errors import Error
from bh_daemon.browser import storage
from bh_daemon.browser.browser import Browser, opening_a_tab
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json, gather

_MOST_TABS = min(max(2 * (os.cpu_count() or 1), 4), 8)
_OPEN_SECONDS = 10
_WIPE_SECONDS = 2
_OUTLIVE_A_PAGE = ("Network.webSocketCreated", "Target.attachedToTarget")  # the second: workers, other sites' frames
_OWNER = "(fetch)"  # so that no caller borrows one of these for the user's
_STORES = "local_storage,indexeddb,cache_storage,service_workers,file_systems"


class Throwaway:
    """Asks for a context of its own, behind the caller's proxy."""

    def __init__(self, proxies: Mapping[str, str]) -> None:
        self.options: Json = {"disposeOnDetach": True}
        self.login: Json | None = None
        servers = {scheme: urlsplit(url) for scheme, url in proxies.items() if scheme != "no"}
        if servers and proxies["no"].strip() != "*":
            self.options["proxyServer"] = ";".join(
                f"{scheme}={url.scheme.replace('socks5h', 'socks5')}://{url.netloc.rpartition('@')[2]}"
                for scheme, url in servers.items()
            )
            hosts = filter(None, (host.strip().lstrip("*.") for host in proxies["no"].split(",")))
            # Chrome spares loopback unless told not to, and later rules win.
            self.options["proxyBypassList"] = ",".join(["<-loopback>", *(f"{host},.{host}" for host in hosts)])
            for url in servers.values():
                if url.username:
                    self.login = {"username": unquote(url.username), "password": unquote(url.password or "")}


@dataclass(eq=False)
class Stage:
    """A tab to render in."""

    browser: Browser
    tab: Tab
    context: str | None = None  # a throwaway one, which ends with the tab
    proxy_login: Json | None = None
    is_callers: bool = False


class Tabs:
    """Pages take turns in a few tabs. In a throwaway context, none finds what the last one left."""

    def __init__(
        self, connect: Callable[[], Awaitable[Browser]], seats: Seats, where: Throwaway | Tab | str | None
    ) -> None:
        """`where` is a context to make for each tab, the caller's own tab, a context's id, or None for the profile."""
        self.seats = seats
        self.turns = trio.Semaphore(1 if isinstance(where, Tab) else _MOST_TABS)
        self._connect, self._where = connect, where
        self._idle: list[Stage] = []
        self._unavailable: Error | None = None

    @asynccontextmanager
    async def stage(self) -> AsyncIterator[Stage]:
        if self._unavailable:  # the rest of a list must not each wait for the same failure
            raise Error.from_reply(self._unavailable.to_reply())
        try:
            browser = await self._connect()
        except Error as error:
            self._unavailable = error
            raise
        if isinstance(self._where, Tab):
            async with self._where.lock:
                yield Stage(browser, self._where, is_callers=True)
            return
        stage = await self._used() or await self._open(browser, self._where)
        try:
            yield stage
        except BaseException:
            await _close(stage)
            raise
        self._idle.append(stage)

    async def close(self) -> None:
        while self._idle:
            await _close(self._idle.pop())

    async def _used(self) -> Stage | None:
        if not self._idle:
            return None
        stage, fit = self._idle.pop(), False
        try:
            with trio.move_on_after(_WIPE_SECONDS), suppress(Error), stage.tab.until_dialog():
                if not stage.tab.trouble:
                    fit = await _wipe(stage)
        finally:
            if not fit:
                await _close(stage)
        return stage if fit else None

    async def _open(self, browser: Browser, where: Throwaway | str | None) -> Stage:
        with opening_a_tab(_OPEN_SECONDS):
            if isinstance(where, Throwaway):
                options = where.options if browser.is_local else {"disposeOnDetach": True}
                context = (await browser.connection.post("Target.createBrowserContext", options))["browserContextId"]
                browser.report_downloads(context, deny=True)
                login = where.login if browser.is_local else None
                # Not a `hidden` target: it costs less, but gets no frames, so a page that waits for one stays empty.
                stage = Stage(browser, await browser.open_tab(context), context, login)
            else:
                stage = Stage(browser, await browser.open_tab(where))
            self.seats.credit(_OWNER, stage.tab.id)
            stage.tab.watchers.add(lambda error: None)  # in use: it must not be put to sleep
            return stage


async def _wipe(stage: Stage) -> bool:
    tab = stage.tab
    origins = storage.visited(tab)
    if tab.popups or any(event.method in _OUTLIVE_A_PAGE for event in tab.events.since(0)):
        return False
    if not await (await tab.top()).call("endPage"):  # first, or the old page could store more
        return False
    if stage.context:
        tab.traffic.origins.clear()
        clearing = [
            tab.session.post("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": _STORES})
            for origin in origins
        ]
        await gather([*clearing, tab.session.post("Network.clearBrowserCookies")])
    return True


async def _close(stage: Stage) -> None:
    with trio.move_on_after(2, shield=True), suppress(Error):
        if stage.context:
            await stage.browser.connection.post("Target.disposeBrowserContext", {"browserContextId": stage.context})
        else:
            for target_id in (stage.tab.id, *(popup for _, popup in stage.tab.popups)):
                if target_id in stage.browser.targets:
                    await stage.browser.close_tab(target_id)
