"""A tab that is being driven: its sessions, and what their events say of it."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import trio

from bh_client.errors import Error
from bh_daemon.browser import scripts
from bh_daemon.browser.events import EventLog, next_mark
from bh_daemon.browser.frames import Document, Frames, Session
from bh_daemon.browser.journal import Journal
from bh_daemon.browser.loading import Loading
from bh_daemon.browser.traffic import Traffic
from bh_daemon.cdp.connection import CdpError, Connection, Json, Message, Reply, SessionLost

type Listener = Callable[[Session, str, Json], None]

MARGIN_SECONDS = 0.25  # kept back from a deadline, to report in
_LINK_SECONDS = 1.0
_PROBE_SECONDS = 0.25
_PICTURE_SECONDS = 0.1
_BODY_BUFFERS = {
    "maxTotalBufferSize": 50 << 20,
    "maxResourceBufferSize": 20 << 20,
    "maxPostDataSize": 1 << 16,
}
_TOKEN_SCREENCAST = {
    "format": "jpeg",
    "quality": 1,
    "maxWidth": 16,
    "maxHeight": 16,
    "everyNthFrame": 1 << 30,
}
# Chrome then reports each timer's handler as slow, which tells us that it has run.
_TIMER_REPORTS = {"config": [{"name": "recurringHandler", "threshold": 0.001}]}


class Tab:
    session: Session
    frames: Frames

    def __init__(self, connection: Connection, info: Json, routes: dict[str, Tab]) -> None:
        self.id: str = info["targetId"]
        self.events = EventLog()
        self.traffic = Traffic()
        self.journal = Journal()
        self.loading = Loading(info["url"])
        self.sessions: dict[str, Session] = {}
        self.dialog: Json | None = None
        self.trouble: Error | None = None  # gone, crashed or disconnected
        self.lock = trio.Lock()  # held by actions, so that two cannot mix their input
        self.listeners: list[Listener] = []  # get each event in wire order, and must not wait
        self.watchers: set[Callable[[Error], None]] = set()  # running calls, told of trouble and dialogs
        self.last_used = 0.0
        self.last_action: dict[str, int] = {}  # marks, by caller
        self.last_seen: dict[str, Any] = {}  # the page as each caller last saw it
        self.popups: deque[tuple[int, str]] = deque(maxlen=100)
        self.timers_run = 0
        self.last_tick = 0.0  # when an interval timer last ran
        self.pointer = (0.0, 0.0)
        self.buttons_down = 0
        self.carried: Json | None = None  # the data of an HTML drag that is under way
        self.awake = False
        self.has_answered = False  # since it was attached
        self._connection = connection
        self._routes = routes
        self._wanted: dict[str, tuple[Json, bool]] = {}
        self._attaching: Reply | None = None
        self._waiters = trio.lowlevel.ParkingLot()

    async def attach(self) -> None:
        """Does not wait for the page, which may be stuck: the calls that follow queue behind the set-up."""
        while not self.sessions:
            if (reply := self._attaching) is None or reply.result or reply.error:
                reply = self._connection.post("Target.attachToTarget", {"targetId": self.id, "flatten": True})
                # Taken up in wire order, and even if we have given up by then, or the session would be orphaned.
                self._attaching, reply.on_done = reply, self._attached
            while not (reply.result or reply.error):
                await self._waiters.park()
            if isinstance(reply.error, CdpError):
                raise self.trouble or Error("tab_gone", f"The tab cannot be attached: {reply.error.reason}.")
            if reply.error:
                raise reply.error

    def _attached(self, reply: Reply) -> None:
        if reply.result:
            self.session = Session(self._connection, reply.result["sessionId"], self.id)
            self.frames = Frames(self.session)
            self.loading = Loading(self.loading.url)
            self.traffic.open.clear()
            self.dialog, self.awake, self.has_answered = None, False, False
            self._set_up(self.session)
        self.stir()

    def move_to(self, connection: Connection, routes: dict[str, Tab]) -> None:
        """Carry on over a new connection to the same browser."""
        if self.sessions:
            self.drop_session(self.session.id)
        self._connection, self._routes, self.trouble = connection, routes, None

    def _set_up(self, session: Session) -> None:
        self.sessions[session.id], self._routes[session.id] = session, self
        session.notify("Inspector.enable")
        session.notify("Page.enable")
        self.frames.load_tree(session, then=self._catch_up)
        session.notify("Page.setLifecycleEventsEnabled", {"enabled": True})
        session.notify("Runtime.enable")
        session.notify("Runtime.addBinding", {"name": scripts.BINDING, "executionContextName": scripts.world()})
        helpers = {"source": scripts.helpers(), "worldName": scripts.world()}
        session.notify("Page.addScriptToEvaluateOnNewDocument", helpers)
        session.notify("Network.enable", _BODY_BUFFERS)
        session.notify("Log.enable")
        session.notify("Target.setAutoAttach", {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True})
        if session is self.session:
            session.notify("Page.setPrerenderingAllowed", {"isAllowed": False})  # it would swap the session
        elif self.awake:
            session.notify("Log.startViolationsReport", _TIMER_REPORTS)
        for method, (params, in_frames) in self._wanted.items():
            if in_frames or session is self.session:
                session.notify(method, params)

    async def want(self, method: str, params: Json, *, in_frames: bool = False) -> None:
        """Make a setting now, and again on each later session. A method has one setting at a time."""
        for session in self.sessions.values() if in_frames else ():
            if session is not self.session:
                session.notify(method, params)
        await self.session.post(method, params)
        self._wanted[method] = params, in_frames

    def wanted(self, method: str) -> Json:
        return self._wanted.get(method, ({}, False))[0]

    def unwant(self, method: str) -> None:
        self._wanted.pop(method, None)

    def keep_awake(self, awake: bool) -> None:
        """A background tab gets no frames unless it believes that it has the focus and is being filmed."""
        if awake == self.awake or not self.sessions:
            return
        self.awake = awake
        self.session.notify("Emulation.setFocusEmulationEnabled", {"enabled": awake})
        verb = "start" if awake else "stop"
        self.session.notify(f"Page.{verb}Screencast", _TOKEN_SCREENCAST)
        for session in self.sessions.values():
            session.notify(f"Log.{verb}ViolationsReport", _TIMER_REPORTS)

    async def picture(self, options: Json) -> Json:
        """On a still page, Chrome can wait for ever for the frame of a picture. Filming anew brings one."""
        reply, patience = self.session.post("Page.captureScreenshot", options), _PICTURE_SECONDS
        try:
            while not await self.answers(reply, patience):
                patience *= 2
                for verb in ("stop", "start") if self.awake else ():
                    self.session.notify(f"Page.{verb}Screencast", _TOKEN_SCREENCAST)
            return await reply
        finally:
            reply.abandon()

    async def until(self, condition: Callable[[], object], deadline: float = float("inf")) -> bool:
        """Wait for the events that make `condition` true. False if the deadline comes first."""
        if condition():
            return True
        with trio.move_on_at(deadline):
            while not condition():
                await self.attach()
                await self._waiters.park()
            return True
        return False

    async def answers(self, reply: Reply, seconds: float) -> bool:
        """Whether the reply comes in this time. If not, it can still be awaited."""
        reply.on_done = lambda _: self.stir()
        return await self.until(lambda: reply.result is not None or reply.error, trio.current_time() + seconds)

    def stir(self) -> None:
        """Have the waiters look again."""
        if self._waiters:
            self._waiters.unpark_all()

    async def top(self) -> Document:
        await self.until(lambda: self.sessions and self.frames.top.document)
        assert self.frames.top.document is not None
        return self.frames.top.document

    @contextmanager
    def until_dialog(self, *, even_open: bool = True) -> Iterator[trio.CancelScope]:
        """Cut the block short if a dialog opens, since the page answers nothing until that is closed."""

        def watch(error: Error) -> None:
            if error.code == "dialog_open":
                scope.cancel()

        self.watchers.add(watch)
        try:
            with trio.CancelScope() as scope:
                if self.dialog and even_open:
                    scope.cancel()
                yield scope
        finally:
            self.watchers.discard(watch)

    def interrupt(self, error: Error) -> None:
        for watcher in list(self.watchers):
            watcher(error)

    def fail(self, trouble: Error) -> None:
        self.trouble = trouble
        self.interrupt(trouble)

    def dialog_error(self) -> Error:
        assert self.dialog is not None
        message = f"A dialog ({self.dialog['type']}) blocks the page: {self.dialog['message'][:200]!r}."
        return Error("dialog_open", message, dialog=self.dialog)

    async def why_silent(self) -> Error | None:
        """After a deadline has passed: the fault, if it lies with the tab itself."""
        if self.loading.pending:
            return Error("navigation_timeout", f"The tab is still waiting for {self.loading.pending[:300]}.")
        if self.sessions:
            probe = self.session.post("Runtime.evaluate", {"expression": "0"})
            with trio.move_on_after(_LINK_SECONDS) as patience, suppress(CdpError, SessionLost):
                # The browser answers this itself, and so shows when the page's answer is due on a slow link.
                await self.session.post("Target.getTargetInfo")
                patience.relative_deadline = _PROBE_SECONDS
                await probe
                return None
            probe.abandon()
        return self.silence_error()

    async def shows_life(self, deadline: float) -> bool:
        """Whether it has answered, or its silence has a known cause, by the deadline."""
        return await self.until(
            lambda: self.has_answered or self.loading.pending or self.dialog or self.trouble, deadline
        )

    def silence_error(self) -> Error:
        silent = f"The tab at {self.loading.url[:300]} does not answer: it is busy in a script"
        if self.has_answered:
            return Error("tab_unresponsive", f"{silent}, or frozen.")
        hint = "If it is a dialog, ask the user, or `bh handle-dialog dismiss`. Else raise `timeout`, or `close-tab`."
        return Error("tab_unresponsive", f"{silent}, or behind a dialog that opened before bh attached.", hint)

    async def dismiss_unseen_dialog(self) -> None:
        """CDP cannot answer a dialog that it did not see open, but the start of any navigation dismisses one."""
        await self.session.post("Page.navigate", {"url": "vbscript:"})  # Chrome drops it at once, and the page stays

    def drop_session(self, session_id: str) -> None:
        session = self.sessions[session_id]
        for lost in list(self.sessions) if session is self.session else [session_id]:
            del self.sessions[lost], self._routes[lost]
        self.frames.forget_contexts(session)
        self.stir()

    def apply(self, message: Message, raw: bytes) -> None:
        session, method, params = self.sessions[message.session or ""], message.method, message.params
        if method == "Log.entryAdded" and params["entry"]["source"] == "violation":
            self._count_timer(params["entry"]["text"])
        elif method == "Network.dataReceived":
            self.traffic.apply(session, method, params)
        elif method != "Page.screencastFrame":
            if method != "Runtime.bindingCalled" or params["name"] != scripts.BINDING:
                self.events.add(message, raw)
            if method.startswith("Network."):
                self.traffic.apply(session, method, params)
                self.journal.apply(session, method, params, in_use=self.awake)
            else:
                self.frames.apply(session, method, params)
                self._follow(session, method, params)
            self.loading.apply(self.frames.top.id, method, params)
            for listener in list(self.listeners):
                listener(session, method, params)
        self.stir()

    def _count_timer(self, report: str) -> None:
        if "setTimeout" in report:
            self.timers_run += 1
        elif "setInterval" in report:
            self.last_tick = trio.current_time()

    def _follow(self, session: Session, method: str, params: Json) -> None:
        match method:
            case "Runtime.executionContextCreated":
                self.has_answered = True
            case "Target.attachedToTarget":
                child = Session(self._connection, params["sessionId"], params["targetInfo"]["targetId"])
                if is_frame := params["targetInfo"]["type"] == "iframe":
                    self._set_up(child)
                child.notify("Runtime.runIfWaitingForDebugger")
                if not is_frame:
                    session.notify("Target.detachFromTarget", {"sessionId": child.id})
            case "Page.frameNavigated":
                self.traffic.abandon(params["frame"]["id"], params["frame"]["loaderId"])
                if session is self.session and "parentId" not in params["frame"]:
                    self.timers_run, self.trouble = 0, None  # a discarded tab's revival has no other event
            case "Page.frameDetached" if params.get("reason") != "swap":
                self.traffic.abandon(params["frameId"])
            case "Page.javascriptDialogOpening":
                self.dialog = {"type": params["type"], "message": params["message"][:2000]}
                if params["type"] == "prompt":
                    self.dialog["default_prompt"] = params.get("defaultPrompt", "")
                self.interrupt(self.dialog_error())
            case "Page.javascriptDialogClosed":
                if self.dialog and self.dialog["type"] == "beforeunload" and not params["result"]:
                    self.loading.pending, self.loading.intended_until = None, 0
                self.dialog = None
            case "Inspector.targetCrashed" if session is self.session:
                self.frames.forget_contexts(session)
                self.dialog = self.loading.pending = None
                self.fail(Error("tab_crashed", f"The tab at {self.loading.url[:300]} has crashed, or was discarded."))
            case "Inspector.targetReloadedAfterCrash" if session is self.session:
                self.trouble = None
                if not self.has_answered:  # it had crashed before we attached, and so refused our set-up
                    self._set_up(session)

    def _catch_up(self, tree: Json) -> None:
        """A set-up sent during a navigation reaches the page only after the new document has."""
        if self.loading.awaits(tree["frame"]["loaderId"]):
            self.loading.apply(self.frames.top.id, "Page.frameNavigated", tree)
            self.stir()

    def note_popup(self, target_id: str) -> None:
        self.popups.append((next_mark(), target_id))
        self.stir()
