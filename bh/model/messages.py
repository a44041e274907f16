"""A conversation with a model, in terms that both APIs share."""

import re
from dataclasses import dataclass, field
from typing import Any

from bh_daemon import jsonio

_TAG = re.compile(r"<(?=\s*/?\s*(?:page|task)\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any] | None  # None if the model wrote something other than a JSON object


def as_arguments(written: object) -> dict[str, Any] | None:
    return written if isinstance(written, dict) and not jsonio.nests_too_deeply(written) else None


@dataclass(frozen=True)
class ToolResult:
    id: str
    text: str
    failed: bool = False


@dataclass(frozen=True)
class User:
    """Our turn. It has a result for each call of the reply before it."""

    text: str
    results: list[ToolResult] = field(default_factory=list)
    jpeg: str | None = None  # in base64


@dataclass(frozen=True)
class Reply:
    """The model's turn."""

    text: str
    calls: list[ToolCall]
    # Signed reasoning, as the API gave it. It holds only while everything before it is unchanged.
    signed: Any = None
    cut_off: bool = False  # it was stopped part-way, so its calls were left out: the last may be half of one


type Message = User | Reply
NOTHING_SAID = "(empty reply)"  # both APIs refuse an empty turn


@dataclass
class Usage:
    """Tokens so far. `input_tokens` leaves out those read from the cache or written to it."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_creation_tokens: int = 0


def in_page_tags(text: str) -> str:
    """A page's words, marked as data and unable to close their own tag."""
    return f"<page>\n{_TAG.sub('‹', text)}\n</page>"
