"""One call of an operation: who makes it, by when, and on which tab."""

import math
import re
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

import trio

from bh_client.errors import Error
from bh_daemon import folders, masking
from bh_daemon.browser.browser import Browser, is_tab, opening_a_tab
from bh_daemon.browser.events import next_mark
from bh_daemon.browser.link import CONNECT_SECONDS
from bh_daemon.browser.seats import UNNAMED
from bh_daemon.browser.tab import MARGIN_SECONDS, Tab
from bh_daemon.browser.targets import tab_gone
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.registry import Common, Operation
from bh_daemon.ops.state import Daemon
lazy from bh_daemon.browser.locate import Target

_TARGET_ID = re.compile(r"[0-9A-Fa-f]{32}")
FIRST_ANSWER_SECONDS = 3
_PLAIN_PAGES = ("http", "file:", "data:", "blob:", "about:blank")


class Peer(Protocol):
    """The caller's end of the socket."""

    def has_left(self) -> bool: ...

    async def send(self, line: bytes) -> None: ...


class Call:
    def __init__(self, daemon: Daemon, op: Operation, common: Common, env: Mapping[str, str], peer: Peer) -> None:
        self.daemon = daemon
        self.op = op
        self.env = env  # the caller's variables, as `bh_client.wire.FORWARDED` lists them
        self.seat = common.tab or env.get("BH_TAB") or UNNAMED
        self.timeout_given = common.timeout
        self.timeout = common.timeout or op.timeout
        self.scope = trio.CancelScope(deadline=trio.current_time() + self.timeout)
        self.on_timeout: Callable[[], Error] | None = None  # says what was being waited for
        self.on_gone: Callable[[], None] | None = None  # set when the tab's closing is no failure
        self.targets: list[Target] = []  # the elements acted on
        self.began = (0, "")  # the mark, and the page's URL, when it took its tab
        self.interruption: Error | None = None
        self.committed = False
        self.failed = False  # of a stream: some item was a failure
        self.driven: Tab | None = None
        self.emit: Callable[[str, Any], Awaitable[None]]  # ("item" or "progress", value), for streams
        self._peer = peer

    @property
    def deadline(self) -> float:
        return self.scope.deadline

    def within(self, seconds: float) -> float:
        """The end of a wait of that long, or sooner, so that there is time left to report in."""
        return min(trio.current_time() + seconds, self.deadline - min(MARGIN_SECONDS, self.timeout / 4))

    def give_up_at(self, usual_seconds: float = math.inf) -> float:
        """The same for a wait that the caller's own `timeout` lengthens."""
        return self.within(math.inf if self.timeout_given else usual_seconds)

    def commit(self) -> None:
        """Call before anything that must not happen twice, or for a caller who has given up."""
        if not self.committed and self._peer.has_left():
            raise Error("daemon_died", "The caller hung up.")
        self.committed = True

    def output_path(self, chosen: Path | None, folder: str, suffix: str) -> Path:
        return chosen or folders.scratch(self.env, folder) / folders.fresh_name(suffix)

    async def browser(self) -> Browser:
        link = self.daemon.link
        self.daemon.check_endpoint(self.env)
        if link.browser is not None and not link.browser.connection.closed:
            return link.browser
        _ = self.daemon.seats  # an unusable BH_TMP_DIR must fail now, and not after the user has clicked Allow
        if self.timeout_given is None:
            self.scope.deadline = trio.current_time() + CONNECT_SECONDS
        earlier, self.on_timeout = self.on_timeout, link.why_waiting
        browser = await link.connect(patient=self.timeout_given is not None)
        self.on_timeout = earlier
        if self.timeout_given is None:
            self.scope.deadline = trio.current_time() + self.timeout
        self.daemon.check_endpoint(self.env)  # another caller may have named a browser meanwhile
        return browser

    @property
    def pinned(self) -> str | None:
        """The target id, if `tab` is one rather than a name."""
        return self.seat.upper() if _TARGET_ID.fullmatch(self.seat) else None

    @property
    def current(self) -> str | None:
        return self.pinned or self.daemon.seats.current(self.seat)

    async def target_id(self, *, own: bool = False) -> str:
        """The caller's tab, without attaching. With `own`, a gone or borrowed one is replaced."""
        browser, seats = await self.browser(), self.daemon.seats

        def needs_one() -> bool:
            unfit = own and not self.pinned and (self.current not in browser.targets or seats.borrows(self.seat))
            return self.current is None or unfit

        if needs_one():
            async with self.daemon.seat_locks.setdefault(self.seat, trio.Lock()):
                if needs_one() and (own or not await self.borrow()):
                    await self.open_tab()
        assert self.current is not None
        if self.current not in browser.targets:
            raise tab_gone(self.current)
        return self.current

    async def borrow(self) -> bool:
        """Take the tab that the user is looking at, if this caller may."""
        browser, seats = await self.browser(), self.daemon.seats
        if self.seat != UNNAMED or self.daemon.name != "default":
            return False
        free = [
            id
            for id, info in browser.targets.items()
            if is_tab(info) and info["url"].startswith(_PLAIN_PAGES) and not seats.owner(id)
        ]
        front = [id for id in await browser.front_tabs() if id in free] if len(free) > 1 else []
        ranked = sorted(front + free, key=lambda id: browser.targets.get(id, {}).get("url") == "about:blank")
        if ranked:
            seats.borrow(ranked[0])
        return bool(ranked)

    async def open_tab(self, *, isolated: bool = False) -> Tab:
        browser = await self.browser()
        with opening_a_tab():
            context = await browser.new_context() if isolated else None
            tab = await browser.open_tab(context)
            self.daemon.seats.hold(UNNAMED if self.pinned else self.seat, tab.id, context)
            return tab

    async def tab(self, *, own: bool = False, even_crashed: bool = False) -> Tab:
        target_id = await self.target_id(own=own)
        return await self.drive((await self.browser()).tab(target_id), even_crashed=even_crashed)

    async def drive(self, tab: Tab, *, even_crashed: bool = False) -> Tab:
        """Attach to a tab for the rest of this call, which then ends as soon as the tab is in trouble."""
        self.let_go()
        self.driven, tab.last_used = tab, trio.current_time()
        tab.watchers.add(self._interrupt)
        await tab.attach()
        self.began = self.began if self.committed and self.began[0] else (next_mark(), tab.loading.url)
        if tab.trouble and not (even_crashed and tab.trouble.code == "tab_crashed"):
            raise tab.trouble
        if tab.dialog and not self.op.during_dialog:
            raise tab.dialog_error()
        tab.keep_awake(True)
        if not (tab.has_answered or even_crashed):
            await self._await_first_answer(tab)
        if self.op.acts and (browser := self.daemon.link.browser) and browser.headed:
            browser.focus.note()
        return tab

    async def _await_first_answer(self, tab: Tab) -> None:
        """Chrome does not report a dialog that opened before we attached. The only sign is silence."""
        hasty = self.timeout_given is None and tab.loading.url != "about:blank"
        give_up = trio.current_time() + FIRST_ANSWER_SECONDS if hasty else float("inf")
        if not await tab.shows_life(give_up):
            raise tab.silence_error()

    def let_go(self) -> None:
        if self.driven is not None:
            self.driven.watchers.discard(self._interrupt)
            self.driven.last_used = trio.current_time()

    def _interrupt(self, error: Error) -> None:
        if error.code == "tab_gone" and self.on_gone:
            self.on_gone()
        elif error.code != "dialog_open" or not (self.op.during_dialog or self.op.acts):  # an action reports it
            self.interruption = error
            self.scope.cancel()

    def describe_tab(self, info: Json) -> Json:
        id = info["targetId"]
        owner = self.daemon.seats.owner(id)
        return {
            "target_id": id,
            "targetId": id,
            "title": masking.mask(info["title"][:300]),  # a page with no title goes by its URL
            "url": masking.shown_url(info["url"]),
            "current": id == self.current,
            "owner": "default" if owner == UNNAMED else owner,
        }
