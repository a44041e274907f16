"""The report of a recording, as a browser shows it."""

import re
from pathlib import Path

import pytest

from bh import Error

STEPS = """[...document.querySelectorAll("li")].map((li) => ({
    text: li.textContent, failed: li.className === "failed", width: li.querySelector("img")?.naturalWidth}))"""
CANARY = "tr0ub4dor &3"


def text_of(report):
    return re.sub(r'base64,[^"]*', "", Path(report["path"]).read_text("utf-8"))


def test_the_report_shows_each_step_with_its_effect_and_picture(client, site, chrome):
    markup = "</dd><img src=/stolen onerror=document.title=1><script>document.title=2</script>$steps"
    escaped = markup.replace("<", "&lt;")
    page = site.page(
        f"<title>{escaped}</title><input name=q><button onclick=\"this.after('Saved')\">Go</button>{escaped}"
    )
    client.record("start")
    client.goto(page)
    client.fill_input("input", "lamp")
    client.js("1", tab="record-other")
    client.click("button")
    with pytest.raises(Error):
        client.click("#absent", timeout=1)
    report = client.record("stop", "report.html")
    assert report == {"path": str(Path("report.html").absolute()), "steps": 4, "failed": 1}

    tab = chrome.open(Path(report["path"]).as_uri())
    went, filled, clicked, missed = steps = chrome.js(tab, STEPS)
    assert markup in went["text"] and chrome.js(tab, "document.title").startswith("bh recording")
    assert chrome.js(tab, "document.scripts.length + performance.getEntriesByType('resource').length") == 0
    assert "lamp" in filled["text"] and 'button "Go"' in clicked["text"] and "Saved" in clicked["text"]
    assert "element_not_found" in missed["text"] and [step["failed"] for step in steps] == [False, False, False, True]
    assert all(step["width"] > 500 for step in steps)


@pytest.mark.parametrize(
    "enter",
    [
        lambda client: client.fill_input("[type=password]", CANARY),
        lambda client: client.fill_form({"[name=user]": "ada", "[type=password]": CANARY}),
        lambda client: (client.click("[type=password]"), client.type_text(CANARY)),
        lambda client: [client.press_key(key, selector="[type=password]") for key in CANARY],
        lambda client: client.js(f"document.forms[0].word.value = '{CANARY}'"),
    ],
)
def test_a_secret_is_in_neither_text_nor_picture_however_it_was_entered(client, site, enter):
    echo = site.page("<body><script>document.body.append(new URLSearchParams(location.search).get('word'))</script>")
    client.goto(site.page(f"<form action={echo}><input name=user><input type=password name=word><button>Go</button>"))
    client.record("start")
    enter(client)
    assert CANARY in client.click("button")["view"]
    text = text_of(client.record("stop"))
    assert "tr0ub4dor" not in text
    assert "<img" not in text.rpartition("<li ")[2] and "the page showed a secret" in text


def test_a_dialog_and_a_closed_tab_are_steps_too(client, site):
    client.goto(site.page("<button onclick=\"prompt('Code?')\">Ask</button>"))
    client.record("start")
    client.click("button")
    client.handle_dialog("accept", CANARY)
    client.close_tab()
    report = client.record("stop")
    assert report["steps"] == 3 and "Code?" in text_of(report) and "tr0ub4dor" not in text_of(report)


def test_a_mistake_loses_no_recording(bh):
    bh.fails("invalid_argument", "record", "stop")
    bh("record", "start", "first.html")
    bh("js", "1")
    bh.fails("invalid_argument", "record", "start")
    bh.fails("file_error", "record", "stop", ".")
    assert bh("record", "stop") == {"path": str(bh.cwd / "first.html"), "steps": 1, "failed": 0}
