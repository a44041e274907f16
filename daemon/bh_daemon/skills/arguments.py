"""A skill's arguments: their names, and reading them from a shell."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from bh_client.errors import Error, unknown
from bh_daemon.skills.format import Skill
from bh_daemon.spelling import flag

RESERVED = frozenset({"params", "param", "heal", "verify", "model", "timeout", "tab", "daemon_name", "help"})
NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
_SWITCHES = ("heal", "verify")


def _key(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def as_text(given: Mapping[str, object]) -> dict[str, str]:
    return {_key(name): str(value) for name, value in given.items()}


def examples(given: Mapping[str, object]) -> dict[str, str]:
    values = as_text(given)
    for name, value in values.items():
        if not NAME.fullmatch(name) or name in RESERVED:
            hint = f"Use letters, digits and _, and none of {', '.join(sorted(RESERVED))}."
            raise Error("invalid_argument", f"An argument cannot be called {name[:100]!r}.", hint)
        if not value.strip():
            raise Error("invalid_argument", f"The example of {name} is empty.", "Give the value that was used.")
    return values


def usage(name: str, skill: Skill) -> str:
    flags = {f"{flag(key)} {key.upper()}": param.login for key, param in skill.params.items()}
    return " ".join(["bh", name, *(f"[{text}]" if login else text for text, login in flags.items())])


def check(name: str, skill: Skill, given: Mapping[str, str]) -> None:
    hint = f"Usage: {usage(name, skill)}"
    for key in given.keys() - skill.params.keys():
        raise unknown(f"{name} argument", key, list(skill.params), hint)
    if lacking := [key for key, param in skill.params.items() if key not in given and not param.login]:
        if any(skill.params[key].secret for key in lacking):
            hint += ". To keep a secret out of the process list, give all arguments as a JSON object on stdin."
        raise Error("invalid_argument", f"{name} needs {', '.join(map(flag, lacking))}.", hint)


def fields_of(name: str, given: dict[str, Any], action: str = "run") -> dict[str, Any]:
    """The fields of `skill`, from a call in which each argument is a field of its own."""
    own = {key: value for key, value in given.items() if key in RESERVED}
    params = own.pop("params", None) or {}
    if not isinstance(params, dict):
        raise Error("invalid_argument", "params must be an object.", f"`bh skill show {name}` gives the arguments.")
    params = params | {key: value for key, value in given.items() if key not in RESERVED}
    return own | {"action": action, "name": name, "params": params}


def from_flags(name: str, words: list[str]) -> dict[str, Any]:
    """The flags depend on the skill, and are all plain pairs: click would only add its import to each run."""
    hint = f"Give each argument as --name VALUE. `bh skill show {name}` lists them."
    fields: dict[str, Any] = {}
    rest = words[::-1]
    while rest:
        word, equals, value = rest.pop().partition("=")
        key = _key(word[2:])
        if not word.startswith("--") or not key:  # not quoted: it may be part of a password
            raise Error("invalid_argument", "A value has no flag before it. Quote text with spaces.", hint)
        if not equals and key in _SWITCHES:
            value = rest.pop() if rest and rest[-1].lower() in ("true", "false") else "true"
        elif not equals:
            if not rest:
                raise Error("invalid_argument", f"{word[:100]} needs a value.", hint)
            value = rest.pop()
        if key == "param" and "=" in value:
            key, value = value.split("=", 1)
        if key in fields:
            raise Error("invalid_argument", f"{flag(key)[:100]} is given twice.", hint)
        fields[key] = value
    try:
        return fields | ({"params": msgspec.json.decode(fields["params"])} if "params" in fields else {})
    except ValueError, RecursionError:
        raise Error("invalid_argument", "--params takes a JSON object.", hint) from None
