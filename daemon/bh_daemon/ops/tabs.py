"""Listing, choosing and closing tabs."""

from bh_client.errors import Error
from bh_daemon import masking
from bh_daemon.browser.browser import is_tab
from bh_daemon.browser.seats import UNNAMED
from bh_daemon.browser.targets import about_tab, tab_gone
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text, family

operation = family("Tabs", page=True, during_dialog=True)


async def _describe(call: Call, target_id: str) -> Json:
    # Asked anew, since a changed title sends no event.
    found = await about_tab((await call.browser()).connection, "Target.getTargetInfo", target_id)
    return call.describe_tab(found["targetInfo"])


async def _open_target(call: Call, target_id: str) -> str:
    """The id of an open tab, from the id or from the name that holds it."""
    target_id = call.daemon.seats.current(target_id) or target_id.strip().upper()
    if target_id not in (await call.browser()).targets:
        raise Error("tab_gone", tab_gone(target_id).message, "`bh list-tabs` gives the open ones.")
    return target_id


@operation(agent=True)
async def page_info(call: Call) -> Json:
    """Give the page's URL and title, its viewport (w, h), scroll (sx, sy) and size (pw, ph).

    While a dialog is open, gives {dialog} instead.

    $ bh page-info
    """
    tab = await call.tab()
    with tab.until_dialog():
        info: Json = await (await tab.top()).call("pageInfo")
        return info | {"url": masking.shown_url(tab.loading.address(info["url"])), "target_id": tab.id}
    return {"dialog": tab.dialog}


@operation()
async def list_tabs(call: Call, *, include_internal: bool = False) -> list[Json]:
    """List the open tabs. `owner` is the name that opened or holds a tab, and null for the user's own.

    include_internal: Also list DevTools, extension pages and the browser's own popups.

    $ bh list-tabs
    """
    infos = (await (await call.browser()).connection.post("Target.getTargets"))["targetInfos"]
    internal = ("page", "browser_ui", "background_page", "other") if include_internal else ()
    return [call.describe_tab(info) for info in infos if is_tab(info) or info["type"] in internal]


@operation()
async def current_tab(call: Call) -> Json:
    """Give the tab that this caller's commands go to.

    $ bh current-tab
    """
    return await _describe(call, await call.target_id())


@operation(changes=True)
async def ensure_real_tab(call: Call) -> Json:
    """Keep the current tab if it is open and not internal; otherwise pick one as for a new caller.

    $ bh ensure-real-tab
    """
    info = (await call.browser()).targets.get(call.current or "")
    if not (info and is_tab(info)) and not call.pinned and not await call.borrow():
        await call.open_tab()
    return await _describe(call, await call.target_id())


@operation(changes=True, agent=True)
async def switch_tab(call: Call, target_id: Text, *, activate: bool = False) -> Json:
    """Make a tab this caller's own, and its current one.

    target_id: From `list-tabs`, or from an action's `new_tabs`.
    activate: Also bring it to the front of the user's screen.

    $ bh switch-tab 6C1E5A0B9D2F4E7A8B3C5D6E7F801234
    """
    browser, target_id = await call.browser(), await _open_target(call, target_id)
    call.daemon.seats.hold(UNNAMED if call.pinned else call.seat, target_id)
    if activate:
        await browser.focus.give_to(target_id)
    return await _describe(call, target_id)


@operation(changes=True)
async def close_tab(call: Call, target_id: Text | None = None) -> Json:
    """Close the current tab, or the one named. The user's own tab closes only by its id.

    target_id: From `list-tabs`.

    $ bh close-tab
    """
    browser = await call.browser()
    if target_id is None and (call.current is None or call.daemon.seats.borrows(call.seat)):
        problem = "This caller has no tab of its own: the user's is only borrowed."
        raise Error("invalid_argument", problem, "To close a tab of the user's, give its id from `bh list-tabs`.")
    target_id = await _open_target(call, target_id) if target_id else await call.target_id()
    call.commit()
    await browser.close_tab(target_id)
    return {"closed": target_id}
