"""BU_CDP_HEADERS: what a service wants to see in the handshake."""

import json
import re

from bh_client.errors import Error
from bh_daemon.headers import NAME

_VALUE = re.compile(r"[ -~\t]*")


def parse(typed: str) -> dict[str, str]:
    """A JSON object, or `Name: value` lines."""
    text = typed.removeprefix("\ufeff").strip()
    if text.startswith("{"):
        try:
            pairs = list(json.loads(text).items())
        except ValueError, RecursionError:
            raise _refusal("is not valid JSON") from None
    else:
        lines = [line.partition(":") for line in text.splitlines() if line.strip()]
        pairs = [(name, value if colon else None) for name, colon, value in lines]
    for number, (name, value) in enumerate(pairs, 1):
        if not (NAME.fullmatch(name.strip()) and isinstance(value, str) and _VALUE.fullmatch(value.strip())):
            raise _refusal(f"has an entry (number {number}) that is not a header's name with one line of ASCII text")
    return {name.strip(): value.strip() for name, value in pairs}


def _refusal(problem: str) -> Error:
    hint = 'Give a JSON object such as {"Authorization": "..."}, or one `Name: value` a line.'
    return Error("invalid_argument", f"BU_CDP_HEADERS {problem}.", hint)
