"""Hiding secrets in whatever leaves the daemon: URLs, headers, bodies and messages."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec

MASK = "***"

_SECRET_NAME = re.compile(
    r"passw|passphrase|passcode|secret|token(?!s|iz)|(api|access|private|auth|app|subscription|functions)[-_.]?key"
    r"|authoriz|authentication|(?<!allow-)credential|cookie|signature|csrf|xsrf|sess(ion)?[-_.]?(id|key)"
    r"|card[-_.]?n(um|o)|code[-_]?verifier|saml(response|request)"
    r"|(^|[-_.\[])(auth|pass|pwd|pw|pin|otp|jwt|sig|sid|session|cvv|cvc)($|[-_.\]\d])",
    re.IGNORECASE,
)
_SECRET_IN_URL = frozenset({"key", "code"})  # too common as JSON keys to be masked there
_USERINFO = re.compile(r"(?<=://)[^\s/?#@\"']{1,512}@")
_PAIR = re.compile(r"(?:^|(?<=[?&#;\s]))([\w.%\[\]-]{1,64})=([^&#;\s\"'<>]+)")
_ENCODED_PAIR = re.compile(r"(%3F|%26)([\w.-]{1,64})%3D(?:(?!%26|%23)[^&#\s\"'<>])+", re.IGNORECASE)
_JSON_PAIR = re.compile(r'"([\w.-]{1,64})"(\s*:\s*)(?:"(?:[^"\\]|\\.)*"?|\d+)')
_HEADER_LINE = re.compile(r"(?m)^([\w-]{1,64}): .+")
_QUOTED_PAIR = re.compile(r"""(?<![\w-])([\w-]{1,64})(['"]?\s{0,3}[:=]\s{0,3})(['"])(?:(?!\3)[^\\\n]|\\.){1,4096}\3""")
_ESCAPED_PAIR = re.compile(r'\\"([\w.-]{1,64})(\\":\s?)\\"(?:[^"\\]|\\[^"])*\\"')  # JSON inside a string
_FORM_PART = re.compile(r'(\bname="([^"\r\n]{1,200})"\r\n\r\n).*?(?=\r\n--|\Z)', re.DOTALL)
_FIELD_TAG = re.compile(r"<(?:input|meta)\b[^<>]*>", re.IGNORECASE)
_FIELD_NAME = re.compile(r"""\s(?:name|id|type)=["']?([^\s"'>]+)""", re.IGNORECASE)
_FIELD_VALUE = re.compile(r"""(\s(?:value|content)=)(?:"[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
_ELEMENT = re.compile(r"(<((?:\w{1,20}:)?[\w-]{1,64})>)[^<]+(?=</)")
_BEARER = re.compile(r"\bBearer [\w.~+/=-]{6,}|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")


# Numbers keep every digit.
_read_json = msgspec.json.Decoder(float_hook=Decimal).decode
_write_json = msgspec.json.Encoder(decimal_format="number").encode


def is_secret(name: str) -> bool:
    return _is_secret(name[:200])


@lru_cache(4096)
def _is_secret(name: str) -> bool:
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
    secret_pair = isinstance(name, str) and (is_secret(name) or ("domain" in value and "path" in value))
    return {
        key: _hide(item) if is_secret(key) or (secret_pair and key == "value") else mask(item)
        for key, item in value.items()
    }


def mask_body(text: str) -> str:
    """A request's or a response's body: JSON, a form, markup or a script. One with no secret is left as it is."""
    try:
        masked = mask(data := _read_json(text))
        return text if masked == data else _write_json(masked).decode()
    except msgspec.DecodeError, RecursionError:
        pass
    text = _FORM_PART.sub(lambda m: m[1] + MASK if is_secret(m[2]) else m[0], text)
    text = _FIELD_TAG.sub(_mask_field, text)
    text = _ELEMENT.sub(lambda m: m[1] + MASK if is_secret(m[2]) else m[0], text)
    text = _ESCAPED_PAIR.sub(lambda m: f'\\"{m[1]}{m[2]}\\"{MASK}\\"' if is_secret(m[1]) else m[0], text)
    text = _QUOTED_PAIR.sub(lambda m: f"{m[1]}{m[2]}{m[3]}{MASK}{m[3]}" if is_secret(m[1]) else m[0], text)
    return _mask_text(text)


def _mask_field(tag: re.Match[str]) -> str:
    secret = any(map(is_secret, _FIELD_NAME.findall(tag[0])))
    return _FIELD_VALUE.sub(rf'\1"{MASK}"', tag[0]) if secret else tag[0]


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
