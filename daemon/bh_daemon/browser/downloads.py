"""Downloads. Chrome saves each where it always does; one that we caused is then moved to our folder."""

import re
import shutil
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import trio

from bh_client.errors import Error
from bh_daemon.browser.events import next_mark
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json

_MAX_KEPT = 200


@dataclass(eq=False)
class Download:
    tab: Tab
    mark: int
    url: str
    name: str
    folder: Path
    state: str = "inProgress"  # then "completed" or "canceled"
    path: Path | None = None

    def describe(self) -> Json:
        where = {"path": self.path} if self.path else {}
        return {"url": self.url[:300], "name": self.name, "state": self.state, **where}

    def require_saved(self) -> Path:
        if self.path is None:
            raise Error("download_failed", f"The download of {self.name} did not complete.")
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
    def __init__(self, nursery: trio.Nursery) -> None:
        self.folder: Path | None = None  # set by `configure-downloads`
        self._nursery = nursery
        self._ours: dict[str, Download] = {}

    def since(self, tab: Tab, mark: int) -> list[Download]:
        return [download for download in self._ours.values() if download.tab is tab and download.mark > mark]

    def begin(self, tab: Tab, params: Json, default_folder: Path) -> None:
        folder = self.folder or default_folder
        self._ours[params["guid"]] = Download(tab, next_mark(), params["url"], params["suggestedFilename"], folder)
        if len(self._ours) > _MAX_KEPT:
            del self._ours[next(iter(self._ours))]
        tab.stir()

    def progress(self, params: Json) -> None:
        if params["state"] != "inProgress" and (download := self._ours.get(params["guid"])):
            self._nursery.start_soon(self._collect, download, params["state"], params.get("filePath"))

    async def _collect(self, download: Download, state: str, saved_at: str | None) -> None:
        if state == "completed" and saved_at and Path(saved_at).is_file():
            try:
                path = free_path(download.folder, download.name)
                await trio.to_thread.run_sync(shutil.move, saved_at, path)
                download.path = path
            except OSError:  # it is whole where Chrome put it
                download.path = Path(saved_at)
        download.state = state
        download.tab.stir()
