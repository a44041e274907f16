"""What was done in a tab, and what the page asked its server meanwhile: the stuff that skills are made of.

It holds what was typed, secrets too, so it lives in memory alone and is never logged.
"""

from collections import deque

import msgspec

from bh_daemon import jsonio
from bh_daemon.browser.events import next_mark
from bh_daemon.browser.frames import Session
from bh_daemon.cdp.connection import Json, Reply

_MAX_STEPS = 500
_MAX_STEP_BYTES = 4 << 20
_MAX_EXCHANGES = 300  # of reads, and again of writes
_MAX_BODY_BYTES = 2 << 20
_MAX_BODIES_BYTES = 8 << 20
_MAX_URL = 16 << 10
_ENTRY_OVERHEAD = 300  # bytes of Python's own
_FOLLOWED = frozenset({"Document", "XHR", "Fetch"})
_READS = frozenset({"GET", "HEAD", "OPTIONS"})


class Exchange(msgspec.Struct, gc=False):
    mark: int
    type: str
    method: str
    url: str
    headers: msgspec.Raw  # as JSON, which takes less memory
    sent: str | None
    status: int = 0  # of a write, the first answer's; -1 if none came
    done: bool = False
    is_json: bool = False
    body: str | None = None

    @property
    def request_size(self) -> int:
        return len(self.url) + len(self.headers) + len(self.sent or "")


class Journal:
    def __init__(self) -> None:
        self.steps: deque[tuple[int, bytes]] = deque()  # the mark of its end, and the step as JSON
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
        self._request_bytes = 0
        self._bodies: dict[str, Exchange] = {}
        self._body_bytes = 0

    def add(self, step: bytes, result: bytes) -> None:
        self.begins_after = self.saved_up_to
        self.result = result if len(result) <= _MAX_BODY_BYTES else b"null"
        self.steps.append((next_mark(), step))
        self._step_bytes += len(step)
        while len(self.steps) > _MAX_STEPS or self._step_bytes > _MAX_STEP_BYTES:
            self._drop_oldest_step()

    @property
    def size(self) -> int:
        entries = len(self.steps) + len(self._reads) + len(self._writes)
        return self._step_bytes + self._request_bytes + self._body_bytes + _ENTRY_OVERHEAD * entries

    def shrink(self, size: int, before: float) -> None:
        """Reads go first: without them a skill is only slower. Steps and writes are of use only together."""
        while self.size > size:
            step = self.steps[0][0] if self.steps else before
            read, write = (next((one.mark for one in kept.values()), before) for kept in (self._reads, self._writes))
            if read < before:
                self._drop_oldest(self._reads)
            elif write < min(step, before):
                self._drop_oldest(self._writes)
            elif step < before:
                self._drop_oldest_step()
            else:
                return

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
                reply.on_done = lambda reply: self._keep_body(id, exchange, reply)
            else:
                self._end(exchange)

    def _begin(self, id: str, params: Json) -> None:
        sent = params["request"]
        if not sent["url"].startswith("http"):
            return
        kept = self._reads if sent["method"] in _READS else self._writes
        url, headers = sent["url"][:_MAX_URL], msgspec.Raw(jsonio.encode(sent["headers"]))
        kept[id] = Exchange(next_mark(), params["type"], sent["method"], url, headers, sent.get("postData"))
        self._request_bytes += kept[id].request_size
        if len(kept) > _MAX_EXCHANGES:
            self._drop_oldest(kept)

    def _keep_body(self, id: str, exchange: Exchange, reply: Reply) -> None:
        body = reply.result["body"] if reply.result and not reply.result["base64Encoded"] else None
        if body is not None and len(body) <= _MAX_BODY_BYTES and (id in self._reads or id in self._writes):
            exchange.body, self._bodies[id] = body, exchange
            self._body_bytes += len(body)
            while self._body_bytes > _MAX_BODIES_BYTES:
                self._drop_body(next(iter(self._bodies)))
        self._end(exchange)

    def _drop_oldest_step(self) -> None:
        self._step_bytes -= len(self.steps.popleft()[1])
        self.first_number += 1

    def _drop_oldest(self, kept: dict[str, Exchange]) -> None:
        oldest = kept.pop(id := next(iter(kept)))
        self._request_bytes -= oldest.request_size
        self._drop_body(id)
        if kept is self._writes:
            self.lost_before = oldest.mark

    def _drop_body(self, id: str) -> None:
        if exchange := self._bodies.pop(id, None):
            self._body_bytes -= len(exchange.body or "")
            exchange.body = None

    def _end(self, exchange: Exchange) -> None:
        exchange.done = True
        self.revision += 1
