"""A browser that is far away, behind a relay that adds 50 ms each way.

python -m benchmarks.remote [trips] [form]
"""

import json
import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import product
from urllib.parse import urlsplit

from tests.support.gateway import Gateway
from tests.support.site import Site

from .harness import (
    SECONDS_PER_CASE,
    AgentBrowser,
    Bh,
    Case,
    PlaywrightCli,
    SeeingTool,
    Table,
    better_by,
    chromium,
    contains,
    limit,
    main,
    medians,
)

ONE_WAY = 0.05
FORM = """<title>Order</title><h1>Order</h1>
<form onsubmit="event.preventDefault(); out.textContent = 'Got ' + [...new FormData(this).values()].join()">
  <label>Name <input id=name name=name></label>
  <label>Email <input id=email name=email type=email></label>
  <label>Size <select id=size name=size><option>Small<option>Medium<option>Large</select></label>
  <label><input id=terms name=terms type=checkbox> I agree</label>
  <button id=send>Send</button>
</form><p id=out>"""
ANSWER = "Got Ada,ada@example.com,Large,on"
FIELDS = {"#name": "Ada", "#email": "ada@example.com", "#size": "Large", "#terms": True}


@contextmanager
def far_away[T: SeeingTool](kind: Callable[[str], T]) -> Iterator[tuple[T, Gateway]]:
    with chromium() as url, Gateway(urlsplit(url).port) as relay, kind(relay.ws + urlsplit(url).path) as tool:
        yield tool, relay
        relay.delay = 0


def afresh(tool: SeeingTool, relay: Gateway, url: str, delay: float) -> None:
    relay.delay = 0
    tool.goto(url)
    time.sleep(ONE_WAY)  # what it sent last has been answered, and is not counted against the next call
    relay.delay = delay


def counted(call: Callable[[], str], relay: Gateway, counts: list[int]) -> str:
    before = relay.round_trips
    answer = call()
    counts.append(relay.round_trips - before)
    return answer


def trips(table: Table) -> None:
    """The round trips that the relay counts, and the time that they add."""
    with closing(Site()) as site, far_away(Bh) as (bh, relay):
        framed = f"{FORM}</p><iframe src='{site.page('An advert', other_site=True)}'></iframe>"
        pages = {"": site.page(FORM), ", beside a frame": site.page(framed)}
        calls = {
            "a click with its effects": (partial(bh, "click", "#send"), "Got ,,Small", 3),
            "a fill": (partial(bh, "fill-input", "#name", "Ada"), '"value":"Ada"', 3),
            "a snapshot": (partial(bh, "snapshot"), "I agree", 1),
        }
        for (where, url), (what, (call, answer, most)) in product(pages.items(), calls.items()):
            measure = what + where
            counts: list[int] = []
            far = Case(
                partial(counted, call, relay, counts), contains(answer), partial(afresh, bh, relay, url, ONE_WAY)
            )
            near = Case(call, contains(answer), partial(afresh, bh, relay, url, 0))
            table.add(measure, medians({"bh": far, "bh with no delay": near}, 2 * SECONDS_PER_CASE), "ms")
            table.add(f"{measure}: round trips", {"bh": statistics.median(counts or [math.nan])}, "", limit(most))


def step_by_step(tool: SeeingTool) -> str:
    fill, select = ("fill-input", "select-option") if isinstance(tool, Bh) else ("fill", "select")
    tool(fill, "#name", "Ada")
    tool(fill, "#email", "ada@example.com")
    tool(select, "#size", "Large")
    tool("check", "#terms")
    return tool.step("#send")


def in_one_call(tool: SeeingTool) -> str:
    if isinstance(tool, Bh):
        return tool("fill-form", stdin=json.dumps({"fields": FIELDS, "submit": "#send"}))
    if isinstance(tool, AgentBrowser):
        fills = ("fill #name Ada", "fill #email ada@example.com")
        return tool("batch", *fills, "select #size Large", "check #terms", "click #send", "snapshot")
    script = """async page => {
        await page.fill('#name', 'Ada'); await page.fill('#email', 'ada@example.com');
        await page.selectOption('#size', 'Large'); await page.check('#terms'); await page.click('#send');
        return page.locator('body').ariaSnapshot() }"""
    return tool("run-code", script)


def form(table: Table) -> None:
    """Two fills, a select, a checkbox and a click, until the tool has shown the page's answer."""
    ways: dict[str, Callable[[SeeingTool], str]] = {"a call a step": step_by_step, "in one call": in_one_call}
    with closing(Site()) as site, ExitStack() as stack:
        url = site.page(FORM)
        tools = [stack.enter_context(far_away(kind)) for kind in (Bh, AgentBrowser, PlaywrightCli)]
        for way, fill in ways.items():
            counts: dict[str, list[int]] = {tool.name: [] for tool, _ in tools}
            cases = {
                tool.name: Case(
                    partial(counted, partial(fill, tool), relay, counts[tool.name]),
                    contains(ANSWER),
                    partial(afresh, tool, relay, url, ONE_WAY),
                )
                for tool, relay in tools
            }
            table.add(f"a five-step form, {way}", medians(cases, 6 * SECONDS_PER_CASE), "ms", better_by(2))
            typical = {name: statistics.median(each or [math.nan]) for name, each in counts.items()}
            table.add(f"a five-step form, {way}: round trips", typical, "")


if __name__ == "__main__":
    main(trips, form)
