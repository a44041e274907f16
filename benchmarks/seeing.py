"""What it costs to see a page, and to act on it and see the result; and how that grows with the page.

python -m benchmarks.seeing [docs] [applications] [growth]
"""

import itertools
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean

from scripts import machine
from tests.support import apps

from .harness import (
    AgentBrowser,
    Bh,
    Case,
    PlaywrightCli,
    SeeingTool,
    Table,
    Target,
    at_most,
    best,
    better_by,
    contains,
    equals,
    limit,
    main,
    medians,
)

LARGE_PAGES = ("library/stdtypes.html", "genindex-all.html")
DOC_PAGES = ("tutorial/index.html", *LARGE_PAGES)
GROWTH = 10

# The same small job on every page: a button that answers each press with new text beside it.
BUTTON = "#step"
ADD_BUTTON = """(() => {
    document.body.insertAdjacentHTML('afterbegin', '<p><button id=step>Step</button> <span>Ready</span></p>');
    const button = document.getElementById('step');
    window.presses = 0;
    button.onclick = () => { button.nextElementSibling.textContent = `Pressed ${++window.presses} times`; };
    return true;
})()"""

# What a snapshot is checked against, taken from the page without any tool's help.
VISIBLE_CONTENT = """(() => {
    const shown = (element) => element.checkVisibility({visibilityProperty: true, opacityProperty: true})
        && [...element.getClientRects()].some((box) => box.width > 1 && box.height > 1 && box.right > 0);
    const texts = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const text = walker.currentNode, parent = text.parentElement;
        const folded = parent.matches('details:not([open])');
        if (text.data.trim() && !folded && shown(parent)) texts.push(text.data);
    }
    const controls = document.querySelectorAll('a[href], button, input, select, textarea, summary');
    return {text: texts.join(' '), controls: [...controls].filter(shown).length};
})()"""

REPEAT_PAGE = f"""(() => {{
    const parts = [...document.body.children];
    for (let n = 1; n < {GROWTH}; n++) document.body.append(...parts.map((part) => part.cloneNode(true)));
    return document.body.offsetHeight;
}})()"""


@dataclass(frozen=True)
class PageTimes:
    snapshot: Mapping[str, float]
    afresh: Mapping[str, float]
    step: Mapping[str, float]


def docs(table: Table) -> None:
    machine.ensure_system_packages("python3-doc")
    with apps.python_docs() as site, all_tools() as (bh, peers):
        pages = [
            compare(table, bh, peers, page, site.url + page, better_by(10) if page in LARGE_PAGES else None)
            for page in DOC_PAGES
        ]
    summarise(table, "python3-doc", pages)


def applications(table: Table) -> None:
    with apps.django_admin() as django, apps.datasette() as datasette, all_tools() as (bh, peers):
        for tool in (bh, *peers):
            log_in(tool, django)
        pages = [
            compare(table, bh, peers, "Django's 100 users", f"{django.url}auth/user/"),
            compare(table, bh, peers, "Datasette's 100 orders", f"{datasette.url}shop/orders"),
        ]
    summarise(table, "applications", pages)


def growth(table: Table) -> None:
    machine.ensure_system_packages("python3-doc")
    with apps.python_docs() as site:
        for page in DOC_PAGES:
            original = costs(site.url + page, enlarge=False)
            for (measure, unit), figure in costs(site.url + page, enlarge=True).items():
                figures = {"bh": figure, "bh on the original": original[measure, unit]}
                table.add(f"{page} ×{GROWTH}: {measure}", figures, unit, at_most(GROWTH, "bh on the original"))


@contextmanager
def all_tools() -> Iterator[tuple[Bh, list[SeeingTool]]]:
    with Bh.with_browser() as bh, AgentBrowser.with_browser() as one, PlaywrightCli.with_browser() as other:
        yield bh, [one, other]


def log_in(tool: SeeingTool, django: apps.App) -> None:
    tool.goto(f"{django.url}login/")
    credentials = json.dumps({"username": django.username, "password": django.password})
    tool.js(f"""(() => {{
        const csrfmiddlewaretoken = document.forms[0].csrfmiddlewaretoken.value;
        const body = new URLSearchParams({{csrfmiddlewaretoken, next: '/admin/', ...{credentials}}});
        return fetch('', {{method: 'POST', body}}).then((response) => response.status);
    }})()""")


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def lost_words(page_words: set[str], snapshot: str) -> set[str]:
    # A word that ends at a tag in the page may be joined to the next in a snapshot.
    shown = words(snapshot)
    joined = " ".join(shown)
    return {word for word in page_words - shown if word not in joined}


def step_case(tool: SeeingTool) -> Case:
    """Right only if the answer shows this very press, not the one before."""
    presses = itertools.count(tool.js("window.presses") + 1)
    return Case(partial(tool.step, BUTTON), lambda answer: f"Pressed {next(presses)} times" in answer)


def click_case(tool: SeeingTool) -> Case:
    presses = itertools.count(tool.js("window.presses") + 1)
    return Case(partial(tool.click, BUTTON), lambda _: equals(next(presses))(tool.js("window.presses")))


def afresh_case(bh: Bh, is_right: Callable[[str], bool]) -> Case:
    """bh keeps what it made of a large page's distant parts, unless something above them has changed."""
    return Case(bh.full_snapshot, is_right, partial(bh.js, "document.body.toggleAttribute('data-odd')"))


def compare(
    table: Table, bh: Bh, peers: list[SeeingTool], page: str, url: str, speed_target: Target | None = None
) -> PageTimes:
    tools = [bh, *peers]
    for tool in tools:
        tool.goto(url)
        tool.js(ADD_BUTTON)
    content = bh.js(VISIBLE_CONTENT)
    page_words = words(content["text"])
    snapshots: dict[str, str] = {}

    def is_whole(name: str, snapshot: str) -> bool:
        if snapshots.get(name) == snapshot:
            return True
        snapshots[name] = snapshot
        return len(lost_words(page_words, snapshot)) < len(page_words) / 10

    times = medians({tool.name: Case(tool.full_snapshot, partial(is_whole, tool.name)) for tool in tools})
    table.add(f"{page}: full snapshot, time", times, "ms", speed_target)
    afresh = times | medians({"bh": afresh_case(bh, partial(is_whole, "bh"))})
    table.add(f"{page}: the same with nothing kept", afresh, "ms", speed_target)
    sizes = {name: kilobytes(snapshots[name]) if name in snapshots else math.nan for name in times}
    table.add(f"{page}: full snapshot, size", sizes, "KB", at_most(0.5))
    if full := snapshots.get("bh"):
        lost = lost_words(page_words, full)
        named = f" ({', '.join(sorted(lost)[:5])})" if lost else ""
        table.add(f"{page}: visible words left out{named}", {"bh": len(lost)}, "", limit(0))
        short = max(0, 1 - len(set(re.findall(r"\be\d+\b", full))) / content["controls"])
        table.add(f"{page}: refs short of the visible controls", {"bh": 100 * short}, "%", limit(1, "%"))
    table.add(f"{page}: default snapshot", {"bh": kilobytes(bh("snapshot"))}, "KB", limit(8, "KB"))

    steps = medians({tool.name: step_case(tool) for tool in tools})
    table.add(f"{page}: click, and see the result", steps, "ms", better_by(1))
    # playwright-cli has no click without a snapshot.
    clicks = medians({tool.name: click_case(tool) for tool in tools if not isinstance(tool, PlaywrightCli)})
    table.add(f"{page}: `click` with `settle` off", clicks, "ms", at_most(1))
    return PageTimes(times, afresh, steps)


def kilobytes(text: str) -> float:
    return len(text.encode()) / 1024


def summarise(table: Table, group: str, pages: list[PageTimes]) -> None:
    def add(measure: str, rows: list[Mapping[str, float]], factor: int) -> None:
        best_peers = [best({name: time for name, time in row.items() if name != "bh"}) for row in rows]
        figures = {
            "bh": geometric_mean(row["bh"] for row in rows),
            "each page's best": geometric_mean(best_peers),
        }
        table.add(f"**{group}: {measure}, geometric mean**", figures, "ms", better_by(factor))

    add("full snapshot", [page.snapshot for page in pages], 8)
    add("the same with nothing kept", [page.afresh for page in pages], 8)
    add("click, and see the result", [page.step for page in pages], 5)


def costs(url: str, enlarge: bool) -> dict[tuple[str, str], float]:
    """bh's time and memory on one page, in a new browser and daemon so that peaks are this page's own."""
    with Bh.with_browser() as bh:

        def page_megabytes() -> float:
            bh("cdp-raw", "HeapProfiler.collectGarbage", "--timeout", "100")
            return float(json.loads(bh("cdp-raw", "Runtime.getHeapUsage"))["usedSize"] / 1e6)

        bh("goto", url, "--no-settle", "--wait", "load")  # with no walk, whose memory would go uncounted
        if enlarge:
            bh("js", REPEAT_PAGE, "--timeout", "100")
        bh.js(ADD_BUTTON)
        daemon_before, page_before = bh.daemon_megabytes(), page_megabytes()
        is_whole = contains("Step", "Sphinx")  # the first and last words
        afresh = medians({"full snapshot, with nothing kept": afresh_case(bh, is_whole)})
        cases = {
            "full snapshot": Case(bh.full_snapshot, is_whole),
            "default snapshot": Case(partial(bh, "snapshot"), contains("Step")),
            "click, and see the result": step_case(bh),
        }
        figures = {(measure, "ms"): time for measure, time in (afresh | medians(cases)).items()}
        if url.endswith(LARGE_PAGES):  # what a small page adds is lost in the noise
            figures["peak memory added to the daemon", "MB"] = bh.daemon_megabytes(peak=True) - daemon_before
            figures["script memory left in the page", "MB"] = page_megabytes() - page_before
        return figures


if __name__ == "__main__":
    main(docs, applications, growth)
