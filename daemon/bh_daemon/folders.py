"""The folders that bh writes to. All are private to the user."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO
lazy from json import detect_encoding

lazy import platformdirs

from bh_client import paths
from bh_client.errors import Error

FRESH_NAME = r"\d{8}-\d{6}-[0-9a-f]{8}"  # what `fresh_name` gives


def _folder(env: Mapping[str, str], variable: str, kind: str, parts: tuple[str, ...]) -> Path:
    if chosen := env.get(variable):
        root = Path(paths.absolute(chosen))
    else:
        root = getattr(platformdirs, f"user_{kind}_path")("bh")
    try:
        for depth in range(len(parts) + 1):
            root.joinpath(*parts[:depth]).mkdir(0o700, parents=True, exist_ok=True)
    except OSError as exc:
        fix = f"Set {variable} to a folder that you can write to, and run `bh restart-daemon`."
        raise OSError(f"Cannot make {exc.filename}: {exc.strerror}. {fix}") from None
    return root.joinpath(*parts)


def scratch(env: Mapping[str, str], *parts: str) -> Path:
    """For logs, screenshots, downloads and other things that can be made again."""
    return _folder(env, "BH_TMP_DIR", "cache", parts)


def home(env: Mapping[str, str], *parts: str) -> Path:
    """For what the user keeps: skills, notes and launched profiles."""
    return _folder(env, "BH_HOME", "data", parts)


def stamp(seconds: float) -> str:
    return time.strftime("%Y%m%d-%H%M%S", time.localtime(seconds))


def fresh_name(suffix: str = "") -> str:
    return f"{stamp(time.time())}-{os.urandom(4).hex()}{suffix}"


def no_file(path: Path) -> Error:
    problem = f"{path} is not a regular file." if path.exists() else f"There is no file {path}."
    return Error("invalid_argument", problem, "Give a saved file. A relative path starts from your directory.")


def read_text(path: Path, most_bytes: int) -> str:
    """A text file that a caller names, however an editor or a shell has saved it."""
    # A pipe could block the daemon, and /dev/stdin would be its own.
    if not path.is_file() or path.parts[1:2] in (("dev",), ("proc",)):
        raise no_file(path)
    if path.stat().st_size > most_bytes:
        raise Error("too_large", f"{path} has over {most_bytes >> 20} MiB.")
    data = path.read_bytes()
    try:
        return data.decode(detect_encoding(data))
    except UnicodeError as exc:
        raise Error("invalid_argument", f"{path} is not Unicode text: {exc}.", "Save it as UTF-8.") from None


def open_private(path: Path) -> BinaryIO:
    """A new file that only the user can read."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file at one stroke, so that a failure leaves the old one. The new one is private."""
    if path.exists() and not path.is_file():  # such as /dev/null, which a rename would destroy
        raise OSError(f"{path} is not a regular file")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{fresh_name()}")
    try:
        with open_private(draft) as file:
            file.write(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
