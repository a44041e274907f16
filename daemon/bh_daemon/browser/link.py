"""The way to one browser: connected on first need, by one attempt that all callers share."""

import os
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import trio

from bh_client.errors import Error
from bh_daemon.browser.browser import Browser
from bh_daemon.cdp.connection import Connection, Socket
from bh_daemon.endpoints import discovery, handshake
from bh_daemon.endpoints.source import Source
from bh_daemon.remote.rentals import KEY_VARIABLE

CONNECT_SECONDS = 30
_APPROVAL_SECONDS = 10  # time for a user who is watching; after that, the agent must be told to ask
_LATE_APPROVAL_SECONDS = 1.5
_LOCAL_HANDSHAKE_SECONDS = 5


@dataclass
class _Attempt:
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    done: trio.Event = field(default_factory=trio.Event)
    asked_user_at: float | None = None
    error: Error | None = None


class Link:
    def __init__(self, nursery: trio.Nursery, source: Source) -> None:
        self.source = source
        self.cloud_key = os.environ.get(KEY_VARIABLE)  # never on disk
        self.browser: Browser | None = None
        self.on_connect: Callable[[Browser], None] = lambda browser: None
        self._nursery = nursery
        self._attempt: _Attempt | None = None
        self._last_browser: Browser | None = None
        self._profile: Path | None = None  # so that a restart of Chrome cannot land us in another browser

    @property
    def busy(self) -> bool:
        return self._attempt is not None and not self._attempt.done.is_set()

    async def connect(self, *, patient: bool = False) -> Browser:
        """With `patient`, waits for the user's Allow for as long as the caller's deadline lets it."""
        while self.browser is None or self.browser.connection.closed:
            attempt = self._attempt
            if attempt is None or (attempt.done.is_set() and attempt.error is None):
                attempt = self._attempt = _Attempt()
                self._nursery.start_soon(self._run, attempt)
            came = trio.current_time()
            while not attempt.done.is_set():
                with trio.move_on_after(0.25):
                    await attempt.done.wait()
                asked = None if patient or attempt.done.is_set() else attempt.asked_user_at
                if asked and trio.current_time() > max(asked + _APPROVAL_SECONDS, came + _LATE_APPROVAL_SECONDS):
                    raise self.why_waiting()
            if attempt.error is not None:
                if self._attempt is attempt:
                    self._attempt = None
                raise attempt.error
        return self.browser

    def why_waiting(self) -> Error:
        if self._attempt and self._attempt.asked_user_at:
            return Error("approval_pending", "Chrome is asking the user whether to allow remote debugging.")
        late = Error("browser_not_found", "The browser did not answer in time.", "Run `bh doctor`.", retryable=True)
        return self._with_bill(late)

    def _with_bill(self, error: Error) -> Error:
        if (rental := self.source.rental) and rental.stop_command not in error.hint:
            error.hint += f" The cloud browser may still be billing: `{rental.stop_command}` stops it."
        return error

    def point_at(self, source: Source) -> None:
        self.disconnect()
        self.source, self._profile, self._last_browser = source, None, None

    def disconnect(self) -> None:
        if self._attempt is not None:
            self._attempt.scope.cancel()
        self._attempt = self.browser = None

    async def release(self) -> None:
        """Disconnect, and end the browser if it is ours."""
        asked = False
        if self.source.launch and self.browser:
            with trio.move_on_after(2):
                try:
                    asked = True
                    await self.browser.connection.post("Browser.close")  # lets it save its profile
                except Error:
                    pass
        self.disconnect()
        await self.source.release(asked_to_close=asked, cloud_key=self.cloud_key)

    async def _run(self, attempt: _Attempt) -> None:
        browser = None
        try:
            with attempt.scope:
                async with trio.open_nursery() as nursery:
                    try:
                        browser = await self._open(attempt, nursery)
                        self.browser = browser
                        self.on_connect(browser)
                        attempt.done.set()
                    except Error as error:
                        attempt.error = self._with_bill(error)
                        nursery.cancel_scope.cancel()
        except Exception as exc:  # the daemon outlives any one connection
            traceback.print_exc()
            if not attempt.done.is_set():
                attempt.error = Error("browser_not_found", f"The connection failed: {type(exc).__name__}.")
        finally:
            if browser is not None:
                browser.end()
            if self.browser is browser:
                self.browser = None
            attempt.done.set()
            # A refusal waits for the next caller, who must hear of it before another dialog is raised.
            if self._attempt is attempt and not (attempt.error and attempt.error.code == "approval_denied"):
                self._attempt = None

    async def _open(self, attempt: _Attempt, nursery: trio.Nursery) -> Browser:
        with trio.move_on_after(CONNECT_SECONDS + 1) as limit:
            endpoint = await self.source.resolve(self._profile)
            local = handshake.is_local(endpoint)
            checking = trio.CancelScope()
            if local:
                limit.deadline = trio.current_time() + _LOCAL_HANDSHAKE_SECONDS
                nursery.start_soon(self._notice_dialog, attempt, endpoint, limit, checking)
            socket = await handshake.open_socket(endpoint, nursery)
            checking.cancel()
            attempt.asked_user_at, limit.deadline = None, trio.current_time() + CONNECT_SECONDS
            browser = Browser(Connection(socket), endpoint, nursery)
            nursery.start_soon(self._carry, browser, socket, nursery)
            await browser.start()
            if self._last_browser is not None:
                browser.take_over(self._last_browser)
            self._profile, self._last_browser = endpoint.profile, browser
            return browser
        raise self.why_waiting()

    @staticmethod
    async def _notice_dialog(
        attempt: _Attempt, endpoint: discovery.Endpoint, limit: trio.CancelScope, checking: trio.CancelScope
    ) -> None:
        with checking:
            if not endpoint.asks_approval:
                await trio.sleep(0.2)
            if endpoint.asks_approval or await discovery.asks_approval(endpoint.websocket):
                # Giving up would dismiss the dialog, and the next try would raise another.
                attempt.asked_user_at, limit.deadline = trio.current_time(), float("inf")

    @staticmethod
    async def _carry(browser: Browser, socket: Socket, nursery: trio.Nursery) -> None:
        try:
            await browser.connection.run()
        finally:
            await trio.aclose_forcefully(socket.stream)
        await trio.lowlevel.checkpoint()  # lets a `start` that was cut short report its failure
        nursery.cancel_scope.cancel()
