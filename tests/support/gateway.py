"""What stands between bh and a remote browser: TLS, a credential check, distance, and a link that can be cut."""

import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from functools import partial

import trio
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

_GONE = (trio.BrokenResourceError, trio.ClosedResourceError, OSError)


def _without_key_usage(authority):
    """As `openssl req -x509` makes one."""
    key_pem = authority.private_key_pem.bytes()
    key, full = (
        serialization.load_pem_private_key(key_pem, None),
        x509.load_pem_x509_certificate(authority.cert_pem.bytes()),
    )
    bare = x509.CertificateBuilder(
        full.issuer,
        full.subject,
        key.public_key(),
        full.serial_number,
        full.not_valid_before_utc,
        full.not_valid_after_utc,
    )
    for extension in full.extensions:
        if not isinstance(extension.value, x509.KeyUsage):
            bare = bare.add_extension(extension.value, extension.critical)
    return trustme.CA.from_pem(bare.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM), key_pem)


class Authority:
    """A private certificate authority. A caller trusts it with SSL_CERT_FILE set to `file`."""

    def __init__(self, folder):
        self._ca = _without_key_usage(trustme.CA())
        self.file = str(folder / "authority.pem")
        self._ca.cert_pem.write_to_path(self.file)

    def context(self, host="127.0.0.1", **validity):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self._ca.issue_cert(host, **validity).configure_cert(context)
        return context


@dataclass
class Head:
    target: str
    headers: dict  # names in lower case


class Gateway:
    """Relays bytes to the server at `port`, each way `delay` seconds late.

    `admit(head)` may give an HTTP status to refuse with, and may change the head's target.
    """

    def __init__(self, port, *, tls=None, delay=0.0, admit=lambda head: None):
        self.upstream, self.delay, self.admit = port, delay, admit
        self.heads = []
        self.chunks_in = 0  # from callers, after the head
        # The longest chain of message and answer that has reached each side. A stall longer than the delay adds one.
        self.round_trips = self._trips_begun = 0
        self._tls = tls
        self._links = set()
        ready = threading.Event()
        self._thread = threading.Thread(target=trio.run, args=(self._serve, ready), daemon=True)
        self._thread.start()
        ready.wait()
        secure = "s" if tls else ""
        self.http, self.ws = f"http{secure}://127.0.0.1:{self.port}", f"ws{secure}://127.0.0.1:{self.port}"

    async def _serve(self, ready):
        self._token = trio.lowlevel.current_trio_token()
        async with trio.open_nursery() as self._nursery:
            listeners = await self._nursery.start(partial(trio.serve_tcp, self._link, 0, host="127.0.0.1"))
            self.port = listeners[0].socket.getsockname()[1]
            ready.set()

    async def _link(self, plain):
        caller = trio.SSLStream(plain, self._tls, server_side=True, https_compatible=True) if self._tls else plain
        with suppress(*_GONE), trio.CancelScope() as scope:
            self._links.add(scope)
            data = b""
            while b"\r\n\r\n" not in data:
                if not (chunk := await caller.receive_some()):
                    return
                data += chunk
            method, target, rest = data.split(b" ", 2)
            headers = BytesHeaderParser().parsebytes(rest.partition(b"\r\n")[2])
            head = Head(target.decode(), {name.lower(): value for name, value in headers.items()})
            self.heads.append(Head(head.target, head.headers))
            if status := self.admit(head):
                await caller.send_all(b"HTTP/1.1 %d Refused\r\nContent-Length: 0\r\n\r\n" % status)
                return
            if method == b"CONNECT":
                await caller.send_all(b"HTTP/1.1 200 OK\r\n\r\n")
            first = b"" if method == b"CONNECT" else b" ".join((method, head.target.encode(), rest))
            async with await trio.open_tcp_stream("127.0.0.1", self.upstream) as server, trio.open_nursery() as both:
                both.start_soon(self._relay, caller, server, first, both.cancel_scope, True)
                both.start_soon(self._relay, server, caller, b"", both.cancel_scope, False)

    async def _relay(self, source, sink, first, link, inward):
        put, get = trio.open_memory_channel(4096)

        async def read():
            with put, suppress(*_GONE):
                await put.send((trio.current_time() + self.delay, first, 0))
                async for chunk in source:
                    self.chunks_in += inward
                    trip = self.round_trips + 1 if inward else self._trips_begun
                    await put.send((trio.current_time() + self.delay, chunk, trip))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(read)
            with suppress(*_GONE):
                async for due, chunk, trip in get:
                    await trio.sleep_until(due)
                    if inward:
                        self._trips_begun = max(self._trips_begun, trip)
                    else:
                        self.round_trips = max(self.round_trips, trip)
                    await sink.send_all(chunk)
            link.cancel()

    def cut(self):
        """Drop every link that is open."""
        trio.from_thread.run_sync(lambda: [scope.cancel() for scope in self._links], trio_token=self._token)

    def close(self):
        if self._thread.is_alive():
            trio.from_thread.run_sync(self._nursery.cancel_scope.cancel, trio_token=self._token)
            self._thread.join()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
