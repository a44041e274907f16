"""Serving tool calls. Each gets a connection or a process of its own, so that it can be cancelled alone."""

import base64
import mimetypes
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import anyio.to_thread
import msgspec
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from bh.api import Client
from bh.local import Caller
from bh.mcp_door import tools
from bh_client import __version__, codec
from bh_client.errors import Error, unknown
from bh_client.local import command_name
from bh_daemon.ops.registry import Operation

_MAX_CALLS_AT_ONCE = 200


def serve(caller: Caller, everything: bool) -> None:
    anyio.run(_serve, caller, everything)


async def _serve(caller: Caller, everything: bool) -> None:
    ops = tools.offered(everything)
    listed = types.ListToolsResult(tools=[tools.describe(op, in_full=everything) for op in ops.values()])
    # Not the default pool: long waits would fill it, and the SDK reads its input through it.
    threads = anyio.CapacityLimiter(_MAX_CALLS_AT_ONCE)

    idle: list[Client] = []

    async def list_tools(*_: object) -> types.ListToolsResult:
        return listed

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            op = _find(ops, request.name)
            fields = dict(request.arguments or {})
            if "timeout" not in op.own_fields:
                fields.setdefault("timeout", caller.timeout_given)
            if op.local:
                return await _in_process(op, fields, caller, threads)
            client = idle.pop() if idle else Client(caller.daemon_name, tab=caller.tab)
            return await _in_daemon(op, fields, client, idle, threads)
        except Error as error:
            return _result(error.to_reply(), failed=True)

    server: Server[Any] = Server(
        "bh", version=__version__, instructions=tools.INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


def _find(ops: dict[str, Operation], name: str) -> Operation:
    wanted = command_name(name).replace("-", "_")
    if wanted in ops:
        return ops[wanted]
    if wanted in tools.offered(everything=True):
        raise Error("invalid_argument", f"{name} is not among the everyday tools.", "Start `bh mcp --all`.")
    raise unknown("tool", name, list(ops), "List the tools.")


def _result(value: Any, *, failed: bool = False) -> types.CallToolResult:
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)


async def _in_daemon(
    op: Operation, fields: dict[str, Any], client: Client, idle: list[Client], threads: anyio.CapacityLimiter
) -> types.CallToolResult:
    try:
        call = partial(client.call, op.command, **fields)
        value = await anyio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=threads)
    except BaseException:
        client.close()  # which cancels the call, if it still runs
        raise
    idle.append(client)
    if op.command == "screenshot":
        return _with_image(value)
    return _result(value if op.plain else msgspec.json.encode(value).decode())


def _with_image(shot: dict[str, Any]) -> types.CallToolResult:
    data = shot.pop("base64", None) or base64.b64encode(Path(shot["path"]).read_bytes()).decode()
    kind = mimetypes.guess_type(shot["path"])[0] or "image/png"
    result = _result(shot)
    result.content.append(types.ImageContent(type="image", data=data, mime_type=kind))
    return result


async def _in_process(
    op: Operation, fields: dict[str, Any], caller: Caller, threads: anyio.CapacityLimiter
) -> types.CallToolResult:
    op.validate(fields, Path.cwd)  # so that a mistake costs no process
    given = codec.dumps({"daemon_name": caller.daemon_name, "tab": caller.tab} | fields)
    command, pipe = [sys.executable, "-P", "-m", "bh", op.command], subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)  # noqa: ASYNC220
    try:
        output, errors = await anyio.to_thread.run_sync(
            process.communicate, given, abandon_on_cancel=True, limiter=threads
        )
    finally:
        process.send_signal(signal.SIGINT)  # if it still runs. Not a kill: it may have a cloud browser to stop
    text = output or b"".join(errors.splitlines()[-1:])
    return _result(text.decode(errors="replace").removesuffix("\n"), failed=process.returncode != 0)
