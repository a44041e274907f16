"""`save-skill`: from a tab's journal to the fastest skill that is seen to give the recorded result."""

import time
from contextlib import suppress
from itertools import takewhile
from typing import Any

import msgspec

from bh.api import Client
from bh.local import Caller
from bh.secrets import placeholder
from bh.skills import choosing, journal
from bh.skills.drafting import Draft, draft
from bh.skills.journal import Entry, Journal
from bh.skills.order import Order
from bh.skills.page import Page
from bh.skills.proof import Proof
from bh.skills.session import Session
from bh_client.errors import Error
from bh_daemon.skills import store
from bh_daemon.skills.answers import page_of
from bh_daemon.skills.format import Skill

_WATCH_SECONDS = 30
_QUIET_SECONDS = 4
_UNPROVEN = (
    "It sends something to the site, so it was not run again: its first run proves it. "
    "If it only reads, as a search may, save it again with --verify and --expect."
)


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
        proof = Proof(caller, order, made, recorded, entries, page)
        may_run = order.verify or not made.skill.changes
        skill, result = (proof.by_request() or proof.by_steps()) if may_run else (proof.without_running(), None)
        skill.proven = may_run
        _check_holds_no_secret(skill, made)
        replaced = {"replaced": True} if path.exists() else {}
        store.save(order.name, skill)
        client.call("journal", whole=False, saved=True)
    saved = store.summary(order.name, skill) | {"path": str(path)} | replaced
    if skill.request:
        saved["request"] = f"{skill.request.method} {skill.request.url}"
    else:
        saved["steps"] = made.listing(skill.steps)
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
        landed = stranger.act("goto", url=behind)["url"]
        if landed != behind and page_of(landed) == page_of(login[0].page):
            entries[0].fields["url"] = behind


def _check_holds_no_secret(skill: Skill, made: Draft) -> None:
    text = str(made.hide(msgspec.to_builtins([skill.request, skill.steps, skill.result])))
    for name in made.marker.secrets:
        value = made.values[name]
        if not value.isalpha() and len(value) > 5 and placeholder(name) in text:
            problem = f"The secret {name} would be stored: a step holds it where no argument can go."
            raise Error("skill_not_saved", problem, "Type it with `fill-input`, or leave that step out with --skip.")
