"""Where a tab's top frame is on its way from one document to the next."""

import trio

from bh_client.errors import Error
from bh_daemon.browser.events import next_mark
from bh_daemon.cdp.connection import Json

_SAME_DOCUMENT = ("sameDocument", "historySameDocument")
_INTENT_SECONDS = 0.3  # a page may ask for a navigation that never starts, as for a mailto: link


class Loading:
    def __init__(self, url: str) -> None:
        self.url = url
        self.loader_id = ""
        self.pending: str | None = None  # the URL of a document that is yet to arrive
        self.intended_until = 0.0
        self.parsed = True
        self.loaded = True
        self.failed = False  # the browser's error page is showing
        self.committed = 0  # marks: a new document; a new address in the same one
        self.moved = 0
        self._pending_loader = ""

    @property
    def is_whole(self) -> bool:
        """All of the document is here, and no other is on its way."""
        return self.parsed and not self.pending

    def address(self, in_page: str) -> str:
        """The URL as the address bar has it: an error page knows only its own."""
        return self.url if in_page.startswith("chrome-error:") else in_page

    def navigated_since(self, mark: int) -> bool:
        return max(self.committed, self.moved) > mark

    def awaits(self, loader_id: str) -> bool:
        return loader_id == self._pending_loader != self.loader_id

    def expect_navigation(self) -> None:
        self.intended_until = trio.current_time() + _INTENT_SECONDS

    def apply(self, top_id: str, method: str, params: Json) -> None:
        if method == "Network.loadingFailed":
            if params["requestId"] == self._pending_loader and params.get("canceled"):  # a download, or a 204
                self.pending = None
            return
        if params.get("frameId", params.get("frame", {}).get("id")) != top_id:
            return
        match method:
            case "Page.frameRequestedNavigation" if params["disposition"] == "currentTab":
                self.expect_navigation()
            case "Page.frameStartedNavigating" if params["navigationType"] not in _SAME_DOCUMENT:
                self.pending, self._pending_loader = params["url"], params["loaderId"]
                self.intended_until = 0
            case "Page.frameNavigated":
                frame = params["frame"]
                self.failed = "unreachableUrl" in frame
                self.url = frame.get("unreachableUrl") or frame["url"] + frame.get("urlFragment", "")
                self.loader_id, self.committed, self.intended_until = frame["loaderId"], next_mark(), 0
                self.parsed = self.loaded = params.get("type") == "BackForwardCacheRestore"
                if self.loaded or self.failed or self.loader_id == self._pending_loader:
                    self.pending = None
            case "Page.navigatedWithinDocument":
                self.url, self.moved, self.intended_until = params["url"], next_mark(), 0
            case "Page.lifecycleEvent" if params["loaderId"] == self.loader_id:
                self.loaded |= params["name"] == "load"
                self.parsed |= params["name"] in ("DOMContentLoaded", "load")
            case "Page.frameStoppedLoading":
                self.pending, self.parsed, self.loaded = None, True, True


def network_error(reason: str, url: str) -> Error:
    """Chrome's name for a failed load, such as net::ERR_NAME_NOT_RESOLVED, as one of our errors."""
    if "NAME_" in reason or "DNS" in reason:
        code = "dns_resolution_failed"
    elif "CERT" in reason or "SSL" in reason:
        code = "tls_error"
    else:
        code = "navigation_timeout" if reason.endswith("ERR_TIMED_OUT") else "target_unreachable"
    return Error(code, f"{url[:300]} did not load: {reason}.")
