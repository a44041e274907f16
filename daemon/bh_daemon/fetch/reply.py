"""What a server answered, by either path, and its bytes as text."""

from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property, lru_cache
from pathlib import Path

import turbohtml
import turbohtml.detect  # registers the whatwg-* codecs

_HTML = ("text/html", "application/xhtml+xml")
_TEXT_ENDINGS = ("json", "xml", "javascript", "ecmascript", "yaml", "toml", "jsonl", "graphql", "urlencoded", "/x-sh")


@lru_cache(256)
def parse_type(content_type: str) -> tuple[str, str | None]:
    """The media type, and the charset if it is one that a browser knows."""
    header = Message()
    header["content-type"] = content_type
    with suppress(LookupError, ValueError):
        if charset := header.get_content_charset():
            return header.get_content_type(), turbohtml.parse(b"", encoding=charset).encoding
    return content_type.partition(";")[0].strip().lower(), None


def is_text(mime_type: str) -> bool:
    return mime_type.startswith("text/") or mime_type.endswith(_TEXT_ENDINGS)


@dataclass
class Reply:
    url: str
    status: int
    headers: list[tuple[str, str]] = field(default_factory=list)  # names in lower case
    http_version: str | None = None
    remote_addr: str | None = None
    body: bytes = b""
    file: Path | None = None  # holds the body instead, if that is no text
    body_lost: bool = False  # a browser had it, and no longer has

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key == name), "")

    @cached_property
    def mime_type(self) -> str:
        return parse_type(self.header("content-type"))[0]

    @property
    def is_html(self) -> bool:
        untyped = not self.mime_type and self.body[:200].lower().lstrip().startswith((b"<!doctype html", b"<html"))
        return untyped or self.mime_type in _HTML

    @property
    def is_text(self) -> bool:
        return is_text(self.mime_type) if self.mime_type else b"\0" not in self.body[:1024]

    @cached_property
    def text(self) -> str:
        """As a browser decodes it: by the BOM, then the header, then <meta>."""
        body, charset = self.body, parse_type(self.header("content-type"))[1]
        markup = self.is_html or self.mime_type.endswith("xml")
        # Only in markup is a <meta> a declaration.
        evidence = body[:3] if charset else body if markup else body.replace(b"<", b" ")
        encoding = turbohtml.parse(evidence, encoding=charset, detect_encoding=True, positions=False).encoding
        return body.decode(f"whatwg-{encoding}").removeprefix("\ufeff")
