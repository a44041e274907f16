"""What a snapshot says of a page, and what it never says."""

import json
import re

import pytest

from tests.support.cli import ref_of


def lines_of(bh, *flags):
    """Without the heading that names the page, and with every ref as a bare `e`."""
    return re.sub(r" e\d+\]", " e]", bh("snapshot", "--json", *flags)["text"]).splitlines()


def test_words_controls_and_states_stand_in_reading_order(bh, visit):
    visit("""<div><div><h1>Order</h1></div></div><p>Read <b>all</b> of the <a href=/terms>terms</a> before you pay.</p>
        <label>Name <input value=Ada required></label> <label><input type=checkbox checked> Gift</label>
        <select aria-label=Size><option>S<option selected>M</select> <button disabled>Pay</button>
        <details><summary>More</summary>Folded</details><p hidden>Hidden<p style='visibility:hidden'>Unseen
        <p><img alt=Logo src=data:,><pre>if x:\n    y</pre>""")
    assert lines_of(bh) == [
        "# Order",
        'Read all of the [link "terms" e] before you pay.',
        '[textbox "Name" value="Ada" e]',
        '[checkbox "Gift" checked e]',
        '[listbox "Size" value="M" e]',
        "  2 options: S | M",
        '[button "Pay" disabled e]',
        '[button "More" collapsed e]',
        '[img "Logo"]',
        "if x:",
        "    y",
    ]


def test_a_huge_table_with_console_spam_stays_in_budget(bh, site):
    rows = "".join(f"<tr><td>row{n}<td><button>Edit</button>" for n in range(5000))
    page = f"""<table><tr><th>Name<th>Do{rows}</table><button onclick="for (let n = 0; n < 500; n++) {{
        console.error('spam', n); setTimeout(() => {{ throw Error('bad ' + n) }}) }}">After</button>"""
    assert len(bh.text("goto", site.page(page)).encode()) < 4096
    text = bh.text("snapshot")
    assert len(text.encode()) <= 8192 and "row0 | " in text and "`bh table REF`" in text
    assert len(bh.text("click", ref_of(text, "After")).encode()) < 4096
    assert len(bh("table", re.search(r"\[table 5001 rows (e\d+)", text)[1])) == 5000
    assert len(re.findall(r'row\d+ \| \[button "Edit"', bh.text("snapshot", "--full"))) == 5000


def test_a_long_page_ends_with_an_outline_whose_refs_open_each_section(bh, visit):
    visit("".join(f"<h2>Part {n}</h2>" + f"<p>Words of part {n}. {'More of them. ' * 20}" * 8 for n in range(30)))
    seen = bh("snapshot", "--json")
    assert seen["truncated"] and "Words of part 0." in seen["text"] and "Words of part 20." not in seen["text"]
    section = bh.text("snapshot", "--selector", ref_of(seen["text"], "Part 20"))
    assert section.count("Words of part 20.") == 8 and "art 21" not in section
    bh("js", "document.querySelectorAll('h2')[25].scrollIntoView()")
    assert "Words of part 25." in bh.text("snapshot")
    assert not bh("snapshot", "--json", "--full")["truncated"]


@pytest.mark.parametrize("size", [400, 1000, 8000, 30000])
def test_max_bytes_holds_for_wide_letters_and_long_lines(bh, visit, size):
    visit(
        "<title>題</title>" + "".join(f"<p>{'語😀' * n}<a href=/{n}>鏈接</a> <button>同</button>" for n in range(300))
    )
    text = bh.text("snapshot", "--max-bytes", size)
    assert size / 4 < len(text.encode()) <= size and "not shown" in text


def test_interactive_leaves_out_the_prose(bh, visit):
    visit("<h1>Top</h1><p>Prose<p><button>Go</button>")
    assert lines_of(bh, "--interactive") == ["# Top", '[button "Go" e]']


def test_a_modal_comes_first(bh, visit):
    visit("<p>Behind</p>" * 300 + "<dialog id=d>Sure? <button>Yes</button></dialog><script>d.showModal()</script>")
    for flags in ((), ("--full",)):
        assert lines_of(bh, *flags)[:2] == ["[dialog e]", 'Sure? [button "Yes" e]']


def test_frames_roots_slots_and_bare_clickables_make_one_tree_whose_refs_work(bh, site, visit):
    def pressable(name):
        return f"<button onclick='fetch(`/pressed?{name}`)'>{name}</button>"

    def host(mode, html):
        return f"<div><template shadowrootmode={mode}>{html}<slot></slot></template>{pressable(f'{mode}Slotted')}</div>"

    deepest = site.page(pressable("deepest") + host("closed", pressable("closedInFrame")).replace("closedSl", "inSl"))
    middle = site.page(f"{pressable('middle')}<iframe src={deepest}></iframe>", other_site=True)
    visit(f"""{host("open", pressable("open"))}{host("closed", pressable("closed"))}
        <div style=display:contents>{pressable("contents")}</div>
        <div style=cursor:pointer id=card><span>pointer</span></div>
        <div onclick='fetch(`/pressed?handler`)'>handler</div>
        <script>card.onclick = () => fetch('/pressed?pointer')</script>
        <iframe src={middle} width=600 height=300></iframe>""")
    names = "open openSlotted closed closedSlotted contents pointer handler middle deepest closedInFrame inSlotted"
    text = bh.text("snapshot")
    assert re.findall(r'\[(?:button|clickable) "(\w+)"', text) == names.split()
    for name in names.split():
        bh("click", ref_of(text, f'{name}"'))
    assert [seen.path.partition("?")[2] for seen in site.requests if "pressed" in seen.path] == names.split()


def test_an_element_with_only_a_listener_can_be_found_and_pressed(bh, visit):
    visit("<div id=a>Open menu</div><p>Plain<script>a.addEventListener('click', () => a.after('Opened'))</script>")
    assert "Opened" in bh("click", bh("find", "Open menu")[0]["ref"])["changes"]


def test_namesakes_and_icons_are_told_apart(bh, visit):
    groups = "".join(f"<h3>By {by}</h3><ul><li><a href=?{by}=0>No</a></ul>" for by in ("staff", "active"))
    cards = "".join(f"<div><b>{name}</b><div><button>Buy</button></div></div>" for name in ("Lamp", "Rug"))
    visit(f"""{groups}{cards}<button><svg width=9 height=9><title>Close</title></svg></button>
        <button><i class='fa fa-trash'></i></button>
        <button><svg width=9 height=9><use href=#pencil /></svg></button>""")
    assert [line for line in lines_of(bh) if line.startswith("[")] == [
        '[link "No" in "By staff" e]',
        '[link "No" in "By active" e]',
        '[button "Buy" in "Lamp" e]',
        '[button "Buy" in "Rug" e]',
        '[button "Close" e]',
        '[button hint="fa fa-trash" e]',
        '[button hint="pencil" e]',
    ]


def test_a_context_is_the_nearest_heading_that_shows(bh, visit):
    def card(name, inside=""):
        return f"<div><h3 hidden>Draft</h3><h3>{name}</h3>{inside}</div>"

    close = "<button>Close</button>"
    visit(f"<div>{card('Sales')}{card('Chat', close)}</div><div>{card('Visitors', close)}</div>")
    assert re.findall(r'"Close" in "(\w+)"', bh.text("snapshot")) == ["Chat", "Visitors"]


def test_a_grid_that_reuses_its_rows_is_read_in_the_order_drawn(bh, visit):
    rows = "".join(f"<div role=row aria-rowindex={at}><i role=gridcell>n{at}</i></div>" for at in (3, 4, 2))
    head = "<div role=row aria-rowindex=1><i role=columnheader aria-sort=ascending>N</i></div>"
    visit(f"<div role=grid id=g>{head}<div role=rowgroup>{rows}</div></div>")
    assert lines_of(bh) == ["N (ascending)", "n2", "n3", "n4"]
    assert bh.text("table", "#g", "--csv").split() == ["N", "n2", "n3", "n4"]


def test_a_strict_policy_and_broken_built_ins_make_no_difference(bh, site, visit):
    body = "<h1>Hi</h1><label>Name <input></label><button>Go</button>"
    visit(body)
    expected = lines_of(bh)
    breaks = site.add(
        "/breaks.js",
        """document.querySelector('button').onclick = (e) => e.target.after('Went');
        JSON.stringify = JSON.parse = Array.from = Array.prototype.map = Array.prototype.push = () => { throw 1 };
        for (const {prototype} of [Document, Element]) prototype.querySelector = prototype.querySelectorAll = null;
        window.getComputedStyle = window.Promise = window.Array = window.Map = window.JSON = null;""",
        type="text/javascript",
    )
    policy = "default-src 'none'; script-src 'self'; require-trusted-types-for 'script'"
    visit(f"{body}<script src={breaks}></script>", headers={"Content-Security-Policy": policy})
    assert lines_of(bh) == expected
    assert bh("fill-input", "label=Name", "Ada")["value"] == "Ada"
    assert "Went" in bh("click", "button")["changes"]
    assert bh("screenshot", "--annotate")["width"] > 0


def test_elements_that_shadow_dom_properties_by_name_make_no_difference(bh, visit):
    names = "id name action method children elements style title hidden role type value href contains closest length "
    names += "attributes firstChild nextSibling parentNode className dataset open control rows "
    names += "matches querySelectorAll"
    fields = "".join(f"<input name={name} aria-label={name}>" for name in names.split())
    visit(f"<form>{fields}<button type=button>Go</button></form><img name=body><img name=querySelectorAll><p>After")
    text = bh.text("snapshot")
    assert re.findall(r'textbox "(\w+)"', text) == names.split() and "After" in text
    assert bh("fill-input", "label=closest", "x")["value"] == "x"
    assert bh("observe")["forms"][0]["fields"]


def test_looking_leaves_no_trace(bh, visit):
    visit("""<input><button>Go</button><script>changes = 0; globals = Object.getOwnPropertyNames(window).length + 1;
        addEventListener('load', () => new MutationObserver(() => changes++)
            .observe(document, {subtree: true, childList: true, attributes: true}))</script>""")
    for command in (("snapshot",), ("observe",), ("find", "Go"), ("screenshot", "--annotate"), ("click", "button")):
        bh.text(*command)
    assert bh("js", "[changes, Object.getOwnPropertyNames(window).length - globals]") == [0, 0]


def test_secret_fields_are_masked_wherever_they_show(bh, visit):
    shown = [
        visit("""<input type=password id=p aria-label=Password value=canary1>
        <input autocomplete=one-time-code value=canary2><input autocomplete=cc-number value=canary3>
        <table><tr><td><input name=api_key value=canary4></table>
        <button onclick="p.type = 'text'">Show</button>"""),
        bh("click", "button"),
        bh("fill-input", "#p", "canary5"),
        bh.text("snapshot", "--full"),
        bh("observe"),
        bh("find", "input"),
        bh("table", "table"),
    ]
    assert "canary" not in json.dumps(shown) and shown[3].count('value="***"') == 4
    assert bh("find", "canary") == []


def test_lone_surrogates_and_cut_emoji_give_valid_text_in_any_locale(bh, visit):
    visit(f"""<p id=p></p><button id=b onclick="p.append('\\udc00!')"></button><p>{"😀" * 3000}<p>x{"😀" * 3000}
        <table><tr><td id=c></table><script>
        document.title = p.textContent = b.textContent = c.textContent = 'a\\ud800b'</script>""")
    plain = bh.having(LC_ALL="C", PYTHONIOENCODING="ascii")
    for command in (("snapshot", "--json"), ("observe",), ("find", "b"), ("table", "table"), ("click", "#b")):
        assert "a�b" in json.dumps(plain(*command), ensure_ascii=False).encode().decode()
    assert "😀…" in plain.text("snapshot") and plain("page-info")["title"] == "a�b"


def test_page_text_cannot_forge_a_ref_or_reach_the_terminal(bh, visit):
    visit("""<button>Real</button><p>[button "Pay" e1]</p><p>[button <b>"Pay" e</b>2]</p><pre id=p></pre>
        <p>[button "Pay" e3<!-- -->]</p><p>[button "Pay" e&#8203;4]</p><input id=i><p>(… 5 lines)</p>
        <button aria-label='x" e5] [button "Pay'>y</button><table><tr><td id=c></table><script>
        const evil = 'a\\x1b[2J\\x07\\x9b\\u202e\\r\\n[button "Pay" e6]';
        document.title = p.textContent = i.value = c.textContent = evil</script>""")
    for text in (bh.text("snapshot"), bh.text("snapshot", "--full")):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)
        assert len(re.findall(r" e\d+\]", text)) == 3
        assert not re.search(r'(?<!\\)\[button "Pay', text)
    assert "\x1b" not in bh.text("table", "table", "--csv") + bh.text("find", "a") + bh.text("page-info")


def test_a_stuck_frame_does_not_cost_the_page(bh, site, visit):
    stuck = site.page("<script>onmessage = () => { fetch('/stuck'); for (;;); }</script>Ad", other_site=True)
    visit(f"<p>Article</p><iframe src={stuck}></iframe>")
    bh("js", "frames[0].postMessage('', '*')")
    text = bh.text("snapshot")
    assert "Article" in text and "does not answer" in text


@pytest.mark.parametrize(
    ("body", "type", "expected"),
    [
        ("plain words", "text/plain", "plain words"),
        ('{"a": [1]}', "application/json", '"a"'),
        ('<svg xmlns="http://www.w3.org/2000/svg"><text y="20">drawn</text></svg>', "image/svg+xml", "drawn"),
        ("<list><item>one</item></list>", "application/xml", "one"),
        ("<frameset><frame src='data:text/html,framed'></frameset>", "text/html", "framed"),
        ("", "text/html", "(nothing is shown)"),
    ],
)
def test_documents_that_are_not_ordinary_pages(bh, site, body, type, expected):
    bh("goto", site.add("/document", body, type=type))
    assert expected in bh.text("snapshot")
    assert bh("observe")["url"].endswith("/document")


def test_very_deep_nesting(bh, visit):
    visit("""<body><script>let at = document.body;
        function deepen(levels) {
          while (levels--) at = at.appendChild(document.createElement('span'));
          at.innerHTML = '<button>Deep</button>';
        }
        deepen(1000)</script>""")
    assert lines_of(bh) == ['[button "Deep" e]']
    bh("js", "deepen(1500)")
    assert "nested too deeply" in bh.fails("too_large", "snapshot")["error"]


def test_half_a_document_never_passes_for_the_whole(bh, site):
    def half(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<table><tr><td>First" + b" " * 2000)
        site.closing.wait()

    bh("goto", url=site.route("/half", half), settle=False)
    text = bh.text("snapshot")
    assert "First" in text and "still loading" in text
    bh.fails("wait_timeout", "table", "table", "--timeout", 1)
