"""What one daemon holds, and which browser it is for."""

import os
import zlib
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from weakref import WeakValueDictionary

import msgspec
import trio

from bh_client import paths
from bh_client.errors import Error
from bh_daemon import folders
from bh_daemon.browser.browser import Browser
from bh_daemon.browser.link import Link
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.tab import Tab
from bh_daemon.endpoints import lease
from bh_daemon.endpoints.source import Source
from bh_daemon.remote import rentals

_ENDPOINT_VARIABLES = ("BU_CDP_WS", "BU_CDP_URL", "BU_CDP_HEADERS", "BU_BROWSER_ID", rentals.KEY_VARIABLE)
_AFTERMATH_SECONDS = 10  # a download that begins this soon after a call on the user's tab is that call's


def file_stem(name: str) -> str:
    """Daemons of one name in different runtime folders must not share a log or their seats."""
    return f"{name}-{zlib.crc32(os.fsencode(paths.runtime_dir())):08x}"


def log_path(name: str) -> Path:
    return folders.scratch(os.environ, "logs") / f"{file_stem(name)}.log"


class Daemon:
    def __init__(self, name: str, nursery: trio.Nursery) -> None:
        self.name = name
        self.nursery = nursery
        self.link = Link(nursery, lease.load(name))
        self.link.on_connect = self._meet
        self.on_exit: list[Callable[[], Awaitable[None]]] = []
        self.seat_locks: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()
        self.raw_session: str | None = None
        self._parts: dict[object, Any] = {}
        self._accepted: tuple[object, ...] = ()

    @cached_property
    def seats(self) -> Seats:
        return Seats(folders.scratch(os.environ, "daemons") / f"{file_stem(self.name)}.json")

    def part[T](self, make: Callable[[Daemon], T]) -> T:
        """The state of one family of operations, made on first need."""
        if make not in self._parts:
            self._parts[make] = make(self)
        return cast(T, self._parts[make])

    def session_for_raw_calls(self, browser: Browser, tab: Tab) -> str:
        """The one that `set_session` chose, as long as it is this tab's."""
        chosen = self.raw_session or ""
        return chosen if browser.target_of_session.get(chosen) == tab.id else tab.session.id

    def point_at(self, source: Source) -> None:
        lease.save(self.name, source)
        self.link.point_at(source)

    def check_endpoint(self, env: Mapping[str, str]) -> None:
        """Take on the browser that a caller names, unless the daemon already has another."""
        link = self.link
        case = (*map(env.get, _ENDPOINT_VARIABLES), link.source, link.browser)
        if case == self._accepted:
            return
        named, rental = Source.named_in(env), rentals.named_in(env, self.name)
        held = link.source.rental
        if rental and held and rental.id != held.id:
            raise self.mismatch("BU_BROWSER_ID names")
        if rental and not (held or named):
            raise Error("invalid_argument", "BU_BROWSER_ID is set, but not BU_CDP_WS.", "Set both, or neither.")
        if named and named.address != link.source.address and not (rental and held):
            if link.browser is None and not link.source.owned:
                self.point_at(named)
            elif link.browser is None or not named.is_at(link.browser.endpoint):
                raise self.mismatch("BU_CDP_WS or BU_CDP_URL names")
        if named and named.headers not in ((), link.source.headers):  # a renewed token, for the next handshake
            self._amend(headers=named.headers)
        if rental and not held:
            rental.write()
            self._amend(rental=rental)
        if rental or not link.cloud_key:
            link.cloud_key = env.get(rentals.KEY_VARIABLE) or link.cloud_key
        self._accepted = case

    def _amend(self, **changes: Any) -> None:
        self.link.source = msgspec.structs.replace(self.link.source, **changes)
        lease.save(self.name, self.link.source)

    def mismatch(self, asker: str) -> Error:
        has = f"The daemon {self.name!r} already has a browser ({self.link.source.kind})"
        return Error("endpoint_mismatch", f"{has}, and {asker} another.")

    def _meet(self, browser: Browser) -> None:
        self.seats.meet(browser)
        browser.download_folder = self._download_folder

    def _download_folder(self, tab: Tab) -> Path | None:
        in_use = tab.lock.locked() or trio.current_time() - tab.last_used < _AFTERMATH_SECONDS
        ours = self.seats.owner(tab.id) is not None and (in_use or tab.awake)
        return folders.scratch(os.environ, "downloads") if ours or (in_use and tab.last_action) else None
