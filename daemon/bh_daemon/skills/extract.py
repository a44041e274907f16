"""Applying a skill's rule to the JSON that a request or a page gave."""

from collections.abc import Mapping
from typing import Any

from bh_client.errors import Error
from bh_daemon.skills.format import Rule
from bh_daemon.skills.template import fill

MISSING = sentinel("MISSING")


def at(data: Any, pointer: str) -> Any:
    """Follow a JSON Pointer."""
    for part in pointer.split("/")[1:]:
        key = part.replace("~1", "/").replace("~0", "~")
        if isinstance(data, dict):
            data = data.get(key, MISSING)
        elif isinstance(data, list) and key.isdecimal() and int(key) < len(data):
            data = data[int(key)]
        else:
            return MISSING
    return data


def apply(rule: Rule | str, data: Any, args: Mapping[str, str]) -> Any:
    """A field may be missing from some records. If it is missing from all, the site has changed."""
    found: dict[str, bool] = {}

    def take(rule: Rule | str, data: Any, where: str) -> Any:
        rule = Rule(rule) if isinstance(rule, str) else rule
        value, where = at(data, fill(rule.at, args)), where + rule.at
        fits = value is not MISSING and (rule.each is None or isinstance(value, list))
        found[where] = found.get(where, False) or fits or (data is None and bool(found))
        if not fits:
            return None
        if rule.each is not None:
            return [take(rule.each, item, f"{where}/*") for item in value]
        if isinstance(rule.fields, dict):
            return {key: take(inner, value, where) for key, inner in rule.fields.items()}
        return value if rule.fields is None else [take(inner, value, where) for inner in rule.fields]

    result = take(rule, data, "")
    if lost := [where for where, seen in found.items() if not seen]:
        raise Error("skill_step_failed", f"The data no longer has the recorded shape: it lacks {lost[0] or 'a list'}.")
    return result
