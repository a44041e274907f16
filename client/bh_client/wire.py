"""One JSON line each way, to a daemon that is started if need be."""

import _socket
import os
import posix
import stat
lazy from collections.abc import Callable, Generator, Mapping
lazy from typing import Any

from bh_client import codec, paths
from bh_client.errors import Error
lazy from bh_client.spawn import start

MAX_REQUEST_BYTES = 64 << 20
# What a call may depend on. It travels with each request, since the daemon outlives any one shell.
FORWARDED = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    "SSL_CERT_FILE",
    *("BH_TAB", "BH_CHROME_PATH", "BH_DOMAIN_SKILLS", "BH_HOME", "BH_TMP_DIR", "DISPLAY", "WAYLAND_DISPLAY"),
    *("BU_CDP_WS", "BU_CDP_URL", "BU_CDP_HEADERS", "BU_BROWSER_ID", "BROWSER_USE_API_KEY", "BROWSER_USE_API_URL"),
)
_FORWARDED_KEYS = {name.encode(): name for name in FORWARDED}
_SILENCE = 1.0  # seconds without a reply before we check that the daemon still runs
_PATIENCE = 10.0
_STREAMED = (b'{"item":', b'{"progress":')


def dial(name: str) -> _socket.socket | None:
    """A socket to the running daemon, or None if there is none."""
    path = paths.socket_path(name)
    try:
        paths.require_own(path, os.lstat(path), stat.S_IFSOCK)
        sock = _socket.socket(_socket.AF_UNIX)
        try:
            sock.settimeout(_SILENCE)
            sock.connect(path)
        except OSError:
            sock.close()
            raise
    except FileNotFoundError, ConnectionRefusedError, BlockingIOError:
        return None
    except OSError as exc:
        raise unusable(path, exc) from None
    return sock


def unusable(path: str, cause: OSError) -> Error:
    return Error(
        "socket_unavailable",
        f"Cannot use {path}: {cause.strerror or cause}.",
        "Set BH_RUNTIME_DIR to a folder that you can write to. In a sandbox, allow Unix sockets there.",
    )


def ask(name: str, request: dict[str, Any], patience: float = _PATIENCE) -> dict[str, Any] | None:
    """Put one quick question to the daemon without starting it. None if there is no daemon."""
    sock = dial(name)
    if sock is None:
        return None
    try:
        sock.settimeout(patience)
        sock.sendall(codec.dumps(request) + b"\n")
        line = b""
        while not line.endswith(b"\n"):
            if not (chunk := sock.recv(65536)):
                return None
            line += chunk
    except TimeoutError:
        raise Error("daemon_unresponsive", f"The daemon {name!r} runs but does not answer.") from None
    except ConnectionError:
        return None
    finally:
        sock.close()
    reply: dict[str, Any] = codec.loads(line.decode())
    return reply


class Connection:
    """Calls to one daemon, one at a time, over a socket that stays open."""

    def __init__(self, name: object = None, env: Mapping[str, str] | None = None) -> None:
        self.name = paths.daemon_name(name)
        self._env = env or {}
        self._sock: _socket.socket | None = None
        self._build = ""
        self._buffer = bytearray()
        self._patience = _PATIENCE
        self._cancelled = False

    def call(self, op: str, params: Mapping[str, Any] | None = None, **envelope: Any) -> Any:
        """Run an operation and return its result. `args` holds fields given by position."""
        return result_of(self.exchange({"meta": op, "params": params or {}, **envelope}))

    def exchange(self, request: dict[str, Any], on_line: Callable[[bytearray], None] | None = None) -> bytearray:
        """Send a request and return its reply line. With `on_line`, a stream's items arrive as they happen."""
        for line in self.replies(request | {"stream": True} if on_line else request):
            if on_line and line.startswith(_STREAMED):
                on_line(line)
        return line

    def replies(self, request: dict[str, Any]) -> Generator[bytearray]:
        """Send a request, and yield the lines of its stream, if any, and then its reply."""
        timeout = request["params"].get("timeout")
        self._patience = min(_PATIENCE, max(timeout, 0) + 2) if isinstance(timeout, int | float) else _PATIENCE
        try:
            line = self._deliver(request)
            while line.startswith(_STREAMED):
                yield line
                line = self._read_line()
        except BaseException as exc:
            self.close()  # hanging up cancels the call, and keeps its reply from answering the next
            if self._cancelled and isinstance(exc, ConnectionError):
                raise Error("cancelled", "The client was closed during the call.") from None
            if isinstance(exc, ConnectionError):
                raise Error("daemon_died", f"The daemon {self.name!r} ended during the call.") from None
            raise
        yield line

    def cancel(self) -> None:
        """From another thread: end the running call, and send no other."""
        self._cancelled = True
        try:
            if (sock := self._sock) is not None:
                sock.shutdown(_socket.SHUT_RDWR)
        except OSError:  # the call has ended meanwhile
            pass

    def close(self) -> None:
        if self._sock is not None:
            self._sock.close()
        self._sock = None
        self._buffer = bytearray()

    def _deliver(self, request: dict[str, Any]) -> bytearray:
        for _ in range(4):
            self._build = self._build or paths.build_id()
            data = self._encode(request)
            if self._sock is None:
                self._sock = dial(self.name) or self._start()
            if self._cancelled:
                raise ConnectionAbortedError
            try:
                self._write(data)
                line = self._read_line()
            except BrokenPipeError, ConnectionResetError:
                pass  # the daemon ended with our request unread, so sending it again repeats nothing
            else:
                if not line.startswith(b'{"code":"daemon_outdated"'):
                    return line
                self._build = ""
            self.close()
        raise Error("daemon_died", f"The daemon {self.name!r} ends as soon as it starts.", "Run `bh doctor`.")

    def _start(self) -> _socket.socket:
        return start(self.name, self._env)

    def _encode(self, request: dict[str, Any]) -> bytes:
        # Asked of the dict behind os.environ, whose own misses would add up to a third of our part in a call.
        names = [name for key, name in _FORWARDED_KEYS.items() if key in posix.environ or name in self._env]
        env = {name: value for name in names if (value := self._env.get(name, os.environ.get(name)))}
        try:
            cwd = os.getcwd()
        except OSError:  # deleted: only a relative path needs it, and that is then refused
            cwd = ""
        try:
            data = codec.utf8(request | {"cwd": cwd, "env": env, "build": self._build}) + b"\n"
        except (TypeError, ValueError, RecursionError) as exc:
            raise Error("invalid_argument", f"The fields are not JSON: {exc}.") from None
        if len(data) > MAX_REQUEST_BYTES:
            raise Error("too_large", f"A request may have {MAX_REQUEST_BYTES >> 20} MiB at most.")
        return data

    def _write(self, data: bytes) -> None:
        assert self._sock is not None
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._sock.send(rest) :]
            except TimeoutError:
                self._check_pulse()

    def _read_line(self) -> bytearray:
        assert self._sock is not None
        buffer, searched = self._buffer, 0
        while (end := buffer.find(b"\n", searched)) < 0:
            searched = len(buffer)
            try:
                chunk = self._sock.recv(1 << 18 if buffer else 1 << 14)
            except TimeoutError:
                self._check_pulse()
                continue
            if not chunk:
                raise ConnectionAbortedError
            buffer += chunk
        self._buffer = buffer[end + 1 :]
        del buffer[end:]
        return buffer

    def _check_pulse(self) -> None:
        # The daemon keeps each call's deadline, so we only need to know that it is not stuck itself.
        ask(self.name, {"meta": "ping"}, self._patience)


def result_of(line: bytearray) -> Any:
    reply = codec.loads(line.decode())
    if "error" in reply:
        raise Error.from_reply(reply)
    return reply["result"]
