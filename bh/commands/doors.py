"""The other ways in: a list of steps, a Python script, and MCP."""

import math
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from bh import extras, stdin
from bh.api import Client
from bh.batch import run_steps
from bh.local import Caller, call
from bh.runner import run_script
from bh_client import codec, paths
from bh_client.errors import Error
from bh_daemon.ops.registry import family

operation = family("Scripts", page=True, changes=True, timeout=math.inf)


@operation()
def batch(caller: Caller, steps: list[Any]) -> list[Any]:
    """Run a list of steps in one call, and give the list of their results.

    It stops at the first failure, whose error adds `step` (counted from 0) and the `results` before it.

    steps: Objects of `op`, a command's name, and that command's fields. The list may be all of stdin.

    $ bh batch '[{"op": "fill-input", "selector": "e4", "text": "trio"}, {"op": "press-key", "key": "Enter"}]'
    """
    with Client(caller.daemon_name, tab=caller.tab) as client:
        return run_steps(client, steps, caller.timeout_given)


@operation(plain=True, reads_stdin=False)
def run(caller: Caller, file: str | None = None, args: list[str] | None = None, *, code: str | None = None) -> None:
    """Run Python in which every operation is a plain function, such as new_tab(url) or js(expression).

    It runs in this process, and prints only what the script prints. A failure's error adds the script's `line`.

    file: The script. Default: stdin.
    args: Its sys.argv[1:]. Put `--` before any that look like flags.
    code: The script's text, instead of a file.

    $ bh run <<< 'print(page_info()["title"])'
    """
    path = None if file in (None, "-") else Path(paths.absolute(str(file)))
    if path and code is not None:
        raise Error("invalid_argument", "Give `file` or `code`, not both.")
    if code is None:
        try:
            code = decode_source(path.read_bytes() if path else stdin.read_whole())
        except (SyntaxError, UnicodeError) as exc:
            raise Error("invalid_argument", f"The script is not UTF-8 text: {exc}.", "Save it as UTF-8.") from None
        if not path and (fields := _as_fields(code)):
            given = {"daemon_name": caller.daemon_name, "tab": caller.tab, "timeout": caller.timeout_given}
            call("run", given | fields)
            return
    if not code.strip():
        raise Error("invalid_argument", "The script is empty.", "Name a file, or send Python on stdin.")
    with Client(caller.daemon_name, tab=caller.tab) as client:
        run_script(client, code, path, args or [], caller.timeout_given)


def _as_fields(text: str) -> dict[str, Any] | None:
    """A JSON object is how every other command takes its fields. Run as Python, it would silently do nothing."""
    try:
        return dict(codec.loads(text.strip())) if text.lstrip().startswith("{") else None
    except ValueError:
        return None


@operation(plain=True, reads_stdin=False)
def mcp(caller: Caller, *, all: bool = False) -> None:
    """Serve the operations as MCP tools, over stdin and stdout.

    `daemon_name`, `tab` and `timeout` become the defaults of every tool.

    all: Offer every operation, not only the everyday ones.

    $ bh mcp --all
    """
    extras.require("bh.mcp_door.server", "mcp").serve(caller, all)
