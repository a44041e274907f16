"""Looking at a page."""

import csv as csv_format
import io
import re
from dataclasses import replace
from typing import Annotated

import msgspec
import trio

from bh_client.errors import Error
from bh_daemon import masking
from bh_daemon.browser import observe as observation
from bh_daemon.browser import refs, selectors, view
from bh_daemon.browser.locate import Search, Target
from bh_daemon.browser.settle import BOUND_SECONDS, MARGIN_SECONDS
from bh_daemon.browser.sight import Sight, look
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.call import Call
from bh_daemon.ops.effects import remember
from bh_daemon.ops.registry import Count, Text, family

operation = family("Seeing", page=True, agent=True)

_FIND_SECONDS = 5
_FORMULA = re.compile(r"\s*[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+]?[\d.,]+%?|-")


def _is_parsed(tab: Tab) -> bool:
    return tab.loading.parsed and not tab.loading.pending


async def parsed_tab(call: Call) -> Tab:
    """A document that is on its way gets a moment to arrive: half of it would pass for the whole."""
    tab = await call.tab()
    await tab.until(lambda: _is_parsed(tab), min(trio.current_time() + BOUND_SECONDS, call.deadline - MARGIN_SECONDS))
    return tab


async def element(call: Call, tab: Tab, selector: str, **want: bool) -> Target:
    """The one element that a reading command is to look at."""
    deadline = min(call.deadline - MARGIN_SECONDS, trio.current_time() + (call.timeout_given or _FIND_SECONDS))
    return await Search(tab, call.daemon.seats, selector).until_found(deadline, dict(want))


async def _look_at(call: Call, tab: Tab, selector: str) -> Sight:
    target = await element(call, tab, selector)
    if target.about["role"] == "heading" and selectors.parse(selector)["kind"] == "ref":
        sight = await look(tab, gaps=False)
        node = f"{target.node}.{target.document.serial}" if target.document.frame.parent else str(target.node)
        levels = {line: sight.lines[line].lstrip().index(" ") for line in sorted(sight.headings)}
        for start in (line for line, heading in sight.headings.items() if heading == node):
            ends = (line for line, level in levels.items() if line > start and level <= levels[start])
            sight.keep(start, next(ends, len(sight.lines)))
            return sight
    return await look(tab, gaps=False, within=(target.document, target.node))


@operation(plain=True)
async def snapshot(
    call: Call,
    selector: Text | None = None,
    *,
    full: bool = False,
    interactive: bool = False,
    max_bytes: Annotated[int, msgspec.Meta(ge=400)] | None = None,
    json: bool = False,
) -> str | Json:
    """Show the page's words and controls in reading order, each control with its ref.

    It shows what is in and near the viewport, and ends with an outline of the rest.

    selector: Show only this element. The ref of a heading gives its whole section.
    full: Show everything, with no budget.
    interactive: Show only the lines that have controls, and headings.
    max_bytes: The budget. Default: 8000.

    $ bh snapshot
    $ bh snapshot --selector 'form' --interactive
    """
    tab, seats = await parsed_tab(call), call.daemon.seats
    everything = full and max_bytes is None
    sight = await _look_at(call, tab, selector) if selector else await look(tab, gaps=not full)
    url = masking.shown_url(sight.url)
    head = "" if json or selector else f"{sight.title[:100]} — {url[:120]}\n".removeprefix(" — ")
    loading = not _is_parsed(tab)
    head += "(the page is still loading)\n" if loading and not json else ""
    if everything:
        text, truncated = view.whole(sight, seats, interactive=interactive), False
    else:
        size = max_bytes or view.SNAPSHOT.size
        head = head if len(head.encode()) < size // 4 else ""
        # A caller who narrows the view or widens the budget wants more of each table and line.
        scale = max(size // view.SNAPSHOT.size, 1) * (4 if selector else 1)
        style = replace(view.SNAPSHOT, size=size - len(head.encode()) - 1)
        style = replace(style, rows=style.rows * scale, line_length=style.line_length * scale)
        text, truncated = view.within_budget(sight, seats, style, interactive=interactive)
    if not selector:
        remember(call, tab, sight)
    if json:
        return {"text": text, "url": url, "title": sight.title, "truncated": truncated or loading}
    return head + (text or "(nothing is shown)")


@operation()
async def find(call: Call, query: Text, *, limit: Count = 10) -> list[Json]:
    """Search the whole page for controls and text, best match first.

    query: Words, or a selector.
    limit: The most results to give.

    $ bh find 'sign in'
    """
    tab, seats = await parsed_tab(call), call.daemon.seats
    parsed = selectors.parse(query)
    if parsed["kind"] != "css" or parsed["value"] != query.strip():
        return await observation.find(tab, seats, parsed, "", limit)
    # `table` may be a word or a tag, and `a.b` a class or a file name: the likelier is tried first.
    for as_css in (True, False) if re.search(r"[#.\[>:]", query) else (False, True):
        try:
            if found := await observation.find(tab, seats, parsed if as_css else None, query, limit):
                return found
        except Error as error:
            if error.code != "invalid_argument":
                raise
    return []


@operation(agent=False)
async def observe(call: Call, *, max_nodes: Count = 500) -> Json:
    """Give the page's controls as data, with roles, states, boxes and frames.

    max_nodes: The most nodes to give.

    $ bh observe --max-nodes 50
    """
    return await observation.observe(await parsed_tab(call), call.daemon.seats, max_nodes)


@operation(agent=False, internal=True)
async def field_origin(call: Call, selector: Text) -> Json:
    """Give a field's ref, and the origin that would get what is typed there. A ref keeps to its document."""
    target = await element(call, await call.tab(), selector, field=True)
    ref = refs.ref_of(call.daemon.seats, target.document, target.node)
    return {"ref": ref, "origin": await target.call("originOfField")}


def _column_names(head: list[list[str]], width: int) -> list[str]:
    names: dict[str, None] = {}
    for column in range(width):
        parts = dict.fromkeys(" ".join(row[column].split()) for row in head if row[column])
        name = base = " / ".join(parts) or f"column {column + 1}"
        for repeat in range(2, width + 2):
            if name not in names:
                break
            name = f"{base} ({repeat})"
        names[name] = None
    return list(names)


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, and a terminal obey an escape."""
    cell = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", cell)
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


@operation(plain=True)
async def table(call: Call, selector: Text, *, csv: bool = False) -> list[Json] | str:
    """Give every row of a table or an ARIA grid, as objects keyed by column.

    A cell that spans rows or columns is repeated in each.

    csv: Print CSV instead. A cell that a spreadsheet would take for a formula gets a leading apostrophe.

    $ bh table 'table' --csv
    """
    tab = await call.tab()
    if not await tab.until(lambda: _is_parsed(tab), call.deadline - MARGIN_SECONDS):
        raise Error("wait_timeout", "The page is still loading, so the table may lack rows.")
    found = await (await element(call, tab, selector)).call("table")
    width = max(map(len, found["grid"]), default=0)
    grid = [row + [""] * (width - len(row)) for row in found["grid"]]
    if found["declaredRows"] > len(grid) + 1:
        problem = f"The grid has {found['declaredRows']} rows, but the page holds only {len(grid)} at a time."
        raise Error("too_large", problem, "Read them with `scroll` and `snapshot`, or find their source in `requests`.")
    names, rows = _column_names(grid[: found["headRows"]], width), grid[found["headRows"] :]
    if not csv:
        return [dict(zip(names, row, strict=True)) for row in rows]
    text = io.StringIO()
    csv_format.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in (names, *rows))
    return text.getvalue().removesuffix("\n")
