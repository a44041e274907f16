"""A tab's recorded requests as callers get them: in brief, with headers and bodies, or as a HAR."""

from base64 import b64decode, b64encode
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

import msgspec
import trio

import bh_client
from bh_daemon import masking
from bh_daemon.browser.traffic import Request
from bh_daemon.cdp.connection import CdpError, Json, SessionLost
from bh_daemon.headers import cookie_pairs, header, listed

_MAX_HAR_BODY_BYTES = 64 << 20
_BODY_SECONDS = 2  # a frame that is stuck must not cost the caller the whole log
_VERSIONS = {"h2": "HTTP/2", "h3": "HTTP/3"}


def summary(request: Request) -> Json:
    """Unmasked."""
    about = {
        "status": request.status,
        "failure": request.failure,
        "mime_type": request.mime_type,
        "bytes": request.size,
        "duration_ms": request.seconds and round(request.seconds * 1000),
    }
    head = {"request_id": request.id, "method": request.method, "url": request.url, "type": request.type}
    return head | {key: value for key, value in about.items() if value}


def _record(request: Request, kind: str) -> Json:
    return msgspec.json.decode(request.records.get(kind, b"{}"), type=Json)


def _headers(request: Request, on_wire: str, as_reported: str) -> dict[str, str]:
    headers = _record(request, on_wire) or _record(request, as_reported).get("headers", {})
    return {name: value for name, value in headers.items() if not name.startswith(":")}


def request_headers(request: Request) -> dict[str, str]:
    return _headers(request, "sent", "request")


def response_headers(request: Request) -> dict[str, str]:
    return _headers(request, "received", "response")


def connection(request: Request) -> tuple[str, str | None]:
    """The HTTP version, and the server's address."""
    response = _record(request, "response")
    protocol, address = response.get("protocol", ""), response.get("remoteIPAddress")
    return _VERSIONS.get(protocol, protocol.upper()), f"{address}:{response.get('remotePort')}" if address else None


async def request_body(request: Request, reveal: bool) -> str | None:
    sent = _record(request, "request")
    text: str | None = sent.get("postData")
    if text is None and sent.get("hasPostData"):  # too long to have come with the event
        with suppress(CdpError, SessionLost), trio.move_on_after(_BODY_SECONDS):
            text = (await request.session.post("Network.getRequestPostData", {"requestId": request.id}))["postData"]
    return text if reveal or text is None else masking.mask_body(text)


async def response_body(request: Request, reveal: bool) -> str | bytes | None:
    """Bytes if it is no text. None if the browser no longer has it."""
    which = {"requestId": request.id}
    try:
        if request.streams and request.seconds is None:
            so_far = await request.session.post("Network.streamResourceContent", which)
            found = {"body": so_far["bufferedData"], "base64Encoded": True}
        else:
            found = await request.session.post("Network.getResponseBody", which)
    except CdpError, SessionLost:
        return "" if request.status in (204, 205) or request.method == "HEAD" else None
    text: str = found["body"]
    if found["base64Encoded"]:
        try:
            text = b64decode(text).decode()
        except UnicodeError:
            return b64decode(found["body"])
    return text if reveal else await trio.to_thread.run_sync(masking.mask_body, text, abandon_on_cancel=True)


async def har(requests: list[Request], *, bodies: bool, reveal: bool) -> Json:
    """HAR 1.2."""
    entries, room = [], _MAX_HAR_BODY_BYTES if bodies else 0
    for request in sorted(requests, key=lambda request: request.mark):
        if not request.url.startswith("http"):
            continue
        entry = _entry(request, reveal)
        if (sent := await request_body(request, reveal)) is not None:
            entry["request"]["postData"] = {"mimeType": header(request_headers(request), "content-type"), "text": sent}
        body = None
        if request.seconds is not None and 0 < request.size <= room:
            with trio.move_on_after(_BODY_SECONDS + request.size / 1e6):
                body = await response_body(request, reveal)
            room -= request.size
        if isinstance(body, bytes):
            entry["response"]["content"] |= {"text": b64encode(body).decode(), "encoding": "base64"}
        elif body is not None:
            entry["response"]["content"]["text"] = body
        entries.append(entry)
    return {"log": {"version": "1.2", "creator": {"name": "bh", "version": bh_client.__version__}, "entries": entries}}


def _entry(request: Request, reveal: bool) -> Json:
    def shown(pairs: list[tuple[str, str]]) -> list[Json]:
        return listed(pairs) if reveal else [masking.mask(item) for item in listed(pairs)]

    def message(headers: dict[str, str], cookies: str) -> Json:
        lines = [(name, line) for name, value in headers.items() for line in value.split("\n")]
        jar = [{"name": name, "value": value if reveal else masking.MASK} for name, value in cookie_pairs(cookies)]
        return {"httpVersion": version, "cookies": jar, "headers": shown(lines), "headersSize": -1, "bodySize": -1}

    sent, received, response = request_headers(request), response_headers(request), _record(request, "response")
    url, location = (text if reveal else masking.mask(text) for text in (request.url, header(received, "location")))
    cookies_set = ";".join(line.partition(";")[0] for line in header(received, "set-cookie").split("\n"))
    version, total = connection(request)[0], round(max(request.seconds or 0, 0) * 1000, 3)
    waited = round(min(max(response.get("timing", {}).get("receiveHeadersEnd", total), 0), total), 3)
    return {
        "startedDateTime": datetime.fromtimestamp(request.began, UTC).isoformat(timespec="milliseconds"),
        "time": total,
        "request": {"method": request.method, "url": url}
        | {"queryString": shown(parse_qsl(urlsplit(url).query, keep_blank_values=True))}
        | message(sent, header(sent, "cookie")),
        "response": {"status": request.status or 0, "statusText": response.get("statusText", "")}
        | {"redirectURL": location, "content": {"size": request.size, "mimeType": request.mime_type or "x-unknown"}}
        | message(received, cookies_set),
        "cache": {},
        "timings": {"send": 0, "wait": waited, "receive": round(total - waited, 3)},
        "_requestId": request.id,
        "_resourceType": request.type.lower(),
        **({"_error": request.failure} if request.failure else {}),
    }
