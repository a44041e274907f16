"""One look at a page: the walks of all its frames, joined into one list of lines."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import trio

from bh_daemon.browser import refs
from bh_daemon.browser.frames import DESCRIBE_NODES, Document, DocumentGone, Frame, Held
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import CdpError, Json, Reply

_FRAME_SECONDS = 2  # an advert's frame that is stuck must not cost the caller the page
_MAX_ROOT_DEPTH = 10


@dataclass
class Sight:
    """`kinds` and `zones` have a letter for each line, as js/lines.js lists them."""

    document: Document
    url: str
    title: str
    lines: list[str]
    kinds: str
    zones: str
    gaps: list[int] | None  # pixels from the viewport, if they were asked for
    height: int
    contexts: dict[str, str]
    headings: dict[int, str]  # line number: node
    focus: str | None
    frames: dict[int, Document] = field(default_factory=dict)
    shown: set[str] = field(default_factory=set)  # the lines that the caller has been given
    last_menus: frozenset[str] = frozenset()  # the menu lines given of the page before

    @classmethod
    def of(cls, document: Document, walk: Json, held: Held | None = None, suffix: str = "") -> Sight:
        """`held` is what the walk was told that we have."""
        refs.forget(document, walk["dropped"])
        text, focus = walk["text"], walk["focus"]
        if suffix:
            text, focus = (each and refs.NODE.sub(rf" e\1{suffix}]", each) for each in (text, focus))
        lines = text.split("\n") if text else []
        if held is not None:
            lines = held.lines[: walk["head"]] + lines + held.lines[len(held.lines) - walk["tail"] :]
            document.held = Held(walk["serial"], lines.copy())
        return cls(
            document,
            walk["url"],
            walk["title"],
            lines,
            walk["kinds"],
            walk["zones"],
            walk["gaps"],
            walk["height"],
            {node + suffix: context for node, context in walk["contexts"].items()},
            {line: f"{node}{suffix}" for line, node in walk["headings"]},
            focus,
        )

    def render(self, seats: Seats, text: str) -> str:
        return refs.render(seats, text, self.document, self.frames, self.contexts)

    def line_of_frame(self, node: str) -> int | None:
        ending, line = f" e{node}]", -1
        while (line := self.kinds.find("f", line + 1)) >= 0:
            if self.lines[line].endswith(ending):
                return line
        return None

    def insert(self, line: int, inner: Sight) -> None:
        """Put a frame's lines, indented, after the frame's own."""
        at, count = line + 1, len(inner.lines)
        indent = "  " + self.lines[line][: self.lines[line].index("[")]
        self.lines[at:at] = [indent + text for text in inner.lines]
        self.kinds = self.kinds[:at] + inner.kinds + self.kinds[at:]
        self.zones = self.zones[:at] + ("m" * count if self.zones[line] == "m" else inner.zones) + self.zones[at:]
        if self.gaps is not None:
            self.gaps[at:at] = [self.gaps[line] + gap for gap in inner.gaps or ()]
        self.headings = {place + count * (place >= at): node for place, node in self.headings.items()}
        self.headings |= {place + at: node for place, node in inner.headings.items()}
        self.contexts |= inner.contexts
        self.focus = inner.focus or self.focus
        self.frames[inner.document.serial] = inner.document

    def keep(self, start: int, end: int) -> None:
        self.lines, self.kinds, self.zones = self.lines[start:end], self.kinds[start:end], self.zones[start:end]
        self.gaps = self.gaps and self.gaps[start:end]
        self.headings = {line - start: node for line, node in self.headings.items() if start <= line < end}


class Walk:
    """A page function that walks a document. It is run again if the walk passed a closed shadow root."""

    def __init__(self, document: Document, name: str, *args: Any) -> None:
        self.document = document
        self._call = name, *args
        self._reply = document.post(name, *args)
        self._suspects = ask_suspects(document)

    async def result(self) -> Any:
        try:
            for _ in range(_MAX_ROOT_DEPTH):
                value = await self.document.value(self._reply)
                if not await adopt_closed_roots(self.document, self._suspects):
                    break
                self._reply, self._suspects = self.document.post(*self._call), ask_suspects(self.document)
            return value
        finally:
            self.abandon()

    def abandon(self) -> None:
        self._reply.abandon()
        self._suspects.abandon()


def ask_suspects(document: Document) -> Reply:
    return document.post("suspects", **DESCRIBE_NODES)


async def adopt_closed_roots(document: Document, suspects: Reply) -> bool:
    hosts = (await document.finish(suspects))["deepSerializedValue"].get("value", ())
    document.release_handles()
    roots = [root["value"] for host in hosts if (root := host["value"].get("shadowRoot"))]
    closed = [root["backendNodeId"] for root in roots if root.get("mode") == "closed"]

    async def adopt(root: int) -> None:
        with suppress(CdpError, DocumentGone):  # it has just been removed
            await document.call_with_node("adoptRoot", root)

    if closed:
        async with trio.open_nursery() as nursery:
            for root in closed:
                nursery.start_soon(adopt, root)
    return bool(closed)


def _below(tab: Tab, frame: Frame) -> Iterator[Document]:
    """The documents under a frame, each after its parent."""
    for child in tab.frames:
        if child.parent is frame and child.document:
            yield child.document
            yield from _below(tab, child)


async def walk_frames(tab: Tab, root: Document, name: str, args: Any, inner_args: Any) -> dict[Document, Any]:
    """A walk's result in `root` and in each frame under it that answers, parents first. All start at once."""
    outer = Walk(root, name, *args)
    inner = [Walk(document, name, *inner_args) for document in _below(tab, root.frame)]
    results: dict[Document, Any] = {}

    async def collect(walk: Walk) -> None:
        with suppress(DocumentGone):
            await walk.document.frame.find_owner()
            results[walk.document] = await walk.result()

    try:
        results[root] = await outer.result()
        if inner:
            with trio.move_on_after(_FRAME_SECONDS):
                async with trio.open_nursery() as nursery:
                    for walk in inner:
                        nursery.start_soon(collect, walk)
    finally:
        for walk in inner:
            walk.abandon()
    return {walk.document: results[walk.document] for walk in (outer, *inner) if walk.document in results}


async def look(tab: Tab, *, gaps: bool, within: tuple[Document, int] | None = None) -> Sight:
    root, node = within or (await tab.top(), None)
    held = root.held
    options = {"gaps": gaps, "within": node, "held": held.serial}
    walks = await walk_frames(tab, root, "look", [options], [{"gaps": gaps}])
    sight = Sight.of(root, walks[root], held)
    for document in _below(tab, root.frame):
        if (owner := document.frame.owner) is None:
            continue
        line = sight.line_of_frame(str(owner[1]) if owner[0] is root else f"{owner[1]}.{owner[0].serial}")
        if line is not None and document in walks:
            sight.insert(line, Sight.of(document, walks[document], suffix=f".{document.serial}"))
        elif line is not None:
            sight.lines[line] += " (this frame does not answer)"
    sight.url = tab.loading.address(sight.url) if root.frame.parent is None else tab.loading.url
    return sight
