"""JSON as it crosses the daemon's edges: always valid UTF-8, and safe to print on a terminal."""

import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from bh_client import codec

T = TypeVar("T")

# Escaped backslashes and whole pairs are matched too, so that the scan cannot start inside one.
_SURROGATES = re.compile(
    rb"\\(?:\\|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(u[dD][89a-fA-F][0-9a-fA-F]{2}))"
)


def decode(decoder: "msgspec.json.Decoder[T]", data: bytes | bytearray) -> T:
    """JavaScript strings may hold half a surrogate pair, which UTF-8 cannot: it becomes U+FFFD."""
    try:
        return decoder.decode(data)
    except msgspec.DecodeError:
        return decoder.decode(_SURROGATES.sub(lambda match: rb"\ufffd" if match[1] else match[0], data))


def _as_text(value: Any) -> str:
    if isinstance(value, Path):
        return str(value)
    raise NotImplementedError(f"a {type(value).__name__} has no JSON form")


encode = msgspec.json.Encoder(enc_hook=_as_text).encode


def encode_line(value: Any) -> bytes:
    return codec.printable(encode(value))
