"""The tab that the user is in. Chrome raises any tab that a click opens, so we put the user's back."""

from contextlib import suppress

import trio

from bh_client.errors import Error
from bh_daemon.browser.tab import Tab
from bh_daemon.browser.targets import about_tab
from bh_daemon.cdp.connection import Connection, Json, Reply, gather

_AFTERMATH_SECONDS = 2  # a tab that opens this soon after an action began is that action's
_RAISED_WITHIN_SECONDS = 2


def ask_tab_strip(connection: Connection) -> Reply:
    """Target order says nothing of which tab a window shows; the tab strip's own targets do."""
    return connection.post("Target.getTargets", {"filter": [{"type": "tab"}]})


def in_front(strip: Json) -> dict[str, str]:
    """The URLs of the tabs that windows show, by their ids in the strip."""
    infos = strip["targetInfos"]
    return {info["targetId"]: info["url"] for info in infos if info.get("embedderData", {}).get("tabActive")}


class Focus:
    def __init__(self, connection: Connection, nursery: trio.Nursery) -> None:
        self._connection = connection
        self._nursery = nursery
        self._noted: tuple[Reply, float] | None = None
        self._restoring = False

    def note(self) -> None:
        """Before an action. Nobody waits for the answer unless a tab opens."""
        if not self._restoring:  # or we would take the intruder for the user's tab
            self._noted = ask_tab_strip(self._connection), trio.current_time()

    async def give_to(self, target_id: str) -> None:
        """Raise a tab for the user. Those that it then opens are the user's doing."""
        self._noted = None
        await about_tab(self._connection, "Target.activateTarget", target_id)

    def popup_opened(self, opener: Tab) -> None:
        if self._noted and self._noted[0].result and opener.last_action:
            strip, when = self._noted[0].result, self._noted[1]
            if opener.lock.locked() or trio.current_time() - when < _AFTERMATH_SECONDS:
                self._nursery.start_soon(self._restore, opener.id, list(in_front(strip)))

    async def _restore(self, opener: str, before: list[str]) -> None:
        self._restoring = True
        with suppress(Error), trio.move_on_after(_RAISED_WITHIN_SECONDS):  # a tab may close meanwhile
            asked = [self._connection.post("Browser.getWindowForTarget", {"targetId": id}) for id in (opener, *before)]
            ours, *theirs = [window["windowId"] for window in await gather(asked)]
            while in_front(await ask_tab_strip(self._connection)).keys() <= set(before):
                await trio.sleep(0.005)  # no event tells of it
            if self._noted and ours in theirs:
                await self._connection.post("Target.activateTarget", {"targetId": before[theirs.index(ours)]})
        self._restoring = False
