"""A loopback web server whose pages a test writes as it goes."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: bytes


class Site:
    """`url` and `other_url` reach the same pages as different sites, which gives out-of-process frames."""

    def __init__(self):
        self.requests = []
        self.closing = threading.Event()  # what a handler that never answers waits on
        self.fallback = None  # the handler of paths that have no route
        self._routes = {}
        self._numbers = count(1)
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def answer(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if self.path != "/favicon.ico":  # the browser asks for it at a time of its own choosing
                    site.requests.append(Seen(self.command, self.path, dict(self.headers), self.body))
                route = site._routes.get(self.path.partition("?")[0], site.fallback)
                with suppress(ConnectionError):
                    route(self) if route else self.reply("Not found", status=404 if "favicon" not in self.path else 204)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = answer

            def reply(self, body, type="text/html; charset=utf-8", status=200, headers=None):
                data = b"" if status == 204 else body.encode() if isinstance(body, str) else body
                self.send_response(status)
                for name, value in ({"Content-Type": type, "Content-Length": len(data)} | (headers or {})).items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(data)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

            def handle_error(self, *_):  # the browser drops connections as it pleases
                pass

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.other_url = f"http://localhost:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def route(self, path, handler):
        """`handler` gets the request handler, which has `body` and `reply(body, type, status, headers)`."""
        self._routes[path] = handler
        return self.url + path

    def add(self, path, body, *, delay=0, **reply):
        def handler(request):
            time.sleep(delay)
            request.reply(body, **reply)

        return self.route(path, handler)

    def hang(self, path):
        return self.route(path, lambda request: self.closing.wait())

    def page(self, html, *, other_site=False, **reply):
        url = self.add(f"/page{next(self._numbers)}", f"<!doctype html><meta charset=utf-8>{html}", **reply)
        return url.replace(self.url, self.other_url) if other_site else url

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
