"""The lines that appeared (+), changed or moved (~), got new refs (=) and went (-) between two sights of a page."""

import re
from bisect import bisect_left
from collections import defaultdict, deque

from bh_daemon.browser import refs
from bh_daemon.browser.budget import Budget, clip, without_refs
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.sight import Sight

_SIZE = 2500
_GONE_SIZE = 300  # what went is seldom what the caller needs
_LINE_LENGTH = 500
_ROWS = 10
_REDRAWN = 3
_FIELD = re.compile(r"\[(textbox|searchbox|combobox)\b")


def _out_of_order(positions: list[int]) -> set[int]:
    """The fewest of these that, taken out, leave the rest rising."""
    tails: list[int] = []
    previous = {}
    for position in positions:
        length = bisect_left(tails, position)
        previous[position] = tails[length - 1] if length else None
        tails[length : length + 1] = [position]
    moved, kept = set(positions), tails[-1] if tails else None
    while kept is not None:
        moved.remove(kept)
        kept = previous[kept]
    return moved


def _pair(old: dict[int, str], new: dict[int, str]) -> tuple[dict[int, int], list[int]]:
    """Take out of both the lines that read alike. Gives the old number of each, and those with no twin."""
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for line, text in old.items():
        places[text].append(line)
    repeated = {text for text, lines in places.items() if len(lines) > 1}
    origins = {line: places[text].popleft() for line, text in new.items() if places.get(text)}
    unique = [line for line in origins if new[line] not in repeated]
    for line, origin in origins.items():
        del new[line], old[origin]
    return origins, unique


def difference(earlier: Sight, sight: Sight) -> tuple[dict[int, str], list[str]]:
    """The sign of each new line that differs, by its number; and the lines that went.

    A line that was only drawn anew is `=` if the caller holds its old refs, and otherwise no change.
    """
    old, new = earlier.lines, sight.lines
    if old == new:
        return {}, []
    shortest = min(len(old), len(new))
    start = next((line for line in range(shortest) if old[line] != new[line]), shortest)
    tail = next((back for back in range(shortest - start) if old[-back - 1] != new[-back - 1]), shortest - start)
    gone = {line: old[line] for line in range(start, len(old) - tail)}
    came = {line: new[line] for line in range(start, len(new) - tail)}
    origins, unique = _pair(gone, came)

    # A line with a node of a line that went is that line changed.
    was = {node: line for line, text in gone.items() for node in refs.NODE.findall(text)}
    signs = {}
    for line, text in came.items() if was else ():
        for origin in (was[node] for node in refs.NODE.findall(text) if node in was):
            signs[line] = "~"
            gone.pop(origin, None)
    gone = {line: without_refs(text) for line, text in gone.items()}
    came = {line: without_refs(text) if gone else text for line, text in came.items() if line not in signs}
    redrawn, unique_redrawn = _pair(gone, came)
    signs |= {line: "=" for line, origin in redrawn.items() if old[origin] in earlier.shown}
    signs |= dict.fromkeys(came, "+")

    origins |= redrawn
    in_order = {origins[line]: line for line in sorted(unique + unique_redrawn)}
    moved = {in_order[origin] for origin in _out_of_order(list(in_order))}
    for rows in (range(*run.span()) for run in re.finditer("r+", sight.kinds)) if len(moved) > 1 else ():
        if len(moved.intersection(rows)) > 1:  # a sorted table is wanted from its top
            moved.update(line for line in rows if signs.get(line) != "+")
    return signs | dict.fromkeys(moved, "~"), list(gone.values())


def describe(sight: Sight, seats: Seats, signs: dict[int, str], went: list[str]) -> str:
    """Dialogs and alerts come first. If not all fits, new text is kept, then fields, then what is in view."""
    zones, kinds, gaps = sight.zones, sight.kinds, sight.gaps
    budget = Budget(sight, seats, _SIZE - 200 - (_GONE_SIZE if went else 0))
    in_run, late = 0, set()
    for line in sorted(signs):
        in_run = in_run + 1 if kinds[line] in "ro" and line - 1 in signs else 0
        if in_run > _ROWS:
            late.add(line)

    untold = set(sorted(line for line in signs if signs[line] == "=")[_REDRAWN:])

    def urgency(line: int) -> int:
        return {"a": 0, "m": 1}.get(zones[line], 2)

    def rank(line: int) -> tuple[int, ...]:
        return (
            signs[line] == "=",
            urgency(line),
            line in late,
            kinds[line] not in "pdh",
            not _FIELD.search(sight.lines[line]),
            gaps[line] if gaps else 0,
            line,
        )

    kept, prose_left = {}, budget.left * 2 // 3
    ranked, deferred = sorted(signs, key=rank), list[int]()
    for queue in (ranked, deferred):
        for line in queue:
            text = f"{signs[line]} {clip(sight.lines[line].strip(), _LINE_LENGTH)}"
            if queue is ranked and urgency(line) == 2 and kinds[line] in "pdh":
                if (prose_left := prose_left - len(text)) < 0:  # new controls must get a turn
                    deferred.append(line)
                    continue
            elif (line in late and len(late) > 2 * _ROWS) or line in untold:
                continue
            if not budget.take(text):
                break
            kept[line] = text
    sight.shown.update(sight.lines[line] for line in kept)
    out = [kept[line] for line in sorted(kept, key=lambda line: (urgency(line), line))]
    if left_out := len(signs) - len(kept) - len(untold):
        out.append(f"(… {left_out} more new or changed lines: `bh snapshot` or `bh find WORDS`)")
    if untold:
        out.append(f"(… {len(untold)} more lines read as before, but have new refs)")

    budget.left = _GONE_SIZE
    listed = 0
    most = 8 if len(went) <= 8 else 1 if went[0].startswith(("[menu]", "[menu ", "[dialog")) else 3
    while listed < min(len(went), most) and budget.take(text := f"- {clip(went[listed].strip(), 80)}"):
        out.append(text)
        listed += 1
    if listed < len(went):
        out.append(f"(… {len(went) - listed} more lines went)")
    return sight.render(seats, "\n".join(out))
