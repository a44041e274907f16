"""Which daemons run. Scripts ask this before each step, so with no fields it is answered without the registry."""

import os
lazy from typing import Any

from bh_client import paths, wire
from bh_client.errors import Error


def daemon_alive(name: str | None = None, patience: float = 10) -> dict[str, Any]:
    name = paths.daemon_name(name)
    return {"alive": wire.ask(name, {"meta": "ping"}, min(patience, 10)) is not None, "name": name}


def list_daemons(patience: float = 3) -> list[dict[str, Any]]:
    found = []
    folder = paths.runtime_dir()
    files = sorted(os.listdir(folder)) if os.access(folder, os.R_OK) and os.path.isdir(folder) else []
    for name in (file[3:-5] for file in files if file.startswith("bu-") and file.endswith(".sock")):
        try:
            if reply := wire.ask(name, {"meta": "ping"}, min(patience, 3)):
                found.append({"name": name} | {key: value for key, value in reply.items() if key != "pong"})
        except Error as error:
            if error.code == "daemon_unresponsive":  # any other is not ours to list
                found.append({"name": name, "error": error.message})
    return found
