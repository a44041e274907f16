"""The survey's figures, ranked: as Markdown tables and as a chart."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from ..harness.table import show
from .sides import BARE, CLI, DOOR_NAMES, PEER, SOCKET

# Why an operation may cost over twice its bare calls.
REASONS = {
    "it works out roles, names, states and what tells namesakes apart, where the bare walk only reads text": (
        *("snapshot", "snapshot, full", "find", "observe"),
        *("click, and see", "fill-input, and see"),
    ),
    "it also waits until the page is quiet, and gives a view of it": ("goto", "reload"),
    "it notes on disk which tab the caller holds, so that this outlives the daemon": ("switch-tab",),
    "it turns the page into Markdown": ("read",),
    "it masks secrets in what it gives": ("console", "response-body"),
    "it decodes the body, and hands it to the caller as JSON": ("http-get",),
    "it writes a private file": ("save-state",),
    "it first measures the viewport, so that a pixel is a unit of `click`, and writes a private file": ("screenshot",),
    "it also turns the cache and service workers off, or on again, so that neither answers in a route's place": (
        "route",
        "unroute",
    ),
    "the bare call is quicker than the trip over the socket, which is added to it": ("current-tab", "emulate"),
    "it waits a frame, and reads the size back": ("set-viewport",),
    "a selector is sought in every shadow root and frame, and its target is checked for being enabled, still and "
    "uncovered": (
        *("click", "hover", "fill-input", "fill-form", "check", "upload-file", "download", "table"),
        "wait-for-element",
    ),
    "like every action, it has the page watch for what follows, and holds back the system's file chooser": (
        "back",
        "forward",
        "handle-dialog",
    ),
    "it first lists the cookies, to delete only those of the domain": ("clear-cookies",),
    "it chooses with a real key press, and reads the choice back": ("select-option",),
    "it first asks the page what the input will reach": (
        "press-key",
        "type-text",
        "mouse-down",
        "mouse-up",
        "mouse-move",
    ),
    "it moves through points between, a frame each, as drag libraries need": ("drag",),
    "it waits until things have moved, to say how far": ("scroll",),
    "it readies the tab to report requests, dialogs and frames, and to draw in the background": ("new-tab",),
}
COLOURS = {"tiny": "#0072b2", "application": "#009e73", "huge": "#d55e00"}


@dataclass(frozen=True)
class Row:
    job: str
    page: str
    headed: bool
    times: Mapping[str, float]  # in ms, by side; NaN for a failure

    @property
    def failed(self) -> bool:
        return any(math.isnan(self.times.get(door, 0)) for door in DOOR_NAMES)

    @property
    def against_peer(self) -> float:
        """Whole process against whole process."""
        return self.times[CLI] / self.times.get(PEER, math.nan)

    @property
    def against_bare(self) -> float:
        """bh's own cost, without Python's start if that was measured."""
        return self.times.get(SOCKET, self.times[CLI]) / self.times.get(BARE, math.nan)

    @property
    def distance(self) -> float:
        if self.failed:
            return math.inf
        return next((ratio for ratio in (self.against_peer, self.against_bare) if not math.isnan(ratio)), 0)


def ranked(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row.distance, row.times[CLI]), reverse=True)


def worst_of_each(rows: Iterable[Row]) -> list[Row]:
    return ranked({row.job: row for row in reversed(ranked(rows))}.values())


HEAD = f"|operation|page|{'|'.join(DOOR_NAMES)}|{PEER}|{BARE}|CLI ÷ peer|socket ÷ bare|\n{'|-' * 10}|"


def line(row: Row) -> str:
    times = (show(row.times[side]) if side in row.times else "" for side in (*DOOR_NAMES, PEER, BARE))
    ratios = ("" if math.isnan(ratio) else f"{ratio:.2f}×" for ratio in (row.against_peer, row.against_bare))
    return f"|{'|'.join([row.job, row.page + ', headed' * row.headed, *times, *ratios])}|"


def table(rows: Iterable[Row]) -> str:
    return "\n".join([HEAD, *map(line, rows)]) + "\n"


def beyond_twice(rows: Iterable[Row]) -> str:
    """The operations whose own cost is over twice their bare calls anywhere, by reason."""
    over = {row.job for row in rows if row.against_bare > 2}
    groups = {why: over.intersection(jobs) for why, jobs in REASONS.items()}
    groups["**no reason is stated**"] = over.difference(*REASONS.values())
    lines = [f"|{'; '.join(sorted(jobs))}|{why}|\n" for why, jobs in groups.items() if jobs]
    return "|over twice the bare calls|why|\n|-|-|\n" + "".join(lines) if lines else ""


def chart(rows: Sequence[Row]) -> str:
    """A line for each operation and a dot for each page, on a logarithmic scale of both ratios."""
    jobs = [row.job for row in worst_of_each(rows) if row.distance]
    left, panel, gap, top, step, octaves = 160, 330, 30, 78, 14, 5
    width, bottom = left + 2 * panel + gap + 20, top + step * len(jobs)
    parts = [f'<rect width="{width}" height="{bottom + 10}" fill="white"/>']

    def text(x: float, y: float, words: str, anchor: str = "middle") -> None:
        parts.append(f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>')

    def dot(x: float, y: float, colour: str, hollow: bool) -> None:
        parts.append(f'<circle cx="{x:.1f}" cy="{y}" r="3.2" stroke="{colour}" fill="{"none" if hollow else colour}"/>')

    def place(start: int, ratio: float) -> float:
        return start + panel * (0.5 + max(-1, min(1, math.log2(ratio) / octaves)) / 2)

    keys = [*((page, colour, False) for page, colour in COLOURS.items()), ("hollow: headed", "#444", True)]
    for n, (words, colour, hollow) in enumerate(keys):
        dot(left + 110 * n, 14, colour, hollow)
        text(left + 110 * n + 8, 18, words, "start")
    text(width - 20, 18, "left of 1×, bh is faster", "end")
    heights = {job: top + step * n for n, job in enumerate(jobs)}
    for job, y in heights.items():
        text(left - 12, y + 4, job, "end")
        parts.append(f'<path d="M{left - 6} {y}H{width - 20}" stroke="#eee"/>')
    panels = {
        left: (f"bh's CLI ÷ {PEER}", "against_peer"),
        left + panel + gap: (f"bh's socket ÷ {BARE}", "against_bare"),
    }
    for start, (title, measure) in panels.items():
        text(start + panel / 2, 44, title)
        for tick, words in ((1 / 16, "1/16"), (1 / 4, "1/4"), (1, "1×"), (2, "2×"), (4, "4×"), (16, "16×")):
            text(x := place(start, tick), top - 14, words)
            parts.append(f'<path d="M{x:.0f} {top - 9}V{bottom}" stroke="{"#444" if tick == 1 else "#ccc"}"/>')
        for row in rows:
            if row.job in heights and not math.isnan(ratio := getattr(row, measure)):
                dot(place(start, ratio), heights[row.job], COLOURS[row.page], row.headed)
    size = f'viewBox="0 0 {width} {bottom + 10}" width="{width}" font-family="sans-serif" font-size="11"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
