"""Starting, stopping and checking daemons."""

import os
import subprocess
import sys
from contextlib import closing
from typing import Any

from bh import status
from bh.local import Caller
from bh_client import __version__, paths, spawn, wire
from bh_client.errors import Error
from bh_daemon.ops.registry import Seconds, family
lazy from bh.cloud import renting

operation = family("Daemon")


def _named(caller: Caller, name: str | None) -> str:
    return caller.daemon_name if name is None else paths.daemon_name(name)


@operation(timeout=30, changes=True)
def ensure_daemon(
    caller: Caller, name: str | None = None, *, env: dict[str, str] | None = None, wait: Seconds | None = None
) -> dict[str, Any]:
    """Start the daemon if need be, and return once its browser answers.

    name: The daemon; the same as daemon_name.
    env: Variables for it, such as BU_CDP_WS.
    wait: Seconds to wait for the browser, and for the user to click Allow.

    $ bh ensure-daemon --wait 60
    """
    name = _named(caller, name)
    running = status.daemon_alive(name, caller.timeout)["alive"]
    with closing(wire.Connection(name, env)) as connection:
        params, variables = {"timeout": wait or caller.timeout_given}, os.environ | (env or {})
        if variables.get("BU_BROWSER_ID", "").strip():
            renting.attach_given(connection, variables, params)
        else:
            connection.call("connect", params)
    return {"ok": True, "alreadyRunning": running, "name": name}


@operation()
def daemon_alive(caller: Caller, name: str | None = None) -> dict[str, Any]:
    """Say whether the daemon runs, without starting it.

    name: The daemon; the same as daemon_name.

    $ bh daemon-alive
    """
    return status.daemon_alive(_named(caller, name), caller.timeout)


@operation(changes=True)
def stop_daemon(caller: Caller, name: str | None = None) -> dict[str, Any]:
    """Stop the daemon, and the browser that it launched or rents. The user's own Chrome is left as it is.

    name: The daemon; the same as daemon_name.

    $ bh stop-daemon
    """
    name = _named(caller, name)
    return {"ok": True, "name": name, "wasRunning": spawn.stop(name, patience=min(caller.timeout, 5))}


@operation(changes=True)
def restart_daemon(caller: Caller, name: str | None = None) -> dict[str, Any]:
    """Replace the daemon with a new one, which carries on in the same browser and tabs.

    name: The daemon; the same as daemon_name.

    $ bh restart-daemon
    """
    name = _named(caller, name)
    spawn.stop(name, keep_browser=True, patience=min(caller.timeout, 5))
    with closing(wire.Connection(name)) as connection:
        connection.exchange({"meta": "ping", "params": {}})
    return {"ok": True, "name": name}


@operation()
def list_daemons(caller: Caller) -> list[dict[str, Any]]:
    """List your running daemons.

    $ bh list-daemons
    """
    return status.list_daemons(caller.timeout)


@operation()
def doctor(caller: Caller) -> dict[str, Any]:
    """Check the set-up, and give the fix for whatever is wrong. Raises no Allow dialog.

    $ bh doctor
    """
    install = f"bh {__version__} on Python {sys.version.split()[0]}, in {sys.prefix}"
    checks: list[dict[str, Any]] = [{"name": "install", "ok": True, "detail": install}]
    try:
        with closing(wire.Connection(caller.daemon_name)) as connection:
            checks += connection.call("diagnose", {"timeout": caller.timeout})
    except Error as error:
        check = {"name": "daemon", "ok": False, "detail": error.message, "fix": error.hint}
        if error.code == "daemon_died" and (cause := _import_failure()):
            check |= {"detail": f"{error.message} {cause}", "fix": "Install bh again."}
        checks.append(check)
    checks += renting.checks()
    return {"ok": all(check["ok"] for check in checks), "checks": checks}


def _import_failure() -> str:
    command = [sys.executable, "-P", "-c", "import bh_daemon.server.lifecycle"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30, cwd=os.sep)
    return "".join(done.stderr.splitlines()[-1:])
