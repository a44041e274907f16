"""32 callers make 100,000 calls while their tabs, sessions, link and browser are taken from under them.

python -m benchmarks.soak [--calls N] [--callers N] [--seed N]

Linux only. The exit status is 1 if a call hung, was answered wrongly, acted twice or acted on the wrong tab.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.cli import Bh
from tests.support.soak import Soak

from .harness import Table, at_most, limit

ROUNDS = 10
CALLS_PER_FAULT = 250
FAULTS = {"detach": 8, "close": 5, "crash": 5, "cut": 1}
RESTART_ROUNDS = 4  # a restart empties the daemon, and so would hide a leak if it came any later
FLAT = 1.1
REFS_BEFORE_A_SWEEP = 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for flag, default in (("--calls", 100_000), ("--callers", 32), ("--seed", 1)):
        parser.add_argument(flag, type=int, default=default)
    options = parser.parse_args()
    calls, began, gauges = options.calls // ROUNDS, time.monotonic(), []
    with (
        Bh() as bh,
        tempfile.TemporaryDirectory(prefix="bench-", ignore_cleanup_errors=True) as folder,
        Soak(bh, Path(folder), options.callers, options.seed) as soak,
    ):
        for number in range(ROUNDS):
            faults = soak.random.choices(list(FAULTS), list(FAULTS.values()), k=calls // CALLS_PER_FAULT)
            if number < RESTART_ROUNDS:
                faults.insert(len(faults) // 2, "restart")
            gauges.append(soak.run(calls, faults))
            shown = ", ".join(f"{name} {value:.0f}" for name, value in gauges[-1].items())
            problems = soak.audit()
            print(f"{soak.calls:,} calls: {shown}, problems {len(problems)}", *problems[-5:], sep="\n", file=sys.stderr)
    print(f"{soak.calls:,} calls in {time.monotonic() - began:.0f} s: {dict(soak.total('calls').most_common())}")
    print(f"Faults: {dict(Counter(kind for kind, _ in soak.faults))}. Errors: {dict(soak.total('errors'))}")
    print(f"The pages counted {soak.ledger().total():,} deeds.", *problems[:50], "", sep="\n")
    with Table() as table:
        table.add("calls that hung, lied, acted twice or on the wrong tab", {"bh": len(problems)}, "", limit(0))
        for name in ("open tabs", "sessions"):
            most = options.callers + (name == "open tabs")  # and the user's
            table.add(f"{name}, at most", {"bh": max(each[name] for each in gauges)}, "", limit(most))
        most_refs = max(each["refs"] for each in gauges) / options.callers
        table.add("refs for each tab, at most", {"bh": most_refs}, "", limit(REFS_BEFORE_A_SWEEP))
        for name in ("megabytes", "descriptors"):
            figures = {"bh": gauges[-1][name], "its earlier peak": max(each[name] for each in gauges[:-2])}
            table.add(f"the daemon's {name}, at the end", figures, "", at_most(FLAT, "its earlier peak"))
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
