"""When `fetch` turns to a browser, which one, and what it then takes."""

import json
import os
import signal
from pathlib import Path

import pytest
import trio

from bh_daemon.endpoints import platform
from bh_daemon.fetch import reading
from bh_daemon.fetch.order import Order
from scripts import machine
from tests.support import apps, servers
from tests.support.chrome import Chrome, wait_until
from tests.support.desktop import Desktop
from tests.support.fetching import PROSE, SHELL, artifact, lines_of, offline_caller, seen
from tests.support.widgets import build_widgets

WALL = "<title>Just a moment...</title><p>Verifying you are human.<script>1</script>"


def test_a_real_react_build_is_rendered_and_leaves_no_tab(fetcher, chrome):
    before = chrome.pages().keys(), chrome.cdp("Target.getBrowserContexts")
    with apps.static_files(build_widgets()) as app:
        result = fetcher("fetch", f"{app.url}react.html")
        unrendered = fetcher("fetch", f"{app.url}react.html", render="none")
    assert "This text is rendered by React." in result["content"] and result["warnings"] == []
    trace = result["trace"]
    assert (trace["escalation_reason"], trace["render_used"]) == ("empty_html_shell", True)
    assert trace["main_request_observed"] and trace["http_version"] and trace["remote_addr"] in app.url
    assert (unrendered["content"], unrendered["page_kind"]) == ("", "empty_html_shell")
    wait_until(lambda: (chrome.pages().keys(), chrome.cdp("Target.getBrowserContexts")) == before)


def test_no_documentation_page_with_text_of_its_own_would_be_rendered():
    async def kinds():
        order, pages = Order(want=frozenset()), sorted(machine.PYTHON_DOCS.rglob("*.html"))
        return {page.name: (await reading.of_html(page.read_text("utf-8"), "", order)).kind for page in pages}

    found = trio.run(kinds)
    assert len(found) > 400 and {name for name, kind in found.items() if kind} == set()


def test_a_part_that_is_still_loading_is_rendered_but_not_talk_of_one(fetcher, site):
    waiting = ["<div id=part><b>Loading prices…</b></div>", "<div id=part aria-busy=true></div>"]
    static = "<h2>Loading</h2><pre>Loading...</pre><p>It says <i>Loading...</i></p><p id=part hidden>Loading...</p>"
    urls = [site.page(f"<p>{PROSE}</p>{part}<script>part.innerText = 'Lamp'</script>") for part in (*waiting, static)]
    found = [
        (line["trace"].get("escalation_reason"), line["content"]) for line in lines_of(fetcher.run("fetch", *urls))
    ]
    assert found[:2] == [("empty_html_shell", f"{PROSE.strip()}\n\nLamp")] * 2 and found[2][0] is None


def test_each_reason_to_turn_to_the_browser_is_named(fetcher, site):
    def only_for_browsers(path, **refusal):
        def handler(request):
            request.reply(f"<p>{PROSE}") if "Chrome" in request.headers["User-Agent"] else request.reply(**refusal)

        return site.route(path, handler)

    def drops_others(request):
        request.close_connection = "Chrome" not in request.headers["User-Agent"] or request.reply(f"<p>{PROSE}")

    urls = {
        "http_status_403": only_for_browsers("/403", body="No", status=403),
        "bot_wall_detected": only_for_browsers("/wall", body=WALL),
        "http_failed_target_unreachable": site.route("/drop", drops_others),
        "empty_html_shell": site.page(f"<style>b {{ display: none }}</style><b>Template</b>{SHELL}"),
    }
    for reason, line in zip(urls, lines_of(fetcher.run("fetch", *urls.values())), strict=True):
        assert (line["trace"]["escalation_reason"], line["status"], line["content"]) == (reason, 200, PROSE.strip())
        assert "page_kind" not in line


def test_what_the_browser_also_meets_is_reported_as_it_is(fetcher, site):
    urls = [
        site.add("/wall", WALL, status=403),
        site.add("/404", "<p>Gone", status=404),
        site.add("/empty", "", status=404),
        site.add("/401", "<p>Who?", status=401, headers={"WWW-Authenticate": "Basic"}),
        site.add("/json", '{"error": "<no>"}', status=422, type="application/json"),
        "http://no-such-host.test/",
    ]
    wall, *others, unknown = lines_of(fetcher.run("fetch", *urls))
    assert wall["page_kind"] == "bot_wall_detected" and "handoff" in wall["warnings"][0]
    expected = [(404, "Gone"), (404, ""), (401, "Who?"), (422, '{"error": "<no>"}')]
    assert [(line["status"], line["content"]) for line in others] == expected
    assert unknown["code"] == "dns_resolution_failed"
    assert unknown["trace"]["escalation_reason"] == "http_failed_dns_resolution_failed"


def test_without_a_browser_the_reply_in_hand_is_given_with_a_warning(site, tmp_path):
    with offline_caller(tmp_path, BH_CHROME_PATH=str(tmp_path / "none")) as bh, servers.refusing() as closed:
        result = bh("fetch", site.add("/", "<p>No", status=403))
        assert (result["status"], result["content"], result["trace"]["render_used"]) == (403, "No", False)
        assert "browser_not_found" in result["warnings"][0]
        bh.fails("browser_not_found", "fetch", site.url, want="screenshot")
        bh.fails("target_unreachable", "fetch", closed)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_private_browser_stands_in_for_the_users_and_ends_with_the_daemon(site, tmp_path, end):
    with offline_caller(tmp_path) as bh:
        assert bh("fetch", site.page(SHELL))["content"] == PROSE.strip()
        assert bh.ask({"meta": "ping"})["connected"] is False
        (lock,) = Path(bh.env["BH_TMP_DIR"]).glob("profiles/*/*SingletonLock")
        pid = int(os.readlink(lock).rpartition("-")[2])
        bh("stop-daemon") if end == "stop" else os.kill(bh.pid(), signal.SIGKILL)
        wait_until(lambda: not platform.command_line(pid))
        assert end == "kill" or not lock.parent.exists()


def test_no_window_or_allow_dialog_rises_on_the_users_screen(site, tmp_path):
    with Desktop() as desktop, offline_caller(tmp_path) as bh:
        home = Path(bh.env["HOME"])
        with desktop.everyday_chrome(home, site.page("<title>Front</title>")):
            desktop.wait_for_window("Front")
            port = (home / ".config/chromium/DevToolsActivePort").read_text().split()[0]
            windows = desktop.windows()
            for caller in (bh, bh.having(BU_CDP_URL=f"http://127.0.0.1:{port}")):
                assert caller("fetch", site.page(SHELL))["content"] == PROSE.strip()
                assert desktop.windows() == windows and not bh.ask({"meta": "ping"})["connected"]
        with Chrome(tmp_path / "headed", display=desktop.display, url=site.page("<title>Open</title>")) as headed:
            desktop.wait_for_window("Open")
            windows = desktop.windows()
            result = bh.having(BU_CDP_URL=headed.url)("fetch", site.page(SHELL), want="content,screenshot")
            assert result["content"] == PROSE.strip() and desktop.windows() == windows


def test_every_artifact_is_saved_and_the_logs_hold_no_secret(fetcher, site):
    site.add("/api", '{"access_token": "canary", "rows": 3}', type="application/json")
    html = """<input type=password><button>Go</button><script>
        const secret = 'can' + 'ary'; localStorage.kept = 'yes'; document.querySelector('input').value = secret;
        fetch('/api?token=' + secret, {method: 'POST', body: JSON.stringify({password: secret})})
          .then(r => r.json()).then(data => { document.body.append(`${data.rows} rows`); console.log('got', data) })
        </script>"""
    want = ["content", "body", "text", "rendered_html", "screenshot", "observation", "network", "console", "storage"]
    result = fetcher("fetch", site.page(html), want=want, headers={"X-Api-Key": "canary"}, cookies={"c": "canary"})
    assert result["trace"]["escalation_reason"] == "artifact_requested"
    assert artifact(result, "body").endswith(html)
    assert all("3 rows" in artifact(result, name) for name in ("content", "text", "rendered_html"))
    assert Path(result["screenshot_file"]).read_bytes().startswith(b"\x89PNG")
    assert json.loads(artifact(result, "observation"))["nodes"][1]["name"] == "Go"
    assert any(each["text"].startswith("got") for each in json.loads(artifact(result, "console")))
    (call,) = [
        each for each in json.loads(artifact(result, "network"))["log"]["entries"] if "/api" in each["request"]["url"]
    ]
    assert json.loads(call["response"]["content"]["text"]) == {"access_token": "***", "rows": 3}
    state = json.loads(artifact(result, "storage"))
    assert state["origins"] == [{"origin": site.url, "localStorage": [{"name": "kept", "value": "yes"}]}]
    assert [cookie["name"] for cookie in state["cookies"]] == ["c"]
    texts = [artifact(result, name) for name in want if name not in ("screenshot", "storage")]
    assert "canary" not in "".join([json.dumps(result), fetcher.logs(), *texts])


@pytest.mark.parametrize("wait", ["auto", "idle", "ms:1500", "selector:#late", "selector-visible:p"])
def test_each_wait_sees_late_content(fetcher, site, wait):
    site.add("/data", "Arrived", delay=0.3)
    script = "fetch('/data').then(r => r.text()).then(text => document.body.innerHTML = `<p id=late>${text}`)"
    assert fetcher("fetch", site.page(f"<p hidden></p><script>{script}</script>"), wait=wait)["content"] == "Arrived"


def test_a_page_is_drawn_as_on_a_screen(fetcher, site):
    frame = site.page("<button>Inside</button>", other_site=True)
    html = f"""<body style="background: #f00"><p id=p>Waiting</p><iframe src={frame}></iframe><script>
        const drawn = () => p.textContent = `${{innerWidth > 700}} ${{document.visibilityState}}`;
        new IntersectionObserver(([seen]) => seen.isIntersecting && requestAnimationFrame(drawn)).observe(p)</script>"""
    done = fetcher.run("fetch", site.page(html), site.page(html), want="content,screenshot,observation", concurrency=1)
    for line in lines_of(done):
        assert line["content"].startswith("true visible")
        assert "Inside" in artifact(line, "observation")


def test_an_empty_page_is_given_time_for_a_slow_answer(fetcher, site):
    site.add("/data", PROSE, delay=4)
    url = site.page(
        "<p id=p>Loading</p><script>fetch('/data').then(async r => p.textContent = await r.text())</script>"
    )
    result = fetcher("fetch", url)
    assert (result["content"], result["warnings"]) == (PROSE.strip(), [])


def test_a_wait_that_cannot_be_met_says_why(fetcher, site):
    url = site.page(f"<p hidden>Unseen</p><img src={site.hang('/picture')}>")
    fetcher.fails("invalid_argument", "fetch", url, wait="selector:p[[")
    assert site.requests == []
    assert not fetcher.fails("wait_selector_unmatched", "fetch", url, wait="selector-visible:p", timeout=4)["retryable"]
    fetcher.fails("navigation_timeout", "fetch", url, wait="load", timeout=2)
    fetcher.fails("navigation_timeout", "fetch", site.hang("/slow"), wait="selector:p", timeout=2)


def test_pages_that_misbehave_cost_only_their_own_line(fetcher, site):
    urls = [
        site.page(f"<script>alert(1); onbeforeunload = () => 'stay'</script>{SHELL}"),
        site.page(f"<script>location.replace({site.page(SHELL, other_site=True)!r})</script>"),
        site.add("/204", "", status=204),
        site.page("<script>while (1);</script>"),
        site.page(SHELL),
    ]
    done = fetcher.run("fetch", urls=urls, render="always", concurrency=1, url_timeout=6)
    alerts, moves, empty, spins, last = lines_of(done)
    assert (
        alerts["content"] == moves["content"] == last["content"] == PROSE.strip() and "dialog" in alerts["warnings"][0]
    )
    assert moves["final_url"].startswith(site.other_url)
    assert (empty["status"], empty["content"], spins["code"]) == (204, "", "navigation_timeout")


def test_a_page_in_a_list_finds_nothing_that_the_last_one_left(fetcher, site):
    site.add("/sets", "", headers={"Set-Cookie": "server=1"})
    html = """<body><script>(async () => {
        const found = [document.cookie, localStorage.a, sessionStorage.a, name, (await indexedDB.databases()).length];
        document.body.append('Found:' + found.filter(Boolean).join());
        const leave = () => { document.cookie = 'js=1'; localStorage.a = sessionStorage.a = name = 'left' };
        leave(); await fetch('/sets'); onpagehide = leave; indexedDB.open('left');
    })()</script>"""
    urls = [site.page(html) for _ in range(3)]
    lines = lines_of(fetcher.run("fetch", urls=urls, render="always", concurrency=1, cookies={"ours": 1}))
    assert [line["content"] for line in lines] == ["Found:ours=1"] * 3


@pytest.mark.parametrize("render", ["none", "always"])
def test_only_logged_in_sees_the_users_cookies_and_no_fetch_adds_to_them(fetcher, site, chrome, render):
    chrome.cdp("Storage.clearCookies")
    chrome.cdp("Storage.setCookies", {"cookies": [{"name": "sid", "value": "mine", "url": site.url, "httpOnly": True}]})
    try:
        fetcher("fetch", site.add("/out", "<p>Out", headers={"Set-Cookie": "new=1"}), render=render)
        site.add("/in", "", status=302, headers={"Location": f"{site.other_url}/away"})
        fetcher("fetch", f"{site.url}/in", render=render, logged_in=True, cookies={"extra": "1"})
        sent = [seen(site, path)[0].get("cookie") for path in ("/out", "/in", "/away")]
        assert sent == [None, "sid=mine; extra=1", None]
        assert [cookie["name"] for cookie in chrome.cdp("Storage.getCookies")["cookies"]] == ["sid"]
    finally:
        chrome.cdp("Storage.clearCookies")


def test_a_named_tab_is_rendered_in_and_left_as_it_was_set(fetcher, site):
    tab = fetcher("new-tab", site.page("<p>Before"), "--isolated")["target_id"]
    fetcher("js", "document.cookie = 'own=1'")
    fetcher("fetch", site.add("/cookies", "<p>Mine"), logged_in=True)
    assert seen(site, "/cookies")[0]["cookie"] == "own=1" and "Before" in fetcher.text("read")
    extras = {"headers": {"X-Key": "1"}, "cookies": {"extra": "1"}, "user_agent": "Ferry/1"}
    assert fetcher("fetch", site.add("/in-tab", "<p>After"), tab=tab, **extras)["trace"]["render_used"]
    assert fetcher.text("read") == "After\n"
    fetcher("reload")
    during, later = seen(site, "/in-tab")
    assert (during["x-key"], during["cookie"], during["user-agent"]) == ("1", "own=1; extra=1", "Ferry/1")
    assert "x-key" not in later and later["cookie"] == "own=1" and "Chrome" in later["user-agent"]


def test_a_caller_that_gives_up_leaves_no_tab(fetcher, site, chrome):
    before = chrome.pages().keys()
    with fetcher.start("fetch", site.hang("/a"), site.hang("/b"), "--render", "always") as call:
        wait_until(lambda: len(site.requests) == 2)
        call.kill()
    wait_until(lambda: chrome.pages().keys() == before)
