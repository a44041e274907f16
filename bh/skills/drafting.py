"""The skill that repeats a run's steps, before anything is proved."""

from dataclasses import dataclass
from typing import Any

from bh.secrets import Secrets
from bh.skills import matching
from bh.skills.choosing import listing
from bh.skills.journal import Entry, Journal
from bh.skills.marking import Marker
from bh.skills.page import Page
from bh.skills.steps import describe, names_used, step_of, steps_of, unnamed_secrets
from bh_client.errors import Error
from bh_daemon import masking
from bh_daemon.skills import arguments
from bh_daemon.skills.format import FORMAT, Param, Rule, Skill, Step


@dataclass
class Draft:
    skill: Skill
    numbers: list[int]  # each step's in the journal, as `--skip` takes it; 0 for one that was added
    values: dict[str, str]  # every argument as it was recorded
    marker: Marker  # for all but the login
    wanted: Any  # the data that the run is known to be for; None if that is left to be guessed
    seen: Any  # what the last step gave

    def hide(self, data: Any) -> Any:
        return Secrets({name: self.values[name] for name in self.marker.secrets}).hide(data)

    def listing(self, steps: list[Step]) -> list[str]:
        """The steps as they were saved: a repair may have added a last one, or put another in its place."""
        drafted = {(index, step.op): self.numbers[index] for index, step in enumerate(self.skill.steps)}
        return [f"{drafted.get((index, step.op)) or '-'} {describe(step)}" for index, step in enumerate(steps)]


def draft(
    journal: Journal, entries: list[Entry], params: dict[str, str], secrets: dict[str, str], expect: Any, page: Page
) -> Draft:
    secrets = secrets | unnamed_secrets(entries, params | secrets, arguments.RESERVED)
    values = params | secrets
    typed = [(text, field.secret, entry.login) for entry in entries for field, text in entry.typed]
    hidden = {*secrets.values(), *(text for text, secret, _ in typed if secret)}
    secret = {name for name, value in values.items() if value in hidden or masking.is_secret(name)}
    # A user called `admin` is not the admin in each URL.
    login_only = {text for text, _, login in typed if login} - {text for text, _, login in typed if not login}
    marker = Marker({name: value for name, value in values.items() if value not in login_only}, secret)

    last = entries[-1] if entries[-1].op in ("js", "table", "read") else None
    seen = None if last is None else journal.result if last.op == "js" else page.read_again(last)
    wanted = seen if expect is None else expect
    numbered = steps_of(entries, journal, marker, Marker(values, secret))
    changes = any(map(journal.changes, entries))
    result: Rule | str | None = None
    if last and step_of(last, journal, marker) and seen is not None:
        result = "" if expect is None or isinstance(seen, str) else matching.rule_for(expect, seen)
        result = None if matching.missing(wanted, seen) else result
    if result is None and (wanted is not None or not (changes or numbered[-1][1].op == "download")):
        if numbered[-1][1].op in ("table", "read"):
            numbered.pop()
        if reader := page.reader(wanted, marker):
            step, result, seen = reader
            numbered.append((0, step))
    numbers, steps = [number for number, _ in numbered], [step for _, step in numbered]

    in_task = {*names_used(step) for step in steps if not step.login}
    used = in_task | {*names_used(step) for step in steps}
    for name in params.keys() - used:
        twins = [other for other in used if values.get(other) == params[name]]
        problem = f"The example of {name} was not typed, picked or visited in these steps."
        problem = f"{name} and {twins[0]} have the same example, so they cannot be told apart." if twins else problem
        hint = "Give each value exactly as it was used, or do the task again with another."
        raise Error("invalid_argument", problem, hint, steps=listing(entries))
    for name in marker.unclear():
        problem = f"The example of {name} is so short that it is in several places, some perhaps by chance."
        raise Error("skill_not_saved", problem, "Do the task again with a longer value.")
    described = {
        name: Param(None if name in secret else value, name in secret, login=name not in in_task)
        for name, value in values.items()
        if name in used
    }
    skill = Skill(FORMAT, "ui", False, changes, params=described, steps=steps, result=result)
    return Draft(skill, numbers, values, marker, wanted, seen)
