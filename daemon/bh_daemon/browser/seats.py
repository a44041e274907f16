"""Which tab each caller holds, and how far refs have counted. Both are on disk, to outlive the daemon."""

import zlib
from pathlib import Path

import msgspec

from bh_daemon import folders
from bh_daemon.browser.browser import Browser, is_tab
from bh_daemon.cdp.connection import Json

UNNAMED = ""  # the seat of a caller that gives no `tab`
_REF_BLOCK = 200  # refs are reserved ahead, so that few snapshots have to write
_MAX_SEATS = 2000


class _Saved(msgspec.Struct):
    browser: int = 0
    current: dict[str, str] = {}
    borrowed: str | None = None
    owners: dict[str, str] = {}
    contexts: set[str] = set()
    refs_reserved: int = 0


class Seats:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
        except OSError, msgspec.DecodeError:
            self._saved = _Saved()
        self.last_ref = self._saved.refs_reserved
        self._met_browser = False

    def _write(self) -> None:
        folders.write_whole(self._path, msgspec.json.encode(self._saved))

    def take_refs(self, how_many: int) -> range:
        taken = range(self.last_ref + 1, self.last_ref + how_many + 1)
        self.last_ref += how_many
        if self.last_ref > self._saved.refs_reserved:
            self._saved.refs_reserved = self.last_ref + _REF_BLOCK
            self._write()
        return taken

    def meet(self, browser: Browser) -> None:
        saved, identity = self._saved, zlib.crc32(browser.endpoint.websocket.encode())
        if identity != saved.browser and not any(id in browser.targets for id in saved.current.values()):
            # A caller in mid-task must hear that its tab is gone. Last week's seats mean nothing.
            kept = saved.current if self._met_browser else {}
            saved.current = {seat: id for seat, id in kept.items() if id != saved.borrowed}
            saved.contexts = set()
        saved.owners = {id: seat for id, seat in saved.owners.items() if id in browser.targets}
        saved.browser, self._met_browser = identity, True
        for context in saved.contexts:
            browser.report_downloads(context)
        browser.on_closed = lambda info: self._forget(browser, info)

    def _forget(self, browser: Browser, closed: Json) -> None:
        self._saved.owners.pop(closed["targetId"], None)
        if (context := closed.get("browserContextId")) in self._saved.contexts:
            pages = (info for info in browser.targets.values() if is_tab(info))
            if all(info.get("browserContextId") != context for info in pages):
                self._saved.contexts.remove(context)
                browser.connection.notify("Target.disposeBrowserContext", {"browserContextId": context})

    def current(self, seat: str) -> str | None:
        return self._saved.current.get(seat)

    def borrows(self, seat: str) -> bool:
        return seat == UNNAMED and self.current(seat) == self._saved.borrowed is not None

    def owner(self, target_id: str) -> str | None:
        return self._saved.owners.get(target_id)

    def is_isolated(self, info: Json) -> bool:
        return info.get("browserContextId") in self._saved.contexts

    def borrow(self, target_id: str) -> None:
        self._saved.current[UNNAMED] = self._saved.borrowed = target_id
        self._write()

    def credit(self, seat: str, target_id: str) -> None:
        self._saved.owners[target_id] = seat

    def hold(self, seat: str, target_id: str, own_context: str | None = None) -> None:
        saved = self._saved
        saved.current.pop(seat, None)
        saved.current[seat], saved.owners[target_id] = target_id, seat
        if seat == UNNAMED:
            saved.borrowed = None
        if own_context:
            saved.contexts.add(own_context)
        if len(saved.current) > _MAX_SEATS:
            closed = (name for name, id in saved.current.items() if name and id not in saved.owners)
            saved.current.pop(next(closed, "\0"), None)
        self._write()
