"""The user's secrets, which a model knows only as <secret>name</secret>."""

import base64
import html
import re
from functools import cache
from typing import Any

from bh_client.errors import Error

_PLACEHOLDER = re.compile(r"<secret>([^<>]{0,100})</secret>")
_CUT_AFTER = re.compile(r".{0,2}…|\n\[\d+ more bytes", re.DOTALL)
_NAME = re.compile(r"[\w.-]{1,64}")
_SHORT = 6  # below this a secret counts only as a whole word in its own case, or it would eat refs and prose
_AT_CUT = 4  # so much of a secret's start or end is hidden where text was cut
_ANYWHERE = 12  # and so much wherever it stands, as in a field that holds no more


def placeholder(name: str) -> str:
    return f"<secret>{name}</secret>"


def mentioned(value: Any) -> bool:
    """Whether a value, or any text in it, has a placeholder."""
    return _PLACEHOLDER.search(str(value)) is not None


@cache
def _spellings(character: str, flags: int) -> list[re.Pattern[str]]:
    """A character as pages, URLs, JSON and HTML may write it, also where one is nested in another."""
    data = character.encode(errors="surrogatepass")
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escapes = ["".join(f"%{'25' * depth}{byte:02x}" for byte in data) for depth in range(3)]
    escapes += ["".join(rf"\\{{1,4}}u{unit}" for unit in units), f"&#0*{ord(character)};", f"&#x{ord(character):x};"]
    if character.isspace():
        plain = [r"\s", r"\s+", r"\+", "(?i:%2b)", r"\\{1,4}[nrt]"]
    elif character.isalnum():
        plain = [character]
    else:
        plain = [re.escape(form) for form in (html.escape(character), *("\\" * n + character for n in (0, 1, 3)))]
    return [re.compile(form, flags) for form in dict.fromkeys([*plain, *(f"(?i:{form})" for form in escapes)])]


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
        self._value = value = value.strip()
        self._short = len(value) < _SHORT
        self._flags = 0 if self._short else re.IGNORECASE
        start = (_spellings(character, self._flags) for character in re.sub(r"\s.*", "", value, flags=re.DOTALL)[:2])
        self._start = re.compile("".join(f"(?:{'|'.join(p.pattern for p in each)})" for each in start), self._flags)
        self._base64 = _in_base64(value)

    def _follow(self, text: str, start: int) -> tuple[int, int]:
        """How many of its characters stand at `start`, and where they end. `%25` may be one or three, so all
        readings are kept."""
        ends = {start}
        for matched, character in enumerate(self._value):
            spellings = _spellings(character, self._flags)
            further = {found.end() for end in ends for form in spellings if (found := form.prefixmatch(text, end))}
            if character.isspace() and self._value[matched - 1].isspace():  # a page shows several as one
                further |= ends
            if not further:
                return matched, max(ends)
            ends = further
        return len(self._value), max(ends)

    def spans(self, text: str) -> list[tuple[int, int]]:
        found, position = [], 0
        while start := self._start.search(text, position):
            matched, end = self._follow(text, start.start())
            whole = matched == len(self._value)
            if self._short:
                before = re.sub(r"%[0-9A-Fa-f]{2}$|\\[nrt]$", " ", text[max(start.start() - 3, 0) : start.start()])
                hit = whole and not (before[-1:].isalnum() or text[end : end + 1].isalnum())
            else:
                hit = whole or matched >= _ANYWHERE or (matched >= _AT_CUT and bool(_CUT_AFTER.prefixmatch(text, end)))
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

    def hide_tail(self, text: str) -> str:
        """For text that was cut at its start, perhaps part-way through a secret."""
        for name, value in self.values.items():
            for skip in range(1, len(value) - _AT_CUT + 1):
                if text.startswith(value[skip:]):
                    return placeholder(name) + text[len(value) - skip :]
        return text

    def put_back(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1] not in self.values:
                known = ", ".join(map(placeholder, self.values)) or "none"
                raise Error("invalid_argument", f"There is no secret {match[1]!r}.", f"The secrets are: {known}.")
            return self.values[match[1]]

        return _PLACEHOLDER.sub(value, text)
