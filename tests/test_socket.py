"""The socket's protocol, and what a caller can do wrong on it."""

import json
import os
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from bh_client.wire import MAX_REQUEST_BYTES
from tests.support.chrome import wait_until
from tests.support.cli import PROGRAM, Bh


def line(request):
    return json.dumps(request).encode() + b"\n"


def evaluate(expression, **envelope):
    return {"method": "Runtime.evaluate", "params": {"expression": expression}, **envelope}


def js(bh, expression):
    return {"meta": "js", "params": {"expression": expression, "tab": bh.env["BH_TAB"]}}


def test_raw_cdp_and_the_verbs(own_daemon, chrome, site):
    bh = own_daemon.having(BU_NAME="raw")
    bh("ensure-daemon")
    assert bh.ask({"meta": "ping"}).items() >= {"pong": True, "pid": bh.pid()}.items()
    assert "product" in bh.ask({"method": "Browser.getVersion"})["result"]
    assert bh.ask(evaluate("console.log('heard'); 42"))["result"]["result"]["value"] == 42
    assert isinstance(bh.ask({"method": "No.such"})["error"], str)
    assert bh.ask(evaluate("1", session_id="0" * 32))["code"] == "cdp_error"

    ours = bh.ask({"meta": "session"})["session_id"]
    drained = bh.ask({"meta": "drain_events"})
    (heard,) = [event for event in drained["events"] if event["method"] == "Runtime.consoleAPICalled"]
    assert (heard["session_id"], heard["params"]["args"][0]["value"]) == (ours, "heard")
    assert "heard" not in str(bh.ask({"meta": "drain_events"})["events"])

    attach = {"targetId": chrome.open(site.page("<title>Other</title>")), "flatten": True}
    other = bh.ask({"method": "Target.attachToTarget", "params": attach})["result"]["sessionId"]
    assert bh.ask(evaluate("document.title", session_id=other))["result"]["result"]["value"] == "Other"
    assert bh.ask({"meta": "set_session", "session_id": other}) == {"session_id": other} == bh.ask({"meta": "session"})
    assert bh.ask({"meta": "page_info"})["result"]["title"] == "Other"
    assert bh.ask({"meta": "set_session", "session_id": "nonsense"})["code"] == "invalid_argument"

    assert bh.ask({"meta": "pending_dialog"}) == {"dialog": None}
    bh.ask(evaluate("setTimeout(() => alert('Hello'))"))
    assert wait_until(lambda: bh.ask({"meta": "pending_dialog"})["dialog"]) == {"type": "alert", "message": "Hello"}

    assert bh.ask({"meta": "shutdown"}) == {"ok": True}
    assert not bh.runtime_file("sock").exists() and not bh.runtime_file("pid").exists()


def test_one_connection_carries_many_requests_past_bad_ones(bh):
    bh("js", "1")
    bad = [b"garbage", b"\xff\xfe", b"[1]", b"{}", b'{"meta":7}', b'{"meta":"js","params":[]}', b'{"meta":"nope"}']
    bad += [b'{"meta":"js","params":' + b'{"a":' * 100_000, b'{"meta":"stop_daemon"}', b'{"meta":"js","params":{']
    with bh.dial() as sock, sock.makefile("rb") as replies:
        for number, request in enumerate(bad):
            sock.sendall(request + b"\r\n\n" + line(js(bh, str(number))))
            error = json.loads(replies.readline())
            assert error["code"] == "invalid_argument" and isinstance(error["error"], str) and error["hint"]
            assert json.loads(replies.readline()) == {"result": number}


def test_a_caller_that_has_finished_writing_still_gets_its_reply(bh):
    bh("js", "1")
    with bh.dial() as sock:
        sock.sendall(line(js(bh, "new Promise(done => setTimeout(done, 300, 5))")).rstrip())
        sock.shutdown(socket.SHUT_WR)
        assert sock.makefile("rb").read() == b'{"result":5}\n'


def test_half_a_line_an_oversized_one_and_a_caller_that_never_reads_harm_nobody_else(bh):
    bh("js", "1")
    with bh.dial() as half, bh.dial() as deaf, bh.dial() as oversized:
        half.sendall(b'{"meta":"js","par')
        deaf.sendall(line(js(bh, "'x'.repeat(5e6)")) * 3)
        oversized.sendall(b"x" * (MAX_REQUEST_BYTES + (1 << 20)))
        with oversized.makefile("rb") as replies:
            assert json.loads(replies.readline())["code"] == "too_large"
            oversized.sendall(b"the rest of it\n" + line(js(bh, "1")))
            assert json.loads(replies.readline()) == {"result": 1}
        assert bh("js", "2") == 2
    assert bh("js", "3") == 3


def test_hanging_up_cancels_the_call(bh, visit):
    visit("<script>var clicks = 0</script><button hidden id=late onclick=clicks++>Late</button><input>")
    with bh.dial() as sock:
        sock.sendall(line({"meta": "click", "params": {"selector": "#late", "timeout": 60, "tab": bh.env["BH_TAB"]}}))
        bh("js", "1")
    bh("js", "late.hidden = false")
    bh("fill-input", "input", "the lock is free", "--timeout", "20")
    assert bh("js", "clicks") == 0


def test_files_are_private_under_umask_0(own_daemon):
    subprocess.run([PROGRAM, "screenshot"], env=own_daemon.env, input=b"", capture_output=True, check=True, umask=0)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in own_daemon.folder.rglob("*")}
    assert {"bu-default.sock", "bu-default.pid", "logs"} <= modes.keys()
    assert {name: oct(mode) for name, mode in modes.items() if mode & 0o077} == {}


@pytest.mark.parametrize("planted", ["link", *(["socket"] if os.geteuid() == 0 else [])])  # only root can chown
def test_nothing_is_sent_to_a_planted_socket(planted):
    with Bh() as bh, socket.socket(socket.AF_UNIX) as stranger:
        path = bh.runtime_file("sock")
        path.parent.mkdir()
        stranger.bind(str(path if planted == "socket" else bh.folder / "elsewhere"))
        stranger.listen()
        if planted == "socket":
            os.chown(path, 65534, 65534)
        else:
            path.symlink_to(bh.folder / "elsewhere")
        for command in ("page-info", "daemon-alive", "stop-daemon"):
            assert "BH_RUNTIME_DIR" in bh.fails("socket_unavailable", command)["error"]
        assert bh("list-daemons") == []
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


def test_a_link_planted_as_the_pid_file_is_not_followed():
    with Bh() as bh:
        (precious := bh.folder / "precious").write_text("kept")
        bh.runtime_file("pid").parent.mkdir()
        bh.runtime_file("pid").symlink_to(precious)
        bh.fails("socket_unavailable", "page-info")
        assert precious.read_text() == "kept"


def test_an_unusable_runtime_folder_is_named():
    with Bh() as bh:
        (bh.folder / "file").touch()
        for folder, cause in ((bh.folder / ("x" * 150), "too long"), (bh.folder / "file/below", "Not a directory")):
            error = bh.having(BH_RUNTIME_DIR=str(folder)).fails("socket_unavailable", "page-info")
            assert cause in error["error"] and "BH_RUNTIME_DIR" in error["hint"]


def test_an_unusable_scratch_folder_is_named(own_daemon):
    (own_daemon.folder / "file").touch()
    error = own_daemon.having(BH_TMP_DIR=str(own_daemon.folder / "file/below")).fails("file_error", "page-info")
    assert "BH_TMP_DIR" in error["error"]
    own_daemon("restart-daemon")
    assert own_daemon("js", "1") == 1


def test_a_sandbox_that_forbids_sockets_is_named():
    with Bh() as bh:
        Path(bh.folder, "sitecustomize.py").write_text(
            "import sys\n"
            "def sandbox(event, _):\n"
            "    if event in ('socket.bind', 'socket.connect'):\n"
            "        raise PermissionError(1, 'Operation not permitted')\n"
            "sys.addaudithook(sandbox)\n"
        )
        error = bh.having(PYTHONPATH=str(bh.folder)).fails("socket_unavailable", "page-info")
        assert "not permitted" in error["error"] and "sandbox" in error["hint"]
