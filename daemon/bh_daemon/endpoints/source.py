"""Which browser a daemon is for."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.endpoints import discovery
from bh_daemon.endpoints.launch import Launch


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    """An address that a caller named, a browser that we launch or, with neither, the user's own."""

    address: str | None = None
    launch: Launch | None = None

    @classmethod
    def named_in(cls, env: Mapping[str, str]) -> "Source | None":
        for variable, schemes in (("BU_CDP_WS", ("ws", "wss")), ("BU_CDP_URL", ("http", "https"))):
            if typed := env.get(variable, "").strip():
                try:
                    address = urls.complete(typed, ("ws", "wss", "http", "https"))
                except Error:  # its message would repeat the address, which may hold a token
                    problem = f"{variable} is not a {schemes[0]}:// or {schemes[1]}:// address."
                    raise Error("invalid_argument", problem, f"Correct or unset {variable}.") from None
                if "://" not in typed and variable == "BU_CDP_WS" and urlsplit(address).path.strip("/"):
                    address = address.replace("http", "ws", 1)
                return cls(address.rstrip("/"))
        return None

    @property
    def owned(self) -> bool:
        """Whether stopping the daemon ends the browser."""
        return self.launch is not None

    @property
    def kind(self) -> str:
        return "launched" if self.launch else "named" if self.address else "local"

    def is_running(self) -> bool:
        """Whether a browser of ours is still at work, connected or not."""
        return self.launch is not None and self.launch.pid() is not None

    def is_at(self, endpoint: discovery.Endpoint) -> bool:
        """Whether our address is another spelling of the local browser at `endpoint`."""
        ours, theirs = urlsplit(self.address or ""), urlsplit(endpoint.websocket)
        local = urls.is_loopback(ours.hostname) and urls.is_loopback(theirs.hostname)
        return local and ours.port == theirs.port and ours.path in ("", theirs.path) and ours.query == theirs.query

    async def resolve(self, last_profile: Path | None = None) -> discovery.Endpoint:
        if self.launch is not None:
            return await self.launch.start()
        if self.address is None:
            return await discovery.discover(last_profile)
        if self.address.startswith("ws"):
            return discovery.Endpoint(self.address)
        return await discovery.of_local_url(self.address)

    async def release(self, *, asked_to_close: bool) -> None:
        """End a browser that is ours."""
        if self.launch is not None:
            await self.launch.end(asked_to_close=asked_to_close)
