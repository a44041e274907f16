"""The DevTools protocol itself."""

from typing import Any

from bh_client.errors import Error
from bh_daemon.cdp.connection import Json, SessionLost
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text, family

operation = family("Network and state", page=True)

_ON_BROWSER = ("Target.", "Browser.", "SystemInfo.")


@operation(changes=True, during_dialog=True, timeout=30)
async def cdp_raw(
    call: Call, method: Text, params: dict[str, Any] | None = None, *, session_id: str | None = None
) -> Json:
    """Send one DevTools protocol call: to the current tab or, for Target.* and Browser.*, to the browser.

    method: Such as Page.getLayoutMetrics.
    params: Its parameters.
    session_id: Send it on this session instead.

    $ bh cdp-raw Browser.getVersion
    """
    browser = await call.browser()
    session = session_id
    if session is None and not method.startswith(_ON_BROWSER):
        tab = await call.tab(even_crashed=method.startswith("Page."))
        session = call.daemon.session_for_raw_calls(browser, tab)
        if tab.dialog and method.startswith(("Runtime.", "DOM.", "Input.")):
            raise tab.dialog_error()
    call.commit()
    try:
        return await browser.connection.post(method, params, session)
    except SessionLost as lost:
        if session_id is not None and not lost.delivered:
            raise Error("cdp_error", f"{method}: no such session.", "Leave session_id out, or attach again.") from None
        call.committed = lost.delivered
        raise
