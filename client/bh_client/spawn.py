"""Starting and stopping a daemon. A lock on its pid file, held for its whole life, says whether one runs."""

import _socket
import fcntl
import os
import stat
import sys
import time
lazy import signal
lazy from collections.abc import Mapping

from bh_client import paths, wire
from bh_client.errors import Error

LISTENER_FD, LOCK_FD = 3, 4
_HANDOVER_SECONDS = 40.0  # an outgoing daemon first finishes the calls that it has
_MODEL_KEYS = ("ANTHROPIC_", "OPENAI_")


def start(name: str, env: Mapping[str, str]) -> _socket.socket:
    """Connect to the daemon, starting it unless another caller is already doing so."""
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while time.monotonic() < deadline:
        try:
            if (lock := _try_lock(name)) is not None:
                try:
                    return _spawn(name, lock, env)
                finally:
                    os.close(lock)
        except OSError as exc:
            raise wire.unusable(exc.filename or paths.socket_path(name), exc) from None
        if (sock := wire.dial(name)) is not None:
            return sock
        time.sleep(0.01)
    raise Error("daemon_unresponsive", f"The daemon {name!r} holds its lock but has no socket.")


def _try_lock(name: str) -> int | None:
    path = paths.runtime_file(name, "pid")
    os.makedirs(paths.runtime_dir(), 0o700, exist_ok=True)
    if os.path.lexists(path):
        try:
            paths.require_own(path, os.lstat(path), stat.S_IFREG)
        except FileNotFoundError:
            pass
    lock = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    held = False
    try:
        paths.require_own(path, os.fstat(lock), stat.S_IFREG)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        held = os.path.samestat(os.fstat(lock), os.lstat(path))  # a leaving daemon unlinks the file
    except BlockingIOError, FileNotFoundError:
        pass
    finally:
        if not held:
            os.close(lock)
    if held:
        os.ftruncate(lock, 0)  # the pid in it is a dead daemon's, and may be a stranger's by now
    return lock if held else None


def _spawn(name: str, lock: int, env: Mapping[str, str]) -> _socket.socket:
    # We listen here and hand the socket over, so that callers queue in the kernel while the daemon loads.
    path = paths.socket_path(name)
    if os.path.lexists(path):
        os.unlink(path)
    listener = _socket.socket(_socket.AF_UNIX)
    mask = os.umask(0o177)
    try:
        try:
            listener.bind(path)
        finally:
            os.umask(mask)
        listener.listen(1024)
        sock = wire.dial(name)
        assert sock is not None
        _run_detached(name, {LISTENER_FD: listener.fileno(), LOCK_FD: lock}, env)
    finally:
        listener.close()
    return sock


def _run_detached(name: str, descriptors: dict[int, int], env: Mapping[str, str]) -> None:
    environ = {key: value for key, value in {**os.environ, **env}.items() if not key.startswith(_MODEL_KEYS)}
    environ["BH_RUNTIME_DIR"] = paths.runtime_dir()
    # Copies above the fixed numbers, so that placing one cannot overwrite the other.
    copies = {number: fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 10) for number, fd in descriptors.items()}
    try:
        pid = os.posix_spawn(
            sys.executable,
            [sys.executable, "-P", "-m", "bh_daemon", name],
            environ,
            file_actions=[
                *((os.POSIX_SPAWN_DUP2, copy, number) for number, copy in copies.items()),
                *((os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 1, 2)),
            ],
        )
    finally:
        for copy in copies.values():
            os.close(copy)
    try:
        os.waitpid(pid, 0)  # it forks at once, so a long-lived caller is left with no zombie
    except ChildProcessError:  # the caller ignores SIGCHLD
        pass


def stop(name: str, *, keep_browser: bool = False, patience: float = 5) -> bool:
    """End the daemon and wait until it has gone. False if none ran."""
    try:
        reply = wire.ask(name, {"meta": "ping"}, patience)
    except Error as error:
        if error.code != "daemon_unresponsive":
            raise
        _kill(name)
        if keep_browser:
            return True
        reply = None
    if reply is None:
        if keep_browser or not os.path.lexists(paths.runtime_file(name, "browser")):
            _clear_leftovers(name)
            return False
        start(name, {}).close()  # a killed daemon left a browser behind, which its successor ends
    reply = wire.ask(name, {"meta": "shutdown", "keep_browser": keep_browser}, patience=_HANDOVER_SECONDS)
    if reply and "error" in reply:
        raise Error.from_reply(reply)
    if reply and "successor_env" in reply:  # the key that stops its cloud browser, which is not on disk
        start(name, {key: value for key, value in reply["successor_env"].items() if value}).close()
    return True


def _clear_leftovers(name: str) -> None:
    if os.path.lexists(paths.runtime_file(name, "pid")) and (lock := _try_lock(name)) is not None:
        for path in (paths.socket_path(name), paths.runtime_file(name, "pid")):
            if os.path.lexists(path):
                os.unlink(path)
        os.close(lock)


def _kill(name: str) -> None:
    if (lock := _try_lock(name)) is not None:
        os.close(lock)
        return
    # The lock is held, so the process that wrote this pid is alive and the number is not a reused one.
    with open(paths.runtime_file(name, "pid")) as file:
        pid = file.read().strip()
    if pid.isdigit():
        os.kill(int(pid), signal.SIGKILL)
        while wire.dial(name) is not None:
            time.sleep(0.01)
