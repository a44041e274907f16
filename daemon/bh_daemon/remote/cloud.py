"""The Browser Use cloud's API, version 3."""

import re
import time
from collections.abc import Mapping
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from bh_client.errors import Error
from bh_daemon import masking, urls
from bh_daemon.remote import web

Json = dict[str, Any]

_DEFAULT_URL = "https://api.browser-use.com/api/v3"
_PAGE_SIZE = 100
_MAX_PAGES = 1000
_TRY_SECONDS = 10
_PAUSES = (0.3, 1.5)
_CODES = {401: "cloud_unauthorized", 404: "cloud_not_found", 422: "invalid_argument", 429: "cloud_limit"}


def api_url(env: Mapping[str, str]) -> str:
    hint = "Correct or unset BROWSER_USE_API_URL."
    try:
        url = urls.complete(env.get("BROWSER_USE_API_URL", "").strip() or _DEFAULT_URL)
    except Error:
        raise Error("invalid_argument", "BROWSER_USE_API_URL is not an https:// address.", hint) from None
    if url.startswith("http:") and not urls.is_loopback(urlsplit(url).hostname):
        raise Error("invalid_argument", "BROWSER_USE_API_URL must be https://, or the key would go in the clear.", hint)
    return url.rstrip("/")


def checked_id(typed: str, field: str) -> str:
    """An id goes into a URL's path and a file's name."""
    if not re.fullmatch(r"[\w-]{1,128}", id := typed.strip(), re.ASCII):
        raise Error("invalid_argument", f"{field} is not an id.", "Copy the `id` from the cloud's list.")
    return id.lower() if re.fullmatch(r"[0-9A-F-]{36}", id) else id


class Cloud:
    def __init__(self, url: str, key: str | None, seconds: float = 30) -> None:
        self.url = url
        self._key = (key or "").removeprefix("\ufeff").strip()
        self._seconds = seconds
        if not re.fullmatch(r"[!-~]+", self._key):
            problem = "has a space or a character that no key has" if self._key else "is not set"
            raise Error("cloud_unauthorized", f"BROWSER_USE_API_KEY {problem}.")

    def create(self, path: str, body: Json) -> Json:
        """Sent once: a second try could make, and bill, a second one. See `unsure` on the error."""
        made = self._send("POST", path, self._seconds, json=body)
        if not isinstance(made.get("id"), str):
            raise _unavailable("The cloud's reply has no id.", unsure=True)
        return made

    def get(self, path: str) -> Json:
        return self._insist("GET", path, time.monotonic() + self._seconds)

    def stop(self, browser_id: str) -> None:
        self._insist("PATCH", f"/browsers/{browser_id}", time.monotonic() + self._seconds, json={"action": "stop"})

    def every(self, path: str, **query: str) -> list[Json]:
        deadline = time.monotonic() + self._seconds
        found: dict[str, Json] = {}  # by id, since a new item pushes an old one on to the next page
        for number in range(1, _MAX_PAGES + 1):
            page = self._insist("GET", path, deadline, params=query | {"pageSize": _PAGE_SIZE, "pageNumber": number})
            try:
                found |= {item["id"]: item for item in page["items"]}
                if not page["items"] or number * page.get("pageSize", _PAGE_SIZE) >= page["totalItems"]:
                    return list(found.values())
            except LookupError, TypeError:
                raise Error("cloud_unavailable", f"The cloud's reply to GET {path} is not a list.") from None
        raise Error("too_large", f"The cloud lists over {_MAX_PAGES * _PAGE_SIZE:,} items.")

    def _insist(self, method: str, path: str, deadline: float, **options: Any) -> Json:
        """For a request that does no harm if it arrives twice."""
        tries = count()
        while True:
            try:
                return self._send(method, path, max(min(_TRY_SECONDS, deadline - time.monotonic()), 0.01), **options)
            except Error as error:
                tried = next(tries)
                if not error.retryable or tried == len(_PAUSES) or time.monotonic() + _PAUSES[tried] > deadline:
                    raise
                time.sleep(_PAUSES[tried])

    def _send(self, method: str, path: str, seconds: float, **options: Any) -> Json:
        headers, asked = {"X-Browser-Use-API-Key": self._key}, f"{method} {path}"
        makes = method == "POST"
        try:
            reply = web.request(method, self.url + path, "the cloud's API", seconds, headers=headers, **options)
        except web.NoReply as failure:
            raise _unavailable(f"{asked} to the cloud failed: {failure}.", makes and failure.sent) from None
        try:
            body = reply.json()
        except ValueError:
            body = None
        if reply.is_success and isinstance(body, dict):
            return body
        reason = self._reason(body) if isinstance(body, dict) else "not a JSON object"
        problem = f"The cloud answered {asked} with HTTP {reply.status_code}: {reason}."
        if reply.is_success or reply.is_server_error:
            raise _unavailable(problem, makes)
        raise Error(_CODES.get(reply.status_code, "cloud_refused"), problem, status=reply.status_code)

    def _reason(self, body: Json) -> str:
        detail = body.get("detail", [body])
        if isinstance(detail, list):  # each entry also repeats the input, which may be a proxy's password
            faults = [fault for fault in detail if isinstance(fault, dict) and "msg" in fault]
            detail = "; ".join(f"{'.'.join(map(str, fault.get('loc', ())))}: {fault['msg']}" for fault in faults)
        text = re.sub(r"\b(wss?|https?)://\S+", masking.MASK, str(detail).replace(self._key, masking.MASK))
        return str(masking.mask(text[:500])).rstrip(".") or "no reason given"


def _unavailable(problem: str, unsure: bool) -> Error:
    if unsure:
        return Error("cloud_unavailable", problem, retryable=False, unsure=True)
    return Error("cloud_unavailable", problem)
