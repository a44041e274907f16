"""Many steps in one call: as a JSON list, and as Python."""

import json
import subprocess

import pytest

from bh import Error
from tests.support.cli import PROGRAM


def js(*expressions):
    return [{"op": "js", "expression": expression} for expression in expressions]


def test_a_batch_gives_each_result_however_the_list_arrives(bh, client):
    steps = [*js("window.n = 1", "++n"), {"op": "Daemon_Alive"}]
    text, results = json.dumps(steps), [1, 2, {"alive": True, "name": "default"}]
    assert bh("batch", stdin=f"\ufeff{text}\r\n") == results
    assert bh("batch", text) == bh("batch", steps=steps) == client.batch(steps) == results
    assert bh("batch", stdin="[]") == []
    assert bh("batch", "--tab", "batch-other", stdin=json.dumps(js("typeof n"))) == ["undefined"]


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (*js("missing"), "js_error"),
        ({"op": "jss"}, "invalid_argument"),
        ({"expression": "1"}, "invalid_argument"),
        ("js", "invalid_argument"),
        ({"op": "run", "code": "1"}, "invalid_argument"),
    ],
)
def test_a_batch_stops_at_its_first_failure_and_says_what_was_done(bh, step, code):
    error = bh.fails(code, "batch", stdin=json.dumps([*js("window.n = 1"), step, *js("n = 2")]))
    assert (error["step"], error["results"], bh("js", "n")) == (1, [1], 1)


def test_a_batch_needs_steps(bh):
    for nothing in ("", "7", '"js"'):
        bh.fails("invalid_argument", "batch", stdin=nothing)


def test_a_batchs_timeout_covers_all_its_steps(client):
    client.js("1")
    with pytest.raises(Error) as raised:
        client.batch(js(*["new Promise(done => setTimeout(done, 300))"] * 10), timeout=1)
    assert raised.value.code == "wait_timeout" and raised.value.details["step"] < 4


def test_run_has_every_operation_as_a_function(bh):
    script = "def double(n):\n    return js(f'{n} * 2')\nprint([double(n) for n in (1, 2)], daemon_alive()['alive'])\n"
    indented = "".join(f"  {line}\r\n" for line in script.splitlines())
    for text in (script, f"\ufeff\r\n{indented}", json.dumps({"code": script})):
        assert bh.text("run", stdin=text) == "[2, 4] True\n"


def test_a_file_runs_as_python_would_run_it(bh):
    (bh.cwd / "tools").mkdir()
    (bh.cwd / "tools/neighbour.py").write_text("WORD = 'é'", "utf-8")
    (bh.cwd / "tools/job.py").write_text(
        "import sys, neighbour\nif __name__ == '__main__':\n"
        "    print(neighbour.WORD, sys.argv[1:], current_tab()['owner'])\n"
        "    sys.exit(3)"
    )
    done = bh.run("run", "tools/job.py", "--tab", "run-other", "--", "a", "--b")
    assert (done.returncode, done.stdout) == (3, "é ['a', '--b'] run-other\n")


@pytest.mark.parametrize(
    ("script", "code", "words"),
    [
        ("x = 1\njs('missing')", "js_error", "missing is not defined"),
        ("x = 1\nopen('absent')", "script_error", "FileNotFoundError"),
        ("js('window.ran = 1')\nif", "script_error", "SyntaxError"),
    ],
)
def test_a_failing_script_names_its_line(bh, script, code, words):
    error = bh.fails(code, "run", stdin=script)
    assert error["line"] == 2 and words in error["error"]
    assert bh("js", "window.ran") is None


def test_a_timeout_ends_even_a_script_that_catches_everything(bh):
    script = "import time\nwhile True:\n  try: time.sleep(1)\n  except Exception: pass"
    bh.fails("wait_timeout", "run", "--timeout", "0.2", stdin=script)


def test_run_refuses_no_script_and_half_of_one(bh):
    bh.fails("invalid_argument", "run")
    bh.fails("file_error", "run", "absent.py")
    pipe = subprocess.PIPE
    with subprocess.Popen([PROGRAM, "run"], env=bh.env, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        process.stdin.write(b"print('half')\n")
        process.stdin.flush()
        assert process.wait(60) == 2 and process.stdout.read() == b""


def test_run_prints_utf_8_in_any_locale(bh):
    ascii_only = bh.having(LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0")
    assert ascii_only.text("run", "--code", r"print('\u00e9')") == "é\n"
