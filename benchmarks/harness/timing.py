"""Times cases in turn, so that a busy moment on the machine falls on all of them alike."""

import math
import os
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from scripts import machine

SECONDS_PER_CASE = float(os.environ.get("BENCH_SECONDS", 2))


class Failed(Exception):
    """A tool gave an error or a wrong answer."""


@dataclass(frozen=True)
class Timed:
    """An answer from another process, which has timed the call itself."""

    answer: Any
    seconds: float


@dataclass(frozen=True)
class Case:
    run: Callable[[], Any]  # the only part that is timed
    is_right: Callable[[Any], bool]  # judges every answer of `run`
    prepare: Callable[[], object] = lambda: None

    def sample(self) -> float:
        self.prepare()
        start = time.perf_counter()
        answer = self.run()
        elapsed = time.perf_counter() - start
        if isinstance(answer, Timed):
            answer, elapsed = answer.answer, answer.seconds
        if not self.is_right(answer):
            raise Failed(f"wrong answer: {str(answer)[:300]}")
        return elapsed * 1000


def equals(expected: object) -> Callable[[Any], bool]:
    return lambda answer: bool(answer == expected)


def contains(*parts: str) -> Callable[[Any], bool]:
    return lambda answer: all(part in answer for part in parts)


def medians(cases: Mapping[str, Case], seconds: float = SECONDS_PER_CASE) -> dict[str, float]:
    """Each case's median in milliseconds, or NaN if it ever failed.

    The case that has had least time runs next, until each has had `seconds`. The first run warms up, and
    counts only for a case so slow that it gets no other.
    """
    samples: dict[str, list[float]] = {name: [] for name in cases}
    spent = dict.fromkeys(cases, 0.0)
    while spent[name := min(spent, key=spent.__getitem__)] < seconds:
        start = time.perf_counter()
        try:
            samples[name].append(cases[name].sample())
            spent[name] += time.perf_counter() - start
        except Failed as failure:
            machine.say(f"{name} failed: {failure}")
            samples[name], spent[name] = [math.nan], math.inf
    return {name: statistics.median(times[1:] or times) for name, times in samples.items()}
