"""JSON through the C half of the `json` package, whose Python half takes 8 ms to import."""

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Grammar:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = _json.make_scanner(_Grammar)  # type: ignore[arg-type]


def loads(text: str) -> "Any":
    """Raises ValueError, with the place of the fault."""
    try:
        value, end = _scan(text, 0)
        if not text[end:].strip():
            return value
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except (StopIteration, SystemError):  # the scanner words its errors only once `json` is loaded
        pass
    import json

    return json.loads(text)


def _as_path(value: "Any") -> str:
    if not hasattr(value, "__fspath__"):
        raise TypeError(f"a {type(value).__name__} has no JSON form")
    return str(value)


def dumps(value: object) -> bytes:
    quote = _json.encode_basestring_ascii
    encode = _json.make_encoder({}, _as_path, quote, None, ":", ",", False, False, False)
    return "".join(encode(value, 0)).encode()
