"""Keeping an untrusted caller, a model or a guest, on the web and away from the host's files."""

import re
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.ops.registry import Field, Operation

_WEB_PAGES = ("http://", "https://", "blob:http", "data:", "about:blank", "chrome-error:")
_DELETE = ("del", "delete")
_FAMILIES_OF_PATTERNS = ("Waiting", "Network and state")  # where `url` is matched against, not opened


def refuse(reason: str, hint: str | None = None) -> Error:
    return Error("not_allowed", reason, hint)


def takes_path(field: Field) -> bool:
    def has_path(annotation: Any) -> bool:
        return annotation is Path or any(map(has_path, get_args(annotation)))

    return has_path(field.type)


def opens_urls(op: Operation) -> bool:
    return op.family not in _FAMILIES_OF_PATTERNS and not op.own_fields.keys().isdisjoint(("url", "urls"))


def web_url(typed: Any) -> str:
    """The whole http(s) URL, in a form whose host Python and Chrome read alike."""
    try:
        url = urls.complete(str(typed))
    except Error as error:
        raise refuse(error.message, "Only http and https URLs may be opened.") from None
    if "\\" in urlsplit(url).netloc:  # Chrome ends the host at a backslash
        raise refuse(f"{url[:200]!r} has a backslash in its host.", "Only http and https URLs may be opened.")
    return url


def refuse_clipboard(op: Operation, fields: dict[str, Any]) -> None:
    """It holds the user's own data, and would carry text from one site to another."""
    *held, key = re.sub(r"[\s_-]", "", str(fields.get("key", "")).lower()).split("+")
    held += {"0": [], "8": ["shift"]}.get(str(fields.get("modifiers", 0)), ["control"])
    letter = key.removeprefix("key") in ("c", "v", "x") and set(held) - {"shift"}
    chord = op.command == "press-key" and (letter or (key == "insert" and held) or (key in _DELETE and "shift" in held))
    if chord or (op.acts and fields.get("button") == "middle"):  # which pastes, on Linux
        raise refuse("The clipboard is the user's: no copy, cut, paste or middle click.", "Use fill_input instead.")


def is_web_page(url: str) -> bool:
    """False for a local file, the browser's own pages and extensions."""
    return not url or url.startswith(_WEB_PAGES)
