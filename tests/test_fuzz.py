"""Whatever arrives on the socket, the command line or stdin gets a result or a coded error, and harms no later call.

For a longer search: FUZZ_FACTOR=50 pytest tests/test_fuzz.py
"""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

import msgspec
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from bh.local import every_operation
from bh_client import codec
from bh_client.codes import CODES
from bh_client.errors import Error
from bh_daemon import spelling
from bh_daemon.ops import argv, dispatch

OPERATIONS = every_operation()
# Those that are really run. None takes a URL or a path, or ends the tab, so nothing leaves the test's page.
HARMLESS = [
    *("js", "page-info", "list-tabs", "current-tab", "iframe-target", "snapshot", "find", "read", "observe", "table"),
    *("click", "hover", "fill-input", "check", "select-option", "fill-form", "scroll", "mouse-move", "drag"),
    *("wait-for-element", "wait-for-js", "wait-for-event", "drain-events", "console", "requests", "handle-dialog"),
]
PAGE = "<button>Go</button><input><select><option>a</select><table><tr><td>1</table>"

ODD = ["", " ", "-", "--", "=", "0", "-1", "1e999", "nan", "9" * 5000, "²", "true", "null", "[", "{", "{}", "[1]", "~x"]
ODD += ['{"a":1}', "a:b", "e1", "@e" + "9" * 30, "button", "input", "select", "text=", "role=a[", "xpath=/", "\ud800"]
words = st.sampled_from(ODD) | st.text(max_size=12)
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([10**400, 2**63, 1e308])
values = st.recursive(
    st.none() | st.booleans() | numbers | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)


def runs(examples):
    examples *= int(os.environ.get("FUZZ_FACTOR", 1))
    return settings(max_examples=examples, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def fields_of(command):
    """Its required fields and some others, with values of any type."""
    own = OPERATIONS[command].own_fields.values()
    required = {field.name: words | values for field in own if field.required}
    return st.fixed_dictionaries(required, optional={field.name: values for field in own if not field.required})


def arguments_of(command):
    flags = [spelling.flag(name) for name in OPERATIONS[command].own_fields] or ["--none"]
    flag = st.sampled_from([*flags, *(f"--no-{name[2:]}" for name in flags), *map(str.upper, flags)])
    word = (words | values.map(json.dumps)).map(lambda text: text.replace("\0", "").replace("\ud800", "\udc80"))
    return st.lists(flag | word | st.builds("{}={}".format, flag, word), max_size=5)


def calls(commands, rest):
    return st.sampled_from(sorted(commands)).flatmap(lambda command: st.tuples(st.just(command), rest(command)))


def assert_coded(error):
    assert isinstance(error["error"], str) and error["hint"], error
    assert error["code"] in CODES.keys() - {"internal_error", "daemon_died"}, error


def assert_answered(bh, line):
    after = {"meta": "js", "params": {"expression": "'next'", "tab": bh.env["BH_TAB"]}}
    with bh.dial() as sock, sock.makefile("rb") as replies:
        sock.sendall(line + b"\n" + json.dumps(after).encode() + b"\n")
        if line.strip() and "error" in (reply := json.loads(replies.readline().decode())):
            assert_coded(reply)
        assert json.loads(replies.readline()) == {"result": "next"}


@st.composite
def damaged_lines(draw):
    envelope = st.sampled_from([name for name in dispatch.Request.__struct_fields__ if name != "build"])
    request = {"meta": "iframe_target", "params": {"url_substr": "é"}} | draw(st.dictionaries(envelope, values))
    line = json.dumps(request).encode()
    start = draw(st.integers(0, len(line)))
    return draw(st.sampled_from([line, line[:start] + draw(st.binary(max_size=4)) + line[start + 1 :], line[:start]]))


@runs(300)
@given(st.binary(max_size=40) | damaged_lines())
@example(b"\xef\xbb\xbf")
def test_any_line_gets_one_reply(own_daemon, line):
    bh = own_daemon.having(BH_TAB="mine")
    if not bh.runtime_file("sock").exists():
        bh("js", "1")
    assert_answered(bh, line.replace(b"\n", b" "))


def test_any_fields_get_a_result_or_a_coded_error(bh, visit):
    @runs(250)
    @given(calls(HARMLESS, fields_of))
    def ask(call):
        params = call[1] | {"tab": bh.env["BH_TAB"], "timeout": 0.1}
        assert_answered(bh, json.dumps({"meta": call[0], "params": params}).encode())

    visit(PAGE)
    ask()


@runs(1000)
@given(calls(OPERATIONS, arguments_of))
@example(("screenshot", ["--path", "~draft.png"]))
def test_any_arguments_of_any_command_are_read_or_refused(call):
    op = OPERATIONS[call[0]]
    try:
        op.validate(argv.parse(op, call[1]), Path.cwd)
    except Error as error:
        assert error.code == "invalid_argument"
        assert_coded(error.to_reply())


@runs(200)
@given(st.text() | st.sampled_from(["--timeout", "--no-settle", "--text=x", "-h", "true", "--"]))
def test_text_stays_text_in_every_way_of_giving_it(text):
    for arguments in (["--", "input", text], ["input", f"--text={text}"], ["--text", text, "input"]):
        assert argv.parse(OPERATIONS["fill-input"], arguments) == {"selector": "input", "text": text}


def test_any_command_line_and_stdin_give_a_result_or_one_line_of_error(bh, visit):
    @runs(60)
    @given(
        calls(["js", "find", "list-tabs", "scroll"], arguments_of),
        st.lists(st.sampled_from(["--timeout", "--timeout=", "-", "--tab="]) | st.sampled_from(ODD[:-1]), max_size=2),
        st.binary(max_size=10) | st.dictionaries(st.just("timeout") | words, values).map(json.dumps).map(str.encode),
    )
    def call(command, first, stdin):
        arguments = [bh.program, command[0], *first, *command[1]]
        done = subprocess.run(arguments, input=stdin, env=bh.env, cwd=bh.cwd, capture_output=True, timeout=60)
        if done.returncode:
            assert done.stdout == b"" and done.stderr.count(b"\n") == 1, done.stderr
            assert_coded(error := json.loads(done.stderr))
            assert done.returncode == (2 if error["code"] == "invalid_argument" else 1)

    visit(PAGE)
    call()


@runs(300)
@given(values, st.text(alphabet='{}[]",:\\u 01e.-tn', max_size=10))
def test_the_quick_codec_agrees_with_json_on_anything(value, text):
    assert codec.loads(codec.dumps(value).decode()) == json.loads(json.dumps(value))
    ours = theirs = msgspec.UNSET
    with suppress(ValueError):
        ours = codec.loads(text.strip())
    with suppress(ValueError):
        theirs = json.loads(text)
    assert ours == theirs
