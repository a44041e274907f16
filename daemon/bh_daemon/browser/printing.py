"""The print preview. A page stands still behind it, and CDP knows it only as another target."""

from contextlib import suppress

import trio

from bh_client.errors import Error
from bh_daemon.browser.browser import Browser
from bh_daemon.browser.frames import Session

_OPEN_SECONDS = 10
_CANCEL = """["print-preview-app", "print-preview-sidebar", "print-preview-button-strip", ".cancel-button"]
  .reduce((at, css) => (at?.shadowRoot ?? at)?.querySelector(css), document)?.click()"""


async def cancel_preview(browser: Browser, earlier: set[str]) -> None:
    """That which opens next, if one does. Chrome ignores a request to close it, so its Cancel button is pressed."""

    def previews() -> list[str]:
        return [id for id, info in browser.targets.items() if info["url"] == "chrome://print/" and id not in earlier]

    with trio.move_on_after(_OPEN_SECONDS) as patience, suppress(Error):
        await browser.until(previews)
        patience.deadline += _OPEN_SECONDS
        preview = previews()[0]
        session = await Session.attach(browser.connection, preview)
        while preview in browser.targets:  # the button comes once it has loaded
            await session.post("Runtime.evaluate", {"expression": _CANCEL})
            await trio.sleep(0.1)
