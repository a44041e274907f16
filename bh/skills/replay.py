"""Replaying a skill's steps. Each target is checked before it is used, and each effect after."""

import re
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from bh.skills import journal, scripts
from bh.skills.journal import Exchange
from bh.skills.marking import ARGS
from bh.skills.session import STEP_SECONDS, Session
from bh.skills.steps import describe, hint_in, names_used
from bh_client import codec
from bh_client.codes import CODES
from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.skills import extract
from bh_daemon.skills.answers import LOGIN_WORDS, origin, page_of
from bh_daemon.skills.format import MAX_TEXT, Answer, Skill, Step, Target
from bh_daemon.skills.template import fill, names_in

# Nothing was sent to the page, so another target may be tried.
UNTOUCHED = ("element_not_found", "ambiguous_target", "not_editable")
_NO_INPUT = (*UNTOUCHED, "element_obscured", "element_disabled", "invalid_argument")
_NOT_THE_STEP = ("browser_", "approval_", "daemon_", "endpoint_", "socket_", "login_")
_WAS_SENT = "Something was sent to the site: look there before running it again."
_UNSENT_SECONDS = 3  # for a request that the page has not even begun
_NO_ROWS = re.compile(r"\b(no|0) (matching |search )?(results|rows|matches|records|items)\b|\bnothing found", re.I)
_DENIED = re.compile(r"\b(invalid|incorrect|wrong|failed|denied|try again|not (match|recogni[sz]ed))\b", re.I)
_MARK = re.compile(r" ?\b(e\d+)(?=\])")

# Given the step that found no target and why, does it another way, and gives that and its effects.
type Healer = Callable[[Replay, Step, Error], tuple[Step, Any]]


def _fits(pattern: str, url: str) -> bool:
    path = ".*".join(map(re.escape, pattern.rstrip("/").split("*")))
    return re.fullmatch(f"{path}/?", urlsplit(url).path) is not None


def _quoted(text: str) -> str:
    return codec.dumps(text).decode()


class Replay:
    def __init__(
        self, session: Session, skill: Skill, healer: Healer | None = None, numbers: list[int] | None = None
    ) -> None:
        """With `numbers`, a failure names its step as `--skip` would."""
        self.session = session
        self.skill = skill
        self.steps = list(skill.steps)  # with any repairs
        self.healer = healer
        self._numbers = numbers
        self.page: dict[str, Any] = {"url": "", "title": ""}  # the last effects
        self._judged: set[int] = set()  # requests that some step has been credited with
        self._has_written = False
        self._shown: set[str] = set()  # the lines of the pages so far
        self._news = ""  # those that the last step brought

    def run(self) -> Any:
        value = self._play()
        if self.skill.result is not None:
            return extract.apply(self.skill.result, value, self.session.args)
        return {"ok": True} | {key: self.page[key] for key in ("url", "title", "path") if key in self.page}

    def _play(self) -> Any:
        """Run the steps, and give the last one's value."""
        value, logged_in = None, False
        if self.session.borrowed:
            self._judged = {one.mark for one in journal.read(self.session.client, whole=False).exchanges}
        for index, step in enumerate(self.skill.steps):
            logged_in = step.login and (logged_in or not self._asks_for(step))
            if logged_in:
                continue
            writes = not step.login and any(answer.method != "GET" for answer in step.requests)
            try:
                value = self._try(index, step)
                self._check_login(index, step)
                self._judge(index, step)
                self._has_written |= writes
            except Error as error:
                self._has_written |= writes and error.code not in _NO_INPUT
                raise self._failure(index, step, error) from None
        return value

    def _asks_for(self, step: Step) -> bool:
        """Whether this step of the login is on the page. If not, the browser is logged in already."""
        if page_of(self.page["url"]) != step.on:
            return False
        if step.target is None or (LOGIN_WORDS.search(step.on) and self._needs_login_arguments()):
            return True
        return bool(self.session.act("find", query=self._selector(step.target)))

    def _needs_login_arguments(self) -> bool:
        return any(param.login for param in self.skill.params.values())

    def _login_required(self, hint: str | None = None) -> Error:
        return Error("login_required", f"The site asks to log in, at {page_of(self.page['url'])}.", hint)

    def _try(self, index: int, step: Step) -> Any:
        if step.login and step.on == next(one.on for one in reversed(self.steps) if one.login):
            self._require_login_arguments()
        if step.on and origin(here := self.session.act("current-tab")["url"]) != origin(step.on):
            raise Error("skill_step_failed", f"its secret is for {origin(step.on)}, but the page is {here}.")
        try:
            return self.perform(step)
        except Error as error:
            if self.healer is None or step.target is None or error.code not in UNTOUCHED or self._is_login_page(index):
                raise
            self.steps[index], value = self.healer(self, step, error)
            return value

    def _require_login_arguments(self) -> None:
        wanted = {*names_used(step) for step in self.steps if step.login}
        if lacking := sorted(wanted - self.session.args.keys()):
            example = codec.dumps(dict.fromkeys(lacking, "...")).decode()
            raise self._login_required(f"Ask the user to log in there, or give all arguments on stdin, with {example}.")

    def _check_login(self, index: int, step: Step) -> None:
        """The login was refused if its form has come back, or stays with a complaint. A slow one also stays."""
        form = [at for at, one in enumerate(self.steps) if one.login and one.on == step.on]
        if form[-1:] != [index] or not self.page.get("settled") or self.page.get("dialog"):
            return
        if not (self.page.get("navigated") or _DENIED.search(self._news)):
            return
        secret = [self.steps[at] for at in form if self.session.secrets & names_used(self.steps[at])]
        targets = [one.target for one in (*secret, step) if one.target]
        if targets and all(self.session.act("find", query=self._selector(target)) for target in targets):
            problem = f"The site refused the login, at {page_of(self.page['url'])}.{self._says()}"
            raise Error("login_required", problem, "Check the password, or ask the user to log in there.")

    def _selector(self, target: Target) -> str:
        name, context, selector = map(str, fill([target.name, target.context, target.selector], self.session.args))
        return selector or f"role={target.role}[name={_quoted(name)}]" + f"[in={_quoted(context)}]" * bool(context)

    def _aim(self, target: Target, timeout: float) -> str:
        """A selector that holds the role and name, or else a ref that was checked for them."""
        selector = self._selector(target)
        if not target.selector:
            return selector
        try:
            self.session.act("wait-for-element", selector=selector, timeout=timeout)
        except Error as error:
            raise Error("element_not_found", error.message) if error.code.startswith("wait_") else error from None
        found = self.session.act("find", query=selector)
        name = " ".join(fill(target.name, self.session.args).split())
        # Text that only holds the name is some other element's: "report" must not open "report-old".
        named = [one for one in found if not name or one["name"] == name]
        # A list may give a role to its current item alone, as JupyterLab's does.
        any_role = target.role == "generic" and names_in(target.name)
        alike = [one for one in named if any_role or (one["role"] or "generic") == target.role]
        if len(alike) != 1:
            seen = "; ".join(f"{one['role']} {_quoted(one['name'])}" for one in found[:5]) or "nothing"
            code = "ambiguous_target" if alike else "element_not_found"
            raise Error(code, f"{selector} should be one {target.role} {_quoted(name)}, and is {seen}.")
        ref = str(alike[0]["ref"])
        if target.hint and (hint := hint_in(self.session.act("snapshot", selector=ref))) != target.hint:
            raise Error("element_not_found", f"{selector} should be {_quoted(target.hint)}, and is {_quoted(hint)}.")
        return ref

    def perform(self, step: Step, aim: str | None = None) -> Any:
        session, op = self.session, str(step.op)
        fields = {name: fill(value, session.args) for name, value in step.fields.items() if name != "expression"}
        if code := step.fields.get("expression"):
            open_to_all = session.args.keys() - session.secrets if ARGS in code else set()
            given = {name: session.args[name] for name in open_to_all | (names_used(step) & session.args.keys())}
            fields["expression"] = f"const {ARGS} = {codec.dumps(given).decode()};\n{code}" if given else code
        timeout = fields.get("timeout", STEP_SECONDS)
        if step.target is not None:
            fields["source" if step.onto else "selector"] = aim or self._aim(step.target, timeout)
        if op in ("fill-input", "fill-form", "type-text") and step.on and session.secrets & names_used(step):
            fields |= self._field_for_secret(step, fields.get("selector"), timeout)
        if step.onto is not None:
            fields["target"] = self._aim(step.onto, timeout)
        if op == "goto":
            fields["url"] = urls.complete(str(fields.get("url")))
        elif op == "fill-form":
            fields["fields"] = {fields.pop("selector", ""): fields.pop("value", "")}
        elif op == "switch-tab":
            return self._switch(fields.get("number"))
        elif op in ("table", "records"):
            return self._rows(op, str(fields.get("selector")), str(fields.get("within")), timeout)
        elif op == "read":
            fields["max_bytes"] = MAX_TEXT
        value = session.act(op, **fields)
        if op != "js" and isinstance(value, dict) and "url" in value:
            self._note(value)
        return value

    def _field_for_secret(self, step: Step, selector: str | None, timeout: float) -> dict[str, str]:
        """A selector reaches into every frame, and a stranger's may have a field of the same name."""
        if step.target is None or selector is None:
            return {}
        field = self.session.act("field-origin", selector=selector, timeout=timeout)
        if field["origin"] != (allowed := step.target.origin or origin(step.on)):
            raise Error("skill_step_failed", f"its secret is for {allowed}, but the field is {field['origin']}'s.")
        return {"selector": field["ref"]}

    def _switch(self, number: object) -> None:
        if number not in range(len(self.session.tabs)) or not isinstance(number, int):
            raise Error("skill_step_failed", "no step opened that tab.")
        self.session.act("switch-tab", target_id=self.session.tabs[number])
        self.session.act("wait-for-load")
        self.page = self.session.act("current-tab")

    def _rows(self, op: str, selector: str, within: str, timeout: float) -> Any:
        """Many pages leave out their table when it has no rows."""
        act, holder = self.session.act, selector if op == "table" else within
        if not act("find", query=holder if "=" in holder else f"css={holder}") and _NO_ROWS.search(self._news):
            return []
        try:
            act("wait-for-element", selector=holder, timeout=timeout)
        except Error as error:
            if not error.code.startswith("wait_"):
                raise
            raise Error("skill_step_failed", f"the page has no {holder}.{self._says()}") from None
        if op == "table":
            return act(op, selector=selector, skip_spanning=True)
        return act("js", expression=scripts.call(op, selector, within))

    def _is_login_page(self, index: int) -> bool:
        """By surprise, that is."""
        earlier = [one.lands for one in self.steps[: index + 1] if one.lands]
        expected = LOGIN_WORDS.search("".join(earlier[-1:]) + self.steps[index].on)
        return not expected and LOGIN_WORDS.search(page_of(self.page["url"])) is not None

    def _judge(self, index: int, step: Step) -> None:
        """A click that the site refused is no success."""
        dialog = (self.page.get("dialog") or {}).get("type", "")
        if step.op not in ("js", "table", "read", "records") and dialog != step.dialog:
            if dialog:
                raise Error("skill_step_failed", f"a dialog opened: {_quoted(self.page['dialog']['message'])}.")
            raise Error("skill_step_failed", f"no {step.dialog} opened.")
        writes = [answer for answer in step.requests if answer.method != "GET"]
        late = [self._await(answer) for answer in step.requests]
        if any(late) or (step.op == "js" and step.lands):
            self.session.act("wait-for-network-idle", idle_ms=100)  # for the page to show the answer
            self.page |= {key: self.session.act("current-tab")[key] for key in ("url", "title")}
        url, following = self.page["url"], self.steps[index + 1 :]
        if step.lands and self._is_login_page(index) and not any(one.login for one in following):
            raise self._login_required()
        if step.lands and self.page.get("status", 200) >= 400 and not any(one.login for one in following):
            raise Error("skill_step_failed", f"the page answered {self.page['status']}.{self._says()}")
        if writes and step.lands and not step.login and not _fits(step.lands, url):
            raise Error("skill_step_failed", f"it should lead to {step.lands}.{self._says()}")

    def _await(self, answer: Answer) -> bool:
        """Wait for a request's answer, and judge it. True if it came after the step had ended."""
        began, revision, patience = time.monotonic(), -1, min(STEP_SECONDS, self.session.seconds_left)
        while True:
            seen = journal.read(self.session.client, whole=False)
            sent = [one for one in seen.exchanges if one.mark not in self._judged and self._is(answer, one)]
            if sent and all(one.done for one in sent):
                break
            left = began + (patience if sent else min(patience, _UNSENT_SECONDS)) - time.monotonic()
            if left <= 0:
                what = "did not answer" if sent else "was never asked for"
                raise Error("skill_step_failed", f"the site {what} {answer.method} {answer.path}.{self._says()}")
            revision = seen.revision
            try:
                self.session.client.call("journal", whole=False, newer_than=revision, timeout=min(left, 0.5))
            except Error as error:
                if error.code not in ("wait_timeout", "navigation_timeout"):
                    raise
        self._judged.update(one.mark for one in sent)
        last = sent[-1]
        form_again = last.writes and last.type == "Document" and not last.redirects
        if last.refused or (answer.redirects and not last.redirects) or (form_again and seen.entries[-1].complains):
            said = f" It said: {last.body[:300]}" if last.body else self._says()
            raise Error("skill_step_failed", f"the site refused {last.method} {last.path} ({last.status}).{said}")
        return revision >= 0

    @staticmethod
    def _is(answer: Answer, exchange: Exchange) -> bool:
        return exchange.method == answer.method and _fits(answer.path, exchange.url)

    def _says(self) -> str:
        return f" The page says: {self._news[:700]}" if self._news else ""

    def _note(self, effects: dict[str, Any]) -> None:
        self.page = effects
        self.session.tabs += [tab["target_id"] for tab in effects.get("new_tabs", ())]
        lines = _MARK.sub("", effects.get("changes") or effects.get("view") or "").splitlines()
        self._news = "\n".join(line for line in lines if line not in self._shown and not line.startswith(("(…", "- ")))
        self._shown.update(lines)

    def _failure(self, index: int, step: Step, error: Error) -> Error:
        if error.code.startswith(_NOT_THE_STEP) or (index == 0 and error.code != "skill_step_failed"):
            if self._has_written:
                error.retryable, error.hint = False, f"{_WAS_SENT} {error.hint}"
            return error
        if error.code in UNTOUCHED and self._is_login_page(index):
            return self._login_required()
        hint = "Check the arguments. If the site has changed, add --heal or save the skill again."
        if error.code not in UNTOUCHED or step.target is None:
            hint = CODES["skill_step_failed"][1]
        if self._has_written:
            hint = f"{_WAS_SENT} {hint}"
        which = f"Step {index + 1} of {len(self.steps)}"
        if self._numbers is not None:
            which = f"Step {self._numbers[index]}" if self._numbers[index] else "An added step"
        problem = f"{which} ({describe(step)}) failed: {error.message}"
        return Error("skill_step_failed", problem, hint, step=index + 1, url=self.page["url"], cause=error.code)
