"""The Browser Use cloud. Fields that the API has keep its spelling."""

import os
from contextlib import closing
from typing import Any

from bh.cloud import cookies, renting
from bh.local import Caller
from bh_client import paths, spawn, wire
from bh_client.errors import Error
from bh_daemon.ops.registry import Count, Text, family
from bh_daemon.remote import cloud, rentals
from bh_daemon.remote.cloud import Json

operation = family("Cloud", timeout=30)

_SYNC_MINUTES = 5


def _body(profileName: str | None, proxyCountryCode: str | None, **fields: Any) -> Json:
    body = {name: value for name, value in fields.items() if value is not None}
    if proxyCountryCode != "":
        country = (proxyCountryCode or "none").strip().lower()
        body["proxyCountryCode"] = None if country in ("none", "null") else country
    if profileName is not None:
        if "profileId" in body:
            raise Error("invalid_argument", "Give profileId or profileName, not both.")
        body["profileId"] = _profile_id(renting.client(), profileName)
    return body


@operation(changes=True)
def create_browser(
    caller: Caller,
    *,
    timeout: Count | None = None,
    profileId: Text | None = None,
    profileName: Text | None = None,
    proxyCountryCode: str | None = "",
    browserScreenWidth: int | None = None,
    browserScreenHeight: int | None = None,
    allowResizing: bool | None = None,
    enableRecording: bool | None = None,
    customProxy: dict[str, Any] | None = None,
) -> Json:
    """Rent a cloud browser, which bills until `stop-browser`. `start-remote` also gives it a daemon.

    Gives the API's reply and `cdpWsUrl`. Show `liveUrl` to the user, who can watch there.

    timeout: Minutes until the cloud stops it. The cloud's default is 60, and its limit 240.
    profileId: The cloud profile whose logins it starts with.
    profileName: The same, by name.
    proxyCountryCode: The country that it browses from; null or `none` for no proxy. The cloud's default is us.
    browserScreenWidth: In pixels.
    browserScreenHeight: In pixels.
    allowResizing: Let its window be resized.
    enableRecording: Have the cloud record it.
    customProxy: Your own proxy: {host, port, username, password}. Give a password on stdin, not as an argument.

    $ bh create-browser --timeout 15
    """
    fields = dict(locals())
    del fields["caller"]
    with renting.rented(_body(**fields)) as (_, browser):
        return browser


@operation(changes=True, fields_of=create_browser)
def start_remote(caller: Caller, name: str, **fields: Any) -> Json:
    """Rent a cloud browser and start a daemon on it. Use it with BU_NAME; `stop-daemon NAME` ends both.

    Gives what `create-browser` does. Show `liveUrl` to the user, who can watch there.

    name: The new daemon's name.

    $ bh start-remote work --timeout 15
    """
    renting.client()  # a missing key should not cost a daemon
    renting.require_free(paths.daemon_name(name))
    with renting.rented(_body(**fields), name) as (rental, browser):
        with closing(renting.attached(rental, browser["cdpWsUrl"])) as connection:
            connection.call("connect")
        return {"ok": True} | browser | {"name": name}


@operation()
def list_browsers(caller: Caller, *, active: bool = False) -> list[Json]:
    """List your cloud browsers.

    active: Only those that are running, and so billing.

    $ bh list-browsers --active
    """
    browsers = renting.client(caller.timeout).every("/browsers", **({"filterBy": "active"} if active else {}))
    return [browser for browser in browsers if not active or browser.get("status") == "active"]


@operation(changes=True)
def stop_browser(caller: Caller, id: Text) -> Json:
    """Stop a cloud browser, which ends its billing and saves its profile. Its daemon ends too.

    id: The browser's id.

    $ bh stop-browser 6f1c2a9e-3b7d-4c58-9a41-0e2d5b8c7f36
    """
    id = cloud.checked_id(id, "id")
    rental = rentals.noted(os.environ).get(id)
    url = rental.api if rental else cloud.api_url(os.environ)
    try:
        cloud.Cloud(url, os.environ.get(rentals.KEY_VARIABLE), caller.timeout).stop(id)
    except Error as error:
        problem = f"{error.message} The browser {id} was NOT stopped: if it runs, it is still billing."
        raise Error.from_reply(error.to_reply() | {"error": problem}) from None
    if rental:
        rental.forget()
        renting.dismiss_daemon(rental)
    return {"ok": True, "browserId": id}


@operation()
def list_cloud_profiles(caller: Caller) -> list[Json]:
    """List your cloud profiles, each with the domains that it has cookies for.

    $ bh list-cloud-profiles
    """
    return renting.client(caller.timeout).every("/profiles")


def _profile_id(api: cloud.Cloud, name: str) -> str:
    profiles = api.every("/profiles")
    exact = [profile for profile in profiles if profile.get("name") == name]
    alike = [profile for profile in profiles if _same_name(profile.get("name") or "", name)]
    ids: list[str] = [profile["id"] for profile in exact or alike]
    if not ids:
        raise Error("cloud_not_found", f"No cloud profile is named {name[:100]!r}.", "See `bh list-cloud-profiles`.")
    if len(ids) > 1:
        problem = f"{len(ids)} cloud profiles are named {name[:100]!r}: {', '.join(ids[:10])}."
        raise Error("invalid_argument", problem, "Give one of them as profileId.")
    return ids[0]


def _same_name(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


@operation()
def resolve_profile_name(caller: Caller, name: Text) -> Json:
    """Give the id of the one cloud profile that has this name.

    name: The profile's name.

    $ bh resolve-profile-name work
    """
    return {"profileId": _profile_id(renting.client(caller.timeout), name)}


@operation(changes=True)
def sync_local_profile(
    caller: Caller,
    profileName: Text | None = None,
    *,
    cloudProfileId: Text | None = None,
    includeDomains: list[str] | None = None,
    excludeDomains: list[str] | None = None,
    all: bool = False,
) -> Json:
    """Copy cookies from the attached browser into a cloud profile. Ask the user first: cookies are logins.

    It rents a cloud browser for the moment that this takes.

    profileName: The local profile, by name or folder. If the attached one is another, nothing is copied.
    cloudProfileId: The cloud profile to add to. Default: a new one, named after the local one.
    includeDomains: Copy the cookies of these domains and their subdomains.
    excludeDomains: Never copy those of these domains and their subdomains.
    all: Copy those of every domain that is not excluded.

    $ bh sync-local-profile Work --include-domains example.com
    """
    include = cookies.domains(includeDomains, "includeDomains")
    exclude = cookies.domains(excludeDomains, "excludeDomains")
    if bool(include) == all:
        problem = "Give includeDomains or all, not both." if all else "Say which logins to upload."
        raise Error("invalid_argument", problem, "Ask the user for includeDomains, or for `all` to upload every one.")
    api = renting.client(caller.timeout)
    if cloudProfileId is not None:
        cloudProfileId = api.get(f"/profiles/{cloud.checked_id(cloudProfileId, 'cloudProfileId')}")["id"]
    with closing(wire.Connection(caller.daemon_name)) as connection:
        local = connection.call("profile-cookies", {"timeout": caller.timeout_given})
    if profileName and not any(_same_name(profileName, local[key]) for key in ("name", "directory")):
        problem = f"The attached profile is {local['name']!r} ({local['directory']}), not {profileName[:100]!r}."
        raise Error("profile_mismatch", f"{problem} Nothing was uploaded.")
    chosen = [
        cookies.settable(cookie)
        for cookie in local["cookies"]
        if (all or cookies.is_under(cookie, include)) and not cookies.is_under(cookie, exclude)
    ]
    if not chosen:
        problem = f"The profile {local['name']!r} has no cookies for those domains. Nothing was uploaded."
        raise Error("invalid_argument", problem, "Name the site's main domain, and have the user log in there first.")
    profile_id = cloudProfileId or api.create("/profiles", {"name": local["name"][:100]})["id"]
    try:
        held = set(map(cookies.identity, _upload(profile_id, chosen)))
    except Error as error:  # so that another try need not make another profile
        raise Error.from_reply(error.to_reply() | {"cloudProfileId": profile_id}) from None
    copied = [cookie for cookie in chosen if cookies.identity(cookie) in held]
    if not copied:
        raise Error("cloud_refused", "The cloud browser took none of the cookies.", cloudProfileId=profile_id)
    return {
        "cloudProfileId": profile_id,
        "profileName": local["name"],
        "cookies": len(copied),
        "sessionCookies": sum("expires" not in cookie for cookie in copied),
        "domains": sorted(set(map(cookies.host_of, copied))),
        "refused": [f"{c['name']} of {c['domain']}" for c in chosen if cookies.identity(c) not in held],
    }


def _upload(profile_id: str, chosen: list[Json]) -> list[Json]:
    name = f"sync-{os.urandom(4).hex()}"
    with renting.rented({"profileId": profile_id, "timeout": _SYNC_MINUTES}, name) as (rental, browser):
        with closing(renting.attached(rental, browser["cdpWsUrl"])) as connection:
            held: list[Json] = connection.call("put-profile-cookies", {"cookies": chosen})
        spawn.stop(name)  # which is what saves the profile
        return held
