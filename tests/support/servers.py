"""Loopback servers for what `Site` cannot do, and a resolver that knows no names."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

import h2.config
import h2.connection
import h2.events

_RESOLVER = """
import socket
_real = socket.getaddrinfo
def getaddrinfo(host, *rest, **options):
    if host not in ("127.0.0.1", "localhost", b"127.0.0.1", b"localhost"):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return _real(host, *rest, **options)
socket.getaddrinfo = getaddrinfo
"""


def no_names(folder):
    """Variables with which a daemon resolves nothing but loopback, and asks no name server."""
    (folder / "sitecustomize.py").write_text(_RESOLVER)
    return {"PYTHONPATH": str(folder)}


@contextmanager
def refusing():
    """The URL of a port that is ours, and closed."""
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{sock.getsockname()[1]}/"


@contextmanager
def serving(talk):
    """Calls `talk(socket)` for each connection, and gives the port."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                talk(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


@contextmanager
def http2(tls):
    """Answers each request with its path. Gives the URL, and the list of connections so far."""
    tls.set_alpn_protocols(["h2"])
    connections = []

    def talk(raw):
        with tls.wrap_socket(raw, server_side=True) as sock:
            connections.append(link := h2.connection.H2Connection(h2.config.H2Configuration(client_side=False)))
            link.initiate_connection()
            while data := sock.recv(65536):
                for event in link.receive_data(data):
                    if isinstance(event, h2.events.RequestReceived):
                        link.send_headers(event.stream_id, [(":status", "200"), ("content-type", "text/plain")])
                        link.send_data(event.stream_id, dict(event.headers)[b":path"], end_stream=True)
                sock.sendall(link.data_to_send())

    with serving(talk) as port:
        yield f"https://127.0.0.1:{port}", connections
