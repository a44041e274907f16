"""What every benchmark shares: the tools, a browser, interleaved timing and the table of results.

    with Table() as table, Bh.with_browser() as bh, AgentBrowser.with_browser() as peer:
        times = medians({t.name: Case(partial(t.js, "6*7"), equals(42)) for t in (bh, peer)})
        table.add("a warm js", times, "ms", at_most(5))

BENCH_SECONDS (default 2) is the time spent sampling each case; raise it for figures to publish.
"""

from .browser import BareCdp, chromium
from .table import Table, Target, at_most, best, better_by, limit, main
from .timing import SECONDS_PER_CASE, Case, Failed, contains, equals, medians
from .tools import AgentBrowser, Bh, BrowserHarness, PlaywrightCli, SeeingTool, Tool, run_process

__all__ = [
    "SECONDS_PER_CASE",
    "AgentBrowser",
    "BareCdp",
    "Bh",
    "BrowserHarness",
    "Case",
    "Failed",
    "PlaywrightCli",
    "SeeingTool",
    "Table",
    "Target",
    "Tool",
    "at_most",
    "best",
    "better_by",
    "chromium",
    "contains",
    "equals",
    "limit",
    "main",
    "medians",
    "run_process",
]
