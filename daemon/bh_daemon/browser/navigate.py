"""Sending a tab to a URL, and the ways to say when it has got there."""

from dataclasses import dataclass

import trio

from bh_client.errors import Error
from bh_daemon.browser import selectors
from bh_daemon.browser.events import next_mark
from bh_daemon.browser.loading import network_error
from bh_daemon.browser.locate import Search
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.settle import arrive
from bh_daemon.browser.tab import MARGIN_SECONDS, Tab
from bh_daemon.browser.traffic import Request

# The server did answer: with a file, with no content, or with an error status and no page.
_ANSWERED = ("ERR_ABORTED", "ERR_HTTP_RESPONSE_CODE_FAILURE", "ERR_INVALID_AUTH_CREDENTIALS")


async def navigate(tab: Tab, url: str) -> bool:
    """Returns when the new document has begun to arrive. True if the URL is a download instead."""
    # A new session's set-up must not miss the request, and can crash a renderer that it reaches in mid-navigation.
    # A page that is silent may be stuck for good; a blank one is only starting, which is slow on a busy machine.
    if not (tab.trouble or tab.loading.pending):
        patience = 20 if tab.loading.url in ("about:blank", "") and not tab.has_answered else 2
        await tab.until(lambda: tab.frames.top.document, trio.current_time() + patience)
    mark = next_mark()
    try:
        result = await tab.session.post("Page.navigate", {"url": url})
    except trio.Cancelled:
        if not tab.dialog:
            tab.session.notify("Page.stopLoading")  # or the tab would answer nothing until the site does
        raise
    if (reason := result.get("errorText")) and not reason.endswith(_ANSWERED):
        await tab.until(lambda: tab.loading.committed > mark, trio.current_time() + 1)  # the error page
        raise network_error(reason, url)
    if reason and reason.endswith("ERR_ABORTED") and not result.get("isDownload"):
        await _require_answer(tab, url, mark)
    if not reason:
        await tab.until(lambda: tab.loading.navigated_since(mark))
    return bool(result.get("isDownload"))


async def _require_answer(tab: Tab, url: str, mark: int) -> None:
    """A 204 ends a navigation in the same way as the user's Stop button, or as another navigation does."""

    def answered() -> bool:
        return any(each.status for each in tab.traffic.since(mark) if each.type == "Document" and each.failure)

    if not await tab.until(answered, trio.current_time() + 0.5):
        raise Error("target_unreachable", f"The way to {url[:300]} was cut off, by the page or the user.", "Repeat it.")


def main_request(tab: Tab, mark: int) -> Request | None:
    """The top frame's last request for a document since `mark`."""
    top = tab.frames.top.id
    documents = [each for each in tab.traffic.since(mark) if each.type == "Document" and each.frame_id == top]
    return documents[-1] if documents else None


async def network_idle(tab: Tab, seconds: float) -> None:
    traffic = tab.traffic

    def busy() -> bool:
        will_end = any(not each.streams and each.type != "Media" for each in traffic.open.values())
        return will_end or bool(tab.loading.pending)

    while True:
        await tab.until(lambda: not busy())
        mark = next_mark()
        if not await tab.until(lambda: traffic.last_change > mark, trio.current_time() + seconds):  # noqa: B023
            return


@dataclass(frozen=True)
class Wait:
    kind: str = "auto"
    value: str = ""

    @classmethod
    def parse(cls, text: str) -> Wait:
        kind, colon, value = text.strip().partition(":")
        kind = kind.lower()
        is_pause = kind == "ms" and value.strip().isdecimal() and len(value) < 9
        is_state = kind in ("auto", "load", "idle") and not colon
        if kind in ("selector", "selector-visible") and colon:
            selectors.parse(value)
        elif not (is_pause or is_state):
            hint = "Use auto, load, idle, ms:N, selector:CSS or selector-visible:CSS."
            raise Error("invalid_argument", f"{text[:100]!r} is not a way to wait.", hint)
        return cls(kind, value)

    @property
    def selector(self) -> str | None:
        return self.value if self.kind.startswith("selector") else None

    async def satisfy(self, tab: Tab, seats: Seats, deadline: float) -> None:
        """All but `auto`, which is `settle`."""
        await arrive(tab)
        if self.selector:
            search = Search(tab, seats, self.selector)
            await search.until_present(deadline - MARGIN_SECONDS, visible=self.kind == "selector-visible")
        elif self.kind != "auto":
            await tab.until(lambda: tab.loading.parsed if self.kind == "ms" else tab.loading.loaded)
            if self.kind == "idle":
                await network_idle(tab, 0.5)
            elif self.kind == "ms":
                await trio.sleep(int(self.value) / 1000)
