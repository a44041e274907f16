"""What a call costs: warm, cold, on an open socket and with a huge result; and the daemon's memory.

python -m benchmarks.calls [warm] [cold] [socket] [large] [memory]
"""

import json
from collections.abc import Callable
from functools import partial

from tests.support import apps

from .harness import (
    SECONDS_PER_CASE,
    AgentBrowser,
    BareCdp,
    Bh,
    BrowserHarness,
    Case,
    Failed,
    PlaywrightCli,
    Table,
    Tool,
    at_most,
    better_by,
    chromium,
    equals,
    limit,
    main,
    medians,
    run_process,
)

SUM, ANSWER = "6*7", 42
MANY_TABS = 300
LARGE_BYTES = 50_000_000
EVENTS, EVENTS_PER_BURST = 200_000, 10_000
# What "the same" and "flat" allow for noise.
SAME = 1.1


def warm(table: Table) -> None:
    with (
        Bh.with_browser() as bh,
        BrowserHarness.with_browser() as harness,
        PlaywrightCli.with_browser() as playwright,
        AgentBrowser.with_browser() as agent_browser,
    ):

        def python(*arguments: str) -> str:
            return run_process([bh.python, *arguments], env=bh.env, cwd=bh.folder)

        ways = {
            "arguments": partial(bh, "js", SUM),
            "flags": partial(bh, "js", "--expression", SUM, "--timeout", "5"),
            "JSON on stdin": partial(bh, "js", stdin=json.dumps({"expression": SUM})),
            "the Python API": partial(python, "-c", f"import bh; print(bh.connect().js({SUM!r}))"),
            "`python -m bh`": partial(python, "-m", "bh", "js", SUM),
        }
        peers = {"bare Python": Case(partial(python, "-c", "pass"), equals(""))}
        (bh.folder / "empty.py").touch()  # `-m` has a cost of its own, before any of bh runs
        peers["`python -m` of an empty file"] = Case(partial(python, "-m", "empty"), equals(""))
        for tool in (bh, harness, playwright, agent_browser):
            tool.js(SUM)
        for tool in (harness, playwright, agent_browser):
            peers[tool.name] = Case(partial(tool.js, SUM), equals(ANSWER))
        times = medians({way: Case(call, equals(f"{ANSWER}\n")) for way, call in ways.items()} | peers)
    for way in ways:
        figures = {"bh": times[way]} | {name: times[name] for name in peers}
        table.add(f"a warm `js`, whole process, by {way}", figures, "ms", at_most(1.4, "bare Python"))


def cold(table: Table) -> None:
    def first_command(tool: Tool) -> Case:
        return Case(partial(tool.js, SUM), equals(ANSWER), prepare=tool.stop)

    def race(browser_url: str) -> dict[str, float]:
        # One tool at a time is connected: the others would attach to every tab that it opens.
        times: dict[str, float] = {}
        for kind in (Bh, BrowserHarness, AgentBrowser):
            with kind(browser_url) as tool:
                times |= medians({tool.name: first_command(tool)}, 2 * SECONDS_PER_CASE)
        return times

    # The limit on processes keeps 300 tabs within a small machine's memory.
    with chromium() as few_url, chromium("--renderer-process-limit=8") as many_url:
        target = better_by(1, "browser-harness")
        table.add("first command, daemon cold", race(few_url), "ms", target)
        with BareCdp(many_url) as cdp:
            for n in range(MANY_TABS - 1):
                cdp.call("Target.createTarget", url=f"data:text/html,<title>Tab {n}</title>", background=True)
            cdp.js(cdp.new_tab(), SUM)
        with Bh(few_url) as few, Bh(many_url) as many:
            times = medians({"bh": first_command(many), "bh with one tab": first_command(few)}, 2 * SECONDS_PER_CASE)
        table.add(f"first command, {MANY_TABS} tabs against one", times, "ms", at_most(SAME, "bh with one tab"))
        table.add(f"first command, {MANY_TABS} tabs", race(many_url), "ms", target)


def socket(table: Table) -> None:
    raw = {"method": "Runtime.evaluate", "params": {"expression": SUM, "returnByValue": True}}
    operation = {"meta": "js", "params": {"expression": SUM}}
    with Bh.with_browser() as bh, chromium() as url, BareCdp(url) as cdp:
        bh.js(SUM)
        session = cdp.new_tab()
        with bh.open_socket() as daemon:
            calls: dict[str, Callable[[], object]] = {
                "raw CDP": lambda: daemon.ask(raw)["result"]["result"]["value"],
                "`js`": lambda: daemon.ask(operation)["result"],
                "bare": partial(cdp.js, session, SUM),
            }
            times = medians({name: Case(call, equals(ANSWER)) for name, call in calls.items()})
    for kind in ("raw CDP", "`js`"):
        figures = {"bh": times[kind], "a bare round trip": times["bare"]}
        table.add(f"one request on an open socket, {kind}", figures, "ms", at_most(2, "a bare round trip"))


def large(table: Table) -> None:
    expression, text = f"'x'.repeat({LARGE_BYTES})", "x" * LARGE_BYTES
    with (
        Bh.with_browser() as bh,
        BrowserHarness.with_browser() as harness,
        chromium() as url,
        BareCdp(url) as cdp,
    ):
        bh.js(SUM)
        harness.js(SUM)
        cases = {
            "bh": Case(partial(bh, "js", expression), equals(f'"{text}"\n')),
            "a bare websocket": Case(partial(cdp.js, cdp.new_tab(), expression), equals(text)),
            harness.name: Case(partial(harness, stdin=f"print(js({expression!r}))"), equals(f"{text}\n")),
        }
        times = medians(cases, 3 * SECONDS_PER_CASE)
    table.add("a 50 MB `js` result", times, "ms", at_most(2, "a bare websocket"))


def memory(table: Table) -> None:
    def burst(number: int) -> None:
        """Console messages, with a request after every hundredth, each of which adds events of its own."""
        bh("js", "--timeout", "100", f"""(async () => {{
            for (let n = 1; n <= {EVENTS_PER_BURST}; n++) {{
                console.log(`burst {number} message ${{n}} ${{'.'.repeat(100)}}`);
                if (n % 100 == 0) await (await fetch(`/?n=${{n}}`)).text();
            }}
            return true;
        }})()""")  # fmt: skip

    with Bh.with_browser() as bh, apps.python_docs() as site:
        bh.goto(site.url)
        table.add("daemon memory, idle", {"bh": bh.daemon_megabytes()}, "MB", limit(60, "MB"))
        megabytes = []
        for number in range(EVENTS // EVENTS_PER_BURST):
            burst(number)
            megabytes.append(bh.daemon_megabytes())
        with bh.open_socket() as daemon:
            events = json.dumps(daemon.ask({"meta": "drain_events"}))
        if f"burst {number} message {EVENTS_PER_BURST}" not in events:
            raise Failed("The daemon did not receive the events, so its memory shows nothing.")
    early = f"bh after {2 * EVENTS_PER_BURST:,}"  # by when its buffers are full
    figures = {"bh": megabytes[-1], early: megabytes[1]}
    table.add(f"daemon memory after {EVENTS:,} events", figures, "MB", at_most(SAME, early))


if __name__ == "__main__":
    main(warm, cold, socket, large, memory)
