"""An MCP server behind the official client."""

import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from mcp.types import TextContent

from .timing import Failed


class Server:
    def __init__(self, portal: BlockingPortal, client: Client) -> None:
        self._portal, self._client = portal, client

    def __call__(self, tool: str, /, **fields: object) -> str:
        result = self._portal.call(self._client.call_tool, tool, fields)
        text = "".join(part.text for part in result.content if isinstance(part, TextContent))
        if result.is_error:
            raise Failed(f"{tool}: {text}")
        return text

    def schema_bytes(self) -> int:
        return len(self._portal.call(self._client.list_tools).model_dump_json(by_alias=True, exclude_none=True))


@contextmanager
def serving(program: Path, arguments: Sequence[str], env: Mapping[str, str]) -> Iterator[Server]:
    parameters = StdioServerParameters(command=str(program), args=list(arguments), env=dict(env), cwd=env["HOME"])
    client = Client(stdio_client(parameters, errlog=subprocess.DEVNULL))  # type: ignore[arg-type]
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Server(portal, client)
