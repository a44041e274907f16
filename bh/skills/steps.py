"""Turning recorded calls into a skill's steps: lasting locators, slots for arguments, and what must follow."""

import re
from typing import Any, cast, get_args
from urllib.parse import unquote, urlsplit

from bh.skills.journal import Element, Entry, Exchange, Journal
from bh.skills.marking import Marker, secrets_in_url
from bh.skills.session import STEP_SECONDS
from bh_client import codec
from bh_client.errors import Error
from bh_daemon import masking
from bh_daemon.ops import registry
from bh_daemon.skills.answers import origin, page_of
from bh_daemon.skills.format import Answer, Op, Step, Target
from bh_daemon.skills.template import each_string, literal, names_in

REF = re.compile(r"\s*@?e\d+\s*")
_AIMS = ("selector", "source", "target", "x", "y")
_NOT_KEPT = (*_AIMS, "settle", "isolated", "activate", "json", "csv", "skip_spanning", "max_bytes", "offset")
_TYPED = ("text", "option", "prompt_text")
_FILES = ("files", "path")
_UNNAMED_ROLES = ("generic", "", "none", "presentation")


def unnamed_secrets(entries: list[Entry], values: dict[str, str], reserved: frozenset[str]) -> dict[str, str]:
    """Passwords and tokens that `params` does not name, under names made from their fields."""
    found: dict[str, str] = {}

    def add(label: str, value: str, login: bool) -> None:
        if not value.strip() or value in values.values() or value in found.values():
            return
        words = "_".join(re.findall(r"[a-z0-9]+", label.lower())[:3]).lstrip("0123456789_") or "secret"
        choices = [words, f"login_{words}" if login else words, *(f"{words}{number}" for number in range(2, 1000))]
        found[next(name for name in choices if name not in {*values, *found, *reserved})] = value

    for entry in sorted(entries, key=lambda entry: entry.login):
        for field, text in entry.typed:
            if field.secret:
                add("password" if "password" in f"{field.name} {field.mark}".lower() else field.name, text, entry.login)
        for key, value in secrets_in_url(entry.fields["url"]).items() if entry.op == "goto" else ():
            add(key, value, entry.login)
    # Whatever way it got into the page, the page's own request says that it is a password.
    written = " ".join(entry.fields.get("expression") or entry.fields.get("text") or "" for entry in entries)
    for key, value in (pair for entry in entries for exchange in entry.exchanges for pair in exchange.pairs):
        if masking.is_secret(key) and len(value) > 3 and value in written:
            add(key, value, False)
    return found


def target_of(element: Element, marker: Marker) -> Target:
    by_role = element.name and element.role not in _UNNAMED_ROLES
    name = marker.words(element.name)
    if by_role:
        return Target(element.role, name, marker.words(element.context))
    given = element.selector or ""
    hint = "" if element.role == "textbox" else hint_in(element.mark)  # an editor's hint comes from its text
    lasts = given and not REF.fullmatch(given)
    if given.startswith(("text=", "label=")) or (lasts and names_in(marker.fresh().selector(given))):
        return Target(element.role, name, selector=marker.selector(given))
    if element.name:
        return Target(element.role, name, selector=f"text={name}")
    if lasts and ":nth-" in element.css:
        return Target(element.role, selector=literal(given), hint=hint)
    return Target(element.role, selector=literal(element.css), hint=hint)


def hint_in(mark: str) -> str:
    found = re.search(r'hint="([^"]*)"', mark)
    return found[1] if found else ""


def pattern_of(url: str, marker: Marker) -> str:
    """A path, with `*` for each segment that may differ in another run."""
    words = {*re.findall(r"\w+", value.casefold()) for value in marker.values.values()}

    def varies(segment: str) -> bool:
        found = re.findall(r"\w+", unquote(segment).casefold().replace("-", " "))
        arguments = names_in(marker.fresh().words(unquote(segment)))
        return bool(re.search(r"\d", segment) or words.intersection(found) or arguments)

    return "/".join("*" if varies(segment) else segment for segment in urlsplit(url).path.split("/"))


def carries_argument(exchange: Exchange, marker: Marker) -> bool:
    return bool(names_in(marker.fresh().url(exchange.url)))


def _answers(entry: Entry, journal: Journal, marker: Marker) -> list[Answer]:
    """The step's writes, and the last read that depends on an argument: without it the page shows old data."""
    writes = [one for one in entry.exchanges if one.type == "Document" and one.writes] if entry.login else []
    writes += [
        one for one in journal.tasks_of(entry) if one.type == "Document" or origin(one.url) == origin(entry.page)
    ]
    reads = [one for one in entry.exchanges if one.body and not one.writes and carries_argument(one, marker)]
    kept = [one for one in writes[:1] + reads[-1:] if one.done and not one.refused]
    return [Answer(one.method, pattern_of(one.url, marker), one.redirects) for one in kept]


def _field(name: str, value: Any, entry: Entry, marker: Marker) -> Any:
    if name == "url" and entry.op == "goto":
        return marker.url(value)
    if name == "expression":
        return marker.script(value)
    if name in _FILES:
        return each_string(value, marker.file)
    if name == "wait_for":
        return marker.selector(value)
    return each_string(value, marker.typed if name in _TYPED else marker.words if name == "url" else literal)


def _lost(entry: Entry, why: str) -> Error:
    if not entry.number:  # the `goto` that stands for the page that the task began on
        return Error("skill_not_saved", f"The task's start cannot be repeated: {why}.", "Do it again, from a `goto`.")
    hint = f"Do that step by a ref or a selector, or leave it out with `--skip {entry.number}`."
    return Error("skill_not_saved", f"Step {entry.number} ({entry.op}) cannot be repeated: {why}.", hint)


def step_of(entry: Entry, journal: Journal, marker: Marker) -> Step | None:
    if entry.op not in get_args(Op) or entry.fields.get("target_id"):
        raise _lost(entry, "a skill cannot hold it")
    if entry.op == "goto" and not entry.fields["url"].startswith("http"):
        raise _lost(entry, "a skill opens only http and https pages")
    if entry.op == "type-text" and "\t" in entry.fields["text"].rstrip("\t\n"):
        raise _lost(entry, "it types into several fields, of which one may hold a secret")
    if entry.op == "press-key" and len(entry.fields["key"]) == 1 and any(field.secret for field in entry.targets):
        raise _lost(entry, "its key is part of a secret")
    step, given = Step(cast(Op, entry.op), login=entry.login), dict(entry.fields)
    if REF.fullmatch(given.get("wait_for") or ""):
        del given["wait_for"]
    if entry.op == "fill-form":
        [value] = given["fields"].values()
        step.fields["value"] = each_string(value if isinstance(value, bool | list) else str(value), marker.typed)
    elif operation := registry.find(entry.op):
        for name, value in given.items():
            if name not in _NOT_KEPT and value != operation.own_fields[name].default:
                step.fields[name] = _field(name, value, entry, marker)
    if (entry.timeout or 0) > STEP_SECONDS:
        step.fields["timeout"] = entry.timeout
    selector = given.get("selector") or ""
    if entry.only_looks and selector and not REF.fullmatch(selector):
        step.fields["selector"] = marker.selector(selector)
    elif entry.only_looks and selector:
        return None
    elif entry.targets and (selector or entry.op not in ("type-text", "press-key")):
        step.target = target_of(entry.targets[0], marker)
        step.onto = target_of(entry.targets[-1], marker) if entry.op == "drag" else None
    elif entry.op != "scroll" and any(given.get(name) is not None for name in _AIMS):
        raise _lost(entry, "it has no element to look for")
    if entry.op != "goto" and marker.secrets & (names_in(step.fields) | _script_names(step)):
        step.on = origin(entry.page)
        if step.target and origin(entry.targets[0].frame) != step.on:
            step.target.origin = origin(entry.targets[0].frame)
    if entry.login:
        step.on = page_of(entry.page)
    step.requests, step.dialog = _answers(entry, journal, marker), entry.dialog
    if entry.op == "goto" or page_of(entry.url) != page_of(entry.page):
        step.lands = pattern_of(entry.url, marker)
    return step


def _script_names(step: Step) -> set[str]:
    return set(re.findall(r"\$args\.(\w+)", step.fields.get("expression", "")))


def names_used(step: Step) -> set[str]:
    targets = [[one.name, one.context, one.selector] for one in (step.target, step.onto) if one]
    return names_in([step.fields, targets]) | _script_names(step)


def steps_of(entries: list[Entry], journal: Journal, marker: Marker, login_marker: Marker) -> list[tuple[int, Step]]:
    """Each with its number in the journal, or 0 if it is not from there."""
    tabs, current, steps = [entries[0].tab], entries[0].tab, []
    for entry in entries:
        if entry.tab != current and entry.tab in tabs:
            current = entry.tab
            steps.append((0, Step("switch-tab", fields={"number": tabs.index(current)})))
        elif entry.tab != current and entry.op != "goto":
            raise _lost(entry, "no step that is kept opens its tab")
        if step := step_of(entry, journal, login_marker if entry.login else marker):
            steps.append((entry.number, step))
        tabs += entry.opened
    return steps


def describe(step: Step) -> str:
    """One line, which can hold no secret since a step holds none."""

    def aim(target: Target) -> str:
        named = f'{target.role} "{target.name}"' + f' in "{target.context}"' * bool(target.context)
        return named if target.name else target.selector

    def shown(value: Any) -> str:
        if isinstance(value, list):
            return ", ".join(map(shown, value))
        return value if isinstance(value, str) else codec.dumps(value).decode()

    bare = (*_TYPED, *_FILES, "url", "value", "key", "selector", "expression")
    values = [shown(value) if name in bare else f"{name}={shown(value)}" for name, value in step.fields.items()]
    aims = [aim(target) for target in (step.target, step.onto) if target]
    line = " ".join([step.op, *aims, *(" ".join(value.split())[:160] for value in values)])
    return f"(if logged out) {line}" if step.login else line
