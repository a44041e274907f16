"""Browsers in the Browser Use cloud. Fields that the API has keep its spelling."""

import os
from contextlib import closing
from typing import Any

from bh.cloud import profiles, renting
from bh.local import Caller
from bh_client import paths
from bh_client.errors import Error
from bh_daemon.ops.registry import Count, Text, family
from bh_daemon.remote import cloud, rentals
from bh_daemon.remote.cloud import Json

operation = family("Cloud", timeout=30)


def _body(profileName: str | None, proxyCountryCode: str | None, **fields: Any) -> Json:
    body = {name: value for name, value in fields.items() if value is not None}
    if proxyCountryCode != "":
        country = (proxyCountryCode or "none").strip().lower()
        body["proxyCountryCode"] = None if country in ("none", "null") else country
    if profileName is not None:
        if "profileId" in body:
            raise Error("invalid_argument", "Give profileId or profileName, not both.")
        body["profileId"] = profiles.id_of(renting.client(), profileName)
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
