"""The Python door. `batch`, `run` and `mcp` go through it too, so it imports no more than the hot path does."""

import os
lazy from collections.abc import Iterator
lazy from typing import Any, Self

from bh.methods import Methods
from bh_client import codec, paths, wire
from bh_client.errors import Error
from bh_client.local import command_name, is_local
lazy from bh import local


class Client(Methods):
    """Every operation as a method: `bh fill-input` is `fill_input`. A failure raises `bh.Error`.

    Threads may share one. Each call that runs at the same time gets a connection of its own, which is then kept.
    """

    def __init__(self, daemon_name: str | None = None, *, tab: str | None = None) -> None:
        self._idle: dict[str, list[wire.Connection]] = {}
        self._busy: set[wire.Connection] = set()
        self._pid = os.getpid()
        self._closed = False
        self.daemon_name = paths.daemon_name(daemon_name)
        self.tab = tab

    def call(self, op: str, /, *args: Any, **fields: Any) -> Any:
        """Run an operation by its name. One that streams gives the list of its items."""
        command = command_name(op)
        if is_local(command):
            defaults = {"daemon_name": self.daemon_name, "tab": self.tab}
            return local.call(command, fields | {k: v for k, v in defaults.items() if fields.get(k) is None}, args)
        connection = self._take(fields.get("daemon_name"))
        try:
            return connection.call(command, fields, args=args)
        finally:
            self._give_back(connection)

    def stream(self, op: str, /, *args: Any, **fields: Any) -> Iterator[Any]:
        """Yield the items of `watch-events`, or of a `fetch` of many URLs, as they come. Leaving the loop ends it."""
        command = command_name(op)
        if is_local(command):
            yield self.call(command, *args, **fields)
            return
        connection = self._take(fields.get("daemon_name"))
        lines = connection.replies({"meta": command, "params": fields, "args": args, "stream": True})
        try:
            for line in lines:
                reply = codec.loads(line.decode())
                if "error" in reply:
                    raise Error.from_reply(reply)
                if "item" in reply:
                    yield reply["item"]
                elif "result" in reply and not reply.get("streamed"):
                    yield reply["result"]
        finally:
            lines.close()
            self._give_back(connection)

    def close(self) -> None:
        """Hang up, which cancels the calls that other threads are in. The daemon and the tabs stay."""
        self._closed = True
        self._leave_to_parent()
        for connection in list(self._busy):
            connection.cancel()
        for idle in list(self._idle.values()):
            for connection in list(idle):
                connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def _leave_to_parent(self) -> None:
        """After a fork, two processes on one socket would read each other's replies."""
        if self._pid != os.getpid():
            self._pid, self._idle, self._busy = os.getpid(), {}, set()

    def _take(self, daemon_name: object) -> wire.Connection:
        self._leave_to_parent()
        name = self.daemon_name if daemon_name is None else paths.daemon_name(daemon_name)
        try:
            connection = self._idle.setdefault(name, []).pop()
        except IndexError:
            # As a variable, not a field: to `fetch`, the field means "render in this tab".
            connection = wire.Connection(name, {"BH_TAB": self.tab} if self.tab else None)
        self._busy.add(connection)
        if self._closed:
            raise Error("invalid_argument", "This client is closed.", "Make another with `bh.connect()`.")
        return connection

    def _give_back(self, connection: wire.Connection) -> None:
        self._busy.discard(connection)
        self._idle.setdefault(connection.name, []).append(connection)
        if self._closed:
            connection.close()


def connect(daemon_name: str | None = None, *, tab: str | None = None) -> Client:
    """A client whose calls go to this daemon and tab unless they name another. Its first call starts the daemon."""
    return Client(daemon_name, tab=tab)
