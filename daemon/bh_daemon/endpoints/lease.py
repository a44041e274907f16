"""A note beside the socket of which browser the daemon is for, which its successor picks up."""

import os
import stat
from pathlib import Path

import msgspec

from bh_client import paths
from bh_client.errors import Error
from bh_daemon import folders
from bh_daemon.endpoints.source import Source


def _path(name: str) -> Path:
    return Path(paths.runtime_file(name, "browser"))


def load(name: str) -> Source:
    try:
        paths.require_own(str(_path(name)), os.lstat(_path(name)), stat.S_IFREG)  # it names a program to run
        return msgspec.json.decode(_path(name).read_bytes(), type=Source)
    except OSError, Error, msgspec.DecodeError:
        return Source()


def save(name: str, source: Source) -> None:
    if source == Source():
        _path(name).unlink(missing_ok=True)
    else:
        folders.write_whole(_path(name), msgspec.json.encode(source))
