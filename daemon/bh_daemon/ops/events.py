"""The DevTools protocol's own events: waiting for one, streaming them, and draining those kept."""

import heapq
from fnmatch import fnmatchcase
from typing import Any

import msgspec
import trio

from bh_client.errors import Error
from bh_daemon import bounded, masking, urls
from bh_daemon.browser.events import Event, EventLog, next_mark
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.call import Call
from bh_daemon.ops.dispatch import Streamed
from bh_daemon.ops.happenings import first
from bh_daemon.ops.registry import Count, Text, family
from bh_daemon.ops.state import Daemon

operation = family("Waiting", page=True, during_dialog=True)

_MAX_PLACES = 2000


class Filter(msgspec.Struct, forbid_unknown_fields=True):
    method: str = "*"
    params: dict[str, Any] = {}
    session_id: str | None = None

    @classmethod
    def of(cls, given: str | Json | None) -> Filter:
        try:
            found = cls(given) if isinstance(given, str) else msgspec.convert(given or {}, cls)
        except msgspec.ValidationError as exc:
            hint = 'Give an event\'s name, a glob such as Network.*, or {"method", "params", "session_id"}.'
            raise Error("invalid_argument", f"filter: {exc}.", hint) from None
        name = found.method.strip().rstrip(".").lower()
        found.method = name if "." in name else f"*{name}*"
        return found

    def passes(self, event: Event) -> bool:
        if not fnmatchcase(event.method.lower(), self.method):
            return False
        if not (self.params or self.session_id):
            return True
        whole = event.describe()
        return self.session_id in (None, whole["session_id"]) and _holds(whole["params"], self.params)


def _holds(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(_holds(value.get(key), part) for key, part in wanted.items())
    if isinstance(wanted, list):
        return isinstance(value, list) and all(any(_holds(item, part) for item in value) for part in wanted)
    if isinstance(wanted, str) and isinstance(value, str):
        return urls.matches(wanted, value)
    return bool(value == wanted)


def _shown(event: Event, reveal: bool) -> Json:
    whole = event.describe()
    if not reveal:
        params = whole["params"]
        if event.method.startswith(("Network.", "Fetch.")):  # the body again, in base64, which masking cannot read
            params.get("request", {}).pop("postDataEntries", None)
        own = {"sessionId": params["sessionId"]} if "sessionId" in params else {}  # CDP's, and no site's secret
        whole["params"] = masking.mask(params) | own
    return whole


def _since(logs: list[EventLog], mark: int) -> list[Event]:
    return list(heapq.merge(*(log.since(mark) for log in logs)))


@operation()
async def wait_for_event(
    call: Call, filter: Text | dict[str, Any] | None = None, *, method: Text | None = None, reveal: bool = False
) -> Json:
    """Wait for a DevTools event of this tab or of the browser. One since your last action counts.

    The Page, Runtime, Network, Log and Target domains are on. Enable any other with `cdp-raw`.

    method: The event's name; short for a filter of that alone.

    $ bh wait-for-event Page.loadEventFired
    """
    if method and filter:
        raise Error("invalid_argument", "Give `filter` or `method`, not both.", call.op.usage_hint)
    wanted, tab = Filter.of(filter or method), await call.tab()
    logs = [tab.events, (await call.browser()).events]
    found = await first(
        call, tab, "matching event", lambda mark: _since(logs, mark), wanted.passes, lambda event: event.method
    )
    return {"matched": True, "event": _shown(found, reveal)}


@operation(timeout=60)
async def watch_events(
    call: Call, filter: Text | dict[str, Any] | None = None, *, max_events: Count | None = None, reveal: bool = False
) -> Streamed:
    """Print DevTools events as JSON lines, from your last action on, until `max_events` or `timeout`.

    If you read too slowly to keep up, a line with the method `bh.eventsDropped` marks the gap.

    max_events: Stop after this many.

    $ bh watch-events 'Network.*' --max-events 5 --timeout 10
    """
    wanted, tab, browser = Filter.of(filter), await call.tab(), await call.browser()
    logs = [tab.events, browser.events]
    mark, began, sent = tab.last_action.get(call.seat, 0), next_mark(), 0
    end, call.scope.deadline = call.deadline, call.deadline + 5  # its time running out is no failure
    while trio.current_time() < end:
        lost = [domain for log in logs for domain, last in log.dropped.items() if last > max(mark, began)]
        events, mark = _since(logs, mark), next_mark()
        if lost:
            await call.emit("item", {"method": "bh.eventsDropped", "params": {"domains": lost}, "session_id": None})
        for event in events:
            if wanted.passes(event):
                await call.emit("item", _shown(event, reveal))
                if (sent := sent + 1) == max_events:
                    return Streamed()
        if not events:
            with trio.move_on_at(end):
                await (browser.next_event() if tab.sessions else tab.attach())
    return Streamed()


def _places(daemon: Daemon) -> dict[tuple[str, str], int]:
    """How far each caller has drained, for each filter."""
    return {}


@operation()
async def drain_events(
    call: Call, filter: Text | dict[str, Any] | None = None, *, max_events: Count | None = None, reveal: bool = False
) -> list[Json]:
    """Give the DevTools events since your last drain with the same filter, oldest first.

    Each domain keeps up to 1,000 events, within 1 MiB. Draining takes nothing from waiters or other callers.

    max_events: Give this many at most, and leave the rest for the next drain.

    $ bh drain-events Page.frameNavigated
    """
    wanted, logs = Filter.of(filter), [(await call.browser()).events]
    try:
        logs.append((await call.tab(even_crashed=True)).events)
    except Error as error:
        if error.code != "tab_gone":  # the browser's events tell of that
            raise
    places, key = call.daemon.part(_places), (call.seat, repr(wanted))
    events = [event for event in _since(logs, places.get(key, 0)) if wanted.passes(event)][:max_events]
    if events:
        bounded.put(places, key, events[-1].mark, _MAX_PLACES)
    return [_shown(event, reveal) for event in events]
