"""Any CDP service: TLS, credentials, a proxy, and a link that drops."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from urllib.parse import urlsplit

import pytest

from tests.support.chrome import wait_until
from tests.support.cli import Bh, at_once, ref_of
from tests.support.gateway import Gateway


@pytest.fixture
def service(chrome, authority, closes_new_tabs):
    with Gateway(urlsplit(chrome.url).port, tls=authority.context()) as gateway:
        gateway.websocket = gateway.ws + urlsplit(chrome.websocket).path
        yield gateway


@pytest.fixture
def user(authority):
    unproxied = {name: None for name in os.environ if name.lower().endswith("_proxy")}
    with Bh(SSL_CERT_FILE=authority.file, BH_TAB="mine").having(**unproxied) as caller:
        yield caller
        assert "canary" not in caller.logs()


def refused(caller, code):
    error = caller.fails(code, "js", "1")
    assert "canary" not in json.dumps(error) and "127.0.0.1" not in json.dumps(error)
    return error


def test_certificates_are_checked(chrome, authority, user):
    expired = {"not_before": datetime(2020, 1, 1), "not_after": datetime(2020, 2, 1)}
    cases = {"mismatch": authority.context("other.test"), "expired": authority.context(**expired)}
    for reason, context in cases.items():
        with Gateway(urlsplit(chrome.url).port, tls=context) as gateway:
            for address in ({"BU_CDP_WS": f"{gateway.ws}/canary"}, {"BU_CDP_URL": f"{gateway.http}/canary"}):
                assert reason in refused(user.having(**address), "tls_error")["error"]
            assert gateway.heads == []


def test_an_unknown_authority_is_refused(service, user):
    refused(user.having(BU_CDP_WS=service.websocket, SSL_CERT_FILE=None), "tls_error")
    assert service.heads == []


@pytest.mark.parametrize(
    "headers",
    ['{"Authorization": "Bearer canary", "X-Team": "7"}', "\ufeffauthorization: Bearer canary\r\n\r\nX-Team:7\r\n"],
)
def test_headers_go_with_both_requests(service, user, headers):
    service.admit = lambda head: None if head.headers.get("authorization") == "Bearer canary" else 401
    caller = user.having(BU_CDP_URL=service.http)
    error = refused(caller.having(BU_CDP_HEADERS="Authorization: Bearer canary-stale"), "browser_not_found")
    assert "401" in error["error"] and "BU_CDP_HEADERS" in error["hint"] and not error["retryable"]
    refused(caller.having(BU_CDP_HEADERS="Bearer canary"), "invalid_argument")
    assert caller.having(BU_CDP_HEADERS=headers)("js", "6*7") == 42
    assert [head.headers["x-team"] for head in service.heads[-2:]] == ["7", "7"]


@pytest.mark.parametrize("variable", ["BU_CDP_WS", "BU_CDP_URL"])
def test_a_token_in_the_address(service, user, variable):
    def admit(head):
        head.target, _, query = head.target.partition("?")
        return None if query == "token=canary%2B/" else 403

    service.admit = admit
    base = service.websocket if variable == "BU_CDP_WS" else service.http
    assert "403" in refused(user.having(**{variable: f"{base}?token=canary-stale"}), "browser_not_found")["error"]
    assert user.having(**{variable: f"{base}?token=canary%2B/"})("js", "6*7") == 42
    assert "canary" not in user.text("doctor") + user.text("list-daemons")


def test_a_proxy_carries_the_link(chrome, authority, user, closes_new_tabs):
    # 0.0.0.0 leads to this machine, yet is no loopback address, for which a proxy is ignored.
    with Gateway(urlsplit(chrome.url).port, tls=authority.context("0.0.0.0")) as far, Gateway(far.port) as proxy:
        proxy.admit = lambda head: None if head.headers.get("proxy-authorization") == "Basic bWU6Y2FuYXJ5" else 407
        caller = user.having(BU_CDP_URL=f"https://0.0.0.0:{far.port}")
        stranger = caller.having(BU_NAME="stranger", HTTPS_PROXY=proxy.http.replace("//", "//me:canary-stale@"))
        assert "proxy" in refused(stranger, "browser_not_found")["error"] and far.heads == []
        assert caller.having(HTTPS_PROXY=proxy.http.replace("//", "//me:canary@"))("js", "6*7") == 42
        assert len(far.heads) == 2 and [head.target for head in proxy.heads] == [f"0.0.0.0:{far.port}"] * 3


def test_a_quiet_link_is_kept_alive(service, user):
    caller = user.having(BU_CDP_WS=service.websocket)
    caller("ensure-daemon")
    before = service.chunks_in
    wait_until(lambda: service.chunks_in >= before + 2, 60)  # a second ping goes only once the first is answered
    assert caller("js", "6*7") == 42 and len(service.heads) == 1


def test_a_dropped_link_comes_back_to_the_same_tab(service, user, site):
    caller = user.having(BU_CDP_WS=service.websocket)
    view = caller("goto", site.page("<script>clicks = 0</script><button onclick='clicks++'>Add</button>"))["view"]
    caller("set-viewport", 500, 400)
    tab = caller("current-tab")["target_id"]
    service.cut()
    wait_until(lambda: not caller.ask({"meta": "ping"})["connected"])
    assert caller("js", "innerWidth") == 500 and caller("current-tab")["target_id"] == tab
    caller.fails("stale_ref", "click", ref_of(view, "Add"))

    site.route("/cut", lambda request: (service.cut(), request.reply("")))
    caller("js", "document.querySelector('button').addEventListener('click', () => fetch('/cut'))")
    assert "may have taken effect" in caller.fails("browser_disconnected", "click", "text=Add")["hint"]
    assert caller("js", "clicks") == 1


def test_a_tab_lost_with_the_link_is_reported_gone(service, user, chrome):
    caller = user.having(BU_CDP_WS=service.websocket)
    tab = caller("new-tab")["target_id"]
    service.cut()
    chrome.cdp("Target.closeTarget", {"targetId": tab})
    wait_until(lambda: tab not in chrome.pages() and not caller.ask({"meta": "ping"})["connected"])
    caller.fails("tab_gone", "js", "1")
    assert caller("new-tab")["target_id"] in chrome.pages()


def test_a_wait_that_runs_out_on_a_slow_link_names_its_cause_and_does_not_blame_the_tab(service, user, site):
    caller = user.having(BU_CDP_WS=service.websocket)
    caller("goto", site.page("<p>Here"))
    service.delay = 0.2
    # Deadlines spread over one round trip, so that some fall within a try.
    waits = [("wait_selector_unmatched", "wait-for-element", 3 + n / 10) for n in range(5)]
    waits.append(("wait_timeout", "wait-for-url", 3))
    errors = at_once(lambda wait: caller.fails(*wait[:2], "never", "--timeout", wait[2]), waits)
    assert all(site.url in error["error"] for error in errors)
    service.delay = 0


def test_32_named_tabs_share_one_link(service, user, site, chrome):
    service.delay = 0.01
    url = site.page("<input id=who><button onclick='document.title = who.value + location.search'>Sign</button>")

    def work(name):
        steps = [
            {"op": "goto", "url": f"{url}?{name}"},
            {"op": "fill-input", "selector": "#who", "text": name},
            {"op": "click", "selector": "button"},
            {"op": "current-tab"},
        ]
        caller = user.having(BU_CDP_WS=service.websocket, BH_TAB=name)
        *_, clicked, tab = caller("batch", stdin=json.dumps([step | {"timeout": 120} for step in steps]))
        return clicked["title"], tab["target_id"]

    names = [f"agent{number}" for number in range(32)]
    with ThreadPoolExecutor(32) as pool:
        for name, (title, tab) in zip(names, list(pool.map(work, names)), strict=True):
            assert title == chrome.js(tab, "document.title") == f"{name}?{name}"
    assert len(service.heads) == 1
