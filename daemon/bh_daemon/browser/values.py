"""Whether a field holds what was typed into it, allowing for the page's own formatting."""

import re
from decimal import Decimal

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_SEPARATORS = re.compile(r"[\s().,/+:_-]")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _lines(text: str) -> list[list[str]]:
    return [words for line in text.splitlines() if (words := line.split())]


def _readings(shown: str) -> set[Decimal]:
    """1.000 is one, or a thousand."""
    bare = re.sub(r"[^\d.,-]", "", shown)
    forms = (re.sub(r",(?=(\d\d,)*\d{3})", "", bare), re.sub(r"\.(?=\d{3})", "", bare).replace(",", "."))
    return {Decimal(form) for form in forms if _NUMBER.fullmatch(form)}


def holds(value: str, typed: str, old: str, *, multiline: bool) -> bool:
    if value == typed:
        return True
    if multiline:  # an editor may indent, but must not join lines or add brackets
        return _lines(value.casefold()) == _lines(typed.casefold())
    number = re.sub(r",(?=\d\d?$)", ".", typed.strip())  # 1,5 is not 15
    if _NUMBER.fullmatch(number) and _readings(value) and not re.search(r"[^\W\d]{4}", value):
        if Decimal(number) in _readings(value):
            return True
        if not typed.strip().isdecimal() or re.search(r"^\W*-|[.,]\d\d?\D*$", value):
            return False
    have, want = _letters(value), _letters(typed)
    # Only among digits is punctuation mere formatting.
    needed = _SEPARATORS.sub("", typed) if re.search(r"\d", typed) and "@" not in typed else "".join(typed.split())
    remaining = iter(value.casefold())
    if not all(character in remaining for character in needed.casefold()):
        return False
    if have == want:
        return True
    # A mask may add a country code or a unit, set off from the rest; what is left of the old text is a mix-up.
    words = [_letters(word) for word in re.findall(r"[^\W_]+", value)]
    for extra, rest in ((words[0], words[1:]), (words[-1], words[:-1])) if words and want else ():
        if "".join(rest) == want and len(extra) <= 3:
            is_country = extra == words[0] and value.lstrip("( ").startswith("+")
            return is_country if extra.isdecimal() else extra != _letters(old)
    return False
