"""Finding the one element that a selector means, in whichever frame, and a point at which input reaches it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
lazy from difflib import SequenceMatcher

import trio

from bh_client.errors import Error
from bh_daemon.browser import refs, selectors
from bh_daemon.browser.frames import Document, DocumentGone
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json

FIND_SECONDS = 5
_FRAME_SECONDS = 1
_CODES = {"disabled": "element_disabled", "covered": "element_obscured", "moving": "element_obscured"}
_STATES = {
    "disabled": "is disabled",
    "hidden": "is not visible",
    "moving": "keeps moving",
    "outside": "cannot be scrolled into view",
    "option": "is in a closed list",
}
_HINTS = {
    "hidden": "Open or hover over the menu, tab or section that holds it.",
    "moving": "Wait for it to stop, or use `bh press-key Enter --selector`.",
    "option": "Use `bh select-option` on its select.",
}


@dataclass
class Target:
    selector: str
    document: Document
    node: int
    found: Json  # all that js/aim.js says of it

    @property
    def about(self) -> Json:
        """Its role, name, context, css and whether it is secret."""
        about: Json = self.found["about"]
        return about

    @property
    def point(self) -> tuple[float, float]:
        return self.found["x"], self.found["y"]

    async def call(self, name: str, *args: Any) -> Any:
        return await self.document.call(name, self.node, *args)


class Search:
    """One selector on one tab. Between tries it remembers what was in the way, for the error."""

    def __init__(self, tab: Tab, seats: Seats, selector: str, **hints: Any) -> None:
        self.tab = tab
        self.selector = selector
        self.query = selectors.parse(selector) | hints
        self.node: tuple[Document, int] | None = None  # set to aim at a node that is already known
        self.obstacle: Error | None = None
        self._seats = seats
        self._has_failed = False  # a try of the present wait

    async def matches(self, want: Json | None = None) -> list[tuple[Document, Json]]:
        """The frames that have the best matches, and each one's answer."""
        top = await self.tab.top()
        query, documents = self.query, self.tab.frames.documents()
        if self.node or query["kind"] == "ref":
            document, node = self.node or refs.resolve(self.tab, query["value"])
            query, documents = {"kind": "node", "value": node}, [document]
        elif query["kind"] == "xpath":
            documents = [top]
        alone = len(documents) == 1
        # Most frames are adverts, so the top document aims at once, which saves a round trip.
        query = query | {"ifBest": not alone}
        replies = [(each, each.post("locate", query, want if alone or each is top else None)) for each in documents]
        answers = []
        try:
            give_up = float("inf")
            for document, reply in replies:
                with trio.move_on_at(give_up), suppress(*(() if document is top or alone else (DocumentGone,))):
                    answer = await document.value(reply)
                    if answer["count"] and answer["visible"] and not alone:
                        answer["visible"] = await _frame_shows(document)
                    answers.append((document, answer))
                give_up = min(give_up, trio.current_time() + _FRAME_SECONDS)
        finally:
            for _, reply in replies:
                reply.abandon()
        if self.query["kind"] == "ref" and not self.node and not answers[0][1]["count"]:
            raise refs.stale(self.tab, self.query["value"])
        ranked = [
            ((not answer["visible"], answer["rank"]), document, answer)
            for document, answer in answers
            if answer["count"]
        ]
        best = min((rank for rank, _, _ in ranked), default=None)
        return [(document, answer) for rank, document, answer in ranked if rank == best]

    async def once(self, want: Json) -> Target | None:
        found = await self.matches(want)
        if not found:
            self.obstacle = None
            return None
        document, answer = found[0]
        if (count := sum(each["count"] for _, each in found)) > 1:
            if answer["visible"] or not want.get("point") or want.get("orHidden") == "file":
                raise await self._ambiguous(found, count)
            self.obstacle = Error(
                "element_not_found", f"{count} elements match {self.selector!r}, but none is visible."
            )
            return None
        if "about" not in answer:
            wanted = {"first": want.get("first"), "field": True} if answer.get("grouped") else want
            aimed = await document.call("locate", {"kind": "node", "value": answer["node"]}, wanted)
            answer |= aimed | {"loose": answer["loose"]}
            if not answer["count"]:
                self.obstacle = None
                return None
        inner = document
        while "x" in answer and "wait" not in answer and inner.frame.parent:
            inner, frame = await inner.frame.find_owner()
            answer |= await inner.call("outOfFrame", frame, answer["x"], answer["y"], answer["scrolled"])
        if state := answer.get("wait"):
            mark = refs.render(self._seats, answer["about"]["mark"], document)
            cover = refs.render(self._seats, answer.get("cover") or "", inner)
            message = f"{mark} {_STATES.get(state) or f'is covered by {cover}'}."
            self.obstacle = Error(_CODES.get(state, "element_not_found"), message, _HINTS.get(state))
            want["careful"] = want.get("careful") or inner is not document  # centring may clear an outer cover
            return None
        return Target(self.selector, document, answer["node"], answer)

    async def until_found(self, deadline: float, want: Json) -> Target:
        if target := await self._keep_trying(lambda: self.once(want), deadline, longest_pause=0.1):
            return target
        raise self.obstacle or await self.miss("element_not_found")

    async def until_present(self, deadline: float, *, visible: bool, gone: bool = False) -> bool:
        """Whether it had to wait."""

        async def is_as_wanted() -> bool:
            try:
                return any(answer["visible"] or not (visible or gone) for _, answer in await self.matches()) != gone
            except Error as error:
                if gone and error.code == "stale_ref":
                    return True
                raise

        if await self._keep_trying(is_as_wanted, deadline, longest_pause=0.03):
            return self._has_failed
        if gone:
            raise Error("wait_timeout", f"{self.selector!r} is still on {self.tab.loading.url[:300]}.")
        raise await self.miss("wait_selector_unmatched", "visible " if visible else "")

    async def _keep_trying[T](
        self, attempt: Callable[[], Awaitable[T]], deadline: float, longest_pause: float
    ) -> T | None:
        pause, self._has_failed = 0.01, False
        try:
            while True:
                with suppress(DocumentGone):
                    if found := await attempt():
                        return found
                self._has_failed = True
                if trio.current_time() + pause >= deadline:
                    return None
                await trio.sleep(pause)
                pause = min(pause * 2, longest_pause)
        except trio.Cancelled:
            # On a slow link the last try outlasts the call itself. What the earlier ones found still holds.
            if not self._has_failed or trio.current_time() < deadline or self.tab.dialog or self.tab.trouble:
                raise
            with trio.CancelScope(shield=True):
                if fault := await self.tab.why_silent():
                    raise fault from None
            return None

    async def _ambiguous(self, found: list[tuple[Document, Json]], count: int) -> Error:
        listed = []
        for document, answer in found:
            if "listed" not in answer:
                lone = await document.call("locate", {"kind": "node", "value": answer["node"]}, {})
                answer["listed"] = [lone["about"]["mark"] + (" in a frame" if document.frame.parent else "")]
            listed += [refs.render(self._seats, mark, document) for mark in answer["listed"]]
        more = f"; and {count - len(listed[:10])} more" if count > len(listed[:10]) else ""
        return Error(
            "ambiguous_target", f"{count} elements match {self.selector[:200]!r}: {'; '.join(listed[:10])}{more}."
        )

    async def miss(self, code: str, state: str = "") -> Error:
        message = f"Nothing {state}matches {self.selector[:200]!r} on {self.tab.loading.url[:300]}."
        sought = str(self.query.get("name") or self.query["value"]).lower()[:100]
        # There may be no time left in the call, and a miss is not to be reported as a slow site.
        with trio.move_on_after(0.5, shield=True), suppress(Error):
            top = await self.tab.top()
            likeness = SequenceMatcher(None, "", sought)
            scored = []
            for mark, *names in await top.call("candidates"):
                for name in filter(None, names):
                    likeness.set_seq1(name.lower())
                    if likeness.real_quick_ratio() > 0.4 and likeness.quick_ratio() > 0.4:
                        scored.append((-likeness.ratio(), mark))
            if nearest := list(dict.fromkeys(mark for score, mark in sorted(scored) if score < -0.4))[:3]:
                message += f" Nearest: {refs.render(self._seats, '; '.join(nearest), top)}."
        return Error(code, message)


async def _frame_shows(document: Document) -> bool:
    while document.frame.parent:
        document, frame = await document.frame.find_owner()
        if not (await document.call("locate", {"kind": "node", "value": frame}, None))["visible"]:
            return False
    return True
