"""Opening the websocket to an endpoint."""

from typing import Any
from urllib.parse import urlsplit
lazy from urllib.request import getproxies, proxy_bypass

import trio
from websockets.exceptions import InvalidProxy, InvalidStatus, ProxyError, WebSocketException
from websockets.trio.client import connect

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.cdp.connection import Socket
from bh_daemon.endpoints.discovery import Endpoint
lazy from bh_daemon.remote import web

_MAX_MESSAGE_BYTES = 1 << 30  # above what Chrome will send, since passing it ends the connection
_PING_SECONDS = 5  # keeps a gateway from closing a quiet link, and finds out a dead one
_PONG_SECONDS = 15
_FAILURES = (OSError, ValueError, WebSocketException, trio.BrokenResourceError)


def is_bare_loopback(address: str) -> bool:
    """Whether it can be Chrome's own port on this machine. TLS or a credential means that a service stands between."""
    parts = urlsplit(address)
    plain = parts.scheme in ("ws", "http") and not parts.query and "@" not in parts.netloc
    return plain and urls.is_loopback(parts.hostname)


def is_local(endpoint: Endpoint) -> bool:
    return is_bare_loopback(endpoint.websocket) and not endpoint.headers


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception | str:
        # The library would take a header such as X-Api-Key along to another host.
        origin, outcome = urlsplit(self.uri)[:2], super().process_redirect(exc)
        leads_elsewhere = isinstance(outcome, str) and urlsplit(outcome)[:2] != origin
        return exc if leads_elsewhere and self.additional_headers else outcome


async def _open(endpoint: Endpoint, nursery: trio.Nursery, **options: Any) -> Socket:
    socket = await _Connect(
        endpoint.websocket,
        create_connection=Socket,
        max_size=_MAX_MESSAGE_BYTES,
        open_timeout=None,  # the caller's to set: it may be waiting for the user
        **options,
    ).connect(nursery)
    assert isinstance(socket, Socket)
    return socket


async def open_socket(endpoint: Endpoint, nursery: trio.Nursery) -> Socket:
    if not is_local(endpoint):
        return await _open_remote(endpoint, nursery)
    try:
        return await _open(endpoint, nursery, proxy=None, compression=None, ping_interval=None)
    except _FAILURES as exc:
        if isinstance(exc, InvalidStatus) and exc.response.status_code == 403:
            raise Error("approval_denied", "The user refused the connection in Chrome's dialog.") from None
        raise Error(
            "browser_not_found",
            f"No browser at {urlsplit(endpoint.websocket).netloc}: {_cause(exc)}.",
            "Check that the browser runs. A BU_CDP_WS address changes each time that Chrome starts.",
        ) from None


async def _open_remote(endpoint: Endpoint, nursery: trio.Nursery) -> Socket:
    try:
        return await _open(
            endpoint,
            nursery,
            ssl=await trio.to_thread.run_sync(web.trust) if endpoint.websocket.startswith("wss:") else None,
            additional_headers=dict(endpoint.headers),
            proxy=_proxy_for(endpoint.websocket),
            ping_interval=_PING_SECONDS,
            ping_timeout=_PONG_SECONDS,
            close_timeout=1,
        )
    except ImportError:
        raise Error("extra_missing", "A SOCKS proxy needs the package python-socks.") from None
    except _FAILURES as exc:
        status = exc.response.status_code if isinstance(exc, InvalidStatus) else 0
        raise web.untrusted(exc, "the remote browser") or web.no_browser(_cause(exc), status) from None


def _proxy_for(websocket: str) -> str | None:
    parts = urlsplit(websocket)
    if urls.is_loopback(parts.hostname) or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    proxies = getproxies()
    proxy = proxies.get("https" if parts.scheme == "wss" else "http") or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _cause(exc: Exception) -> str:
    """The library's own words may hold the address."""
    if isinstance(exc, InvalidStatus):
        return f"it answered HTTP {exc.response.status_code}"
    if isinstance(exc, ProxyError | InvalidProxy):
        return "the proxy refused" if isinstance(exc, ProxyError) else "the proxy's address is not valid"
    return "it is not a DevTools websocket" if isinstance(exc, WebSocketException) else "the connection failed"
