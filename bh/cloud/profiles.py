"""Finding a cloud profile by its name."""

from bh_client.errors import Error
from bh_daemon.remote import cloud


def id_of(api: cloud.Cloud, name: str) -> str:
    profiles = api.every("/profiles")
    exact = [profile for profile in profiles if profile.get("name") == name]
    alike = [profile for profile in profiles if same_name(profile.get("name") or "", name)]
    ids: list[str] = [profile["id"] for profile in exact or alike]
    if not ids:
        raise Error("cloud_not_found", f"No cloud profile is named {name[:100]!r}.", "See `bh list-cloud-profiles`.")
    if len(ids) > 1:
        problem = f"{len(ids)} cloud profiles are named {name[:100]!r}: {', '.join(ids[:10])}."
        raise Error("invalid_argument", problem, "Give one of them as profileId.")
    return ids[0]


def same_name(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()
