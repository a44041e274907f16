"""Cookies, saved state, emulation and the downloads folder."""

import json
import subprocess
from pathlib import Path

import pytest

from scripts import machine
from tests.support.chrome import LOOPBACK_ONLY, chromium_program

HELD = "[document.cookie.split('; ').sort().join('; '), localStorage.getItem('who')]"


@pytest.fixture
def private(bh, site):
    """A tab with a cookie jar of its own, on the site."""
    site.add("/", "<p>Home")
    bh("new-tab", site.url, "--isolated")
    return bh


def test_cookies_are_set_read_and_cleared_by_domain(private, site, chrome):
    bh = private
    cookies = [
        {"name": "here", "value": "1", "sameSite": "lax"},
        {"name": "deep", "value": "2", "domain": ".shop.example.com", "httpOnly": True},
        {"name": "wide", "value": "3", "domain": ".example.com"},
        {"name": "other", "value": "4", "url": "notexample.com"},
    ]
    assert bh("set-cookies", cookies=cookies) == {"set": 4}
    assert bh("js", "document.cookie") == "here=1"
    assert [cookie["value"] for cookie in bh("get-cookies")] == ["1"]
    assert {cookie["name"] for cookie in bh("get-cookies", "shop.example.com")} == {"deep", "wide"}
    assert "wide" not in {cookie["name"] for cookie in chrome.cdp("Storage.getCookies")["cookies"]}
    assert bh("set-cookies", cookies=bh("get-cookies", "--all")) == {"set": 4}
    assert bh("clear-cookies", "com") == {"cleared": 0}
    assert bh("clear-cookies", "shop.example.com") == {"cleared": 1, "kept_for_parent_domains": [".example.com"]}
    assert bh("clear-cookies", "https://Example.com/login") == {"cleared": 1}
    assert {cookie["name"] for cookie in bh("get-cookies", "--all")} == {"here", "other"}


@pytest.mark.parametrize(
    "cookie",
    [{"name": "a"}, {"name": "a", "value": "1;2"}, {"name": "a", "value": "1", "sameSite": "None", "secure": False}],
)
def test_a_cookie_that_is_not_set_is_an_error(private, cookie):
    private.fails("invalid_argument", "set-cookies", cookies=[cookie])
    assert private("get-cookies") == []


def test_state_goes_to_playwright_and_comes_back(private, site):
    bh = private
    for url, who in ((site.other_url, "bob"), (site.url, "adä")):
        bh("goto", url)
        bh("js", f"document.cookie = 'sid={who[0]}'; localStorage.setItem('who', '{who}')")
    saved = bh("save-state", "ours.json")
    assert (saved["cookies"], saved["origins"]) == (2, 2) and Path(saved["path"]).stat().st_mode & 0o77 == 0
    assert bh("save-state", "one.json", "--domains", "localhost")["domains"] == ["localhost"]

    script = f"""(async () => {{
        const options = {json.dumps({"executablePath": chromium_program(), "args": [LOOPBACK_ONLY]})};
        const browser = await require('playwright-core').chromium.launch(options);
        const context = await browser.newContext({{storageState: {json.dumps(saved["path"])}}});
        const page = await context.newPage(), seen = [];
        for (const url of {json.dumps([site.other_url, site.url])}) {{
            await page.goto(url);
            seen.push(await page.evaluate({json.dumps(HELD)}));
            await page.evaluate("document.cookie = 'pw=1'; localStorage.who += '!'");
        }}
        await context.storageState({{path: {json.dumps(str(bh.cwd / "theirs.json"))}}});
        await browser.close();
        console.log(JSON.stringify(seen));
    }})()"""
    machine.ensure_node_packages()
    done = subprocess.run(["node", "-e", script], cwd=machine.ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [["sid=b", "bob"], ["sid=a", "adä"]]

    bh("new-tab", "--isolated")
    requests, tabs = len(site.requests), len(bh("list-tabs"))
    assert bh("load-state", "theirs.json") == {"cookies": 4, "origins": 2}
    assert (len(site.requests), len(bh("list-tabs"))) == (requests, tabs)
    for url, held in ((site.url, ["pw=1; sid=a", "adä!"]), (site.other_url, ["pw=1; sid=b", "bob!"])):
        bh("goto", url)
        assert bh("js", HELD) == held


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_state_loads_as_windows_saves_it_and_names_what_has_expired(private, site, encoding):
    cookies = [
        {"name": "old", "value": "1", "url": site.url, "expires": 5},
        {"name": "new", "value": "2", "url": site.url},
    ]
    state = {"cookies": cookies, "origins": [{"origin": site.url, "localStorage": [{"name": "who", "value": "é"}]}]}
    (private.cwd / "state.json").write_text(json.dumps(state, indent=1, ensure_ascii=False), encoding, newline="\r\n")
    assert "expired" in private("load-state", "state.json")["warnings"][0]
    assert private("js", HELD) == ["new=2", "é"]


def test_a_file_that_is_no_state_is_refused(bh):
    (bh.cwd / "list.json").write_text("[]")
    for path in ("list.json", "missing.json", "."):
        bh.fails("invalid_argument", "load-state", path)


def test_emulation_adds_up_outlasts_navigation_and_is_undone(private, site):
    bh = private
    believed = """[matchMedia('(prefers-color-scheme: dark)').matches, navigator.language, (1234.5).toLocaleString(),
        Intl.DateTimeFormat().resolvedOptions().timeZone, matchMedia('(prefers-reduced-motion)').matches]"""
    before = bh("js", believed)
    bh("emulate", "--color-scheme", "dark", "--locale", "de_DE", "--timezone", "Asia/Tokyo")
    settings = bh("emulate", "--reduced-motion", "--latitude", "-33.9", "--longitude", "151.2")
    assert settings["color_scheme"] == "dark" and settings["latitude"] == -33.9
    bh("goto", site.other_url)
    assert bh("js", believed) == [True, "de-DE", "1.234,5", "Asia/Tokyo", True]
    assert [each for each in site.requests if each.path == "/"][-1].headers["Accept-Language"].startswith("de-DE")
    assert bh("js", "new Promise(f => navigator.geolocation.getCurrentPosition(at => f(at.coords.latitude)))") == -33.9
    bh("emulate", "--offline")
    assert bh("js", "fetch('/').then(r => r.status, () => navigator.onLine)") is False
    assert bh("emulate", "--reset") == {}
    assert bh("js", believed) == before and bh("js", "fetch('/').then(r => r.status)") == 200
    assert bh("js", "navigator.permissions.query({name: 'geolocation'}).then(p => p.state)") == "prompt"
    for bad in ({"timezone": "Mars/Olympus"}, {"latitude": 1}, {"locale": "German!"}):
        bh.fails("invalid_argument", "emulate", **bad)


def test_downloads_go_to_the_configured_folder(own_daemon, site):
    bh = own_daemon.having(BH_TAB="downloads")
    site.add("/r.csv", "a,b", headers={"Content-Disposition": "attachment"})
    folder = Path(bh("configure-downloads", "kept/here")["download_path"])
    bh("goto", site.page("<a href=/r.csv>Report</a>"))
    bh("click", "text=Report")
    assert Path(bh("wait-for-download")["path"]).parent == folder == bh.cwd / "kept/here"
    assert [file.read_text() for file in folder.iterdir()] == ["a,b"]
