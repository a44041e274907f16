"""A sight as a snapshot: what is nearest the viewport, within a budget, and how to get the rest."""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from bh_daemon.browser import refs
from bh_daemon.browser.budget import Budget, clip, clip_row, plain_row, plain_words, without_refs
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.sight import Sight

_RUNS = re.compile(r"r+|o+")
_NEAR_VIEWPORTS = 2
_SKIP_NOTE_BYTES = 36
_LONG_REPEAT = 90
_NOTED_SKIP = 3  # fewer lines are counted only in the closing note
_MORE = "`bh snapshot --selector REF`, `bh find WORDS`, `bh scroll` or `bh snapshot --full`"


@dataclass(frozen=True)
class Style:
    size: int
    rows: int  # of a long table or list of options
    line_length: int
    outline: float  # its share of the size


SNAPSHOT = Style(size=8000, rows=15, line_length=1200, outline=0.15)
AFTER_NAVIGATION = Style(size=3000, rows=3, line_length=400, outline=0.08)


def whole(sight: Sight, seats: Seats, *, interactive: bool = False) -> str:
    order = range(len(sight.lines))
    if not interactive and "m" not in sight.zones:
        return sight.render(seats, "\n".join(sight.lines))
    wanted = [line for line in order if not interactive or _is_interactive(sight, line)]
    wanted.sort(key=lambda line: sight.zones[line] != "m")
    return sight.render(seats, "\n".join(sight.lines[line] for line in wanted))


def _is_interactive(sight: Sight, line: int) -> bool:
    return sight.kinds[line] in "hl" or sight.zones[line] == "a" or bool(refs.NODE.search(sight.lines[line]))


def _fold_runs(sight: Sight, gaps: list[int], style: Style) -> tuple[set[int], dict[int, str]]:
    """The rows and options to leave out, and a note to stand in place of the first of each stretch."""
    folded: set[int] = set()
    notes, rows = {}, style.rows
    short = style.size if sum(map(len, sight.lines[: style.size])) < style.size // 2 else style.size // 4

    def stands_out(line: int, start: int) -> bool:
        chosen = sight.kinds[line] == "o" and " selected e" in sight.lines[line]
        return chosen or (sight.zones[line] == "a" and sight.zones[start] != "a")

    for run in _RUNS.finditer(sight.kinds):
        start, end = run.span()
        if end - start <= rows + 4 or sum(map(len, sight.lines[start:end])) < short:
            continue
        first = min(range(start + 1, end), key=gaps.__getitem__) if gaps[start] else start + 1
        first = start + 1 if gaps[first] >= gaps[start] else first
        table = sight.kinds.rfind("t", max(0, start - 4), start)
        what = "options: `bh find WORDS`" if run[0][0] == "o" else "rows: `bh snapshot --full`"
        if table >= 0 and run[0][0] == "r":
            what = "rows: `bh table REF` gives all"
        for stretch in (range(start + 1, first), range(first + rows, end)):
            folded.update(line for line in stretch if not stands_out(line, start))
            if stretch:
                notes[stretch[0]] = f"(… {len(stretch)} more {what})"
    return folded, notes


def _fold_repeats(sight: Sight, earlier: Sight) -> tuple[set[int], dict[int, str]]:
    """The menus, options, help for fields, long texts and column heads that the caller saw on the page before."""
    # Menus are remembered a page longer, as callers go from a list to an item and back.
    known = {without_refs(line) for line in earlier.shown | earlier.last_menus}
    menus = (*earlier.lines[run.start() : run.end()] for run in re.finditer(r"n+", earlier.zones))
    sight.last_menus = frozenset(earlier.shown.intersection(menus))
    folded: set[int] = set()
    notes = {}
    for run in re.finditer(r"n+", sight.zones):
        flags = "".join("=" if without_refs(line) in known else "x" for line in sight.lines[run.start() : run.end()])
        for same in re.finditer(r"={3,}", flags):
            stretch = range(run.start() + same.start(), run.start() + same.end())
            folded.update(stretch)
            sight.shown.update(sight.lines[line] for line in stretch)
            notes[stretch[0]] = f"(… {len(stretch)} menu lines as before)"
    for line in (found.start() for found in re.finditer("[dl]", sight.kinds)):
        if sight.lines[line] in known and line not in folded:
            folded.add(line)
            sight.shown.add(sight.lines[line])
            if sight.kinds[line] == "l":
                notes[line] = f"{sight.lines[line].partition(':')[0]} as before"
    for line in (found.start() for found in re.finditer("p|(?<=t)r", sight.kinds) if found.start() not in folded):
        text = sight.lines[line]
        if len(text) > _LONG_REPEAT and sight.zones[line] == "." and without_refs(text) in known:
            is_head = sight.kinds[line] == "r"
            notes[line] = (
                clip(plain_row(text), 3 * _LONG_REPEAT) if is_head else f"{text[: _LONG_REPEAT // 2]}… as before"
            )
    return folded, notes


def within_budget(
    sight: Sight, seats: Seats, style: Style, *, interactive: bool = False, earlier: Sight | None = None
) -> tuple[str, bool]:
    """The text, and whether anything was left out. Without gaps, it is filled from the top."""
    lines, zones = sight.lines, sight.zones
    gaps = sight.gaps or [0] * len(lines)
    folded, notes = _fold_runs(sight, gaps, style)
    if earlier is not None:
        repeats, more_notes = _fold_repeats(sight, earlier)
        folded, notes = folded | repeats, notes | more_notes
    wanted = [line for line in range(len(lines)) if line not in folded or line in notes]
    if interactive:
        wanted = [line for line in wanted if line in notes or _is_interactive(sight, line)]
    length = min(style.line_length, max(style.size // 4, 40))

    def text_of(line: int) -> str:
        shorten, share = {"r": (clip_row, 2), "l": (clip, 5)}.get(sight.kinds[line], (clip, 1))
        return notes.get(line) or shorten(lines[line], length // share)

    def distance(line: int) -> int:
        """Menus wait until the content in view has had its turn, and out of view, words wait for controls."""
        kind = sight.kinds[line]
        return gaps[line] * (3 if kind == "p" else 1) + 200 * (zones[line] == "n") + sight.height * (kind == "d")

    budget = Budget(sight, seats, style.size)
    small = len(wanted) < style.size // 4 and sum(budget.cost(text_of(line)) for line in wanted) < style.size - 30
    if small:
        chosen = {line: text_of(line) for line in wanted}
    else:
        budget.left -= int(style.size * style.outline) + len(_MORE) + 100
        near = _NEAR_VIEWPORTS * sight.height
        ranked = [line for line in wanted if gaps[line] <= near or zones[line] in "ma"]
        ranked.sort(key=lambda line: (zones[line] != "m", zones[line] != "a", distance(line)))
        chosen = _fill(ranked, wanted, text_of, budget)
    sight.shown.update(lines[line] for line in chosen)

    first = [line for line in sorted(chosen) if zones[line] == "m"]
    first += [line for line in sorted(chosen) if zones[line] == "a" and gaps[line] and not small]
    out = [chosen[line] for line in first]
    if "m" in zones and len(first) < len(chosen):
        out.append("(the rest of the page:)")
    position = 0
    for line in sorted(chosen.keys() - first):
        place = bisect_left(wanted, line)
        if (skipped := sum(each not in chosen for each in wanted[position:place])) >= _NOTED_SKIP:
            out.append(f"(… {skipped} lines)")
        position = place + 1
        out.append(chosen[line])
    if missing := len(wanted) - len(chosen):
        budget.left += int(style.size * style.outline)
        out += [f"(… {missing} of {len(lines)} lines are not shown: {_MORE})", *_outline(sight, chosen, budget)]
    cut = bool(missing or notes) or any(text != lines[line] for line, text in chosen.items())
    return sight.render(seats, "\n".join(out)), cut


def _fill(ranked: list[int], wanted: list[int], text_of: Callable[[int], str], budget: Budget) -> dict[int, str]:
    chosen: dict[int, str] = {}
    for line in ranked:
        place = bisect_left(wanted, line)
        neighbours = sum(each in chosen for each in wanted[max(place - 1, 0) : place + 2])
        # A line on its own needs a note of what was skipped before it; one that closes a gap saves a note.
        if not budget.take(text := text_of(line), _SKIP_NOTE_BYTES // 2 * (1 - neighbours)):
            break
        chosen[line] = text
    return chosen


def _outline(sight: Sight, chosen: dict[int, str], budget: Budget) -> list[str]:
    """The headings that are not shown, the highest levels first if they cannot all be."""
    entries = []
    for line, node in sight.headings.items():
        if line not in chosen:
            hashes, _, words = sight.lines[line].strip().partition(" ")
            entries.append((len(hashes), line, hashes, words, node))
    kept = {}
    for _, line, hashes, words, node in sorted(entries):
        title = plain_words(words).replace('"', "'")
        if not budget.take(text := f'{hashes} [heading "{without_refs(title)[:60]}" e{node}]'):
            break
        kept[line] = text
    return [kept[line] for line in sorted(kept)]
