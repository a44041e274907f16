"""Many steps over one connection. The usual `bh batch` imports no more than any other call does."""

import time
lazy from typing import Any

from bh.api import Client
from bh_client.errors import Error
from bh_client.local import DOORS, command_name
lazy from bh import local
lazy from bh.stdin import read_json

_HINT = 'Give a list such as [{"op": "goto", "url": "example.com"}, {"op": "snapshot"}].'


def run_steps(client: Client, steps: list[Any], timeout: float | None = None) -> list[Any]:
    deadline = None if timeout is None else time.monotonic() + timeout
    results: list[Any] = []
    try:
        for step in steps:
            command, fields = _split(step)
            if deadline is not None:
                fields = _within(deadline, command, fields)
            results.append(client.call(command, **fields))
    except Error as error:
        error.details |= {"step": len(results), "results": results}
        raise
    return results


def _split(step: object) -> tuple[str, dict[str, Any]]:
    if not isinstance(step, dict) or not isinstance(step.get("op"), str):
        raise Error("invalid_argument", "A step must be an object that names its `op`.", _HINT)
    fields = dict(step)
    if (command := command_name(fields.pop("op").strip())) in DOORS:
        raise Error("invalid_argument", f"{command} cannot be a step.", f"Run `bh {command}` by itself.")
    return command, fields


def _within(deadline: float, command: str, fields: dict[str, Any]) -> dict[str, Any]:
    op, left = local.describe(command), deadline - time.monotonic()
    if left <= 0:
        raise Error("wait_timeout", f"The batch's time ran out before {command}.")
    if "timeout" in op.own_fields:  # where it is not a deadline
        return fields
    own = op.timeout if fields.get("timeout") is None else fields["timeout"]
    return fields | {"timeout": left} if isinstance(own, int | float) and left < own else fields


def from_shell(arguments: list[str]) -> Any:
    """Unlike other commands, it takes a list on stdin, and reads it even when flags follow."""
    fields: dict[str, Any] = {}
    if flags := [argument for argument in arguments if argument != "-"]:
        fields = local.parse("batch", flags)
    if "steps" not in fields:
        given = read_json()
        if isinstance(given, list) and not fields:
            return run_steps(Client(), given)
        if isinstance(given, dict) and "op" in given:
            given = [given]
        fields = (given if isinstance(given, dict) else {"steps": given}) | fields
    return Client().call("batch", **fields)
