"""Calls and events over one CDP websocket."""

import math
import os
import re
import traceback
from collections import OrderedDict
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import trio
from websockets.exceptions import ConnectionClosed
from websockets.frames import DATA_OPCODES, Frame
from websockets.protocol import CLOSED, OPEN
from websockets.trio.client import ClientConnection

from bh_client.errors import Error
from bh_daemon import jsonio

Json = dict[str, Any]

_NO_SUCH_SESSION = -32001
_REPLY_ID = re.compile(rb'\{"id":(\d+)')


class Message(msgspec.Struct, gc=False):
    id: int = 0
    method: str = ""
    params: Json = {}
    result: Json = {}
    error: Json | None = None
    session: str | None = msgspec.field(default=None, name="sessionId")


_decoder = msgspec.json.Decoder(Message)


class CdpError(Error):
    """The browser refused a call."""

    def __init__(self, method: str, reason: str) -> None:
        super().__init__("cdp_error", f"{method}: {reason}")
        self.reason = reason


class SessionLost(Error):
    """A call's session was detached. Unless `delivered`, the browser is known not to have run it."""

    def __init__(self, *, delivered: bool) -> None:
        super().__init__("browser_disconnected", "The tab's DevTools session was detached.")
        self.delivered = delivered


class Reply:
    """A call under way. Await it for the result; calls posted together share one round trip."""

    __slots__ = ("_connection", "_waiter", "error", "id", "method", "on_done", "result", "session")

    def __init__(self, connection: Connection, id: int, method: str, session: str | None) -> None:
        self._connection = connection
        self._waiter: trio.lowlevel.Task | None = None
        self.id = id
        self.method = method
        self.session = session
        self.result: Json | None = None
        self.error: Error | None = None
        self.on_done: Callable[[Reply], None] | None = None  # runs in wire order, before later events

    def finish(self, result: Json | None, error: Error | None) -> None:
        self.result, self.error = result, error
        if self._waiter is not None:
            trio.lowlevel.reschedule(self._waiter)
            self._waiter = None
        if self.on_done is not None:
            self.on_done(self)

    def abandon(self, _: object = None) -> trio.lowlevel.Abort:
        self._waiter = None
        self._connection.forget(self)
        return trio.lowlevel.Abort.SUCCEEDED

    async def wait(self) -> Json:
        if self.result is None and self.error is None:
            self._waiter = trio.lowlevel.current_task()
            await trio.lowlevel.wait_task_rescheduled(self.abandon)
        if self.error is not None:
            raise self.error
        assert self.result is not None
        return self.result

    def __await__(self) -> Generator[Any, None, Json]:
        return self.wait().__await__()


async def gather(replies: Sequence[Reply]) -> list[Json]:
    try:
        return [await reply for reply in replies]
    finally:
        for reply in replies:
            reply.abandon()


async def _read_when_ready(stream: trio.SocketStream) -> bytes:
    """trio's own first tries to read, in vain after nearly every reply, while the caller waits for its turn."""
    while (descriptor := stream.socket.fileno()) >= 0:
        await trio.lowlevel.wait_readable(descriptor)
        if stream.socket.fileno() == descriptor:  # it may have been closed since we were woken
            try:
                return os.read(descriptor, 1 << 16)
            except BlockingIOError:
                pass
    raise trio.ClosedResourceError


class Socket(ClientConnection):
    """Skips the library's queue and lock where it can: each is a turn of the scheduler, and they add up to a call."""

    on_message: Callable[[bytes], None] | None = None
    _fragments: tuple[bytes, ...] = ()

    async def recv_events(self) -> None:
        if type(self.stream) is trio.SocketStream:
            self.stream.receive_some = partial(_read_when_ready, self.stream)  # type: ignore[method-assign]
        await super().recv_events()

    def process_event(self, event: Any) -> None:
        if not isinstance(event, Frame) or event.opcode not in DATA_OPCODES:
            super().process_event(event)
        elif not event.fin:
            self._fragments += (bytes(event.data),)
        elif self.on_message is not None:
            data, self._fragments = b"".join((*self._fragments, event.data)), ()
            self.on_message(data)

    async def send_data(self) -> None:
        if self.protocol.state is CLOSED:
            self.protocol.writes.clear()  # the library would log the broken link as a bug
        elif self.protocol.writes:
            await super().send_data()

    def send_at_once(self, text: bytes) -> bool:
        """False if it must wait its turn. What the kernel has no room for is left to `send_data`."""
        protocol, stream = self.protocol, self.stream
        if type(stream) is not trio.SocketStream or protocol.state is not OPEN:
            return False
        if protocol.writes or self.send_lock.locked():
            return False
        protocol.send_text(text)
        (frame,) = protocol.data_to_send()
        try:
            written = os.write(stream.socket.fileno(), frame)
        except OSError:  # full, or broken, which `send_data` then reports
            written = 0
        if written < len(frame):
            protocol.writes.append(frame[written:])
        return True


class Connection:
    def __init__(self, socket: Socket) -> None:
        self._socket = socket
        self._last_id = 0
        self._pending: dict[int, Reply] = {}
        self._outbox: OrderedDict[int, bytes] = OrderedDict()  # a dict takes ever longer to give its first
        self._writer_idle = trio.lowlevel.ParkingLot()
        self.closed = False
        self.on_event: Callable[[Message, bytes], None] = lambda message, raw: None
        socket.on_message = self._receive

    async def run(self) -> None:
        """Carry messages until the link ends, then fail the calls that still wait."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._write_forever)
                await self._socket.wait_closed()
                nursery.cancel_scope.cancel()
        finally:
            self.closed = True
            self._outbox.clear()
            # A tab's logs outlive us and refer to us, and must not keep the listener, and all its tabs, alive.
            self.on_event = lambda message, raw: None
            self.fail(lambda reply: True, disconnected)

    def post(self, method: str, params: Json | None = None, session: str | None = None) -> Reply:
        reply = Reply(self, self.notify(method, params, session), method, session)
        if self.closed:
            reply.error = disconnected()
        else:
            self._pending[reply.id] = reply
        return reply

    def notify(self, method: str, params: Json | None = None, session: str | None = None) -> int:
        """Send a call whose answer, or failure, is of no interest."""
        self._last_id += 1
        message = {"id": self._last_id, "method": method, "params": params or {}}
        if session is not None:
            message["sessionId"] = session
        if not self.closed:
            text = jsonio.encode(message)
            cancelled = trio.current_effective_deadline() == -math.inf  # so the call is about to be dropped
            if self._outbox or cancelled or not self._socket.send_at_once(text):
                self._outbox[self._last_id] = text
            if self._outbox or self._socket.protocol.writes:
                self._writer_idle.unpark()
        return self._last_id

    def forget(self, reply: Reply) -> None:
        """Drop a call that nobody waits for. If it is not written yet, it never will be."""
        self._pending.pop(reply.id, None)
        self._outbox.pop(reply.id, None)

    def fail(self, which: Callable[[Reply], bool], error: Callable[[], Error]) -> None:
        for reply in [reply for reply in self._pending.values() if which(reply)]:
            self.forget(reply)
            reply.finish(None, error())

    async def _write_forever(self) -> None:
        # The only task that waits to write: a caller's cancelled `send` could leave half a message, or go out later.
        with suppress(ConnectionClosed, trio.BrokenResourceError, trio.ClosedResourceError):
            while True:
                if self._socket.protocol.writes:
                    await self._socket.send_data()
                elif self._outbox:
                    await self._socket.send(self._outbox.popitem(last=False)[1], text=True)
                else:
                    await self._writer_idle.park()

    def _receive(self, raw: bytes) -> None:
        try:
            message = decode(raw)
            if not message.id:
                if message.method == "Target.detachedFromTarget":
                    lost = message.params["sessionId"]
                    self.fail(lambda reply: reply.session == lost, lambda: SessionLost(delivered=True))
                self.on_event(message, raw)
            elif (reply := self._pending.pop(message.id, None)) is not None:
                if message.error is None:
                    reply.finish(message.result, None)
                else:
                    reply.finish(None, _refusal(reply.method, message.error))
        except Exception:  # one odd message must not cost every caller the connection
            traceback.print_exc()


def decode(raw: bytes) -> Message:
    try:
        return jsonio.decode(_decoder, raw)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as exc:
        if (found := _REPLY_ID.prefixmatch(raw)) is None:
            raise
        return Message(id=int(found[1]), error={"message": f"the reply cannot be read ({exc})"})


def _refusal(method: str, error: Json) -> Error:
    if error.get("code") == _NO_SUCH_SESSION:
        return SessionLost(delivered=False)
    return CdpError(method, ": ".join(str(error[key]) for key in ("message", "data") if key in error))


def disconnected() -> Error:
    return Error("browser_disconnected", "The connection to the browser was lost.")
