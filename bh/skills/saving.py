"""`save-skill`: from a tab's journal to the fastest skill that is seen to give the recorded result."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import msgspec
from msgspec.structs import replace

from bh.agent import models
from bh.agent.secrets import placeholder
from bh.api import Client
from bh.local import Caller
from bh.skills import choosing, discover, journal, matching, running
from bh.skills.drafting import Draft, draft
from bh.skills.journal import Entry, Exchange, Journal
from bh.skills.page import Page
from bh.skills.repair import Repairer
from bh.skills.replay import Replay
from bh.skills.session import Session
from bh.skills.steps import describe, names_used
from bh_client import codec
from bh_client.errors import Error
from bh_daemon.skills import extract, store
from bh_daemon.skills.answers import page_of
from bh_daemon.skills.format import Request, Skill, Strategy
from bh_daemon.skills.template import names_in

_WATCH_SECONDS = 30
_QUIET_SECONDS = 4
_UNPROVEN = (
    "It sends something to the site, so it was not run again: its first run proves it. "
    "If it only reads, as a search may, save it again with --verify and --expect."
)
_FAILED_RUN = ("skill_step_failed", "login_required", "http_error")


@dataclass
class Order:
    """The fields of `save-skill`."""

    name: str
    params: dict[str, str]
    secrets: dict[str, str]
    expect: Any
    description: str
    verify: bool
    strategy: Strategy | None
    first_step: int | None
    skip: list[int]
    model: str | None
    repair: bool = True  # whether a model may be asked to


def save(caller: Caller, order: Order) -> dict[str, Any]:
    path = store.path_of(order.name)
    with Client(caller.daemon_name, tab=caller.tab) as client:
        recorded, page = journal.read(client), Page(client)
        choosing.tidy(recorded)
        entries = choosing.choose(recorded, order.params | order.secrets, order.first_step, order.skip)
        _learn_unasked_writes(caller, recorded, entries)
        _start_behind_login(caller, entries)
        made = draft(recorded, entries, order.params, order.secrets, order.expect, page)
        made.skill.description = made.hide(order.description)
        _check_holds_no_secret(made.skill, made)
        proof = _Proof(caller, order, made, recorded, entries, page)
        may_run = order.verify or not made.skill.changes
        skill, result = (proof.by_request() or proof.by_steps()) if may_run else (proof.without_running(), None)
        skill.proven = may_run
        _check_holds_no_secret(skill, made)
        replaced = {"replaced": True} if path.exists() else {}
        store.save(order.name, skill)
        has_cookies = skill.request and skill.strategy == "public" and page.has_cookies(entries[-1].url)
        client.call("journal", whole=False, saved=True)
    saved = store.summary(order.name, skill) | {"path": str(path)} | replaced
    if has_cookies and order.strategy is None:
        saved["note"] = "It sends no cookies. If a login changes what it finds, save it with `--strategy cookie`."
    if skill.request:
        saved["request"] = f"{skill.request.method} {skill.request.url}"
    else:
        saved["steps"] = [describe(step) for step in skill.steps]
    if may_run:
        return saved | store.sample(made.hide(result))
    return saved | {"note": _UNPROVEN}


def _learn_unasked_writes(caller: Caller, recorded: Journal, entries: list[Entry]) -> None:
    """A step that fetched data and also wrote may only have been reading: see what its page sends when left alone."""
    for entry in entries:
        doubtful = {one.silent_write for one in recorded.tasks_of(entry)}
        if not doubtful or None in doubtful or not any(one.body and not one.writes for one in entry.exchanges):
            continue
        deadline = time.monotonic() + _WATCH_SECONDS
        with Session(caller.daemon_name, {}, set(), deadline, isolated=recorded.isolated) as session, suppress(Error):
            session.act("goto", url=entry.page)
            revision = -1
            while not doubtful <= recorded.unasked and time.monotonic() < deadline:
                seen = journal.read(session.client, whole=False, newer_than=revision, timeout=_QUIET_SECONDS)
                recorded.unasked |= {one.silent_write for one in seen.exchanges if one.done}
                revision = seen.revision


def _start_behind_login(caller: Caller, entries: list[Entry]) -> None:
    """A login page may show its form to anyone, so start at a page that leads there only when it must."""
    login = list(takewhile(lambda entry: entry.login, entries[1:]))
    if not login or page_of(entries[0].fields["url"]) != page_of(login[0].page):
        return
    after = entries[len(login) + 1 :]
    behind = after[0].fields["url"] if after and after[0].op == "goto" else login[-1].url
    deadline = time.monotonic() + _WATCH_SECONDS
    with Session(caller.daemon_name, {}, set(), deadline, isolated=True) as stranger, suppress(Error):
        if page_of(stranger.act("goto", url=behind)["url"]) == page_of(login[0].page):
            entries[0].fields["url"] = behind


def _check_holds_no_secret(skill: Skill, made: Draft) -> None:
    text = str(made.hide(msgspec.to_builtins([skill.request, skill.steps, skill.result])))
    for name in made.marker.secrets:
        value = made.values[name]
        if not value.isalpha() and len(value) > 5 and placeholder(name) in text:
            problem = f"The secret {name} would be stored: a step holds it where no argument can go."
            raise Error("skill_not_saved", problem, "Type it with `fill-input`, or leave that step out with --skip.")


@dataclass
class _Proof:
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
        hint = "Give `expect` as the page shows it, or end the task with a `table`, `read` or `js` that gives it."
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
        stranger = not (login or request.tokens or (exchange.writes and self.page.has_cookies(exchange.url)))
        ways: list[tuple[Strategy, Request]] = [("public", bare)] if stranger or chosen == "public" else []
        if chosen != "public":
            ways += [
                ("cookie", sent) for sent in ([request] if exchange.writes or bare == request else [bare, request])
            ]
        for strategy, sent in ways:
            steps = login if strategy == "cookie" else []
            used = names_in(msgspec.to_builtins(sent)).union(*map(names_used, steps))
            params = {name: param for name, param in ui.params.items() if name in used}
            yield replace(
                ui, strategy=strategy, request=sent, steps=steps, result=None, params=params, changes=exchange.writes
            )

    def by_steps(self) -> tuple[Skill, Any]:
        made, skill = self.made, self.made.skill
        repairer = (
            Repairer(self.order.model) if self.order.repair and (self.order.model or models.available()) else None
        )
        if made.wanted is not None and skill.result is None and repairer is None:
            raise self._unreadable()
        with self._session() as session:
            replay = Replay(session, skill, repairer.find_target if repairer else None)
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
