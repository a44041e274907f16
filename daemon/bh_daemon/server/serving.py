"""Answering callers, each on a task of its own."""

import socket
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
import trio

from bh_client import paths
from bh_client.errors import Error
from bh_daemon import jsonio
from bh_daemon.ops import dispatch
from bh_daemon.ops.state import Daemon
from bh_daemon.remote.rentals import KEY_VARIABLE
from bh_daemon.server import verbs
from bh_daemon.server.peer import HungUp, SocketPeer

_decoder = msgspec.json.Decoder(dispatch.Request)
_HANG_UP_POLL_SECONDS = 0.1


def _parse(line: bytearray) -> dispatch.Request:
    try:
        return jsonio.decode(_decoder, line.removeprefix(b"\xef\xbb\xbf") if line[0] == 0xEF else line)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as exc:
        hint = "Send one JSON object on one line, in UTF-8."
        raise Error("invalid_argument", f"The request cannot be read: {jsonio.fault_of(exc)}.", hint) from None


class Server:
    def __init__(self, daemon: Daemon, leave: Callable[[bool], Awaitable[None]]) -> None:
        self.busy: set[SocketPeer] = set()
        self.last_call = trio.current_time()
        self.outdated = False
        self.finished = trio.Event()
        self._daemon = daemon
        self._leave = leave
        self._build = paths.build_id()
        self._all_quiet = trio.lowlevel.ParkingLot()

    async def accept_forever(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        self._daemon.nursery.start_soon(self._cancel_abandoned_calls)
        while True:
            await trio.lowlevel.wait_readable(listener)
            try:
                self._daemon.nursery.start_soon(self._serve, listener.accept()[0])
            except OSError:  # out of descriptors, for now
                await trio.sleep(0.05)

    async def _cancel_abandoned_calls(self) -> None:
        # One poll for all costs a quick call nothing, where a watching task for each would.
        while True:
            await trio.sleep(_HANG_UP_POLL_SECONDS)
            for peer in self.busy:
                if peer.has_left():
                    peer.scope.cancel()
            if not self.busy:
                await self._all_quiet.park()

    async def _serve(self, sock: socket.socket) -> None:
        peer = SocketPeer(sock)
        with sock, peer.scope:
            while True:
                try:
                    if (line := await peer.read_line()) and not line.isspace():
                        await self._answer(peer, line)
                except HungUp:
                    return
                except (Error, MemoryError) as error:
                    await peer.send(jsonio.encode_line(dispatch.failure(error)))

    async def _answer(self, peer: SocketPeer, line: bytearray) -> None:
        reply: Any
        left = False
        try:
            request = _parse(line)
            if request.meta == "shutdown":
                await self._leave(request.keep_browser)
                reply, left = {"ok": True}, True
                if request.keep_browser and self._daemon.link.source.rental:
                    reply["successor_env"] = {KEY_VARIABLE: self._daemon.link.cloud_key or ""}
            elif request.meta == "ping":
                reply = verbs.ping(self._daemon, self._build)
            elif self.outdated or request.build not in (None, self._build):
                await self._make_way()
                outdated = Error("daemon_outdated", "The daemon is making way for another version.")
                reply, left = {"code": outdated.code} | outdated.to_reply(), True
            else:
                reply = await self._run(peer, request)
            data = jsonio.encode_line(reply)
        except Exception as exc:
            data = jsonio.encode_line(dispatch.failure(exc))
        try:
            await peer.send(data)
        finally:
            if left:
                self.finished.set()

    async def _run(self, peer: SocketPeer, request: dispatch.Request) -> Any:
        self.busy.add(peer)
        if self._all_quiet:
            self._all_quiet.unpark()
        try:
            return await verbs.answer(self._daemon, request, peer)
        finally:
            self.busy.discard(peer)
            self.last_call = trio.current_time()

    async def _make_way(self) -> None:
        """Let the running calls finish, then leave the browser to the next daemon."""
        self.outdated = True
        with trio.move_on_after(30):
            while self.busy:
                await trio.sleep(0.02)
        await self._leave(True)
