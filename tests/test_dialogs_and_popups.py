"""Dialogs stay open until they are answered, new tabs are credited to their opener, and the user can take a turn."""

import json

import pytest

from tests.support.acting import BRIEF, frame, refused
from tests.support.chrome import wait_until

ASK = """<button id=go onclick="top.postMessage(String(%s), '*')">Go</button>"""
LEAVE = "<button id=go>Go</button><a href=/next>Next</a><script>onbeforeunload = (e) => e.preventDefault()</script>"


@pytest.mark.parametrize(
    ("script", "answer", "got"),
    [
        ("alert('Sure?')", ["accept"], "undefined"),
        ("confirm('Sure?')", ["accept"], "true"),
        ("confirm('Sure?')", ["dismiss"], "false"),
        ("prompt('Sure?', 'offered')", ["accept"], "offered"),
        ("prompt('Sure?', 'offered')", ["accept", "你好"], "你好"),
        ("prompt('Sure?', 'offered')", ["accept", ""], ""),
        ("prompt('Sure?')", ["dismiss"], "null"),
    ],
)
def test_a_dialog_is_reported_and_waits_for_its_answer(client, show, script, answer, got):
    show(ASK % script)
    dialog = client.click("#go")["dialog"]
    assert (dialog["type"], dialog["message"]) == (script.partition("(")[0], "Sure?")
    assert client.page_info()["dialog"] == dialog
    for command, *arguments in (["click", "#go"], ["snapshot"], ["js", "1"], ["reload"], ["wait_for_element", "p"]):
        with refused("dialog_open", "Sure?"):
            client.call(command, *arguments, timeout=100)
    assert "dialog" not in client.handle_dialog(*answer)
    client.wait_for_js("clicks.length === 2")
    assert client.js("clicks") == ["go", got]
    with refused("no_dialog"):
        client.handle_dialog("accept")


def test_one_dialog_after_another_from_another_sites_frame(client, show, site):
    show(frame(site, ASK % "confirm('One') && confirm('Two')"))
    assert client.click("#go", settle=False)["dialog"]["message"] == "One"
    assert client.handle_dialog("accept")["dialog"]["message"] == "Two"
    client.handle_dialog("dismiss")
    client.wait_for_js("clicks.includes('false')")


def test_every_kind_of_action_returns_with_its_dialog(client, show):
    show("""<input id=f oninput="alert(value)"><input id=c type=checkbox onclick="alert('box')"><input id=later>
        <select id=s onchange="alert(value)"><option>a<option>b</select><p id=p onmouseover="alert('over')">P</p>
        <button id=slow onclick="setTimeout(alert, 100, 'late')">Go</button>""")
    for message, *call in [
        ("x", "fill_input", "#f", "x"),
        ("xy", "type_text", "y"),
        ("x", "press_key", "Backspace"),
        ("box", "check", "#c"),
        ("b", "select_option", "#s", "b"),
        ("over", "hover", "#p"),
        ("late", "click", "#slow"),
    ]:
        assert client.call(*call)["dialog"]["message"] == message
        client.handle_dialog("accept")
    with refused("dialog_open", "cut short"):
        client.fill_form({"#f": "z", "#later": "never"})
    client.handle_dialog("accept")
    assert client.js("[f.value, later.value, c.checked, s.value]") == ["z", "", True, "b"]


def test_a_dialog_on_load(client, site):
    url = site.page("<script>document.write(confirm('Enter?') ? 'Welcome' : 'Bye')</script>")
    assert client.goto(url)["dialog"]["message"] == "Enter?"
    assert "Welcome" in client.handle_dialog("accept")["view"]


@pytest.mark.parametrize("call", [("click", "a"), ("goto", "/next"), ("reload",), ("back",)])
def test_leaving_a_page_that_objects(client, show, site, call):
    site.add("/next", "Next page")
    show("First page")
    show(LEAVE)
    client.click("#go")
    assert client.call(*call)["dialog"]["type"] == "beforeunload"
    assert not client.handle_dialog("dismiss")["navigated"] and client.js("clicks") == ["go"]
    assert client.call(*call)["dialog"]["type"] == "beforeunload"
    left = client.handle_dialog("accept")
    assert left["navigated"] and {"reload": "Go", "back": "First page"}.get(call[0], "Next page") in left["view"]


def test_dialogs_that_are_the_users(client, show, site, chrome):
    theirs = chrome.attach(chrome.open(site.page("Theirs", other_site=True)))
    chrome.cdp("Page.enable", session=theirs)
    chrome.cdp("Runtime.evaluate", {"expression": "setTimeout(() => window.said = confirm('Theirs'))"}, theirs)
    show(ASK % "confirm('Ours')")
    ours = chrome.attach(client.current_tab()["target_id"])
    chrome.cdp("Page.enable", session=ours)
    assert client.click("#go")["dialog"]["message"] == "Ours"
    chrome.cdp("Page.handleJavaScriptDialog", {"accept": True}, ours)
    wait_until(lambda: "dialog" not in client.page_info())
    client.wait_for_js("clicks.includes('true')")
    with refused("no_dialog"):
        client.handle_dialog("dismiss")
    chrome.cdp("Page.handleJavaScriptDialog", {"accept": True}, theirs)  # fails unless it is still open


OPENERS = {
    "a link": ("<a id=go href=/new target=_blank>Go</a>", 0),
    "a script": ("<button id=go onclick=\"window.open('/new')\">Go</button>", 0),
    "a script, with no opener": (
        "<button id=go onclick=\"window.open('/new', '', 'noopener,width=400')\">Go</button>",
        0,
    ),
    "a script, later": ("<button id=go onclick=\"setTimeout(() => window.open('/new'), 200)\">Go</button>", 0),
    "a form": ("<form action=/new target=_blank method=post><button id=go>Go</button></form>", 0),
    "Control and a link": ("<a id=go href=/new>Go</a>", 2),
}


@pytest.mark.parametrize(("html", "modifiers"), OPENERS.values(), ids=OPENERS)
def test_new_tabs_are_only_those_that_ours_opened(client, show, site, chrome, html, modifiers):
    def open_the_users_tab_too(request):
        chrome.open(site.page("Theirs"))
        request.reply("<title>New</title><button onclick=window.close()>Done</button>")

    site.route("/new", open_the_users_tab_too)
    show(html + "<script>onclick = () => fetch('/meanwhile')</script>")
    site.route("/meanwhile", lambda request: request.reply(str(wait_until(lambda: "New" in titles()))))
    titles = lambda: [tab["title"] for tab in client.list_tabs()]  # noqa: E731
    result = client.click("#go", modifiers=modifiers)
    (opened,) = result["new_tabs"]
    assert opened["url"] == f"{site.url}/new" and not opened["current"] and not result["navigated"]
    client.switch_tab(opened["target_id"])
    assert client.click("text=Done")["closed"] is True


def test_a_popup_whose_dialog_stops_its_opener(client, show, site):
    site.add("/new", "<script>alert('Hello')</script>New")
    show(OPENERS["a script"][0].replace("window.open('/new')", "window.open('/new'); fetch('/slow')"))
    site.hang("/slow")
    opener, result = client.current_tab()["target_id"], client.click("#go")
    assert not result["settled"] and "dialog in the new tab" in result["busy"]
    client.switch_tab(result["new_tabs"][0]["target_id"])
    client.handle_dialog("dismiss")
    assert client.js("clicks", tab=opener) == ["go"]


def test_a_frames_popup_is_ours_too(client, show, site):
    site.add("/new", "New")
    show(frame(site, OPENERS["a link"][0]))
    assert [tab["url"] for tab in client.click("#go")["new_tabs"]] == [f"{site.other_url}/new"]


def user_clicks(chrome, target_id, x, y):
    session = chrome.attach(target_id)
    for kind in ("mousePressed", "mouseReleased"):
        chrome.cdp(
            "Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}, session
        )


@pytest.mark.parametrize("until", ["url=/home", "text=Welcome", "js=window.user", "location.pathname === '/home'"])
def test_handoff_returns_when_the_user_has_signed_in(bh, visit, site, chrome, until):
    site.add("/home", "<script>user = 'ada'</script>Welcome")
    tab = visit("<a href=/home>Sign in</a>")["target_id"]
    with bh.start("handoff", "Please sign in", "--until", until) as call:
        wait_until(lambda: chrome.js(tab, "document.documentElement.children.length") == 3)
        assert call.poll() is None
        user_clicks(chrome, tab, 20, 15)
        result = json.loads(call.communicate()[0])
    assert result["navigated"] and result["view"].endswith("Welcome")


@pytest.mark.parametrize("html", ["<p>Page", "<dialog id=d>Code</dialog><script>d.showModal()</script>"])
def test_handoff_waits_for_done_and_leaves_no_trace(bh, visit, chrome, html):
    tab = visit(html)["target_id"]
    page = chrome.js(tab, "document.documentElement.outerHTML")
    bh.fails("wait_timeout", "handoff", "--timeout", str(BRIEF))
    width, height = chrome.js(tab, "[innerWidth, innerHeight]")
    with bh.start("handoff", "<b>Your turn</b>") as call:
        wait_until(lambda: user_clicks(chrome, tab, width - 55, height - 42) or call.poll() is not None)
        assert json.loads(call.communicate()[0])["navigated"] is False
    assert bh("js", "document.documentElement.outerHTML") == page
