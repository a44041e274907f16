"""Recent CDP events, kept within fixed bounds."""

import heapq
import sys
from collections import defaultdict, deque
from itertools import count, takewhile
from typing import NamedTuple

from bh_daemon import jsonio
from bh_daemon.cdp.connection import Json, Message, decode

_MAX_EVENTS = 1000
_MAX_BYTES = 1 << 20
_MAX_EVENT_BYTES = 1 << 17
_EVENT_OVERHEAD = 150  # bytes of Python's own

# Orders everything that happens, on every tab. A mark is a value taken from it.
next_mark = count(1).__next__


class Event(NamedTuple):
    mark: int
    method: str
    raw: bytes  # a tenth of the size of the decoded form, and of no interest to the garbage collector

    def describe(self) -> Json:
        message = decode(self.raw)
        return {"method": self.method, "params": message.params, "session_id": message.session}


class EventLog:
    """Each CDP domain has a ring of its own, so that console spam cannot push out a navigation."""

    def __init__(self) -> None:
        self._rings: defaultdict[str, deque[Event]] = defaultdict(deque)
        self._bytes: defaultdict[str, int] = defaultdict(int)
        self.dropped: dict[str, int] = {}  # by domain, the mark of the last event that was pushed out

    def add(self, message: Message, raw: bytes) -> None:
        if len(raw) > _MAX_EVENT_BYTES:
            params = {"truncated": True, **_shortened(message.params)}
            raw = jsonio.encode({"method": message.method, "params": params, "sessionId": message.session})
        domain = message.method.partition(".")[0]
        ring = self._rings[domain]
        ring.append(Event(next_mark(), sys.intern(message.method), raw))
        self._bytes[domain] += len(raw)
        while len(ring) > _MAX_EVENTS or self._bytes[domain] > _MAX_BYTES:
            self._drop_oldest(domain)

    @property
    def size(self) -> int:
        return sum(self._bytes.values()) + _EVENT_OVERHEAD * sum(map(len, self._rings.values()))

    def shrink(self, size: int, before: float) -> None:
        while self.size > size:
            if not (old := [name for name, ring in self._rings.items() if ring and ring[0].mark < before]):
                return
            self._drop_oldest(max(old, key=self._bytes.__getitem__))

    def _drop_oldest(self, domain: str) -> None:
        oldest = self._rings[domain].popleft()
        self._bytes[domain] -= len(oldest.raw)
        self.dropped[domain] = oldest.mark

    def since(self, mark: int, domain: str | None = None) -> list[Event]:
        rings = [ring for name, ring in self._rings.items() if domain in (None, name)]
        newest = [list(takewhile(lambda event: event.mark > mark, reversed(ring))) for ring in rings]
        return list(heapq.merge(*map(reversed, newest)))


def _shortened(params: Json) -> Json:
    def shorten(value: object) -> object:
        if isinstance(value, dict):
            return _shortened(value)
        if isinstance(value, list):
            return [shorten(item) for item in value[:20]]
        return value[:2000] if isinstance(value, str) else value

    return {key: shorten(value) for key, value in params.items()}
