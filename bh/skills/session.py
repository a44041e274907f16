"""One run of a skill: its arguments, its deadline, and the tabs that it opens and closes again."""

import os
import time
from contextlib import suppress
from typing import Any, Self

import msgspec

from bh.api import Client
from bh_client.errors import Error
from bh_daemon.skills.format import Request
lazy from bh.secrets import Secrets

STEP_SECONDS = 15.0  # for a target to show up, or a request to be answered
_SLOW = {"goto": 30.0, "skill-request": 30.0, "download": 120.0, "wait": 3600.0}


class Session:
    """Works in a new tab, unless it is given one, which it then leaves open. No error leaves it with a secret."""

    def __init__(
        self,
        daemon_name: str,
        args: dict[str, str],
        secrets: set[str],
        deadline: float,
        *,
        tab: str | None = None,
        isolated: bool = False,
    ) -> None:
        self.args = dict(args)
        self.secrets = set(secrets)
        self.client = Client(daemon_name, tab=tab or f"skill-{os.urandom(4).hex()}")
        self.tabs: list[str] = []  # the first, then those that its steps opened
        self._deadline = deadline
        self.borrowed = tab is not None
        self._isolated = isolated

    @property
    def seconds_left(self) -> float:
        """Always a little, so that the error names the step that ran out of time."""
        return max(self._deadline - time.monotonic(), 0.05)

    def call(self, op: str, /, **fields: Any) -> Any:
        patience = fields.get("timeout", _SLOW.get(op, STEP_SECONDS))
        return self.client.call(op, **fields | {"timeout": min(self.seconds_left, patience)})

    def _open_tab(self) -> None:
        if not self.tabs:
            call = self.client.call
            tab = call("current-tab") if self.borrowed else call("new-tab", isolated=self._isolated, settle=False)
            self.tabs.append(tab["target_id"])

    def act(self, op: str, /, **fields: Any) -> Any:
        """A call on the tab."""
        self._open_tab()
        return self.call(op, **fields)

    def send(self, request: Request, logged_in: bool) -> Any:
        if logged_in and self._isolated:  # or it would have the profile's cookies
            self._open_tab()
        return self.call("skill-request", request=msgspec.to_builtins(request), args=self.args, logged_in=logged_in)

    def hide(self, data: Any) -> Any:
        return Secrets({name: value for name in self.secrets if (value := self.args.get(name, "")).strip()}).hide(data)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: object, __: object) -> None:
        for target_id in () if self.borrowed else reversed(self.tabs):
            with suppress(Error):
                self.client.call("close-tab", target_id=target_id, timeout=5)
        self.client.close()
        if isinstance(error, Error):
            error.message, error.details = self.hide(error.message), self.hide(error.details)
            error.args = (error.code, error.message)
