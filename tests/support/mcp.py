"""`bh mcp` behind the official client, for tests that are not themselves async."""

import json
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support.cli import PROGRAM


class Mcp:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def start(self, tool, /, **fields):
        """A future, whose `cancel` cancels the request."""
        return self.portal.start_task_soon(self.client.call_tool, tool, fields)

    def text(self, tool, /, **fields):
        result = self.start(tool, **fields).result()
        assert not result.is_error, result.content
        return result.content[0].text

    def __call__(self, tool, /, **fields):
        return json.loads(self.text(tool, **fields))

    def error(self, tool, /, **fields):
        result = self.start(tool, **fields).result()
        assert result.is_error, result.content
        return json.loads(result.content[0].text)


@contextmanager
def serving(caller, *flags):
    server = StdioServerParameters(command=PROGRAM, args=["mcp", *flags], env=caller.env, cwd=caller.cwd)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Mcp(portal, client)
