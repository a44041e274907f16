"""Running a drafted skill again, to find its fastest form that gives the recorded result."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from bh.local import Caller
from bh.model import models
from bh.skills import choosing, discover, matching, running
from bh.skills.drafting import Draft
from bh.skills.journal import Entry, Exchange, Journal
from bh.skills.order import Order
from bh.skills.page import Page
from bh.skills.repair import Repairer
from bh.skills.replay import Replay
from bh.skills.session import Session
from bh.skills.steps import names_used
from bh_client import codec
from bh_client.errors import Error
from bh_daemon.skills import extract
from bh_daemon.skills.format import Request, Skill, Strategy
from bh_daemon.skills.template import names_in

_FAILED_RUN = ("skill_step_failed", "login_required", "http_error")


@dataclass
class Proof:
    caller: Caller
    order: Order
    made: Draft
    recorded: Journal
    entries: list[Entry]
    page: Page

    def __post_init__(self) -> None:
        self._deadline = time.monotonic() + self.caller.timeout

    def _session(self) -> Session:
        made, name = self.made, self.caller.daemon_name
        # Steps from a tab with its own cookie jar must not log the user's profile in or out.
        return Session(name, made.values, made.marker.secrets, self._deadline, isolated=self.recorded.isolated)

    def _refusal(self, problem: str, hint: str | None = None) -> Error:
        steps = choosing.listing(self.entries)
        return Error("skill_not_saved", self.made.hide(problem), hint, steps=steps)

    def _unreadable(self) -> Error:
        hint = "Give `expect` as the page shows it, or end the task with a `table` or a `js` that gives it."
        return self._refusal("The expected data is in no request, table or list of the page.", hint)

    def without_running(self) -> Skill:
        if self.order.strategy not in (None, "ui"):
            raise self._refusal("A request that changes the site is tried only with --verify.", "Add --verify.")
        if self.made.wanted is not None and self.made.skill.result is None:
            raise self._unreadable()
        return self.made.skill

    def by_request(self) -> tuple[Skill, Any] | None:
        made, chosen = self.made, self.order.strategy
        needed = {name for name, param in made.skill.params.items() if not param.login}
        only_acts = made.skill.result is None and made.wanted is None
        found = discover.candidates(self.recorded, self.entries, made.marker, needed, made.wanted, self.page)
        why = "No request of the page gives this data from these arguments."
        for exchange, request, expected in () if chosen == "ui" or only_acts else found:
            for skill in self._variants(exchange, request):
                try:
                    with self._session() as session:
                        result = running.run(session, skill if self.recorded.isolated else replace(skill, steps=[]))[0]
                    if matching.same(expected, result):
                        return skill, result
                    why, was_refused = f"{request.method} {exchange.path} gave other data on its own.", False
                except Error as error:
                    why, was_refused = error.message, error.code == "login_required"
                if exchange.writes and not was_refused:
                    raise self._refusal(why, "It was sent once more. To keep the steps instead, add `--strategy ui`.")
        if chosen not in (None, "ui"):
            raise self._refusal(why, "Leave out `strategy` to keep the steps.")
        return None

    def _variants(self, exchange: Exchange, request: Request) -> Iterator[Skill]:
        """Cheapest first: with no browser, with its cookies, and with the tokens of a loaded page."""
        ui, chosen = self.made.skill, self.order.strategy
        login = ui.steps[: max((index + 1 for index, step in enumerate(ui.steps) if step.login), default=0)]
        bare = discover.without_tokens(request)
        # What a stranger is given for the example may be less than the user is given for another argument.
        known = self.page.cookies if exchange.writes else self.page.may_be_logged_in
        stranger = not (login or request.tokens or known(exchange.url))
        ways: list[tuple[Strategy, Request]] = [("public", bare)] if stranger or chosen == "public" else []
        if chosen != "public":
            # With no cookie for it, a token that is not against forgery is all that says who the user is.
            dropped = request.headers.keys() - bare.headers.keys()
            is_login = any("srf" not in name.lower() for name in dropped) and not known(exchange.url)
            tries = [request] if exchange.writes or is_login or bare == request else [bare, request]
            ways += [("cookie", sent) for sent in tries]
        plain = replace(ui, result=None, changes=exchange.writes)
        for strategy, sent in ways:
            steps = login if strategy == "cookie" else []
            used = names_in(msgspec.to_builtins(sent)).union(*map(names_used, steps))
            params = {name: param for name, param in ui.params.items() if name in used}
            yield replace(plain, strategy=strategy, request=sent, steps=steps, params=params)

    def by_steps(self) -> tuple[Skill, Any]:
        made, skill = self.made, self.made.skill
        may_repair = self.order.repair and (self.order.model or models.available())
        repairer = Repairer(self.order.model) if may_repair else None
        if made.wanted is not None and skill.result is None and repairer is None:
            raise self._unreadable()
        with self._session() as session:
            replay = Replay(session, skill, repairer.find_target if repairer else None, made.numbers)
            try:
                result = replay.run()
                if (fault := self._fault(result)) is None:
                    return replace(skill, steps=replay.steps), result
                if repairer is None or made.wanted is None:
                    raise fault
                reader, result = repairer.write_reader(replay, made.wanted, fault)
            except Error as error:
                if error.code not in (*_FAILED_RUN, "skill_not_saved"):
                    raise
                raise self._refusal(f"Run again, it failed. {error.message}") from None
        kept = replay.steps[:-1] if replay.steps[-1].op in ("table", "read", "records") else replay.steps
        return replace(skill, steps=[*kept, reader], result=""), result

    def _fault(self, result: Any) -> Error | None:
        made, skill = self.made, self.made.skill
        if skill.result is None:
            return None if made.wanted is None else self._unreadable()
        if self.order.expect is not None:
            lacking = matching.missing(made.wanted, result)
            return self._refusal(f"Its result lacks {lacking[0][:200]!r}.") if lacking else None
        before = extract.apply(skill.result, made.seen, made.values)
        # What a change gives is seldom the same twice.
        if skill.changes or matching.same(before, result):
            return None
        now, then = (codec.dumps(made.hide(data)).decode()[:300] for data in (result, before))
        return self._refusal(f"It gave {now}, and not {then}.")
