"""Starting, finding and checking site notes."""

import os
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from bh.api import Client
from bh.local import Caller
from bh.note_faults import faults
from bh_client.errors import Error, unknown
from bh_daemon import notes as store
from bh_daemon import urls
from bh_daemon.ops.registry import Text, family

operation = family("Scripts")

_TEMPLATE = """\
---
format: 1
hosts: {host}
marker:
---
# {host}

<!-- The lasting map of the site. For an application that runs on any host, set `marker` to a CSS selector that
only its pages match. Delete the headings that you have nothing for, then run `bh notes check {site}`. -->

## URL patterns

## Private APIs

## Stable selectors

## Waits

## Traps
"""


@operation(page=True, changes=True, plain=True)
def notes(caller: Caller, action: Literal["list", "show", "new", "check"] = "list", site: Text | None = None) -> Any:
    """Keep notes on a site: its URL patterns, private APIs, stable selectors, waits and traps.

    With BH_DOMAIN_SKILLS=1, a navigation's `notes` names those that match the page.

    action: `new` starts one in BH_HOME, unless there is one, and gives its path. `check` looks for pixels,
        narration and secrets, and exits with 1 if it finds any.
    site: A note's name, a host or a URL; to `show` and `check`, also a file. Default: for `new` and `show`, the
        current page's host, with its port on loopback; else all.

    $ bh notes new shop.example.com
    """
    if site is None and action in ("new", "show"):
        with Client(caller.daemon_name, tab=caller.tab) as client:
            page = urlsplit(client.current_tab()["url"])
        if not (site := page.hostname):
            raise Error("invalid_argument", "The current page is on no site.", "Name one: `bh notes new example.com`.")
        if page.port and (action == "show" or urls.is_loopback(site)):  # there, each port is another application
            site = f"{site}:{page.port}"
    if action == "new":
        return _start(str(site))
    found = _named(site) if site else store.every_note(os.environ)
    if action == "list":
        return [{"site": n.site, "path": str(n.path), "hosts": n.hosts, "marker": n.marker or None} for n in found]
    if action == "show":
        return "\n\n".join(_text(note.path).rstrip() for note in found)
    problems = [{"path": str(note.path)} | fault for note in found for fault in faults(_text(note.path))]
    caller.failed = bool(problems)
    return {"ok": not problems, "checked": len(found), "problems": problems}


def _text(path: Path) -> str:
    if path.stat().st_size > store.MAX_BYTES:
        raise Error("too_large", f"{path} has over {store.MAX_BYTES >> 10} KiB.", "Keep a note to what lasts.")
    if "\0" in (text := store.text_of(path)):
        raise Error("invalid_argument", f"{path} is not UTF-8 text.", "Save it as UTF-8.")
    return text


def _matching(site: str, candidates: list[store.Note]) -> list[store.Note]:
    host, _, port = "".join(store.hosts_in(site)[:1]).partition(":")
    return [n for n in candidates if n.site.lower() == site.lower() or n.is_for(host, int(port) if port else None)]


def _named(site: str) -> list[store.Note]:
    for file in (path := Path(os.path.expanduser(site)), path / store.FILE):
        if file.is_file():
            return [store.read(file.absolute())]
    known = store.every_note(os.environ)
    if found := _matching(site, known):
        return found
    raise unknown("site", site, [note.site for note in known], "`bh notes` lists them, and `bh notes new` starts one.")


def _start(site: str) -> dict[str, Any]:
    hosts = [urls.ascii_host(host) for host in store.hosts_in(site)]
    if len(hosts) != 1 or not (urls.is_host(hosts[0]) and hosts[0][0].isalnum()):
        hint = "For example: bh notes new example.com"
        raise Error("invalid_argument", f"{site[:100]!r} is not a host or a URL.", hint)
    folder, name = store.own_folder(os.environ), store.site_name(hosts[0])
    own = [note for note in store.every_note(os.environ) if note.path.is_relative_to(folder)]
    if existing := [note for note in own if note.site.lower() == name] or _matching(site, own):
        return {"path": str(existing[0].path), "created": False}
    path = folder / name / store.FILE
    path.parent.mkdir(0o700, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(_TEMPLATE.format(host=hosts[0], site=name))
    return {"path": str(path), "created": True}
