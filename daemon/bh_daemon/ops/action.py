"""What every action shares: the tab's lock, finding its target, and then waiting for the page's answer."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from typing import Any

import trio

from bh_client.errors import Error
from bh_daemon import masking
from bh_daemon.browser import printing, refs, scripts, selectors
from bh_daemon.browser.events import next_mark
from bh_daemon.browser.frames import Document, DocumentGone, Session
from bh_daemon.browser.locate import FIND_SECONDS, Search, Target
from bh_daemon.browser.settle import Moment, Settled, settle
from bh_daemon.browser.sight import look
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json
from bh_daemon.ops import effects, site_notes
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import family

operation = family("Acting", page=True, acts=True, agent=True, timeout=30)

_WAIT_SECONDS = 15
_STALL_SECONDS = 3


class Action:
    def __init__(self, call: Call, tab: Tab, *, settles: bool) -> None:
        self.call = call
        self.tab = tab
        self.seats = call.daemon.seats
        self.settles = settles
        self.since = Moment.now(tab)
        self.effects: Json = {}
        self.settled = Settled()
        self.complete = False  # a dialog from now on is the action's outcome, and does not cut it short
        self.chooser: tuple[Session, Json] | None = None  # the file chooser that the page asked for
        self.shows: effects.Shows = "changes"
        self.scope = trio.CancelScope()  # cancelled when the page can say no more
        self.stalled = False
        self._popup_watch: trio.CancelScope | None = None
        self._began = False
        self.evaded: Error | None = None
        self.press: str | None = None  # what js/guard.js last said of a press

    def begin(self, *, last: bool = True) -> None:
        """Call just before sending input. `last` is False if more must follow for the action to be whole."""
        self.call.commit()
        self.complete = last
        if not self._began:
            self._began, self.since = True, Moment.now(self.tab)
            self.tab.last_action[self.call.seat] = self.since.mark

    async def begin_untargeted(self, *, last: bool = True) -> None:
        """`begin`, for input that has had no `target`."""
        await (await self.tab.top()).call("arm")
        self.begin(last=last)

    async def note_focus(self) -> Target | None:
        """Record the element that keys will go to: a skill must know if that is a password field."""
        search = self.search(":focus:not(iframe)", kind="focus")
        if target := await search.once({}):
            self.call.targets.append(target)
        return target

    @property
    def find_by(self) -> float:
        return self.call.give_up_at(FIND_SECONDS)

    def search(
        self, selector: str, node: tuple[Document, int] | None = None, *, acting: bool = True, **hints: Any
    ) -> Search:
        search = Search(self.tab, self.seats, selector, acting=acting, **hints)
        search.node = node
        return search

    async def target(self, sought: str | Search, **want: Any) -> Target:
        """Wait until the element is as `want` (see js/aim.js) asks; by default, ready for a click."""
        search = self.search(sought) if isinstance(sought, str) else sought
        want = {"enabled": True, "point": True, "first": not self._began} | want
        self.call.on_timeout = lambda: (
            self.evaded or Error("element_not_found", f"{search.selector!r} was not found in time.")
        )
        target = await search.until_found(self.find_by, want)
        self.call.on_timeout = None
        if not any(each.selector == target.selector for each in self.call.targets):
            self.call.targets.append(target)
        if target.found["loose"]:
            self.effects["matched"] = masking.mask(self.name(target))
        return target

    def again(self, target: Target, node: int | None = None) -> Search:
        return self.search(target.selector, (target.document, node or target.node))

    def name(self, target: Target) -> str:
        return refs.render(self.seats, target.about["mark"], target.document)

    def listen(self, session: Session, method: str, params: Json) -> None:
        if method == "Runtime.bindingCalled" and params["name"] == scripts.BINDING:
            if params["payload"] in ("pressed", "landed", "missed"):
                self.press = params["payload"]
                if self.press == "landed" and self.complete:  # its window may close before Chrome confirms it
                    self.call.on_gone = self.scope.cancel
            elif params["payload"] == "print" and (browser := self.call.daemon.link.browser):
                self.effects["note"] = "The page asked to print: `bh print-pdf` saves it."
                browser.nursery.start_soon(printing.cancel_preview, browser, set(browser.targets))
        elif method == "Page.fileChooserOpened":
            self.chooser = session, params
        elif method == "Page.windowOpen" and self._popup_watch is None and (browser := self.call.daemon.link.browser):
            self._popup_watch = trio.CancelScope()
            browser.nursery.start_soon(self._end_if_stalled, self._popup_watch)

    async def _end_if_stalled(self, watch: trio.CancelScope) -> None:
        """A popup may share the page's process. Its dialog then stops both, and we hear nothing of it."""
        with watch, suppress(Error):
            while not self.scope.cancel_called:
                await trio.sleep(_STALL_SECONDS / 4)
                with trio.move_on_after(_STALL_SECONDS) as probe:
                    await self.tab.session.post("Runtime.evaluate", {"expression": "0"})
                if probe.cancelled_caught and self.complete and not self.tab.loading.pending:
                    self.stalled = True
                    self.effects["busy"] = (
                        "perhaps a dialog in the new tab: `switch-tab` there, and `handle-dialog dismiss`"
                    )
                    self.scope.cancel()

    async def prepare(self, wait_for: str | None, *, navigates: bool) -> None:
        tab = self.tab
        if wait_for is not None:
            await self.check_selector(wait_for)
        if navigates:
            if tab.frames.top.document and not tab.dialog:  # the document may stay, as for a #hash
                tab.frames.top.document.notify("arm")
            return
        top = await tab.top()
        seen = tab.last_seen.get(self.call.seat)
        if self.settles and (seen is None or seen.document is not top):
            effects.remember(self.call, tab, await look(tab, gaps=False))
        for document in tab.frames.documents() if len(tab.frames.documents()) > 1 else ():
            document.notify("arm")

    async def check_selector(self, selector: str) -> None:
        """So that a mistyped wait is refused before the action, not after it."""
        query = selectors.parse(selector)
        if not (self.tab.dialog or self.tab.trouble or self.tab.loading.pending):
            with suppress(DocumentGone):
                await (await self.tab.top()).call("checkSelector", query)

    async def conclude(self, wait_for: str | None) -> None:
        call, tab = self.call, self.tab
        if self.settles:
            self.settled = await settle(tab, self.since, call.deadline, looks=True)
        if wait_for is not None:
            give_up = call.give_up_at(_WAIT_SECONDS)
            try:
                waited = await self.search(wait_for, acting=False).until_present(give_up, visible=True)
            except Error as error:
                raise Error(error.code, f"The {call.op.command} was done. {error.message}", error.hint) from None
            if waited and self.settles:
                self.settled = await settle(tab, replace(self.since, mark=next_mark()), call.deadline, looks=True)
        if self.settles:
            self.effects = await effects.seen(call, tab, self.since.mark, self.settled, self.shows) | self.effects

    @contextmanager
    def _watching(self) -> Iterator[None]:
        tab = self.tab
        tab.listeners.append(self.listen)
        # The system's own chooser would open on the user's screen, where no caller can answer it.
        for session in tab.sessions.values():
            session.notify("Page.setInterceptFileChooserDialog", {"enabled": True})
        try:
            yield
        finally:
            tab.listeners.remove(self.listen)
            if self._popup_watch:
                self._popup_watch.cancel()
            for session in tab.sessions.values():
                session.notify("Page.setInterceptFileChooserDialog", {"enabled": False})
            for document in tab.frames.documents():
                document.notify("disarm")


@asynccontextmanager
async def acting(
    call: Call, settle: bool, wait_for: str | None, *, tab: Tab | None = None, navigates: bool = False
) -> AsyncIterator[Action]:
    """The block sends the input. After it, `effects` is whole."""
    tab = tab or await call.tab()
    async with tab.lock:
        if tab.dialog and not call.op.during_dialog:
            raise tab.dialog_error()
        action = Action(call, tab, settles=settle)
        with action._watching(), tab.until_dialog(even_open=False) as scope:
            action.scope = scope
            await action.prepare(wait_for, navigates=navigates)
            yield action
            action.complete = True
            call.on_gone = scope.cancel  # a window that closes itself has answered too
            await action.conclude(wait_for)
        if scope.cancelled_caught and not action.complete and tab.dialog:
            done = f"{call.op.command} was cut short. " if call.committed else ""
            raise Error("dialog_open", done + tab.dialog_error().message, dialog=tab.dialog)
        action.effects = effects.known(call, tab, action.since.mark) | action.effects
        if "view" in action.effects:
            action.effects |= await site_notes.for_page(call, tab)
        if call.on_gone is not None and tab.trouble and tab.trouble.code == "tab_gone":
            action.effects["closed"] = True
        if action.chooser and call.op.command != "upload-file":
            action.effects["note"] = "The page asked for a file: use `bh upload-file` on this control."
