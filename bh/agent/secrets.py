"""The user's secrets, which a model knows only as <secret>name</secret>."""

import base64
import html
import re
from functools import cache
from typing import Any

from bh_client.errors import Error

_PLACEHOLDER = re.compile(r"<secret>([^<>]{0,100})</secret>")
_NAME = re.compile(r"[\w.-]{1,64}")
_SHORT = 6  # below this a secret counts only as a whole word in its own case, or it would eat refs and prose
_BEFORE_CUT = 4  # so much of a secret's start is hidden where text was cut off
_ANYWHERE = 12  # and so much wherever it stands, as in a field that holds no more


def placeholder(name: str) -> str:
    return f"<secret>{name}</secret>"


def mentioned(value: Any) -> bool:
    """Whether a value, or any text in it, has a placeholder."""
    return _PLACEHOLDER.search(str(value)) is not None


@cache
def _spellings(character: str, flags: int) -> re.Pattern[str]:
    """A character as pages, URLs, JSON and HTML may write it."""
    encoded = "".join(f"%(?:25)*{byte:02x}" for byte in character.encode(errors="surrogatepass"))
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escapes = [encoded, "".join(rf"\\+u{unit}" for unit in units), f"&#{ord(character)};", f"&#x{ord(character):x};"]
    if character.isspace():
        plain = r"\s+|\+|\\+[nrt]"
    elif character.isalnum():
        plain = character
    else:
        plain = rf"{re.escape(html.escape(character))}|\\{{0,3}}{re.escape(character)}"
    return re.compile(f"(?i:{'|'.join(escapes)})|{plain}", flags)


def _in_base64(value: str) -> list[str]:
    """What any base64 text that holds the value has in it, at each of the three alignments."""
    data = value.encode(errors="surrogatepass")
    runs = (data[skip:][: (len(data) - skip) // 3 * 3] for skip in range(3))
    return [
        encode(run).decode() for run in runs if len(run) >= 6 for encode in (base64.b64encode, base64.urlsafe_b64encode)
    ]


class _Secret:
    def __init__(self, name: str, value: str) -> None:
        self.name = name
        value = re.sub(r"\s+", " ", value.strip())  # as a page shows it
        self._short = len(value) < _SHORT
        flags = 0 if self._short else re.IGNORECASE
        self._characters = [_spellings(character, flags) for character in value]
        self._start = re.compile("".join(f"(?:{c.pattern})" for c in self._characters[:_BEFORE_CUT]), flags)
        self._base64 = _in_base64(value)

    def spans(self, text: str) -> list[tuple[int, int]]:
        found, position = [], 0
        while start := self._start.search(text, position):
            end, matched = start.end(), min(_BEFORE_CUT, len(self._characters))
            while matched < len(self._characters) and (more := self._characters[matched].match(text, end)):
                end, matched = more.end(), matched + 1
            whole = matched == len(self._characters)
            if self._short:
                before = re.sub(r"%[0-9A-Fa-f]{2}$|\\[nrt]$", " ", text[max(start.start() - 3, 0) : start.start()])
                hit = whole and not (before[-1:].isalnum() or text[end : end + 1].isalnum())
            else:
                hit = whole or matched >= _ANYWHERE or "…" in text[end : end + 3]
            if hit:
                found.append((start.start(), end))
            position = end if hit else start.start() + 1
        return found + [match.span() for run in self._base64 for match in re.finditer(re.escape(run), text)]


class Secrets:
    def __init__(self, values: dict[str, str]) -> None:
        for name, value in values.items():
            if not _NAME.fullmatch(name):
                problem = "A secret's name may have only letters, digits, `_`, `.` and `-`."
                raise Error("invalid_argument", problem, 'For example: --secrets \'{"password": "..."}\'')
            if not value.strip():
                raise Error("invalid_argument", f"The secret {name!r} is empty.", "Is its shell variable set?")
        self.values = values
        self._secrets = [_Secret(name, value) for name, value in values.items()]

    def hide(self, value: Any) -> Any:
        """A copy of JSON-like data with each secret as its placeholder."""
        if not self._secrets:
            return value
        if isinstance(value, dict):
            return {self.hide(key): self.hide(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide(item) for item in value]
        return self._hide_text(value) if isinstance(value, str) else value

    def _hide_text(self, text: str) -> str:
        # Our own placeholders are spans too, so that a secret such as "password" leaves them whole.
        spans = [(*m.span(), m[1]) for m in _PLACEHOLDER.finditer(text) if m[1] in self.values]
        spans += [(*span, secret.name) for secret in self._secrets for span in secret.spans(text)]
        parts, position = [], 0
        for start, end, name in sorted(spans, key=lambda span: (span[0], -span[1])):
            if end > position:
                parts += [text[position:start], placeholder(name)]
                position = end
        return "".join(parts) + text[position:]

    def put_back(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1] not in self.values:
                known = ", ".join(map(placeholder, self.values)) or "none"
                raise Error("invalid_argument", f"There is no secret {match[1]!r}.", f"The secrets are: {known}.")
            return self.values[match[1]]

        return _PLACEHOLDER.sub(value, text)
