"""How much of the wanted data some JSON holds, and the rule that takes it out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from bh_daemon.skills.extract import MISSING, at
from bh_daemon.skills.format import Rule
from bh_daemon.skills.template import pointer_part

_NUMERAL = re.compile(r"-?\d{1,15}(\.\d+)?")
_SAME_TEXT = 0.9  # pages say how long they took, and what time it is


def _one_line(value: Any) -> str:
    return " ".join(str(value).split())


def plain(value: Any) -> str:
    """A scalar as a page would show it, so that 21, 21.0 and " 21" are one."""
    text = "" if value is None else _one_line(value)
    return repr(float(text)) if _NUMERAL.fullmatch(text) else text.casefold()


def nodes(data: Any, pointer: str = "") -> Iterator[tuple[str, Any]]:
    yield pointer, data
    for key, item in _members(data):
        yield from nodes(item, f"{pointer}/{pointer_part(str(key))}")


def _members(data: Any) -> list[tuple[Any, Any]]:
    return list(data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ())


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, dict | list)


def leaves(data: Any) -> list[str]:
    return [text for _, value in nodes(data) if _is_scalar(value) and (text := plain(value))]


def _keys(data: Any) -> set[str]:
    return {key.casefold() for _, value in nodes(data) if isinstance(value, dict) for key in value}


def score(wanted: Any, data: Any) -> float:
    """By values, with shared keys to break ties. Nothing without a shared value."""
    values, keys = set(leaves(wanted)), _keys(wanted)
    if not (shared := values.intersection(leaves(data))):
        return 0
    return len(shared) / len(values) + 0.25 * len(keys & _keys(data)) / (len(keys) or 1)


def missing(wanted: Any, result: Any) -> list[str]:
    """The wanted values that a result lacks. Text holds whatever it contains, but is never rows or fields."""
    if isinstance(result, str) and not _is_scalar(wanted):
        return ["rows or fields"]
    have = set(leaves(result))
    text = _one_line(result).casefold() if isinstance(result, str) else ""
    shown = [_one_line(value) for _, value in nodes(wanted) if _is_scalar(value) and plain(value)]
    return [value for value in shown if plain(value) not in have and value.casefold() not in text]


def same(recorded: Any, result: Any) -> bool:
    """Whether a run gave what the recorded read did. Rows may come in another order."""
    if isinstance(recorded, str) and isinstance(result, str):
        ours, theirs = Counter(recorded.split()), Counter(result.split())
        return (ours & theirs).total() >= _SAME_TEXT * (ours | theirs).total()
    if isinstance(recorded, list) and isinstance(result, list):
        return sorted(sorted(leaves(row)) for row in recorded) == sorted(sorted(leaves(row)) for row in result)
    return sorted(leaves(recorded)) == sorted(leaves(result))


def rule_for(wanted: Any, data: Any) -> Rule | str | None:
    """A rule that gives data in the shape of `wanted`; failing that, the smallest part that holds all of it."""
    if not leaves(wanted):
        return None
    rule = shaped(wanted, data)
    return _enclosing(wanted, data) if rule is None else rule


def shaped(wanted: Any, data: Any, key: str = "") -> Rule | str | None:
    if isinstance(wanted, list):
        return _list_rule(wanted, data)
    if isinstance(wanted, dict):
        fields = {name: shaped(item, data, name) for name, item in wanted.items()}
        found = {name: rule for name, rule in fields.items() if rule is not None}
        return Rule(fields=found) if len(found) == len(fields) else None
    text = plain(wanted)
    places = [place for place, value in nodes(data) if _is_scalar(value) and plain(value) == text]
    # One value out of many records says nothing of which to take the next time.
    places = [place for place in places if not _in_list(data, place)]
    return _likeliest(places, key) if places else None


def _in_list(data: Any, pointer: str) -> bool:
    parts = pointer.split("/")
    return any(isinstance(at(data, "/".join(parts[:end])), list) for end in range(1, len(parts)))


def _likeliest(pointers: list[str], key: str) -> str:
    return min(pointers, key=lambda place: (not place.casefold().endswith(f"/{key.casefold()}"), place.count("/")))


def _list_rule(wanted: list[Any], data: Any) -> Rule | None:
    lists = [(place, rows) for place, rows in nodes(data) if isinstance(rows, list) and len(rows) >= len(wanted) > 0]
    for place, rows in sorted(lists, key=lambda found: (len(found[1]), found[0].count("/"))):
        if not _in_list(data, place) or "/0/" in place:  # as in the answer to a batch of one query
            columns: defaultdict[str, Counter[str]] = defaultdict(Counter)
            for row in rows:
                for pointer, value in nodes(row):
                    columns[pointer][_cell(value)] += 1
            each = _row_rule(wanted, columns, "")
            if each is not None and _rows_agree(wanted, rows, each):
                return Rule(place, each)
    return None


def _cell(value: Any) -> str:
    return plain(value) if _is_scalar(value) else "\0".join(leaves(value))


def _row_rule(wanted: list[Any], columns: dict[str, Counter[str]], key: str) -> Rule | str | None:
    """`wanted` is one column, or rows of them."""
    if all(isinstance(row, dict) for row in wanted):
        names = dict.fromkeys(name for row in wanted for name in row)
        fields = {name: _row_rule([row.get(name) for row in wanted], columns, name) for name in names}
        found = {name: rule for name, rule in fields.items() if rule is not None}
        return Rule(fields=found) if len(found) == len(fields) else None
    if not key and all(isinstance(row, list) and len(row) == len(wanted[0]) for row in wanted):
        cells = [_row_rule(list(column), columns, "-") for column in zip(*wanted, strict=True)]
        return None if None in cells else Rule(fields=[cell for cell in cells if cell is not None])
    values = Counter(filter(None, map(_cell, wanted)))
    fitting = [pointer for pointer, column in columns.items() if values <= column]
    if not values:  # an empty column can be told by its name alone
        fitting = [pointer for pointer in fitting if pointer.casefold().endswith(f"/{key.casefold()}")]
    scalars = [pointer for pointer in fitting if not any(other.startswith(f"{pointer}/") for other in fitting)]
    choices = scalars if all(map(_is_scalar, wanted)) else fitting
    return _likeliest(choices, key) if choices else None


def _rows_agree(wanted: list[Any], rows: list[Any], each: Rule | str) -> bool:
    """Columns that each hold the right values may still pair them wrongly."""

    def cells(rule: Rule | str, row: Any) -> list[str]:
        if isinstance(rule, str):
            return [] if (value := at(row, rule)) is MISSING else leaves(value)
        inner = rule.fields.values() if isinstance(rule.fields, dict) else rule.fields or []
        return [*cells(field, row) for field in inner]

    have = {tuple(sorted(cells(each, row))) for row in rows}
    return all(tuple(sorted(leaves(row))) in have for row in wanted)


def _enclosing(wanted: Any, data: Any) -> str | None:
    values, place = set(leaves(wanted)), ""
    if not values <= set(leaves(data)):
        return None
    while isinstance(node := at(data, place), dict):
        holders = (key for key, item in node.items() if not _is_scalar(item) and values <= set(leaves(item)))
        if (key := next(holders, None)) is None:
            break
        place += "/" + pointer_part(key)
    return place


def all_shown(rows: Any, page_text: str) -> bool:
    """Whether the page shows something of each row: if not, it filters them, and the data alone will not do."""
    if not isinstance(rows, list):
        return not isinstance(rows, dict) or all(all_shown(item, page_text) for item in rows.values())
    text = _one_line(page_text).casefold()
    values = [{_one_line(v).casefold() for _, v in nodes(row) if _is_scalar(v) and v} for row in rows]
    counts = Counter(value for row in values for value in row)
    telling = [[value for value in row if counts[value] == 1 and len(value) > 2] or row for row in values]
    return all(any(value in text for value in row) for row in telling)


def shown_list(data: Any, page_text: str) -> str | None:
    """With nothing else to go by: the longest list whose every record is on the page."""
    lists = [
        (len(leaves(rows)), place)
        for place, rows in nodes(data)
        if isinstance(rows, list) and rows and not _in_list(data, place) and all_shown(rows, page_text)
    ]
    return max(lists)[1] if lists else None
