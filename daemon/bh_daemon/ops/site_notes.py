"""Naming the site notes that are for the page that a navigation has reached."""

from contextlib import suppress
from urllib.parse import urlsplit

import trio

from bh_client.errors import Error
from bh_daemon import notes
from bh_daemon.browser.frames import DocumentGone
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.call import Call

_ASK_SECONDS = 2


async def for_page(call: Call, tab: Tab) -> Json:
    """The navigation has happened, so no trouble with a note or with the page may make it a failure."""
    if call.env.get("BH_DOMAIN_SKILLS", "").strip().lower() not in ("1", "true", "yes", "on"):
        return {}
    try:
        known, marked, address = notes.every_note(call.env), [], urlsplit(tab.loading.url)
    except OSError as exc:
        return {"note": f"The site notes cannot be read: {exc}"}
    with trio.move_on_at(call.within(_ASK_SECONDS)), suppress(DocumentGone, Error), tab.until_dialog():
        if top := tab.frames.top.document:
            marked = await top.call("markersPresent", [note.marker for note in known if note.marker])
    found = [note.path for note in known if note.marker in marked or note.is_for(address.hostname or "", address.port)]
    return {"notes": found} if found else {}
