"""A page as Markdown: by `read`, and by both paths of `fetch`."""

import re

import pytest
import turbohtml

from bh_daemon.fetch import markdown
from scripts import machine
from tests.support.fetching import PROSE

ARTICLE = f"""<title>Guide</title><header><a href=/>Home</a></header><nav><a href=/docs>Docs</a></nav>
<main><h1>Ferries <a href=#top>¶</a></h1><p>{PROSE}See <a href="../times?day=1&amp;to=2">the <b>times</b></a>.</p>
<pre><code class=language-python>if a &lt; b:
    __init__(x)


-\x20
print("```")</code></pre>
<table><tr><th>Port<th>Fare<tr><td>North|South<td>3</table>
<table>
  <tr> <td colspan=2>
    <b>By</b>
    <i>sea</i>  only
  </td> </tr>
</table><table><tr><th>Bus<tr><td>3</table>
<div><button></button></div><ul><li><svg></svg><li><svg></svg></ul>
<details><summary>More</summary>Dogs go free.</details><p hidden>Unseen</p><ol start=3><li>Board</ol>
<input type=password value=canary><input autocomplete=cc-number value=canary>
<noscript><p>Printed timetable</p></noscript></main><footer>Legal</footer>"""


def test_markdown_keeps_the_article_and_is_the_same_by_each_path(bh, site):
    url = site.page(ARTICLE)
    content = bh("fetch", url)["content"]
    for part in (
        f"# Ferries\n\n{PROSE}See [the **times**]({site.url}/times?day=1&to=2).",
        '````python\nif a < b:\n    __init__(x)\n\n\n- \nprint("```")\n````',
        "| Port | Fare |\n| --- | --- |\n| North\\|South | 3 |",
        "| 3 |\n\nMore\n\nDogs go free.",
        '<tbody><tr><td colspan="2"><b>By</b> <i>sea</i> only</td></tr></tbody>',
        "3. Board",
    ):
        assert part in content
    assert not re.search("Home|Docs|Legal|Unseen|canary", content)
    assert bh("fetch", url, render="always")["content"] == content
    bh("goto", url)
    assert bh.text("read").strip() == content.removesuffix("Printed timetable").strip()
    assert "Legal" in bh.text("read", "body") and bh.text("read", "ol") == "3. Board\n"


@pytest.mark.parametrize("name", ["library/stdtypes", "tutorial/controlflow", "reference/grammar", "library/re"])
def test_no_word_of_a_real_article_is_lost(name):
    html = (machine.PYTHON_DOCS / f"{name}.html").read_text("utf-8")
    page = markdown.parse(html)
    content = markdown.convert(page, markdown.visible_body(page), "http://127.0.0.1/")
    letters = iter(content)
    assert all(letter in letters for letter in turbohtml.parse(html).select_one("[role=main]").text if letter.isalnum())
    assert "Previous topic" not in content


def test_read_gives_the_page_as_it_now_stands(bh, site, visit):
    inner, unseen = site.page("<p>Framed words", other_site=True), site.page("<p>Tracker")
    visit(f"""<style>.off {{ display: none }} .row {{ display: flex }}</style><p class=off>Unseen</p>
        <div class=row><span>Left</span><span>Right</span></div><x-open>slotted</x-open><x-closed></x-closed>
        <p>Name <input id=n value=old> <input id=p type=password> <input id=c autocomplete=cc-number>
        <a href="/out?token=canary">Leave</a> \x1b[31m</p>
        <iframe src={inner}></iframe><iframe class=off src={unseen}></iframe>
        <script>n.value = 'Ada'; p.value = c.value = 'canary';
        document.querySelector('x-open').attachShadow({{mode: 'open'}}).innerHTML = '<p>Open <slot></slot>';
        document.querySelector('x-closed').attachShadow({{mode: 'closed'}}).innerHTML = '<p>Closed words'</script>""")
    text = bh.text("read")
    for part in ("Left Right", "Open slotted", "Closed words", "Name Ada", "Framed words"):
        assert part in text
    assert not re.search("Unseen|Tracker|canary|\x1b", text)
    bh.fails("element_not_found", "read", "#none", timeout=1)


def test_a_long_page_is_read_in_parts_that_add_up(bh, visit):
    visit("".join(f"<p>Row {n} 😀 {PROSE}" for n in range(80)) + "😀" * 3000)
    whole = bh("read", json=True, max_bytes=10**6)
    assert not whole["truncated"]
    first = bh.text("read")
    assert len(first.encode()) <= 20_000 and re.search(r"--offset \d+\]\n$", first)
    parts, offset = [], 0
    while offset is not None:
        part = bh("read", json=True, max_bytes=9001, offset=offset)
        parts.append(part["text"])
        offset = part.get("next_offset")
    assert "".join(parts) == whole["text"] and len(parts) > 3
    bh.fails("invalid_argument", "read", offset=10**6)


def test_plain_text_and_json_are_read_as_they_are(bh, site):
    for type, body in (("text/plain", "a  *b*\n <c>"), ("application/json", '{"a": "<b>"}')):
        bh("goto", site.add("/", body, type=type) + f"?{type}")
        assert bh.text("read") == f"{body}\n"
