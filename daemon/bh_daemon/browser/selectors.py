"""Reading a selector."""

import re

from bh_client.errors import Error
from bh_daemon.cdp.connection import Json

_MAX_LENGTH = 10_000
_REF = re.compile(r"@[eE](\d{1,15})|(?:ref=)?e(\d{1,15})")
_PREFIXED = re.compile(r"(text|label|role|xpath|css)\s*=\s*(.*)", re.IGNORECASE | re.DOTALL)
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_ATTRIBUTE = re.compile(rf"\[\s*(name|in)\s*=\s*({_QUOTED}|[^\]\"']*)\s*(?:[is]\s*)?\]", re.DOTALL)
_KINDS = 'A selector is a ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...'


def _unquoted(text: str) -> str | None:
    return re.sub(r"\\(.)", r"\1", text[1:-1], flags=re.DOTALL) if re.fullmatch(_QUOTED, text, re.DOTALL) else None


def _invalid(selector: str, problem: str) -> Error:
    return Error("invalid_argument", f"The selector {selector[:200]!r} {problem}.", _KINDS)


def parse(selector: str) -> Json:
    """The query that js/select.js takes, or {"kind": "ref"}. Only the browser can say if CSS is valid."""
    text = selector.strip()
    if len(text) > _MAX_LENGTH:
        raise _invalid(selector, f"is over {_MAX_LENGTH} characters long")
    if ref := _REF.fullmatch(text):
        return {"kind": "ref", "value": int(ref[1] or ref[2])}
    prefixed = _PREFIXED.fullmatch(text)
    implied = "xpath" if text.startswith(("//", "(//")) else "css"
    kind, value = (prefixed[1].lower(), prefixed[2]) if prefixed else (implied, text)
    exact = _unquoted(value) if kind in ("text", "label") else None
    if not (value if exact is None else exact).strip():
        raise _invalid(selector, "is empty")
    if kind == "role":
        return _role(selector, value)
    return {"kind": kind, "value": exact or value, "exact": exact is not None}


def _role(selector: str, value: str) -> Json:
    role = re.prefixmatch(r"([A-Za-z-]*)\s*", value)
    assert role is not None
    query, position = {"kind": "role", "value": role[1].lower()}, role.end()
    while attribute := _ATTRIBUTE.prefixmatch(value, position):
        quoted = _unquoted(attribute[2])
        query["name" if attribute[1] == "name" else "context"] = attribute[2].strip() if quoted is None else quoted
        position = attribute.end()
    if not role[1] or position < len(value):
        raise _invalid(selector, 'is not of the form role=button[name="Save"][in="Billing"]')
    return query
