"""Finding the browser, and saying what to do when there is none."""

import os
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import trio

from bh_client.errors import Error
from bh_daemon.endpoints import discovery, platform
from tests.support.cli import Bh


@pytest.fixture
def dead_port():
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))  # ours, and refusing
        yield sock.getsockname()[1]


@pytest.fixture
def home(tmp_path, monkeypatch, dead_port):
    """For discovery in this process, where the usual ports can be swapped for the test's own."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "LOCALAPPDATA", "WSL_DISTRO_NAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(discovery, "_USUAL_PORTS", (dead_port,))
    return tmp_path


def plant(folder, port, path="/devtools/browser/stale"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "DevToolsActivePort").write_text(f"{port}\n{path}")


def port_of(chrome):
    return urlsplit(chrome.url).port


@pytest.mark.parametrize(
    ("macos", "folder"),
    [
        (False, ".config/google-chrome"),
        (False, ".config/microsoft-edge-beta"),
        (False, ".config/BraveSoftware/Brave-Browser"),
        (False, ".var/app/com.google.Chrome/config/google-chrome"),
        (False, "snap/chromium/common/chromium"),
        (False, "AppData/Google/Chrome SxS/User Data"),
        (True, "Library/Application Support/Google/Chrome Canary"),
        (True, "Library/Application Support/Arc/User Data"),
    ],
)
def test_a_profile_folder_with_a_stale_path(home, chrome, monkeypatch, macos, folder):
    monkeypatch.setattr(platform, "MACOS", macos)
    monkeypatch.setenv("LOCALAPPDATA", str(home / "AppData"))
    plant(home / folder, port_of(chrome))
    assert trio.run(discovery.discover).websocket == chrome.websocket


def test_the_usual_ports_come_last(home, chrome, monkeypatch, dead_port):
    plant(home / ".config/chromium", dead_port)
    monkeypatch.setattr(discovery, "_USUAL_PORTS", (dead_port, port_of(chrome)))
    assert trio.run(discovery.discover).websocket == chrome.websocket


def test_a_failure_lists_what_was_tried_and_the_next_step(home, dead_port):
    plant(home / ".config/chromium", dead_port)
    with pytest.raises(Error, match=rf"chromium \(not running\); ports {dead_port}.*bh launch") as failure:
        trio.run(discovery.discover)
    assert failure.value.code == "browser_not_found"
    (home / ".config/google-chrome").mkdir()
    (home / ".config/google-chrome/SingletonLock").symlink_to(f"host-{os.getpid()}")
    with pytest.raises(Error, match=r"remote debugging off.*chrome://inspect"):
        trio.run(discovery.discover)


def test_a_browser_that_is_starting_is_waited_for(home, chrome, dead_port):
    plant(profile := home / ".config/chromium", dead_port)
    (profile / "SingletonLock").symlink_to(f"host-{os.getpid()}")

    async def start_late():
        await trio.sleep(0.3)
        plant(profile, port_of(chrome))

    async def race():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(start_late)
            return await discovery.discover()

    assert trio.run(race).websocket == chrome.websocket


def test_dead_silent_and_broken_profiles_do_not_hide_a_live_one(chrome, dead_port):
    with Bh() as bh, socket.create_server(("127.0.0.1", 0)) as silent:
        config = bh.folder / "config"
        plant(config / "google-chrome", dead_port)
        plant(config / "google-chrome-beta", silent.getsockname()[1])
        plant(config / "google-chrome-unstable", "garbage")
        plant(config / "microsoft-edge", port_of(chrome))
        found = bh.having(XDG_CONFIG_HOME=str(config))
        assert found("page-info", daemon_name="default")["target_id"] in chrome.pages()
        assert found("doctor")["ok"]


def test_an_address_as_people_type_it(own_daemon, chrome):
    own_daemon("list-tabs")
    port = port_of(chrome)
    for typed in (f"127.0.0.1:{port}", f" HTTP://localhost:{port}/\r", f"{chrome.url}/json/version"):
        assert own_daemon.having(BU_CDP_URL=typed)("list-tabs")
    assert own_daemon.having(BU_CDP_URL=None, BU_CDP_WS=chrome.websocket)("list-tabs")


def test_a_dead_endpoint_is_named_and_then_corrected(own_daemon, chrome, site, dead_port):
    for variable, address in (
        ("BU_CDP_URL", f"http://127.0.0.1:{dead_port}"),
        ("BU_CDP_URL", site.url),
        ("BU_CDP_WS", f"ws://127.0.0.1:{dead_port}/devtools/browser/x"),
        ("BU_CDP_WS", f"ws://127.0.0.1:{port_of(chrome)}/stale"),
    ):
        caller = own_daemon.having(**{"BU_CDP_URL": None, variable: address})
        assert variable in caller.fails("browser_not_found", "page-info")["hint"]
    (failed,) = [check for check in caller("doctor")["checks"] if not check["ok"]]
    assert failed["name"] == "browser" and failed["fix"]
    own_daemon.having(BU_CDP_URL="ftp://127.0.0.1").fails("invalid_argument", "page-info")
    pid = own_daemon.pid()
    assert own_daemon("list-tabs") and own_daemon.pid() == pid


def test_another_endpoint_is_refused_and_none_means_the_daemons(own_daemon, dead_port):
    tabs = own_daemon("list-tabs")
    own_daemon.having(BU_CDP_URL=f"http://127.0.0.1:{dead_port}").fails("endpoint_mismatch", "list-tabs")
    own_daemon.having(BU_CDP_URL=None).fails("endpoint_mismatch", "launch")
    assert own_daemon.having(BU_CDP_URL=None)("list-tabs") == tabs


def test_the_default_folders_are_private_and_in_the_users_home(own_daemon):
    bh = own_daemon.having(BH_TMP_DIR=None, BH_HOME=None)
    shot = Path(bh("screenshot", "--tab", "mine")["path"])
    assert shot.is_relative_to(bh.env["HOME"]) and shot.parent.stat().st_mode & 0o077 == 0
