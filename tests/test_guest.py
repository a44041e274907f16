"""`bh run-guest`: what a guest can do, and what stops it."""

import json
import re
import shlex
from pathlib import Path

import pytest
import wasmtime

from tests.support.acting import refused

IMPORT = '(import "bh" "call_json" (func $call (param i32 i32 i32 i32 i32 i32) (result i32)))'
OUT = 32768


def module(body, data=""):
    return f'(module {IMPORT} (memory (export "memory") 1) {data} (func (export "run") (result i32) {body}))'


def calling(*calls, room=16384, then="(i32.lt_s (i32.const 0))"):
    """A guest that makes these calls, and ends with `then` on what the last one returned."""
    data, steps = b"", []
    for name, request in calls:
        spans = []
        for part in (name.encode(), (request if isinstance(request, str) else json.dumps(request)).encode()):
            spans += [len(data), len(part)]
            data += part
        steps.append(f"(call $call {' '.join(f'(i32.const {n})' for n in [*spans, OUT, room])})")
    escaped = "".join(f"\\{byte:02x}" for byte in data)
    return module(" drop ".join(steps) + then, f'(data (i32.const 0) "{escaped}")')


@pytest.fixture
def guest(bh):
    def write(text):
        (path := bh.cwd / "guest.wasm").write_bytes(wasmtime.wat2wasm(text))
        return path.name

    return write


def test_a_guest_drives_the_page_with_what_it_was_granted(bh, site, guest):
    url = site.page("<button onclick='document.title=`pressed`'>Go</button>")
    path = guest(calling(("goto", {"url": url}), ("click", {"selector": "text=Go"}), ("page_info", "")))
    result = bh("run-guest", path, "--granted-operations", "goto, click,page-info")
    assert (result["success"], result["exit_code"]) == (True, 0)
    assert [call["operation"] for call in result["calls"]] == ["goto", "click", "page_info"]
    assert result["calls"][2]["result"]["title"] == bh("js", "document.title") == "pressed"


def test_the_result_reaches_the_guests_memory_and_its_exit_code_the_caller(bh, guest):
    length_and_second_byte = f"(i32.mul (i32.const 1000)) (i32.add (i32.load8_u (i32.const {OUT + 1})))"
    path = guest(calling(("js", {"expression": "'Aé'"}), then=length_and_second_byte))
    done = bh.run("run-guest", path, granted_operations=["js"])
    result = json.loads(done.stdout)
    assert (done.returncode, result["success"]) == (1, False)
    assert result["exit_code"] == 1000 * len('"Aé"'.encode()) + ord("A")


@pytest.mark.parametrize(
    ("request_", "room", "code"),
    [
        ({"expression": "throw 1"}, 4096, "js_error"),
        ("{broken", 4096, "invalid_argument"),
        ({"expression": "'x'.repeat(5000)"}, 4096, "too_large"),
        ({"expression": "'x'.repeat(5000)"}, 8, "too_large"),
    ],
)
def test_a_failed_call_is_negative_and_the_guest_goes_on(client, guest, request_, room, code):
    result = client.run_guest(guest(calling(("js", request_), room=room, then="")), granted_operations=["js"])
    assert result["calls"][0]["code"] == code
    assert result["exit_code"] == -1 if room == 8 else result["exit_code"] < -1


def numbers(*values):
    return f"(call $call {' '.join(f'(i32.const {n})' for n in values)})"


@pytest.mark.parametrize(
    ("text", "fields", "said"),
    [
        (module("(loop br 0) unreachable"), {"timeout": 0.5}, "time of 0.5 s"),
        (module("(i32.const 0)", "(func $spin (loop br 0)) (start $spin)"), {"timeout": 0.5}, "time of 0.5 s"),
        (module("(loop (drop (memory.grow (i32.const 16))) br 0) unreachable"), {}, "128 MB of memory"),
        (module("(drop (memory.grow (i32.const 20))) (i32.const 0)"), {"max_memory_mb": 1}, "1 MB of memory"),
        (module(numbers(65530, 9, 0, 0, 0, 100)), {}, "bad pointer: op"),
        (module(numbers(0, 2, -5, 2, 0, 100)), {}, "bad pointer: request"),
        (module(numbers(0, 2, 0, 0, 100, -1)), {}, "bad pointer: out"),
        (module("(i32.load (i32.const -1))"), {}, "out of bounds"),
        (module("(call $deep)", "(func $deep (result i32) (call $deep))"), {}, "stack"),
    ],
    ids=["loops", "loops at start", "grows", "grows once", "op", "request", "out", "traps", "recurses"],
)
def test_a_runaway_guest_is_stopped(bh, guest, text, fields, said):
    assert said in bh.fails("guest_stopped", "run-guest", module=guest(text), **fields)["error"]


def test_the_time_limit_cuts_a_call_short(bh, guest):
    path = guest(calling(("js", {"expression": "new Promise(() => {})", "timeout": 3600})))
    assert "time of 1 s" in bh.fails("guest_stopped", "run-guest", path, granted_operations=["js"], timeout=1)["error"]


def test_an_ungranted_call_stops_the_guest_before_anything_more_runs(bh, visit, guest):
    visit("<title>untouched</title>")
    path = guest(calling(("page_info", {}), ("get_cookies", {}), ("js", {"expression": "document.title='x'"})))
    error = bh.fails("not_allowed", "run-guest", path, granted_operations=["js", "page_info"])
    assert "get_cookies" in error["error"] and error["calls"] == [{"operation": "page_info", "ok": True}]
    assert bh("js", "document.title") == "untouched"


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("goto", {"url": "file://{}/private.txt"}),
        ("new_tab", {"url": " View-Source:file://{}/private.txt"}),
        ("screenshot", {"path": "{}/private.txt"}),
        ("http_get", {"url": "file://{}/private.txt"}),
        ("fetch", {"input": "{}/private.txt"}),
        ("route", {"url": "*", "file": "{}/private.txt"}),
        ("js", {"expression": "1", "tab": "other"}),
        ("js", {"expression": "1", "daemon_name": "other"}),
        ("js", {"expression": "1", "target_id": "AB"}),
    ],
)
def test_a_granted_operation_gives_no_way_to_the_hosts_files(bh, client, guest, name, fields):
    (private := bh.cwd / "private.txt").write_text("canary")
    request = {key: value.format(bh.cwd) for key, value in fields.items()}
    with refused("not_allowed"):
        client.run_guest(guest(calling((name, request))), granted_operations=[name])
    assert private.read_text() == "canary"


def test_a_file_in_the_tab_or_its_history_is_not_shown(bh, visit, guest):
    (private := bh.cwd / "private.html").write_text("<p>canary")
    bh("goto", private.as_uri())
    bh.fails("not_allowed", "run-guest", guest(calling(("snapshot", {}))), granted_operations=["snapshot"])
    visit("<p>web")
    error = bh.fails("not_allowed", "run-guest", guest(calling(("back", {}))), granted_operations=["back"])
    assert "canary" not in json.dumps(error)


@pytest.mark.parametrize("name", ["cdp_raw", "upload_file", "launch", "run_guest", "no_such"])
def test_what_would_open_the_host_cannot_be_granted(client, guest, name):
    with refused("invalid_argument") as caught:
        client.run_guest(guest(module("(i32.const 0)")), granted_operations=[name])
    assert name in caught.value.message.replace("-", "_")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "cannot be loaded"),
        (b"\xff\xfenot wasm", "cannot be loaded"),
        (b'(module (import "wasi_snapshot_preview1" "fd_write" (func)))', "fd_write"),
        (b'(module (memory (export "memory") 60000))', "exceeds"),
        (b'(module (func (export "run") (result i32) (i32.const 0)))', "no `memory`"),
        (b'(module (memory (export "memory") 1) (func (export "run")))', "no `run() -> i32`"),
    ],
)
def test_a_module_of_the_wrong_shape_is_named(client, content, said):
    Path("bad.wasm").write_bytes(content)
    with refused("invalid_argument", said):
        client.run_guest("bad.wasm")


def test_the_example_in_the_docs_runs_as_an_editor_may_save_it(bh, visit):
    page = (Path(__file__).parent.parent / "docs/guests.md").read_text()
    text, command = (re.search(rf"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("wat", "sh"))
    (bh.cwd / "title.wat").write_text(text, "utf-8-sig", newline="\r\n")
    visit("<title>Hello</title>")
    assert bh(*shlex.split(command)[1:])["calls"][0]["result"]["title"] == "Hello"
