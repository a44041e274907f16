"""Saving a run as a skill, and running skills."""

from typing import Any, Literal

from bh import cli
from bh.local import Caller
from bh.skills import running
from bh_client.errors import Error
from bh_daemon.ops.registry import Count, Text, family
from bh_daemon.skills import arguments, store
from bh_daemon.skills.format import Strategy
lazy from bh.skills.order import Order
lazy from bh.skills.saving import save

operation = family("Skills", page=True, changes=True, timeout=300)

Values = dict[str, str | int | float]


@operation()
def save_skill(
    caller: Caller,
    name: Text,
    *,
    params: Values | None = None,
    secrets: Values | None = None,
    expect: Any = None,
    description: str = "",
    verify: bool = False,
    strategy: Strategy | None = None,
    first_step: Count | None = None,
    skip: list[Count] | None = None,
    model: Text | None = None,
) -> dict[str, Any]:
    """Turn what was just done in this tab into a command that takes arguments and needs no model.

    It is run once in a new tab, and saved only if it gives the same result. If one of the page's own requests gives
    that result, the skill is that request. Passwords become arguments, and are not stored.

    name: site/name.
    params: The values that were typed or visited and are to be arguments: --param query=trio.
    secrets: The same, for values that must not be stored.
    expect: The data that it should give, or its first rows, as JSON. Default: what a last `table`, `read` or `js`
        gave; else the list or the table on the page.
    description: What it is for.
    verify: Run it even if that changes something on the site a second time.
    strategy: Save it as this kind or not at all.
    first_step: The number of the step that the task began with, as `steps` gives it in a result or a refusal.
    skip: The numbers of steps to leave out.
    model: The model that may repair it, if a model API is set up.

    $ bh save-skill pypi/search --param query=trio
    """
    given = arguments.examples(params or {}), arguments.examples(secrets or {})
    return save(caller, Order(name, *given, expect, description, verify, strategy, first_step, skip or [], model))


@operation()
def skill(
    caller: Caller,
    action: Literal["list", "show", "run", "check", "remove"] = "list",
    name: Text | None = None,
    *,
    params: Values | None = None,
    heal: bool = False,
    verify: bool = False,
    model: Text | None = None,
) -> Any:
    """List, show, run, check or remove saved skills. `bh site/name` is short for `bh skill run site/name`.

    action: `check` runs it with its examples, unless it changes something on the site.
    name: site/name. To `list`, a site.
    params: Its arguments. Each is also a flag of its own: --query trio.
    heal: If a step's element is gone, have a model find its successor. That is kept if the run succeeds.
    verify: Have `check` run even a skill that changes something.
    model: The model that heals.
    tab: Run in this tab and leave it open. Default: a new one, which is then closed.

    $ bh skill list
    $ bh pypi/search --query trio
    """
    if action == "list":
        return [_listed(each) for each in store.names() if name in (None, each, each.partition("/")[0])]
    if name is None:
        raise Error("invalid_argument", f"Name the skill to {action}.", "`bh skill list` gives the names.")
    if action == "remove":
        store.remove(name)
        return {"removed": name}
    found = store.load(name)
    if action == "show":
        return store.summary(name, found) | store.as_data(found)
    given = arguments.as_text(params or {})
    if action == "run":
        return running.run_saved(caller, name, found, given, heal=heal, model=model)
    if found.changes and not verify:
        return {"name": name, "ran": False, "proven": found.proven, "note": "It changes the site: --verify runs it."}
    examples = {key: param.example for key, param in found.params.items() if param.example is not None}
    result = running.run_saved(caller, name, found, examples | given, heal=heal, model=model)
    return {"name": name, "ran": True, "proven": True} | store.sample(result)


def _listed(name: str) -> dict[str, Any]:
    try:
        return store.summary(name, store.load(name))
    except Error as error:
        return {"name": name, "error": error.message, "code": error.code}


def from_shell(words: list[str]) -> dict[str, Any] | None:
    """The fields of `bh skill run site/name ...`, whose flags depend on the skill. None for any other use."""
    if len(words) > 2 and words[0] in ("run", "check") and not words[1].startswith("--"):
        given, rest = cli.read_fields(words[2:])
        return arguments.fields_of(words[1], given | arguments.from_flags(words[1], rest), words[0])
    return None
