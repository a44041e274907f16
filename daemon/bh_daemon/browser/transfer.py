"""Moving files to and from a browser whose disk is not ours: one elsewhere, in a container or under another user."""

import mimetypes
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from bh_client.errors import Error
from bh_daemon.browser.frames import Document, Session
from bh_daemon.cdp.connection import Connection, Reply

_MAX_UPLOAD_BYTES = 1 << 30
_CHUNK_BYTES = 512 << 10  # some gateways refuse a message of over 1 MiB
_CHUNKS_IN_FLIGHT = 16


def _sample_of(folder: Path) -> Path | None:
    """Not an empty one if there is a choice: to a browser, a file that it lacks looks empty and new."""
    empty = None
    for file in filter(Path.is_file, folder.rglob("*")):
        if file.stat().st_size:
            return file
        empty = file
    return empty


async def can_read(document: Document, paths: Sequence[Path]) -> bool:
    """Whether the browser finds the same files as we do. Given a path that it lacks, a page gets an empty file."""
    files = [file for path in paths if (file := _sample_of(path) if path.is_dir() else path)]
    handle = await document.finish(document.post("spareFileInput", returnByValue=False))
    spare = {"objectId": handle["objectId"]}
    await document.session.post("DOM.setFileInputFiles", spare | {"files": list(map(str, files))})
    found = await document.call_with_handle("readableFiles", handle["objectId"]) or ()
    pairs = zip(found, [file.stat() for file in files], strict=True)
    alike = (size == ours.st_size and abs(modified / 1000 - ours.st_mtime) < 1 for (size, modified), ours in pairs)
    return len(found) == len(files) and all(alike)


def require_sendable(paths: Sequence[Path]) -> None:
    for path in paths:
        if not path.is_file():
            problem = f"{path} is not a file, and the browser cannot see this disk."
            raise Error("invalid_argument", problem, "Upload the files one by one, or as an archive.")
    if sum(path.stat().st_size for path in paths) > _MAX_UPLOAD_BYTES:
        problem = f"A browser on another disk takes {_MAX_UPLOAD_BYTES >> 30} GiB at most in one upload."
        raise Error("too_large", problem)


async def stage(document: Document, paths: Sequence[Path]) -> None:
    """Send the bytes to our world in the document, where `giveStagedFiles` finds them."""
    sent: deque[Reply] = deque([document.post("dropStagedFiles")])
    try:
        for path in paths:
            kind, encoding = mimetypes.guess_type(path)
            kind = f"application/{encoding}" if encoding else kind or ""
            about = {"name": path.name, "type": kind, "lastModified": path.stat().st_mtime_ns // 1_000_000}
            sent.append(document.post("stageFile", about))
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    sent.append(document.post("stageBytes", b64encode(chunk).decode()))
                    while len(sent) > _CHUNKS_IN_FLIGHT:
                        await document.value(sent.popleft())
        while sent:
            await document.value(sent.popleft())
    except BaseException:
        for reply in sent:
            reply.abandon()
        document.notify("dropStagedFiles")
        raise


async def save_stream(session: Session, handle: str, path: Path) -> None:
    try:
        with path.open("wb") as file:
            while True:
                chunk = await session.post("IO.read", {"handle": handle, "size": 4 << 20})
                file.write(b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode())
                if chunk["eof"]:
                    return
    except BaseException:
        path.unlink()
        raise
    finally:
        session.notify("IO.close", {"handle": handle})


async def bring(connection: Connection, theirs: str, ours: Path) -> None:
    """Copy a finished download off the browser's disk. Asking the site again would fail for a one-time link.

    A file input is CDP's one way to that disk. It stands in a hidden page, which no site can navigate or block.
    """
    page = {"url": "about:blank", "background": True, "hidden": True}
    target = {"targetId": (await connection.post("Target.createTarget", page))["targetId"]}
    try:
        session = await Session.attach(connection, target["targetId"])
        make = "globalThis.input = Object.assign(document.createElement('input'), {type: 'file'})"
        spare = (await session.post("Runtime.evaluate", {"expression": make}))["result"]["objectId"]
        # With a type that is not text, Chrome sends the bytes as they are.
        take = {"expression": "input.files[0].slice(0, undefined, 'application/octet-stream')"}
        await session.post("DOM.setFileInputFiles", {"objectId": spare, "files": [theirs]})
        blob = (await session.post("Runtime.evaluate", take))["result"].get("objectId")
        uuid = (await session.post("IO.resolveBlob", {"objectId": blob}))["uuid"]
        await save_stream(session, f"blob:{uuid}", ours)
    finally:
        connection.notify("Target.closeTarget", target)
