"""An operation is one decorated, typed function. Commands, help, validation and docs all derive from it.

The docstring has a summary line, then any prose, `field: meaning` lines and `$ bh ...` examples.
Parameters before `*` may be given by position. A `Path` is taken relative to the caller's directory.
A coroutine runs in the daemon and gets a `Call`; a plain function runs in the caller's process.
"""

import inspect
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Protocol, Union, get_args, get_origin, get_type_hints

import msgspec

from bh_client.errors import Error, unknown
from bh_daemon.jsonio import MAX_NESTING, nests_too_deeply

FAMILIES = (
    "Daemon",
    "Tabs",
    "Seeing",
    "Acting",
    "Waiting",
    "Network and state",
    "Fetching",
    "Scripts",
    "Skills",
    "Cloud",
)
# In the order that they are searched for a command, so that a cold start loads few of them.
_MODULES = (
    "script",
    "daemon",
    "tabs",
    "navigation",
    "seeing",
    "tables",
    "capture",
    "pointer",
    "scrolling",
    "drag",
    "typing",
    "forms",
    "files",
    "download",
    "user",
    "waiting",
    "happenings",
    "events",
    "fetching",
    "network",
    "routing",
    "storage",
    "emulation",
    "raw",
    "cloud",
    "record",
    "journal",
    "skill_requests",
)


Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]
Count = Annotated[int, msgspec.Meta(ge=1)]
Modifiers = Annotated[int, msgspec.Meta(ge=0, le=15)]
Text = Annotated[str, msgspec.Meta(min_length=1)]


class Common(msgspec.Struct):
    """The fields that every command takes."""

    daemon_name: str | None = None
    timeout: Seconds | None = None
    tab: Annotated[str, msgspec.Meta(min_length=1, max_length=200)] | None = None


# Meanings of fields that many operations share. A docstring's own line comes first.
SHARED_MEANINGS = {
    "daemon_name": "The daemon to use. Default: $BU_NAME, else `default`.",
    "timeout": "Seconds that the whole call may take.",
    "tab": "A name of your choice for your own tab, or a target id. Default: $BH_TAB.",
    "selector": 'A ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...',
    "settle": "Wait for the page to answer, and report what changed.",
    "wait_for": "Also wait until this selector is visible.",
    "x": "CSS pixels from the viewport's left edge.",
    "y": "CSS pixels from the viewport's top edge.",
    "button": "The mouse button.",
    "modifiers": "Keys held down, summed: Alt 1, Ctrl 2, Meta 4, Shift 8.",
    "json": "Give {text, url, title, truncated} instead of plain text.",
    "filter": "An event's name, a glob such as Network.*, or an object {method, params, session_id} whose "
    "`params` is a part of the event's own.",
    "reveal": "Show secrets instead of masking them.",
}


@dataclass(frozen=True)
class Field:
    name: str
    type: Any
    default: Any
    positional: bool

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def null_counts(self) -> bool:
        """Whether null is a value of its own, and not another way to leave the field out."""
        return self.default is not None and not self.required and type(None) in get_args(self.type)

    @cached_property
    def kinds(self) -> set[Any]:
        """The outer types that it takes, such as {str, list}."""
        return _kinds(self.type)


def _kinds(annotation: Any) -> set[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _kinds(get_args(annotation)[0])
    if origin is Union:
        return {*_kinds(member) for member in get_args(annotation)} - {type(None)}
    return {origin or annotation}


@dataclass(frozen=True)
class Doc:
    summary: str
    prose: str
    meanings: dict[str, str]
    examples: list[str]


@dataclass(frozen=True, eq=False)
class Operation:
    function: Callable[..., Any]
    family: str
    timeout: float = 15
    page: bool = False  # takes `tab`
    changes: bool = False  # may change the page, the browser or a file
    acts: bool = False  # sends input or navigates: holds the tab's lock, and returns effects
    navigates: bool = False  # it acts by going to a page, not by input
    during_dialog: bool = False  # works while a dialog blocks the page
    agent: bool = False  # safe to hand to a model that reads untrusted pages
    internal: bool = False  # serves a local operation: left out of help, the reference and MCP
    plain: bool = False  # a string result is printed as it is, not as JSON
    reads_stdin: bool = True  # False for a local operation that has its own use for stdin
    positions: Callable[[Sequence[Any]], Sequence[str]] | None = None  # if they depend on the values
    verbatim: tuple[str, ...] = ()  # fields that take text or JSON, whose shell text is never parsed
    fields_of: Callable[..., Any] | None = None  # the operation whose fields its `**fields` takes

    @cached_property
    def command(self) -> str:
        return self.function.__name__.strip("_").replace("_", "-")

    @property
    def python_name(self) -> str:
        return self.command.replace("-", "_")

    @cached_property
    def local(self) -> bool:
        return not inspect.iscoroutinefunction(self.function)

    @property
    def sends_input(self) -> bool:
        return self.acts and not self.navigates

    @property
    def read_only(self) -> bool:
        return not (self.changes or self.acts)

    @cached_property
    def own_fields(self) -> dict[str, Field]:
        _, *parameters = inspect.signature(self.function).parameters.values()
        if self.fields_of:
            parameters[-1:] = list(inspect.signature(self.fields_of).parameters.values())[1:]
        return {p.name: Field(p.name, p.annotation, p.default, p.kind != p.KEYWORD_ONLY) for p in parameters}

    @cached_property
    def fields(self) -> dict[str, Field]:
        """Its own fields, then the common ones that it does not give a meaning of its own."""
        common = get_type_hints(Common, include_extras=True)
        if not self.page:
            del common["tab"]
        shared = {name: Field(name, kind, None, False) for name, kind in common.items()}
        return self.own_fields | {name: field for name, field in shared.items() if name not in self.own_fields}

    @property
    def signature(self) -> inspect.Signature:
        """As a Python caller sees it."""
        kinds = {True: inspect.Parameter.POSITIONAL_OR_KEYWORD, False: inspect.Parameter.KEYWORD_ONLY}
        parameters = [
            inspect.Parameter(field.name, kinds[field.positional], default=field.default, annotation=field.type)
            for field in self.fields.values()
        ]
        return inspect.signature(self.function).replace(parameters=parameters)

    @cached_property
    def doc(self) -> Doc:
        summary, _, rest = (inspect.getdoc(self.function) or "").partition("\n")
        prose, examples = [], []
        meanings = dict(Operation(self.fields_of, self.family).doc.meanings) if self.fields_of else {}
        for line in re.sub(r"\n {4}", " ", rest).splitlines():
            name, _, meaning = line.partition(": ")
            if name in self.fields:
                meanings[name] = meaning
            elif line.startswith("$ "):
                examples.append(line[2:])
            else:
                prose.append(line)
        meanings = {name: meanings.get(name) or SHARED_MEANINGS.get(name, "") for name in self.fields}
        return Doc(summary, "\n".join(prose).strip(), meanings, examples)

    @cached_property
    def struct(self) -> type[msgspec.Struct]:
        """The fields as a type, for validation and for `msgspec.json.schema`."""
        fields = [(f.name, f.type) if f.required else (f.name, f.type, f.default) for f in self.fields.values()]
        return msgspec.defstruct(self.command, fields, kw_only=True)

    @property
    def usage_hint(self) -> str:
        return f"For example: {self.doc.examples[0]} (more: `bh {self.command} --help`)"

    def place(self, args: Sequence[Any]) -> list[tuple[Field, Any]]:
        """Pair values given by position with their fields. A last field that is a list takes the rest."""
        names = self.positions(args) if self.positions else [f.name for f in self.fields.values() if f.positional]
        fields = [self.fields[name] for name in names]
        if len(args) > len(fields):
            if not fields or list not in fields[-1].kinds:
                takes = f"only {', '.join(names)}" if names else "nothing"
                problem = f"Too many arguments: {self.command} takes {takes} by position. Quote text with spaces."
                raise Error("invalid_argument", problem, self.usage_hint)
            args = [*args[: len(fields) - 1], list(args[len(fields) - 1 :])]
        return list(zip(fields, args, strict=False))

    def bind(self, args: Sequence[Any], params: dict[str, Any]) -> dict[str, Any]:
        placed = {field.name: value for field, value in self.place(args)}
        if twice := [name for name in placed if params.get(name) is not None]:
            raise Error("invalid_argument", f"{twice[0]} is given twice.", self.usage_hint)
        return params | placed

    def validate(self, params: dict[str, Any], cwd: Callable[[], Path]) -> tuple[Common, dict[str, Any]]:
        """Check the fields, and split them into the common ones and the function's own."""
        given = {}
        for name, value in params.items():
            if (field := self.fields.get(name)) is None:
                if name == "tab":  # a caller may put its tab on every call
                    continue
                raise unknown(f"{self.command} field", name, list(self.fields), self.usage_hint)
            if nests_too_deeply(value):
                raise Error("invalid_argument", f"{name} is nested over {MAX_NESTING} deep.", self.usage_hint)
            if value is not None or field.null_counts:
                given[name] = [value] if isinstance(value, str) and field.kinds == {list} else value

        def to_path(_: type, value: Any) -> Path:
            if not isinstance(value, str | Path) or not value or "\0" in str(value):
                raise ValueError("Expected a path")
            path = Path(os.path.expanduser(value))  # pathlib's own raises for a file such as ~draft.txt
            return path if path.is_absolute() else cwd() / path

        try:
            checked = msgspec.structs.asdict(msgspec.convert(given, self.struct, strict=False, dec_hook=to_path))
        except msgspec.ValidationError as exc:
            problem = str(exc).replace("Object missing", "Missing").replace("$.", "")
            raise Error("invalid_argument", f"{self.command}: {problem}.", self.usage_hint) from None
        common = {name: checked.pop(name) for name in self.fields if name not in self.own_fields}
        return Common(**common), checked


OPERATIONS: dict[str, Operation] = {}


class _Decorator(Protocol):
    def __call__[F: Callable[..., Any]](self, function: F, /) -> F: ...


def family(name: str, **shared: Any) -> Callable[..., _Decorator]:
    """The decorator for one family's operations. It takes the traits that `Operation` lists."""

    def operation(**traits: Any) -> _Decorator:
        def register[F: Callable[..., Any]](function: F) -> F:
            given: dict[str, Any] = {"family": name} | shared | traits
            op = Operation(function, **given)
            OPERATIONS[op.command] = op
            return function

        return register

    return operation


def load() -> dict[str, Operation]:
    for module in _MODULES:
        import_module(f"bh_daemon.ops.{module}")
    return OPERATIONS


def find(command: str) -> Operation | None:
    for module in _MODULES:
        if command in OPERATIONS:
            break
        import_module(f"bh_daemon.ops.{module}")
    return OPERATIONS.get(command)
