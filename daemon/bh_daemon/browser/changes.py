"""The lines that appeared (+), changed or moved (~) and went (-) between two sights of one document."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque

from bh_daemon.browser import refs
from bh_daemon.browser.budget import Budget, clip, without_refs
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.sight import Sight

_SIZE = 2500
_GONE_SIZE = 300  # what went is seldom what the caller needs
_LINE_LENGTH = 500
_ROWS = 10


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


def difference(old: list[str], new: list[str]) -> tuple[dict[int, str], list[str]]:
    """The sign of each new line that differs, by its number; and the lines that went."""
    if old == new:
        return {}, []
    shortest = min(len(old), len(new))
    start = next((line for line in range(shortest) if old[line] != new[line]), shortest)
    tail = next((back for back in range(shortest - start) if old[-back - 1] != new[-back - 1]), shortest - start)
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for line in range(start, len(old) - tail):
        places[old[line]].append(line)
    repeated = {text for text, lines in places.items() if len(lines) > 1}
    signs, came_from = {}, {}
    for line in range(start, len(new) - tail):
        if places.get(new[line]):
            came_from[places[new[line]].popleft()] = line
        else:
            signs[line] = "+"
    unique = [origin for origin in came_from if old[origin] not in repeated]
    gone = [old[line] for line in sorted(line for lines in places.values() for line in lines)]

    # A line with a node of a line that went is that line changed. One that reads the same was drawn anew.
    was = {node: text for text in gone for node in refs.NODE.findall(text)}
    superseded, redrawn = set(), Counter[str]()
    for line in signs:
        if earlier := [was[node] for node in refs.NODE.findall(new[line]) if node in was]:
            signs[line] = "~"
            superseded.update(earlier)
        elif gone:
            redrawn[without_refs(new[line])] += 1
    went = []
    for text in gone:
        if text not in superseded:
            redrawn[plain := without_refs(text)] -= 1
            if redrawn[plain] < 0:
                went.append(plain)
    return signs | {came_from[origin]: "~" for origin in _out_of_order(unique)}, went


def describe(sight: Sight, seats: Seats, signs: dict[int, str], went: list[str]) -> str:
    """Dialogs and alerts come first. If not all fits, new text and then what is in view is kept."""
    zones, kinds, gaps = sight.zones, sight.kinds, sight.gaps
    budget = Budget(sight, seats, _SIZE - 200 - (_GONE_SIZE if went else 0))
    in_run, late = 0, set()
    for line in sorted(signs):
        in_run = in_run + 1 if kinds[line] in "ro" and line - 1 in signs else 0
        if in_run > _ROWS:
            late.add(line)

    def urgency(line: int) -> int:
        return {"a": 0, "m": 1}.get(zones[line], 2)

    def rank(line: int) -> tuple[int, ...]:
        return urgency(line), line in late, kinds[line] not in "ph", gaps[line] if gaps else 0, line

    kept, prose_left = {}, budget.left * 2 // 3
    ranked, deferred = sorted(signs, key=rank), list[int]()
    for queue in (ranked, deferred):
        for line in queue:
            text = f"{signs[line]} {clip(sight.lines[line].strip(), _LINE_LENGTH)}"
            if queue is ranked and urgency(line) == 2 and kinds[line] in "ph":
                if (prose_left := prose_left - len(text)) < 0:  # new controls must get a turn
                    deferred.append(line)
                    continue
            elif line in late and len(late) > 2 * _ROWS:
                continue
            if not budget.take(text):
                break
            kept[line] = text
    sight.shown.update(sight.lines[line] for line in kept)
    out = [kept[line] for line in sorted(kept, key=lambda line: (urgency(line), line))]
    if len(kept) < len(signs):
        out.append(f"(… {len(signs) - len(kept)} more new or changed lines: `bh snapshot` or `bh find WORDS`)")

    budget.left = _GONE_SIZE
    listed = 0
    while listed < min(len(went), 3 if len(went) > 8 else 8) and budget.take(
        text := f"- {clip(went[listed].strip(), 80)}"
    ):
        out.append(text)
        listed += 1
    if listed < len(went):
        out.append(f"(… {len(went) - listed} more lines went)")
    return sight.render(seats, "\n".join(out))
