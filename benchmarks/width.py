"""Every operation, through each door, on three pages, headless and in the background of a headed Chrome.

python -m benchmarks.width [--pages tiny ...] [--modes headed] [--only click ...] [--out FOLDER]

It writes width.md (each operation where it is furthest behind), width-all.md (every figure) and width.svg.
"""

import argparse
import math
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from bh.local import every_operation
from scripts import machine

from .harness import SECONDS_PER_CASE, Failed, medians
from .harness.table import conditions
from .seeing import GROWTH
from .survey import jobs, pages, report
from .survey.sides import CLI, DOOR_NAMES, PEER, RIVALS, Side, doors

SECONDS = SECONDS_PER_CASE / 20  # there are some two thousand cases
SLOW_SECONDS = SECONDS_PER_CASE / 2
MODES = ("headless", "headed")
METHOD = f"""\
Times are in milliseconds. The CLI and {PEER} are whole processes; the other doors and the bare calls are on open
connections. Rows are ranked by the distance from the peer or, where it has no such feature, from the bare calls.
The pages are a heading alone, a table in {pages.APPLICATION}, and Python's library reference as one page.
For what bh answers from its own logs, the bare call is one round trip; for `http-get`, it is one request by httpx2.
Actions have `settle` off, as the peer does no more; "and see" is bh's default, against an action and a snapshot.
A call that takes over {SLOW_SECONDS:g} s is timed through the CLI alone.
On the huge page, nothing is reloaded or printed to PDF, and the peer takes no snapshot. Its `read` of that URL
gives a tenth of the page, and `fetch` all of it. A call there that spans one of Chrome's frames pays about 100 ms.
Headed, bh and the bare calls drive a background tab, and the peer the one in front.
"""


def measure(job: jobs.Job, sides: Mapping[str, Side]) -> dict[str, float]:
    cases = {name: side.case(job) for name, side in sides.items() if side.can(job)}
    rivals = {name: case for name, case in cases.items() if name not in DOOR_NAMES}
    try:
        first = cases[CLI].sample()
    except Failed as failure:
        machine.say(f"{job.name} failed: {failure}")
        first = math.nan
    if first < 1000 * SLOW_SECONDS:
        return medians(cases, SECONDS)
    return {CLI: first} | (medians(rivals, SECONDS) if rivals else {})


def survey(page: pages.Page, headed: bool, only: list[str]) -> Iterator[report.Row]:
    """bh and each rival have a browser to themselves. A rival that fails gets a new one, since it may be stuck."""
    goto, *rest = jobs.on(page, headed)
    with ExitStack() as stack:
        sides = stack.enter_context(doors(headed))
        lives = {name: stack.enter_context(ExitStack()) for name in RIVALS}
        sides |= {name: lives[name].enter_context(start(headed)) for name, start in RIVALS.items()}
        for job in [goto, *(job for job in rest if not only or job.op in only)]:
            times = measure(job, sides)
            yield report.Row(job.name, page.name, headed, times)
            for name in [CLI, *(sides.keys() & RIVALS)]:
                stuck = name in RIVALS and math.isnan(times.get(name, 0))
                try:
                    if stuck:
                        lives[name].close()
                        sides[name] = lives[name].enter_context(RIVALS[name](headed))
                        sides[name].do(goto)
                    if stuck or job.op in ("goto", "reload"):
                        sides[name].add_kit()
                except Failed as failure:
                    machine.say(f"{name} cannot open this page, and is left out: {failure}")
                    if name == CLI:
                        yield report.Row("all that follows", page.name, headed, {CLI: math.nan})
                        return
                    lives[name].close()
                    del sides[name]


def left_out(rows: list[report.Row]) -> str:
    untimed = every_operation().keys() - {row.job.partition(",")[0] for row in rows}
    reasons = {why: sorted(untimed.intersection(ops)) for why, ops in jobs.NOT_TIMED.items()}
    reasons["no job was run for it"] = sorted(untimed.difference(*jobs.NOT_TIMED.values()))
    return "Not timed: " + "; ".join(f"{', '.join(ops)} ({why})" for why, ops in reasons.items() if ops) + ".\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", nargs="+", choices=pages.NAMES, default=pages.NAMES)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--only", nargs="+", choices=sorted(every_operation()), default=[], metavar="OPERATION")
    parser.add_argument("--growth", type=float, default=GROWTH, help="the huge page, against the largest so far")
    parser.add_argument("--out", type=Path, default=machine.ROOT / "build" / "width")
    options, rows, start = parser.parse_args(), [], time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the browsers end too
    options.out.mkdir(parents=True, exist_ok=True)
    with pages.served(options.growth) as served:
        for page in options.pages:
            for mode in options.modes:
                machine.say(f"{page}, {mode}, after {time.monotonic() - start:.0f} s\n{report.HEAD}")
                for row in survey(served[page], mode == "headed", options.only):
                    rows.append(row)
                    print(report.line(row), file=sys.stderr, flush=True)
    notes = f"\n{report.beyond_twice(rows)}\n{METHOD}\n{left_out(rows)}\n{conditions(SECONDS)}\n"
    summary = report.table(report.worst_of_each(rows)) + notes
    (options.out / "width.md").write_text(summary, "utf-8")
    (options.out / "width-all.md").write_text(report.table(report.ranked(rows)) + notes, "utf-8")
    (options.out / "width.svg").write_text(report.chart(rows), "utf-8")
    print(summary)
    machine.say(f"Done in {time.monotonic() - start:.0f} s. The tables and the chart are in {options.out}")
    sys.exit(any(row.failed for row in rows))


if __name__ == "__main__":
    main()
