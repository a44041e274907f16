"""What was done in a tab, and what the page asked its server meanwhile: the stuff that skills are made of.

It holds what was typed, secrets too, so it lives in memory alone and is never logged.
"""

from collections import deque

import msgspec

from bh_daemon.browser.events import next_mark
from bh_daemon.browser.frames import Session
from bh_daemon.cdp.connection import Json, Reply

_MAX_STEPS = 500
_MAX_STEP_BYTES = 4 << 20
_MAX_EXCHANGES = 300  # of reads, and again of writes
_MAX_BODY_BYTES = 2 << 20
_MAX_BODIES_BYTES = 8 << 20
_MAX_URL = 16 << 10
_FOLLOWED = frozenset({"Document", "XHR", "Fetch"})
_READS = frozenset({"GET", "HEAD", "OPTIONS"})


class Exchange(msgspec.Struct, gc=False):
    mark: int
    type: str
    method: str
    url: str
    headers: Json
    sent: str | None
    status: int = 0  # of a write, the first answer's; -1 if none came
    done: bool = False
    is_json: bool = False
    body: str | None = None


class Journal:
    def __init__(self) -> None:
        self.steps: deque[bytes] = deque()  # as JSON
        self.result = b"null"  # of the last step, if that was `js`
        self.first_number = 1
        self.saved_up_to = 0  # the number of the last step that became a skill
        self.begins_after = 0  # the same, once there are newer steps
        self.lost_before = 0  # the mark of the last write that was pushed out
        self.last_message = 0  # the mark of the last one that the page sent on a websocket
        self.revision = 0
        self._reads: dict[str, Exchange] = {}
        self._writes: dict[str, Exchange] = {}
        self._step_bytes = 0
        self._bodies: deque[Exchange] = deque()
        self._body_bytes = 0

    def add(self, step: bytes, result: bytes) -> None:
        self.begins_after = self.saved_up_to
        self.result = result if len(result) <= _MAX_BODY_BYTES else b"null"
        self.steps.append(step)
        self._step_bytes += len(step)
        while len(self.steps) > _MAX_STEPS or self._step_bytes > _MAX_STEP_BYTES:
            self._step_bytes -= len(self.steps.popleft())
            self.first_number += 1

    def exchanges(self) -> list[Exchange]:
        return sorted([*self._reads.values(), *self._writes.values()], key=lambda exchange: exchange.mark)

    def apply(self, session: Session, method: str, params: Json, *, in_use: bool) -> None:
        id = params.get("requestId", "")
        exchange = self._writes.get(id) or self._reads.get(id)
        if method == "Network.webSocketFrameSent":
            self.last_message = next_mark()
        elif exchange is None:
            if method == "Network.requestWillBeSent" and in_use and params.get("type") in _FOLLOWED:
                self._begin(id, params)
        elif exchange.done:
            return
        elif method == "Network.requestWillBeSent":
            if exchange.method not in _READS and "redirectResponse" in params:  # how a form says yes
                exchange.status = params["redirectResponse"]["status"]
                self._end(exchange)
        elif method == "Network.responseReceived":
            exchange.status, exchange.is_json = params["response"]["status"], "json" in params["response"]["mimeType"]
        elif method == "Network.loadingFailed":
            exchange.status = exchange.status or -1
            self._end(exchange)
        elif method == "Network.loadingFinished":
            if exchange.is_json and exchange.type != "Document" and params["encodedDataLength"] <= _MAX_BODY_BYTES:
                # Now or never: Chrome drops the body when the page navigates.
                reply = session.post("Network.getResponseBody", {"requestId": id})
                reply.on_done = lambda reply: self._keep_body(exchange, reply)
            else:
                self._end(exchange)

    def _begin(self, id: str, params: Json) -> None:
        sent = params["request"]
        if not sent["url"].startswith("http"):
            return
        kept = self._reads if sent["method"] in _READS else self._writes
        url = sent["url"][:_MAX_URL]
        kept[id] = Exchange(next_mark(), params["type"], sent["method"], url, sent["headers"], sent.get("postData"))
        if len(kept) > _MAX_EXCHANGES:
            oldest = kept.pop(next(iter(kept)))
            if kept is self._writes:
                self.lost_before = oldest.mark

    def _keep_body(self, exchange: Exchange, reply: Reply) -> None:
        if reply.result and not reply.result["base64Encoded"] and len(reply.result["body"]) <= _MAX_BODY_BYTES:
            exchange.body = reply.result["body"]
            self._bodies.append(exchange)
            self._body_bytes += len(reply.result["body"])
            while self._body_bytes > _MAX_BODIES_BYTES or len(self._bodies) > _MAX_EXCHANGES:
                oldest = self._bodies.popleft()
                self._body_bytes -= len(oldest.body or "")
                oldest.body = None
        self._end(exchange)

    def _end(self, exchange: Exchange) -> None:
        exchange.done = True
        self.revision += 1
