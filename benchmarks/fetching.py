"""Fetching pages from a loopback server that adds 50 ms to each answer.

python -m benchmarks.fetching [bodies] [markdown] [one_page] [rendered] [long_list]
"""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bh_daemon.fetch.private import FLAGS
from scripts import machine
from tests.support.chrome import loopback_only_program

from .harness import (
    AgentBrowser,
    Bh,
    Case,
    Failed,
    PlaywrightCli,
    Table,
    at_most,
    better_by,
    chromium,
    contains,
    limit,
    main,
    medians,
    run_process,
)
from .slow_site import DELAY_SECONDS

PAGES, AT_ONCE, RENDERED_PAGES, LONG_LIST = 249, 32, 50, 10_000
LAST_WORDS = "7159"  # in the static page's last footnote

# One page object goes from URL to URL, and waits for just the element that it needs: Playwright at its quickest.
PLAYWRIGHT = """(async () => {
    const [endpoint, ...urls] = process.argv.slice(1);
    const browser = await require('playwright-core').chromium.connectOverCDP(endpoint);
    const page = await browser.contexts()[0].newPage();
    for (const url of urls) {
        await page.goto(url);
        await page.waitForSelector('h1');
        console.log(JSON.stringify({content: await page.innerText('body')}));
    }
    await page.close();
    await browser.close();
})()"""


@contextmanager
def slow_site() -> Iterator[str]:
    machine.ensure_system_packages("python3-doc")
    command, pipe = [sys.executable, "-m", "benchmarks.slow_site"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=machine.ROOT) as server:
        assert server.stdout is not None
        yield server.stdout.readline().strip()


def listed(bh: Bh, site: str, kind: str, count: int) -> list[str]:
    urls = [f"{site}/{kind}/{number}" for number in range(count)]
    (bh.folder / "urls.txt").write_text("\n".join(urls))
    return urls


def emptying(folder: Path) -> Callable[[], None]:
    return partial(shutil.rmtree, folder, ignore_errors=True)


def all_hold(folder: Path, count: int, words: str) -> Callable[[Any], bool]:
    return lambda _: sum(words in file.read_text() for file in folder.iterdir()) == count


def bodies(table: Table) -> None:
    machine.ensure_system_packages("curl")
    with slow_site() as site, Bh.with_browser() as bh:
        listed(bh, site, "static", PAGES)
        out = bh.folder / "out"
        curl = ["curl", "-sS", "--parallel", "--parallel-immediate", "--parallel-max", str(AT_ONCE), "--create-dirs"]
        runs = {
            "bh": partial(bh, "fetch", "--input", "urls.txt", "--want", "body", "--out", "out"),
            "curl": partial(run_process, [*curl, "-o", f"{out}/#1", f"{site}/static/[0-{PAGES - 1}]"], env=bh.env),
        }
        times = medians({name: Case(run, all_hold(out, PAGES, "</html>"), emptying(out)) for name, run in runs.items()})
        table.add(f"{PAGES} pages of 100 KB, bodies only, {AT_ONCE} at a time", times, "ms", at_most(1.3))


def markdown(table: Table) -> None:
    with slow_site() as site, Bh.with_browser() as bh, AgentBrowser.with_browser() as peer:
        urls, out = listed(bh, site, "static", PAGES), bh.folder / "out"
        bh("fetch", urls[0])

        def from_a_pool(sessions: int) -> list[str]:
            def share(number: int) -> list[str]:
                return [peer("--session", f"s{number % sessions}", "read", url) for url in urls[number::AT_ONCE]]

            with ThreadPoolExecutor(AT_ONCE) as pool:
                return [*pages for pages in pool.map(share, range(AT_ONCE))]

        ours = partial(bh, "fetch", "--input", "urls.txt", "--out", "out")
        try:
            from_a_pool(AT_ONCE)  # starts the sessions
            # A session answers one call at a time, so the peer is quickest with a daemon for each process.
            for sessions, how in ((1, "one session"), (AT_ONCE, f"{AT_ONCE} warm sessions")):
                cases = {
                    "bh": Case(ours, all_hold(out, PAGES, LAST_WORDS), emptying(out)),
                    peer.name: Case(partial(from_a_pool, sessions), lambda got: all(LAST_WORDS in one for one in got)),
                }
                measure = f"the same to Markdown; the peer from {AT_ONCE} processes, {how}"
                table.add(measure, medians(cases), "ms", better_by(2))
        finally:
            for number in range(AT_ONCE):
                peer("--session", f"s{number}", "close")


def one_page(table: Table) -> None:
    with slow_site() as site, Bh.with_browser() as bh, PlaywrightCli.with_browser() as peer:
        url = f"{site}/static/0"
        runs = {"bh": partial(bh, "fetch", url), peer.name: partial(peer, "goto", url)}
        times = medians({name: Case(run, contains("JSON encoder")) for name, run in runs.items()})
        net = {name: each - 1000 * DELAY_SECONDS for name, each in times.items()}
        table.add("one static page, whole process, net of the delay", net, "ms", better_by(10))


def rendered(table: Table) -> None:
    machine.ensure_node_packages()
    with slow_site() as site, Bh("") as bh, chromium(*FLAGS) as endpoint:
        # As beside a user's everyday Chrome, bh renders in a private one. Playwright's has the same flags.
        bh.env["BH_CHROME_PATH"] = loopback_only_program(bh.folder)
        urls = listed(bh, site, "app", RENDERED_PAGES)
        bh("fetch", urls[0])

        def all_drawn(output: str) -> bool:
            titles = {json.loads(line)["content"].lstrip("# ").partition("\n")[0] for line in output.splitlines()}
            return titles == {f"Item {number}" for number in range(RENDERED_PAGES)}

        runs = {
            "bh": partial(bh, "fetch", "--input", "urls.txt"),
            "Playwright": partial(run_process, ["node", "-e", PLAYWRIGHT, endpoint, *urls], cwd=machine.ROOT),
        }
        times = medians({name: Case(run, all_drawn) for name, run in runs.items()})
        table.add(f"{RENDERED_PAGES} script-rendered pages", times, "ms", better_by(2))


def long_list(table: Table) -> None:
    with slow_site() as site, Bh.with_browser() as bh, ThreadPoolExecutor(1) as pool:
        bh.js("1")
        listed(bh, site, "small", LONG_LIST // 10)
        bh("fetch", "--input", "urls.txt")
        before = bh.daemon_megabytes(peak=True)
        listed(bh, site, "small", LONG_LIST)
        running, waits = pool.submit(bh, "fetch", "--input", "urls.txt"), []
        while not running.done():
            waits.append(Case(partial(bh.js, "6*7"), lambda answer: answer == 42).sample())
            time.sleep(0.2)
        if running.result().count('"status":200') != LONG_LIST:
            raise Failed("some URLs have no result")
        earlier = f"bh after {LONG_LIST // 10:,}"
        memory = {"bh": bh.daemon_megabytes(peak=True), earlier: before}
        table.add(f"the daemon's peak memory after {LONG_LIST:,} URLs", memory, "MB", at_most(1.1, earlier))
        table.add("a whole `bh js` meanwhile, median", {"bh": statistics.median(waits)}, "ms", limit(100, "ms"))
        table.add("the same, at worst", {"bh": max(waits)}, "ms")


if __name__ == "__main__":
    main(bodies, markdown, one_page, rendered, long_list)
