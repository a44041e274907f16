"""The loop: ask the model, carry out its step, tell it what happened."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from bh.agent import prompt, tools
from bh.agent.hands import Hands
from bh.agent.history import History
from bh.agent.loops import Loops
from bh.agent.notes import Notes, Reflection, line
from bh.model.messages import Reply, ToolCall, ToolResult, User
from bh.model.models import Model
from bh.secrets import Secrets
from bh_client.errors import Error
from bh_daemon import masking

_BAD_REPLIES = 3  # in a row are fed back; one more ends the run
# Nothing that a model could do would help.
_FATAL = ("browser_not_found", "browser_disconnected", "approval_pending", "approval_denied", "cancelled")


@dataclass(frozen=True)
class Ending:
    status: Literal["done", "failed", "max_steps", "loop"]
    result: str
    data: Any = None


@dataclass
class Step:
    results: list[ToolResult] = field(default_factory=list)
    actions: list[tuple[str, Any]] = field(default_factory=list)  # those that were well formed
    sights: list[str] = field(default_factory=list)
    error: str | None = None
    dropping: str | None = None  # why the rest of its actions will not run
    ending: Ending | None = None


class Run:
    def __init__(
        self,
        model: Model,
        hands: Hands,
        hidden: Secrets,
        offer: tools.Offer,
        *,
        max_steps: int,
        picture_size: int | None,
        deadline: float,
        show: Callable[[str], None],
    ) -> None:
        self.steps = 0
        self.downloads: list[str] = []
        self._model = model
        self._hands = hands
        self._secrets = hidden
        self._max_steps = max_steps
        self._picture_size = picture_size
        self._deadline = deadline
        self._show = show
        self._offer = offer
        self._notes = Notes()
        self._loops = Loops()
        self._unsure = False  # the last action failed, or the page was still busy after it

    def to_the_end(self, briefing: str, url: str | None) -> Ending:
        page = self._quoted(prompt.effects_text(self._hands.open(url)))
        self._notes.visited(self._secrets.hide(self._hands.url))
        history, bad_replies = History(self._turn([briefing, page], [])), 0
        while True:
            reply = self._ask(history)
            step = self._take(reply)
            if step.ending:
                return step.ending
            if step.actions:
                bad_replies, answer = 0, self._turn(self._remarks(step), step.results)
                verdict = self._loops.after_step(step.actions, [*step.sights, answer.jpeg or ""])
                if verdict and verdict.ends:
                    return self._unfinished("loop", verdict.text)
                if self.steps >= self._max_steps:
                    return self._unfinished("max_steps", f"The task was not done in {self.steps} steps.")
                answer = User(f"{answer.text}\n{verdict.text}", answer.results, answer.jpeg) if verdict else answer
            elif (bad_replies := bad_replies + 1) > _BAD_REPLIES:
                why = f" The last: {step.error}" if step.error else reply.text and f" It said: {line(reply.text)}"
                return self._unfinished("failed", f"The model gave {bad_replies} replies in a row with no action.{why}")
            else:
                answer = User(prompt.CUT_OFF if reply.cut_off else prompt.ASK_FOR_ACTION, step.results)
            history.add(reply, answer)
            if history.full:
                history.compact(f"{briefing}\n{prompt.summary(self._notes, self._secrets)}", self._page_now())

    def _unfinished(self, status: Literal["failed", "max_steps", "loop"], why: str) -> Ending:
        memory = self._notes.memory and f" The model's notes: {self._notes.memory}"
        return Ending(status, why + memory)

    def _ask(self, history: History) -> Reply:
        model, usual = self._model, self._model.timeout
        left = self._deadline - time.monotonic()
        model.timeout = min(usual, left)
        try:
            if left > 0:
                return model.ask(prompt.SYSTEM, history.messages, self._offer.tools)
        except Error as error:
            if error.code != "model_timeout" or usual < left:
                raise
        finally:
            model.timeout = usual
        raise Error("wait_timeout", "The run's time ran out.", "Raise `timeout`.")

    def _take(self, reply: Reply) -> Step:
        step = Step()
        for call in reply.calls:
            try:
                text, failed = self._answer(call, step), False
            except Error as error:
                if error.code in _FATAL or (error.code == "tab_gone" and not self._hands.tab):
                    raise
                text, failed = self._quoted(prompt.error_text(error)), True
                if call.name != tools.REFLECT.name:
                    step.error = self._secrets.hide(f"{call.name}: {error.message}")
                    step.dropping = "an earlier action failed"
                    step.sights.append(text)
                    self._unsure |= call.name != tools.DONE.name
                self._say(f"  {error.code}: {error.message}")
            step.results.append(ToolResult(call.id, text, failed))
        return step

    def _answer(self, call: ToolCall, step: Step) -> str:
        if call.name != tools.REFLECT.name and step.dropping:
            return f"Not run: {step.dropping}."
        if call.arguments is None:
            raise Error("invalid_argument", "The arguments were not a JSON object.", "Keep to the tool's schema.")
        if call.name == tools.REFLECT.name:
            self._notes.reflect(tools.parse(call.name, call.arguments, Reflection))
            return self._notes.plan_text() or "Noted."
        if call.name == tools.DONE.name:
            return self._finish(tools.parse(call.name, call.arguments, tools.Done), step)
        op, fields = self._offer.check(call.name, call.arguments)
        self._count(step, call.name, call.arguments)
        self._unsure = False
        try:
            result = self._hands.do(op, fields)
        except Error as error:
            if error.code != "tab_gone":
                raise
            raise Error("element_not_found", prompt.effects_text(self._hands.fall_back()), "It was not done.") from None
        shows_page = op.acts or (isinstance(result, dict) and "view" in result)
        text = self._effects(result, step) if shows_page else prompt.plain(result)
        step.sights.append(text)
        if len(step.actions) == prompt.MAX_ACTIONS:
            step.dropping = step.dropping or f"a step has {prompt.MAX_ACTIONS} actions at most"
        return self._quoted(text)

    def _count(self, step: Step, name: str, arguments: dict[str, Any]) -> None:
        if not step.actions:
            self.steps += 1
            self._say(f"step {self.steps}: {self._notes.goal if self._notes.reflected else ''}")
        step.actions.append((name, arguments))
        self._say(f"  {name} {prompt.plain(arguments)}")

    def _effects(self, effects: dict[str, Any], step: Step) -> str:
        saved = [effects.get("path"), *(download.get("path") for download in effects.get("downloads", ()))]
        self.downloads += [path for path in dict.fromkeys(saved) if path and path not in self.downloads]
        if effects.get("closed"):
            effects = self._hands.fall_back() | {"navigated": True}
        if effects.get("navigated"):
            step.dropping = "the page has changed, so look at it first"
            self._notes.visited(self._secrets.hide(effects["url"]))
        self._unsure = effects.get("settled") is False
        return prompt.effects_text(effects)

    def _finish(self, done: tools.Done, step: Step) -> str:
        if step.actions:
            return "Not run: first read what this step's actions did. Then call `done` with no other action."
        self._count(step, "done", {"success": done.success})
        step.dropping = "`done` came before it"
        if done.success and self._unsure:
            self._unsure, self.steps = False, self.steps - 1  # the check is ours, so it costs no step
            return f"Not yet: the last action failed or left the page busy. Check it as it is now.\n{self._page_now()}"
        step.ending = Ending("done" if done.success else "failed", done.result, done.data)
        return "Done."

    def _remarks(self, step: Step) -> list[str]:
        remarks = {
            f"That was step {self.steps} of {self._max_steps}.": True,
            prompt.ASK_FOR_REFLECTION: not self._notes.reflected,
            prompt.ASK_FOR_PLAN: self._notes.end_step(step.error),
            prompt.LAST_STEP: self.steps == self._max_steps - 1,
        }
        return [remark for remark, due in remarks.items() if due]

    def _turn(self, lines: list[str], results: list[ToolResult]) -> User:
        jpeg = None
        try:
            jpeg = self._picture_size and self._hands.picture(self._picture_size)
        except Error as error:
            lines = [*lines, f"No screenshot: {self._quoted(error.message)}"]
        return User("\n".join(lines), results, jpeg or None)

    def _page_now(self) -> str:
        try:
            return self._quoted(prompt.effects_text(self._hands.look()))
        except Error as error:
            return self._quoted(prompt.error_text(error))

    def _quoted(self, text: str) -> str:
        return prompt.quoted(text, self._secrets)

    def _say(self, text: str) -> None:
        shown = line(masking.mask(self._secrets.hide(text)))
        self._show(" " * 2 * text.startswith(" ") + "".join(c if c.isprintable() else "�" for c in shown))
