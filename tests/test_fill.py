"""What is filled or typed reaches the application's own state, and what does not is an error."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bh import Error
from bh_daemon.browser import keyboard, values
from tests.support.acting import BRIEF, frame, refused
from tests.support.widgets import build_widgets

RECORD = """<script>var keys = [], inputs = [];
addEventListener("keydown", (e) => keys.push([e.key, e.code, e.keyCode, e.shiftKey, e.isTrusted]));
addEventListener("input", (e) => inputs.push(e.isTrusted && e.data))</script>"""
SHEET = "style='position: absolute; inset: 0'"
FAMILY = "👨‍👩‍👧"
SQL = "select (a, 'b')\n  from t\n\nwhere x = \"é\" -- [1"


@pytest.fixture
def widget(client, site):
    """Goes to a page with a real framework on it."""
    built = build_widgets()
    kinds = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
    for file in built.rglob("*.*"):
        site.add(f"/{file.relative_to(built)}", file.read_bytes(), type=kinds[file.suffix])
    return lambda name: client.goto(f"{site.url}/{name}.html")


def test_react_gets_each_kind_of_control(client, widget):
    widget("react")
    assert client.fill_input("label=Name", "Ada")["value"] == "Ada"
    assert client.fill_input("#name", " Lovelace", clear_first=False)["value"] == "Ada Lovelace"
    assert client.fill_input("#phone", "5551234567")["value"] == "(555) 123-4567"
    assert client.select_option("#size", "large")["value"] == "Large"
    assert client.check("text=Subscribe")["checked"] is True
    assert client.js("state") == {
        "name": "Ada Lovelace",
        "phone": "(555) 123-4567",
        "size": "large",
        "subscribed": True,
    }
    with refused("value_mismatch", "(555) 123-4567"):
        client.fill_input("#phone", "555123456789")
    emptied = {"#name": "", "#phone": "", "#size": "Small", "#subscribed": False}
    assert client.fill_form(emptied)["values"] == emptied
    assert client.js("state") == {"name": "", "phone": "", "size": "small", "subscribed": False}


@pytest.mark.parametrize(
    ("name", "selector"), [("codemirror5", "#source"), ("codemirror6", "#editor"), ("prosemirror", "role=textbox")]
)
def test_a_real_editor_holds_the_new_text(client, widget, name, selector):
    widget(name)
    long = "\n".join(f"line {number}" for number in range(400))  # more than it draws
    for text in (SQL, long, "", "one"):
        client.fill_input(selector, text)
        assert client.js("editorText()") == text
    assert client.fill_input(selector, " two", clear_first=False)["value"] == "one two"
    client.type_text("!", selector=selector)
    assert client.js("editorText()") == "one two!"


TYPES = {
    "<input value=old>": f"  a <b> 'c' \\ 你好 {FAMILY}",
    "<input readonly onfocus='readOnly = false'>": "let in",
    f"<span style='position: relative'><input><i {SHEET}>Placeholder</i></span>": "under words",
    "<input type=email value=a@b.c>": "ada@example.com",
    "<input type=number value=7>": "-12.5",
    "<input type=date value=2020-02-02>": "2027-01-31",
    "<input type=time>": "13:45",
    "<input type=datetime-local>": "2027-01-31T13:45",
    "<input type=month>": "2027-01",
    "<input type=color>": "#ff8800",
    "<input type=range>": "70",
    "<textarea>old\ntext</textarea>": "one\n\n\ttwo\n",
}


def test_each_type_of_field(client, show):
    show(
        "".join(
            f"<p id=f{number} oninput='this.heard = event.target.value'>{html}" for number, html in enumerate(TYPES)
        )
    )
    for number, text in enumerate(TYPES.values()):
        assert client.fill_input(f"#f{number}", text, settle=False)["value"] == text
        assert client.js(f"f{number}.heard") == text
    assert client.fill_input("[type=email]", ".au", clear_first=False)["value"] == "ada@example.com.au"
    assert client.fill_input("[type=date]", "")["value"] == ""
    for selector, text in {"[type=month]": "January", "[type=range]": "170", "[type=number]": "many"}.items():
        with refused("value_mismatch"):
            client.fill_input(selector, text)
    assert client.js("[f8.heard, f10.heard]") == ["2027-01", "70"]


def test_plain_editable_content_also_in_a_frame(client, show, site):
    show("<div contenteditable><p>Old</p><ul><li>list</ul></div>" + frame(site, "<body contenteditable id=rich>Old"))
    for selector in ("div", "#rich"):
        assert client.fill_input(selector, "New <b>\nlines")["value"] == "New <b>\nlines"
    assert client.js("document.querySelector('div').innerText.split(/\\n+/)") == ["New <b>", "lines"]


@pytest.mark.parametrize(
    ("html", "code"),
    [
        ("<input id=f value=old readonly>", "not_editable"),
        ("<input id=f value=old disabled>", "element_disabled"),
        ("<input id=f value=old hidden>", "element_not_found"),
        ("<button id=f value=old>Go</button>", "not_editable"),
        ("<input id=f type=submit value=old>", "not_editable"),
        ('<input id=f value=old><p style="position: fixed; inset: 0; margin: 0">', "element_obscured"),
        (f"<p style='position: relative'><input id=f value=old><b {SHEET}></b></p>", "element_obscured"),
        ("<input id=f value=old onfocus=other.focus()>", "not_editable"),
        ("<input id=f value=old onselectionchange=other.focus() onselect=other.focus()>", None),
    ],
)
def test_a_field_that_cannot_be_filled_is_left_untouched(client, show, html, code):
    show(f"{RECORD}<input id=other>{html}")
    try:
        client.fill_input("#f", "new", timeout=BRIEF if code else 30)
    except Error as error:
        assert error.code == (code or "value_mismatch")
        assert client.js("[f.value, other.value, inputs, clicks]") == ["old", "", [], []]
    else:  # the text won the race with the page's change of focus
        assert code is None and client.js("[f.value, other.value]") == ["new", ""]


@pytest.mark.parametrize(
    ("attributes", "held"),
    [
        ("maxlength=3", "abc"),
        ("value=old onbeforeinput='return false'", "old"),
        ("value=old oninput=\"value = 'old' + value\"", "oldabcdef"),
        ("oninput=\"setTimeout(() => value = '', 100)\"", ""),
        ("name=q oninput=\"outerHTML = '<input name=q value=lost>'\"", "lost"),
        ("type=password oninput='value = value.toUpperCase()'", "***"),
    ],
)
def test_text_that_is_lost_is_a_mismatch(client, show, attributes, held):
    show(f"<input {attributes}>")
    with refused("value_mismatch", repr(held)) as caught:
        client.fill_input("input", "abcdef")
    assert caught.value.details["value"] == held


def test_a_secret_is_filled_but_never_shown(client, show):
    show("<input id=f type=password>")
    assert "canary" not in str(filled := client.fill_input("#f", "canary-1")) and filled["value"] == "***"
    assert "canary" not in str(client.type_text("canary-2")) and client.js("f.value") == "canary-1canary-2"


def test_a_field_that_leaves_once_it_is_full(client, show, site):
    show("<input id=a oninput=this.remove()><input id=b oninput=\"location = '/done?' + value\">")
    site.add("/done", "Thanks")
    assert client.fill_input("#a", "123")["value"] == "123"
    assert client.fill_input("#b", "456")["url"].endswith("/done?456")


@pytest.mark.parametrize(
    ("value", "typed", "old", "holds"),
    [
        ("4111 1111", "41111111", "", True),
        ("+1 (555) 123-4567", "5551234567", "+1 ", True),
        ("$1,000.00", "1000", "", True),
        ("ABC", "abc", "", True),
        ("12 kg", "12", "", True),
        ("$510", "10", "$5", False),
        ("1,100", "100", "", False),
        ("12.34", "1234", "", False),
        ("15", "1,5", "", False),
        ("1.50", "1,5", "", True),
        ("5", "-5", "", False),
        ("-5", "5", "", False),
        ("ab", "a.b", "", False),
        ("old new", "new", "old", False),
        ("old new", "new", "old ", False),
    ],
)
def test_reformatting_is_told_from_loss(value, typed, old, holds):
    assert values.holds(value, typed, old, multiline=False) is holds


STRICT = """<meta http-equiv=content-security-policy content="require-trusted-types-for 'script'">"""


@pytest.mark.parametrize(
    ("field", "lines"),
    [
        ("<textarea id=f>old</textarea>", 30),
        ("<textarea id=f>old</textarea>", 4500),
        ("<textarea id=f style='white-space: nowrap'>old</textarea>", 4500),
        ("<div id=f contenteditable>old</div>", 4500),
        ("<input id=f>", 4500),
    ],
)
def test_a_long_text_is_one_insertion_with_no_enter(client, show, field, lines):
    show(f"""{RECORD}<form onsubmit="keys.push(['submit']); return false">{field}</form>
        <script>var insertions = 0; f.onbeforeinput = () => {{ insertions++ }}</script>""")
    text = "\n".join(["<b>&amp;", "", "x y" * (1 + 6000 // lines)] * (lines // 3))
    assert len(client.fill_input("#f", text)["value"]) < 400
    held = client.js("f.value ?? f.innerText")
    assert held == (text.replace("\n", " ") if "input" in field else text) and client.js("insertions") == 1
    assert not {"Enter", "submit"} & {key[0] for key in client.js("keys")}


def test_many_lines_on_a_page_that_allows_no_markup(client, site):
    client.goto(site.page(f"{STRICT}<textarea id=f maxlength=9000 oninput='self.heard = value'>old</textarea>"))
    client.fill_input("#f", "line\n" * 1000, clear_first=False)
    assert client.js("heard") == "old" + "line\n" * 1000
    with refused("value_mismatch", "9000 characters"):
        client.fill_input("#f", "line\n" * 2000)


def test_typing_gives_real_keys_and_one_input_a_character(client, show):
    show(f"{RECORD}<input id=f>")
    client.click("#f")
    characters = [*"aA1/.?你好", FAMILY, "🇳🇴", "e\u0301", "👍🏽"]
    assert "note" not in client.type_text("".join(characters))
    assert client.js("[f.value, inputs]") == ["".join(characters), characters]
    assert client.js("keys") == [
        ["a", "KeyA", 65, False, True],
        ["A", "KeyA", 65, True, True],
        ["1", "Digit1", 49, False, True],
        ["/", "Slash", 191, False, True],
        [".", "Period", 190, False, True],
        ["?", "Slash", 191, True, True],
    ]


def test_typing_follows_the_focus(client, show, site):
    boxes = "<input maxlength=1 oninput=nextElementSibling.focus()>" * 3
    show(f"<form action=/sent>{boxes.replace('input ', 'input name=d ')}<input name=a><input name=b value=x><button>")
    site.add("/sent", "Sent")
    assert "No editable field" in client.type_text("lost")["note"]
    client.type_text("y", selector="[name=b]")
    client.type_text("123z\t", selector="input:first-child")
    assert client.js("document.activeElement.name") == "b"
    assert client.type_text("\n")["url"].endswith("/sent?d=1&d=2&d=3&a=z&b=xy")


def test_keys_reach_another_sites_frame(client, show, site):
    show("<input id=f>" + frame(site, "<input id=inner onchange=\"top.postMessage(value, '*')\">"))
    client.type_text("ab", selector="#inner")
    assert "note" not in client.type_text("c")
    client.press_key("Enter")
    client.wait_for_js("clicks[0] === 'abc'")
    assert client.js("f.value") == ""


def test_chords_edit_as_a_keyboard_does(client, show):
    show(f"{RECORD}<textarea id=f>one two</textarea><button id=go>Go</button>")
    client.press_key("Backspace", selector="#f")
    steps = [("Control+Shift+ArrowLeft", "one tw"), ("Delete", "one "), ("shift+1", "one !"), ("+", "one !+")]
    steps += [("Space", "one !+ "), ("ctrl+A", "one !+ "), ("é", "é"), ("Enter", "é\n"), ("Numpad7", "é\n7")]
    for chord, held in steps:
        client.press_key(chord, settle=False)
        assert client.js("f.value") == held, chord
    client.press_key("a", modifiers=2)
    assert client.js("f.selectionStart") == 0
    assert '"Go"' in client.press_key("Tab")["focused"]
    client.press_key(" ")
    assert client.js("clicks.splice(0)") == ["go"] and client.js("keys.splice(0).length")
    for mistake in ("Entr", "hello", "a+b", "Control+", "\x00"):
        with refused("invalid_argument"):
            client.press_key(mistake)
    assert client.js("keys") == []


NAMES = st.sampled_from(["Control", "shift", "Alt", "cmd", "Enter", "F5", "a", "Z", "+", " ", "", "é", FAMILY, "\n"])


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(NAMES | st.text(max_size=3), min_size=1, max_size=4).map("+".join), st.integers(0, 15))
def test_any_chord_is_one_key_or_a_coded_error(chord, held):
    try:
        key, modifiers = keyboard.parse_chord(chord, held)
    except Error as error:
        assert error.code == "invalid_argument"
    else:
        assert key.key and len(key.text) <= 1 and modifiers & held == held and modifiers < 16


def test_any_text_is_typed_as_it_is(client, show):
    show("<textarea id=f></textarea>")

    @settings(derandomize=True, database=None, deadline=None, max_examples=25)
    @given(st.text(st.characters(exclude_categories=["Cc", "Cs"]) | st.sampled_from("\n\u200d\u0301 ~"), min_size=1))
    def typed(text):
        client.type_text(text, selector="#f", settle=False)
        assert client.js("const held = f.value; f.value = ''; held") == text

    typed()


def test_a_form_laid_out_by_a_table_is_filled_by_its_captions_and_tells_of_its_last_field(client, show):
    view = show("""<table><tr><th>Priority<td><select name=a><option>low<option>high</select>
        <tr><th>Title:<td><input name=b></table>
        Count <input name=c onchange="total.textContent = 3 * value"><p id=total>""")
    assert "\n  2 options: low | high\n" in view
    effects = client.fill_form({"label=Priority": "high", "label=Title": "Jam", "label=Count": "4"})
    assert "+ 12" in effects["changes"]
    assert client.js("[...document.querySelectorAll('[name]')].map(field => field.value)") == ["high", "Jam", "4"]
    assert client.js("document.activeElement.name") == "c"


def test_a_shortcut_of_the_browser_is_not_passed_off_as_done(client, show):
    show("<p>Page")
    assert "`bh reload`" in client.press_key("F5")["note"]
