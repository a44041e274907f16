"""An operation as a click command, and its shell arguments as fields."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec
lazy import click

from bh_client.errors import Error, unknown
from bh_daemon import jsonio
from bh_daemon.ops.registry import Field, Operation
from bh_daemon.spelling import flag

_FLAG = re.compile(r"--[A-Za-z][\w-]*(=|$)")
_TRUTH = {"true": True, "false": False}
_TEXT_KINDS = {str, Path, Literal}


def type_name(field: Field) -> str:
    def name(info: msgspec.inspect.Type) -> str:
        match info:
            case msgspec.inspect.UnionType(types=members):
                return "|".join(filter(None, map(name, members)))
            case msgspec.inspect.Metadata(type=inner):
                return name(inner)
            case msgspec.inspect.LiteralType(values=values):
                return "|".join(map(str, values))
        words = {"Str": "text", "Int": "integer", "Float": "number", "Bool": "boolean", "List": "list"}
        words |= {"Custom": "path", "None": ""}
        return words.get(type(info).__name__.removesuffix("Type"), "object")

    return name(msgspec.inspect.type_info(field.type))


def usage(op: Operation) -> str:
    fields = [field for field in op.fields.values() if field.positional]
    return " ".join(field.name.upper() if field.required else f"[{field.name.upper()}]" for field in fields)


def _singular(field: Field) -> str | None:
    """The repeatable flag of an object of pairs: `--header K:V` beside `--headers JSON`."""
    return flag(field.name[:-1]) if field.kinds == {dict} and field.name.endswith("s") else None


@cache
def command(op: Operation) -> click.Command:
    options: list[click.Parameter] = [click.Argument(["_words"], nargs=-1, metavar=usage(op))]
    for field in op.fields.values():
        default = op.timeout if field.name == "timeout" and field.name not in op.own_fields else field.default
        shown = not field.required and default not in (None, "", float("inf")) and default is not False
        text = op.doc.meanings[field.name] + (f" Default: {str(default).lower()}." if shown else "")
        if field.kinds == {bool}:
            names = [f"{flag(field.name)}/{flag('no_' + field.name)}", field.name]
            options.append(click.Option(names, default=None, help=text))
        else:
            metavar = type_name(field) if Literal in field.kinds else type_name(field).upper()
            names = [*filter(None, (flag(field.name), _singular(field))), field.name]
            options.append(click.Option(names, multiple=True, metavar=metavar, help=text))
    return click.Command(
        op.command,
        params=options,
        help=f"{op.doc.summary}\n\n{op.doc.prose}",
        epilog="\b\nExample:\n" + "\n".join(f"  {example}" for example in op.doc.examples),
        add_help_option=False,
        context_settings={"ignore_unknown_options": True},  # so that -300 is a value
    )


def parse(op: Operation, arguments: list[str]) -> dict[str, Any]:
    words, fields = arguments, {}
    if any(argument.startswith("--") for argument in arguments):
        try:
            given = command(op).make_context(op.command, _tidy(op, arguments)).params
        except click.UsageError as exc:
            raise Error("invalid_argument", exc.format_message(), op.usage_hint) from None
        words = list(given.pop("_words"))
        for name, value in given.items():
            if isinstance(value, bool):
                fields[name] = value
            elif value:
                fields[name] = _value(op, op.fields[name], list(value))
    placed = op.place(words)
    if twice := [field.name for field, _ in placed if field.name in fields]:
        raise Error("invalid_argument", f"{twice[0]} is given twice.", op.usage_hint)
    return fields | {f.name: _value(op, f, word if isinstance(word, list) else [word]) for f, word in placed}


def _tidy(op: Operation, arguments: list[str]) -> list[str]:
    """Refuse unknown flags, and accept `--max_dim`, `--settle false` and `--settle=false`."""
    options = {name: option for option in command(op).params[1:] for name in option.opts + option.secondary_opts}
    tidy, rest = [], arguments[::-1]
    while rest and rest[-1] != "--":
        argument = rest.pop()
        if not _FLAG.prefixmatch(argument):
            tidy.append(argument)
            continue
        name, equals, value = argument.partition("=")
        name = flag(name[2:])
        if equals:
            rest.append(value)
        if name == "--tab" and name not in options:  # a caller may put its tab on every call
            del rest[-1:]
        elif (option := options.get(name)) is None:
            raise unknown(f"{op.command} flag", name, list(options), op.usage_hint)
        elif not option.secondary_opts:
            tidy += [name, *([rest.pop()] if rest else [])]
        elif rest and rest[-1].lower() in _TRUTH and name in option.opts:
            tidy.append(name if _TRUTH[rest.pop().lower()] else option.secondary_opts[0])
        elif equals:
            raise Error("invalid_argument", f"{name} takes true or false.", op.usage_hint)
        else:
            tidy.append(name)
    return tidy + rest[::-1]


def _value(op: Operation, field: Field, words: list[str]) -> Any:
    """Numbers and booleans stay text here: validation reads them, as it does at every door."""
    word = words[-1]
    if dict in field.kinds and not field.kinds & _TEXT_KINDS:
        pairs = [*_pairs(op, field, item).items() for item in words]
        if len(merged := dict(pairs)) < len(pairs):
            twice = next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
            raise Error("invalid_argument", f"{field.name}: {twice} is given twice.", op.usage_hint)
        return merged
    if field.name in op.verbatim:
        return word
    if list in field.kinds and len(words) > 1:
        return words
    if field.kinds & {list, dict, Any} and (Any in field.kinds or word.lstrip().startswith(("[", "{"))):
        try:
            return msgspec.json.decode(word)
        except (msgspec.DecodeError, RecursionError) as exc:
            if not field.kinds & {Any, *_TEXT_KINDS}:
                raise _not_json(op, field, exc) from None
    return word


def _pairs(op: Operation, field: Field, word: str) -> dict[str, Any]:
    if not word.lstrip().startswith(("{", "[")) and (pair := re.fullmatch(r"([\w.-]+)(?::\s*|=)(.*)", word, re.S)):
        return {pair[1]: pair[2]}
    try:
        return msgspec.json.decode(word, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as exc:
        raise _not_json(op, field, exc) from None


def _not_json(op: Operation, field: Field, cause: Exception) -> Error:
    problem = f"{field.name} takes JSON ({type_name(field)}): {jsonio.fault_of(cause)}."
    return Error("invalid_argument", problem, op.usage_hint)
