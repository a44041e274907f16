"""What an action brought about, as its caller is told."""

from contextlib import suppress
from typing import Literal

import trio

from bh_daemon import bounded, masking
from bh_daemon.browser import changes, refs, view
from bh_daemon.browser.frames import DocumentGone, thrown_text
from bh_daemon.browser.navigate import main_request
from bh_daemon.browser.settle import BOUND_SECONDS, Settled, arrive
from bh_daemon.browser.sight import Sight, look
from bh_daemon.browser.tab import Tab
from bh_daemon.browser.traffic import Request
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.call import Call

# After input: what changed; that and where the focus is; that and what has come into view.
Shows = Literal["changes", "focus", "viewport"]

_MAX_ERRORS = 5
_MAX_WATCHERS = 8
_POPUP_SECONDS = 1.5
_DOWNLOAD_SECONDS = 20
_NEW_PAGE_LINES = 40  # a script that changes the address and this much has navigated in all but name


def remember(call: Call, tab: Tab, sight: Sight) -> None:
    """What this caller's next `changes` will be measured from."""
    earlier = tab.last_seen.get(call.seat)
    if earlier is not None and earlier.document is sight.document:
        sight.shown |= earlier.shown if earlier.lines == sight.lines else earlier.shown.intersection(sight.lines)
        sight.last_menus = sight.last_menus or earlier.last_menus
    bounded.put(tab.last_seen, call.seat, sight, _MAX_WATCHERS)


def known(call: Call, tab: Tab, mark: int) -> Json:
    """What the events alone say, with no question put to the page."""
    loading, browser = tab.loading, call.daemon.link.browser
    earlier = tab.last_seen.get(call.seat)
    same_page = earlier is not None and earlier.document is tab.frames.top.document
    listed = browser.targets.get(tab.id, {}).get("title", "") if browser else ""
    effects: Json = {
        "url": masking.shown_url(loading.url),
        "title": earlier.title if earlier and same_page else masking.mask(listed[:300]),
        "navigated": loading.navigated_since(mark),
    }
    if (request := main_request(tab, mark)) and request.status:
        effects["status"] = request.status
    effects["settled"] = False
    if tab.dialog:
        effects["dialog"] = tab.dialog
    if browser:
        opened = [browser.targets[id] for at, id in tab.popups if at > mark and id in browser.targets]
        for info in opened:
            call.daemon.seats.credit(call.seat, info["targetId"])
        downloads = [masking.mask(each.describe()) for each in browser.downloads.since(tab, mark)]
        found = {"new_tabs": [call.describe_tab(info) for info in opened], "downloads": downloads}
        effects |= {name: items for name, items in found.items() if items}
    return effects | ({"errors": errors} if (errors := _errors(call, tab, mark)) else {})


def _has_failed(request: Request) -> bool:
    return request.fault not in (None, "net::ERR_ABORTED")


def _errors(call: Call, tab: Tab, mark: int) -> list[str]:
    # On attaching, Chrome reports a page's old exceptions again. They are no part of leaving it.
    start = max(mark, tab.loading.committed) if call.op.navigates else mark
    thrown = [event for event in tab.events.since(start, "Runtime") if event.method == "Runtime.exceptionThrown"]
    found = [
        f"Uncaught {thrown_text(event.describe()['params']['exceptionDetails']).splitlines()[0]}"
        for event in thrown[:50]
    ]
    failed = [request for request in tab.traffic.since(mark) if _has_failed(request) and "favicon" not in request.url]
    if any(not request.is_answer for request in failed):  # a picture that every page lacks is news only once
        earlier = {each.url for each in tab.traffic.recent.values() if each.mark < mark and _has_failed(each)}
        failed = [request for request in failed if request.is_answer or request.url not in earlier]
    for request in sorted(failed, key=lambda request: not request.is_answer):
        found.append(f"{request.method} {masking.shown_url(request.url)[:200]}: {request.fault}")
    found = [masking.mask(text)[:300] for text in dict.fromkeys(found)]
    more = [f"and {len(found) - _MAX_ERRORS} more: `bh console`, `bh requests`"] if len(found) > _MAX_ERRORS else []
    return found[:_MAX_ERRORS] + more


async def _finish_side_effects(call: Call, tab: Tab, mark: int, settled: Settled) -> str | None:
    """Wait for new tabs to have an address, and for downloads to end. Gives what has not."""
    browser = await call.browser()

    def blank_popups() -> bool:
        return any(at > mark and browser.targets.get(id, {}).get("url") in ("", "about:blank") for at, id in tab.popups)

    with trio.move_on_at(call.within(_POPUP_SECONDS)):
        await browser.until(lambda: not blank_popups())
    request = main_request(tab, mark)
    turned_to_file = request and request.status == 200 and request.failure and tab.loading.committed < request.mark
    if settled.expects_download or turned_to_file:
        await tab.until(lambda: browser.downloads.since(tab, mark), call.within(BOUND_SECONDS))

    def running() -> list[str]:
        return [each.name for each in browser.downloads.since(tab, mark) if each.state == "inProgress"]

    if await tab.until(lambda: not running(), call.within(_DOWNLOAD_SECONDS)):
        return None
    return f"downloading {running()[0]}: `bh wait-for-download`"


async def seen(call: Call, tab: Tab, mark: int, settled: Settled, shows: Shows) -> Json:
    """The effects that take a look at the page."""
    seats, earlier = call.daemon.seats, tab.last_seen.get(call.seat)
    busy = await _finish_side_effects(call, tab, mark, settled) or settled.busy
    sight = settled.sight
    while True:
        new_page = earlier is None or earlier.document is not tab.frames.top.document
        gaps = new_page or shows == "viewport" or tab.loading.moved > mark
        if sight and sight.document is tab.frames.top.document and (sight.gaps is not None or not gaps):
            break
        with suppress(DocumentGone):
            await arrive(tab)
            sight = await look(tab, gaps=gaps)
    effects: Json = {
        "url": masking.shown_url(tab.loading.address(sight.url)),
        "title": sight.title,
        "settled": not busy,
    }
    if busy:
        effects["busy"] = masking.mask(refs.render(seats, busy, settled.busy_in or sight.document))

    signs, went = ({}, []) if earlier is None or new_page else changes.difference(earlier, sight)
    if (
        earlier is None
        or new_page
        or (tab.loading.moved > mark and (len(signs) > _NEW_PAGE_LINES or not (signs or went)))
    ):
        effects["view"] = view.within_budget(sight, seats, view.AFTER_NAVIGATION, earlier=earlier)[0]
    else:
        if shows == "viewport":
            in_view = (line for line, gap in enumerate(sight.gaps or ()) if not gap)
            signs = {line: "+" for line in in_view if sight.lines[line] not in earlier.shown} | signs
        if signs or went:
            effects["changes"] = changes.describe(sight, seats, signs, went)
        if shows == "focus" and (sight.focus is None or sight.focus != earlier.focus):
            effects["focused"] = sight.focus and refs.render(seats, sight.focus, sight.document, sight.frames)
    remember(call, tab, sight)
    return effects
