"""The page as the recorded run left it: what it shows, and the step that reads the wanted data off it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from bh.api import Client
from bh.skills import matching, scripts
from bh.skills.journal import Entry
from bh.skills.marking import Marker
from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.skills.format import MAX_TEXT, Rule, Step

_TABLES = "table, [role=table], [role=grid]"
_MAX_HOLDERS = 30
_SESSION_NAME = re.compile(r"^(?!.*[cx]srf).*(sess|sid(?![a-z])|auth|token|jwt|log(ged)?[-_]?in|remember)", re.I)
_NO_PORT = (-1, 80, 443)  # what Chrome notes for a cookie that was set by its domain alone, as `load-state` does
_MISSES = ("element_not_found", "ambiguous_target", "invalid_argument", "js_error", "wait_selector_unmatched")


class Page:
    def __init__(self, client: Client) -> None:
        self._client = client

    def _peek(self, op: str, **fields: Any) -> Any:
        try:
            return self._client.call("peek", op=op, fields=fields)
        except Error as error:
            if error.code not in _MISSES:
                raise
            return None

    def _script(self, name: str, *args: Any) -> Any:
        return self._peek("js", expression=scripts.call(name, *args))

    @cached_property
    def text(self) -> str:
        return str(self._peek("js", expression="document.body.innerText") or "")

    @cached_property
    def _tokens(self) -> dict[str, str]:
        return self._script("tokens") or {}

    def place_of(self, token: str) -> str | None:
        return next((place for place, value in self._tokens.items() if value == token), None)

    def cookies(self, url: str) -> list[dict[str, Any]]:
        return list(self._client.call("cdp-raw", method="Network.getCookies", params={"urls": [url]})["cookies"])

    def may_be_logged_in(self, url: str) -> bool:
        """On loopback each port is another site, though all get each other's cookies."""
        parts = urlsplit(url)
        return any(
            cookie["httpOnly"] or _SESSION_NAME.search(cookie["name"])
            for cookie in self.cookies(url)
            if not urls.is_loopback(parts.hostname) or cookie["sourcePort"] in (parts.port, *_NO_PORT)
        )

    def read_again(self, entry: Entry) -> Any:
        """All that a `table` or a `read` would give, whatever part or form of it was asked for."""
        whole = {"max_bytes": MAX_TEXT} if entry.op == "read" else {"skip_spanning": True}
        return self._peek(entry.op, selector=entry.fields.get("selector"), **whole)

    def _table(self, selector: str) -> Any:
        count = self._peek("js", expression=f"document.querySelectorAll({selector!r}).length")
        return self._peek("table", selector=selector, skip_spanning=True) if count == 1 else None

    def _sources(self, wanted: Any, marker: Marker) -> Iterator[tuple[Step, Any]]:
        """Tables first: their headers outlast a page's markup."""
        yield Step("table", fields={"selector": "table"}), self._table("table")
        values = [
            str(value) for _, value in matching.nodes(wanted) if isinstance(value, str | int | float) and value != ""
        ]
        holders = [one for value in sorted(values[:8], key=len)[-2:] for one in self._script("holders", value) or ()]
        for holder in sorted(holders[: 2 * _MAX_HOLDERS], key=lambda one: not one["selector"].startswith("table")):
            fields = {name: marker.selector(text) for name, text in holder.items()}
            if holder["selector"].startswith("table") and isinstance(wanted, list | dict):
                whole = "{within} > {selector}"
                yield Step("table", fields={"selector": whole.format(**fields)}), self._table(whole.format(**holder))
            else:
                yield Step("records", fields=fields), self._script("records", holder["selector"], holder["within"])

    def reader(self, wanted: Any, marker: Marker) -> tuple[Step, Rule | str, Any] | None:
        """The step, the rule for its value, and its value now."""
        if wanted is None:
            for selector in (_TABLES, f":is(main, [role=main]) :is({_TABLES})"):
                if rows := self._table(selector):
                    return Step("table", fields={"selector": selector}), "", rows
        else:
            for step, rows in self._sources(wanted, marker):
                if not rows or (rule := self._rule(wanted, step, rows)) is None:
                    continue
                return step, rule, rows
        text = self._peek("read", max_bytes=MAX_TEXT)
        return None if text is None or matching.missing(wanted, text) else (Step("read"), "", text)

    @staticmethod
    def _rule(wanted: Any, step: Step, rows: list[Any]) -> Rule | str | None:
        if step.op == "table":  # an object is one of its rows
            as_rows = matching.shaped([wanted], rows) if isinstance(wanted, dict) else None
            return as_rows or matching.rule_for(wanted, rows)
        if isinstance(wanted, list):
            return matching.shaped(wanted, rows)
        rule = matching.shaped(wanted, rows[0]) if len(rows) == 1 else None
        return f"/0{rule}" if isinstance(rule, str) else rule and Rule("/0", fields=rule.fields)
