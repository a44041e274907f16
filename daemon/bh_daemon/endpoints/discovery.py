"""Finding the websocket of a running browser."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import trio

from bh_client.errors import Error
from bh_daemon.endpoints import platform

_USUAL_PORTS = (9222, 9223)
_LOOPBACKS = ("127.0.0.1", "[::1]")
_PROBE_SECONDS = 2
_STARTING_SECONDS = 30


@dataclass(frozen=True)
class Endpoint:
    websocket: str
    asks_approval: bool = False  # the everyday Chrome holds each handshake until the user answers
    profile: Path | None = None
    headers: tuple[tuple[str, str], ...] = ()


async def _ask_version(host: str, port: int) -> tuple[int, str | None] | None:
    """The status of a local /json/version and the websocket that it names; None if nothing answers.

    Spelled out because an HTTP library takes longer to import than all the rest of a cold start's work.
    """
    reply = b""
    with trio.move_on_after(_PROBE_SECONDS):
        try:
            async with await trio.open_tcp_stream(host.strip("[]"), port) as stream:
                await stream.send_all(f"GET /json/version HTTP/1.1\r\nHost: {host}:{port}\r\n\r\n".encode())
                async for chunk in stream:
                    reply += chunk
                    if (status := int(reply.split(None, 2)[1])) != 200 or len(reply) > 65536:
                        return status, None
                    if reply.rstrip().endswith(b"}"):
                        return status, str(json.loads(reply[reply.index(b"{") :])["webSocketDebuggerUrl"])
        except OSError, trio.BrokenResourceError, ValueError, LookupError:
            pass
    return None


def _active_port(profile: Path) -> tuple[int, str] | None:
    try:
        port, path = (profile / "DevToolsActivePort").read_text("utf-8-sig").split()[:2]
        return (int(port), path) if 0 < int(port) < 65536 else None
    except OSError, ValueError:
        return None


async def of_profile(profile: Path) -> Endpoint | None:
    if (active := _active_port(profile)) is None:
        return None
    port, path = active
    for host in _LOOPBACKS:
        match await _ask_version(host, port):
            case (200, str(websocket)):  # the file's own path may be stale
                return Endpoint(websocket, profile=profile)
            case (404, _):
                return Endpoint(f"ws://{host}:{port}{path}", asks_approval=True, profile=profile)
    return None


async def _of_port(port: int) -> Endpoint | None:
    for host in _LOOPBACKS:
        if (answer := await _ask_version(host, port)) and answer[1]:
            return Endpoint(answer[1])
    return None


async def of_local_url(url: str) -> Endpoint:
    parts = urlsplit(url)
    host, port = parts.hostname or "", parts.port or 80
    answer = await _ask_version(f"[{host}]" if ":" in host else host, port)
    if answer and answer[1]:
        return Endpoint(answer[1])
    if answer and answer[0] == 404:
        for profile in platform.profile_folders():
            if (active := _active_port(profile)) and active[0] == port and (found := await of_profile(profile)):
                return found
    problem = f"/json/version answered {answer[0]}" if answer else "nothing answers there"
    raise Error(
        "browser_not_found",
        f"No browser at BU_CDP_URL ({host}:{port}): {problem}.",
        "Start the browser on that port, or correct BU_CDP_URL; unset it to find the everyday Chrome.",
    )


async def _first_live(profiles: list[Path]) -> Endpoint | None:
    """The likeliest profile that answers. One that hangs holds up a live one only for a moment."""
    found: dict[Path, Endpoint] = {}

    async def probe(profile: Path) -> None:
        if endpoint := await of_profile(profile):
            found[profile] = endpoint
            nursery.cancel_scope.deadline = min(nursery.cancel_scope.deadline, trio.current_time() + 0.1)

    async with trio.open_nursery() as nursery:
        for profile in profiles:
            nursery.start_soon(probe, profile)
    return next((found[profile] for profile in profiles if profile in found), None)


def _debugging_ticked(profile: Path) -> bool:
    try:
        state = json.loads((profile / "Local State").read_bytes())
        return bool(state["devtools"]["remote_debugging"]["user-enabled"])
    except OSError, ValueError, LookupError, TypeError:
        return False


def _is_starting(profile: Path) -> bool:
    """Whether its browser runs and is about to listen. One that has run for a while never will."""
    if (pid := platform.profile_holder(profile)) is None:
        return False
    try:
        if time.time() - (profile / "SingletonLock").lstat().st_mtime > _STARTING_SECONDS:
            return False
    except OSError:
        return False
    flagged = "--remote-debugging-port" in platform.command_line(pid)
    return flagged or _debugging_ticked(profile) or _active_port(profile) is not None


async def discover(only: Path | None = None) -> Endpoint:
    """The user's running browser. With `only`, that profile's and no other."""
    profiles = [only] if only else [folder for folder in platform.profile_folders() if folder.is_dir()]
    while True:
        if endpoint := await _first_live(profiles):
            return endpoint
        for port in () if only else _USUAL_PORTS:
            if endpoint := await _of_port(port):
                return endpoint
        if not any(map(_is_starting, profiles)):
            raise _not_found(profiles, ports_too=only is None)
        await trio.sleep(0.1)


def _not_found(profiles: list[Path], *, ports_too: bool) -> Error:
    running = [profile for profile in profiles if platform.profile_holder(profile)]
    tried = [
        f"{profile} ({'running, with remote debugging off' if profile in running else 'not running'})"
        for profile in profiles
    ] or ["the usual profile folders (none exists)"]
    if ports_too:
        tried.append("ports " + " and ".join(map(str, _USUAL_PORTS)))
    hint = "Ask the user to open chrome://inspect/#remote-debugging and tick the box there." if running else None
    return Error("browser_not_found", f"No browser to attach to. Tried {'; '.join(tried)}.", hint)


async def asks_approval(websocket: str) -> bool:
    """Whether a local address is the everyday Chrome's, which serves nothing but its websocket."""
    parts = urlsplit(websocket)
    return await _ask_version(parts.netloc.rpartition(":")[0], parts.port or 80) == (404, None)
