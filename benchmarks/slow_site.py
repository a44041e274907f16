"""A loopback server that answers each request 50 ms late, and costs as little as it can meanwhile.

/static/N is a 100 KB page of Python's manual; /small/N is a short one; /app/N is drawn by a script from /data/N.
"""

import asyncio
import json
import sys

from scripts import machine

DELAY_SECONDS = 0.05
PROSE = "The ferry leaves the north quay at seven, and calls at both islands when the tide allows. " * 4
_APP = b"""<!doctype html><title>App</title><div id=root></div><script>
fetch(location.pathname.replace('app', 'data')).then((reply) => reply.json()).then((data) => {
  root.innerHTML = `<h1>Item ${data.item}</h1>` + `<p>${data.text}</p>`.repeat(20);
})</script>"""


def answer(path: str, page: bytes) -> bytes:
    kind, _, number = path[1:].partition("/")
    bodies = {
        "static": lambda: page,
        "small": lambda: f"<!doctype html><h1>Item {number}</h1><p>{PROSE}".encode(),
        "app": lambda: _APP,
        "data": lambda: json.dumps({"item": number, "text": PROSE}).encode(),
    }
    body = bodies.get(kind, bytes)()
    media_type = "application/json" if kind == "data" else "text/html; charset=utf-8"
    return f"HTTP/1.1 200 OK\r\nContent-Type: {media_type}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


async def serve() -> None:
    page, loop = (machine.PYTHON_DOCS / "library/json.html").read_bytes(), asyncio.get_running_loop()

    class Connection(asyncio.Protocol):
        head = b""

        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            assert isinstance(transport, asyncio.WriteTransport)
            self.transport = transport

        def data_received(self, data: bytes) -> None:
            self.head += data
            if self.head.endswith(b"\r\n\r\n"):
                path, self.head = self.head.split(b" ", 2)[1].decode(), b""
                loop.call_later(DELAY_SECONDS, self.transport.write, answer(path, page))

    server = await loop.create_server(Connection, "127.0.0.1", 0, backlog=512)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await asyncio.to_thread(sys.stdin.read)  # it ends with whoever started it


if __name__ == "__main__":
    asyncio.run(serve())
