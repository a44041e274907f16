"""What the other doors cost: 100 steps through Python and `batch`; a snapshot and a click through MCP.

python -m benchmarks.doors [steps] [mcp]
"""

import json
import re
from functools import partial

from scripts import machine
from tests.support import apps

from .harness import (
    AgentBrowser,
    Bh,
    Case,
    Failed,
    Table,
    at_most,
    better_by,
    chromium,
    contains,
    install,
    limit,
    main,
    medians,
    run_process,
)
from .harness.mcp import Server, serving
from .seeing import ADD_BUTTON, DOC_PAGES

STEPS = [f"{n} * 2" for n in range(100)]
ANSWERS = [n * 2 for n in range(100)]
PEER, PEER_VERSION = "chrome-devtools-mcp", "1.17.0"
PEER_FLAGS = ("--no-usage-statistics", "--no-performance-crux", "--no-page-id-routing")
PEER_ENV = {"CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1"}


def steps(table: Table) -> None:
    ours = json.dumps([{"op": "js", "expression": step} for step in STEPS])
    theirs = json.dumps([["eval", step] for step in STEPS])
    script = f"import bh; browser = bh.connect(); print([browser.js(step) for step in {STEPS}])"
    with Bh.with_browser() as bh, AgentBrowser.with_browser() as peer:
        ways = {"`batch`": partial(bh, "batch", stdin=ours)}
        ways["Python"] = partial(run_process, [bh.python, "-c", script], env=bh.env, cwd=bh.folder)
        cases = {way: Case(run, lambda output: json.loads(output) == ANSWERS) for way, run in ways.items()}
        cases[peer.name] = Case(
            partial(peer, "batch", "--json", stdin=theirs),
            lambda output: [step["result"]["result"] for step in json.loads(output)] == ANSWERS,
        )
        for tool in (bh, peer):
            tool.js("0")  # so that no run starts a daemon
        times = medians(cases)
    for way in ways:
        figures = {"bh": times[way], peer.name: times[peer.name]}
        table.add(f"100 `js` steps through {way}, whole process", figures, "ms", at_most(0.7))


def mcp(table: Table) -> None:
    machine.ensure_system_packages("python3-doc")
    program = install.from_npm(PEER, PEER_VERSION) / ".bin" / PEER
    with (
        apps.python_docs() as site,
        Bh.with_browser(extras="mcp") as bh,
        chromium() as url,
        serving(bh.program, ["mcp"], bh.env) as ours,
        serving(program, ["--ws-endpoint", url, *PEER_FLAGS], bh.env | PEER_ENV) as theirs,
    ):
        sizes = {"bh": ours.schema_bytes(), PEER: theirs.schema_bytes()}
        table.add("the default tools' schemas", sizes, "bytes", limit(16_000, "bytes"))
        for page in DOC_PAGES:
            ours("goto", url=site.url + page)
            ours("js", expression=ADD_BUTTON)
            theirs("navigate_page", url=site.url + page)
            theirs("evaluate_script", function=f"() => {ADD_BUTTON}")
            compare(table, page, ours, theirs)


def compare(table: Table, page: str, ours: Server, theirs: Server) -> None:
    # The whole page from both, although bh's default is only what is near the viewport.
    looks = {"bh": partial(ours, "snapshot", full=True), PEER: partial(theirs, "take_snapshot")}
    times = medians({name: Case(look, contains("Step", "Ready", "Copyright")) for name, look in looks.items()})
    table.add(f"{page}: a full snapshot through MCP", times, "ms", better_by(2))

    (ref,) = re.findall(r'button "Step".*? (e\d+)', looks["bh"]())
    try:
        (uid,) = re.findall(r'uid=(\S+) button "Step"', looks[PEER]())
    except Failed as failure:
        machine.say(f"{PEER} can click nothing without a snapshot: {failure}")
        return
    # By default bh's click reads the page again to say what changed, and the peer's does not.
    ways = {
        "a click through MCP, each with its defaults": ({}, {}),
        "a click through MCP, neither showing the result": ({"settle": False}, {}),
        "a click through MCP, both showing the result": ({}, {"includeSnapshot": True}),
    }
    our_count = partial(ours, "js", expression="presses")
    their_count = partial(theirs, "evaluate_script", function="() => presses")
    for way, (our_fields, their_fields) in ways.items():
        clicks = {
            "bh": landing(partial(ours, "click", selector=ref, **our_fields), our_count),
            PEER: landing(partial(theirs, "click", uid=uid, **their_fields), their_count),
        }
        table.add(f"{page}: {way}", medians(clicks), "ms", better_by(2))


def landing(click: partial[str], read_presses: partial[str]) -> Case:
    """A click that counts only if the page got it, once."""

    def presses() -> int:
        return int(re.findall(r"\d+", read_presses())[-1])

    counts = [presses()]

    def landed(_: str) -> bool:
        counts.append(presses())
        return counts[-1] == counts[-2] + 1

    return Case(click, landed)


if __name__ == "__main__":
    main(steps, mcp)
