"""The cloud commands, against the stand-in. Whatever goes wrong, no browser is left billing unseen."""

import json
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.chrome import Chrome, wait_until
from tests.support.cli import PROGRAM, Bh
from tests.support.cloud import KEY, Cloud

NO_SUCH_ID = "00000000-0000-4000-8000-000000000000"


@pytest.fixture
def cloud(tmp_path, authority):
    with closing(Cloud(tmp_path, authority)) as service:
        yield service


@pytest.fixture
def user(cloud):
    with Bh(**cloud.env) as caller:
        yield caller
        assert "canary" not in caller.logs()


def refused(user, code, *arguments, **fields):
    error = user.fails(code, *arguments, **fields)
    assert "canary" not in json.dumps(error)
    return error


def bills_in_doctor(user):
    # With an address of its own, so that doctor does not look for a browser on this machine.
    checker = user.having(BU_NAME="checker", BU_CDP_WS=user.env["BROWSER_USE_API_URL"].replace("https", "wss"))
    return [check for check in json.loads(checker.run("doctor").stdout)["checks"] if check["name"] == "cloud browser"]


def kill(caller, number=signal.SIGKILL):
    os.kill(caller.pid(), number)
    wait_until(lambda: not caller("daemon-alive")["alive"])


def test_a_browser_is_created_attached_to_and_stopped_with_its_daemon(cloud, user, site):
    profile = cloud.add_profile("Work")
    made = user("create-browser", timeout=15, profileName="work", proxyCountryCode=None, browserScreenWidth=800)
    assert cloud.bodies("POST") == [
        {"timeout": 15, "profileId": profile["id"], "proxyCountryCode": None, "browserScreenWidth": 800}
    ]
    assert made["liveUrl"] == cloud.browsers[made["id"]]["liveUrl"] and made["cdpWsUrl"].startswith("wss://")
    user("ensure-daemon", name="work", env={"BU_CDP_WS": made["cdpWsUrl"], "BU_BROWSER_ID": made["id"]})
    work, rented = user.having(BU_NAME="work"), cloud.rented[made["id"]]
    tab = work("new-tab", site.page("<title>Far</title>"))["target_id"]
    assert rented.chrome.js(tab, "document.title") == "Far"

    assert not any("x-browser-use-api-key" in head.headers for head in rented.gateway.heads)
    assert b"canary" not in Path(f"/proc/{work.pid()}/cmdline").read_bytes()
    files = [path for path in user.folder.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in path.read_bytes() for path in files)
    assert [(path.name, path.stat().st_mode & 0o77) for path in files if b"canary" in path.read_bytes()] == [
        ("bu-work.browser", 0)
    ]
    user("stop-daemon", "work")
    assert cloud.billing() == [] and bills_in_doctor(user) == []


def test_a_restart_keeps_the_browser_and_the_means_to_stop_it(cloud, user, site):
    made = user("start-remote", "work", "--timeout", 5, "--proxy-country-code", "DE")
    assert cloud.bodies("POST") == [{"timeout": 5, "proxyCountryCode": "de"}] and made["liveUrl"]
    keyless = user.having(BU_NAME="work", BROWSER_USE_API_KEY=None)
    keyless("goto", site.page("<script>kept = 7</script>"))
    refused(user, "endpoint_mismatch", "start-remote", "work")
    pid = keyless.pid()
    keyless("restart-daemon")
    assert keyless.pid() != pid and keyless("js", "kept") == 7 and cloud.billing() == [made["id"]]
    assert [check["ok"] for check in bills_in_doctor(user)] == [True]
    keyless("stop-daemon")
    assert cloud.billing() == []


def test_lists_go_past_one_page(cloud, user):
    for number in range(230):
        cloud.add_profile(f"p{number}" if number < 228 else "twin")
        cloud.add_browser(status="active" if number == 150 else "stopped")
    cloud.fault("GET", lambda: None, 503)
    assert user("list-browsers") == list(cloud.browsers.values())
    assert [browser["id"] for browser in user("list-browsers", "--active")] == cloud.billing()
    assert user("list-cloud-profiles") == list(cloud.profiles.values())
    assert user("resolve-profile-name", "p205") == {"profileId": list(cloud.profiles)[205]}
    assert "2 cloud profiles" in refused(user, "invalid_argument", "resolve-profile-name", "twin")["error"]
    refused(user, "cloud_not_found", "resolve-profile-name", "p")


def test_each_refusal_has_its_code_and_is_not_repeated(cloud, user):
    refused(user.having(BROWSER_USE_API_KEY=None), "cloud_unauthorized", "create-browser")
    refused(user.having(SSL_CERT_FILE=None), "tls_error", "create-browser")
    assert cloud.bodies("POST") == []
    refused(user.having(BROWSER_USE_API_KEY="canary-wrong"), "cloud_unauthorized", "create-browser")
    assert "240" in refused(user, "cloud_refused", "create-browser", timeout=241)["error"]
    refused(user, "cloud_not_found", "create-browser", profileId=NO_SUCH_ID)
    proxy = {"host": "127.0.0.1", "port": 0, "password": "canary"}
    assert "port" in refused(user, "invalid_argument", "create-browser", customProxy=proxy)["error"]
    cloud.most_browsers = 0
    assert refused(user, "cloud_limit", "create-browser")["retryable"]
    assert len(cloud.bodies("POST")) == 5 and cloud.browsers == {}
    refused(user, "cloud_not_found", "stop-browser", NO_SUCH_ID)
    refused(user, "invalid_argument", "stop-browser", "../profiles")


def test_a_create_that_may_have_worked_is_not_repeated(cloud, user):
    cloud.fault("POST", lambda: 502)
    error = refused(user, "cloud_unavailable", "create-browser")
    assert not error["retryable"] and "billing" in error["error"] and "list-browsers --active" in error["hint"]
    (left,) = user("list-browsers", "--active")
    assert user("stop-browser", left["id"].upper()) == {"ok": True, "browserId": left["id"]}
    assert len(cloud.bodies("POST")) == 1 and cloud.billing() == []


def test_a_slow_reply_ends_by_the_deadline(cloud, user):
    released = threading.Event()
    cloud.fault("GET", *[released.wait] * 3)
    assert "no reply" in refused(user, "cloud_unavailable", "list-browsers", timeout=1)["error"]
    released.set()


def test_null_addresses(cloud, user):
    cloud.overrides = {"liveUrl": None}
    made = user("create-browser")
    assert made["liveUrl"] is None and made["cdpWsUrl"]
    user("stop-browser", made["id"])
    cloud.overrides = {"cdpUrl": None}
    assert "was stopped" in refused(user, "browser_not_found", "start-remote", "work")["error"]
    assert cloud.billing() == []


@pytest.mark.parametrize("dead", ["/json/version", "/devtools/browser"])
def test_a_failed_attach_stops_the_browser(cloud, user, dead):
    cloud.refuse_cdp = lambda head: 404 if dead in head.target else None
    cloud.fault("PATCH", 500)
    assert "was stopped" in refused(user, "browser_not_found", "start-remote", "work")["error"]
    assert cloud.billing() == [] and bills_in_doctor(user) == []


def test_a_failed_attach_by_ensure_daemon_stops_it_too(cloud, user):
    made = user("create-browser")
    cloud.refuse_cdp = lambda head: 502
    env = {"BU_CDP_WS": made["cdpWsUrl"], "BU_BROWSER_ID": made["id"]}
    refused(user, "browser_not_found", "ensure-daemon", name="work", env=env)
    assert cloud.billing() == [] and not user("daemon-alive", "work")["alive"]


@pytest.mark.parametrize(
    ("number", "moment"), [(signal.SIGINT, "create"), (signal.SIGTERM, "create"), (signal.SIGINT, "/devtools/browser")]
)
def test_a_signal_to_the_caller_stops_the_browser(cloud, user, number, moment):
    def interrupt():
        caller.send_signal(number)
        time.sleep(0.2)  # the slow reply

    if moment == "create":
        cloud.fault("POST", interrupt)
    else:
        cloud.refuse_cdp = lambda head: interrupt() if moment in head.target else None
    command = [PROGRAM, "start-remote", "work"]
    with subprocess.Popen(command, env=user.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as caller:
        output, errors = caller.communicate(timeout=90)
    assert caller.returncode != 0 and output == b"" and b"Traceback" not in errors
    assert len(cloud.browsers) == 1 and cloud.billing() == []


def test_a_failed_stop_is_loud_and_sigterm_stops_it(cloud, user):
    id = user("start-remote", "work")["id"]
    cloud.fault("PATCH", 500, 500, 500)
    error = refused(user, "still_billing", "stop-daemon", "work")
    assert f"bh stop-browser {id}" in error["hint"] and cloud.billing() == [id]
    cloud.fault("PATCH", 503)
    kill(user.having(BU_NAME="work"), signal.SIGTERM)
    assert cloud.billing() == []


def test_a_killed_daemons_browser_shows_in_doctor(cloud, user):
    id = user("start-remote", "work")["id"]
    kill(user.having(BU_NAME="work"))
    (check,) = bills_in_doctor(user)
    assert not check["ok"] and check["fix"] == f"bh stop-browser {id}" and "canary" not in json.dumps(check)
    user(*check["fix"].split()[1:])
    assert cloud.billing() == [] and bills_in_doctor(user) == []
    assert not list(Path(user.env["BH_RUNTIME_DIR"]).glob("bu-work.*"))


def test_eight_names_drive_eight_browsers_at_once(cloud, user, site):
    url = site.page("<input id=who><button onclick='document.cookie += `${who.value}=1`'>Sign</button>")

    def work(name):
        agent = user.having(BU_NAME=name)
        id = agent("start-remote", name)["id"]
        steps = [
            {"op": "goto", "url": url},
            {"op": "fill-input", "selector": "#who", "text": name},
            {"op": "click", "selector": "button"},
        ]
        agent("batch", stdin=json.dumps([step | {"timeout": 100} for step in steps]))
        return id

    names = [f"agent{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        for name, id in zip(names, list(pool.map(work, names)), strict=True):
            assert [cookie["name"] for cookie in cloud.rented[id].chrome.cdp("Storage.getCookies")["cookies"]] == [name]
        list(pool.map(lambda name: user("stop-daemon", name), names))
    assert len(cloud.browsers) == 8 and cloud.billing() == []


def test_sync_copies_only_the_chosen_logins(cloud, user, tmp_path):
    hosts = ["shop.test", ".shop.test", "eu.shop.test", "pay.shop.test", "notshop.test", "bank.test"]
    later = time.time() + 3600
    cookies = [
        {"name": "id", "value": f"canary{host}", "domain": host, "path": "/", "expires": later} for host in hosts
    ]
    with Chrome(tmp_path / "local") as local:
        local.cdp("Storage.setCookies", {"cookies": [cookie | {"httpOnly": True} for cookie in cookies]})
        owner, tabs = user.having(BU_CDP_URL=local.url), local.pages().keys()
        refused(owner, "invalid_argument", "sync-local-profile")
        refused(owner, "invalid_argument", "sync-local-profile", includeDomains=["nothing.test"])
        assert "Default" in refused(owner, "profile_mismatch", "sync-local-profile", "Other", all=True)["error"]
        assert cloud.browsers == cloud.profiles == {}

        chosen = ["--include-domains", "https://Shop.test/cart", "--exclude-domains", "pay.shop.test"]
        synced = owner("sync-local-profile", "default", *chosen)
        id = synced["cloudProfileId"]
        assert synced["domains"] == ["eu.shop.test", "shop.test"] and "canary" not in json.dumps(synced)
        assert {(each["domain"], each["value"], each["httpOnly"]) for each in cloud.cookies[id]} == {
            (host, f"canary{host}", True) for host in hosts[:3]
        }
        owner("sync-local-profile", cloudProfileId=id, all=True, excludeDomains=["shop.test"])
        assert {each["domain"] for each in cloud.cookies[id]} == set(hosts) - {"pay.shop.test"}
        assert list(cloud.profiles) == [id] and cloud.billing() == [] and local.pages().keys() == tabs


def test_local_profiles_come_from_each_browsers_local_state(user):
    states = {
        "google-chrome": json.dumps({"profile": {"info_cache": {"Default": {"name": "Zoë"}, "Profile 2": {}}}}),
        "chromium": '{"profile": {"info_ca',
    }
    for browser, state in states.items():
        folder = Path(user.env["HOME"], ".config", browser)
        folder.mkdir(parents=True)
        (folder / "Local State").write_text(state)
    assert [(each["browser"], each["name"], each["directory"]) for each in user("list-local-profiles")] == [
        ("google-chrome", "Zoë", "Default"),
        ("google-chrome", "Profile 2", "Profile 2"),
    ]
