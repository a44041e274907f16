"""The daemon's part in the cloud commands: local profiles, their cookies, and letting go of a stopped browser."""

import json
from pathlib import Path

import trio

from bh_daemon.browser.browser import Browser, opening_a_tab
from bh_daemon.browser.frames import Session
from bh_daemon.cdp.connection import CdpError, Json
from bh_daemon.endpoints import platform
from bh_daemon.endpoints.source import Source
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import family

operation = family("Cloud")


def _profiles_in(folder: Path) -> list[Json]:
    try:
        known = json.loads((folder / "Local State").read_bytes())["profile"]["info_cache"]
        names = {directory: about.get("name") or directory for directory, about in known.items()}
    except OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return []
    browser = folder.parent.name if folder.name == "User Data" else folder.name
    return [
        {"browser": browser, "name": name, "directory": directory, "path": str(folder / directory)}
        for directory, name in names.items()
    ]


@operation()
async def list_local_profiles(call: Call) -> list[Json]:
    """List the profiles of the browsers on this machine. Needs no running browser.

    $ bh list-local-profiles
    """
    return [*_profiles_in(folder) for folder in platform.profile_folders()]


async def _profile_path(browser: Browser) -> Path:
    """One browser holds several profiles, and only its version page says which of them CDP speaks for."""
    page = {"url": "chrome://version", "background": True}
    with opening_a_tab(10):
        target_id = (await browser.connection.post("Target.createTarget", page))["targetId"]
    try:
        session = await Session.attach(browser.connection, target_id)
        read = {"expression": "document.getElementById('profile_path')?.textContent"}
        while True:
            answer = await session.post("Runtime.evaluate", read)
            if path := answer["result"].get("value"):
                return Path(path)
            await trio.sleep(0.02)
    finally:
        browser.connection.notify("Target.closeTarget", {"targetId": target_id})


@operation(internal=True)
async def profile_cookies(call: Call) -> Json:
    """The attached profile, and all its cookies.

    $ bh profile-cookies
    """
    browser = await call.browser()
    path = await _profile_path(browser)
    names = {profile["directory"]: profile["name"] for profile in _profiles_in(path.parent)}
    cookies = (await browser.connection.post("Storage.getCookies"))["cookies"]
    return {"name": names.get(path.name, path.name), "directory": path.name, "cookies": cookies}


@operation(internal=True, changes=True)
async def put_profile_cookies(call: Call, cookies: list[Json]) -> list[Json]:
    """Set cookies that `profile-cookies` gave, and give all that the browser then holds.

    $ bh put-profile-cookies '[]'
    """
    connection = (await call.browser()).connection
    # One call each, since Chrome refuses a whole list for one cookie's fault.
    for reply in [connection.post("Storage.setCookies", {"cookies": [cookie]}) for cookie in cookies]:
        try:
            await reply
        except CdpError:
            continue  # the caller sees that it is missing
    held: list[Json] = (await connection.post("Storage.getCookies"))["cookies"]
    return held


@operation(internal=True, changes=True)
async def drop_rental(call: Call, id: str) -> bool:
    """Let go of a cloud browser that has been stopped. False if it is not this daemon's.

    $ bh drop-rental 0b7e
    """
    rental = call.daemon.link.source.rental
    if rental is None or rental.id != id:
        return False
    call.daemon.point_at(Source())
    rental.forget()
    return True


@operation(internal=True, changes=True)
async def take_endpoint(call: Call) -> None:
    """Take on the browser that the caller's variables name, without connecting to it.

    $ bh take-endpoint
    """
    call.daemon.check_endpoint(call.env)
