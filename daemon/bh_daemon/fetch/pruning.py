"""Deleting old artifacts from the folder that they go to when a caller names none."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import trio

from bh_daemon import folders
from bh_daemon.fetch.order import ARTIFACTS

_DAY_SECONDS = 86_400
_KEPT_DAYS = 30
_PAUSE_SECONDS = 0.2  # for the caller's reply to leave first
_OURS = re.compile(rf"{folders.FRESH_NAME}(-\d+)?-({'|'.join(ARTIFACTS)})\.[\w+-]+")


class Pruner:
    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._due: dict[Path, float] = {}

    def visit(self, folder: Path) -> None:
        """In the background, and once a day at most."""
        if time.time() >= self._due.get(folder, 0):
            self._due[folder] = time.time() + _DAY_SECONDS
            self._nursery.start_soon(_prune_later, folder)


async def _prune_later(folder: Path) -> None:
    await trio.sleep(_PAUSE_SECONDS)
    await trio.to_thread.run_sync(_prune, folder, abandon_on_cancel=True)


def _prune(folder: Path) -> None:
    oldest = time.time() - _KEPT_DAYS * _DAY_SECONDS
    oldest_name = folders.stamp(oldest)  # a name begins with its date, so a recent file costs no stat
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name < oldest_name and _OURS.fullmatch(entry.name):
                with suppress(OSError):  # another daemon may have been quicker
                    if entry.is_file(follow_symlinks=False) and entry.stat().st_mtime < oldest:
                        os.unlink(entry)
