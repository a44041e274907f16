"""Carrying out a model's actions in the run's own tabs, within what the user allowed."""

import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from bh import confine, secrets
from bh.agent.sites import Sites
from bh.api import Client
from bh.secrets import Secrets
from bh_client.errors import Error
from bh_daemon import masking, urls
from bh_daemon.ops.registry import Operation

WAIT_SECONDS = 10
MAX_RESULT = 12_000  # characters
_WAYS_OUT = ("goto", "new-tab", "back", "forward", "switch-tab", "handle-dialog")
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.{1,1000}?)\1|[“‘](.{1,1000}?)[”’]""")


def named_files(text: str) -> set[Path]:
    """The files whose paths stand in the user's words. A bare word is no path, even if some file has that name."""
    words = [match[2] or match[3] for match in _QUOTED.finditer(text)]
    words += [word.lstrip("(<[").rstrip(".,;:!?)>]") for word in text.split()]
    found = set()
    for word in words:
        with suppress(OSError, ValueError, RuntimeError):
            if ("." in word or "/" in word) and (path := Path(word).expanduser()).is_file():
                found.add(path.resolve())
    return found


class Hands:
    def __init__(self, client: Client, sites: Sites, hidden: Secrets, files: set[Path], deadline: float) -> None:
        self.files = files
        self.url = "about:blank"
        self.tab = ""  # the current one's target id
        self.acted = False  # whether any input may have reached a page
        self._client = client
        self._sites = sites
        self._secrets = hidden
        self._deadline = deadline
        self._tabs: list[str] = []  # those that the run opened, the most lately used last
        self._scale = 1.0  # of the latest screenshot

    def _call(self, command: str, usual_seconds: float = 15, **fields: Any) -> Any:
        left = max(self._deadline - time.monotonic(), 0.05)
        return self._client.call(command, **fields | ({"timeout": left} if left < usual_seconds else {}))

    def open(self, url: str | None) -> dict[str, Any]:
        self._hold(self._call("new-tab", 30)["target_id"])
        if url is None:
            return {"url": self.url}
        effects: dict[str, Any] = self._call("goto", 30, url=url)
        self._require_allowed(effects["url"], "Add that site to allowed_domains.")
        return effects

    def close(self) -> None:
        for target_id in self._tabs:
            with suppress(Error):
                self._client.call("close-tab", target_id=target_id, timeout=5)

    def _hold(self, target_id: str) -> None:
        self._tabs = [*(other for other in self._tabs if other != target_id), target_id]
        self.tab = target_id

    def do(self, op: Operation, fields: dict[str, Any]) -> Any:
        fields = self._with_secrets(op, self._confined(op, fields))
        if op.page and op.command not in _WAYS_OUT:  # the page may have moved on by itself
            self._require_allowed()
        self.acted |= op.sends_input
        try:
            result = self._call(op.command, fields.get("timeout", op.timeout), **fields)
        except Error:
            if op.page:
                self._require_allowed()  # an error can quote the page too
            raise
        if op.command in ("new-tab", "switch-tab"):
            self._hold(result["target_id"])
        if op.command == "switch-tab":
            return self.look() | {"navigated": True}
        if op.family == "Waiting" and result is True:  # what it waited for is what it wants to see
            return self.look()
        if op.page:
            self._require_allowed(result["url"] if op.acts else None)
        if op.command == "read" and fields.get("offset"):
            return self._secrets.hide_tail(result)
        for opened in result.get("new_tabs", ()) if op.acts else ():
            self._tabs.insert(0, opened["target_id"])
            if not self._sites.may_see(opened["url"]):
                opened["title"] = ""
        return result

    def look(self) -> dict[str, Any]:
        """The page as it is now, in the shape of an action's effects."""
        try:
            seen = self._call("snapshot", json=True)
        except Error as error:
            self._require_allowed()
            if error.code != "dialog_open":
                raise
            return {"url": self.url, "dialog": self._call("page-info").get("dialog")}
        self._require_allowed(seen["url"])
        return {"url": seen["url"], "title": seen["title"], "view": seen["text"]}

    def fall_back(self) -> dict[str, Any]:
        """The current tab has closed: carry on in the one used before it."""
        while len(self._tabs) > 1:
            self._tabs.pop()
            with suppress(Error):
                self._hold(self._call("switch-tab", target_id=self._tabs[-1])["target_id"])
                return {"note": "That tab has closed. You are in the one used before it."} | self.look()
        self.tab = ""
        raise Error("tab_gone", "The run's tab was closed.", "Start the run again, and leave its tab open.")

    def picture(self, max_dim: int) -> str:
        """A JPEG in base64. Text can be hidden and pixels cannot, so a page that shows a secret gives none."""
        self._require_allowed()
        if self._secrets.values:
            text = self._call("snapshot", selector=":root", full=True)
            if masking.MASK in text or self._secrets.hide(text) != text:
                raise confine.refuse("The page may be showing a secret.")
        shot = self._call("screenshot", max_dim=max_dim, format="jpeg", base64=True)
        Path(shot["path"]).unlink()
        self._scale = shot["scale"]
        return str(shot["base64"])

    def _require_allowed(self, url: str | None = None, hint: str = "Leave it with back or goto.") -> None:
        self.url = url or self._call("current-tab")["url"]
        if not self._sites.may_see(self.url):
            raise confine.refuse(f"The tab has gone to {self.url[:200]}, which this run may not see or use.", hint)

    def _confined(self, op: Operation, fields: dict[str, Any]) -> dict[str, Any]:
        confine.refuse_clipboard(op, fields)
        fields = {name: value / self._scale if name in ("x", "y") else value for name, value in fields.items()}
        if confine.opens_urls(op) and "url" in fields:
            fields["url"] = self._address(fields["url"])
        if op.command == "switch-tab" and fields["target_id"] not in self._tabs:
            raise confine.refuse("That is not one of this run's tabs.", f"They are: {', '.join(self._tabs)}.")
        if op.command == "upload-file":
            with suppress(OSError, RuntimeError):
                fields["files"] = [path.resolve() for path in fields["files"]]
            if not self.files.issuperset(fields["files"]):
                named = ", ".join(map(str, sorted(self.files)))
                raise confine.refuse("The task does not name that file.", f"It names: {named}.")
            fields["files"] = list(map(str, fields["files"]))
        if op.command == "read":  # or its last line, which says where to go on, would be cut off
            fields["max_bytes"] = MAX_RESULT
        if op.command == "wait":
            fields["duration_ms"] = min(fields.get("duration_ms", 1000), WAIT_SECONDS * 1000)
        elif op.family == "Waiting":
            fields["timeout"] = WAIT_SECONDS
        return fields

    def _address(self, typed: str) -> str:
        url = confine.web_url(urljoin(self.url, typed) if urls.is_relative(typed) else typed)
        if not self._sites.may_see(url):
            hint = f"This run may visit: {', '.join(self._sites.names)}."
            raise confine.refuse(f"{url[:200]} is outside the allowed domains.", hint)
        return url

    def _with_secrets(self, op: Operation, fields: dict[str, Any]) -> dict[str, Any]:
        if not secrets.mentioned(fields):
            return fields
        if op.command == "fill-form":
            typed = fields["fields"].items()
            return fields | {"fields": dict(self._typed(s, t) if isinstance(t, str) else (s, t) for s, t in typed)}
        # Key by key, a Tab or an Enter would move the rest of the text to a field that was not checked.
        moves = op.command == "type-text" and re.search(r"[\t\r\n].*<secret>", fields["text"], re.DOTALL)
        if op.command not in ("fill-input", "type-text") or "selector" not in fields or moves:
            hint = "Put it in a field with fill_input, or with type_text and a selector. To aim at it, use a ref."
            raise confine.refuse("A secret can only be typed into a field.", hint)
        selector, text = self._typed(fields["selector"], fields["text"])
        return fields | {"selector": selector, "text": text}

    def _typed(self, selector: str, text: str) -> tuple[str, str]:
        """With secrets put back, and aimed by a ref, which goes stale if another document takes the field's place."""
        if not secrets.mentioned(text):
            return selector, text
        real = self._secrets.put_back(text)
        self._require_allowed()
        field = self._call("field-origin", selector=selector)
        if not self._sites.takes_secrets(field["origin"]):
            hint = f"Secrets are only for {', '.join(self._sites.names)}. If the task needs more, end it and say so."
            raise confine.refuse(f"That field belongs to {field['origin']}, which may not have secrets.", hint)
        return field["ref"], real
