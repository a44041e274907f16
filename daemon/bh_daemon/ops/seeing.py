"""Looking at a page."""

import re
from dataclasses import replace
from typing import Annotated

import msgspec

from bh_client.errors import Error
from bh_daemon import masking
from bh_daemon.browser import observe as observation
from bh_daemon.browser import refs, selectors, view
from bh_daemon.browser.locate import FIND_SECONDS, Search, Target
from bh_daemon.browser.settle import BOUND_SECONDS
from bh_daemon.browser.sight import Sight, look
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.call import Call
from bh_daemon.ops.effects import remember
from bh_daemon.ops.registry import Count, Text, family

operation = family("Seeing", page=True, agent=True)


async def parsed_tab(call: Call) -> Tab:
    """A document that is on its way gets a moment to arrive: half of it would pass for the whole."""
    tab = await call.tab()
    await tab.until(lambda: tab.loading.is_whole, call.within(BOUND_SECONDS))
    return tab


async def element(call: Call, tab: Tab, selector: str, **want: bool) -> Target:
    """The one element that a reading command is to look at."""
    return await Search(tab, call.daemon.seats, selector).until_found(call.give_up_at(FIND_SECONDS), dict(want))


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
    loading = not tab.loading.is_whole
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
