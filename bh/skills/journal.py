"""A tab's journal as the daemon hands it over, and what its requests say of each step."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import msgspec

from bh.api import Client
from bh_daemon import jsonio
from bh_daemon.skills.answers import page_of, says_no

OPENS = ("goto", "new-tab")


class Element(msgspec.Struct):
    selector: str | None = None
    role: str = ""
    name: str = ""
    context: str = ""
    css: str = ""
    secret: bool = False
    mark: str = ""  # as a snapshot shows it
    frame: str = ""  # the address of the document that holds it


class Exchange(msgspec.Struct, eq=False):
    mark: int
    type: str
    method: str
    url: str
    headers: dict[str, str]
    sent: str | None
    status: int
    done: bool
    body: str | None

    @property
    def writes(self) -> bool:
        return self.method not in ("GET", "HEAD", "OPTIONS")

    @property
    def redirects(self) -> bool:
        return self.writes and 300 <= self.status < 400

    @property
    def silent_write(self) -> str | None:
        """Its method and address, if it is a script's write that gets no data back."""
        silent = self.writes and self.type != "Document" and len(self.body or "") <= 2
        return f"{self.method} {page_of(self.url)}" if silent else None

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def data(self) -> Any:
        try:
            data = msgspec.json.decode(self.body or "null")
        except msgspec.DecodeError, RecursionError:
            return None
        return None if jsonio.nests_too_deeply(data) else data

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The fields that it sent, as a form or as JSON."""
        return parse_qsl(self.sent or "") + re.findall(r'"([\w.-]+)"\s*:\s*"([^"\\]*)"', self.sent or "")

    @property
    def refused(self) -> bool:
        return self.status >= 400 or self.status < 0 or (self.writes and says_no(self.data))


class Entry(msgspec.Struct, eq=False):
    op: str
    fields: dict[str, Any]
    targets: list[Element]
    tab: str
    mark: int
    page: str
    url: str
    timeout: float | None = None
    failed: bool = False
    opened: list[str] = []
    dialog: str = ""
    complains: bool = False
    messaged: bool = False  # the page wrote to a websocket meanwhile
    number: int = 0
    login: bool = False
    exchanges: list[Exchange] = []  # those begun before the next step

    @property
    def typed(self) -> list[tuple[Element, str]]:
        """Each field that it typed into, and the text."""
        if self.op == "fill-form":
            given = self.fields["fields"]
            return [(field, str(given[field.selector])) for field in self.targets if field.selector in given]
        if self.op in ("fill-input", "type-text"):
            return [(self.targets[0] if self.targets else Element(), self.fields["text"].rstrip("\n\t"))]
        return []

    @property
    def sends_message(self) -> bool:
        """Chats and notebooks make their changes by websocket. A router or a field only tells of what the user does."""
        submits = self.op in ("click", "press-key", "type-text", "js", "handle-dialog")
        return self.messaged and submits and self.url == self.page and not self.login

    @property
    def only_looks(self) -> bool:
        return self.op in ("table", "read") or self.op.startswith("wait")


class Journal(msgspec.Struct):
    entries: list[Entry]
    exchanges: list[Exchange]
    result: Any
    first_number: int
    begins_after: int
    lost_before: int
    revision: int
    isolated: bool
    unasked: set[str | None] = set()  # silent writes that a page was seen to send when left alone

    def __post_init__(self) -> None:
        for number, entry in enumerate(self.entries, self.first_number):
            entry.number = number
        actions = [entry for entry in self.entries if not entry.only_looks]
        for entry, following in zip(actions, [*actions[1:], None], strict=False):
            end = following.mark if following else float("inf")
            entry.exchanges = [exchange for exchange in self.exchanges if entry.mark < exchange.mark < end]

    def tasks_of(self, entry: Entry) -> list[Exchange]:
        """The writes that were the point of a step: not those that any visit sends, as of statistics or a layout."""
        if entry.op in OPENS or entry.login:
            return []
        routine = {
            one.silent_write for step in self.entries if step.op in OPENS or step.login for one in step.exchanges
        }
        routine = (routine | self.unasked) - {None}
        return [one for one in entry.exchanges if one.writes and one.silent_write not in routine]

    def changes(self, entry: Entry) -> bool:
        return entry.sends_message or bool(self.tasks_of(entry))


def read(client: Client, **fields: Any) -> Journal:
    return msgspec.convert(client.call("journal", **fields), Journal)
