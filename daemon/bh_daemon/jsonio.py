"""JSON as it crosses the daemon's edges: always valid UTF-8, and safe to print on a terminal."""

import re
from pathlib import Path
from typing import Any

import msgspec

from bh_client import codec

MAX_NESTING = 100  # Chrome gives no answer to a call that is a few hundred deep

# Escaped backslashes and whole pairs are matched too, so that the scan cannot start inside one.
_SURROGATES = re.compile(
    rb"\\(?:\\|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(u[dD][89a-fA-F][0-9a-fA-F]{2}))"
)


def decode[T](decoder: msgspec.json.Decoder[T], data: bytes | bytearray) -> T:
    """JavaScript strings may hold half a surrogate pair, which UTF-8 cannot: it becomes U+FFFD."""
    try:
        return decoder.decode(data)
    except msgspec.DecodeError:
        return decoder.decode(_SURROGATES.sub(lambda match: rb"\ufffd" if match[1] else match[0], data))


def fault_of(refusal: Exception) -> str:
    """Why a decoder refused, as the end of a sentence."""
    return "it is nested too deeply" if isinstance(refusal, RecursionError) else str(refusal)[:300]


def nests_too_deeply(value: Any) -> bool:
    """The decoders go thousands of levels deeper than a Python function can follow."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        members = (*(each.values() if isinstance(each, dict) else each) for each in level)
        if not (level := [member for member in members if isinstance(member, dict | list)]):
            return False
    return True


def _as_text(value: Any) -> str:
    if isinstance(value, Path):
        return str(value)
    raise NotImplementedError(f"a {type(value).__name__} has no JSON form")


encode = msgspec.json.Encoder(enc_hook=_as_text).encode


def encode_line(value: Any) -> bytes:
    return codec.printable(encode(value))
