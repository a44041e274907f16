"""A click lands on its target, or is refused with the reason. It never lands on something else."""

import pytest

from tests.support.acting import BRIEF, frame, gap, refused, shadow
from tests.support.cli import ref_of

GO = "<button id=go>Go</button>"
VEIL = '<div id=veil style="position: fixed; inset: 0; opacity: 0"></div>'

AWKWARD = {
    "across the fold": '<button id=go style="margin-top: calc(100vh - 20px); height: 200px">Go</button>',
    "far below": gap(5000) + GO + gap(5000),
    "under a sticky header": f"""<div id=bar style="position: sticky; top: 0; height: 60vh; background: red"></div>
        {gap(2000)}{GO}{gap(2000)}<script>go.scrollIntoView()</script>""",
    "over a tall footer": f"""<div id=bar style="position: fixed; bottom: 0; height: 70vh; width: 100%"></div>
        {gap(2000)}{GO}{gap(2000)}""",
    "under a frozen column": """<div id=box style="width: 400px; overflow: auto; white-space: nowrap"><b id=bar
        style="position: sticky; left: 0; display: inline-block; width: 150px; background: red">&nbsp;</b><button
        id=go style="margin: 0 900px; height: 17px">Go</button></div><script>box.scrollLeft = 2000</script>""",
    "in nested scrolling boxes": f"""{gap(1500)}<div style="height: 200px; overflow: auto">{gap(900)}
        <div style="height: 90px; overflow: auto">{gap(900)}{GO}{gap(900)}</div></div>""",
    "on a page that scrolls smoothly": f"<style>html {{ scroll-behavior: smooth }}</style>{gap(4000)}{GO}",
    "wrapped over two lines": """<p id=text style="width: 30ch; font: 20px/3 monospace">aaaaaaaaaaaaaaaaaaaaaaaaa
        <a id=go href="#x">bbb ccc</a> ddddddddddddddddddddddddd</p>""",
    "half covered": """<button id=go style="width: 200px">Go</button>
        <div id=veil style="position: fixed; inset: 0; width: 150px"></div>""",
    "round, at an angle": '<button id=go style="margin: 99px; width: 200px; rotate: 45deg; border-radius: 50%">Go',
    "with no box of its own": '<a id=go href="#x" style="display: contents"><b>Go</b></a>',
    "holding only a float": '<a id=go href="#x"><b style="float: left">Go</b></a>',
    "taller than the screen": '<div id=go style="height: 5000px">Go</div>',
    "a card with a button at its centre": """<div id=go style="display: grid; place-items: center; height: 200px">
        <button id=other>Delete</button></div>""",
    "in an image map": """<img src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>" width=400 height=99
        usemap=#m><map name=m><area id=go shape=circle coords=330,30,9 href=#x><area id=rest shape=default href=#y>""",
    "in SVG": "<svg><circle id=go cx=50 cy=50 r=20 /></svg>",
    "pulsing for ever": f"<style>@keyframes p {{ to {{ scale: 1.3 }} }} #go {{ animation: p 1s infinite }}</style>{GO}",
    "animated by the scroll": f"""<style>@keyframes p {{ from {{ translate: 0 20px }} }}
        #go {{ animation: p linear both; animation-timeline: scroll() }}</style>{gap(2000)}{GO}{gap(2000)}""",
    "filled by slotted text": shadow('<button id=go style="padding: 0; border: 0"><slot></slot></button>', light="Go"),
    "under a veil that lets clicks through": GO + VEIL.replace("opacity: 0", "pointer-events: none"),
    "that jumps once when the pointer comes": """<button id=go onmouseover="style.marginTop = '200px'">Go</button>""",
    "drawn anew when the pointer comes": f"""<p onmouseover="onmouseover = null; innerHTML = '{GO}'">{GO}</p>""",
}


@pytest.mark.parametrize("html", AWKWARD.values(), ids=AWKWARD)
def test_the_click_lands(client, show, html):
    show(html)
    client.click("#go")
    assert client.js("clicks") == ["go"]


LATE = {
    "slides in": "go.animate({translate: ['900px', '0']}, 500)",
    "is moved by a script": """let x = 900; go.style.position = 'relative';
        (function step() { go.style.left = `${x}px`; if ((x -= 30) >= 0) requestAnimationFrame(step) })()""",
    "is enabled later": "go.disabled = true; setTimeout(() => go.disabled = false, 300)",
    "is shown later": "go.hidden = true; setTimeout(() => go.hidden = false, 300)",
    "is added later": "const it = go; it.remove(); setTimeout(() => document.body.append(it), 300)",
    "is uncovered later": f"go.insertAdjacentHTML('afterend', '{VEIL}'); setTimeout(() => veil.remove(), 300)",
}


@pytest.mark.parametrize("script", LATE.values(), ids=LATE)
def test_the_click_waits_for_a_button_that(client, show, script):
    show(f"{GO}<script>onclick = (event) => window.x = event.clientX</script>")
    client.js(f"{script}; 0")
    client.click("#go")
    assert client.js("[clicks, x < 60]") == [["go"], True]


@pytest.mark.parametrize(
    ("html", "code", "words"),
    [
        (GO + VEIL, "element_obscured", "covered by [div#veil e"),
        (f"{GO}<dialog id=d aria-label=Cookies></dialog><script>d.showModal()</script>", "element_obscured", "Cookies"),
        (f"<div inert>{GO}</div>", "element_obscured", "inert"),
        (
            f"{GO}<script>go.onpointermove = (e) => go.style.marginTop = e.y < 99 ? '200px' : 0</script>",
            "element_obscured",
            "",
        ),
        ("<button disabled><b id=go>Go</b></button>", "element_disabled", "is disabled"),
        (f"<fieldset disabled>{GO}</fieldset>", "element_disabled", "is disabled"),
        ("<div id=go role=button aria-disabled=true>Go</div>", "element_disabled", "is disabled"),
        (f"<div hidden>{GO}</div>", "element_not_found", "is not visible"),
        ('<button id=go style="position: fixed; left: -500px">Go</button>', "element_not_found", "into view"),
        ("<select><option>A<option id=go>B</select>", "element_not_found", "select-option"),
    ],
)
def test_a_click_that_cannot_land_is_refused(client, show, html, code, words):
    show(html)
    with refused(code, words):
        client.click("#go", timeout=BRIEF)
    assert client.js("clicks") == []


HIDDEN = ["display: none", "opacity: 0; position: absolute", "position: absolute; left: -9999px"]
HIDDEN += ["position: absolute; width: 1px; height: 1px; margin: -1px; clip: rect(0 0 0 0)"]


@pytest.mark.parametrize("style", HIDDEN)
def test_a_hidden_checkbox_is_reached_through_its_label(client, show, style):
    view = show(f"""<p><input type=checkbox id=box style="{style}"></p><label for=box style="position: relative">I agree
        to <a href="/terms">all the terms and conditions of sale</a></label>""")
    client.click(ref_of(view, "I agree"))
    assert client.js("[box.checked, location.pathname !== '/terms']") == [True, True]
    assert client.check("#box", False)["checked"] is False and client.js("box.checked") is False


def test_a_cover_that_comes_with_the_pointer_gets_no_click(client, show):
    show(f"{GO}<script>go.onpointerover = () => go.insertAdjacentHTML('afterend', '{VEIL}')</script>")
    with refused("element_obscured", "veil"):
        client.click("#go", timeout=BRIEF)
    assert client.js("clicks") == []


def test_a_press_that_another_frame_took_is_no_success(client, show, site):
    cover = frame(site, "", "position: fixed; inset: 0; display: none", other_site=False, attributes="id=ad")
    show(f"""<button id=go onpointermove="ad.style.display = 'block'">Go</button>{cover}""")
    with refused("element_obscured", "did not reach"):
        client.click("#go")
    assert "go" not in client.js("clicks")


@pytest.mark.parametrize("answer", ["note.style.height = '99px'", f"row.innerHTML = '{GO}'"])
def test_a_button_that_a_fields_blur_moves_or_redraws_is_still_clicked(client, show, answer):
    show(f'<input onchange="{answer}"><div id=note></div><p id=row>{GO}</p>')
    client.fill_input("input", "Ada")
    client.click("#go")
    assert client.js("clicks") == ["go"]


@pytest.mark.parametrize("answer", ["this.remove()", f"this.insertAdjacentHTML('afterend', `{VEIL}`)"])
def test_a_control_that_acts_on_the_press_is_pressed_once(client, show, answer):
    show(f"<input autofocus>{GO}<script>var n = 0; go.onpointerdown = function () {{ n++; {answer} }}</script>")
    client.click("#go")
    assert client.js("n") == 1


def test_a_page_that_keeps_its_events_to_itself(client, show):
    show(f"""{GO}<script>var seen = [];
        for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"])
          addEventListener(type, (event) => {{ seen.push(event.target.id); event.stopImmediatePropagation() }}, true)
        </script>""")
    client.click("#go")
    assert client.js("seen") == ["go"] * 5


def test_buttons_counts_and_modifiers(bh, visit):
    visit(f"""{GO}<script>var seen = [];
        for (const type of ["click", "dblclick", "contextmenu", "auxclick"]) go.addEventListener(type, (e) => {{
          seen.push([type, e.button, e.shiftKey && e.altKey].join()); e.preventDefault() }})</script>""")
    taken = "seen.splice(0)"
    bh("click", "#go", "--clicks", "2")
    assert bh("js", taken) == ["click,0,false", "click,0,false", "dblclick,0,false"]
    bh("click", "#go", "--button", "right")
    assert "contextmenu,2,false" in bh("js", taken)
    bh("click", "#go", "--button", "middle")
    assert bh("js", taken) == ["auxclick,1,false"]
    bh("click", "20", "18", "--modifiers", "9")
    assert bh("js", taken) == ["click,0,true"]
    for bad in ({}, {"x": 1}, {"selector": "#go", "x": 1, "y": 1}, {"x": 5000, "y": 1}, {"x": 1, "y": 1, "clicks": 0}):
        bh.fails("invalid_argument", "click", timeout=5, **bad)
    assert bh("js", taken) == []


def test_hover_opens_a_menu_that_a_click_can_then_use(client, show):
    show("<style>li ul { display: none } li:hover ul { display: block }</style><li>Products<ul><a id=go href=#x>Seeds")
    assert '[link "Seeds"' in client.hover("text=Products")["changes"]
    client.click("text=Seeds")
    assert client.js("clicks") == ["go"]
    assert "Seeds" in client.hover(x=600, y=400)["changes"] and not client.js("go.checkVisibility()")


@pytest.mark.parametrize("meta", ["", '<meta name=viewport content="width=1000, initial-scale=2">'])
def test_on_a_phone(client, show, meta):
    client.set_viewport(390, 700, mobile=True, device_scale_factor=3)
    show(f'{meta}{gap(3000)}<button id=go style="margin-left: 800px">Go</button>{gap(3000)}')
    client.click("#go")
    assert client.js("clicks") == ["go"]


def test_wait_for_and_no_settling(client, show):
    show("""<button id=go onclick="setTimeout(() => document.body.append('Saved'), 1500)">Go</button>""")
    with refused("invalid_argument"):
        client.click("#go", wait_for="p[")
    assert client.js("clicks") == []
    assert "Saved" in client.click("#go", wait_for="text=Saved")["changes"]
    with refused("wait_selector_unmatched", "The click was done"):
        client.click("#go", wait_for="#never", settle=False, timeout=BRIEF)
    assert "changes" not in client.click("#go", settle=False) and client.js("clicks") == ["go"] * 3


def test_slotted_text_names_the_control_that_draws_it_not_the_whole_component(bh, visit):
    visit("""<x-row style="display: block">Add</x-row><script>
        const root = document.querySelector('x-row').attachShadow({mode: 'open'});
        root.innerHTML = '<button><slot></slot></button><button style="width: 80%">Remove</button>';
        root.querySelectorAll('button').forEach((button, index) => button.onclick = () => window.hit = index);
        </script>""")
    bh("click", "text=Add")
    assert bh("js", "hit") == 0
