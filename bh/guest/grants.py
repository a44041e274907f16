"""The operations that a guest may call, and the record of its calls."""

import time
from contextlib import suppress
from typing import Any

import msgspec

from bh import confine, local
from bh.api import Client
from bh_client.errors import Error, unknown
from bh_client.local import command_name
from bh_daemon import jsonio, masking, spelling
from bh_daemon.ops.registry import Operation

MAX_CALLS = 10_000
_MAX_RECORDED_BYTES = 16 << 20
_USERS_CHOICES = ("daemon_name", "tab")


def _ungrantable(op: Operation) -> str | None:
    if op.local or op.family in ("Daemon", "Scripts", "Cloud") or op.command == "cdp-raw":
        return "it could start programs or read the host's files"
    if any(field.required and confine.takes_path(field) for field in op.own_fields.values()):
        return "it takes a path on the host"
    return None


class Grants:
    def __init__(self, names: list[str], client: Client, deadline: float) -> None:
        self.calls: list[dict[str, Any]] = []
        self._client = client
        self._deadline = deadline
        self._recorded_bytes = 0
        self._granted: dict[str, Operation] = {}
        known = local.every_operation()
        for name in spelling.words(names):
            if (op := known.get(command_name(name))) is None:
                raise unknown("operation", command_name(name), list(known), "`bh --help` lists the commands.")
            if reason := _ungrantable(op):
                hint = "Leave it out of granted_operations."
                raise Error("invalid_argument", f"{name} cannot be granted to a guest: {reason}.", hint)
            self._granted[op.command] = op

    def call(self, name: str, request: bytes, room: int) -> tuple[bool, bytes]:
        """Whether it succeeded, and its result or error as JSON. Raises what must stop the guest."""
        if (op := self._granted.get(command_name(name))) is None:
            hint = "If the guest should have it, add it to granted_operations."
            raise confine.refuse(f"The guest called {name[:100]!r}, which it was not granted.", hint)
        if len(self.calls) == MAX_CALLS:
            raise Error("guest_stopped", f"The guest made more than {MAX_CALLS} calls.")
        record: dict[str, Any] = {"operation": op.command.replace("-", "_"), "ok": False}
        self.calls.append(record)
        try:
            result = self._run(op, _fields(request))
            if len(reply := msgspec.json.encode(result)) > room:
                problem = f"{name} ran, but its result has {len(reply)} bytes and out_cap is {room}."
                raise Error("too_large", problem, "Pass a larger buffer.", needed=len(reply))
        except Error as error:
            if error.code == "not_allowed":
                raise
            record["error"] = masking.mask(error.message[:500])
            record["code"] = error.code
            return False, msgspec.json.encode(error.to_reply())
        self._recorded_bytes += len(reply)
        record |= {"ok": True} | ({"result": result} if self._recorded_bytes <= _MAX_RECORDED_BYTES else {})
        return True, reply

    def _run(self, op: Operation, fields: dict[str, Any]) -> Any:
        # A script's `target_id` could name a tab that shows a file.
        closed = (*_USERS_CHOICES, *(["target_id"] if op.family != "Tabs" else []))
        for name in fields:
            if name in closed or (name in op.own_fields and confine.takes_path(op.own_fields[name])):
                raise confine.refuse(f"The guest gave {op.command} the field {name!r}, which is closed to guests.")
        confine.refuse_clipboard(op, fields)
        opens = confine.opens_urls(op)
        for name in fields.keys() & ("url", "urls") if opens else ():
            given = fields[name]
            fields[name] = [*map(confine.web_url, given)] if isinstance(given, list) else confine.web_url(given)
        # The tab may already show a file, or reach one through its history.
        watched = op.page and not opens and op.command not in ("list-tabs", "switch-tab", "close-tab")
        if watched:
            self._require_web_page()
        left = max(self._deadline - time.monotonic(), 0.001)
        result = self._client.call(op.command, **({"timeout": left} if left < op.timeout else {}) | fields)
        if watched:
            self._require_web_page()
        return result

    def _require_web_page(self) -> None:
        url = ""
        with suppress(Error):  # the operation itself reports a tab that is gone
            url = self._client.call("current-tab")["url"]
        if not confine.is_web_page(url):
            hint = "Go to a web page first, or give the guest its own `tab`."
            raise confine.refuse(f"The tab shows {url[:200]}, and guests may see only web pages.", hint)


def _fields(request: bytes) -> dict[str, Any]:
    try:
        fields = msgspec.json.decode(request.strip() or b"{}", type=dict[str, Any] | None)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as exc:
        raise Error("invalid_argument", f"The request must be a JSON object: {jsonio.fault_of(exc)}.") from None
    return {name: value for name, value in (fields or {}).items() if value is not None}
