"""JSON through the C half of the `json` package, whose Python half takes 8 ms to import."""

import _json
lazy import json
lazy import re
lazy from collections.abc import Callable
lazy from typing import Any


class _Grammar:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = _json.make_scanner(_Grammar)  # type: ignore[arg-type]


def loads(text: str) -> Any:
    """Raises ValueError, with the place of the fault."""
    try:
        value, end = _scan(text, 0)
        if not text[end:].strip():
            return value
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except StopIteration:  # a value is missing, which only the Python half puts into words
        pass
    return json.loads(text)


def _as_path(value: Any) -> str:
    if not hasattr(value, "__fspath__"):
        raise TypeError(f"a {type(value).__name__} has no JSON form")
    return str(value)


def _encode(value: object, quote: Callable[[str], str]) -> bytes:
    encode = _json.make_encoder({}, _as_path, quote, None, ":", ",", False, False, False)
    return "".join(encode(value, 0)).encode(errors="backslashreplace")  # half a surrogate pair


def dumps(value: object) -> bytes:
    return _encode(value, _json.encode_basestring_ascii)


def utf8(value: object) -> bytes:
    """Shorter than `dumps`, whose escapes take six characters for one."""
    return _encode(value, _json.encode_basestring)


def line(value: object) -> bytes:
    return printable(utf8(value))


def printable(data: bytes) -> bytes:
    """JSON as a line, with the controls escaped that it allows but a terminal obeys."""
    if b"\xc2" in data:
        data = re.sub(rb"\xc2([\x80-\x9f])", lambda match: b"\\u%04x" % match[1][0], data)
    return data + b"\n"
