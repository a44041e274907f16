"""The text of bh/methods.pyi, from which editors and type checkers know the Python API. reference.py writes it."""

import textwrap
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from bh.local import every_operation
from bh_daemon.ops.dispatch import Streamed
from bh_daemon.ops.registry import Field, Operation

STUB = Path(__file__).resolve().parent.parent / "bh" / "methods.pyi"
HEAD = """\
# Written by scripts/reference.py from the operations. Edit those, and run it again.
# fmt: off
# ruff: noqa
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, overload

def operation_names() -> list[str]: ...

class Methods:
"""


def spell(annotation: Any, *, given: bool) -> str:
    """A type as the caller sees it. What is `given` may be looser than what comes back."""
    origin, members = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        return spell(members[0], given=given)
    if origin is Literal:
        return f"Literal[{', '.join(map(repr, members))}]"
    inner = [spell(member, given=given) for member in members]
    if origin is Union:
        return " | ".join(dict.fromkeys(inner))
    if origin in (list, dict):
        name = {list: "Sequence", dict: "Mapping"}[origin] if given else origin.__name__
        return f"{name}[{', '.join(inner)}]"
    known: dict[object, str] = {
        Path: "str | PathLike[str]" if given else "str",
        Streamed: "list[Any]",
        None: "None",
        type(None): "None",
        **{kind: kind.__name__ for kind in (str, int, float, bool)},
    }
    return known.get(origin, "Any")


def parameter(field: Field) -> str:
    return f"{field.name}: {spell(field.type, given=True)}" + ("" if field.required else f" = {field.default!r}")


def definition(op: Operation, result: str, **replaced: str) -> str:
    by_position = [parameter(field) for field in op.fields.values() if field.positional]
    by_name = [replaced.get(field.name) or parameter(field) for field in op.fields.values() if not field.positional]
    meanings = [f"{name}: {op.doc.meanings[name]}" for name in op.own_fields]
    doc = "\n\n".join(filter(None, [op.doc.summary, op.doc.prose, "\n".join(meanings)]))
    doc = textwrap.indent('r"""' + doc.replace('"""', "'''") + '\n"""', " " * 8)
    return f"    def {op.python_name}({', '.join(['self', *by_position, '*', *by_name])}) -> {result}:\n{doc}\n"


def method(op: Operation) -> str:
    if op.plain and "json" in op.fields:
        as_text = definition(op, "str", json="json: Literal[False] = False")
        as_data = definition(op, "dict[str, Any]", json="json: Literal[True]")
        return f"    @overload\n{as_text}    @overload\n{as_data}"
    result = spell(op.signature.return_annotation, given=False)
    # The fields decide which member of a union comes back, so the caller should not have to narrow it.
    return definition(op, "Any" if " | " in result.removesuffix(" | None") else result)


def render() -> str:
    return HEAD + "\n".join(method(op) for _, op in sorted(every_operation().items()))


def write() -> None:
    STUB.write_text(render(), "utf-8")
