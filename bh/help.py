"""`bh --help` and `bh COMMAND --help`, from the registry."""

from itertools import groupby

import click

from bh.local import call, describe, every_operation
from bh_client import __version__
from bh_daemon.ops import argv, registry

_INTRO = """\
Usage: bh COMMAND [ARGUMENTS] [--FIELD VALUE]
       bh COMMAND <<< '{"field": "value"}'

Drive your own running Chrome. A result is one JSON line on stdout; a failure is one on stderr.
`bh COMMAND --help` gives the fields and an example."""


def _place(op: registry.Operation) -> tuple[int, str, int]:
    """By family, then in the order of the source, whichever module happened to load first."""
    return registry.FAMILIES.index(op.family), op.function.__module__, op.function.__code__.co_firstlineno


def families() -> list[tuple[str, list[registry.Operation]]]:
    ops = sorted(every_operation().values(), key=_place)
    return [(family, list(members)) for family, members in groupby(ops, lambda op: op.family)]


def show(words: list[str]) -> int:
    named = [word for word in words if word != "help" and not word.startswith("-")]
    if words[:1] == ["--version"]:
        click.echo(f"bh {__version__}")
    elif skills := [word for word in named[:3] if "/" in word and named[0] in (word, "skill")]:
        about = call("skill", {"action": "show", "name": skills[0]})
        click.echo(f"Usage: {about['usage']}\n\n{about.get('description', '')}".strip())
    elif named:
        op = describe(named[0])
        command = argv.command(op)
        click.echo(command.get_help(click.Context(command, info_name=f"bh {op.command}", terminal_width=100)))
    else:
        page = click.HelpFormatter(width=110)
        for family, members in families():
            with page.section(family):
                page.write_dl([(op.command, op.doc.summary) for op in members])
        click.echo(f"{_INTRO}\n\n{page.getvalue()}", nl=False)
    return 0
