"""Which of a tab's steps are the task: not the looking around before it, nor the tries that the site refused."""

from itertools import pairwise
from urllib.parse import unquote, unquote_plus, urljoin

import msgspec

from bh.skills.journal import OPENS, Entry, Journal
from bh.skills.matching import nodes
from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.skills.answers import LOGIN_WORDS, page_of

_FILLS = ("fill-input", "fill-form", "type-text", "select-option", "check", "upload-file")


def tidy(journal: Journal) -> None:
    """Give each step one control, and each address its scheme."""
    entries = []
    for entry in journal.entries:
        if entry.op in OPENS:
            entry.op, entry.fields["url"] = "goto", _address(entry)
        entries += _form_steps(entry) if entry.op == "fill-form" else [entry]
    journal.entries = entries
    for visit in _visits(entries):
        _mark_login(visit)


def _address(entry: Entry) -> str:
    url: str = entry.fields["url"]
    if urls.is_relative(url):
        return urljoin(entry.page if entry.op == "goto" else entry.url, url)
    return urls.complete(url) if entry.url.startswith("http") else entry.url


def _form_steps(entry: Entry) -> list[Entry]:
    given, submit = entry.fields["fields"], entry.fields.get("submit")
    still = msgspec.structs.replace(entry, url=entry.page, exchanges=[], opened=[], dialog="", complains=False)
    still.messaged = False
    steps = [
        msgspec.structs.replace(still, fields={"fields": {field.selector: given[field.selector]}}, targets=[field])
        for field in entry.targets
        if field.selector in given
    ]
    if not submit or len(steps) < len(given):
        ending = [msgspec.structs.replace(entry, fields=last.fields, targets=last.targets) for last in steps[-1:]]
        return steps[:-1] + ending
    if pressed := [one for one in entry.targets if one.selector in (submit, "[type=submit]")]:
        return [*steps, msgspec.structs.replace(entry, op="click", fields={}, targets=pressed[-1:], failed=False)]
    return [*steps, msgspec.structs.replace(entry, op="press-key", fields={"key": "Enter"}, targets=[])]


def _visits(entries: list[Entry]) -> list[list[Entry]]:
    """Each begins with a `goto`, but for the first."""
    starts = sorted({0, *(index for index, entry in enumerate(entries) if entry.op == "goto")})
    return [entries[start:end] for start, end in pairwise([*starts, len(entries)]) if start < end]


def _mark_login(visit: list[Entry]) -> None:
    """From the visit's start to the step that sends the password, if the page or its button says that it logs in."""
    for index, entry in enumerate(visit):
        if not any(field.secret for field, _ in entry.typed):
            continue
        rest = visit[index:]
        sent = next((step for step in rest if page_of(step.url) != page_of(entry.page) or _accepted(step)), None)
        if sent is None or not LOGIN_WORDS.search(" ".join([page_of(entry.page), *(t.name for t in sent.targets)])):
            return
        steps = visit[: visit.index(sent) + 1]
        if any(step.page != entry.page and _accepted(step) and not step.login and step.op != "goto" for step in steps):
            steps = [step for step in steps if step.page == entry.page]
        for step in steps:
            step.login = step.op != "goto"


def _accepted(entry: Entry) -> bool:
    writes = (one for one in entry.exchanges if one.writes and not one.refused)
    return entry.op not in _FILLS and any(one.type != "Document" or one.redirects for one in writes)


def choose(journal: Journal, values: dict[str, str], first: int | None, skip: list[int]) -> list[Entry]:
    numbers = {entry.number for entry in journal.entries}
    if unknown := [number for number in [first, *skip] if number is not None and number not in numbers]:
        raise _refusal(f"This tab has no step {unknown[0]}.", journal, "Take a number from `steps`.")
    entries = [entry for entry in journal.entries if entry.number not in skip and not _void(entry)]
    chosen = [entry for entry in entries if entry.number >= (first or journal.begins_after + 1)]
    if handed := [index for index, entry in enumerate(chosen) if entry.op == "handoff"]:
        chosen = chosen[handed[-1] + 1 :]  # what the user did by hand was not seen
    if not chosen:
        hint = "Do the task with bh commands first, with the same `tab`. A daemon that restarts forgets its steps."
        raise Error("skill_not_saved", "Nothing has been done in this tab yet.", hint)
    cut_off = False
    if first is None:
        chosen = _without_prelude(chosen, journal, values)
        cut_off = journal.first_number > journal.begins_after + 1 and chosen[0] is entries[0] and chosen[0].op != "goto"
    # With its requests lost, a step that changes the site would be taken for one that is safe to run again.
    if cut_off or journal.lost_before > chosen[0].mark:
        raise _refusal("The start of this run is no longer kept.", journal, "Do it again, from a `goto`.")
    if chosen[0].op != "goto":
        first_page = chosen[0].page
        chosen.insert(0, Entry("goto", {"url": first_page}, [], chosen[0].tab, chosen[0].mark, "", first_page))
    return _without_retries(_login_for(chosen, entries) + chosen)


def _void(entry: Entry) -> bool:
    return (entry.failed and entry.op in (*_FILLS, "goto")) or entry.fields.get("url") == "about:blank"


def _uses(entry: Entry, values: dict[str, str]) -> bool:
    if entry.login:
        return False
    texts = [str(value) for _, value in nodes(entry.fields)] + [f"{one.name} {one.context}" for one in entry.targets]
    texts += [unquote(texts[0]), unquote_plus(texts[0])]
    found = any(value.removeprefix("./") in text for value in values.values() for text in texts)
    return found or any(field.secret for field, _ in entry.typed)


def _without_prelude(entries: list[Entry], journal: Journal, values: dict[str, str]) -> list[Entry]:
    """From the visit that first uses an argument; with none, the last that changes anything, else the last."""
    visits = _visits(entries)
    using = [index for index, visit in enumerate(visits) if any(_uses(entry, values) for entry in visit)]
    changing = [index for index, visit in enumerate(visits) if any(map(journal.changes, visit))]
    start = using[0] if using else changing[-1] if changing else len(visits) - 1
    # A task that was tried out and then done afresh is its last try. If an earlier one changed something, ask.
    for index in using:
        typed = [text for entry in visits[index] if not entry.login for _, text in entry.typed]
        if visits[index][0].op == "goto" and changing and changing[-1] < index:
            typed.append(unquote_plus(visits[index][0].fields["url"]))
        if values and all(any(value in text for text in typed) for value in values.values()):
            start = index
    if changing and changing[0] < start:
        early, late = visits[changing[0]][0].number, visits[start][0].number
        problem = f"Steps {early} to {late - 1} changed something on the site, and may or may not be part of this task."
        raise _refusal(problem, journal, f"Add `--first-step {early}` to keep them, or `--first-step {late}`.")
    return [*visit for visit in visits[start:]]


def _login_for(chosen: list[Entry], entries: list[Entry]) -> list[Entry]:
    """An earlier login to the same site, for when the browser is no longer logged in."""
    if any(entry.login for entry in chosen):
        return []
    site = page_of(chosen[0].url).split("/")[:3]
    for visit in reversed(_visits([entry for entry in entries if entry.mark < chosen[0].mark])):
        if (steps := [entry for entry in visit if entry.login]) and page_of(steps[-1].url).split("/")[:3] == site:
            start = visit[0] if visit[0].op == "goto" else None
            return [start or Entry("goto", {"url": steps[0].page}, [], steps[0].tab, 0, "", steps[0].page), *steps]
    return []


def _key(entry: Entry) -> object:
    return [(one.role, one.name, one.context, one.name or one.css) for one in entry.targets] or entry.fields


def _without_retries(entries: list[Entry]) -> list[Entry]:
    """Leave out a submit that was refused and then repeated, and each value that was then typed over."""
    entries = [entry for entry in entries if entry.op not in ("table", "read") or entry is entries[-1]]

    def next_move(index: int) -> Entry | None:
        return next((one for one in entries[index + 1 :] if one.op not in _FILLS and not one.only_looks), None)

    def refused(index: int, entry: Entry) -> bool:
        again = next_move(index)
        if again is None or entry.op not in ("click", "press-key") or _accepted(entry) or not _accepted(again):
            return False
        sent_twice = any(one.writes for one in entry.exchanges) and _key(again) == _key(entry)
        return page_of(entry.url) == page_of(entry.page) and (entry.complains or sent_twice)

    def typed_over(index: int, entry: Entry) -> bool:
        if entry.op not in ("fill-input", "fill-form", "upload-file") or any(one.writes for one in entry.exchanges):
            return False
        for later in entries[index + 1 :]:
            if later.op not in _FILLS:
                return False
            replaces = later.op in ("fill-input", "fill-form") and later.fields.get("clear_first", True)
            if entry.op == "upload-file":  # a page may add other files to those that it has
                replaces = later.fields.get("files") == entry.fields["files"]
            if replaces and _key(later) == _key(entry):
                return True
        return False

    entries = [entry for index, entry in enumerate(entries) if not refused(index, entry)]
    return [entry for index, entry in enumerate(entries) if not typed_over(index, entry)]


def _refusal(problem: str, journal: Journal, hint: str) -> Error:
    return Error("skill_not_saved", problem, hint, steps=listing(journal.entries[-60:]))


def listing(entries: list[Entry]) -> list[str]:
    """With nothing that was typed and no URL's query, since any of it may be a secret."""

    def line(entry: Entry) -> str:
        targets = " ".join(one.name or one.css for one in entry.targets)
        what = page_of(entry.fields["url"]) if entry.op == "goto" else targets
        return f"{entry.number or '-'} {entry.op} {what[:100]}".strip()

    return [line(entry) for entry in entries]
