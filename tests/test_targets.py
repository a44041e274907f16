"""Each kind of selector finds its element, in any frame or shadow root, and a ref never changes its meaning."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bh import Error
from bh_daemon.browser import selectors
from tests.support.acting import BRIEF, frame, gap, refused, shadow
from tests.support.cli import ref_of

FORM = """<p style="margin: 40px 200px"><label>Email <input class=mail oninput="top.postMessage(value, '*')"></label>
<button id=save>Save</button></p>"""

PLACES = {
    "the page": lambda site: FORM,
    "a frame": lambda site: frame(site, FORM, other_site=False),
    "another site's frame": lambda site: frame(site, FORM, "border: 30px solid; padding: 25px"),
    "nested frames, far down": lambda site: (
        gap(2000) + frame(site, gap(900) + frame(site, gap(700) + FORM, other_site=False))
    ),
    "a scaled frame": lambda site: f'<div style="transform: scale(.5)">{frame(site, FORM)}</div>',
    "a turned frame": lambda site: frame(site, FORM, "margin: 150px; transform: rotate(70deg) scaleY(.7)"),
    "a flipped frame": lambda site: f'<div style="scale: -1 1">{frame(site, FORM, "rotate: 9deg", other_site=False)}',
    "a zoomed frame": lambda site: frame(site, FORM, "zoom: 1.5"),
    "a sandboxed frame": lambda site: frame(site, FORM, attributes="sandbox=allow-scripts"),
    "nested shadow roots": lambda site: shadow(shadow(FORM)),
    "a shadow root in a frame in a shadow root": lambda site: shadow(frame(site, shadow(FORM))),
}


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_every_kind_of_selector_reaches_into(client, show, site, place):
    show(place(site))
    view = client.snapshot(full=True)
    buttons = [ref_of(view, "Save"), "p > #save", "text=Save", 'role=button[name="Save"]']
    fields = ["@" + ref_of(view, "Email"), "input.mail", "label=Email", "role=textbox[name=Email]"]
    expected = []
    for number, (button, field) in enumerate(zip(buttons, fields, strict=True)):
        client.click(button)
        assert client.fill_input(field, f"text {number}")["value"] == f"text {number}"
        expected += ["save", f"text {number}"]
    client.wait_for_js(f"clicks.length >= {len(expected)}")
    assert client.js("clicks") == expected


def test_only_refs_reach_a_closed_root(client, show):
    view = show(shadow(shadow(FORM.replace("id=save", "onclick=clicks.push(1)"), "closed"), "closed"))
    client.click(ref_of(view, "Save"))
    assert client.fill_input(ref_of(view, "Email"), "ada")["value"] == "ada"
    assert client.js("clicks") == [1, "ada"]
    with refused("element_not_found"):
        client.click("text=Save", timeout=BRIEF)


def test_frames_with_no_address_no_scripts_or_a_late_start(client, show, site):
    quiet = frame(site, "<a href=/landed>Quiet</a>", "height: 80px", attributes="sandbox")
    show(f"""{quiet}<iframe srcdoc="<button onclick=top.clicks.push(1)>Inline</button>"></iframe>
        <iframe id=blank></iframe>
        <script>blank.contentDocument.write("<button onclick=top.clicks.push(2)>Written</button>")</script>""")
    client.js(
        f"setTimeout(() => document.body.insertAdjacentHTML('beforeend', {json.dumps(frame(site, FORM))}), 300); 0"
    )
    for text in ("Save", "Inline", "Written", "Quiet"):
        client.click(f"text={text}")
    assert client.js("clicks") == ["save", 1, 2]
    assert "/landed" in [request.path for request in site.requests]


def test_a_frame_under_a_cover_or_out_of_sight(client, show, site):
    show(
        frame(site, FORM) + frame(site, FORM, "display: none") + '<div id=veil style="position: fixed; inset: 0"></div>'
    )
    with refused("element_obscured", "div#veil"):
        client.click("text=Save", timeout=2)
    client.js("veil.remove()")
    client.click("text=Save")
    client.wait_for_js("clicks.length")
    assert client.js("clicks") == ["save"]


def test_a_frame_in_perspective_is_never_clicked_amiss(client, show, site):
    tiles = "".join(f'<button id=b{n} style="width: 30px; height: 30px">{n}</button>' for n in range(90))
    show(f'<div style="perspective: 300px; width: 500px">{frame(site, tiles, "transform: rotateY(40deg)")}</div>')
    with pytest.raises(Error, match=r"element_(obscured|not_found)"):
        client.click("#b17", timeout=2)
    assert client.js("clicks") == []


def test_a_frame_that_closes_itself_and_one_that_is_stuck(client, show, site):
    closing = frame(site, "<button onclick=\"top.postMessage('close', '*')\">Close</button>", attributes="id=box")
    show(f"<button id=go>Go</button>{closing}<script>onmessage = () => box.remove()</script>")
    assert "Close" in client.click("text=Close")["changes"] and client.js("!window.box")
    show(
        "<button id=go>Go</button>"
        + frame(site, "<script>onmessage = () => { for (const end = Date.now() + 6000; Date.now() < end;); }</script>")
    )
    client.js("frames[0].postMessage(0, '*')")
    client.click("#go", settle=False)
    assert client.js("clicks") == ["go"]


NAMES = """<h1>Save your work</h1><button id=saveAs>Save as…</button><button id=save> <b>Sa</b>ve
</button><button hidden>Save</button><input id=send type=submit value="Send it"><p>Resend later</p>
<button id=close aria-label=Close>×</button><a id=home href=#><img alt=Home width=20 height=20></a>
<button id=quoted>Say "hi" [now]</button><button id=chinese>保存设置</button><p id=note>Non&nbsp;breaking</p>
<label for=mail>Email: *</label><input id=mail><label>Email again <input id=again></label>
<span id=l>Town</span><input id=town aria-labelledby=l><input id=query placeholder=Search>
<table><tr><td>ann<td><button id=ann>Edit</button><tr><td>anna<td><button id=anna>Edit</button></table>"""
MEANT = {
    "text=Save": "save",
    " TEXT = save ": "save",
    "text=save as": "saveAs",
    'text="Save as…"': "saveAs",
    "text=Send": "send",
    "text=Close": "close",
    "text=Home": "home",
    'text=Say "hi" [now]': "quoted",
    r'role=button[name="Say \"hi\" [now]"]': "quoted",
    "text=保存": "chinese",
    "text=Non breaking": "note",
    "label=Email": "mail",
    "label=email again": "again",
    "label=Town": "town",
    "label=Search": "query",
    "role=link": "home",
    "role=button[name='save']": "save",
    'role=button[name="Save" i]': "save",
    'role=button[name="Edit"][in="ann"]': "ann",
    "xpath=//tr[2]//button": "anna",
    "//button[@aria-label]/text()": "close",
    "css=#town": "town",
}


def test_what_each_spelling_means(client, show):
    show(NAMES)
    for selector, meant in MEANT.items():
        client.click(selector, settle=False)
        assert client.js("clicks.splice(0)") == [meant], selector


def test_a_loose_match_is_named_in_the_result(client, show):
    show(NAMES)
    assert '"Send it"' in client.click("text=Send")["matched"]
    assert "matched" not in client.click("text=Save")


@pytest.mark.parametrize(
    ("words", "not_in", "but_in"),
    [
        ("Subscribe", "Unsubscribe", "Subscribe now"),
        ("Subscribe", "UNSUBSCRIBE", "SUBSCRIBE NOW"),
        ("Go", "Log out", "Let's go!"),
        ("Add", "Address", "<b>Add</b><i>New item</i>"),
        ("Item 1", "Item 12", "Item 1, new"),
        ("Wasser", "Ab&shy;wasser", "Kaltes Was&shy;ser"),
        ("保存", "保留存款", "全部保存する"),
    ],
)
def test_an_action_takes_a_part_of_a_text_only_as_whole_words(client, show, words, not_in, but_in):
    show(f"<button id=wrong>{not_in}</button><button id=right>{but_in}</button>")
    client.click(f"text={words}", settle=False)
    assert client.js("clicks") == ["right"]


def test_a_wait_takes_the_start_of_a_word(client, show):
    show("<p>Saved")
    client.wait_for_element("text=Save")
    with refused("wait_selector_unmatched"):
        client.wait_for_element("text=aved", timeout=BRIEF)


def test_text_is_not_taken_from_a_hidden_twins_neighbour(client, show):
    show("<button id=all>Delete account</button><menu id=menu hidden><button id=one>Delete</button></menu>")
    with refused("element_not_found", "not visible"):
        client.click("text=Delete", timeout=BRIEF)
    assert client.js("clicks") == []


def test_several_matches_are_listed_with_refs_that_work(client, show, site):
    show(NAMES + frame(site, "<button id=framed>Edit</button>"))
    with refused("ambiguous_target", "3 elements", 'in "anna"') as caught:
        client.click("text=Edit")
    assert client.js("clicks") == [] and not caught.value.retryable
    for listed in caught.value.message.split(";"):
        client.click(ref_of(listed, "Edit"))
    client.wait_for_js("clicks.length === 3")
    assert client.js("clicks") == ["ann", "anna", "framed"]


def test_a_miss_says_where_the_page_is_and_what_is_near(client, show, site):
    show(NAMES)
    with refused("element_not_found", site.url, 'Nearest: [button "Close"') as caught:
        client.click("text=Clsoe", timeout=BRIEF)
    assert not caught.value.retryable


def test_a_mistyped_selector_is_refused_at_once(client, show):
    show(NAMES)
    mistakes = ["p[", "text=", "  ", "role=button[nam=x]", "xpath=//[", "xpath=count(//p)", "@save", "a" * 10_001]
    for selector in mistakes:
        with refused("invalid_argument") as caught:
            client.click(selector, timeout=100)
        assert not caught.value.retryable
    with refused("invalid_argument", "text="):
        client.click("button:has-text('Save')")


def test_a_ref_keeps_its_node_or_is_stale(client, show, site):
    view = show(f"<p id=row><button id=a>One</button><button id=b>Two</button></p>{frame(site, FORM)}")
    one, two, framed = (ref_of(view, name) for name in ("One", "Two", "Save"))
    client.js("row.insertAdjacentHTML('afterbegin', '<button id=c>Two</button>'); a.outerHTML += ''")
    later = client.snapshot()
    assert f" {two}]" in later and f" {one}]" not in later
    client.click(two)
    assert client.js("clicks") == ["b"]
    client.js("await new Promise(done => Object.assign(document.querySelector('iframe'), {onload: done}).src += '?')")
    for ref in (one, framed, "e99999999"):
        with refused("stale_ref"):
            client.click(ref)
    assert f" {two}]" not in client.reload()["view"]
    with refused("stale_ref"):
        client.click(two)
    assert client.js("clicks") == []


PIECES = ["text=", "label=", "role=", "xpath=", "css=", "@", "e", "1", "button", "[name=", "[in=", "]", "[", '"', "'"]
PIECES += ["\\", "//", "(", ")", "*", " ", "\n", "\0", ":", ",", ">", "#", "Save", "é", "${1}", "`", "p", "|"]
SELECTORS = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), min_size=1, max_size=7).map("".join)
IN_ONE_TAB = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


@settings(IN_ONE_TAB, max_examples=250)
@given(SELECTORS)
def _any_selector(client, selector):
    try:
        client.wait_for_element(selector, timeout=0.05)
    except Error as error:
        assert error.code not in ("internal_error", "cdp_error", "js_error"), error


def test_any_selector_gets_an_answer_or_a_coded_error(client, show):
    show(NAMES + shadow(FORM))
    _any_selector(client)


@settings(IN_ONE_TAB, max_examples=300)
@given(st.text(min_size=1).filter(str.strip), SELECTORS)
def test_any_name_can_be_quoted(name, noise):
    quoted = '"{}"'.format(name.replace("\\", "\\\\").replace('"', '\\"'))
    assert selectors.parse(f"text={quoted}") == {"kind": "text", "value": name, "exact": True}
    assert selectors.parse(f"role=button[name={quoted}]")["name"] == name
    with suppress(Error):
        assert selectors.parse(noise)["kind"] in ("ref", "css", "text", "label", "role", "xpath")


def test_a_root_on_one_of_thousands_of_spans_is_searched(bh, visit):
    visit("<span>x</span>" * 2500 + "<span id=host></span><button class=twin>Outer</button>")
    bh("js", "host.attachShadow({mode: 'open'}).innerHTML = '<button id=inner class=twin>Inner</button>'")
    assert bh("find", "#inner")[0]["name"] == "Inner"
    assert "Inner" in bh.text("snapshot", "--full")
    bh.fails("ambiguous_target", "click", ".twin")
