"""What a skill's file holds. docs/skills.md describes each field."""

from typing import Annotated, Any, Final, Literal

import msgspec

from bh_daemon.skills import template

FORMAT: Final = 1
MAX_TEXT = 1 << 20  # of a page that a `read` step gives

Strategy = Literal["public", "cookie", "ui"]
Op = Literal[
    "goto",
    "back",
    "forward",
    "reload",
    "switch-tab",
    "click",
    "hover",
    "fill-input",
    "fill-form",
    "type-text",
    "press-key",
    "select-option",
    "check",
    "scroll",
    "drag",
    "upload-file",
    "download",
    "handle-dialog",
    "wait",
    "wait-for-load",
    "wait-for-network-idle",
    "wait-for-element",
    "wait-for-url",
    "wait-for-js",
    "js",
    "table",
    "read",
    "records",
]


class Part(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Param(Part):
    example: str | None = None
    secret: bool = False
    login: bool = False  # needed only when the site asks to log in


class Target(Part):
    role: str
    name: str = ""
    context: str = ""
    selector: str = ""  # for an element that its role and name cannot find
    hint: str = ""  # what a snapshot says of a control that has no name, such as its icon
    origin: str = ""  # of a secret's field, if its frame is another site's


class Answer(Part):
    """A request that a step must set off."""

    method: str
    path: str
    redirects: bool = False


class _ReadByReplay(msgspec.Struct):
    """A step's other fields are checked by its operation."""

    timeout: Annotated[float, msgspec.Meta(gt=0)] = 1
    expression: str = ""
    selector: str = ""
    within: str = ""


class Step(Part):
    op: Op
    target: Target | None = None
    onto: Target | None = None  # of a drag
    fields: dict[str, Any] = {}
    on: str = ""  # the page of a login step; the origin where a secret may be typed
    login: bool = False
    requests: list[Answer] = []
    lands: str = ""  # the path that it leads to
    dialog: str = ""  # the type of the one that it opens

    def __post_init__(self) -> None:
        if elsewhere := self.fields.keys() & {"tab", "daemon_name", "target_id"}:
            raise ValueError(f"A step works in the skill's own tab, and cannot have `{min(elsewhere)}`")
        msgspec.convert(self.fields, _ReadByReplay)


class Rule(Part):
    """Which part of some JSON is the result. A bare string is short for `at`."""

    at: str = ""
    each: Rule | str | None = None
    fields: dict[str, Rule | str] | list[Rule | str] | None = None


class Request(Part):
    method: Annotated[str, msgspec.Meta(pattern="^[A-Z]+$")]
    url: str
    headers: dict[str, str] = {}
    json: Any = None
    form: dict[str, str] | None = None
    tokens: dict[str, str] = {}  # where on `page` each is found; never its value
    page: str = ""
    result: Rule | str = ""


class Skill(Part):
    format: Literal[1]
    strategy: Strategy
    proven: bool
    changes: bool
    description: str = ""
    params: dict[str, Param] = {}
    request: Request | None = None
    steps: list[Step] = []
    result: Rule | str | None = None  # applies to the last step's value; None if the skill only acts

    def __post_init__(self) -> None:
        if not (self.steps if self.strategy == "ui" else self.request):
            raise ValueError(f"A {self.strategy} skill needs {'steps' if self.strategy == 'ui' else 'a request'}")
        # Now, and not at the step that has the slot: those before it may change the site.
        texts = msgspec.to_builtins([self.steps, self.result])
        for step in texts[0]:
            step.get("fields", {}).pop("expression", None)
        template.check(texts, self.params.keys())
        if self.request:
            template.check(msgspec.to_builtins(self.request), self.params.keys() | self.request.tokens.keys())
