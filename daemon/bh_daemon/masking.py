"""Hiding secrets in whatever leaves the daemon: URLs, headers, bodies and messages."""

import re
from typing import Any

MASK = "***"

_SECRET_NAME = re.compile(
    r"passw|passphrase|secret|token(?!s|iz)|api[-_.]?key|access[-_.]?key|private[-_.]?key|authoriz|credential"
    r"|cookie|signature|csrf|xsrf|sess(ion)?[-_.]?(id|key)|card[-_.]?n(um|o)"
    r"|(^|[-_.\[])(auth|pass|pwd|pw|pin|otp|jwt|sig|sid|session|cvv|cvc)($|[-_.\]\d])",
    re.IGNORECASE,
)
_SECRET_IN_URL = frozenset({"key", "code"})  # too common as JSON keys to be masked there
_USERINFO = re.compile(r"(?<=://)[^\s/?#@\"']{1,512}@")
_PAIR = re.compile(r"(?:^|(?<=[?&#;\s]))([\w.%\[\]-]{1,64})=([^&#;\s\"'<>]+)")
_ENCODED_PAIR = re.compile(r"(%3F|%26)([\w.-]{1,64})%3D(?:(?!%26|%23)[^&#\s\"'<>])+", re.IGNORECASE)
_JSON_PAIR = re.compile(r'"([\w.-]{1,64})"(\s*:\s*)(?:"(?:[^"\\]|\\.)*"?|\d+)')
_HEADER_LINE = re.compile(r"(?m)^([\w-]{1,64}): .+")
_BEARER = re.compile(r"\bBearer [\w.~+/=-]{6,}|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")


def is_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def mask(value: Any) -> Any:
    """A copy of JSON-like data with its secrets hidden, found by the names that they go under."""
    if isinstance(value, str):
        return _mask_text(value)
    if isinstance(value, list):
        return [mask(item) for item in value]
    if not isinstance(value, dict):
        return value
    name = value.get("name")
    # A header as {name, value}, or a cookie.
    secret_pair = isinstance(name, str) and (is_secret(name) or "domain" in value)
    return {
        key: _hide(item) if is_secret(key) or (secret_pair and key == "value") else mask(item)
        for key, item in value.items()
    }


def _hide(value: Any) -> Any:
    return value if not value or value is True else MASK


def _mask_pair(match: re.Match[str]) -> str:
    in_url = match.start() > 0 and match.string[match.start() - 1] in "?&#"
    secret = is_secret(match[1]) or (in_url and match[1].lower() in _SECRET_IN_URL and len(match[2]) >= 12)
    return f"{match[1]}={MASK}" if secret else match[0]


def _mask_text(text: str) -> str:
    if "@" in text:
        text = _USERINFO.sub(f"{MASK}@", text)
    if "=" in text:
        text = _PAIR.sub(_mask_pair, text)
    if "%" in text:  # a URL inside a URL, as in a login page's `next`
        text = _ENCODED_PAIR.sub(lambda m: f"{m[1]}{m[2]}%3D{MASK}" if is_secret(m[2]) else m[0], text)
    if '"' in text:
        text = _JSON_PAIR.sub(lambda m: f'"{m[1]}"{m[2]}"{MASK}"' if is_secret(m[1]) else m[0], text)
    if ": " in text:
        text = _HEADER_LINE.sub(lambda m: f"{m[1]}: {MASK}" if is_secret(m[1]) else m[0], text)
    return _BEARER.sub(MASK, text)


def shown_url(url: str) -> str:
    """A URL as results give it. A data: URL can be a whole page."""
    limit = 100 if url.startswith("data:") else 2000
    masked = _mask_text(url[: limit + 1000])
    return masked if len(masked) <= limit else masked[:limit] + "…"
