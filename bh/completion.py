"""Completion scripts that hold all their words, so that pressing Tab starts no process."""

import shlex
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from bh.local import every_operation
from bh_daemon import shipped, spelling
from bh_daemon.ops.registry import Operation

_LOOKUP = """\
    case "$command/$previous" in
{words}
    esac
    case "$command" in
{flags}
    esac"""
_BASH = """\
_bh() {{
    local command=${{COMP_WORDS[1]}} current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}}
    local choices= flags=
{lookup}
    if ((COMP_CWORD == 1)); then choices={commands}; elif [[ $current == -* ]]; then choices=$flags; fi
    COMPREPLY=($(compgen -W "$choices" -- "$current"))
}}
complete -o default -F _bh bh"""
_ZSH = """\
#compdef bh
_bh() {{
    local command=$words[2] previous=$words[CURRENT-1] choices= flags=
    local -a commands=({commands})
{lookup}
    if ((CURRENT == 2)); then _describe command commands
    elif [[ $PREFIX == -* ]]; then compadd -- ${{=flags}}
    else compadd -- ${{=choices}} || _files
    fi
}}
if [[ $funcstack[1] == _bh ]]; then _bh "$@"; else compdef _bh bh; fi"""
_FISH = """\
function __bh_after
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and string match -q -- $argv[2] $words[-1]
end"""


def _literals(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [str(value) for value in get_args(annotation)]
    return [*_literals(member) for member in get_args(annotation)]


def _choices(op: Operation) -> Iterator[tuple[str, list[str]]]:
    """Each word that fixed choices follow: a flag, or the command itself."""
    if op.command == "guide":
        yield "guide", list(shipped.guides())
    for index, field in enumerate(op.fields.values()):
        if values := _literals(field.type):
            yield spelling.flag(field.name), values
            if index == 0 and field.positional:
                yield op.command, values


def _flags(op: Operation) -> list[str]:
    negated = [f"no_{field.name}" for field in op.fields.values() if field.default is True]
    return [spelling.flag(name) for name in (*op.fields, *negated, "help")]


def _joined(words: list[str]) -> str:
    return shlex.quote(" ".join(words))


def _fish(ops: list[Operation]) -> Iterator[str]:
    yield _FISH
    for op in ops:
        summary = shlex.quote(op.doc.summary)
        yield f"complete -c bh -f -n 'test (count (commandline -opc)) = 1' -a {op.command} -d {summary}"
        flags = " ".join(f"-l {flag.removeprefix('--')}" for flag in _flags(op))
        yield f"complete -c bh -n '__bh_after {op.command} \"*\"' {flags}"
        for previous, values in _choices(op):
            yield f"complete -c bh -f -n '__bh_after {op.command} {previous}' -a {_joined(values)}"


def script(shell: str) -> str:
    ops = [op for _, op in sorted(every_operation().items())]
    if shell == "fish":
        return "\n".join(_fish(ops))
    lookup = _LOOKUP.format(
        words="\n".join(
            f"        {op.command}/{previous}) choices={_joined(values)} ;;"
            for op in ops
            for previous, values in _choices(op)
        ),
        flags="\n".join(f"        {op.command}) flags={_joined(_flags(op))} ;;" for op in ops),
    )
    if shell == "bash":
        return _BASH.format(lookup=lookup, commands=_joined([op.command for op in ops]))
    return _ZSH.format(lookup=lookup, commands=shlex.join(f"{op.command}:{op.doc.summary}" for op in ops))
