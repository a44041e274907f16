"""One call of `fetch`: its deadlines, which browser it may use, and its URLs side by side."""

import math
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from weakref import WeakValueDictionary

import trio

from bh_client.errors import Error
from bh_daemon import folders, masking, urls
from bh_daemon.browser.browser import Browser
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json
from bh_daemon.endpoints import discovery, handshake
from bh_daemon.fetch import http, paths
from bh_daemon.fetch.artifacts import Artifacts
from bh_daemon.fetch.job import Job
from bh_daemon.fetch.order import Order
from bh_daemon.fetch.private import PrivateBrowser
from bh_daemon.fetch.pruning import Pruner
from bh_daemon.fetch.tabs import Tabs, Throwaway
from bh_daemon.ops import dispatch
from bh_daemon.ops.call import Call
from bh_daemon.ops.state import Daemon, file_stem

_MAX_LIST_BYTES = 64 << 20
_PROGRESS_SECONDS = 0.1


def read_list(path: Path) -> list[str]:
    lines = (line.lstrip("\ufeff").strip() for line in folders.read_text(path, _MAX_LIST_BYTES).splitlines())
    if not (listed := [line.strip('"') for line in lines if line and not line.startswith("#")]):
        raise Error("invalid_argument", f"{path} has no URL.", "Put one on each line.")
    return listed


class Run:
    def __init__(
        self, call: Call, order: Order, client: http.Http, tabs: Tabs, folder: Path, seconds: float, inline: int
    ) -> None:
        self._call, self._order, self._client, self._tabs = call, order, client, tabs
        self._folder, self._name = folder, folders.fresh_name()
        self._seconds, self._inline = seconds, inline
        self._latest = call.deadline if call.timeout_given else math.inf

    async def one(self, url: str, index: int | None = None) -> Json:
        artifacts = Artifacts(self._folder, self._name if index is None else f"{self._name}-{index}")
        deadline = min(trio.current_time() + self._seconds, self._latest)
        seconds = min(self._seconds, self._call.timeout_given or math.inf)
        job = Job(http.address(urls.complete(url)), self._order, artifacts, seconds, deadline, self._latest)
        try:
            await paths.follow(job, self._client, self._tabs)
            return job.result(self._inline)
        except BaseException as exc:
            job.artifacts.discard()
            if isinstance(exc, Error):
                raise Error.from_reply(exc.to_reply() | {"trace": job.trace()}) from None
            raise

    async def many(self, listed: list[str], concurrency: int, per_host: int | None) -> dispatch.Streamed:
        call, queue = self._call, enumerate(listed)
        hosts: WeakValueDictionary[str, trio.Semaphore] = WeakValueDictionary()
        done, told_at = 0, 0.0

        async def line(index: int, url: str) -> Json:
            try:
                if per_host is None:
                    return await self.one(url, index)
                async with hosts.setdefault(http.address(urls.complete(url)).host, trio.Semaphore(per_host)):
                    return await self.one(url, index)
            except Exception as exc:
                call.failed = True
                await trio.lowlevel.checkpoint()
                return {"request_url": masking.shown_url(url)} | dispatch.failure(exc)

        async def work() -> None:
            nonlocal done, told_at
            for index, url in queue:
                await call.emit("item", {"index": index} | await line(index, url))
                done += 1
                if done == len(listed) or trio.current_time() > told_at + _PROGRESS_SECONDS:
                    told_at = trio.current_time()
                    await call.emit("progress", {"done": done, "total": len(listed)})

        async with trio.open_nursery() as nursery:
            for _ in listed[:concurrency]:
                nursery.start_soon(work)
        return dispatch.Streamed()


def _private_browser(daemon: Daemon) -> PrivateBrowser:
    profile = folders.scratch(os.environ, "profiles") / f"{file_stem(daemon.name)}.fetch"
    private = PrivateBrowser(daemon.nursery, profile)
    daemon.on_exit.append(private.end)
    return private


def _pruner(daemon: Daemon) -> Pruner:
    return Pruner(daemon.nursery)


async def _is_everyday_browser(daemon: Daemon) -> bool:
    """Found without connecting to it, which would raise its Allow dialog."""
    source = daemon.link.source
    if source.address and handshake.is_bare_loopback(source.address):
        return await discovery.asks_approval(source.address)
    return source.kind == "local"


def _strangers_tabs(call: Call) -> Tabs:
    daemon, everyday = call.daemon, None

    async def connect() -> Browser:
        nonlocal everyday
        daemon.check_endpoint(call.env)
        if everyday is None:
            everyday = await _is_everyday_browser(daemon)
        return await (daemon.part(_private_browser).connect(call.env) if everyday else daemon.link.connect())

    return Tabs(connect, daemon.seats, Throwaway(http.proxies(call.env)))


async def users_tabs(call: Call, order: Order, logged_in: bool, in_tab: bool) -> tuple[Tabs, list[Json]]:
    """With the cookies of the caller's own tab if that is isolated, else the profile's."""
    browser, seats = await call.browser(), call.daemon.seats
    tab: Tab | None = await call.tab(even_crashed=True) if in_tab else None
    info = browser.targets.get(call.current or "", {})
    context: str | None = info["browserContextId"] if seats.is_isolated(info) else None
    jar: list[Json] = []
    if logged_in:
        which = {"browserContextId": context} if context else {}
        jar = (await browser.connection.post("Storage.getCookies", which))["cookies"]
        order.usual_agent = browser.version["userAgent"]  # some sites tie a session to it
    call.let_go()  # trouble with the tab is one URL's failure, not the call's
    return Tabs(call.daemon.link.connect, seats, tab or context), jar


@asynccontextmanager
async def running(
    call: Call, order: Order, out: Path | None, logged_in: bool, tab: str | None, seconds: float | None, inline: int
) -> AsyncIterator[Run]:
    folder = out or folders.scratch(call.env, "fetched")
    folder.mkdir(parents=True, exist_ok=True)
    call.seat = tab or call.seat
    if logged_in or order.in_tab:
        tabs, jar = await users_tabs(call, order, logged_in, order.in_tab)
    else:
        tabs, jar = _strangers_tabs(call), []
    client = http.Http(call.daemon.part(http.Pools), call.env, order, jar)
    run = Run(call, order, client, tabs, folder, seconds or call.timeout, inline)
    call.commit()
    call.scope.deadline = math.inf  # each URL keeps the deadline itself, so that each gets its line
    with call.daemon.part(_private_browser).in_use():
        try:
            yield run
        finally:
            await tabs.close()
            if out is None:
                call.daemon.part(_pruner).visit(folder)
