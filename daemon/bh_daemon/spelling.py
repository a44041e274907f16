"""Names and lists as they are written in a shell."""

import re
from collections.abc import Iterable


def flag(name: str) -> str:
    return "--" + re.sub(r"_|(?<=[a-z])(?=[A-Z])", "-", name).lower()


def words(lists: Iterable[str]) -> list[str]:
    """Each of these may be several, with commas or spaces between."""
    return re.findall(r"[^\s,\ufeff]+", " ".join(lists))
