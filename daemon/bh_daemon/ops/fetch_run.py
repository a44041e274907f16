"""One call of `fetch`: its deadlines, its browser, and its URLs side by side."""

import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from weakref import WeakValueDictionary

import trio

from bh_client.errors import Error
from bh_daemon import folders, masking, urls
from bh_daemon.cdp.connection import Json
from bh_daemon.fetch import http
from bh_daemon.fetch.artifacts import Artifacts
from bh_daemon.fetch.job import Job
from bh_daemon.fetch.order import Order
from bh_daemon.ops import dispatch
from bh_daemon.ops.call import Call

_MAX_LIST_BYTES = 64 << 20
_PROGRESS_SECONDS = 0.1


def read_list(path: Path) -> list[str]:
    lines = (line.strip().lstrip("\ufeff") for line in folders.read_text(path, _MAX_LIST_BYTES).splitlines())
    if not (listed := [line.strip('"') for line in lines if line and not line.startswith("#")]):
        raise Error("invalid_argument", f"{path} has no URL.", "Put one on each line.")
    return listed


class Run:
    def __init__(self, call: Call, order: Order, client: http.Http, folder: Path, seconds: float, inline: int) -> None:
        self._call, self._order, self._client = call, order, client
        self._folder, self._name = folder, folders.fresh_name()
        self._seconds, self._inline = seconds, inline
        self._latest = call.deadline if call.timeout_given else math.inf

    async def one(self, url: str, index: int | None = None) -> Json:
        artifacts = Artifacts(self._folder, self._name if index is None else f"{self._name}-{index}")
        deadline = min(trio.current_time() + self._seconds, self._latest)
        job = Job(http.address(urls.complete(url)), self._order, artifacts, deadline)
        try:
            await job.over_http(self._client)
            return job.result(self._inline)
        except BaseException as exc:
            artifacts.discard()
            if isinstance(exc, Error):
                exc.details["trace"] = job.trace()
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


async def _cookies_of_browser(call: Call) -> list[Json]:
    """Those of the caller's own tab if that is isolated, else the profile's."""
    browser = await call.browser()
    info = browser.targets.get(call.current or "", {})
    jar = {"browserContextId": info["browserContextId"]} if call.daemon.seats.is_isolated(info) else {}
    cookies: list[Json] = (await browser.connection.post("Storage.getCookies", jar))["cookies"]
    return cookies


@asynccontextmanager
async def running(
    call: Call, order: Order, out: Path | None, logged_in: bool, tab: str | None, seconds: float | None, inline: int
) -> AsyncIterator[Run]:
    folder = out or folders.scratch(call.env, "fetched")
    folder.mkdir(parents=True, exist_ok=True)
    call.seat = tab or call.seat
    jar = await _cookies_of_browser(call) if logged_in else []
    client = http.Http(call.daemon.part(http.Pools), call.env, order, jar)
    async with AsyncExitStack():
        run = Run(call, order, client, folder, seconds or call.timeout, inline)
        call.commit()
        call.scope.deadline = math.inf  # each URL keeps the deadline itself, so that each gets its line
        yield run
