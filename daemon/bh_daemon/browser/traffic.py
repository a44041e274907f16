"""A tab's requests: those under way, and a bounded record of the recent ones."""

from dataclasses import dataclass

from bh_daemon.browser.events import next_mark
from bh_daemon.browser.frames import Session
from bh_daemon.cdp.connection import Json

_MAX_KEPT = 1000
_MAX_URL = 8192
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
        elif (request := self.open.get(params.get("requestId", ""))) is None:
            return
        elif method == "Network.responseReceived":
            request.session, request.status = session, params["response"]["status"]
            request.answered = next_mark()
            request.streams = params["response"]["mimeType"] == "text/event-stream"
        elif method in ("Network.loadingFinished", "Network.loadingFailed"):
            request.failure = params.get("errorText")
            self._end(request)

    def _begin(self, session: Session, params: Json) -> None:
        sent = params["request"]
        if not params["loaderId"]:  # a worker's script, whose end is reported to the worker
            return
        if "redirectResponse" in params and (hop := self.recent.pop(params["requestId"], None)):
            hop.status, hop.answered = params["redirectResponse"]["status"], next_mark()
            self.recent[f"{hop.id}:{hop.mark}"] = hop
        request = Request(
            params["requestId"],
            session,
            next_mark(),
            params.get("frameId", ""),
            params["loaderId"],
            params.get("type", "Other"),
            sent["method"],
            sent["url"][:_MAX_URL],
        )
        self.last_change = request.mark
        for requests in (self.recent, self.open):
            requests.pop(request.id, None)  # a redirect reuses the id
            requests[request.id] = request
            while len(requests) > _MAX_KEPT:
                del requests[next(iter(requests))]

    def _end(self, request: Request) -> None:
        del self.open[request.id]
        self.last_change = next_mark()
        if request.is_answer:
            self.last_answer = self.last_change
