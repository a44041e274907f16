"""Skills on disk: $BH_HOME/domains/<site>/<name>.json."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from bh_client.errors import Error, unknown
from bh_daemon import folders, jsonio
from bh_daemon.skills import arguments
from bh_daemon.skills.format import FORMAT, Skill

NAME = re.compile(r"[A-Za-z0-9_-]{1,100}/[A-Za-z0-9_-]{1,100}")
_MAX_BYTES = 8 << 20
_SAMPLE = 600


class _Head(msgspec.Struct):
    format: int


def path_of(name: str, env: Mapping[str, str] = os.environ) -> Path:
    if not NAME.fullmatch(name):
        hint = "Use site/name, each of letters, digits, _ and -, such as pypi/search."
        raise Error("invalid_argument", f"{name[:200]!r} is not a skill's name.", hint)
    return folders.home(env, "domains") / f"{name}.json"


def names() -> list[str]:
    root = folders.home(os.environ, "domains")
    return sorted(filter(NAME.fullmatch, (f"{file.parent.name}/{file.stem}" for file in root.glob("*/*.json"))))


def existing(name: str, env: Mapping[str, str] = os.environ) -> Path:
    if not (path := path_of(name, env)).is_file():
        raise Error("skill_not_found", unknown("skill", name, names()).message)
    return path


def load(name: str, env: Mapping[str, str] = os.environ) -> Skill:
    path = existing(name, env)
    try:
        text = folders.read_text(path, _MAX_BYTES)
    except Error as error:
        raise Error("skill_damaged", error.message) from None
    try:
        if (version := msgspec.json.decode(text, type=_Head).format) > FORMAT:
            problem = f"{path} has format {version}, and this release of bh reads up to {FORMAT}."
            raise Error("skill_too_new", problem)
        return msgspec.json.decode(text, type=Skill)
    except (ValueError, RecursionError) as exc:
        raise Error("skill_damaged", f"{path} is not a valid skill: {jsonio.fault_of(exc)}.") from None


def save(name: str, skill: Skill) -> Path:
    path = path_of(name)
    path.parent.mkdir(0o700, exist_ok=True)
    folders.write_whole(path, msgspec.json.format(msgspec.json.encode(skill)) + b"\n")
    return path


def remove(name: str) -> None:
    existing(name).unlink()


def as_data(skill: Skill) -> dict[str, Any]:
    return dict(msgspec.to_builtins(skill))


def summary(name: str, skill: Skill) -> dict[str, Any]:
    about = {"name": name, "usage": arguments.usage(name, skill), "strategy": skill.strategy, "proven": skill.proven}
    return about | {"changes": skill.changes} | ({"description": skill.description} if skill.description else {})


def sample(result: Any) -> dict[str, Any]:
    """Enough of a result to see that it is the right one."""
    rows = {"rows": len(result)} if isinstance(result, list) else {}
    start = result[:2] if rows else result
    text = start if isinstance(start, str) else msgspec.json.encode(start).decode()
    return rows | {"sample": start if len(text) <= _SAMPLE else f"{text[:_SAMPLE]}…"}
