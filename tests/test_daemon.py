"""A daemon's life: starting, being killed, losing its browser, being upgraded, and ending."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import bh_client
import bh_daemon
from bh_daemon.endpoints.platform import command_line
from tests.support.chrome import LOOPBACK_ONLY, Chrome, wait_until
from tests.support.cli import PROGRAM, Bh, at_once, ref_of
from tests.support.relay import Relay


def kill(bh):
    os.kill(pid := bh.pid(), signal.SIGKILL)
    wait_until(lambda: not command_line(pid))


def test_ensure_restart_and_stop(own_daemon, chrome):
    bh = own_daemon
    assert bh("ensure-daemon") == {"ok": True, "alreadyRunning": False, "name": "default"}
    assert bh("ensure-daemon")["alreadyRunning"] and bh("daemon-alive")["alive"]
    bh("js", "window.kept = 1", "--tab", "mine")
    first = bh.pid()
    assert bh("restart-daemon") == {"ok": True, "name": "default"}
    assert bh("daemon-alive")["alive"] and bh.pid() != first
    assert bh.having(BU_CDP_URL=None)("js", "kept", "--tab", "mine") == 1

    assert bh.having(BU_CDP_URL=None)("ensure-daemon", name="other", env={"BU_CDP_WS": chrome.websocket})["ok"]
    assert [(daemon["name"], daemon["connected"]) for daemon in bh("list-daemons")] == [
        ("default", True),
        ("other", True),
    ]
    tabs = chrome.pages().keys()
    for name in ("other", "default", "never-ran"):
        assert bh("stop-daemon", name).items() >= {"ok": True, "name": name}.items()
    assert list(bh.runtime_file("sock").parent.iterdir()) == [] and chrome.pages().keys() == tabs


def test_a_cold_start_holds_none_of_the_callers_pipes(own_daemon):
    ours, theirs = os.pipe()
    options = {"env": own_daemon.env, "capture_output": True, "timeout": 60, "pass_fds": [theirs]}
    assert subprocess.run([PROGRAM, "js", "1"], **options).stdout == b"1\n"
    os.close(theirs)
    assert os.read(ours, 1) == b""
    os.close(ours)


def test_twenty_commands_at_once_after_sigkill(chrome, closes_new_tabs, site):
    sleeper = [sys.executable, "-c", "input()"]
    with Relay(chrome.websocket) as relay, Bh(BU_CDP_WS=relay.websocket, BH_TAB="mine") as bh:
        old = ref_of(bh("goto", site.page("<title>Kept</title><button>Old</button>"))["view"], "Old")
        kill(bh)
        with subprocess.Popen(sleeper, stdin=subprocess.PIPE) as bystander:
            bh.runtime_file("pid").write_text(f"{bystander.pid}\n")  # as if the pid had been reused
            assert at_once(lambda _: bh("js", "document.title"), range(20)) == ["Kept"] * 20
            assert relay.handshakes == 2
            assert int(ref_of(bh.text("snapshot"), "Old")[1:]) > int(old[1:])
            bh.fails("stale_ref", "click", old)
            kill(bh)
            bh.runtime_file("pid").write_text(f"{bystander.pid}\n")
            bh("stop-daemon")
            bystander.communicate(b"\n")
        assert bystander.returncode == 0


def test_a_call_whose_daemon_is_killed_is_not_run_again(own_daemon, site):
    bh = own_daemon.having(BH_TAB="mine")
    bh("goto", site.page(""))
    with bh.start("js", "fetch('/ran'); new Promise(() => {})") as call:
        wait_until(lambda: any(seen.path == "/ran" for seen in site.requests))
        kill(bh)
        assert json.loads(call.stderr.read())["code"] == "daemon_died"
    assert [seen.path for seen in site.requests].count("/ran") == 1


def test_a_stuck_daemon_fails_the_call_and_can_be_replaced(own_daemon):
    bh = own_daemon.having(BH_TAB="mine")
    bh("js", "window.kept = 1")
    os.kill(bh.pid(), signal.SIGSTOP)
    bh.fails("daemon_unresponsive", "js", "window.kept = 2", "--timeout", "0.5")
    bh("restart-daemon", "--timeout", "1")
    assert bh("js", "kept") == 1


def test_chrome_quits_mid_call_and_comes_back_on_another_port_then_goes_for_good(site):
    with Bh(BH_IDLE_SECONDS="0.5", BH_TAB="mine") as bh:
        home, url = Path(bh.env["HOME"]), site.page("<title>Here</title>")
        (home / ".config").mkdir(parents=True)
        (home / ".config/chromium").symlink_to(home / "profile")
        with Chrome(home) as first:
            bh("goto", url)
            pid = bh.pid()
            bh.fails("wait_timeout", "wait-for-console", "never", "--timeout", "0.1")
            subprocess.run(["sleep", "1"])  # twice the idle limit, with no call
            assert bh.ask({"meta": "ping"})["pid"] == pid
            with bh.start("js", "fetch('/ran'); new Promise(() => {})", "--timeout", "100") as call:
                wait_until(lambda: any(seen.path == "/ran" for seen in site.requests))
                first.quit()
                assert json.loads(call.communicate(timeout=20)[1])["code"] == "browser_disconnected"
        with Chrome(home):
            assert bh("goto", url)["title"] == "Here"
            pid = bh.pid()
        wait_until(lambda: not command_line(pid))
        assert list(bh.runtime_file("sock").parent.iterdir()) == []


def test_a_launched_browser_survives_an_upgrade_and_a_crash_and_ends_on_stop(tmp_path, site):
    for package in (bh_client, bh_daemon):
        shutil.copytree(package.__path__[0], tmp_path / package.__name__)
    with Bh(PYTHONPATH=str(tmp_path)) as bh:
        launched = bh("launch", headless=True, args=[LOOPBACK_ONLY])
        assert bh("launch").items() >= {"alreadyRunning": True, "pid": launched["pid"]}.items()
        bh("new-tab", site.page("<script>var work = 'kept'</script>"))
        old = bh.pid()
        with bh.start("js", "fetch('/ran'); new Promise(done => setTimeout(done, 500, 'finished'))") as running:
            wait_until(lambda: any(seen.path == "/ran" for seen in site.requests))
            with (tmp_path / "bh_daemon/urls.py").open("a") as source:
                source.write("# a later release\n")
            assert bh("js", "work") == "kept" and bh.pid() != old
            assert running.stdout.read() == '"finished"\n'

        os.killpg(launched["pid"], signal.SIGKILL)
        wait_until(lambda: not bh.ask({"meta": "ping"})["connected"])
        bh.fails("tab_gone", "js", "1")
        assert bh("goto", site.page("<title>Again</title>"))["title"] == "Again"

        browser = bh("launch")["pid"]
        kill(bh)
        bh("stop-daemon")
        assert not command_line(browser) and not Path(launched["profile"]).exists()


def test_a_named_profile_keeps_its_logins(site):
    url = site.page("")
    with Bh() as bh:
        for script, cookie in (("document.cookie = 'who=me; max-age=999'; 1", 1), ("document.cookie", "who=me")):
            assert bh("launch", headless=True, profile="work", args=[LOOPBACK_ONLY])["profile"].startswith(
                bh.env["BH_HOME"]
            )
            bh("goto", url)
            assert bh("js", script) == cookie
            bh("stop-daemon")


def test_a_launch_that_cannot_work_says_why():
    with Bh() as bh:
        assert "BH_CHROME_PATH" in bh.having(BH_CHROME_PATH="/none").fails("browser_not_found", "launch")["error"]
        assert "ended" in bh.having(BH_CHROME_PATH="false").fails("browser_not_found", "launch")["error"]
        bh.fails("invalid_argument", "launch", profile="../up")


def test_the_loopback_connection_ignores_proxies(own_daemon):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        names = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "WS_PROXY")
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        variables = {spelled: address for name in names for spelled in (name, name.lower())}
        assert own_daemon.having(**variables, NO_PROXY=None, no_proxy=None)("js", "1") == 1


def test_memory_stays_flat_under_a_flood_of_events(own_daemon, site):
    bh = own_daemon.having(BH_TAB="mine")
    bh("goto", site.page(""))
    flood = """for (let n = 1; n <= 3000; n++) {
        console.log(n + 'x'.repeat(n % 500 ? 3000 : 1e6));
        if (n % 30 == 0) await fetch('/' + 'y'.repeat(2000));
    }"""
    megabytes = []
    for _ in range(4):
        bh("js", flood, "--timeout", "120")
        megabytes.append(int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{bh.pid()}/status").read_text())[1]) / 1024)
    assert megabytes[-1] - megabytes[1] < 6, megabytes  # the last two floods carried over 30 MB
    assert bh("wait-for-console", "3000x")["event"]["text"].startswith("3000x")
