"""Whose tab is whose, and what happens when one is closed, detached, stuck or crashed."""

import json

import pytest

from tests.support.chrome import Chrome, wait_until
from tests.support.cli import Bh, at_once
from tests.support.relay import Relay

COUNTER = "<title>{}</title><script>var clicks = 0; onclick = () => clicks++</script><button>Go</button>"


def test_ten_named_callers_share_one_websocket(chrome, closes_new_tabs, site):
    site.add("/", "")
    with Relay(chrome.websocket) as relay, Bh(BU_CDP_WS=relay.websocket) as bh:

        def visit(n):
            bh("goto", f"{site.url}/?n={n}", "--tab", f"agent{n}")
            return bh("js", "location.href", "--tab", f"agent{n}")

        assert at_once(visit, range(10)) == [f"{site.url}/?n={n}" for n in range(10)]
        assert relay.handshakes == 1
        assert {tab["owner"] for tab in bh("list-tabs")} == {None, *(f"agent{n}" for n in range(10))}


def test_callers_on_different_tabs_never_wait_for_each_other(bh, site):
    with bh.start("goto", site.hang("/slow"), "--timeout", "100") as slow:
        wait_until(lambda: site.requests)
        assert bh("goto", site.page("<title>Quick</title>"), "--tab", "quick")["title"] == "Quick"
        assert slow.poll() is None
        slow.kill()


def test_the_users_tab_is_only_borrowed(own_daemon, chrome, site):
    bh = own_daemon
    chrome.open(site.page("<title>Behind</title>"))
    users = chrome.open(url := site.page(COUNTER.format("User")))
    chrome.cdp("Target.createTarget", {"url": site.page("<title>Later</title>"), "background": True})
    assert bh("page-info").items() >= {"title": "User", "target_id": users, "sx": 0}.items()
    bh("click", "button")
    assert chrome.js(users, "clicks") == 1
    for other in (bh.having(BH_TAB="named"), bh.having(BU_NAME="other")):
        assert other("js", "location.href") == "about:blank"

    bh.fails("invalid_argument", "close-tab")
    bh("goto", site.page("<title>Ours</title>"))
    ours = bh("current-tab")
    assert ours["target_id"] == ours["targetId"] != users and chrome.pages()[users]["url"] == url
    assert bh("close-tab") == {"closed": ours["target_id"]}

    assert bh("switch-tab", users).items() >= {"current": True, "title": "User", "owner": "default"}.items()
    bh("goto", site.page("<title>Taken</title>"))
    assert chrome.js(users, "document.title") == "Taken"


def test_a_target_id_as_tab_moves_nobody(bh, chrome, site, visit):
    visit("<title>Mine</title>")
    other = chrome.open(site.page("<title>Other</title>"))
    assert bh("js", "document.title", "--tab", other) == "Other"
    assert bh("js", "document.title") == "Mine"
    assert bh("close-tab", other) == {"closed": other}
    bh.fails("tab_gone", "js", "1", "--tab", other)
    bh.fails("tab_gone", "switch-tab", other)


@pytest.mark.parametrize("way_on", ["goto", "new-tab", "switch-tab", "ensure-real-tab"])
def test_a_tab_closed_from_outside_is_gone_until_another_is_picked(bh, chrome, site, visit, way_on):
    users = chrome.open(url := site.page(COUNTER.format("User")))
    visit(COUNTER.format("Ours"))
    ours = bh("current-tab")["target_id"]
    chrome.cdp("Target.closeTarget", {"targetId": ours})
    for call in (["click", "button"], ["click", "20", "20"], ["page-info"], ["close-tab"]):
        bh.fails("tab_gone", *call)
    assert chrome.js(users, "clicks") == 0
    bh(way_on, *{"switch-tab": [users], "ensure-real-tab": []}.get(way_on, [url]))
    assert bh("page-info")["target_id"] != ours


def test_a_tab_that_closes_ends_the_call_on_it(bh, chrome, site, visit):
    visit("")
    ours = bh("current-tab")["target_id"]
    with bh.start("js", "fetch('/ran'); new Promise(() => {})", "--timeout", "100") as call:
        wait_until(lambda: any(seen.path == "/ran" for seen in site.requests))
        chrome.cdp("Target.closeTarget", {"targetId": ours})
        assert json.loads(call.communicate(timeout=20)[1])["code"] == "tab_gone"


def test_a_detached_session_comes_back_with_its_settings(bh, visit):
    visit(COUNTER.format("Ours"))
    bh("set-viewport", width=500, height=400)
    bh("route", url="*/api", body="canned")
    session = bh.ask({"meta": "session", "params": {"tab": bh.env["BH_TAB"]}})["session_id"]
    bh("cdp-raw", "Target.detachFromTarget", params={"sessionId": session})
    bh("click", "button")
    assert bh("js", "[clicks, innerWidth, await (await fetch('/api')).text()]") == [1, 500, "canned"]


def test_internal_pages_are_listed_only_when_asked_for(bh, chrome):
    tools = chrome.cdp("Target.createTarget", {"url": "devtools://devtools/bundled/inspector.html"})["targetId"]
    wait_until(lambda: tools in str(bh("list-tabs", include_internal=True)))
    assert tools not in str(bh("list-tabs"))


def test_an_isolated_tab_has_its_own_cookies_which_end_with_it(bh, chrome, site):
    url, before = site.page(""), chrome.cdp("Target.getBrowserContexts")["browserContextIds"]
    bh("new-tab", url)
    bh("js", "document.cookie = 'who=user'")
    bh("new-tab", url, "--isolated")
    assert bh("js", "document.cookie") == ""
    bh("close-tab")
    wait_until(lambda: chrome.cdp("Target.getBrowserContexts")["browserContextIds"] == before)


def test_a_spinning_tab_is_named_and_can_be_closed(bh, own_daemon, chrome, visit):
    visit("")
    stuck = bh("current-tab")["target_id"]
    bh.fails("tab_unresponsive", "js", "while (1) {}", "--timeout", "0.5")
    assert "busy" in bh.fails("tab_unresponsive", "page-info", "--timeout", "0.5")["error"]
    assert bh("js", "1", "--tab", "beside") == own_daemon("js", "1", "--tab", "cold") == 1
    own_daemon.fails("tab_unresponsive", "js", "1", "--tab", stuck, "--timeout", "0.5")
    bh("close-tab")
    assert stuck not in chrome.pages()


def test_a_frozen_tab_wakes_to_be_driven(bh, chrome, site):
    frozen = chrome.open(site.page(COUNTER.format("Frozen")))
    chrome.cdp("Page.setWebLifecycleState", {"state": "frozen"}, chrome.attach(frozen))
    bh("switch-tab", frozen)
    bh("click", "button")
    assert bh("js", "new Promise(done => setTimeout(done, 1, clicks))") == 1


@pytest.mark.parametrize("attached", [True, False])
@pytest.mark.parametrize("way_on", ["goto", "reload", "close-tab"])
def test_a_crashed_tab_is_named_and_can_be_revived_or_closed(bh, chrome, site, attached, way_on):
    tab = chrome.open(url := site.page("<title>Alive</title>"))
    bh("switch-tab", tab)
    if attached:
        bh("page-info")
    session = chrome.attach(tab)
    chrome.cdp("Page.navigate", {"url": "chrome://kill"}, session)
    wait_until(lambda: "tab_crashed" in bh.run("js", "1", "--timeout", "2").stderr)
    bh.fails("tab_crashed", "click", "20", "20")
    if way_on == "close-tab":
        assert bh("close-tab") == {"closed": tab}
    else:
        assert bh(way_on, *([url] if way_on == "goto" else []))["title"] == "Alive"
        assert bh("page-info")["target_id"] == tab


def test_with_300_tabs_open_only_the_one_in_use_is_attached(tmp_path):
    with Chrome(tmp_path, "--renderer-process-limit=4") as chrome, Bh(BU_CDP_URL=chrome.url) as bh:
        for _ in range(299):
            chrome.cdp("Target.createTarget", {"url": "about:blank", "background": True})
        assert bh("js", "6 * 7") == 42
        assert len(bh("list-tabs")) == 300
        assert [id for id, info in chrome.pages().items() if info["attached"]] == [bh("current-tab")["target_id"]]


def test_a_tab_that_waits_for_its_server_is_not_taken_for_stuck(bh, chrome, site):
    tab = chrome.open(site.page(""))
    chrome.js(tab, f"location = '{site.add('/slow', '<title>Late</title>', delay=3.5)}'")
    wait_until(lambda: site.requests[-1].path == "/slow")
    bh("switch-tab", tab)
    assert bh("wait-for-load") is True
    assert bh("page-info")["title"] == "Late"


def test_calls_that_run_out_of_time_while_attaching_leave_no_session_behind(own_daemon, chrome):
    own_daemon("ensure-daemon")
    tabs = [chrome.open("about:blank") for _ in range(3)]
    for tab in tabs:
        for timeout in (0.0001, 0.0002, 0.0004, 0.0008, 0.0016, 30):
            reply = own_daemon.ask({"meta": "js", "params": {"expression": "1", "tab": tab, "timeout": timeout}})
        assert reply == {"result": 1}
    assert own_daemon.ask({"meta": "ping"})["holds"]["sessions"] == len(tabs)


def test_goto_on_a_machine_so_busy_that_a_renderer_takes_seconds_to_start(tmp_path, site):
    (slow := tmp_path / "slow").write_text(f'#!/bin/sh\n[ -e {tmp_path}/busy ] && sleep 3\nexec "$@"\n')
    slow.chmod(0o700)
    flags = (f"--renderer-cmd-prefix={slow}", "--disable-features=SpareRendererForSitePerProcess")
    with Chrome(tmp_path, *flags) as chrome, Bh(BU_CDP_URL=chrome.url) as bh:
        (tmp_path / "busy").touch()
        assert bh("new-tab", site.page("<title>There</title>"))["title"] == "There"


def test_a_script_whose_session_is_lost_before_its_value_is_read_is_not_run_again(chrome, closes_new_tabs, site):
    with Relay(chrome.websocket) as relay, Bh(BU_CDP_WS=relay.websocket, BH_TAB="mine") as bh:
        tab = bh("goto", site.page("<script>var runs = 0</script>"))["target_id"]
        session = bh.ask({"meta": "session", "params": {"tab": "mine"}})["session_id"]
        relay.replying.clear()
        with bh.start("js", "[++runs]", "--timeout", "60") as script:
            wait_until(lambda: chrome.js(tab, "runs"))
            with bh.start("cdp-raw", "Target.detachFromTarget", json.dumps({"sessionId": session})):
                wait_until(lambda: not chrome.pages()[tab]["attached"])
                relay.replying.set()
            assert "browser_disconnected" in script.stderr.read()
        assert bh("js", "runs") == 1


@pytest.mark.parametrize("command", ["current-tab", "close-tab", "switch-tab mine --activate"])
def test_a_tab_that_closes_before_the_daemon_hears_of_it_is_gone(chrome, closes_new_tabs, site, command):
    with Relay(chrome.websocket) as relay, Bh(BU_CDP_WS=relay.websocket, BH_TAB="mine") as bh:
        tab = bh("goto", site.page(""))["target_id"]
        relay.replying.clear()
        chrome.cdp("Target.closeTarget", {"targetId": tab})
        wait_until(lambda: tab not in chrome.pages())
        before = relay.bytes_to_browser
        with bh.start(*command.split(), "--timeout", "60") as call:
            wait_until(lambda: relay.bytes_to_browser > before)
            relay.replying.set()
            assert json.loads(call.stderr.read())["code"] == "tab_gone"
