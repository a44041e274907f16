"""What a page has sent and logged."""

import mimetypes
from pathlib import Path

from bh_client.errors import Error
from bh_daemon import folders, jsonio, masking
from bh_daemon.browser import console as messages
from bh_daemon.browser import netlog
from bh_daemon.browser.budget import head
from bh_daemon.browser.traffic import Request
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Count, Text, family

operation = family("Network and state", page=True)

_BYTES_PER_ENTRY = 200
_SHOWN_REQUEST_BODY = 4000
_TYPES = (
    *("document", "xhr", "fetch", "eventsource", "script", "stylesheet", "image", "media", "font"),
    *("manifest", "ping", "preflight", "prefetch", "other"),
)


def _newest(name: str, entries: list[Json], total: int, size: float) -> Json:
    """The last entries that fit in `size` bytes, and at least one."""
    kept: list[Json] = []
    for entry in reversed(entries):
        if (size := size - len(jsonio.encode(entry))) < 0 and kept:
            break
        kept.append(entry)
    more = {"more": f"{total - len(kept)} earlier ones are left out: filter them, or raise `limit`."}
    return {name: kept[::-1], "total": total} | (more if total > len(kept) else {})


def _types(words: list[str] | None) -> set[str]:
    chosen = {word.strip().lower() for each in words or () for word in each.split(",")}
    if unknown := chosen - {"api", *_TYPES}:
        raise Error("invalid_argument", f"{min(unknown)!r} is not a type of request.", f"Use api, {', '.join(_TYPES)}.")
    return chosen | ({"xhr", "fetch", "eventsource"} if "api" in chosen else set())


async def _described(request: Request, details: bool, reveal: bool) -> Json:
    entry = netlog.summary(request) | {"url": request.url if reveal else masking.shown_url(request.url)}
    if details:
        headers = {"request_headers": netlog.request_headers(request)}
        headers["response_headers"] = netlog.response_headers(request)
        entry |= headers if reveal else masking.mask(headers)
        if (body := await netlog.request_body(request, reveal)) is not None:
            entry["request_body"] = head(body, _SHOWN_REQUEST_BODY)
            entry |= {"request_body_truncated": True} if entry["request_body"] != body else {}
    return entry


@operation(during_dialog=True)
async def requests(
    call: Call,
    url: Text | None = None,
    *,
    type: list[str] | None = None,
    method: Text | None = None,
    status: int | None = None,
    failed: bool = False,
    details: bool = False,
    limit: Count | None = None,
    reveal: bool = False,
) -> Json:
    """List the tab's recent requests, oldest first. This is how to find a site's own API.

    The log begins when bh first touches the tab: `reload` a page that was already open.

    url: Part of the URL, or a glob with `*`.
    type: `api` (xhr, fetch and eventsource), document, script, image and so on.
    method: Such as POST.
    status: The HTTP status.
    failed: Only those that got no answer, or a status of 400 or over.
    details: Add the headers, and the body that was sent.
    limit: How many of the newest to give. Default: about 10 KB of them.

    $ bh requests --type api
    $ bh requests /api/search --details --limit 1
    """
    types, tab = _types(type), await call.tab()
    found = [
        request
        for request in sorted(tab.traffic.recent.values(), key=lambda request: request.mark)
        if request.fits(url, method)
        and status in (None, request.status)
        and (not types or request.type.lower() in types)
        and (not failed or request.fault)
    ]
    entries = [await _described(request, details, reveal) for request in found[-(limit or 50) :]]
    return _newest("requests", entries, len(found), float("inf") if limit else 50 * _BYTES_PER_ENTRY)


@operation()
async def response_body(
    call: Call, request_id: Text, *, max_bytes: Count = 20_000, path: Path | None = None, reveal: bool = False
) -> Json:
    """Give the body that a request was answered with. One that is long or is no text is saved to `path`.

    request_id: From `requests` or `wait-for-response`.
    max_bytes: The most to give in `body`.
    path: Save the whole body here. Default: a new file under BH_TMP_DIR, if `body` is not all of it.

    $ bh response-body 1234.56
    """
    tab = await call.tab()
    if (request := tab.traffic.recent.get(request_id.strip())) is None:
        problem = f"This tab's log has no request {request_id[:100]!r}."
        raise Error("invalid_argument", problem, "Take a `request_id` from `bh requests`.")
    call.on_timeout = lambda: Error("wait_timeout", f"{request.url[:300]} is still loading after {call.timeout:g} s.")
    await tab.until(lambda: request.streams or request.id not in tab.traffic.open)
    if (body := await netlog.response_body(request, reveal)) is None:
        cause = "the browser keeps none from an earlier page, or of over 20 MB"
        cause = request.failure or ("it is a redirect" if 300 <= (request.status or 0) < 400 else cause)
        raise Error("body_unavailable", f"There is no body for {request.url[:300]}: {cause}.")
    result = await _described(request, False, reveal)
    if isinstance(body, str):
        result["body"] = head(body, max_bytes)
        result["truncated"] = len(result["body"]) < len(body)
    if path or result.get("truncated", True):
        result["path"] = call.output_path(path, "bodies", mimetypes.guess_extension(request.mime_type) or "")
        folders.write_whole(result["path"], body.encode() if isinstance(body, str) else body)
    return result


@operation(during_dialog=True)
async def console(
    call: Call,
    text: Text | None = None,
    *,
    type: messages.Level | None = None,
    limit: Count | None = None,
    reveal: bool = False,
) -> Json:
    """List the tab's recent console messages and uncaught exceptions, oldest first. Repeats have a `count`.

    text: Part of the message, in any letter case.
    type: Its level. An uncaught exception is an error.
    limit: How many of the newest to give. Default: about 8 KB of them.

    $ bh console --type error
    """
    tab = await call.tab()
    with tab.until_dialog():
        await tab.top()  # a page that was already open replays its messages
    found = [
        message
        for message in messages.since(tab.events, 0, reveal)
        if (text or "").lower() in message["text"].lower() and messages.is_at(message, type)
    ]
    return _newest("messages", found[-(limit or 0) :], len(found), float("inf") if limit else 8000)


@operation(timeout=60, changes=True)
async def save_har(
    call: Call, path: Path | None = None, *, url: Text | None = None, bodies: bool = True, reveal: bool = False
) -> Json:
    """Save the tab's recent requests as a HAR file.

    path: Where to save it. Default: a new file under BH_TMP_DIR.
    url: Only those with this in their URL, or that fit this glob.
    bodies: Include the response bodies that the browser still has.

    $ bh save-har traffic.har
    """
    chosen = [request for request in (await call.tab()).traffic.recent.values() if request.fits(url, None)]
    archive, path = await netlog.har(chosen, bodies=bodies, reveal=reveal), call.output_path(path, "har", ".har")
    folders.write_whole(path, jsonio.encode_line(archive))
    return {"path": path, "entries": len(archive["log"]["entries"])}
