"""Noticing that a run repeats itself, or that the page has stopped answering it."""

import json
import re
from collections import deque
from dataclasses import dataclass
from typing import Any

WINDOW = 15
_NUDGE, _FIRM, _END = 4, 7, 10
_LONGEST_CYCLE = 4
_REF = re.compile(r"\be\d+\b")  # a page that is loaded again is the same page under new refs


@dataclass(frozen=True)
class Verdict:
    text: str
    ends: bool


class Loops:
    def __init__(self) -> None:
        self._steps: deque[int] = deque(maxlen=_END * _LONGEST_CYCLE)
        self._sights: deque[int] = deque(maxlen=4 * WINDOW)
        self._stale_steps = 0

    def after_step(self, actions: list[tuple[str, Any]], sights: list[str]) -> Verdict | None:
        """`sights` is what the step showed of the page."""
        self._steps.append(hash(json.dumps(actions, sort_keys=True)))
        prints = [hash(_REF.sub("", sight)) for sight in sights]
        stale = self._stale_steps = self._stale_steps + 1 if all(p in self._sights for p in prints) else 0
        self._sights.extend(prints)

        repeats = list(self._steps)[-WINDOW:].count(self._steps[-1])
        period, length = self._cycle()
        # A cycle may be real work, such as "next, read", for as long as it shows something new.
        cycle_ends = length >= _END * period or (length >= _END and stale >= _END - period)
        findings = [
            (repeats >= _END, repeats, f"The same actions were taken {repeats} times"),
            (cycle_ends, length, f"The last {length} steps went round in a circle of {period}"),
            (stale >= WINDOW, stale, f"The page has shown nothing new for {stale} steps"),
        ]
        ends, count, finding = max(findings, key=lambda found: found[:2])
        if ends:
            return Verdict(f"{finding}.", True)
        if count >= _FIRM:
            return Verdict(f"{finding}. Stop: the run will be ended. Take another way now, or call done.", False)
        if count >= _NUDGE:
            return Verdict(f"{finding}. If that is not getting you closer, try something else.", False)
        return None

    def _cycle(self) -> tuple[int, int]:
        """The period of the cycle that the latest steps are in, and how many steps it has lasted."""
        steps = list(reversed(self._steps))
        for period in range(2, _LONGEST_CYCLE + 1):
            length = period
            while length < len(steps) and steps[length] == steps[length - period]:
                length += 1
            if length >= 2 * period and len(set(steps[:period])) > 1:
                return period, length
        return 1, 0
