"""Waiting until a page has answered: its navigation, its requests, its timers, and then a quiet DOM."""

from contextlib import suppress
from dataclasses import dataclass

import trio

from bh_daemon.browser.events import next_mark
from bh_daemon.browser.frames import Document, DocumentGone
from bh_daemon.browser.sight import Sight, adopt_closed_roots, ask_suspects, look
from bh_daemon.browser.tab import MARGIN_SECONDS, Tab
from bh_daemon.cdp.connection import Json, Reply, SessionLost

BOUND_SECONDS = 3.0
_PARSE_SECONDS = 5.0
_START_UP_SECONDS = 15.0
_MAX_DOCUMENTS = 10  # a page that reloads itself for ever
# A cancelled timer looks like one that is yet to run, so this is as long as a debounce can be.
_TIMER_SECONDS = 1.1
_LOAD_TIMER_SECONDS = 0.25  # a full page sets long timers as it loads, for its own ends
_SOCKET_SECONDS = 1.0
_TICK_SECONDS = 0.25
_CALM_SECONDS = 0.05  # in which a quiet page is found to be so


@dataclass(frozen=True)
class Moment:
    """Just before an action. What begins after it is the page's answer."""

    mark: int
    timers_run: int

    @classmethod
    def now(cls, tab: Tab) -> Moment:
        return cls(next_mark(), tab.timers_run)


@dataclass
class Settled:
    busy: str | None = None  # with what the page was still busy at the bound; may hold a mark
    busy_in: Document | None = None
    sight: Sight | None = None  # if it came with the last answer
    field: Json | None = None
    expects_download: bool = False


async def arrive(tab: Tab) -> None:
    """Wait, for as long as the caller's deadline allows, for a document that is on its way."""
    loading = tab.loading
    await tab.until(lambda: not loading.intended_until, loading.intended_until)
    await tab.until(lambda: not tab.loading.pending)


async def settle(tab: Tab, since: Moment, deadline: float, *, looks: bool = False) -> Settled:
    """With `looks`, the page is walked in the same round trip as it is found quiet."""
    state = _Settling(tab, since, deadline - MARGIN_SECONDS, looks)
    while True:
        with suppress(DocumentGone, SessionLost):
            if await state.round():
                return state.result
        await trio.lowlevel.checkpoint()


class _Settling:
    def __init__(self, tab: Tab, since: Moment, latest: float, looks: bool) -> None:
        self.tab, self.mark, self.latest, self.looks = tab, since.mark, latest, looks
        self.result = Settled()
        self.document_mark = since.mark
        self.documents = 0
        self.timers_base, self.timers_set = since.timers_run, 0
        self.start()

    def start(self) -> None:
        self.timers_from = self.started = trio.current_time()
        self.progress = next_mark()
        self.bound = min(self.started + BOUND_SECONDS, self.latest)

    @property
    def leaving(self) -> bool:
        return bool(self.tab.loading.pending) or self.tab.loading.committed > self.document_mark

    def fetching(self) -> str | None:
        if requests := self.tab.traffic.awaited(self.mark):
            return f"{requests[0].method} {requests[0].url[:200]}"
        if self.documents and not self.tab.loading.loaded:
            slow = next((request.url for request in self.tab.traffic.open.values() if not request.streams), "")
            return f"loading {slow[:200]}".strip()
        return None

    async def meet_document(self) -> None:
        tab = self.tab
        waited = bool(tab.loading.pending)
        await arrive(tab)
        if tab.loading.committed > self.document_mark:
            self.document_mark, self.documents = tab.loading.committed, self.documents + 1
            self.timers_base = self.timers_set = 0
            patience = min(trio.current_time() + _PARSE_SECONDS, self.latest)
            if not await tab.until(lambda: tab.loading.parsed or self.leaving, patience):
                self.bound = patience
            elif self.documents <= _MAX_DOCUMENTS:
                self.start()
        elif waited:
            self.start()

    async def round(self) -> bool:
        """True when there is no more to wait for, or no more time."""
        tab, traffic = self.tab, self.tab.traffic
        await self.meet_document()
        if self.fetching():
            await tab.until(lambda: self.leaving or not self.fetching(), self.bound)
            self.timers_from = trio.current_time()
        if traffic.socket_sent > self.mark:
            patience = min(self.started + _SOCKET_SECONDS, self.bound)
            await tab.until(lambda: self.leaving or traffic.socket_heard > traffic.socket_sent, patience)
        if self.leaving:
            return False

        asked, all_had_run = next_mark(), tab.timers_run - self.timers_base >= self.timers_set > 0
        timers_set, fullness = await self.calm()
        await tab.until(lambda: not tab.loading.intended_until, tab.loading.intended_until)
        if self.leaving:
            return False
        now = trio.current_time()
        if all_had_run and timers_set > self.timers_set:  # one timer has set the next
            self.timers_from = now
        self.timers_set, timers_run = timers_set, tab.timers_run
        window = _LOAD_TIMER_SECONDS if self.documents and fullness == "full" else _TIMER_SECONDS
        timer_due = timers_set > timers_run - self.timers_base and now < self.timers_from + window
        if self.documents and fullness == "blank" and traffic.last_answer > self.progress:
            # An application whose parts are still coming in has yet to arrive, in all but name.
            self.progress = traffic.last_answer
            self.bound = min(now + BOUND_SECONDS, self.started + _START_UP_SECONDS, self.latest)
        if now >= self.bound:
            self.result.busy = self.fetching() or self.result.busy or ("a timer" if timer_due else None)
            return True
        if self.fetching() or traffic.last_answer > asked or traffic.socket_heard > asked:
            return False
        if traffic.socket_sent > asked and now < self.started + _SOCKET_SECONDS:
            return False
        if timer_due:
            quiet_since = next_mark()
            await tab.until(
                lambda: self.leaving or tab.timers_run != timers_run or traffic.last_change > quiet_since,
                min(self.timers_from + window, self.bound),
            )
        return not timer_due

    async def look_early(self, calm: Reply, gaps: bool) -> Sight | None:
        """Over a slow link, frames are walked without waiting to hear that the page is quiet, in case it is."""
        return None if await self.tab.answers(calm, _CALM_SECONDS) else await look(self.tab, gaps=gaps)

    async def calm(self) -> tuple[int, str]:
        """Ask the top frame, and any that the input reached. Gives their timers, and how full the page is."""
        tab, top = self.tab, await self.tab.top()
        now = trio.current_time()
        inner = [document for document in tab.frames.documents() if document is not top]
        alone = self.looks and not inner
        options = {
            # Between two ticks of an interval timer, a page is not yet quiet.
            "quiet": 1000 * _TICK_SECONDS if now - tab.last_tick < _TICK_SECONDS or tab.last_tick > self.started else 0,
            "limit": 1000 * max(self.bound - now, 0),
            "timersRun": tab.timers_run - self.timers_base if now < self.timers_from + _TIMER_SECONDS else None,
        }
        gaps = bool(self.documents) or tab.loading.moved > self.mark
        held = top.held
        replies = [top.post("settle", options | {"look": {"gaps": gaps, "held": held.serial} if alone else None})]
        replies += (
            [ask_suspects(top)] if alone else [each.post("settle", options | {"onlyIfTouched": True}) for each in inner]
        )
        try:
            early = await self.look_early(replies[0], gaps) if self.looks and inner else None
            reports = {top: await top.value(replies[0])}
            walk = reports[top]["sight"]
            if alone and await adopt_closed_roots(top, replies[1]):
                walk = None
            for document, reply in zip(inner, replies[1:], strict=False):
                with trio.move_on_at(max(self.bound, now) + MARGIN_SECONDS / 2), suppress(DocumentGone):
                    if report := await document.value(reply):
                        reports[document] = report
        finally:
            for reply in replies:
                reply.abandon()
        sight = early if all(report["took"] < 1000 * _CALM_SECONDS for report in reports.values()) else None
        if walk and len(tab.frames.documents()) == 1:
            sight = Sight.of(top, walk, held)
        busy_in = next((document for document, report in reports.items() if report["busy"]), None)
        self.result = Settled(
            busy=reports[busy_in]["busy"] if busy_in else None,
            busy_in=busy_in,
            sight=sight,
            field=next((report["field"] for report in reports.values() if report["field"]), None),
            expects_download=any(report["download"] for report in reports.values()),
        )
        return sum(report["timers"] for report in reports.values()), reports[top]["fullness"]
