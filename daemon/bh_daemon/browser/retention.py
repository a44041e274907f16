"""One budget for the logs of many tabs, so that the daemon's memory does not grow with their number."""

import math
from collections.abc import Iterable
from typing import Protocol

from bh_daemon.browser.tab import Tab

_FAVOURED_TABS = 4  # those used last, which only their logs' own caps limit
_SHARED_BYTES = 8 << 20


class Log(Protocol):
    @property
    def size(self) -> int:
        """About how many bytes of memory it takes."""

    def shrink(self, size: int, before: float) -> None:
        """Come down to `size`, as far as dropping what is older than the mark `before` allows."""


def share_out(tabs: Iterable[Tab]) -> None:
    """Each log gets an equal share, and what a small one leaves goes to the larger."""
    by_use = sorted(tabs, key=lambda tab: tab.last_used)
    logs = {log: _needed_from(tab) for tab in by_use for log in _logs(tab)}
    for tab in by_use[-_FAVOURED_TABS:]:
        for log in _logs(tab):
            logs.pop(log, None)  # a popup has its opener's journal
    left = _SHARED_BYTES
    for done, log in enumerate(sorted(logs, key=lambda log: log.size)):
        share = left // (len(logs) - done)
        if log.size > share:
            log.shrink(share, logs[log])
        left -= min(log.size, share)


def size_of(tabs: Iterable[Tab]) -> int:
    return sum(log.size for log in {*_logs(tab) for tab in tabs})


def _logs(tab: Tab) -> tuple[Log, ...]:
    return tab.events, tab.traffic, tab.journal


def _needed_from(tab: Tab) -> float:
    """Effects and waits look back as far as a caller's last action."""
    return min(tab.last_action.values(), default=0) if tab.awake or tab.watchers else math.inf
