"""Running the operations that belong to the caller's process, such as starting and stopping daemons."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from bh import cli
from bh_client import codec, paths
from bh_client.errors import Error, unknown
from bh_client.local import LOCAL, command_name
from bh_daemon.ops import argv, registry
lazy from bh.commands.skills import from_shell
lazy from bh_daemon.skills.arguments import fields_of, from_flags


class Caller:
    """What a local operation knows of its call: the fields that every command takes."""

    def __init__(self, common: registry.Common, timeout: float) -> None:
        self.daemon_name = paths.daemon_name(common.daemon_name)
        self.tab = common.tab
        self.timeout_given = common.timeout
        self.timeout = common.timeout or timeout
        self.failed = False  # the result is printed, but the exit status is 1


def every_operation() -> dict[str, registry.Operation]:
    """The daemon's operations and the local ones, by command name."""
    for module in LOCAL:
        import_module(f"bh.commands.{module}")
    return {command: op for command, op in registry.load().items() if not op.internal}


def describe(name: str) -> registry.Operation:
    ops = every_operation()
    if (op := ops.get(command_name(name))) is None:
        raise unknown("command", name, list(ops), "`bh --help` lists the commands.")
    return op


def _find(command: str) -> registry.Operation:
    import_module("bh.commands." + next(module for module, names in LOCAL.items() if command in names))
    return registry.OPERATIONS[command]


def _run(op: registry.Operation, params: dict[str, Any]) -> tuple[Caller, Any]:
    common, fields = op.validate(params, Path.cwd)
    caller = Caller(common, op.timeout)
    try:
        return caller, op.function(caller, **fields)
    except BrokenPipeError:
        raise
    except OSError as exc:
        raise Error("file_error", str(exc)) from exc


def call(command: str, params: dict[str, Any], args: Sequence[Any] = ()) -> Any:
    if "/" in command:
        command, params = "skill", fields_of(command, params)
    op = _find(command)
    return _run(op, op.bind(args, params))[1]


def parse(command: str, arguments: list[str]) -> dict[str, Any]:
    return argv.parse(_find(command), arguments)


def run_skill(name: str, given: dict[str, Any], flags: list[str]) -> int:
    cli.write(1, codec.line(call(name, given | from_flags(name, flags))))
    return 0


def run_command(command: str, arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # for what `run` prints, as for every other command's output
    params = None
    if command == "skill":
        params = from_shell(arguments)
    op = _find(command)
    if params is None:
        params, arguments = cli.read_fields(arguments) if op.reads_stdin else ({}, arguments)
        params |= argv.parse(op, arguments)
    caller, result = _run(op, params)
    sys.stdout.flush()
    if op.plain and isinstance(result, str):
        cli.write(1, result.encode() + b"\n")
    elif not (op.plain and result is None):
        cli.write(1, codec.line(result))
    return int(caller.failed)
