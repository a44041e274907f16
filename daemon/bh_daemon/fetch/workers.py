"""Processes that digest pages. The parser holds the interpreter's lock, so threads would gain nothing."""

import os
import pickle
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass

import trio

from bh_client.errors import Error
from bh_daemon.fetch.digest import Reading

_COMMAND = (sys.executable, "-P", "-m", "bh_daemon.fetch.worker")


@dataclass
class _Worker:
    process: trio.Process
    stream: trio.SocketStream

    @classmethod
    async def start(cls) -> _Worker:
        ours, theirs = socket.socketpair()  # a pipe holds less than a page
        with theirs:
            process = await trio.lowlevel.open_process(_COMMAND, stdin=theirs, stdout=theirs)
        return cls(process, trio.SocketStream(trio.socket.from_stdlib_socket(ours)))

    async def ask(self, task: bytes) -> Reading | None:
        """None if it has ended."""
        answer = bytearray()
        with suppress(trio.BrokenResourceError):
            await self.stream.send_all(task)
            while chunk := await self.stream.receive_some(1 << 18):
                answer += chunk
                if len(answer) == 8 + int.from_bytes(answer[:8]):
                    reading: Reading = pickle.loads(answer[8:])
                    return reading
        return None

    async def end(self) -> None:
        self.process.kill()
        with trio.CancelScope(shield=True):
            await self.stream.aclose()
            await self.process.wait()


# One more than the cores, since each waits a turn of the event loop between two pages.
_turns = trio.Semaphore(min((os.cpu_count() or 1) + 1, 6))
_idle: list[_Worker] = []


async def run(arguments: tuple[object, ...]) -> Reading:
    """`digest(*arguments)`. Cancelling it ends the work."""
    async with _turns:
        task = pickle.dumps(arguments)
        while True:
            is_new, reading = not _idle, None
            worker = await _Worker.start() if is_new else _idle.pop()
            try:
                reading = await worker.ask(task)
            finally:
                if reading is None:
                    await worker.end()
            if reading is not None:
                _idle.append(worker)
                return reading
            if is_new:
                raise Error("internal_error", "The process that reads pages ended on this one.")
