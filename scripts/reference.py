"""Writes docs/reference.md and bh/methods.pyi from the registry of operations, and docs/errors.md.

.venv/bin/python scripts/reference.py
"""

import json
import math
from pathlib import Path

from bh.help import families
from bh_daemon.ops import argv
from bh_daemon.ops.registry import Field, Operation
from scripts import errors, stub

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"
INTRO = """\
# Reference

<!-- Written by scripts/reference.py from the operations' docstrings. Edit those, and run it again. -->

Give fields as arguments, as flags (`max_dim` is `--max-dim`) or as a JSON object on stdin.
Every command also takes `daemon_name` and `timeout`, and one that touches a page takes `tab`: see
[Calling bh](calling.md).
"""


def row(op: Operation, field: Field) -> str:
    default = "required" if field.required else "" if field.default is None else f"`{json.dumps(field.default)}`"
    cells = (f"`{field.name}`", argv.type_name(field), default, op.doc.meanings[field.name])
    return "|" + "|".join(cell.replace("|", "\\|").replace("<", "&lt;") for cell in cells) + "|"


def entry(op: Operation) -> str:
    table = ["|field|type|default|meaning|", "|-|-|-|-|", *(row(op, field) for field in op.own_fields.values())]
    usage = f"bh {op.command} {argv.usage(op)}".rstrip()
    timeout = "no default timeout" if math.isinf(op.timeout) else f"default timeout: {op.timeout:g} s"
    parts = [
        f"### {op.command}",
        op.doc.summary,
        op.doc.prose,
        f"`{usage}`" + ("" if "timeout" in op.own_fields else f" ({timeout})"),
        "\n".join(table) if op.own_fields else "",
        "\n".join(["```sh", *op.doc.examples, "```"]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def render() -> str:
    index, sections = [], []
    for family, members in families():
        index.append(f"- **{family}:** " + ", ".join(f"[{op.command}](#{op.command})" for op in members))
        sections += [f"## {family}\n", *map(entry, members)]
    return "\n".join([INTRO, *index, "", *sections])


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
    stub.write()
    errors.write()
