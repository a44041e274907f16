"""Selects, dropdowns, checkboxes and whole forms."""

import pytest

from tests.support.acting import BRIEF, frame, refused

OPTIONS = """<option value="">Pick<option value=no>Norway<option disabled>Atlantis
<optgroup label=Asia><option value=Norway2>Nepal<option value=jp>Japan</optgroup>"""
HEAR = "<script>var heard = []; onchange = (event) => heard.push(event.target.value)</script>"


@pytest.mark.parametrize("attributes", ["", "hidden", "size=2", "onkeydown='return false'"])
def test_a_select_changes_once_to_the_option_named(client, show, attributes):
    show(f"{HEAR}<select id=s {attributes}>{OPTIONS}</select>")
    for option, label in {"Nepal": "Nepal", "jp": "Japan", " norway ": "Norway", "no": "Norway", "": "Pick"}.items():
        assert client.select_option("#s", option)["value"] == label
    assert client.js("heard") == ["Norway2", "jp", "no", ""]


def test_a_miss_lists_the_options_and_changes_nothing(client, show):
    show(f"{HEAR}<select id=s>{OPTIONS}</select><select id=off disabled>{OPTIONS}</select><button id=go>Go</button>")
    with refused("option_not_found", '"Norway", "Atlantis", "Nepal", "Japan"'):
        client.select_option("#s", "Nor")
    for code, selector, option in [
        ("element_disabled", "#s", "Atlantis"),
        ("element_disabled", "#off", "Japan"),
        ("invalid_argument", "#s", ["Japan", "Nepal"]),
        ("not_editable", "#go", "Japan"),
    ]:
        with refused(code):
            client.select_option(selector, option, timeout=BRIEF)
    assert client.js("[heard, clicks, s.value]") == [[], [], ""]


def test_a_multiple_select_holds_just_the_options_named(bh, visit, site):
    visit(frame(site, f"<select id=s multiple size=2>{OPTIONS.replace('no>', 'no selected>')}</select>"))
    assert bh("select-option", "#s", '["Japan", "Nepal", "jp"]')["value"] == "Nepal, Japan"
    assert bh("select-option", "#s", "Norway")["value"] == "Norway"
    assert bh("select-option", selector="#s", option=[])["value"] == ""


def test_a_select_that_the_page_puts_back_or_fills_late(client, show, site):
    site.add("/towns", "<option>Oslo<option>Bergen", delay=0.3)
    show(f"""<select id=stuck onchange="value = ''">{OPTIONS}</select><select id=town></select>
        <select id=land onchange="fetch('/towns').then(r => r.text()).then(t => town.innerHTML = t)">
        {OPTIONS}</select>""")
    with refused("value_mismatch", "'Pick'"):
        client.select_option("#stuck", "Japan")
    assert client.fill_form({"#land": "Norway", "#town": "Bergen"})["values"] == {"#land": "Norway", "#town": "Bergen"}


# As component libraries make them: the list is drawn at the end of the page, and only while it is open.
DROPDOWN = """<ul role=listbox aria-label=Visited><li role=option id=decoy>Japan</ul>
<p><span id=shown></span>%s</p><script>
const lands = ["Norway", "Japan", "Nepal"];
var picked = null, deaf = false;
function close() { document.querySelector("#list")?.remove(); box.ariaExpanded = false }
function open(names) {
  close();
  box.ariaExpanded = true;
  const items = names.map((name) => `<li role=option data-value=${name.slice(0, 2)}>${name}`).join("");
  document.body.insertAdjacentHTML("beforeend", `<ul id=list role=listbox>${items}</ul>`);
  list.onmousedown = (event) => event.preventDefault();
  list.onclick = (event) => { close(); if (!deaf) take(picked = event.target.textContent) };
}
addEventListener("keydown", (event) => event.key === "Escape" && close());
%s</script>"""
DROPDOWNS = {
    "a button": DROPDOWN
    % (
        "<button id=box role=combobox aria-expanded=false>Pick</button>",
        "box.onclick = () => setTimeout(open, 100, lands); const take = (name) => box.textContent = name",
    ),
    "a box that names its list": DROPDOWN
    % (
        "<input id=box role=combobox aria-controls=list readonly>",
        "box.onmousedown = () => open(lands); const take = (name) => box.value = name",
    ),
    "a box whose input is a speck": DROPDOWN
    % (
        '<b id=face>Pick <input id=box role=combobox readonly style="translate: -99px; scale: .01"></b>',
        "face.onclick = () => open(lands); const take = (name) => shown.textContent = name",
    ),
    "a search box that shows its value beside it": DROPDOWN
    % (
        "<input id=box role=combobox aria-expanded=false>",
        """box.onclick = () => open(["Norway"]); box.oninput = () => open(lands.filter((n) => n.includes(box.value)));
        box.onblur = () => { box.value = ""; close() };
        const take = (name) => { box.value = ""; shown.textContent = name }""",
    ),
}


@pytest.mark.parametrize("html", DROPDOWNS.values(), ids=DROPDOWNS)
def test_an_aria_dropdown(client, show, html):
    show(html)
    with refused("option_not_found", '"Norway"'):
        client.select_option("#box", "Peru")
    assert client.js("[picked, box.value, box.ariaExpanded]") == [None, "", "false"]
    assert client.select_option("#box", "Japan")["value"] == "Japan"
    assert client.js("[picked, clicks.includes('decoy')]") == ["Japan", False]
    assert client.fill_form({"#box": "Nepal"})["values"] == {"#box": "Nepal"} and client.js("picked") == "Nepal"
    client.js("deaf = true")
    with refused("value_mismatch"):
        client.select_option("#box", "Norway")


def test_an_aria_list_of_several_and_a_datalist(client, show):
    show("""<ul id=l role=listbox aria-multiselectable=true
        onclick="event.target.ariaSelected = event.target.ariaSelected !== 'true'"><li role=option aria-selected=true>A
        <li role=option aria-selected=true>B<li role=option>C</ul>
        <input id=f list=d><datalist id=d><option value=Oslo><option value=Bergen></datalist>""")
    assert client.select_option("#l", ["B", "C"])["value"] == "B, C"
    assert client.js("[...l.children].map((li) => li.ariaSelected)") == ["false", "true", "true"]
    assert client.select_option("#f", "bergen")["value"] == "Bergen"
    with refused("option_not_found", "Oslo"):
        client.select_option("#f", "Paris")


def test_check_clicks_only_when_it_must(client, show):
    show("""<label><input id=a type=checkbox><b>Remember me</b></label><input id=mixed type=checkbox>
        <div id=s role=switch aria-checked=true onclick="ariaChecked = ariaChecked !== 'true'"><i>Dark</i></div>
        <input id=r type=radio checked><input id=stuck type=checkbox onclick="return false"><button id=go>Go</button>
        <p><input id=redrawn type=checkbox onchange="parentNode.innerHTML += ''"></p>
        <ul><li><input type=checkbox class=done onchange="parentNode.remove()">One<li><input type=checkbox>Two</ul>
        <script>mixed.indeterminate = true</script>""")
    for selector, checked in [("text=Remember me", True), ("#a", True), ("text=Dark", False), ("#mixed", False)]:
        assert client.check(selector, checked)["checked"] is checked
    assert client.js("[clicks, a.checked, s.ariaChecked, mixed.checked]") == [
        ["a", "s", "mixed", "mixed"],
        True,
        "false",
        False,
    ]
    assert client.check(".done")["checked"] is True
    for code, selector, checked in [
        ("value_mismatch", "#stuck", True),
        ("value_mismatch", "#redrawn", True),
        ("invalid_argument", "#r", False),
        ("not_editable", "#go", True),
    ]:
        with refused(code):
            client.check(selector, checked)


FORM = f"""<form action=/sent><label>Name <input name=name></label><input name=age type=number maxlength=3>
<input name=code maxlength=2><select name=land>{OPTIONS}</select>
<label><input type=checkbox name=news checked>News</label>
<fieldset><legend>Size</legend><label><input type=radio name=size value=xs disabled>Tiny</label>
<label><input type=radio name=size value=s>Small</label>
<label><input type=radio name=size value=l>Large</label></fieldset>
<label><input type=checkbox name=top value=ham checked>Ham</label>
<label><input type=checkbox name=top value=egg>Egg</label>
<label><input type=checkbox name=top value=kale>Kale</label><button name=how value=own>Send</button>
<button name=how value=other>Draft</button></form>"""


@pytest.mark.parametrize(
    ("submit", "size", "how"), [(True, "[name=size]", "own"), ("text=Draft", "label=Size", "other")]
)
def test_a_whole_form_in_one_call(client, show, site, submit, size, how):
    show(FORM)
    site.add("/sent", "Thanks")
    fields = {"label=Name": "Ada", "[name=age]": 36, "select": "Japan", "label=News": False, size: "Large"}
    sent = client.fill_form(fields | {"[name=top]": ["egg", "Kale"]}, submit=submit)
    assert sent["url"].endswith(f"/sent?name=Ada&age=36&code=&land=jp&size=l&top=egg&top=kale&how={how}")
    assert "Thanks" in sent["view"]


def test_a_form_is_not_sent_unless_all_of_it_took(client, show, site):
    show(FORM)
    for code, selector, value in [
        ("value_mismatch", "[name=code]", "long"),
        ("option_not_found", "[name=size]", "Huge"),
        ("option_not_found", "label=News", "perhaps"),
        ("ambiguous_target", "[name=top]", True),
    ]:
        with refused(code) as caught:
            client.fill_form({"label=Name": "Ada", selector: value}, submit=True)
        assert caught.value.details["filled"] == ["label=Name"]
    assert client.select_option("label=Small", "l")["value"] == "Large"
    assert not any(request.path.startswith("/sent") for request in site.requests)


def test_a_field_that_a_later_one_resets_is_noticed(client, show):
    show("""<input id=town><input id=land oninput="town.value = ''">""")
    with refused("value_mismatch"):
        client.fill_form({"#town": "Oslo", "#land": "Norway"})


def test_a_form_with_no_button_is_sent_by_enter_if_that_can_send_it(client, show, site):
    site.add("/sent", "Thanks")
    show("<textarea></textarea><form action=/sent><input name=q></form>")
    with refused("element_not_found", "no submit button"):
        client.fill_form({"textarea": "Hi"}, submit=True)
    assert client.fill_form({"input": "trio"}, submit=True)["url"].endswith("/sent?q=trio")


def test_fields_may_have_the_names_of_a_forms_own_properties(client, show, site):
    names = ["id", "name", "type", "style", "action", "submit", "value", "form", "list", "control", "matches"]
    site.add("/sent", "Thanks")
    show(f"<form action=/sent>{''.join(f'<input name={name}>' for name in names)}<button>Send</button></form>")
    assert "&type=a&" in client.fill_form({"[name=type]": "a", "[name=list]": "b"}, submit=True)["url"]


def test_a_component_whose_options_are_slotted_into_its_list(client, show):
    show("""<div id=host><template shadowrootmode=open><input role=combobox aria-label=Fruit aria-controls=list readonly
        onclick="this.nextSibling.hidden = false"><div id=list role=listbox hidden
        onclick="this.previousSibling.value = event.target.innerText; this.hidden = true"><slot></slot></div></template>
        <div role=option>Apple</div><div role=option>Pear</div></div>""")
    assert client.select_option("label=Fruit", "Pear")["value"] == "Pear"
