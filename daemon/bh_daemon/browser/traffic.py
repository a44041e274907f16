"""A tab's requests: those under way, and a bounded record of the recent ones."""

from dataclasses import dataclass, field
from itertools import islice

from bh_daemon import bounded, jsonio, urls
from bh_daemon.browser.events import next_mark
from bh_daemon.browser.frames import Session
from bh_daemon.cdp.connection import Json

_MAX_KEPT = 1000
_MAX_KEPT_BYTES = 4 << 20
_REQUEST_OVERHEAD = 1200  # bytes of Python's own
_MAX_URL = 8192
_MAX_ORIGINS = 200
_MAX_EARLY = 100
_CALLS = frozenset({"Document", "XHR", "Fetch"})
# What can change a page's words or controls when it arrives.
_ANSWERS = frozenset({"Document", "XHR", "Fetch", "Script", "Stylesheet"})


@dataclass(eq=False, slots=True)
class Request:
    id: str
    session: Session
    mark: int
    frame_id: str
    loader_id: str
    type: str
    method: str
    url: str
    status: int | None = None
    answered: int = 0  # the mark of its response
    failure: str | None = None
    streams: bool = False  # an event stream, which has no end to wait for
    began: float = 0  # on the wall clock
    clock: float = 0  # the same moment on the browser's own
    seconds: float | None = None
    size: int = 0  # of the body so far, after decompression
    mime_type: str = ""
    earlier: Request | None = None  # the hop that redirected to this one
    # Headers and the like, by event. As JSON, for its known size and the garbage collector's sake.
    records: dict[str, bytes] = field(default_factory=dict)

    def fits(self, url: str | None, method: str | None) -> bool:
        return urls.matches(url or "", self.url) and self.method == (method or self.method).upper()

    @property
    def fault(self) -> int | str | None:
        """Its error status, or why it failed."""
        return self.status if (self.status or 0) >= 400 else self.failure

    @property
    def is_answer(self) -> bool:
        return self.type in _ANSWERS and not self.streams


class Traffic:
    def __init__(self) -> None:
        self.recent: dict[str, Request] = {}
        self.open: dict[str, Request] = {}
        self.last_answer = 0  # marks
        self.last_change = 0
        self.socket_sent = 0
        self.socket_heard = 0
        self.origins: dict[str, None] = {}  # of the documents that were loaded
        self._early: dict[str, Json] = {}  # the headers as sent may be reported before their request
        self._bytes = 0

    @property
    def size(self) -> int:
        return self._bytes + _REQUEST_OVERHEAD * len(self.recent)

    def shrink(self, size: int, before: float) -> None:
        for request in sorted(self.recent.values(), key=lambda request: request.type in _CALLS):
            if self.size > size and max(request.mark, request.answered) < before and request.id not in self.open:
                self._drop(request)

    def since(self, mark: int) -> list[Request]:
        return [request for request in self.recent.values() if request.mark > mark]

    def awaited(self, mark: int) -> list[Request]:
        """The requests begun since `mark` whose answers the page is yet to get."""
        return [request for request in self.open.values() if request.mark > mark and request.is_answer]

    def abandon(self, frame_id: str, except_loader: str = "") -> None:
        """A document that is replaced or removed may never report the end of its requests."""
        for request in list(self.open.values()):
            if request.frame_id == frame_id and request.loader_id != except_loader:
                self._end(request)

    def apply(self, session: Session, method: str, params: Json) -> None:
        if method == "Network.requestWillBeSent":
            self._begin(session, params)
        elif method == "Network.webSocketFrameSent":
            self.socket_sent = next_mark()
        elif method == "Network.webSocketFrameReceived":
            self.socket_heard = next_mark()
        elif method.endswith("ExtraInfo"):
            self._note_wire_headers(params)
        elif (request := self.open.get(params.get("requestId", ""))) is None:
            return
        elif method == "Network.dataReceived":
            request.size += params["dataLength"]
        elif method == "Network.responseReceived":
            request.session = session
            self._answer(request, params["response"])
        elif method in ("Network.loadingFinished", "Network.loadingFailed"):
            request.failure = params.get("errorText")
            request.seconds = params["timestamp"] - request.clock
            self._end(request)

    def _begin(self, session: Session, params: Json) -> None:
        sent = params["request"]
        if not params["loaderId"]:  # a worker's script, whose end is reported to the worker
            return
        if hop := self.recent.pop(params["requestId"], None):  # a redirect reuses the id
            hop.id, hop.seconds, hop.earlier = f"{hop.id}:{hop.mark}", params["timestamp"] - hop.clock, None
            self.recent[hop.id] = hop
            if "redirectResponse" in params:
                self._answer(hop, params["redirectResponse"])
        request = Request(
            params["requestId"],
            session,
            next_mark(),
            params.get("frameId", ""),
            params["loaderId"],
            params.get("type", "Other"),
            sent["method"],
            sent["url"][:_MAX_URL],
            began=params["wallTime"],
            clock=params["timestamp"],
            earlier=hop,
        )
        self.last_change = request.mark
        self.recent[request.id] = request
        self._bytes += len(request.url)
        bounded.put(self.open, request.id, request, _MAX_KEPT)
        self._record(request, "request", {key: sent.get(key) for key in ("headers", "postData", "hasPostData")})
        if early := self._early.pop(request.id, None):
            self._record(request, "sent", early)
        if request.type == "Document" and (origin := urls.origin(request.url)):
            bounded.put(self.origins, origin, None, _MAX_ORIGINS)

    def _answer(self, request: Request, response: Json) -> None:
        request.status, request.answered, request.mime_type = response["status"], next_mark(), response["mimeType"]
        request.streams = request.mime_type == "text/event-stream"
        kept = ("headers", "statusText", "protocol", "remoteIPAddress", "remotePort", "timing")
        self._record(request, "response", {key: response[key] for key in kept if key in response})

    def _note_wire_headers(self, params: Json) -> None:
        """These have the cookies, which the page's own report of a request lacks."""
        kind = "received" if "statusCode" in params else "sent"
        request = self.recent.get(params["requestId"])
        hop = request and request.earlier
        if hop and kind not in hop.records and hop.id in self.recent and params.get("statusCode") in (None, hop.status):
            request = hop
        if request and kind not in request.records:
            self._record(request, kind, params["headers"])
        elif kind == "sent":
            bounded.put(self._early, params["requestId"], params["headers"], _MAX_EARLY)

    def _record(self, request: Request, kind: str, data: Json) -> None:
        if self.recent.get(request.id) is request and kind not in request.records:
            request.records[kind] = jsonio.encode(data)
            self._bytes += len(request.records[kind])
        while len(self.recent) > _MAX_KEPT or self._bytes > _MAX_KEPT_BYTES:
            # Pictures and the like go first: they must not push out the calls to a site's API.
            oldest = list(islice(self.recent.values(), 50))
            self._drop(next((each for each in oldest if each.type not in _CALLS), oldest[0]))

    def _drop(self, request: Request) -> None:
        del self.recent[request.id]
        self._bytes -= len(request.url) + sum(map(len, request.records.values()))
        request.records.clear()

    def _end(self, request: Request) -> None:
        del self.open[request.id]
        self.last_change = next_mark()
        if request.is_answer:
            self.last_answer = self.last_change
