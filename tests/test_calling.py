"""The shell's door: arguments, stdin, stdout, failures and help."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from bh_client import codec
from tests.support.cli import PROGRAM, Bh


def shell(bh, script):
    env = bh.env | {"PATH": f"{Path(PROGRAM).parent}:{bh.env['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], env=env, cwd=bh.cwd, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "typed",
    [
        '\ufeff{"expression":"\'é你\'"}',
        '\r\n\r\n{\r\n "expression": "\'é你\'"\r\n}\r\n\r\n',
        '{"expression":"\'\\u00e9\\u4f60\'","timeout":"5","target_id":null}',
    ],
)
def test_json_as_people_save_it(bh, typed):
    assert bh.having(LC_ALL="C").text("js", stdin=typed) == '"é你"\n'


def test_flags_in_any_spelling_and_values_that_look_like_flags(bh):
    assert bh("js", "-3", "--timeout=5") == -3
    assert bh("JS", "--expression", "1+1") == 2
    assert bh("js", "--", "--window.innerWidth < 1e9") is True
    assert bh("list_tabs", "--include_internal", "false") == bh("list-tabs", "--no-include-internal")
    raw = bh("cdp-raw", "Runtime.evaluate", "--params", '{"expression":"6*7"}')
    assert raw["result"]["value"] == 42


def test_a_shell_loop_keeps_its_own_stdin(bh):
    assert shell(bh, "printf '1\\n2\\n3\\n' | while read n; do bh js $n*2; done") == "2\n4\n6\n"


def test_a_terminal_null_empty_or_closed_stdin_means_no_fields(bh):
    outputs = shell(bh, "bh current-tab </dev/null; : | bh current-tab; bh current-tab <&-").splitlines()
    ours, theirs = pty.openpty()
    outputs.append(subprocess.check_output([PROGRAM, "current-tab"], stdin=theirs, env=bh.env, timeout=60))
    os.close(ours), os.close(theirs)
    assert [json.loads(output)["current"] for output in outputs] == [True] * 4


def test_a_whole_value_runs_while_the_pipe_stays_open(bh):
    with bh.start("js") as call:
        for piece in ('{"expression": "({a:1}', ').a"}'):
            call.stdin.write(piece)
            call.stdin.flush()
        assert call.stdout.read() == "1\n"


def test_a_silent_pipe_is_an_error_that_names_the_fix(bh):
    with bh.start("page-info") as call:
        error = json.loads(call.stderr.read())
    assert (call.returncode, error["code"]) == (2, "invalid_argument") and "</dev/null" in error["hint"]


@pytest.mark.parametrize(
    ("arguments", "stdin", "says"),
    [
        (["js"], '{"expression": ', "not valid JSON"),
        (["js"], "{'expression': '1'}", "not valid JSON"),
        (["js"], '{"expression":"1"} {"expression":"2"}', "not valid JSON"),
        (["js"], "[1]", "JSON object"),
        (["js"], "[" * 100_000, "nested"),
        (["js"], "{}", "expression"),
        (["js"], '{"expresion":"1"}', "'expression'"),
        (["js"], '{"expression":7}', "expression"),
        (["js"], '{"expression":"1","timeout":NaN}', "JSON"),
        (["js"], '{"expression":"1","daemon_name":"../x"}', "daemon name"),
        (["js"], '{"expression":"1","daemon_name":7}', "daemon name"),
        (["js", "1", "--timout", "5"], "", "'--timeout'"),
        (["js", "1", "--timeout", "-1"], "", "timeout"),
        (["js", "1", "--timeout", "soon"], "", "timeout"),
        (["js", "1", "--timeout"], "", "--timeout"),
        (["js", "1", "+", "1"], "", "Quote"),
        (["js", "1", "--expression", "2"], "", "twice"),
        (["cdp-raw", "Page.enable", "--params", "{x"], "", "JSON"),
        (["page-inf", "--timeout", "5"], "", "'page-info'"),
        (["stop-demon"], "", "'stop-daemon'"),
        (["help", "page-inf"], "", "'page-info'"),
        (["daemon-alive", "--nam", "x"], "", "'--name'"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_is_named_and_the_daemon_carries_on(bh, arguments, stdin, says):
    bh("list-tabs")
    pid = bh.pid()
    error = bh.fails("invalid_argument", *arguments, stdin=stdin)
    assert says in error["error"] and error["retryable"] is False
    assert bh.ask({"meta": "ping"})["pid"] == pid


def test_errors_and_batches_print_text_as_results_do(bh):
    text = r"'你\x9b'"
    assert bh.text("batch", stdin=json.dumps([{"op": "js", "expression": text}])) == '["你\\u009b"]\n'
    assert "你" in (said := bh.run("js", f"throw {text}").stderr) and "\x9b" not in said


def test_bytes_that_are_not_utf8(bh):
    script = """printf '{"expression":"\\xff"}' | bh js 2>&1 || true; bh js $'"a\\xffb".length'"""
    error, length = shell(bh, script).splitlines()
    assert "UTF-8" in json.loads(error)["error"] and length == "3"


@pytest.mark.parametrize("name", ["a b", "../up", "é", "x" * 65, "a.b", "a\n"])
def test_a_bad_daemon_name_makes_no_file(name):
    with Bh(BU_NAME=name) as bh:
        assert "BU_NAME" in bh.fails("invalid_argument", "page-info")["hint"]
        assert list(bh.folder.iterdir()) == []


def test_a_field_beats_a_variable(own_daemon):
    bh = own_daemon.having(BU_NAME="one", BH_TAB="left")
    assert bh("current-tab", daemon_name="two", tab="right")["owner"] == "right"
    assert bh("current-tab", "--daemon-name", "two")["owner"] == "left"
    assert [daemon["name"] for daemon in bh("list-daemons")] == ["two"]


def test_a_deadline_ends_the_call(bh):
    bh("js", "1")
    error = bh.fails("wait_timeout", "js", "new Promise(() => {})", "--timeout", "0.3")
    assert error["retryable"] and "about:blank" in error["error"]
    assert bh("js", "1") == 1


def test_paths_are_the_callers(bh):
    bh("js", "1")
    assert bh("screenshot", path="shot.png")["path"] == str(bh.cwd / "shot.png")
    assert (bh.cwd / "shot.png").read_bytes().startswith(b"\x89PNG")


def test_a_reader_that_leaves_early_sees_no_traceback(bh):
    assert shell(bh, """bh js '"x".repeat(1e6)' 2>errors | head -c 3; cat errors""") == '"xx'


def test_help_starts_no_daemon():
    with Bh() as bh:
        assert "page-info" in bh.text("--help") and bh.text() == bh.text("help")
        page = bh.text("js", "--help")
        assert "--target-id" in page and "bh js 'document.title'" in page
        assert re.fullmatch(r"bh \d+\.\d+\.\d+\n", bh.text("--version"))
        assert bh("daemon-alive") == {"alive": False, "name": "default"}


def test_the_hot_path_imports_next_to_nothing(bh):
    bh("js", "1")
    report = bh.having(PYTHONPROFILEIMPORTTIME="1").run("js", expression="1").stderr
    ours = re.findall(r"(?m)(\S+)$", report.rpartition("| site\n")[2])
    assert "bh.cli" in ours
    assert {name for name in ours if not name.startswith("bh")} <= {"_json", "_socket", "select"}


@pytest.mark.parametrize("value", [{"a": [1, 2.5, None, True]}, "é\ud800\x1b\u2028", 10**30, [], {"": {}}])
def test_the_quick_codec_agrees_with_json(value):
    assert json.loads(codec.dumps(value)) == json.loads(codec.line(value)) == codec.loads(json.dumps(value)) == value
