"""Which browser a daemon is for."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import trio

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.endpoints import discovery, handshake
from bh_daemon.endpoints.launch import Launch
from bh_daemon.remote import headers
from bh_daemon.remote.rentals import Rental
lazy from bh_daemon.remote.web import websocket_of


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    """An address that a caller named, a browser that we launch or, with neither, the user's own."""

    address: str | None = None
    launch: Launch | None = None
    headers: tuple[tuple[str, str], ...] = ()
    rental: Rental | None = None  # the cloud browser at `address`, if it is ours to stop

    @classmethod
    def named_in(cls, env: Mapping[str, str]) -> Source | None:
        for variable, schemes in (("BU_CDP_WS", ("ws", "wss")), ("BU_CDP_URL", ("http", "https"))):
            if typed := env.get(variable, "").strip():
                try:
                    address = urls.complete(typed, ("ws", "wss", "http", "https"))
                except Error:  # its message would repeat the address, which may hold a token
                    problem = f"{variable} is not a {schemes[0]}:// or {schemes[1]}:// address."
                    raise Error("invalid_argument", problem, f"Correct or unset {variable}.") from None
                if "://" not in typed and variable == "BU_CDP_WS" and urlsplit(address).path.strip("/"):
                    address = address.replace("http", "ws", 1)
                # A slash at the end of a query is part of a token.
                address = address if "?" in address else address.rstrip("/")
                return cls(address, headers=tuple(headers.parse(env.get("BU_CDP_HEADERS", "")).items()))
        return None

    @property
    def owned(self) -> bool:
        """Whether stopping the daemon ends the browser."""
        return self.launch is not None or self.rental is not None

    @property
    def kind(self) -> str:
        return "launched" if self.launch else "cloud" if self.rental else "named" if self.address else "local"

    def is_running(self) -> bool:
        """Whether a browser of ours is still at work, connected or not."""
        if self.rental is not None:
            return self.rental.may_bill()
        return self.launch is not None and self.launch.pid() is not None

    def is_at(self, endpoint: discovery.Endpoint) -> bool:
        """Whether our address is another spelling of the local browser at `endpoint`."""
        ours, theirs = urlsplit(self.address or ""), urlsplit(endpoint.websocket)
        local = urls.is_loopback(ours.hostname) and urls.is_loopback(theirs.hostname)
        same_path = ours.path in ("", "/json/version", theirs.path)
        return local and ours.port == theirs.port and same_path and ours.query == theirs.query

    async def resolve(self, last_profile: Path | None = None) -> discovery.Endpoint:
        if self.launch is not None:
            return await self.launch.start()
        if self.address is None:
            return await discovery.discover(last_profile)
        if self.address.startswith("ws"):
            return discovery.Endpoint(self.address, headers=self.headers)
        at_root = urlsplit(self.address).path in ("", "/json/version")
        if handshake.is_bare_loopback(self.address) and at_root and not self.headers:
            return await discovery.of_local_url(self.address)
        websocket = await trio.to_thread.run_sync(
            websocket_of, self.address, dict(self.headers), abandon_on_cancel=True
        )
        return discovery.Endpoint(websocket, headers=self.headers)

    async def release(self, *, asked_to_close: bool, cloud_key: str | None) -> None:
        """End a browser that is ours."""
        if self.launch is not None:
            await self.launch.end(asked_to_close=asked_to_close)
        if self.rental is not None:
            await trio.to_thread.run_sync(self.rental.stop, cloud_key)
