"""Opening the websocket to an endpoint."""

from urllib.parse import urlsplit

import trio
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.trio.client import connect

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.cdp.connection import Socket
from bh_daemon.endpoints.discovery import Endpoint

_MAX_MESSAGE_BYTES = 1 << 30  # above what Chrome will send, since passing it ends the connection


def is_local(endpoint: Endpoint) -> bool:
    return urls.is_loopback(urlsplit(endpoint.websocket).hostname)


async def open_socket(endpoint: Endpoint, nursery: trio.Nursery) -> Socket:
    local = is_local(endpoint)
    try:
        socket = await connect(
            endpoint.websocket,
            create_connection=Socket,
            max_size=_MAX_MESSAGE_BYTES,
            open_timeout=None,  # the caller's to set: it may be waiting for the user
            proxy=None if local else True,
            compression=None if local else "deflate",
            ping_interval=None if local else 20,
        ).connect(nursery)
    except InvalidStatus as exc:
        if exc.response.status_code == 403 and local:
            raise Error("approval_denied", "The user refused the connection in Chrome's dialog.") from None
        raise _unreachable(endpoint, f"it answered HTTP {exc.response.status_code}") from None
    except (OSError, WebSocketException, trio.BrokenResourceError) as exc:
        cause = "the connection failed" if isinstance(exc, OSError) else "it is not a DevTools websocket"
        raise _unreachable(endpoint, cause) from None
    assert isinstance(socket, Socket)
    return socket


def _unreachable(endpoint: Endpoint, cause: str) -> Error:
    place = urlsplit(endpoint.websocket).netloc.rpartition("@")[2] if is_local(endpoint) else "the remote address"
    return Error(
        "browser_not_found",
        f"No browser at {place}: {cause}.",
        "Check that the browser runs. A BU_CDP_WS address changes each time that Chrome starts.",
    )
