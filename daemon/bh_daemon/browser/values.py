"""Whether a field holds what was typed into it, allowing for the page's own formatting."""

import re
from decimal import Decimal

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_SEPARATORS = re.compile(r"[\s().,/+:_-]")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _lines(text: str) -> list[str]:
    return [squeezed for line in text.splitlines() if (squeezed := "".join(line.split()))]


def _readings(shown: str) -> set[Decimal]:
    """1.000 is one, or a thousand."""
    bare = re.sub(r"[^\d.,-]", "", shown)
    forms = (bare.replace(",", ""), bare.replace(".", "").replace(",", "."))
    return {Decimal(form) for form in forms if _NUMBER.fullmatch(form)}


def holds(value: str, typed: str, old: str, *, multiline: bool) -> bool:
    if value == typed:
        return True
    if multiline:  # an editor may indent, but must not join lines or add brackets
        return _lines(value.casefold()) == _lines(typed.casefold())
    if _NUMBER.fullmatch(typed.strip()) and _readings(value) and not re.search(r"[^\W\d]{4}", value):
        if Decimal(typed) in _readings(value):
            return True
        if not typed.strip().isdecimal() or re.search(r"[.,]\d\d\D*$", value):
            return False
    have, want = _letters(value), _letters(typed)
    # Only among digits is punctuation mere formatting.
    needed = _SEPARATORS.sub("", typed) if re.search(r"\d", typed) and "@" not in typed else "".join(typed.split())
    remaining = iter(value.casefold())
    if not all(character in remaining for character in needed.casefold()):
        return False
    if have == want:
        return True
    before, found, after = have.partition(want) if want else ("", "", "")
    # A mask may add a country code or a unit, set off from the rest; what is left of the old text is a mix-up.
    extra = before + after
    return bool(found) and len(extra) <= 3 and not value.isalnum() and (extra != _letters(old) or not old.isalnum())
