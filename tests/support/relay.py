"""A loopback TCP relay in front of a browser, which counts the websockets that pass through it, and can cut them."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    """`url` stays good when `target` is set to the websocket of another browser."""

    def __init__(self, target):
        self.target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._open = []
        self.handshakes = 0
        self.bytes_to_browser = 0
        self.replying = threading.Event()  # while it is clear, what the browser says is held back
        self.replying.set()
        address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.url, self.websocket = f"http://{address}", f"ws://{address}{urlsplit(target).path}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, target = self._listener.accept()[0], urlsplit(self.target)
                try:
                    far = socket.create_connection((target.hostname, target.port))
                except OSError:
                    near.close()
                    continue
                self._open += [near, far]
                for way in ((near, far), (far, near, self.replying)):
                    threading.Thread(target=self._copy, args=way, daemon=True).start()

    def _copy(self, source, sink, gate=None):
        with suppress(OSError):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while source.recv(1, socket.MSG_PEEK):
                if gate:
                    gate.wait()
                data = source.recv(1 << 16)
                self.handshakes += data.startswith(b"GET /devtools/")
                sink.sendall(data)
                if gate is None:
                    self.bytes_to_browser += len(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def cut(self):
        """The sockets close once their threads let go, so that none writes to a number that has been reused."""
        ends, self._open = self._open, []
        for sock in ends:
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()
