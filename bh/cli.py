"""The `bh` command's hot path: forward the call, print the reply.

Every import here is paid for by each call, so the daemon does the parsing and the formatting.
"""

import os
import sys
lazy import select
lazy from typing import Any, NoReturn

from bh_client import codec, wire
from bh_client.errors import Error
from bh_client.local import LEFT_TO_CALLER, command_name, is_local
lazy from bh import status
lazy from bh.api import Client
lazy from bh.batch import from_shell
lazy from bh.help import show
lazy from bh.local import run_command, run_skill
lazy from bh.stdin import read_json


def main() -> NoReturn:
    try:
        exit_code = _run(sys.argv[1:])
    except Error as error:
        write(2, codec.line(error.to_reply()))
        exit_code = 2 if error.code == "invalid_argument" else 1
    except KeyboardInterrupt:
        exit_code = 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        exit_code = 141
    if len(sys.modules) > _loaded_at_start + _LATE_IMPORTS:  # a local command may have buffers or exit handlers
        sys.exit(exit_code)
    os._exit(exit_code)  # tearing the interpreter down costs as much as the call


_loaded_at_start = len(sys.modules)
_LATE_IMPORTS = 8  # no call that only goes to the daemon loads more modules than this


def _run(argv: list[str]) -> int:
    flags = argv[: argv.index("--")] if "--" in argv else argv
    if not argv or argv[0] in ("help", "-h", "--version") or "--help" in flags or argv[1:] == ["-h"]:
        return show(argv)
    command, arguments = command_name(argv[0]), argv[1:]
    if command == "batch":
        write(1, codec.line(from_shell(arguments)))
        return 0
    if command in ("daemon-alive", "list-daemons") and not arguments:
        fields, ask = read_fields([])[0], getattr(status, command.replace("-", "_"))
        write(1, codec.line(Client().call(command, **fields) if fields else ask()))
        return 0
    if is_local(command) and "/" not in command:
        return run_command(command, arguments)
    params, arguments = read_fields(arguments)
    connection = wire.Connection(_flag(flags, "daemon-name", params.get("daemon_name")))
    if (seconds := str(_flag(flags, "timeout", ""))).isascii() and seconds.replace(".", "", 1).isdigit():
        params["timeout"] = float(seconds[:20])  # so that a stuck daemon cannot hold us long past it
    if "/" in command:
        return _run_skill(connection, command, params, arguments)
    request = {"meta": command, "params": params, "argv": arguments}
    return _print_reply(connection.exchange(request, _print_streamed))


def _run_skill(connection: wire.Connection, name: str, given: dict[str, Any], flags: list[str]) -> int:
    """The daemon runs one that is a plain request, which spares the imports that any other needs."""
    params = {"name": name, "given": given, "flags": flags, "timeout": given.get("timeout")}
    try:
        return _print_reply(connection.exchange({"meta": "skill-at-once", "params": params}))
    except Error as error:
        if error.code != LEFT_TO_CALLER:
            raise
    return run_skill(name, given, flags)


def read_fields(arguments: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The fields given on stdin, if it is to be read, and the arguments that remain."""
    if arguments and arguments[0] != "-":
        return {}, arguments
    params = read_json()
    if not isinstance(params, dict):
        raise Error("invalid_argument", 'The input must be a JSON object of fields, such as {"url": "..."}.')
    return params, arguments[1:]


def _flag(arguments: list[str], name: str, value: object) -> object:
    for index, argument in enumerate(arguments):
        flag, equals, rest = argument.partition("=")
        if flag.replace("_", "-").lower() == f"--{name}":
            value = rest if equals else "".join(arguments[index + 1 : index + 2])
    return value


def _print_reply(line: bytearray) -> int:
    if line.startswith(b'{"result":'):  # passed through unparsed: it may be 50 MB
        line[-1:] = b"\n"
        write(1, memoryview(line)[len(b'{"result":') :])
        return 0
    reply = codec.loads(line.decode())
    if "error" in reply:
        raise Error.from_reply(reply)
    if reply.get("plain"):
        write(1, reply["result"].encode() + b"\n")
    elif not reply.get("streamed"):
        write(1, codec.line(reply["result"]))
    return 1 if reply.get("failed") else 0


def _print_streamed(line: bytearray) -> None:
    if line.startswith(b'{"item":'):
        write(1, line[len(b'{"item":') : -1] + b"\n")
    elif os.isatty(2):
        progress = codec.loads(line.decode())["progress"]
        done, total = progress["done"], progress["total"]
        bar = f"[{'#' * (20 * done // total):20}] {done}/{total}" if done < total else ""
        write(2, f"\r\x1b[K{bar}\r".encode())  # the cursor goes back, so that a result line covers the bar


def write(fd: int, data: bytes | bytearray | memoryview) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(fd, rest) :]
        except BlockingIOError:  # Node.js hands its children non-blocking pipes
            select.select([], [fd], [])
