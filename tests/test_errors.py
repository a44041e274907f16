"""docs/errors.md has every code, and its examples are what bh really says."""

import json
import os
import re
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import wasmtime

from bh_client.codes import CODES
from scripts import errors, machine
from tests.support import servers
from tests.support.cli import PROGRAM
from tests.support.cloud import Cloud
from tests.support.fetching import offline_caller
from tests.support.models import NO_MODEL

FAULTS = """<!doctype html><title>Faults</title><h1>Order</h1><button>Save</button><button>Save</button>
<button disabled>Send</button><button onclick="confirm('Delete the order?')">Delete</button>
<button id=spin onclick="setTimeout(() => { while (1); })">Spin</button><a href=/export>Export</a>
<label>Code <input maxlength=3></label><label>Size <select><option>Small<option>Large</select></label>
<p style="position: relative"><button>Pay</button><span style="position: absolute; inset: 0">We use cookies</span>"""
GUEST = """(module (import "bh" "call_json" (func $call (param i32 i32 i32 i32 i32 i32) (result i32)))
    (memory (export "memory") 1) (data (i32.const 0) "js{}") (func (export "run") (result i32) %s))"""
GUESTS = {
    "nosy": "(call $call (i32.const 0) (i32.const 2) (i32.const 2) (i32.const 2) (i32.const 9) (i32.const 99))",
    "loop": "(loop $again (br $again)) (i32.const 0)",
}
RUN = [code for code, example in errors.EXAMPLES.items() if "command" in example]


def text_of(*patterns):
    files = (file for pattern in patterns for file in machine.ROOT.glob(pattern))
    return "".join(file.read_text("utf-8") for file in files if file.name not in ("codes.py", "test_errors.py"))


def test_the_page_has_every_code_that_is_raised_and_no_other():
    source = text_of("bh/**/*.py", "client/**/*.py", "daemon/**/*.py", "daemon/**/*.js")
    raised = set(re.findall(r"""\b(?:Error|refuse)\(\s*"([a-z_]+)",""", source))
    assert raised <= CODES.keys() == errors.EXAMPLES.keys()
    assert [code for code in CODES if f'"{code}"' not in source] == []
    assert errors.PAGE.read_text("utf-8") == errors.render(), "Run scripts/reference.py"
    for code in CODES.keys() - RUN:  # a shell alone cannot bring these about
        for words in errors.EXAMPLES[code]["message"].replace("'default'", "…").split("…"):
            assert words.strip() in source, code


@pytest.fixture(scope="module")
def reader(chrome, authority, tmp_path_factory):
    folder = tmp_path_factory.mktemp("errors")
    with closing(Cloud(folder, authority)) as cloud, offline_caller(folder, BU_CDP_URL=chrome.url) as caller:
        cloud.most_browsers = 0
        for name, body in GUESTS.items():
            (caller.cwd / f"{name}.wasm").write_bytes(wasmtime.wat2wasm(GUEST % body))
        (skills := Path(caller.env["BH_HOME"], "domains/shop")).mkdir(parents=True)
        (skills / "torn.json").write_text("{")
        (skills / "future.json").write_text('{"format": 99}')
        yield caller.having(**NO_MODEL, PATH=f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"), cloud


@pytest.mark.parametrize("code", RUN)
def test_an_example_gives_its_code_and_message(code, reader, site, authority, closes_new_tabs):
    caller, cloud = reader
    caller = caller.having(BH_TAB=code, **(cloud.env if code.startswith("cloud") else {}))
    command, expected = errors.EXAMPLES[code]["command"], errors.EXAMPLES[code]["message"]
    site.hang("/slow")
    site.add("/export", "", status=204)
    site.add("/moved", "", status=302, headers={"Location": site.add("/faults", FAULTS)})
    if not re.search(r"bh (fetch|http-get|run|skill|operate|launch|\S*-(browser|profile))", command):
        view = caller("goto", f"{site.url}/faults")["view"]
        command = command.replace(" e1", " " + re.search(r"e\d+(?=\])", view)[0])
    with servers.refusing() as closed, servers.http2(authority.context()) as (untrusted, _):
        served = {"example.com": site.url, "http://localhost:8001/": closed, "https://localhost:8443": untrusted}
        for name, url in served.items():
            command = command.replace(name, url)
        options = {"env": caller.env, "cwd": caller.cwd, "input": "", "capture_output": True, "text": True}
        error = json.loads(subprocess.run(["bash", "-c", command], **options).stderr.splitlines()[-1])
    said = error["error"].replace(site.url, "https://example.com")
    for name, url in served.items():
        said = said.replace(url, name)
    assert error["code"] == code
    assert re.fullmatch(".*".join(map(re.escape, re.split(r"…|\be\d+\b", expected))), said, re.S), said
