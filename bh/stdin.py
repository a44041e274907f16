"""Reading a call's input, without hanging on a pipe that an agent's shell leaves open."""

import os
import select
lazy from typing import Any

from bh_client import codec
from bh_client.errors import Error
from bh_client.wire import MAX_REQUEST_BYTES

_SILENCE = 3


def read_json() -> Any:
    """The first whole JSON value on stdin; `{}` for a terminal or no input."""
    data = bytearray()
    try:
        while not os.isatty(0) and (chunk := _next_chunk(data)):
            _add(data, chunk)
            # A pause that grows with the input keeps a large one from being parsed again for each chunk.
            if data[-64:].rstrip().endswith((b"}", b"]")) and not _readable(len(data) / 2e8):
                try:
                    return _parse(data)
                except ValueError:
                    pass
    except OSError:  # stdin is closed
        pass
    try:
        return _parse(data)
    except ValueError as exc:
        raise _not_json(exc) from None


def read_whole() -> bytes:
    """All of stdin, for input that has no end of its own. Nothing from a terminal."""
    data = bytearray()
    while not os.isatty(0):
        if not _readable(_SILENCE):
            problem = f"stdin stayed open and silent for {_SILENCE} s, so the input may not be whole."
            raise Error("invalid_argument", problem, "Close stdin after the input, or name a file.")
        if not (chunk := os.read(0, 1 << 16)):
            break
        _add(data, chunk)
    return bytes(data)


def _add(data: bytearray, chunk: bytes) -> None:
    data += chunk
    if len(data) > MAX_REQUEST_BYTES:
        raise Error("too_large", f"The input may have {MAX_REQUEST_BYTES >> 20} MiB at most.")


def _readable(seconds: float) -> bool:
    return bool(select.select([0], [], [], seconds)[0])


def _next_chunk(so_far: bytearray) -> bytes:
    if _readable(_SILENCE):
        return os.read(0, 1 << 16)
    if so_far.strip():
        return b""
    raise Error(
        "invalid_argument",
        f"stdin is open but stayed silent for {_SILENCE} s.",
        "Send a JSON object, give the fields as arguments, or add `</dev/null` to send none.",
    )


def _parse(data: bytearray) -> Any:
    text = data.decode().removeprefix("\ufeff").strip()
    return codec.loads(text) if text else {}


def _not_json(cause: ValueError) -> Error:
    what = "UTF-8 text" if isinstance(cause, UnicodeError) else "valid JSON"
    return Error(
        "invalid_argument",
        f"The input is not {what}: {cause}.",
        "Send one JSON object in UTF-8, with no comments, trailing commas or Markdown fence; "
        "or give the fields as arguments (see `bh COMMAND --help`).",
    )
