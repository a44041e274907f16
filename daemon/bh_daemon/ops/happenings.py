"""Waiting for a request, a response, a console message, a dialog or a download.

Each looks back to the caller's last action, so nothing has to be armed before it. None takes what it finds.
"""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Literal

from bh_client.errors import Error
from bh_daemon import masking, urls
from bh_daemon.browser import console, netlog
from bh_daemon.browser.events import next_mark
from bh_daemon.browser.tab import Tab
from bh_daemon.browser.traffic import Request
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text, family

operation = family("Waiting", page=True, during_dialog=True)


async def first[T](
    call: Call,
    tab: Tab,
    what: str,
    since: Callable[[int], Iterable[T]],
    fits: Callable[[T], bool],
    brief: Callable[[T], str],
) -> T:
    """The first item that fits, among those that `since` gives after a mark. A timeout lists the last misses."""
    misses: deque[T] = deque(maxlen=5)

    def ran_out() -> Error:
        seen = "; ".join(brief(miss)[:200] for miss in misses)
        others = f"The latest that did not match: {seen}" if seen else "There were no others since your last action"
        where = masking.shown_url(tab.loading.url)[:300]
        return Error("wait_timeout", f"No {what} in {call.timeout:g} s. The page is {where}. {others}.")

    browser, call.on_timeout = await call.browser(), ran_out
    mark = tab.last_action.get(call.seat, 0)
    while True:
        await tab.attach()
        for item in since(mark):
            if fits(item):
                return item
            if item not in misses:
                misses.append(item)
        if tab.dialog:  # the page does nothing more until it is answered
            raise tab.dialog_error()
        mark = next_mark()
        await browser.next_event()


def _matched(event: Json, reveal: bool) -> Json:
    return {"matched": True, "event": event if reveal else masking.mask(event)}


def _brief(request: Request) -> str:
    return f"{request.method} {masking.shown_url(request.url)[:150]} ({request.status or request.failure or 'open'})"


@operation()
async def wait_for_request(
    call: Call, url: Text | None = None, *, method: Text | None = None, reveal: bool = False
) -> Json:
    """Wait for the page to send a request. One sent since your last action counts.

    url: Part of its URL, or a glob with `*`.
    method: Such as POST.

    $ bh wait-for-request /api/orders --method POST
    """
    tab = await call.tab()
    found = await first(
        call, tab, "matching request", tab.traffic.since, lambda request: request.fits(url, method), _brief
    )
    return _matched(netlog.summary(found), reveal)


@operation()
async def wait_for_response(
    call: Call, url: Text | None = None, *, status: int | None = None, method: Text | None = None, reveal: bool = False
) -> Json:
    """Wait for a response to reach the page. One that came since your last action counts.

    url: Part of its URL, or a glob with `*`.
    status: Its HTTP status.
    method: Its request's method, such as POST.

    $ bh wait-for-response '*/api/orders*' --status 200
    """
    tab = await call.tab()

    def since(mark: int) -> list[Request]:  # with the unanswered, for a timeout to name
        return [request for request in tab.traffic.recent.values() if max(request.answered, request.mark) > mark]

    def fits(request: Request) -> bool:
        return bool(request.answered) and status in (None, request.status) and request.fits(url, method)

    return _matched(netlog.summary(await first(call, tab, "matching response", since, fits, _brief)), reveal)


@operation()
async def wait_for_console(
    call: Call,
    text: Text | None = None,
    *,
    type: console.Level | None = None,
    reveal: bool = False,
) -> Json:
    """Wait for a console message or an uncaught exception. One since your last action counts.

    text: Part of the message.
    type: Its level. An uncaught exception is an error.

    $ bh wait-for-console 'saved'
    """
    tab = await call.tab()
    found = await first(
        call,
        tab,
        "matching console message",
        lambda mark: filter(None, map(console.message, tab.events.since(mark))),
        lambda message: (text or "") in message["text"] and console.is_at(message, type),
        lambda message: f"{message['type']} {masking.mask(message['text'])}",
    )
    return _matched(found, reveal)


@operation(agent=True)
async def wait_for_dialog(
    call: Call,
    message: Text | None = None,
    *,
    type: Literal["alert", "confirm", "prompt", "beforeunload"] | None = None,
) -> Json:
    """Wait for a dialog, and leave it open. `open` is false if it has been answered since your last action.

    message: Part of its text.
    type: Its kind.

    $ bh wait-for-dialog --type confirm
    """
    tab = await call.tab()

    def since(mark: int) -> list[Json]:
        events = tab.events.since(mark, "Page")
        past = [event.describe()["params"] for event in events if event.method == "Page.javascriptDialogOpening"]
        answered = [{"type": dialog["type"], "message": dialog["message"][:2000], "open": False} for dialog in past]
        return [tab.dialog | {"open": True}, *answered[:-1]] if tab.dialog else answered

    def fits(dialog: Json) -> bool:
        return (message or "") in dialog["message"] and type in (None, dialog["type"])

    found = await first(call, tab, "matching dialog", since, fits, lambda dialog: f"{dialog['message']!r}")
    return _matched(found, reveal=False)


@operation(agent=True)
async def wait_for_download(
    call: Call, filename: Text | None = None, *, url: Text | None = None, reveal: bool = False
) -> Json:
    """Wait for a download to finish, and give its path. One begun since your last action counts.

    filename: Part of the file's name, or a glob with `*`.
    url: Part of its URL, or a glob with `*`.

    $ bh wait-for-download '*.csv'
    """
    tab, downloads = await call.tab(), (await call.browser()).downloads
    found = await first(
        call,
        tab,
        "matching download began",
        lambda mark: [d for d in downloads.since(tab, 0) if d.mark > mark or d.state == "inProgress"],
        lambda download: urls.matches(filename or "", download.name) and urls.matches(url or "", download.url),
        lambda download: download.name,
    )
    unfinished = f"{found.name} is still downloading after {call.timeout:g} s."
    call.on_timeout = lambda: Error("wait_timeout", unfinished, "Repeat this call.")
    await tab.until(lambda: found.state != "inProgress")
    return _matched(found.describe(), reveal) | {"path": found.require_saved()}
