"""A connected browser: all of its targets, and the few tabs among them that are being driven."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import trio

from bh_client.errors import Error
from bh_daemon.browser import retention
from bh_daemon.browser.downloads import Downloads
from bh_daemon.browser.events import EventLog
from bh_daemon.browser.focus import Focus, ask_tab_strip, in_front
from bh_daemon.browser.frames import Session
from bh_daemon.browser.tab import Tab
from bh_daemon.browser.targets import about_tab, tab_gone
from bh_daemon.cdp.connection import Connection, Json, Message, disconnected, gather
from bh_daemon.endpoints.discovery import Endpoint
from bh_daemon.endpoints.handshake import is_local

_IDLE_SECONDS = 60  # after which a driven tab may sleep like any other
_TIDY_SECONDS = 2
_PLACEHOLDER = "about:blank#bh"  # the front tab of an isolated window
_INTERNAL = (
    _PLACEHOLDER,
    "chrome://omnibox",
    "chrome-untrusted://",
    "devtools://",
    "chrome-extension://",
    "edge://omnibox",
)
_REPORT_DOWNLOADS = {"behavior": "default", "eventsEnabled": True}


def is_tab(info: Json) -> bool:
    internal = info["url"].startswith(_INTERNAL) or ".top-chrome/" in info["url"] or "subtype" in info
    return info["type"] == "page" and not internal


@contextmanager
def opening_a_tab(seconds: float = 30) -> Iterator[None]:
    """Shields the block, or a caller who gave up would leave behind a tab that nobody owns."""
    with trio.move_on_after(seconds, shield=True) as patience:
        yield
    if patience.cancelled_caught:
        raise Error("browser_disconnected", "The browser did not open a tab.")


class Browser:
    def __init__(self, connection: Connection, endpoint: Endpoint, nursery: trio.Nursery) -> None:
        self.connection = connection
        self.endpoint = endpoint
        self.is_local = is_local(endpoint)  # by its address: a tunnel or a container may still lie behind that
        self.nursery = nursery  # its tasks end with the connection
        self.version: Json = {}
        self.targets: dict[str, Json] = {}
        self.tabs: dict[str, Tab] = {}
        self.target_of_session: dict[str, str] = {}  # sessions that raw callers attached, too
        self.events = EventLog()  # those that belong to no driven tab
        self.focus = Focus(connection, nursery)
        self.downloads = Downloads(nursery, connection, is_local=self.is_local)
        # Where a tab's download goes; None if it is the user's own.
        self.download_folder: Callable[[Tab], Path | None] = lambda tab: None
        self.on_closed: Callable[[Json], None] = lambda info: None
        self._routes: dict[str, Tab] = {}
        self._opening: Tab | None = None
        self._dropped_tabs = False
        self._waiters = trio.lowlevel.ParkingLot()
        connection.on_event = self._apply

    async def start(self) -> None:
        self.connection.notify("Browser.setDownloadBehavior", _REPORT_DOWNLOADS)
        discover = self.connection.post("Target.setDiscoverTargets", {"discover": True})
        self.version, _ = await gather([self.connection.post("Browser.getVersion"), discover])
        self.nursery.start_soon(self._tidy_tabs)

    def take_over(self, earlier: Browser) -> None:
        """After a dropped link: the tabs that are still there keep their settings, and attach again on need."""
        self.downloads.folder = earlier.downloads.folder
        self._dropped_tabs = True
        for tab in earlier.tabs.values():
            if tab.id in self.targets:
                tab.move_to(self.connection, self._routes)
                self.tabs[tab.id] = tab

    @property
    def headed(self) -> bool:
        return "Headless" not in self.version.get("userAgent", "")

    def end(self) -> None:
        for tab in self.tabs.values():
            tab.fail(disconnected())
        self._waiters.unpark_all()

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait for the events, of the browser or of any tab, that make `condition` true."""
        while not condition():
            await self.next_event()

    async def next_event(self) -> None:
        if self.connection.closed:
            raise disconnected()
        await self._waiters.park()

    def tab(self, target_id: str) -> Tab:
        """A target to drive, which may be yet to attach."""
        if target_id not in self.tabs:
            if target_id not in self.targets:
                raise tab_gone(target_id)
            self.tabs[target_id] = Tab(self.connection, self.targets[target_id], self._routes)
        return self.tabs[target_id]

    async def new_context(self) -> str:
        """A cookie jar of its own."""
        context: str = (await self.connection.post("Target.createBrowserContext"))["browserContextId"]
        self.report_downloads(context)
        return context

    async def isolated_context(self, tab: Tab) -> str | None:
        """The tab's context, unless that is a profile's own, which CDP cannot name."""
        context: str | None = self.targets[tab.id].get("browserContextId")
        made = (await self.connection.post("Target.getBrowserContexts"))["browserContextIds"]
        return context if context in made else None

    def report_downloads(self, context: str, *, deny: bool = False) -> None:
        """Whether they are reported is one switch for all contexts, which each of these calls sets anew."""
        behavior = _REPORT_DOWNLOADS | {"browserContextId": context} | ({"behavior": "deny"} if deny else {})
        self.connection.notify("Browser.setDownloadBehavior", behavior)

    async def open_tab(self, context: str | None = None) -> Tab:
        """A blank tab, in the background."""
        params = {"url": "about:blank", "background": True} | ({"browserContextId": context} if context else {})
        if context and self.headed and context not in [info.get("browserContextId") for info in self.targets.values()]:
            # It needs a window of its own, which would cover the user's. A dialog in a window's front tab raises it.
            window = {"url": _PLACEHOLDER, "newWindow": True, "windowState": "minimized"}
            await self.connection.post("Target.createTarget", params | window)
        target_id = (await self.connection.post("Target.createTarget", params))["targetId"]
        await self.until(lambda: target_id in self.targets)
        return self.tab(target_id)

    async def close_tab(self, target_id: str) -> None:
        await about_tab(self.connection, "Target.closeTarget", target_id)
        await self.until(lambda: target_id not in self.targets)

    async def front_tabs(self) -> list[str]:
        """The tab that each window shows."""
        found = []
        for strip_target, url in in_front(await ask_tab_strip(self.connection)).items():
            alike = [id for id, info in self.targets.items() if is_tab(info) and info["url"] == url]
            found += alike if len(alike) < 2 else await self._page_in(strip_target, alike)
        return found

    async def _page_in(self, strip_target: str, candidates: list[str]) -> list[str]:
        session = await Session.attach(self.connection, strip_target)
        before = set(self.target_of_session)
        try:
            follow = {"autoAttach": True, "waitForDebuggerOnStart": False, "flatten": True}
            await session.post("Target.setAutoAttach", follow)
            inside = {child: id for child, id in self.target_of_session.items() if child not in before}
            return [id for id in candidates if id in inside.values()]
        finally:
            session.detach()

    async def _tidy_tabs(self) -> None:
        while True:
            await trio.sleep(_TIDY_SECONDS)
            if self._dropped_tabs:  # their logs hang on cycles, which Python would leave until there were hundreds
                self._dropped_tabs = False
                gc.collect()
            for tab in self.tabs.values():
                if not tab.watchers and trio.current_time() - tab.last_used > _IDLE_SECONDS:
                    tab.keep_awake(False)
            retention.share_out(self.tabs.values())

    def _apply(self, message: Message, raw: bytes) -> None:
        method, params = message.method, message.params
        if tab := self._routes.get(message.session or ""):
            tab.apply(message, raw)
            if method == "Page.frameRequestedNavigation" and params["disposition"].startswith("new"):
                self._opening = tab  # a Ctrl-click's tab has no opener
        else:
            self.events.add(message, raw)
        if method.startswith(("Target.", "Browser.")):
            self._follow(method, params)
        if self._waiters:
            self._waiters.unpark_all()

    def _follow(self, method: str, params: Json) -> None:
        match method:
            case "Target.targetCreated" | "Target.targetInfoChanged":
                info = params["targetInfo"]
                if method == "Target.targetCreated" and info["type"] == "page":
                    self._credit_opener(info)
                if method == "Target.targetCreated" or info["targetId"] in self.targets:
                    self.targets[info["targetId"]] = info
                if opener := self.tabs.get(info.get("openerId", "")):
                    opener.stir()
            case "Target.targetDestroyed":
                if tab := self.tabs.pop(params["targetId"], None):
                    tab.fail(tab_gone(tab.id))
                    self._dropped_tabs = True
                if info := self.targets.pop(params["targetId"], None):
                    self.on_closed(info)
            case "Target.attachedToTarget":
                self.target_of_session[params["sessionId"]] = params["targetInfo"]["targetId"]
            case "Target.detachedFromTarget":
                self.target_of_session.pop(params["sessionId"], None)
                if tab := self._routes.get(params["sessionId"]):
                    tab.drop_session(params["sessionId"])
            case "Browser.downloadWillBegin":
                if (tab := self._tab_of_frame(params["frameId"])) and (folder := self.download_folder(tab)):
                    self.downloads.begin(tab, params, folder)
            case "Browser.downloadProgress":
                self.downloads.progress(params)

    def _credit_opener(self, info: Json) -> None:
        acting = self._opening if self._opening and self._opening.lock.locked() else None
        self._opening = None
        if opener := self.tabs.get(info["openerId"]) if "openerId" in info else acting:
            opener.note_popup(info["targetId"])
            self.focus.popup_opened(opener)

    def _tab_of_frame(self, frame_id: str) -> Tab | None:
        for tab in self.tabs.values():
            if tab.sessions and (tab.frames.get(frame_id) or any(frame_id == id for _, id in tab.popups)):
                return tab
        return None
