"""A headless Chrome of the daemon's own, for fetches that must not touch the user's."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import trio

from bh_daemon.browser.browser import Browser
from bh_daemon.browser.link import Link
from bh_daemon.endpoints.launch import TETHER, Launch
from bh_daemon.endpoints.source import Source

_IDLE_SECONDS = 45
FLAGS = (
    "--no-proxy-server",  # each context is given its caller's
    "--disable-extensions",
    # Each context has a window, for which these would start renderers that nobody looks at.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,"
    "SpareRendererForSitePerProcess,BackForwardCache,RenderDocument,PaintHolding,Translate",
)


class PrivateBrowser:
    """Started on first need, and ended when idle or with the daemon."""

    def __init__(self, nursery: trio.Nursery, profile: Path) -> None:
        self._nursery, self._profile = nursery, profile
        self._link: Link | None = None
        self._ending = trio.Lock()
        self._users = 0
        self._idle = trio.CancelScope()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._users += 1
        self._idle.cancel()
        try:
            yield
        finally:
            self._users -= 1
            if not self._users and self._link:
                self._idle = trio.CancelScope()
                self._nursery.start_soon(self._end_if_idle, self._idle)

    async def connect(self, env: Mapping[str, str]) -> Browser:
        async with self._ending:
            if self._link is None:
                launch = Launch.plan(env, self._profile, throwaway=True, headless=True, args=(*FLAGS, TETHER))
                self._link = Link(self._nursery, Source(launch=launch))
        return await self._link.connect()

    async def end(self) -> None:
        async with self._ending:
            link, self._link = self._link, None
            if link is not None:
                await link.release()

    async def _end_if_idle(self, idle: trio.CancelScope) -> None:
        with idle:
            await trio.sleep(_IDLE_SECONDS)
        if not idle.cancel_called:
            await self.end()
