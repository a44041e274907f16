"""On a large page, what is out of view is kept from one look to the next. That must never show."""

from random import Random

import pytest

from tests.support.acting import refused, shadow

STYLE = """<style>
.later, .icon, .pin { display: none }
.veiled { visibility: hidden }
.icon { width: 9px; height: 9px; position: absolute }
#a:checked ~ main .later, #b:checked ~ main .icon, .pinned .pin { display: inline }
#b:checked ~ main .veiled { visibility: visible }
#c:checked ~ main .early { display: none }
#c:checked ~ main .fold { height: 0; overflow: hidden }
#d:checked ~ main .loud { text-transform: uppercase }
#d:checked ~ main .faint { visibility: hidden }
.pointing .word { cursor: pointer }
</style><input type=checkbox id=a><input type=checkbox id=b><input type=checkbox id=c><input type=checkbox id=d>"""
ODDITIES = [
    "<span class=later>later</span>",
    "<button class=icon aria-label=Bin></button>",
    "<span class=veiled>veiled</span>",
    "<span class=early>early</span>",
    "<div class=fold>folded</div>",
    "<a class=loud href=/x>loud</a>",
    "<img class=faint alt=Faint width=9 height=9>",
    "<span class=pin>pinned</span> <span class=word>word</span>",
    "<input class=field> <input type=checkbox class=tick>",
    "<details><summary>More</summary>inside</details>",
    "<a href=/x aria-labelledby=far>near</a>",
    "<x-late>light</x-late>",
    "<div class=plain></div>",
    "<pre>one\n two</pre>",
]
ROW = "<tr><td><b>cell</b><td><a href=/x>link</a><td><button>Edit</button>"
SECTIONS = "".join(
    f"<section id=s{n}><h2>Part {n}</h2><div>{ODDITIES[n % len(ODDITIES)]}</div><table>{ROW * 8}</table></section>"
    for n in range(3 * len(ODDITIES))
)
PAGE = f"{STYLE}<p id=far>Far</p><main>{SECTIONS}</main>"

# `el` is one of the sections.
CHANGES = [
    *(f"{box}.checked = !{box}.checked" for box in "abcd"),
    "document.body.classList.toggle('pinned')",
    "el.classList.toggle('pointing')",
    "el.querySelector('b').firstChild.data += '!'",
    "el.querySelector('button').toggleAttribute('disabled')",
    "el.querySelector('tr').after(el.querySelector('tr').cloneNode(true))",
    "el.parentNode.prepend(el)",
    "el.scrollIntoView()",
    "far.textContent += 'r'",
    "far.after(Object.assign(document.createElement('p'), {textContent: 'new'}))",
    "for (const field of document.querySelectorAll('.field')) field.value += 'x'",
    "for (const box of document.querySelectorAll('.tick')) box.checked = !box.checked",
    "for (const each of document.querySelectorAll('details')) each.open = !each.open",
    "for (const host of document.querySelectorAll('x-late, .plain')) "
    "(host.shadowRoot ?? host.attachShadow({mode: 'open'})).innerHTML += '<button>Late</button>'",
    "document.styleSheets[0].insertRule(`#${el.id} td:first-child {display: none}`)",
]


def test_a_snapshot_is_as_if_nothing_were_kept(client, show):
    show(PAGE)
    random = Random(1)
    for change in random.sample(CHANGES * 2, 2 * len(CHANGES)):
        client.js(f"const el = s{random.randrange(3 * len(ODDITIES))}; {change}; 0")
        walked_afresh = client.snapshot(selector=":root", full=True)  # that of an element uses nothing kept
        assert client.snapshot(full=True, json=True)["text"] == walked_afresh, change


def test_a_click_shows_what_style_alone_changes_far_away(client, show):
    show(PAGE)
    assert "+ later" in client.click("#a")["changes"]
    assert '+ [button "Bin"' in client.click("#b")["changes"]


@pytest.mark.parametrize("twin", ["<button class=go>Go</button>", shadow("<button class=go>Go</button>")])
def test_a_selector_finds_a_twin_that_came_since_the_last_search(client, show, twin):
    show(f"<button class=go>Go</button><div id=slot></div>{PAGE}")
    client.click(".go", settle=False)
    client.js(f"slot.setHTMLUnsafe('<p>{twin}</p>')")
    with refused("ambiguous_target"):
        client.click(".go")


def test_a_selector_finds_what_is_in_a_root_that_an_old_element_has_got(client, show):
    show(f"<div id=host></div>{PAGE}")
    client.click("#a", settle=False)
    client.js("host.attachShadow({mode: 'open'}).innerHTML = '<button id=late>Late</button>'")
    client.click("#late")
    assert client.js("clicks") == ["a", "late"]
