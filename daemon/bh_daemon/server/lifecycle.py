"""A daemon's start and end."""

import gc
import os
import resource
import signal
import socket
import sys
from contextlib import suppress

import trio

from bh_client import paths
from bh_client.errors import Error
from bh_client.spawn import LISTENER_FD, LOCK_FD
from bh_daemon.endpoints import lease
from bh_daemon.endpoints.source import Source
from bh_daemon.ops.state import Daemon, log_path
from bh_daemon.server.serving import Server

_IDLE_SECONDS = 60.0
_MAX_LOG_BYTES = 1 << 20


def main(name: str) -> None:
    for variable in ("BH_TMP_DIR", "BH_HOME"):
        if os.environ.get(variable):
            os.environ[variable] = paths.absolute(os.environ[variable])
    os.chdir("/")
    for descriptor in (LISTENER_FD, LOCK_FD):
        os.set_inheritable(descriptor, False)
    with suppress(OSError):  # calls that need the folder say what is wrong with it
        _open_log(name)
    with suppress(ValueError, OSError):  # macOS allows 256 by default, and each caller takes one
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    gc.freeze()
    gc.enable()
    trio.run(_live, name)


def _open_log(name: str) -> None:
    path = log_path(name)
    with open(path, "wb" if path.exists() and path.stat().st_size > _MAX_LOG_BYTES else "ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)


async def _live(name: str) -> None:
    leaving = trio.Lock()
    gone = False

    async def leave(keep_browser: bool) -> None:
        """Raises if a browser of ours cannot be ended, and the daemon then stays."""
        nonlocal gone
        with trio.CancelScope(shield=True):
            async with leaving:
                if gone:
                    return
                if not keep_browser:
                    await daemon.link.release()
                    lease.save(name, Source())
                for clean_up in daemon.on_exit:
                    await clean_up()
                gone = True
                if _holds_path(name):
                    os.unlink(paths.socket_path(name))
                    os.unlink(paths.runtime_file(name, "pid"))

    async def leave_unasked() -> None:
        try:
            await leave(False)
        except Error as error:
            print(error)
            await leave(True)
        server.finished.set()

    async def on_signal() -> None:
        with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            await anext(signals)
            await leave_unasked()

    async def on_idle() -> None:
        limit = float(os.environ.get("BH_IDLE_SECONDS") or _IDLE_SECONDS)
        last_needed = trio.current_time()
        while trio.current_time() - max(last_needed, server.last_call) < limit:
            await trio.sleep(min(limit / 4, 5))
            link = daemon.link
            # A daemon whose socket was deleted can never be reached again.
            if server.busy or ((link.browser or link.busy or link.source.is_running()) and _holds_path(name)):
                last_needed = trio.current_time()
        if _holds_path(name) or not os.path.lexists(paths.runtime_file(name, "pid")):
            await leave_unasked()
        else:  # a successor has the name, and the browser with it
            await leave(True)
            server.finished.set()

    async with trio.open_nursery() as nursery:
        daemon = Daemon(name, nursery)
        server = Server(daemon, leave)
        nursery.start_soon(server.accept_forever, socket.socket(fileno=LISTENER_FD))
        nursery.start_soon(on_signal)
        nursery.start_soon(on_idle)
        await server.finished.wait()
        await trio.sleep(0.005)  # other callers who waited for the end are being answered
        sys.stdout.flush()
        os._exit(0)


def _holds_path(name: str) -> bool:
    try:
        os.lstat(paths.socket_path(name))
        return os.path.samestat(os.fstat(LOCK_FD), os.lstat(paths.runtime_file(name, "pid")))
    except OSError:
        return False
