"""Filling `{{name}}` and `{{name|filter}}` with an argument, so that it stays data where it lands."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import quote

from bh_client import codec
from bh_client.errors import Error

SLOT = re.compile(r"\{\{(\w*)((?:\|\w+)*)\}\}")
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


def _number(value: str) -> str:
    if not NUMBER.fullmatch(value):
        raise ValueError("must be a number")
    return value


def _path(value: str, keep: str = "/") -> str:
    # A browser reads these as "go up", even when they are percent-encoded.
    if {".", ".."} & set(value.split("/")):
        raise ValueError("is part of a URL's path, so it cannot have . or .. as a segment")
    return quote(value, safe=keep)


def _segment(value: str) -> str:
    if not value:
        raise ValueError("is part of a URL's path, so it cannot be empty")
    return _path(value, keep="")


def _file_name(value: str) -> str:
    if "/" in value or value == "..":
        raise ValueError("is part of a file's name, so it cannot name another folder")
    return value


def pointer_part(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")


_FILTERS: dict[str, Callable[[str], str]] = {
    "url": lambda value: quote(value, safe=""),
    "segment": _segment,
    "path": _path,
    "file": _file_name,
    "number": _number,
    "sql": lambda value: value.replace("'", "''"),
    "quoted": lambda value: codec.dumps(value).decode()[1:-1],
    "css": lambda value: re.sub(r"[^A-Za-z_-]", lambda found: f"\\{ord(found[0]):06x} ", value),
    "pointer": pointer_part,
}


def literal(text: str) -> str:
    return text.replace("{{", "{{}}")


def slot(name: str, *filters: str) -> str:
    return "{{" + "|".join((name, *filters)) + "}}"


def fill(template: Any, args: Mapping[str, str]) -> Any:
    """A copy of JSON-like data with the slots in its strings filled."""

    def value(found: re.Match[str]) -> str:
        name, filters = found[1], found[2].split("|")[1:]
        if not name:
            return "{{"
        if name not in args:
            raise Error("invalid_argument", f"The argument {name} is needed.", "`bh skill show NAME` lists them.")
        text = args[name]
        try:
            for step in filters:
                text = _FILTERS[step](text)
        except ValueError as exc:
            raise Error("invalid_argument", f"{name} {exc}.", "`bh skill show NAME` gives an example.") from None
        return text

    if isinstance(template, str):
        filled = SLOT.sub(value, template)
        whole = SLOT.fullmatch(template)
        return codec.loads(filled) if whole and whole[2] == "|number" else filled
    return each_string(template, lambda text: fill(text, args))


def check(data: Any, names: Collection[str]) -> None:
    def check_text(text: str) -> None:
        for found in SLOT.finditer(text):
            if found[1] and (found[1] not in names or not _FILTERS.keys() >= set(found[2].split("|")[1:])):
                raise ValueError(f"{found[0][:100]} names no argument or no filter")

    each_string(data, check_text)


def each_string(data: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(data, str):
        return change(data)
    if isinstance(data, list):
        return [each_string(item, change) for item in data]
    if isinstance(data, dict):
        return {key: each_string(item, change) for key, item in data.items()}
    return data


def names_in(data: Any) -> set[str]:
    found: set[str] = set()
    each_string(data, lambda text: found.update(name for name, _ in SLOT.findall(text) if name))
    return found
