"""HTTP headers, as callers give them and as CDP carries them."""

import re
from collections.abc import Iterable, Mapping

from bh_client.errors import Error
from bh_daemon import jsonio

NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def checked_pairs(kind: str, pairs: Mapping[str, object] | None) -> dict[str, str]:
    """Headers or cookies, none of which can smuggle in another. A message never repeats a value."""
    checked = {name.strip(): str(value).strip() for name, value in (pairs or {}).items()}
    for name, value in checked.items():
        if not NAME.fullmatch(name):
            raise Error("invalid_argument", f"{name[:40]!r} is not a valid {kind} name.")
        if _CONTROL.search(value):
            raise Error("invalid_argument", f"The {kind} {name} holds a line break or a control character.")
    return checked


def as_body(value: object, otherwise: str) -> tuple[bytes, str]:
    """Text as it is, or anything else as JSON; and the content type that it seems to have."""
    data = value.encode() if isinstance(value, str) else jsonio.encode(value)
    looks = {b"{": "application/json", b"[": "application/json", b"<": "text/html; charset=utf-8"}
    return data, looks.get(data.lstrip()[:1], otherwise)


def listed(headers: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers]


def lowered(headers: Mapping[str, str] | list[dict[str, str]]) -> dict[str, str]:
    """By lower-case name, from either of CDP's two forms."""
    pairs = [(each["name"], each["value"]) for each in headers] if isinstance(headers, list) else headers.items()
    return {name.lower(): value for name, value in pairs}


def header(headers: Mapping[str, str], name: str) -> str:
    return next((value for key, value in headers.items() if key.lower() == name), "")


def cookie_pairs(text: str) -> list[tuple[str, str]]:
    """Those of a Cookie header. As in a browser, one without `=` is a value with no name."""
    cookies = filter(None, map(str.strip, text.split(";")))
    return [cookie.partition("=")[::2] if "=" in cookie else ("", cookie) for cookie in cookies]


def cookie_header(held: Iterable[tuple[str, str]], newer: dict[str, str]) -> str:
    cookies = [*(cookie for cookie in held if cookie[0] not in newer), *newer.items()]
    return "; ".join(f"{name}={value}" if name else value for name, value in cookies)
