"""Cloud profiles, and copying a local profile's logins into one."""

import os
from contextlib import closing

from bh.cloud import cookies, profiles, renting
from bh.local import Caller
from bh_client import spawn, wire
from bh_client.errors import Error
from bh_daemon.ops.registry import Text, family
from bh_daemon.remote import cloud
from bh_daemon.remote.cloud import Json

operation = family("Cloud", timeout=30)

_SYNC_MINUTES = 5


@operation()
def list_cloud_profiles(caller: Caller) -> list[Json]:
    """List your cloud profiles, each with the domains that it has cookies for.

    $ bh list-cloud-profiles
    """
    return renting.client(caller.timeout).every("/profiles")


@operation()
def resolve_profile_name(caller: Caller, name: Text) -> Json:
    """Give the id of the one cloud profile that has this name.

    name: The profile's name.

    $ bh resolve-profile-name work
    """
    return {"profileId": profiles.id_of(renting.client(caller.timeout), name)}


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
    if profileName and not any(profiles.same_name(profileName, local[key]) for key in ("name", "directory")):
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
