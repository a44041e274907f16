"""Keeping lines within a number of bytes, as they will be printed."""

import re

from bh_daemon.browser import refs
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.sight import Sight

_MARK_START = re.compile(r'(?<!\\)\[(?!img )[a-z]+ ["a-z]')

_MARK = re.compile(r'(?<!\\)\[(?!img )[a-z]+(?: "((?:[^"\\]|\\.)*)")?(?: .*?)?? e[\d.]+\]')


def clip(line: str, length: int) -> str:
    """Shorten a line. A control that the cut falls in keeps its ref."""
    if len(line) <= length + 20:
        return line
    head = re.sub(r" e[\d.]*$", "", line[:length])
    after_last_mark = max((found.end() for found in refs.NODE.finditer(head)), default=0)
    closing = refs.NODE.search(line, len(head)) if _MARK_START.search(head, after_last_mark) else None
    return f"{head}…(+{len(line) - len(head)} chars){closing[0] if closing else ''}"


def clip_row(line: str, length: int) -> str:
    """Every column counts for more than the last controls' refs, so those become plain words first."""
    for mark in reversed(list(_MARK.finditer(line)) if length < len(line) < 50 * length else ()):
        if len(line) > length:
            line = line[: mark.start()] + (mark[1] or "") + line[mark.end() :]
    return clip(_closed_up(line) if "|" in line else line, length)


def plain_row(line: str) -> str:
    return _closed_up(plain_words(line))


def _closed_up(row: str) -> str:
    return re.sub(r"(?<=\S)  +", " ", row).rstrip()


def plain_words(line: str) -> str:
    return _MARK.sub(r"\1", line)


def without_refs(line: str) -> str:
    return refs.NODE.sub("]", line)


class Budget:
    def __init__(self, sight: Sight, seats: Seats, size: int) -> None:
        self.left = size
        self._contexts = sight.contexts
        self._ref_digits = len(str(seats.last_ref + min(size, 1 << 20) // 10))

    def cost(self, line: str) -> int:
        size = len(line.encode()) + 1
        for node in refs.NODE.findall(line):
            context = self._contexts.get(node)
            size += self._ref_digits - len(node) + (len(context.encode()) + 4 if context else 0)
        return size

    def take(self, line: str, extra: int = 0) -> bool:
        if (cost := self.cost(line) + extra) > self.left:
            return False
        self.left -= cost
        return True


def head(text: str, size: int) -> str:
    """As much of the start as fits in `size` bytes."""
    return text[:size].encode()[:size].decode(errors="ignore")
