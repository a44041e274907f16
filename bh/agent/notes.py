"""What the model says of its own work: its plan, memory and goals. They outlast the steps that are compacted."""

from collections import deque
from typing import Annotated, Literal

import msgspec

_FAILURES_BEFORE_REPLAN = 3
_MAX_MEMORY = 6000
_MAX_LINE = 200
_MAX_PLAN_ITEMS = 30

State = Literal["pending", "current", "done", "skipped"]


class Reflection(msgspec.Struct, forbid_unknown_fields=True):
    last_goal: Literal["success", "failure", "unknown"]
    next_goal: str
    memory: Annotated[str, msgspec.Meta(max_length=_MAX_MEMORY)] | None = None
    plan: Annotated[list[str], msgspec.Meta(max_length=_MAX_PLAN_ITEMS)] = []
    plan_item: Annotated[int, msgspec.Meta(ge=0)] = 0


def line(text: str) -> str:
    text = " ".join(text[: 2 * _MAX_LINE].split())
    return text if len(text) <= _MAX_LINE else text[:_MAX_LINE] + "…"


class Notes:
    def __init__(self) -> None:
        self.memory = ""
        self.goal = ""
        self.reflected = False  # since the last action
        self.plan: list[tuple[str, State]] = []
        self.goals_met: deque[str] = deque(maxlen=30)
        self.errors: deque[str] = deque(maxlen=10)
        self.urls: deque[str] = deque(maxlen=30)
        self._failed: list[bool] = []  # for each step since the plan was made or a new one asked for

    def reflect(self, said: Reflection) -> None:
        if self._failed and said.last_goal == "failure":
            self._failed[-1] = True
        # An action that failed outweighs the model's opinion.
        met = said.last_goal == "success" and bool(self.goal) and not (self.reflected or any(self._failed[-1:]))
        self.reflected = True
        if met:
            self.goals_met.append(self.goal)
        self.goal = line(said.next_goal)
        self.memory = self.memory if said.memory is None else said.memory
        items = [line(item) for item in said.plan]
        if items and items != [item for item, _ in self.plan]:
            self.plan, self._failed = [(item, "pending") for item in items], []
            self._work_on(max(said.plan_item - 1, 0), left_as="done")
        elif said.plan_item:
            self._work_on(said.plan_item - 1, left_as="done" if met else "skipped")
        elif met and (current := self._current()) is not None:
            self._work_on(current + 1, left_as="done")

    def _current(self) -> int | None:
        return next((index for index, (_, state) in enumerate(self.plan) if state == "current"), None)

    def _work_on(self, chosen: int, left_as: State) -> None:
        for index, (item, state) in enumerate(self.plan):
            if index == chosen:
                state = "current"
            elif state == "current":
                state = left_as if index < chosen else "pending"
            elif state == "pending" and index < chosen:
                state = "skipped"
            self.plan[index] = (item, state)

    def visited(self, url: str) -> None:
        if (url := line(url)) not in self.urls:
            self.urls.append(url)

    def end_step(self, error: str | None) -> bool:
        """Whether it is time to ask for a new plan."""
        self.reflected = False
        if error:
            self.errors.append(line(error))
        # A step with no error is judged only by the next one.
        judged = [*self._failed, True] if error else self._failed
        stuck = judged[-_FAILURES_BEFORE_REPLAN:] == [True] * _FAILURES_BEFORE_REPLAN
        self._failed = [*([] if stuck else self._failed[-_FAILURES_BEFORE_REPLAN:]), bool(error)]
        return stuck

    def plan_text(self) -> str:
        return "\n".join(f"{number}. [{state}] {item}" for number, (item, state) in enumerate(self.plan, 1))
