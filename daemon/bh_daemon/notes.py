"""Site notes: domains/<site>/skill.md, shipped or the user's own, and which pages each is for."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bh_daemon import folders, shipped, urls

FILE = "skill.md"
MAX_BYTES = 256 << 10
_HEAD = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.S)
_SETTING = re.compile(r"^[ \t]*(hosts?|marker)[ \t]*:(.*)$", re.I | re.M)
_HOST = re.compile(r"(?:\w+://)?(?:\*\.|www\.)?([\w.-]+(?::\d+)?)(?:/\S*)?")


@dataclass(frozen=True)
class Note:
    path: Path
    hosts: tuple[str, ...]
    marker: str  # a CSS selector that only this application's pages match

    @property
    def site(self) -> str:
        return self.path.parent.name

    def is_for(self, host: str, port: int | None) -> bool:
        if self.hosts or self.marker:
            return any(urls.is_under(name, own) for own in self.hosts for name in (host, f"{host}:{port}"))
        # With no header, the folder names the site: example.com, example-com or example.
        site = self.site.lower()
        names = (site_name(host), site_name(f"{host}:{port}"), *host.split(".")[-2:-1])
        return urls.is_under(host, site) or site in names


def site_name(host: str) -> str:
    """A folder name that a saved skill can have too."""
    return re.sub(r"[^a-z0-9_-]+", "-", host.lower().removeprefix("www."))


def hosts_in(text: str) -> tuple[str, ...]:
    return tuple(_HOST.findall(text.lower()))


def text_of(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def read(path: Path) -> Note:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = _HEAD.prefixmatch(file.read(8192))
    settings = {name.lower().rstrip("s"): value.strip() for name, value in _SETTING.findall(head[1] if head else "")}
    marker = re.sub(r"""^(["'])(.*)\1$""", r"\2", settings.get("marker", ""))
    return Note(path, hosts_in(settings.get("host", "")), marker)


def own_folder(env: Mapping[str, str]) -> Path:
    return folders.home(env, "domains")


def every_note(env: Mapping[str, str]) -> list[Note]:
    """The user's own first."""
    found = []
    for folder in (own_folder(env), shipped.FOLDER / "domains"):
        for path in sorted(folder.glob("*/*.[mM][dD]")):
            if path.name.lower() == FILE and path.is_file() and os.access(path, os.R_OK):
                found.append(read(path))
    return found
