"""A tab's console, as DevTools shows it: the page's own messages, uncaught exceptions and the browser's."""

import re
from itertools import groupby
from typing import Literal

from bh_daemon import masking
from bh_daemon.browser.events import Event, EventLog
from bh_daemon.browser.frames import thrown_text
from bh_daemon.browser.previews import shown
from bh_daemon.cdp.connection import Json

Level = Literal["log", "debug", "info", "warning", "warn", "error"]

_MAX_TEXT = 2000
_DIRECTIVE = re.compile(r"%[sdifoOc]")


def message(event: Event) -> Json | None:
    """{type, text}, unmasked; None for an event that is no message."""
    match event.method:
        case "Runtime.consoleAPICalled":
            params = event.describe()["params"]
            kind, text = params["type"], _formatted(params["args"])
        case "Runtime.exceptionThrown":
            kind, text = "error", f"Uncaught {thrown_text(event.describe()['params']['exceptionDetails'])}"
        case "Log.entryAdded":
            entry = event.describe()["params"]["entry"]
            kind, text = entry["level"], f"{entry['text']} {entry.get('url', '')}".rstrip()
        case _:
            return None
    return {"type": kind, "text": text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT] + "…"}


def is_at(message: Json, level: Level | None) -> bool:
    return level is None or bool(message["type"] == ("warning" if level == "warn" else level))


def since(events: EventLog, mark: int, reveal: bool) -> list[Json]:
    """The messages after a mark. One that is repeated at once is listed once, with a `count`."""
    found = []
    for each, repeats in groupby(filter(None, map(message, events.since(mark)))):
        count = len(list(repeats))
        text = each["text"] if reveal else masking.mask_body(each["text"])
        found.append(each | {"text": text} | ({"count": count} if count > 1 else {}))
    return found


def _formatted(arguments: list[Json]) -> str:
    rest = list(map(shown, reversed(arguments)))

    def fill(directive: re.Match[str]) -> str:
        value = rest.pop() if rest else directive[0]
        return "" if directive[0] == "%c" else value

    head = [_DIRECTIVE.sub(fill, rest.pop())] if rest else []
    return " ".join(head + rest[::-1])
