"""The doors agree, for every operation, on names, defaults and errors."""

import ast
import inspect
import json

import pytest

from bh import Error, cli
from bh.local import every_operation
from bh_client.local import DOORS
from bh_daemon.ops import argv
from scripts import stub
from tests.support.mcp import serving


def stub_defaults(definition):
    arguments = definition.args
    named = [argument.arg for argument in arguments.args[1:]]
    pairs = [
        *zip(named[::-1], arguments.defaults[::-1], strict=False),
        *zip((argument.arg for argument in arguments.kwonlyargs), arguments.kw_defaults, strict=True),
    ]
    return {name: ast.literal_eval(default) for name, default in pairs if default}


def raised_by(function, *args, **fields):
    with pytest.raises(Error) as raised:
        function(*args, **fields)
    return raised.value.to_reply()


def test_the_doors_agree_on_names_defaults_and_errors(bh, client, monkeypatch):
    ops = every_operation()
    definitions = ast.parse(stub.STUB.read_text("utf-8")).body[-1].body
    in_stub = {definition.name: definition for definition in reversed(definitions)}
    in_help = bh.text("--help").split()
    in_run = bh.text("run", "--code", "print(*globals())").split()
    with serving(bh, "--all") as mcp:
        tools = mcp.tools()
        assert tools.keys() | set(DOORS) == in_stub.keys() == {op.python_name for op in ops.values()}
        for command, op in ops.items():
            name = op.python_name
            assert command in in_help and name in in_run and name in dir(client)

            parameters = inspect.signature(getattr(client, name)).parameters
            defaults = {field: p.default for field, p in parameters.items() if p.default is not p.empty}
            assert [option.name for option in argv.command(op).params[1:]] == list(parameters)
            assert stub_defaults(in_stub[name]) == defaults

            for wrong in ({"timeuot": 1}, {"timeout": "soon"}):
                expected = raised_by(getattr(client, name), **wrong)
                assert expected["code"] == "invalid_argument"
                if command in DOORS:
                    continue
                assert raised_by(client.batch, [{"op": command, **wrong}]) == expected | {"step": 0, "results": []}
                assert mcp.error(name, **wrong) == expected
                if op.local:  # in this process, since each would load the libraries anew
                    monkeypatch.setattr("bh.cli.read_json", wrong.copy)
                    monkeypatch.setattr("bh.batch.read_json", wrong.copy)
                    assert raised_by(cli._run, [command]) == expected
                elif "timeout" in wrong:
                    assert json.loads(bh.run(command, "--timeout", "soon").stderr) == expected
                else:
                    assert bh.ask({"meta": name, "params": wrong}) == expected

            if command not in DOORS:
                schema = tools[name].input_schema
                assert list(schema["properties"]) == list(parameters)
                assert set(schema.get("required", ())) == parameters.keys() - defaults.keys()
                assert {field: schema["properties"][field].get("default") for field in defaults} == defaults
                assert tools[name].annotations.read_only_hint == op.read_only
