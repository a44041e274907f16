"""A loopback stand-in for the Browser Use cloud, behind TLS, written from its v3 OpenAPI description.

Each browser is a real Chromium behind a gateway of its own, started when its address is first used.
"""

import json
import threading
import uuid
from collections import defaultdict, deque
from datetime import UTC, datetime, timedelta
from typing import Annotated
from urllib.parse import parse_qsl, urlsplit

import msgspec

from tests.support.chrome import LEAN, Chrome
from tests.support.gateway import Gateway
from tests.support.site import Site

KEY = "bu_canary-key-7Qx"
BASE = "/api/v3"


def _within(least, most):
    return Annotated[int, msgspec.Meta(ge=least, le=most)]


class _Proxy(msgspec.Struct):
    host: str
    port: _within(1, 65535)
    username: str | None = None
    password: str | None = None


class _NewBrowser(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    profile_id: uuid.UUID | None = None
    proxy_country_code: Annotated[str, msgspec.Meta(pattern="^[a-z]{2}$")] | None = "us"
    timeout: int = 60
    browser_screen_width: _within(320, 6144) | None = None
    browser_screen_height: _within(320, 3456) | None = None
    allow_resizing: bool = False
    enable_recording: bool = False
    custom_proxy: _Proxy | None = None


class _Paging(msgspec.Struct, rename="camel"):
    page_size: _within(1, 100) = 10
    page_number: _within(1, 1 << 31) = 1
    filter_by: str | None = None


class _Rented:
    def __init__(self, cloud, cookies):
        self.chrome, self.token = None, f"canary-token-{uuid.uuid4().hex}"
        self._cloud, self._cookies = cloud, cookies
        self.gateway = Gateway(0, tls=cloud.tls, admit=self._admit)

    def _admit(self, head):
        if self.token not in head.target:
            return 401
        if status := self._cloud.refuse_cdp(head):
            return status
        if self.chrome is None:
            self.chrome = Chrome(self._cloud.folder / uuid.uuid4().hex, *LEAN)
            self.chrome.cdp("Storage.setCookies", {"cookies": self._cookies})
            self.gateway.upstream = urlsplit(self.chrome.url).port
        head.target = head.target.removeprefix(f"/{self.token}")
        return None

    def end(self):
        """Gives its cookies."""
        self.gateway.close()
        if chrome := self.chrome:
            with chrome:
                self.chrome, self._cookies = None, chrome.cdp("Storage.getCookies")["cookies"]
        return self._cookies


class Cloud:
    def __init__(self, folder, authority):
        self.folder, self.tls = folder, authority.context()
        self.browsers, self.profiles = {}, {}  # as the API shows them, by id
        self.cookies = defaultdict(list)  # by profile
        self.rented = {}
        self.most_browsers = 10
        self.overrides = {}  # of a new browser's fields
        self.refuse_cdp = lambda head: None
        self._faults = defaultdict(deque)
        self._profile_of = {}
        self._lock = threading.Lock()
        self._site = Site()
        self._gateway = Gateway(urlsplit(self._site.url).port, tls=self.tls)
        self.env = {
            "BROWSER_USE_API_URL": self._gateway.http + BASE,
            "BROWSER_USE_API_KEY": KEY,
            "SSL_CERT_FILE": authority.file,
        }
        self._site.fallback = self._answer

    def fault(self, method, *faults):
        """The next requests with this method meet these: a status in place of the work, or a function.

        A function runs after the work is done, before the reply, and may give a status to reply with instead.
        """
        self._faults[method].extend(faults)

    def bodies(self, method, path="/browsers"):
        seen = [each for each in self._site.requests if each.method == method and each.path.startswith(BASE + path)]
        return [json.loads(each.body or "null") for each in seen]

    def billing(self):
        return [id for id, browser in self.browsers.items() if browser["status"] == "active"]

    def add_profile(self, name):
        id, now = str(uuid.uuid4()), datetime.now(UTC).isoformat()
        self.profiles[id] = {"id": id, "name": name, "userId": None, "cookieDomains": None, "lastUsedAt": None}
        self.profiles[id] |= {"createdAt": now, "updatedAt": now}
        return self.profiles[id]

    def add_browser(self, minutes=60, **fields):
        id, now = str(uuid.uuid4()), datetime.now(UTC)
        times = {"startedAt": now.isoformat(), "timeoutAt": (now + timedelta(minutes=minutes)).isoformat()}
        self.browsers[id] = {"id": id, "status": "active", "cdpUrl": None, "liveUrl": None, **times, **fields}
        return self.browsers[id]

    def _answer(self, request):
        waiting = self._faults[request.command]
        fault = waiting.popleft() if waiting else None
        if isinstance(fault, int):
            status, body = fault, {"detail": "Injected fault"}
        else:
            try:
                with self._lock:
                    status, body = self._work(request)
            except msgspec.ValidationError as error:
                entry = {"loc": ["body"], "msg": str(error), "type": "value_error", "input": request.body.decode()}
                status, body = 422, {"detail": [entry]}
            if fault and isinstance(instead := fault(), int):
                status, body = instead, {"detail": "Injected fault"}
        request.reply(json.dumps(body), "application/json", status)

    def _work(self, request):
        if request.headers.get("X-Browser-Use-API-Key") != KEY:
            return 401, {"detail": f"Invalid API key {request.headers.get('X-Browser-Use-API-Key')}"}
        url = urlsplit(request.path)
        kind, *id = url.path.removeprefix(BASE + "/").split("/")
        items = {"browsers": self.browsers, "profiles": self.profiles}.get(kind)
        if items is None or (id and id[0] not in items):
            return 404, {"detail": "Session not found" if kind == "browsers" else "Profile not found"}
        match request.command, kind, id:
            case "GET", _, []:
                paging = msgspec.convert(dict(parse_qsl(url.query)), _Paging, strict=False)
                found = [item for item in items.values() if paging.filter_by in (None, item.get("status"))]
                page = found[(paging.page_number - 1) * paging.page_size :][: paging.page_size]
                counts = {"totalItems": len(found), "pageNumber": paging.page_number, "pageSize": paging.page_size}
                return 200, {"items": page, **counts}
            case "GET", _, [id]:
                return 200, items[id]
            case "POST", "profiles", []:
                return 201, self.add_profile(json.loads(request.body).get("name"))
            case "POST", "browsers", []:
                return self._create(msgspec.json.decode(request.body, type=_NewBrowser))
            case "PATCH", "browsers", [id] if json.loads(request.body) == {"action": "stop"}:
                return 200, self._stop(id)
        return 405, {"detail": "Method Not Allowed"}

    def _create(self, asked):
        profile = asked.profile_id and str(asked.profile_id)
        if asked.timeout > 240:
            return 403, {"detail": "Maximum session timeout is 4 hours (240 minutes)."}
        if profile and profile not in self.profiles:
            return 404, {"detail": "Profile not found"}
        if len(self.billing()) >= self.most_browsers:
            return 429, {"detail": "Too many concurrent active sessions."}
        rented = _Rented(self, self.cookies[profile] if profile else [])
        address = f"{rented.gateway.http}/{rented.token}"
        browser = self.add_browser(asked.timeout, **{"cdpUrl": address, "liveUrl": f"{address}/live"} | self.overrides)
        self.rented[browser["id"]], self._profile_of[browser["id"]] = rented, profile
        return 201, browser

    def _stop(self, id):
        if self.browsers[id]["status"] == "active" and id in self.rented:
            cookies = self.rented[id].end()
            if profile := self._profile_of[id]:
                self.cookies[profile] = cookies
                self.profiles[profile]["cookieDomains"] = sorted({cookie["domain"] for cookie in cookies})
        self.browsers[id] |= {"status": "stopped", "cdpUrl": None, "liveUrl": None}
        return self.browsers[id]

    def close(self):
        for rented in self.rented.values():
            rented.end()
        self._gateway.close()
        self._site.close()
