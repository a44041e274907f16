"""Writes docs/errors.md from the table of codes and the examples in errors.toml. scripts/reference.py runs it."""

import tomllib
from pathlib import Path

from bh_client.codes import CODES

PAGE = Path(__file__).resolve().parent.parent / "docs" / "errors.md"
EXAMPLES: dict[str, dict[str, str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
INTRO = """\
# Errors

<!-- Written by scripts/errors.py from bh_client/codes.py and scripts/errors.toml. Edit those. -->

A failure prints nothing on stdout and one line of JSON on stderr, and exits with 1, or 2 for `invalid_argument`:

```json
{"error": "…", "code": "tab_gone", "retryable": false, "hint": "…"}
```

Branch on `code`. `retryable` says whether the same call may succeed later, and `hint` what to do next. Both are given
below as they usually are; an error that knows better has its own. In Python they are attributes of `bh.Error`.

The tests run each command below and compare its message, in which `…` stands for a part that varies.
"""


def entry(code: str, example: dict[str, str]) -> str:
    retryable, hint = CODES[code]
    commands = [f"$ {command}" for command in example.get("command", "").split("; ") if command]
    shown = "\n".join(["```console", *commands, example["message"], "```"])
    return f"## {code}\n\n{example['when']}\n\n{shown}\n\n{'Retryable' if retryable else 'Not retryable'}. {hint}\n"


def render() -> str:
    return "\n".join([INTRO, *(entry(code, EXAMPLES[code]) for code in CODES if code in EXAMPLES)])


def write() -> None:
    PAGE.write_text(render(), "utf-8")
