"""Downloads. Chrome saves each where it always does; one that we caused is then moved or copied to our folder."""

import os
import re
import shutil
import time
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import trio

from bh_client.errors import Error
from bh_daemon import bounded
from bh_daemon.browser import transfer
from bh_daemon.browser.events import next_mark
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Connection, Json

_MAX_KEPT = 200
_CLOCK_SLACK = 5  # seconds: a file may be on disk before we hear that its download began


@dataclass(eq=False)
class Download:
    tab: Tab
    mark: int
    url: str
    name: str
    folder: Path
    state: str = "inProgress"  # then "completed" or "canceled"
    path: Path | None = None
    fault: str | None = None  # why a file that Chrome got has not reached us
    began: float = field(default_factory=time.time)

    def describe(self) -> Json:
        where = {"path": self.path} if self.path else {"error": self.fault} if self.fault else {}
        return {"url": self.url[:300], "name": self.name, "state": self.state, **where}

    def require_saved(self) -> Path:
        if self.path is None:
            cause = f": {self.fault}" if self.fault else ""
            raise Error("download_failed", f"The download of {self.name} did not complete{cause}.")
        return self.path


def free_path(folder: Path, name: str) -> Path:
    """Claim a path in `folder` for a name that a site chose, without replacing a file."""
    safe = Path(re.sub(r"[\x00-\x1f\x7f/\\:]", "_", name).strip(" .-") or "download")
    stem, suffix = safe.stem.encode()[:200].decode(errors="ignore"), safe.suffix[:20]
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for number in count():
        path = folder / (f"{stem} ({number}){suffix}" if number else f"{stem}{suffix}")
        try:
            path.touch(0o600, exist_ok=False)
        except FileExistsError:
            continue
        break
    return path


class Downloads:
    def __init__(self, nursery: trio.Nursery, connection: Connection, *, is_local: bool) -> None:
        self.folder: Path | None = None  # set by `configure-downloads`
        self._nursery = nursery
        self._connection = connection
        self._is_local = is_local
        self._ours: dict[str, Download] = {}

    def since(self, tab: Tab, mark: int) -> list[Download]:
        return [download for download in self._ours.values() if download.tab is tab and download.mark > mark]

    def begin(self, tab: Tab, params: Json, default_folder: Path) -> None:
        folder = self.folder or default_folder
        download = Download(tab, next_mark(), params["url"], params["suggestedFilename"], folder)
        bounded.put(self._ours, params["guid"], download, _MAX_KEPT)
        tab.stir()

    def progress(self, params: Json) -> None:
        if params["state"] != "inProgress" and (download := self._ours.get(params["guid"])):
            self._nursery.start_soon(self._collect, download, params)

    async def _collect(self, download: Download, end: Json) -> None:
        if end["state"] == "completed":
            saved_at, size = end.get("filePath"), end["receivedBytes"]
            if not saved_at:
                download.fault = "this Chrome is too old to say where it put the file"
            elif self._is_local and _is_new_file(Path(saved_at), size, download.began):
                await _move(download, Path(saved_at))
            else:
                await self._bring(download, saved_at, size)
        download.state = "canceled" if download.fault else end["state"]
        download.tab.stir()

    async def _bring(self, download: Download, saved_at: str, size: int) -> None:
        try:
            path = free_path(download.folder, download.name)
        except OSError as exc:
            download.fault = str(exc)
            return
        try:
            await transfer.bring(self._connection, saved_at, path)
            if path.stat().st_size == size:
                download.path = path
            else:
                download.fault = "the browser's copy is not whole"
        except (Error, OSError) as exc:
            download.fault = f"it could not be copied from the browser's disk ({exc})"
        finally:
            if download.path is None:
                path.unlink(missing_ok=True)


def _is_new_file(path: Path, size: int, began: float) -> bool:
    """Behind a tunnel, the browser's path may also be that of an older file of the user's here."""
    try:
        found = path.stat()
    except OSError:
        return False
    return found.st_size == size and found.st_ctime > began - _CLOCK_SLACK and os.access(path, os.R_OK)


async def _move(download: Download, saved_at: Path) -> None:
    try:
        path = free_path(download.folder, download.name)
        await trio.to_thread.run_sync(shutil.move, saved_at, path)
        download.path = path
    except OSError:  # it is whole where Chrome put it
        download.path = saved_at
