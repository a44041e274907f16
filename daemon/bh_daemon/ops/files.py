"""Giving a page files, and taking them from it."""

import shutil
from email.message import Message
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote, urlsplit

import msgspec
import trio

from bh_client.errors import Error
from bh_daemon import folders
from bh_daemon.browser import transfer
from bh_daemon.browser.downloads import free_path
from bh_daemon.browser.events import next_mark
from bh_daemon.browser.frames import Document, Session
from bh_daemon.browser.loading import network_error
from bh_daemon.browser.locate import Target
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.action import Action, acting, operation
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text


@operation()
async def upload_file(
    call: Call,
    selector: Text,
    files: Annotated[list[Path], msgspec.Meta(min_length=1)],
    *,
    settle: bool = True,
    wait_for: str | None = None,
) -> Json:
    """Give files to a file input, hidden or not, or to a button that opens a file chooser.

    files: Their paths.

    $ bh upload-file 'input[type=file]' report.pdf
    """
    for file in files:
        if not file.exists():
            raise Error("invalid_argument", f"There is no file {file}.", "A relative path starts from your directory.")
    async with acting(call, settle, wait_for) as action:
        target = await action.target(selector, field=True, orHidden="file")
        if target.about["control"] == "file":
            document, node = target.document, await target.document.backend_node(target.node)
            multiple = target.about["multiple"]
        else:
            await action.click(action.again(target), last=False)
            await action.tab.until(lambda: action.chooser, action.find_by)
            if action.chooser is None or "backendNodeId" not in action.chooser[1]:
                problem = f"{action.name(target)} was clicked, but opened no file chooser."
                raise Error("not_editable", problem, "Aim at the hidden input: `bh find 'input[type=file]'`.")
            frame, node = action.tab.frames.get(action.chooser[1]["frameId"]), action.chooser[1]["backendNodeId"]
            document = (frame and frame.document) or target.document
            multiple = action.chooser[1]["mode"] == "selectMultiple"
        if len(files) > 1 and not multiple:
            raise Error("invalid_argument", f"{action.name(target)} takes one file.", "Upload them one at a time.")
        shares_disk = (await call.browser()).is_local and await transfer.can_read(document, files)
        await (_give_paths if shares_disk else _give_bytes)(action, document, node, files)
        action.effects["files"] = [file.name for file in files]
    return action.effects


async def _give_paths(action: Action, document: Document, node: int, files: list[Path]) -> None:
    is_folder = any(file.is_dir() for file in files)
    if is_folder and not await document.call_with_node("expectFolder", node):
        raise Error("invalid_argument", "That input takes files, not a folder.", "Name the files in it.")
    action.begin()
    await document.session.post("DOM.setFileInputFiles", {"backendNodeId": node, "files": list(map(str, files))})
    if is_folder and not await document.call("folderOutcome"):
        problem = "The page did not get the folder: Chrome gives one only to the tab in front."
        raise Error("not_editable", problem, "Raise the tab with `bh switch-tab ID --activate`, then repeat.")


async def _give_bytes(action: Action, document: Document, node: int, files: list[Path]) -> None:
    call = action.call
    transfer.require_sendable(files)
    late = f"The files had not reached the browser after {call.timeout:g} s, so the page got none."
    call.on_timeout = lambda: Error("wait_timeout", late, "Raise `timeout`.")
    await transfer.stage(document, files)
    call.on_timeout = None
    action.begin()
    await document.call_with_node("giveStagedFiles", node)


def _file_name(url: str, headers: dict[str, str]) -> str:
    parsed = Message()
    parsed["content-disposition"] = headers.get("content-disposition", "")
    return parsed.get_filename() or unquote(urlsplit(url).path.rpartition("/")[2])


def _require_success(status: int, url: str) -> None:
    if status >= 400:
        raise Error("http_error", f"{url[:300]} answered {status}.", status=status)


async def _fetch_link(target: Target, url: str, folder: Path) -> Path:
    """With the page's cookies, and without the page."""
    session, options = target.document.session, {"disableCache": False, "includeCredentials": True}
    request = {"frameId": target.document.frame.id, "url": url, "options": options}
    resource = (await session.post("Network.loadNetworkResource", request))["resource"]
    _require_success(resource.get("httpStatusCode", 0), url)
    if not resource["success"]:
        raise network_error(resource.get("netErrorName", ""), url)
    headers = {name.lower(): value for name, value in resource.get("headers", {}).items()}
    path = free_path(folder, _file_name(url, headers))
    await transfer.save_stream(session, resource["stream"], path)
    return path


async def _click_for_file(action: Action, target: Target, folder: Path) -> Path:
    """Whichever comes: a download, or a document, which is taken before it can replace the page."""
    browser, tab = await action.call.browser(), action.tab
    # A session of its own, so that the tab's routes are left as they are.
    attach = {"targetId": target.document.session.target_id, "flatten": True}
    session = Session(
        browser.connection, (await browser.connection.post("Target.attachToTarget", attach))["sessionId"], tab.id
    )
    try:
        await session.post("Fetch.enable", {"patterns": [{"resourceType": "Document", "requestStage": "Response"}]})
        await action.click(action.again(target), last=False)
        mark = read = action.since.mark

        def paused() -> list[Json]:
            events = (event.describe() for event in browser.events.since(read, "Fetch"))
            return [event["params"] for event in events if event["session_id"] == session.id]

        while True:
            await browser.until(lambda: paused() or browser.downloads.since(tab, mark) or _popup_url(action))
            for download in browser.downloads.since(tab, mark):
                await tab.until(lambda: download.state != "inProgress")  # noqa: B023
                return download.require_saved()
            if url := _popup_url(action):
                await browser.close_tab(tab.popups[-1][1])
                return await _fetch_link(target, url, folder)
            requests, read = paused(), next_mark()
            for request in requests:
                if path := await _take_document(session, request, folder):
                    return path
    finally:
        browser.connection.notify("Target.detachFromTarget", {"sessionId": session.id})


def _popup_url(action: Action) -> str | None:
    browser, popups = action.call.daemon.link.browser, action.tab.popups
    url = (
        browser.targets.get(popups[-1][1], {}).get("url", "")
        if browser and popups and popups[-1][0] > action.since.mark
        else ""
    )
    return url if url.startswith("http") else None


async def _take_document(session: Session, paused: Json, folder: Path) -> Path | None:
    request, url, status = (
        {"requestId": paused["requestId"]},
        paused["request"]["url"],
        paused.get("responseStatusCode"),
    )
    if status and 300 <= status < 400:
        session.notify("Fetch.continueRequest", request)
        return None
    try:
        if status is None:
            raise network_error(paused.get("responseErrorReason", ""), url)
        _require_success(status, url)
        headers = {header["name"].lower(): header["value"] for header in paused.get("responseHeaders", ())}
        stream = (await session.post("Fetch.takeResponseBodyAsStream", request))["stream"]
        path = free_path(folder, _file_name(url, headers))
        await transfer.save_stream(session, stream, path)
        return path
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
    saved = None
    async with acting(call, settle, wait_for) as action:
        target, browser = await action.target(selector), await call.browser()
        folder = browser.downloads.folder or folders.scratch(call.env, "downloads")
        call.on_timeout = lambda: Error(
            "download_failed", f"{action.name(target)} gave no whole file in {call.timeout:g} s."
        )
        if url := await target.call("newTabLink"):  # a click would raise a tab over the user's
            action.begin()
            saved = await _fetch_link(target, url, folder)
        else:
            saved = await _click_for_file(action, target, folder)
        if path is not None:
            saved = await _deliver(saved, path)
            for each in browser.downloads.since(action.tab, action.since.mark):
                each.path = saved
        action.effects |= {"path": saved, "bytes": saved.stat().st_size}
    return action.effects


async def _deliver(saved: Path, path: Path) -> Path:
    if path.is_dir():
        path = free_path(path, saved.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    await trio.to_thread.run_sync(shutil.move, saved, path)
    return path
