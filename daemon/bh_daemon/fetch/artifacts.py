"""The files that a fetch leaves, and their names in its result."""

import mimetypes
import re
from pathlib import Path
from urllib.parse import urlsplit

from bh_daemon import folders, jsonio
from bh_daemon.cdp.connection import Json
from bh_daemon.fetch.reply import Reply

_SUFFIX = re.compile(r"\.\w{1,8}(?=\"?(?:;|$))", re.ASCII)


def suffix_of(reply: Reply) -> str:
    """Of a name that a site chose, only the ending is used."""
    if reply.is_html:
        return ".html"
    if reply.mime_type != "application/octet-stream" and (known := mimetypes.guess_extension(reply.mime_type)):
        return known
    named = _SUFFIX.search(reply.header("content-disposition")) or _SUFFIX.search(urlsplit(reply.url).path)
    return named[0] if named else ".txt" if reply.is_text else ".bin"


class Artifacts:
    def __init__(self, folder: Path, stem: str) -> None:
        self.files: dict[str, Path] = {}
        self._folder, self._stem = folder, stem

    def path_for_body(self, reply: Reply) -> Path:
        return self._folder / f"{self._stem}-body{suffix_of(reply)}"

    def save(self, name: str, suffix: str, data: bytes) -> None:
        path = self.files[f"{name}_file"] = self._folder / f"{self._stem}-{name}{suffix}"
        with folders.open_private(path) as file:
            file.write(data)

    def save_json(self, name: str, value: Json | list[Json]) -> None:
        self.save(name, ".json", jsonio.encode_line(value))

    def discard(self) -> None:
        while self.files:
            self.files.popitem()[1].unlink(missing_ok=True)
