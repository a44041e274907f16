"""Taking the file that a link or a button gives, however the page hands it over."""

import shutil
from email.message import Message
from pathlib import Path
from urllib.parse import unquote, urlsplit

import trio

from bh_client.errors import Error
from bh_daemon import folders
from bh_daemon.browser import transfer
from bh_daemon.browser.browser import Browser
from bh_daemon.browser.downloads import free_path
from bh_daemon.browser.frames import Session
from bh_daemon.browser.loading import network_error
from bh_daemon.browser.locate import Target
from bh_daemon.cdp.connection import CdpError, Json
from bh_daemon.headers import lowered
from bh_daemon.ops import pressing
from bh_daemon.ops.action import Action, acting, operation
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text, family

setting = family("Network and state", changes=True)

_IDLE_SECONDS = 10  # with no request under way, after which no file is coming
_NO_CONTENT = (204, 205)


def _file_name(url: str, headers: dict[str, str], link_name: str | None) -> str:
    parsed = Message()
    parsed["content-disposition"] = headers.get("content-disposition", "")
    return parsed.get_filename() or link_name or unquote(urlsplit(url).path.rpartition("/")[2])


def _require_content(status: int, url: str) -> None:
    if status >= 400:
        raise Error("http_error", f"{url[:300]} answered {status}.", status=status)
    if status in _NO_CONTENT:
        raise Error("download_failed", f"{url[:300]} answered {status}, with no file.", status=status)


class _Taking:
    def __init__(self, action: Action, browser: Browser, target: Target) -> None:
        self.action, self.tab, self.browser, self.target = action, action.tab, browser, target
        self.folder = browser.downloads.folder or folders.scratch(action.call.env, "downloads")
        self.sessions: dict[str, Session] = {}  # our own, so that the tab's routes are left as they are
        self.handled: set[str] = set()
        self.link_name: str | None = None
        self.name = ""  # the site's own for the file, which may be taken in our folder

    async def take(self) -> Path:
        link = await self.target.call("aboutLink")
        url, self.link_name = link["url"], link["name"]
        try:
            if url and not url.startswith("http"):
                self.action.begin(last=False)
                await self.target.document.call("saveAddress", url)
            elif url and (resource := await self.request(url)):  # a click would raise a tab over the user's
                return await self.save_resource(url, resource)
            else:
                await self.hold_documents()
                await pressing.click(self.action, self.action.again(self.target), last=False, inThisTab=True)
            return await self.whichever_comes()
        finally:
            for session in self.sessions.values():
                session.detach()

    def no_file(self, when: str) -> Error:
        return Error("download_failed", f"{self.action.name(self.target)} gave no whole file {when}.")

    def await_file(self) -> None:
        call = self.action.call
        call.on_timeout = lambda: self.no_file(f"in {call.timeout:g} s")

    async def request(self, url: str) -> Json | None:
        """With the page's cookies, and without the page. None if the page's policy forbids that."""
        self.action.begin(last=False)
        self.await_file()
        document, options = self.target.document, {"disableCache": False, "includeCredentials": True}
        request = {"frameId": document.frame.id, "url": url, "options": options}
        try:
            resource: Json = (await document.session.post("Network.loadNetworkResource", request))["resource"]
        except CdpError:
            return None
        return resource

    async def save_resource(self, url: str, resource: Json) -> Path:
        _require_content(resource.get("httpStatusCode", 0), url)
        if not resource["success"]:
            raise network_error(resource.get("netErrorName", ""), url)
        headers = lowered(resource.get("headers", {}))
        return await self.save(self.target.document.session, resource["stream"], url, headers)

    async def save(self, session: Session, stream: str, url: str, headers: dict[str, str]) -> Path:
        self.name = _file_name(url, headers, self.link_name)
        path = free_path(self.folder, self.name)
        try:
            await transfer.save_stream(session, stream, path)
        except CdpError:
            raise self.no_file("before the connection broke") from None
        length = "" if "content-encoding" in headers else headers.get("content-length", "")
        if length.isdecimal() and path.stat().st_size < int(length):
            path.unlink()
            raise self.no_file("before the connection broke")
        self.action.effects["content_type"] = headers.get("content-type", "")  # a login page may come instead
        return path

    async def hold_documents(self) -> None:
        """Have each document wait, before it can replace the page."""
        patterns = [{"resourceType": "Document", "requestStage": "Response"}]
        for target_id in {self.tab.id, self.target.document.session.target_id}:
            session = await Session.attach(self.browser.connection, target_id)
            self.sessions[session.id] = session
            await session.post("Fetch.enable", {"patterns": patterns})

    def held(self) -> list[tuple[Session, Json]]:
        events = (event.describe() for event in self.browser.events.since(self.action.since.mark, "Fetch"))
        return [
            (self.sessions[event["session_id"]], event["params"])
            for event in events
            if event["session_id"] in self.sessions and event["params"]["requestId"] not in self.handled
        ]

    def popup(self) -> Json | None:
        """A tab that the click opened, once it shows something."""
        opened = [self.browser.targets.get(id) for at, id in self.tab.popups if at > self.action.since.mark]
        return next((info for info in opened if info and info["url"].startswith(("http", "blob:"))), None)

    async def whichever_comes(self) -> Path:
        """A download, a document, or a tab that shows the file."""
        tab, browser, mark = self.tab, self.browser, self.action.since.mark
        self.await_file()
        while True:
            with trio.move_on_after(self.action.call.timeout_given or _IDLE_SECONDS) as idle:
                last = tab.traffic.last_change
                await browser.until(lambda: self.held() or browser.downloads.since(tab, mark) or self.popup())
            opening = any(at > mark for at, _ in tab.popups)
            if idle.cancelled_caught and not (opening or tab.traffic.last_change > last or tab.traffic.awaited(mark)):
                raise self.no_file("when clicked")
            for download in browser.downloads.since(tab, mark):
                await tab.until(lambda: download.state != "inProgress")  # noqa: B023
                self.name = download.name
                return download.require_saved()
            if (popup := self.popup()) and (path := await self.take_from(popup)):
                return path
            for session, paused in self.held():
                self.handled.add(paused["requestId"])
                if path := await self.take_document(session, paused):
                    return path

    async def take_from(self, popup: Json) -> Path | None:
        url = popup["url"]
        await self.browser.close_tab(popup["targetId"])
        if url.startswith("blob:"):
            await self.target.document.call("saveAddress", url)
            return None
        if resource := await self.request(url):
            return await self.save_resource(url, resource)
        # As a document of this tab it is held like any other.
        self.tab.session.notify("Page.navigate", {"url": url})
        return None

    async def take_document(self, session: Session, paused: Json) -> Path | None:
        request, url = {"requestId": paused["requestId"]}, paused["request"]["url"]
        status = paused.get("responseStatusCode")
        headers = lowered(paused.get("responseHeaders", []))
        ours = paused["frameId"] in (self.tab.frames.top.id, self.target.document.frame.id)
        # Another frame, such as an advert's, may load meanwhile. If it gets an attachment, that is a download.
        if (status and 300 <= status < 400) or not (ours or "pdf" in headers.get("content-type", "")):
            session.notify("Fetch.continueRequest", request)
            return None
        try:
            if status is None:
                raise network_error(paused.get("responseErrorReason", ""), url)
            _require_content(status, url)
            stream = (await session.post("Fetch.takeResponseBodyAsStream", request))["stream"]
            return await self.save(session, stream, url, headers)
        finally:
            session.notify("Fetch.failRequest", request | {"errorReason": "Aborted"})


@operation(timeout=120)
async def download(
    call: Call, selector: Text, path: Path | None = None, *, settle: bool = True, wait_for: str | None = None
) -> Json:
    """Save the file that a link or a button gives, even one that would show in the tab, and stay on the page.

    path: A file, or a folder to put it in. Default: under BH_TMP_DIR, with the site's name for it.

    $ bh download 'text=Export CSV' orders.csv
    """
    if path is not None:  # a path that cannot be had is refused before a one-time link is spent
        path.parent.mkdir(parents=True, exist_ok=True)
    async with acting(call, settle, wait_for) as action:
        target, browser = await action.target(selector), await call.browser()
        taking = _Taking(action, browser, target)
        saved = await taking.take()
        if path is not None:
            taken, saved = saved, free_path(path, taking.name) if path.is_dir() else path
            await trio.to_thread.run_sync(shutil.move, taken, saved)
            for each in browser.downloads.since(action.tab, action.since.mark):
                each.path = saved if each.path == taken else each.path
        call.on_timeout = None
        action.effects |= {"path": saved, "bytes": saved.stat().st_size}
    return action.effects


@setting()
async def configure_downloads(call: Call, download_path: Path) -> Json:
    """Choose the folder for the downloads that bh causes. The user's own go where they always did.

    download_path: The folder, which is made if need be.

    $ bh configure-downloads ./downloads
    """
    browser = await call.browser()
    download_path.mkdir(parents=True, exist_ok=True)
    browser.downloads.folder = download_path
    return {"download_path": download_path}
