"""Cookies and saved logins."""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec

from bh_client.errors import Error
from bh_daemon import folders, jsonio
from bh_daemon.browser import storage
from bh_daemon.browser.cookies import Cookie, all_cookies, concerns, set_each
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json, gather
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text, family
from bh_daemon.urls import complete, host_of, is_under, origin

operation = family("Network and state", page=True, changes=True)

_MAX_STATE_BYTES = 256 << 20


def _is_users_own(call: Call) -> bool:
    """The everyday browser holds every login that its user has, so none is handed over unasked."""
    return call.daemon.link.source.kind == "local"


@operation(changes=False)
async def get_cookies(call: Call, urls: list[Text] | None = None, *, all: bool = False) -> list[Json]:
    """Give the cookies that would be sent to some URLs, with their values.

    urls: Default: those of the page and its frames.
    all: Every cookie in this tab's jar.

    $ bh get-cookies https://example.com/
    """
    chosen, tab = {"urls": list(map(complete, urls))} if urls else {}, await call.tab()
    on_no_site = not (urls or origin(tab.loading.url))
    if on_no_site and not all and _is_users_own(call):
        raise Error("invalid_argument", "This tab is on no site.", "Give `urls`, or `--all` for every site's cookies.")
    if on_no_site or (all and not urls):
        return await all_cookies(tab)
    cookies: list[Json] = (await tab.session.post("Network.getCookies", chosen))["cookies"]
    return cookies


async def _set(tab: Tab, cookies: list[Cookie]) -> None:
    if refused := await set_each(tab, cookies):
        problem = f"The browser refused {', '.join(map(repr, refused[:10]))}, and set {len(cookies) - len(refused)}."
        hint = "Check the domain. A value cannot hold `;`. SameSite=None, __Secure- and __Host- need `secure`."
        raise Error("invalid_argument", problem, hint)


@operation()
async def set_cookies(call: Call, cookies: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)]) -> Json:
    """Set cookies in this tab's jar. It takes what `get-cookies` gives.

    cookies: Each has `name`, `value`, and `url` or `domain` (default: the page's); and may have `path`, `expires`
        (seconds since 1970), `httpOnly`, `secure` and `sameSite`.

    $ bh set-cookies '[{"name": "theme", "value": "dark", "url": "https://example.com/"}]'
    """
    try:
        checked = msgspec.convert(cookies, list[Cookie], strict=False)
    except msgspec.ValidationError as exc:
        raise Error("invalid_argument", f"set-cookies: {exc}.", call.op.usage_hint) from None
    await _set(await call.tab(), checked)
    return {"set": len(checked)}


@operation()
async def clear_cookies(call: Call, domain: Text, *, name: Text | None = None) -> Json:
    """Delete the cookies of one domain and its subdomains. Other sites' stay.

    domain: Such as example.com.
    name: Only the cookie with this name.

    $ bh clear-cookies example.com
    """
    host, tab = host_of(domain), await call.tab()

    def fits(held: str) -> bool:  # `com` must not log the user out of everything
        return is_under(held, host) if "." in host or host == "localhost" else held == host

    jar = [cookie for cookie in await all_cookies(tab) if name in (None, cookie["name"])]
    keys = ("name", "domain", "path", "partitionKey")
    doomed = [{key: cookie[key] for key in keys if key in cookie} for cookie in jar if fits(cookie["domain"])]
    await gather([tab.session.post("Network.deleteCookies", cookie) for cookie in doomed])
    # These still reach the host, so the user may well be still logged in there.
    above = {each["domain"] for each in jar if each["domain"][:1] == "." and is_under(host, each["domain"])}
    kept = sorted(parent for parent in above if not fits(parent))
    return {"cleared": len(doomed)} | ({"kept_for_parent_domains": kept} if kept else {})


@operation(timeout=60)
async def save_state(call: Call, path: Path, *, domains: list[Text] | None = None, all: bool = False) -> Json:
    """Save cookies and localStorage, in Playwright's storage-state format. The file holds logins: keep it private.

    It has the localStorage of the sites that bh has been to. From the user's everyday browser it has only those
    sites' cookies too, and from any other all of them.

    path: The file to write.
    domains: Only these sites, with their subdomains.
    all: Every site's cookies, from the everyday browser too.

    $ bh save-state login.json --domains example.com
    """
    hosts, tab, browser = list(map(host_of, domains or ())), await call.tab(), await call.browser()
    await tab.top()
    jar = browser.targets[tab.id].get("browserContextId")
    tabs = [each for id, each in browser.tabs.items() if browser.targets[id].get("browserContextId") == jar]
    origins = {*storage.visited(each) for each in tabs if each.sessions}
    if hosts:
        origins = {each for each in origins if any(is_under(host_of(each), host) for host in hosts)}
    cookies = await all_cookies(tab)
    if hosts or (_is_users_own(call) and not all):
        sites = hosts or [urlsplit(each).hostname or "" for each in origins]
        cookies = [cookie for cookie in cookies if any(concerns(cookie, site) for site in sites)]
    state = await storage.state(browser, tab, cookies, origins)
    folders.write_whole(path, msgspec.json.format(jsonio.encode(state)) + b"\n")
    saved = sorted({cookie["domain"].lstrip(".") for cookie in cookies})
    return {"path": path, "cookies": len(cookies), "origins": len(state["origins"]), "domains": saved[:50]}


@operation(timeout=60)
async def load_state(call: Call, path: Path) -> Json:
    """Add the cookies and localStorage that `save-state` or Playwright has saved. Open pages need a `reload`.

    path: The file to read.

    $ bh load-state login.json
    """
    try:
        state = msgspec.json.decode(folders.read_text(path, _MAX_STATE_BYTES), type=storage.State, strict=False)
    except (msgspec.DecodeError, RecursionError) as exc:
        hint = 'It must be JSON such as {"cookies": [], "origins": []}. For a bare list of cookies, use `set-cookies`.'
        raise Error("invalid_argument", f"{path} is not a saved state: {jsonio.fault_of(exc)}.", hint) from None
    items = {origin(complete(each.origin)) or "": each.local_storage for each in state.origins}
    live, tab = [cookie for cookie in state.cookies if not cookie.expired], await call.tab()
    await storage.local_storage(await call.browser(), tab, items)
    await _set(tab, live)
    warnings = [f"{expired} cookies have expired."] if (expired := len(state.cookies) - len(live)) else []
    warnings += [f"The IndexedDB of {each.origin} was not loaded." for each in state.origins if each.indexed_db]
    return {"cookies": len(live), "origins": len(items)} | ({"warnings": warnings} if warnings else {})
