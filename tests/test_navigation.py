"""Navigation returns when the page is usable or fails with the right code, and each wait ends on its condition."""

from pathlib import Path

import pytest

from tests.support import servers
from tests.support.acting import BRIEF, frame, refused


@pytest.fixture
def refusing():
    with servers.refusing() as url:
        yield url


@pytest.mark.parametrize("landmark", ["nav", "search"])
def test_a_menu_of_the_last_two_pages_is_folded(client, site, landmark):
    links = "".join(f"<li><a href='#{name}'>{name}</a>" for name in ("Open", "Paid", "Late"))
    orders = site.page(f"<{landmark}><ul>{links}</ul></{landmark}><h1>Orders</h1>")

    def orders_after(pages):
        for _ in range(pages):
            client.goto(site.page("<h1>An order</h1>"))
            client.snapshot()
        return client.goto(orders)["view"]

    assert '"Paid"' in orders_after(2)
    assert orders_after(0) == orders_after(1) == "(… 3 menu lines as before)\n# Orders"
    assert '"Paid"' in orders_after(2)


def test_the_header_of_the_content_is_no_menu(client, site):
    url = site.page("<main><header><h1>Orders</h1><p><a href=#new>New</a><p><a href=#all>Export</a></header></main>")
    client.goto(url)
    assert '"New"' in client.goto(url)["view"]


def test_a_page_that_never_finishes_is_usable(client, site):
    url = site.page(f"<button onclick=\"textContent = 'Done'\">Go</button><img src={site.hang('/slow.png')}>")
    result = client.goto(url)
    assert (result["status"], result["settled"]) == (200, False) and "slow.png" in result["busy"]
    assert '"Done"' in client.click("text=Go")["changes"]
    for wait in (client.wait_for_load, client.wait_for_network_idle):
        with refused("wait_timeout", "slow.png"):
            wait(timeout=BRIEF)
    with refused("navigation_timeout"):
        client.goto(url + "?", wait="load", timeout=2)


def test_addresses_that_leave_the_document_in_place(client, show, site):
    show("<p style='margin-top: 3000px' id=part>Part</p><script>kept = true</script>")
    assert client.goto("#part")["url"].endswith("#part") and client.js("scrollY") > 2000
    empty = client.goto(site.add("/empty", "", status=204))
    assert (empty["status"], empty["navigated"]) == (204, False)
    (file,) = client.goto(site.add("/a.zip", "bytes", type="application/zip"))["downloads"]
    assert Path(file["path"]).read_text() == "bytes"
    assert not client.back()["url"].endswith("#part") and client.js("kept")


@pytest.mark.parametrize(
    ("status", "body", "headers"),
    [(401, "Who?", {"WWW-Authenticate": "Basic realm=x"}), (404, "Lost", {}), (500, "", {})],
)
def test_an_error_status_is_told_and_the_tab_goes_on(client, show, site, status, body, headers):
    url = site.add("/bad", body, status=status, headers=headers)
    result = client.goto(url)
    assert (result["status"], result["url"]) == (status, url)
    assert "Fine" in show("Fine")


def test_a_site_that_cannot_be_reached(client, show, site, refusing):
    site.add("/loop", "", status=302, headers={"Location": "/loop"})
    for code, url in [
        ("target_unreachable", refusing),
        ("target_unreachable", f"{site.url}/loop"),
        ("dns_resolution_failed", "http://name.invalid/"),  # the test browser resolves no names
        ("tls_error", site.url.replace("http:", "https:")),
        ("invalid_argument", "javascript:alert(1)"),
        ("invalid_argument", "two words"),
    ]:
        with refused(code):
            client.goto(url)
    show("Fine")
    with refused("navigation_timeout") as caught:
        client.goto(site.hang("/silent"), timeout=BRIEF)
    assert caught.value.retryable and "Fine" in client.snapshot()


def test_a_navigation_that_is_stopped_is_no_success(client, show, site, chrome):
    show("Old")
    session = chrome.attach(client.current_tab()["target_id"])
    url = site.route("/slow", lambda request: chrome.cdp("Page.stopLoading", session=session) or site.closing.wait())
    with refused("target_unreachable", "cut off"):
        client.goto(url)


def test_redirects_end_on_the_last_page(client, site):
    site.add("/last", "Arrived")
    site.add("/script", "<script>location.replace('/last')</script>")
    site.add("/meta", "<meta http-equiv=refresh content='0; /script'>")
    result = client.goto(site.add("/first", "", status=302, headers={"Location": "/meta"}).removeprefix("http://"))
    assert result["url"] == f"{site.url}/last" and "Arrived" in result["view"]


def test_back_forward_and_reload(client, show, site):
    show("<button onclick=\"history.pushState(0, '', '?two'); textContent = 'Pushed'\">One</button>")
    with refused("invalid_argument", "no page to go back"):
        client.back()
    client.click("button")
    visits = iter(range(9))
    client.goto(site.route("/three", lambda request: request.reply(f"Visit {next(visits)}")))
    assert "Visit 1" in client.reload()["view"]
    with refused("invalid_argument"):
        client.forward()
    assert client.back()["url"].endswith("?two")
    client.click("button", settle=False)
    client.back()
    assert client.back()["url"].endswith("/page1") and client.forward()["navigated"]


def test_history_can_be_used_the_moment_that_a_page_begins(client, site):
    here, there = site.page("Here"), site.page("There", other_site=True)
    for _ in range(5):
        client.goto(here, settle=False)
        client.goto(there, settle=False)
        client.back(settle=False)
        assert client.reload()["url"] == here


@pytest.mark.parametrize("wait", ["selector:#late", "selector-visible:#late", "idle", "ms:900"])
def test_goto_waits_as_asked(client, site, wait):
    site.add("/data", "Late", delay=0.3)
    url = site.page("<body><script>fetch('/data').then(() => document.body.innerHTML = '<p id=late>Late')</script>")
    client.goto(url, wait=wait, settle=False)
    assert client.js("late.id") == "late"
    for mistake in ("soon", "ms:x", "selector:p["):
        with refused("invalid_argument"):
            client.goto(url, wait=mistake)


def test_waits_end_on_their_condition(client, show, site):
    site.add("/next", frame(site, "<p id=framed>Framed"), delay=0.2)
    show("<p id=a hidden>A</p><p id=b>B</p>")
    later = lambda script: client.js(f"setTimeout(() => {{ {script} }}, 200); 0")  # noqa: E731
    assert client.wait_for_element("#a") is True
    later("a.hidden = false")
    assert client.wait_for_element("#a", visible=True) and client.js("!a.hidden")
    later("b.remove()")
    assert client.wait_for_element("#b", gone=True) and client.js("!window.b")
    later("window.app = {ready: true}")
    assert client.wait_for_js("app.ready") and client.js("app.ready")
    later("location = '/next'")
    assert client.wait_for_element("#framed") and client.wait_for_url("*/next") and client.wait_for_load()
    assert client.wait_for_network_idle(50) and client.wait(1)


def test_a_wait_that_runs_out_is_a_failure_that_says_where(client, show, site):
    show("<p id=a hidden>A</p><p id=b>B</p>")
    for code, command, what, fields in [
        ("wait_selector_unmatched", "wait_for_element", "#a", {"visible": True}),
        ("wait_timeout", "wait_for_element", "#b", {"gone": True}),
        ("wait_timeout", "wait_for_url", "/never", {}),
        ("wait_timeout", "wait_for_js", "Promise.resolve(0)", {}),
    ]:
        with refused(code, site.url):
            client.call(command, what, timeout=BRIEF, **fields)
    with refused("wait_timeout", "mispelt is not defined"):
        client.wait_for_js("mispelt", timeout=BRIEF)
    with refused("js_error"):
        client.wait_for_js("if (")
