"""Giving a page files."""

from pathlib import Path
from typing import Annotated

import msgspec

from bh_client.errors import Error
from bh_daemon import folders
from bh_daemon.browser import transfer
from bh_daemon.browser.frames import Document
from bh_daemon.cdp.connection import Json
from bh_daemon.ops import pressing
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
        if not (file.is_file() or file.is_dir()):
            raise folders.no_file(file)
    async with acting(call, settle, wait_for) as action:
        target = await action.target(selector, field=True, orHidden="file")
        if target.about["control"] == "file":
            document, node = target.document, await target.document.backend_node(target.node)
            multiple = target.about["multiple"]
        else:
            await pressing.click(action, action.again(target), last=False)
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
