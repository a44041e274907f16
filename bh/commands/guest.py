"""Running code that the user does not trust."""

import time
from pathlib import Path
from typing import Annotated, Any

import msgspec

from bh import api, extras
from bh.guest.grants import Grants
from bh.local import Caller
from bh_client.errors import Error
from bh_daemon.ops.registry import family

_MAX_MODULE_BYTES = 32 << 20

operation = family("Scripts")


@operation(timeout=60, page=True, changes=True)
def run_guest(
    caller: Caller,
    module: Path,
    *,
    granted_operations: list[str] | None = None,
    max_memory_mb: Annotated[int, msgspec.Meta(ge=1, le=1024)] = 128,
) -> dict[str, Any]:
    """Run a WebAssembly module that you do not trust, with only the operations that you grant it.

    Gives {success, exit_code, calls}, and exits 1 unless the guest's `run` returned 0. The guest has no
    access to your files. docs/guests.md says how to write one.

    module: A .wasm file, or its text form.
    granted_operations: What it may call, such as goto,snapshot. Default: nothing.
    max_memory_mb: It is stopped when its memory grows past this.

    $ bh run-guest scrape.wasm --granted-operations goto,snapshot --tab guest
    """
    sandbox = extras.require("bh.guest.sandbox", "wasmtime")
    with module.open("rb") as file:
        code = file.read(_MAX_MODULE_BYTES + 1).removeprefix(b"\xef\xbb\xbf")
    if len(code) > _MAX_MODULE_BYTES:
        raise Error("too_large", f"A module may have {_MAX_MODULE_BYTES >> 20} MiB at most.", "Build it optimised.")
    with api.connect(caller.daemon_name, tab=caller.tab) as client:  # closing it cancels a call under way
        grants = Grants(granted_operations or [], client, time.monotonic() + caller.timeout)
        try:
            exit_code = sandbox.Sandbox(grants.call, max_memory_mb).run(code, caller.timeout)
        except Error as error:
            if grants.calls:  # what it did before it was stopped stays done
                error.details["calls"] = [{"operation": c["operation"], "ok": c["ok"]} for c in grants.calls[-100:]]
            raise
    caller.failed = exit_code != 0
    return {"success": exit_code == 0, "exit_code": exit_code, "calls": grants.calls}
