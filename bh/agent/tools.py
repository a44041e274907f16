"""The tools that a model is offered: the registry's safe operations, `reflect` and `done`."""

from pathlib import Path
from typing import Any

import msgspec

from bh import confine
from bh.agent.notes import Reflection
from bh.model.messages import Tool
from bh.schemas import schema_of
from bh_client.errors import Error, unknown
from bh_daemon.ops import registry
from bh_daemon.ops.registry import Operation

# The run's own to choose, or a way to wait longer, see more or disturb the user.
_CLOSED = ("settle", "wait", "wait_for", "json", "reveal", "activate", "isolated", "full", "max_bytes")
_PIXELS = ("x", "y")


class Done(msgspec.Struct, forbid_unknown_fields=True):
    success: bool
    result: str = ""
    data: Any = None


def _tool(name: str, about: str, struct: type[msgspec.Struct], meanings: dict[str, str]) -> Tool:
    """With only the fields that have a meaning."""
    schema = schema_of(struct)
    fields = {field: schema["properties"][field] | {"description": text} for field, text in meanings.items()}
    return Tool(name, about, schema | {"properties": fields})


REFLECT = _tool(
    "reflect",
    "Judge your last goal and name the next. Call it first in every step, in the same reply as the step's actions.",
    Reflection,
    {
        "last_goal": "Going by what the page showed, not by what you meant to happen.",
        "next_goal": "What this step's actions are to achieve.",
        "memory": "All that you will need later, such as findings and counts. It replaces your memory.",
        "plan": "A few items, in place of any earlier plan. Only for a new plan.",
        "plan_item": "The number of the item that this step works on. Without it, the plan moves on after a success.",
    },
)
DONE = _tool(
    "done",
    "End the run. Call it with no other action, once you have seen the outcome on the page.",
    Done,
    {
        "success": "True only if the page has shown that the whole task is done.",
        "result": "The answer or the outcome, for the user. After a failure, what is done and what is not.",
        "data": "Any data that the task asks for, as JSON, with values exactly as the page gives them.",
    },
)


def parse[T: msgspec.Struct](name: str, arguments: dict[str, Any], struct: type[T]) -> T:
    try:
        return msgspec.convert({key: item for key, item in arguments.items() if item is not None}, struct, strict=False)
    except msgspec.ValidationError as exc:
        raise Error("invalid_argument", f"{name}: {exc}.", "Keep to the tool's schema.") from None


class Offer:
    """Pixels mean something only with screenshots, and an upload only if the user named a file.

    A run that is to become a skill gets no pixels and no new tabs: a skill is made of one tab's steps, on elements.
    """

    def __init__(self, *, pixels: bool, uploads: bool, new_tabs: bool) -> None:
        withheld = {"upload-file": not uploads, "new-tab": not new_tabs}
        self._ops: dict[str, Operation] = {}
        self._fields: dict[str, list[str]] = {}
        self.tools = [REFLECT, DONE]
        # In a fixed order, whichever modules were loaded first: a prompt cache serves only the same bytes.
        for _, op in sorted(registry.load().items()):
            if not op.agent or op.internal or withheld.get(op.command):
                continue
            closed = (*_CLOSED, *(() if pixels else _PIXELS), *(["modifiers"] if op.command == "press-key" else []))
            names = [
                name
                for name, field in op.own_fields.items()
                if field.required or not (name in closed or confine.takes_path(field))
            ]
            self._ops[op.python_name], self._fields[op.python_name] = op, names
            self.tools.append(_tool(op.python_name, op.doc.summary, op.struct, {n: op.doc.meanings[n] for n in names}))

    def check(self, name: str, arguments: dict[str, Any]) -> tuple[Operation, dict[str, Any]]:
        """The operation, and its fields in their proper types. Raises if the tool's schema does not allow them."""
        if (op := self._ops.get(name.replace("-", "_"))) is None:
            raise unknown("tool", name, [tool.name for tool in self.tools], "Use only the tools that you were given.")
        known = self._fields[op.python_name]
        given = {field: value for field, value in arguments.items() if value is not None}
        if extra := [field for field in given if field not in known]:
            raise unknown(f"{name} field", extra[0], known, "Keep to the tool's schema.")
        try:
            _, checked = op.validate(given, Path.cwd)
        except Error as error:
            raise Error(error.code, error.message, "Keep to the tool's schema.") from None
        return op, {field: checked[field] for field in given}
