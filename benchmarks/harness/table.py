"""The Markdown table of results, printed a row at a time, and the targets that rows are held to."""

import math
import os
import platform
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

from .timing import SECONDS_PER_CASE

type Figures = Mapping[str, float]  # by tool; lower is better; NaN for a failure


@dataclass(frozen=True)
class Target:
    text: str
    judge: Callable[[float, Figures], tuple[str, bool]]  # bh's figure and the peers' -> ratio, met


def best(peers: Figures) -> float:
    return min((figure for figure in peers.values() if not math.isnan(figure)), default=math.nan)


def at_most(factor: float, of: str = "") -> Target:
    """bh is at most `factor` times the named peer, or the best one."""

    def judge(bh: float, peers: Figures) -> tuple[str, bool]:
        ratio = bh / (peers[of] if of else best(peers))
        return f"{ratio:.2f}×", ratio <= factor

    return Target(f"at most {factor:g}× {of or 'the best peer'}", judge)


def better_by(factor: float, than: str = "") -> Target:
    """bh is `factor` times faster than the named peer, or the best one."""

    def judge(bh: float, peers: Figures) -> tuple[str, bool]:
        ratio = (peers[than] if than else best(peers)) / bh
        return f"{ratio:.2f}× as fast", ratio >= factor

    return Target(f"{f'{factor:g}× ' if factor != 1 else ''}faster than {than or 'the best peer'}", judge)


def limit(most: float, unit: str = "") -> Target:
    return Target(f"at most {most:,g} {unit}".strip(), lambda bh, _: ("", bh <= most))


class Table:
    """A missed target is a result. A failure of bh is not: it makes the exit status 1."""

    def __init__(self) -> None:
        self._rows = 0
        self._bh_failed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        print(f"\n{conditions()}")
        if self._bh_failed and not error:
            sys.exit(1)

    def add(self, measure: str, figures: Figures, unit: str, target: Target | None = None) -> None:
        """`figures` holds "bh", and whatever it is compared with."""
        if not self._rows:
            print("|measure|bh|peers|ratio|target|result|\n|-|-|-|-|-|-|")
        self._rows += 1
        peers = dict(figures)
        bh = peers.pop("bh")
        ratio, result = "", ""
        if math.isnan(bh):
            self._bh_failed, result = True, "**failed**"
        elif target:
            ratio, met = target.judge(bh, peers)
            ratio, result = ("", "no comparison") if "nan" in ratio else (ratio, "met" if met else "**missed**")
        others = ", ".join(f"{name} {show(figure, unit)}" for name, figure in peers.items())
        cells = [measure, show(bh, unit), others, ratio, target.text if target else "", result]
        print(f"|{'|'.join(cells)}|", flush=True)


def conditions(seconds: float = SECONDS_PER_CASE) -> str:
    return (
        f"Medians of {seconds:g} s of runs each. {platform.system()} {platform.machine()}, "
        f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, Python {platform.python_version()}."
    )


def show(figure: float, unit: str = "") -> str:
    if math.isnan(figure):
        return "failed"
    return f"{figure:{',.0f' if figure >= 100 else '.3g'}} {unit}".strip()


def main(*parts: Callable[[Table], None]) -> None:
    """Runs the parts that the command line names, or all of them, into one table."""
    by_name = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"No such part: {', '.join(sorted(unknown))}. The parts are: {', '.join(by_name)}.")
    with Table() as table:
        for name in sys.argv[1:] or by_name:
            by_name[name](table)
