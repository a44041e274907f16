"""Finding the examples of a skill's arguments in what was recorded, and putting slots in their place."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from bh_client.errors import Error
from bh_daemon import masking
from bh_daemon.skills.template import NUMBER, SLOT, literal, slot

SHORT = 3  # a shorter value turns up by chance
_SQL = re.compile(r"\b(select\b.+\bfrom|insert\s+into|update\b.+\bset|delete\s+from)\b", re.IGNORECASE | re.DOTALL)
_IN_QUERY = re.compile(r"(^|[?&])[\w.%\[\]-]+=$")
_JS_PIECES = re.compile(r"""(//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`)""", re.S)
# An attribute's value, or the end of an id such as #row-42. The rest has a value only by chance.
_SELECTOR_VALUES = re.compile(r"""("[^"]*"|'[^']*'|(?<==)[^\]"']+(?=\])|(?<=[a-z][-_])[\w-]+(?=\s|>|$))""")
ARGS = "$args"  # the variable in which page scripts get the arguments

# The filters for a value, from the text before it, the value and the whole text.
type Filters = Callable[[str, str, str], tuple[str, ...]]


def _as_typed(before: str, value: str, whole: str) -> tuple[str, ...]:
    if value == whole or not _SQL.search(whole):
        return ()
    if before.count("'") % 2:
        return ("sql",)
    return ("number",) if NUMBER.fullmatch(value) else ()


def _as_sent(before: str, value: str, whole: str) -> tuple[str, ...]:
    if _IN_QUERY.search(before):
        return ("url",)
    return _as_typed(before, value, whole) or (("quoted",) if before.count('"') % 2 else ())


class Marker:
    def __init__(self, values: dict[str, str], secrets: set[str]) -> None:
        self.values = values
        self.secrets = secrets
        self.places: defaultdict[str, set[str]] = defaultdict(set)  # the different texts that each was found in

    def fresh(self) -> Marker:
        """One whose finds do not count among this one's `places`."""
        return Marker(self.values, self.secrets)

    def mark(self, text: str, filters: Filters, keep: Callable[[str], str] = literal, *, typed: bool = False) -> str:
        """A secret that is a plain word, such as `admin`, counts only where it is `typed`: URLs have it by chance."""
        names = {
            value: name
            for name, value in reversed(self.values.items())
            if value in text and (typed or name not in self.secrets or not value.isalpha())
        }
        if not names:
            return keep(text)
        choices = "|".join(_bounded(value) for value in sorted(names, key=len, reverse=True))
        pieces, end = [], 0
        for found in re.finditer(choices, text):
            name = names[found[0]]
            self.places[name].add(f"{found.start()}:{text}")
            pieces += [keep(text[end : found.start()]), slot(name, *filters(text[: found.start()], found[0], text))]
            end = found.end()
        return "".join(pieces) + keep(text[end:])

    def typed(self, text: str) -> str:
        return self.mark(text, _as_typed, typed=True)

    def words(self, text: str) -> str:
        return self.mark(text, lambda *_: ())

    def file(self, path: str) -> str:
        """The daemon recorded it as absolute. An argument that was all of it stays relative to each caller."""
        for name, value in self.values.items():
            if os.path.abspath(os.path.expanduser(value)) == os.path.normpath(path):
                return slot(name)
        folder, file_name = os.path.split(path)
        return literal(os.path.join(folder, "")) + self.mark(file_name, lambda *_: ("file",))

    def selector(self, text: str) -> str:
        if text.startswith(("text=", "label=")):
            return self.words(text)
        escape = "quoted" if text.startswith("role=") else "css"
        pieces = _SELECTOR_VALUES.split(text)
        marked = "".join(
            self.mark(piece, lambda *_: (escape,)) if index % 2 else literal(piece)
            for index, piece in enumerate(pieces)
        )
        if text.startswith(("xpath=", "//")) and marked != literal(text):
            raise Error("invalid_argument", "An argument cannot be part of an XPath.", "Use another selector.")
        return marked

    def sent(self, data: Any) -> Any:
        """A request's body."""
        if isinstance(data, dict):
            return {key: self.sent(item) for key, item in data.items()}
        if isinstance(data, list):
            return [self.sent(item) for item in data]
        if isinstance(data, str):
            return self.mark(data, _as_sent, typed=True)
        if type(data) in (int, float) and str(data) in self.values.values():
            return self.mark(str(data), lambda *_: ("number",))
        return data

    def url(self, url: str) -> str:
        if url in self.values.values():
            return self.typed(url)
        parts = urlsplit(url)
        query, in_query = self._query(parts.query)
        route, _, route_query = parts.fragment.partition("?")
        marked = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{self._path(parts.path, in_query)}"
        marked += f"?{query}" if query else ""
        if parts.fragment:
            marked += "#" + (self._query(route)[0] if "=" in route else self._path(route, in_query))
        return marked + (f"?{self._query(route_query)[0]}" if route_query else "")

    def _path(self, path: str, in_query: set[str]) -> str:
        """In /search?q=search, the path is not the argument."""
        rest = Marker({name: value for name, value in self.values.items() if name not in in_query}, self.secrets)
        rest.places = self.places
        if "%2f" not in path.lower() and any("/" in value and value in unquote(path) for value in rest.values.values()):
            return rest.mark(unquote(path), lambda *_: ("path",), _encoded("/:@,+=!"))
        segments = [
            (raw, rest.mark(unquote(raw), lambda *_: ("segment",), _encoded(":@,+=!"))) for raw in path.split("/")
        ]
        return "/".join(marked if SLOT.search(marked) else literal(raw) for raw, marked in segments)

    def _query(self, query: str) -> tuple[str, set[str]]:
        pairs = [pair.partition("=") for pair in query.split("&")]
        keys = {unquote_plus(key): unquote_plus(value) for key, _, value in pairs}
        marked, found = [], set()
        for key, equals, raw in pairs:
            # In ?page=1&v=1, the argument `page` is the first.
            values = {name: value for name, value in self.values.items() if keys.get(name) != value or name == key}
            one = Marker(values, self.secrets)
            text = one.mark(unquote_plus(raw), lambda *at: (*_as_sent(*at), "url"), _encoded(""), typed=True)
            for name, places in one.places.items():
                self.places[name] |= {f"{key}={place}" for place in places}
                found.add(name)
            marked.append(literal(key) + equals + (text if one.places else literal(raw)))
        return "&".join(marked), found

    def script(self, code: str) -> str:
        """The code reads each argument from a variable, so that no argument ever becomes code."""

        def inside_text(text: str) -> str:
            mark = text[0]

            def variable(found: re.Match[str]) -> str:
                if not found[1]:
                    return "{{"
                value = f"encodeURIComponent({ARGS}.{found[1]})" if found[2] else f"{ARGS}.{found[1]}"
                return f"${{{value}}}" if mark == "`" else f"{mark} + {value} + {mark}"

            marked = self.mark(text[1:-1], lambda before, *_: ("url",) * bool(_IN_QUERY.search(before)), typed=True)
            if marked == literal(text[1:-1]):
                return text
            joined = mark + SLOT.sub(variable, marked) + mark
            return joined if mark == "`" else f"({joined})"

        def outside(text: str) -> str:
            def variable(found: re.Match[str]) -> str:
                if found[1] and not NUMBER.fullmatch(self.values[found[1]]):
                    problem = f"A script has the example of {found[1]} outside any string."
                    raise Error("invalid_argument", problem, "Put it in quotes, or leave that step out with --skip.")
                return f"Number({ARGS}.{found[1]})" if found[1] else "{{"

            return SLOT.sub(variable, self.words(text))

        pieces = _JS_PIECES.split(code)
        return "".join(
            outside(piece) if index % 2 == 0 else " " if piece[0] == "/" else inside_text(piece)
            for index, piece in enumerate(pieces)
        )

    def unclear(self) -> list[str]:
        """Short examples that were found in several places, of which some may be chance."""
        short = (name for name, value in self.values.items() if len(value) < SHORT and name not in self.secrets)
        return [name for name in short if len(self.places.get(name, ())) > 1]


def _bounded(value: str) -> str:
    """Not as part of a longer word. Scripts that put no spaces between words have no such bounds."""
    before, after = (edge.isascii() and edge.isalnum() for edge in (value[0], value[-1]))
    return "(?<![A-Za-z0-9])" * before + re.escape(value) + "(?![A-Za-z0-9])" * after


def _encoded(safe: str) -> Callable[[str], str]:
    return lambda text: quote(text, safe=safe)


def secrets_in_url(url: str) -> dict[str, str]:
    """By name, the values that the one masking function would hide."""
    parts = urlsplit(url)
    pairs = (pair.partition("=") for pair in re.split(r"[?&]", f"{parts.query}&{parts.fragment}"))
    return {key: unquote_plus(raw) for key, _, raw in pairs if raw and masking.MASK in masking.mask(f"?{key}={raw}")}
