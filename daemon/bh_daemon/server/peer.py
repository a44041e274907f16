"""One caller's socket, as lines."""

import socket

import trio

from bh_client.errors import Error
from bh_client.wire import MAX_REQUEST_BYTES

_STALL_SECONDS = 60  # for a caller that has stopped reading


class HungUp(Exception):
    pass


class SocketPeer:
    """Waits only when the kernel says that it must: trio's own streams yield on every call."""

    def __init__(self, sock: socket.socket) -> None:
        sock.setblocking(False)
        self.scope = trio.CancelScope()
        self._sock = sock
        self._buffer = bytearray()
        self._skipping = False
        self._sending = trio.Lock()

    def has_left(self) -> bool:
        """True once it has closed. One that has only finished writing, as `nc` does, is still there."""
        try:
            self._sock.send(b"")
        except OSError as exc:
            return not isinstance(exc, BlockingIOError)
        return False

    async def read_line(self) -> bytearray:
        """Raises for a line that is too large. The next call skips what is left of it."""
        try:
            return await self._next_line()
        except Error, MemoryError:
            self._skipping = True
            raise

    async def _next_line(self) -> bytearray:
        buffer, searched = self._buffer, 0
        while (end := buffer.find(b"\n", searched)) < 0:
            if self._skipping:
                buffer.clear()
            searched = len(buffer)
            if searched > MAX_REQUEST_BYTES:
                raise Error("too_large", f"A request may have {MAX_REQUEST_BYTES >> 20} MiB at most.")
            await trio.lowlevel.wait_readable(self._sock)
            try:
                chunk = self._sock.recv(1 << 18 if buffer else 1 << 14)
            except BlockingIOError:
                continue
            except OSError:
                raise HungUp from None
            if not chunk and not buffer.strip():
                raise HungUp
            try:
                buffer += chunk or b"\n"
            except MemoryError:
                self._buffer = bytearray(chunk)  # it may hold the line's end
                raise
        if not searched and end + 1 < len(buffer):  # requests sent in bulk must not starve other callers
            await trio.lowlevel.checkpoint()
        line = buffer[: 0 if self._skipping else end]
        del buffer[: end + 1]
        self._skipping = False
        return line

    async def send(self, line: bytes) -> None:
        try:
            self._sending.acquire_nowait()
        except trio.WouldBlock:
            await self._sending.acquire()
        rest = memoryview(line)
        try:
            while rest:
                try:
                    rest = rest[self._sock.send(rest) :]
                except BlockingIOError:
                    with trio.fail_after(_STALL_SECONDS):
                        await trio.lowlevel.wait_writable(self._sock)
        except OSError, trio.TooSlowError:
            self.scope.cancel()
            await trio.lowlevel.checkpoint()
        finally:
            if 0 < len(rest) < len(line):  # whatever followed half a line would be read as its other half
                self.scope.cancel()
            self._sending.release()
