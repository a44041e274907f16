"""A tab's sessions, its frames, and the documents in them that our page scripts run in."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from bh_client.errors import Error
from bh_daemon.browser import scripts
from bh_daemon.browser.previews import shown
from bh_daemon.cdp.connection import CdpError, Connection, Json, Reply, SessionLost

_serials = count(1)
_CONTEXT_GONE = ("context", "navigated or closed", "promise was collected")


class DocumentGone(Error):
    def __init__(self) -> None:
        message = "The page navigated during the call."
        super().__init__("js_error", message, "Look at the new page before repeating it.")


def means_document_gone(error: CdpError) -> bool:
    return any(words in error.reason.lower() for words in _CONTEXT_GONE)


@dataclass(eq=False)
class Session:
    """A tab's own CDP session, or that of a frame in another process."""

    connection: Connection
    id: str
    target_id: str

    @classmethod
    async def attach(cls, connection: Connection, target_id: str) -> Session:
        attached = await connection.post("Target.attachToTarget", {"targetId": target_id, "flatten": True})
        return cls(connection, attached["sessionId"], target_id)

    def detach(self) -> None:
        self.connection.notify("Target.detachFromTarget", {"sessionId": self.id})

    def post(self, method: str, params: Json | None = None) -> Reply:
        return self.connection.post(method, params, self.id)

    def notify(self, method: str, params: Json | None = None) -> None:
        self.connection.notify(method, params, self.id)


class Held(NamedTuple):
    """The lines of a document's last walk. The page need not send again those that stay the same."""

    serial: int
    lines: list[str]


class Document:
    """Our isolated world in one document. The page knows its nodes by ids that are local to it."""

    def __init__(self, frame: Frame, session: Session, context: Json) -> None:
        self.frame = frame
        self.session = session
        self.context_id: int = context["id"]
        self.unique_id: str = context["uniqueId"]
        self.serial = next(_serials)
        self.ref_of_node: dict[int, int] = {}
        self.node_of_ref: dict[int, int] = {}
        self.held = Held(0, [])

    def post(self, name: str, *args: Any, **options: Any) -> Reply:
        """Start one of the functions in the page scripts' `api`. `options` are callFunctionOn's."""
        return self.session.post("Runtime.callFunctionOn", self._params(name, args) | options)

    def notify(self, name: str, *args: Any) -> None:
        self.session.notify("Runtime.callFunctionOn", self._params(name, args))

    def _params(self, name: str, args: tuple[Any, ...]) -> Json:
        return {
            "functionDeclaration": "(name, args) => bh[name](...args)",
            "arguments": [{"value": name}, {"value": args}],
            "uniqueContextId": self.unique_id,
            "awaitPromise": True,
            "returnByValue": True,
        }

    async def finish(self, reply: Reply) -> Json:
        """The remote object that a posted function returned."""
        try:
            answer = await reply
        except SessionLost:
            if self.frame.parent is None:
                raise
            raise DocumentGone from None
        except CdpError as error:
            if not means_document_gone(error):
                raise
            if self.frame.document is self:  # the event that says so may be yet to come
                self.frame.document = None
            raise DocumentGone from None
        if thrown := answer.get("exceptionDetails"):
            if thrown_text(thrown).startswith("RangeError: Maximum call stack"):
                raise Error("too_large", "The page's elements are nested too deeply to read.", "Use `bh js`.")
            raise Error("internal_error", f"A page script failed: {thrown_text(thrown)}")
        result: Json = answer["result"]
        return result

    async def value(self, reply: Reply) -> Any:
        value = (await self.finish(reply)).get("value")
        if isinstance(value, dict) and "refusal" in value:
            code, message, hint = value["refusal"]
            raise Error(code, re.sub(r" e\d+\]", "]", message), hint)  # those are ids, not refs
        return value

    async def call(self, name: str, *args: Any) -> Any:
        return await self.value(self.post(name, *args))

    async def call_with_node(self, name: str, backend_node_id: int) -> Any:
        """Hand the page scripts a node that only CDP can name."""
        where = {"backendNodeId": backend_node_id, "executionContextId": self.context_id}
        handle = (await self.session.post("DOM.resolveNode", where))["object"]["objectId"]
        return await self.call_with_handle(name, handle)

    async def call_with_handle(self, name: str, handle: str) -> Any:
        """The same for a remote object, which is then released."""
        arguments = [{"value": name}, {"objectId": handle}]
        reply = self.post(name, functionDeclaration="(name, node) => bh[name](node)", arguments=arguments)
        self.session.notify("Runtime.releaseObject", {"objectId": handle})
        return await self.value(reply)

    async def backend_node(self, node: int) -> int:
        """CDP's own name for one of our nodes."""
        found = await self.finish(self.post("node", node, **DESCRIBE_NODES))
        self.release_handles()
        return int(found["deepSerializedValue"]["value"]["backendNodeId"])

    def release_handles(self) -> None:
        self.session.notify("Runtime.releaseObjectGroup", {"objectGroup": "bh"})


DESCRIBE_NODES: Json = {
    "returnByValue": False,
    "objectGroup": "bh",
    "serializationOptions": {
        "serialization": "deep",
        "additionalParameters": {"includeShadowTree": "all", "maxNodeDepth": 0},
    },
}


def thrown_text(details: Json) -> str:
    return ("exception" in details and shown(details["exception"])) or str(details["text"])


@dataclass(eq=False)
class Frame:
    id: str
    parent: Frame | None
    session: Session
    url: str = ""
    document: Document | None = None
    page_context: Json | None = None  # the page's own world
    lacks_scripts: bool = False  # its document is older than our session
    owner: tuple[Document, int] | None = None  # the <iframe>, once it has been asked for

    async def find_owner(self) -> tuple[Document, int]:
        assert self.parent is not None
        if (outer := self.parent.document) is None:
            raise DocumentGone
        if self.owner is None or self.owner[0] is not outer:
            try:
                found = await outer.session.post("DOM.getFrameOwner", {"frameId": self.id})
                self.owner = outer, await outer.call_with_node("identify", found["backendNodeId"])
            except CdpError:
                raise DocumentGone from None
        return self.owner


class Frames:
    """The frame tree, kept from the events of all of a tab's sessions."""

    def __init__(self, session: Session) -> None:
        self.top = Frame(session.target_id, None, session)
        self._by_id = {self.top.id: self.top}

    def __iter__(self) -> Iterator[Frame]:
        return iter(list(self._by_id.values()))

    def get(self, frame_id: str) -> Frame | None:
        return self._by_id.get(frame_id)

    def documents(self) -> list[Document]:
        return [frame.document for frame in self._by_id.values() if frame.document]

    def add_tree(self, session: Session, tree: Json) -> None:
        info = tree["frame"]
        if frame := self._place(session, info["id"], info.get("parentId")):
            frame.url = info["url"]
            for child in tree.get("childFrames", ()):
                self.add_tree(session, child)

    def _place(self, session: Session, frame_id: str, parent_id: str | None) -> Frame | None:
        if parent_id is None and session is self.top.session and frame_id != self.top.id:
            self.top.id = frame_id  # a prerendered page has taken over
            self._by_id = {frame_id: self.top}
        if frame_id not in self._by_id and (parent := self._by_id.get(parent_id or "")):
            self._by_id[frame_id] = Frame(frame_id, parent, session)
        return self._by_id.get(frame_id)

    def _remove(self, frame: Frame) -> None:
        self._by_id.pop(frame.id, None)
        frame.document = None
        for child in self:
            if child.parent is frame:
                self._remove(child)

    def forget_contexts(self, session: Session, unique_id: str | None = None) -> None:
        for frame in self:
            if (ours := frame.document) and ours.session is session and unique_id in (None, ours.unique_id):
                frame.document = None
            if frame.session is session and unique_id in (None, (frame.page_context or {}).get("uniqueId")):
                frame.page_context = None

    def apply(self, session: Session, method: str, params: Json) -> None:
        match method:
            case "Page.frameAttached":
                self._place(session, params["frameId"], params["parentFrameId"])
            case "Page.frameNavigated":
                self.add_tree(session, params)
                if params.get("type") == "BackForwardCacheRestore":
                    self.load_tree(session)
                for child in self:  # the old document's frames
                    if child.parent and child.parent.id == params["frame"]["id"] and not child.document:
                        self._remove(child)
            case "Page.frameDetached" if params.get("reason") != "swap":
                if (frame := self.get(params["frameId"])) and frame.parent:
                    self._remove(frame)
            case "Runtime.executionContextCreated":
                self._add_context(session, params["context"])
            case "Runtime.executionContextDestroyed":
                self.forget_contexts(session, params["executionContextUniqueId"])
            case "Runtime.executionContextsCleared":
                self.forget_contexts(session)

    def load_tree(self, session: Session, then: Callable[[Json], None] = lambda tree: None) -> None:
        def add(reply: Reply) -> None:
            if reply.result:
                self.add_tree(session, reply.result["frameTree"])
                enter(reply.result["frameTree"])
                then(reply.result["frameTree"])

        # Not the new-document script's `runImmediately`, which crashes a tab that is navigating.
        def enter(tree: Json) -> None:
            if (frame := self.get(tree["frame"]["id"])) and frame.document is None:
                frame.lacks_scripts = True
                session.notify("Page.createIsolatedWorld", {"frameId": frame.id, "worldName": scripts.world()})
            for child in tree.get("childFrames", ()):
                enter(child)

        session.post("Page.getFrameTree").on_done = add

    def _add_context(self, session: Session, context: Json) -> None:
        about = context.get("auxData", {})
        if (frame := self.get(about.get("frameId", ""))) is None:
            return
        if about.get("isDefault"):
            frame.session, frame.page_context = session, context
        elif context["name"] == scripts.world():
            if frame.lacks_scripts:
                frame.lacks_scripts = False
                session.notify(
                    "Runtime.evaluate", {"expression": scripts.helpers(), "uniqueContextId": context["uniqueId"]}
                )
            frame.session, frame.document = session, Document(frame, session, context)
