"""`operate --save-as`: making a skill of a run that succeeded."""

import time
from dataclasses import dataclass
from typing import Any

from bh.api import Client
from bh.local import Caller
from bh.skills import choosing, journal
from bh.skills.order import Order
from bh.skills.saving import save
from bh_client.errors import Error
from bh_daemon.ops.registry import Common
from bh_daemon.skills import arguments, store

_PROOF_SECONDS = 300
_MAX_DESCRIPTION = 500


@dataclass
class Keeper:
    name: str
    task: str
    params: dict[str, str]
    secrets: dict[str, str]
    verify: bool
    model: str | None
    confined: bool  # a repair could run the model's JavaScript, which no list of domains binds

    def __post_init__(self) -> None:
        """What `save-skill` would refuse is refused before any token is spent."""
        store.path_of(self.name)
        self.params, self.secrets = arguments.examples(self.params), arguments.examples(self.secrets)

    def keep(self, daemon_name: str, tab: str, data: Any, deadline: float) -> dict[str, Any]:
        caller = Caller(Common(daemon_name, tab=tab), min(_PROOF_SECONDS, max(deadline - time.monotonic(), 0.05)))
        try:
            order = Order(
                name=self.name,
                params=self.params,
                secrets=self.secrets,
                expect=None if data in ("", [], {}) else data,
                description=self.task if len(self.task) <= _MAX_DESCRIPTION else f"{self.task[:_MAX_DESCRIPTION]}…",
                verify=self.verify,
                strategy=None,
                first_step=1 if _changed_the_site(caller) else None,
                skip=[],
                model=self.model,
                repair=not self.confined,
            )
            return save(caller, order)
        except Error as error:
            problem, advice, recorded = error.message, f" {error.hint}", error.details.get("steps")
        except OSError as exc:
            problem, advice, recorded = str(exc), "", None
        hint = f"Do not repeat the task: `bh save-skill {self.name} --tab {tab}` tries again from its steps.{advice}"
        details = {"recorded": recorded} if recorded else {}
        raise Error("skill_not_saved", f"The task was done, but the skill was not saved. {problem}", hint, **details)


def _changed_the_site(caller: Caller) -> bool:
    """Then no step is left out as mere looking around, since no proof would show that it was needed."""
    with Client(caller.daemon_name, tab=caller.tab) as client:
        recorded = journal.read(client)
    choosing.tidy(recorded)
    return any(map(recorded.tasks_of, recorded.entries))
