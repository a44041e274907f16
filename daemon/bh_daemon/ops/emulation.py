"""Making a tab believe that it is somewhere else, or on another device."""

import re
from typing import Annotated, Literal

import msgspec

from bh_client.errors import Error
from bh_daemon import headers, urls
from bh_daemon.browser.browser import Browser
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import CdpError, Json
from bh_daemon.ops.call import Call
from bh_daemon.ops.capture import Pixels
from bh_daemon.ops.registry import Text, family
from bh_daemon.ops.state import Daemon

operation = family("Network and state", page=True, changes=True)

_MEDIA, _AGENT = "Emulation.setEmulatedMedia", "Emulation.setUserAgentOverride"
_LOCALE, _ZONE = "Emulation.setLocaleOverride", "Emulation.setTimezoneOverride"
_PLACE, _NETWORK = "Emulation.setGeolocationOverride", "Network.emulateNetworkConditions"
_ONLINE = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
_UNSET: dict[str, Json] = {
    _MEDIA: {"media": "", "features": []},
    _AGENT: {"userAgent": ""},
    _LOCALE: {},
    _ZONE: {"timezoneId": ""},
    _PLACE: {},
    _NETWORK: _ONLINE,
}


class _Grants:
    """Sites that may read the place. Their other tabs could read the real one, so a grant ends with its tab."""

    def __init__(self, _: Daemon) -> None:
        self._by_tab: dict[str, list[Json]] = {}

    async def give(self, call: Call, browser: Browser, tab: Tab) -> None:
        grant: Json = {"permission": {"name": "geolocation"}}
        if context := await browser.isolated_context(tab):
            grant["browserContextId"] = context
        elif call.daemon.link.source.kind == "local":
            if (origin := urls.origin(tab.loading.url)) is None:
                problem = "In the user's own browser, a place is given to one site at a time."
                raise Error("invalid_argument", problem, "Go to the site first, or use `bh new-tab --isolated`.")
            grant["origin"] = origin
        await browser.connection.post("Browser.setPermission", grant | {"setting": "granted"})
        if tab.id not in self._by_tab:
            browser.nursery.start_soon(self._end_with, browser, tab)
        self._by_tab.setdefault(tab.id, []).append(grant)

    def withdraw(self, browser: Browser, tab: Tab) -> None:
        for grant in self._by_tab.pop(tab.id, []):
            if not any(grant in others for others in self._by_tab.values()):
                browser.connection.notify("Browser.setPermission", grant | {"setting": "prompt"})

    async def _end_with(self, browser: Browser, tab: Tab) -> None:
        try:
            await browser.until(lambda: tab.id not in browser.targets or browser.connection.closed)
        finally:
            self.withdraw(browser, tab)


def _in_force(tab: Tab, browser: Browser) -> Json:
    features = {each["name"]: each["value"] for each in tab.wanted(_MEDIA).get("features", ())}
    agent = tab.wanted(_AGENT).get("userAgent")
    settings = {
        "color_scheme": features.get("prefers-color-scheme"),
        "reduced_motion": features.get("prefers-reduced-motion") == "reduce" or None,
        "media": tab.wanted(_MEDIA).get("media") or None,
        "locale": tab.wanted(_LOCALE).get("locale"),
        "timezone": tab.wanted(_ZONE).get("timezoneId"),
        "latitude": tab.wanted(_PLACE).get("latitude"),
        "longitude": tab.wanted(_PLACE).get("longitude"),
        "offline": tab.wanted(_NETWORK).get("offline") or None,
        "user_agent": agent if agent != browser.version["userAgent"] else None,
    }
    return {name: value for name, value in settings.items() if value is not None}


@operation()
async def emulate(
    call: Call,
    *,
    color_scheme: Literal["light", "dark"] | None = None,
    reduced_motion: bool | None = None,
    media: Literal["screen", "print"] | None = None,
    locale: Text | None = None,
    timezone: Text | None = None,
    latitude: Annotated[float, msgspec.Meta(ge=-90, le=90)] | None = None,
    longitude: Annotated[float, msgspec.Meta(ge=-180, le=180)] | None = None,
    offline: bool | None = None,
    user_agent: Text | None = None,
    reset: bool = False,
) -> Json:
    """Change what this tab believes of its surroundings. Settings add up, and the result lists those in force.

    color_scheme: What the user prefers.
    reduced_motion: Prefer less animation.
    media: The CSS media type.
    locale: Such as de-DE: the language that is asked for, and how numbers and dates are written.
    timezone: Such as Europe/Berlin.
    latitude: With `longitude`, the place. The site may then read it without asking.
    longitude: In degrees east.
    offline: Cut the tab off from the network.
    user_agent: What the browser calls itself.
    reset: First undo all earlier settings.

    $ bh emulate --color-scheme dark --locale de-DE --timezone Europe/Berlin
    """
    if (latitude is None) != (longitude is None):
        raise Error("invalid_argument", "A place needs both `latitude` and `longitude`.")
    locale = locale and locale.strip().partition(".")[0].replace("_", "-")
    if locale is not None and not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*", locale):
        raise Error("invalid_argument", f"{locale[:50]!r} is not a locale.", "Give one such as de-DE.")
    headers.checked_pairs("header", {"User-Agent": user_agent})
    tab, browser, grants = await call.tab(), await call.browser(), call.daemon.part(_Grants)
    if reset:
        grants.withdraw(browser, tab)
        for method in filter(tab.wanted, _UNSET):
            await tab.want(method.replace("setGeolocation", "clearGeolocation"), _UNSET[method], in_frames=True)
            tab.unwant(method.replace("setGeolocation", "clearGeolocation"))
            tab.unwant(method)

    changes: dict[str, Json] = {}
    if timezone:
        changes[_ZONE] = {"timezoneId": timezone.strip()}
    if locale:
        changes[_LOCALE] = {"locale": locale}
    if locale or user_agent:
        changes[_AGENT] = {"userAgent": browser.version["userAgent"]} | tab.wanted(_AGENT)
        changes[_AGENT] |= {key: new for key, new in (("acceptLanguage", locale), ("userAgent", user_agent)) if new}
    if color_scheme or media or reduced_motion is not None:
        now = _in_force(tab, browser)
        motion = now.get("reduced_motion") if reduced_motion is None else reduced_motion
        features = {"color-scheme": color_scheme or now.get("color_scheme", ""), "reduced-motion": motion and "reduce"}
        listed = headers.listed((f"prefers-{name}", value or "") for name, value in features.items())
        changes[_MEDIA] = {"media": media or now.get("media", ""), "features": [f for f in listed if f["value"]]}
    if offline is not None:
        changes[_NETWORK] = _ONLINE | {"offline": offline}
    if latitude is not None:
        changes[_PLACE] = {"latitude": latitude, "longitude": longitude, "accuracy": 10}
    for method, params in changes.items():
        try:
            await tab.want(method, params, in_frames=True)
        except CdpError as error:
            if "Invalid" not in error.reason:
                raise
            raise Error("invalid_argument", f"{error.reason}.", call.op.usage_hint) from None
    if latitude is not None:
        await grants.give(call, browser, tab)
    return _in_force(tab, browser)


@operation()
async def set_viewport(
    call: Call,
    width: Pixels | None = None,
    height: Pixels | None = None,
    *,
    device_scale_factor: Annotated[float, msgspec.Meta(gt=0, le=10)] | None = None,
    mobile: bool = False,
) -> Json:
    """Set the size of this tab's viewport. With no fields, give the window's own size back.

    width: In CSS pixels.
    height: In CSS pixels.
    device_scale_factor: Device pixels to a CSS pixel.
    mobile: Lay the page out as a phone would.

    $ bh set-viewport 390 844 --mobile
    """
    tab, method = await call.tab(), "Emulation.setDeviceMetricsOverride"
    if width or height or device_scale_factor or mobile:
        size = {"width": width or 0, "height": height or 0}
        await tab.want(method, size | {"deviceScaleFactor": device_scale_factor or 0, "mobile": mobile})
    else:
        tab.unwant(method)
        await tab.session.post("Emulation.clearDeviceMetricsOverride")
    top = await tab.top()
    await top.call("nextFrame")
    seen = await top.call("viewport")
    size = {"width": width or seen["width"], "height": height or seen["height"]}
    return size | {"device_scale_factor": seen["ratio"], "mobile": mobile}
