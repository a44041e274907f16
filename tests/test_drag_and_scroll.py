"""Drags end where they were meant to, and a scroll says how far things really moved."""

import pytest

from tests.support.acting import BRIEF, frame, gap, refused

BOXES = """<style>#card, #bin { width: 120px; height: 60px; border: 1px solid }</style>
<div id=card %s>Card</div>%s<div id=bin>Bin</div>"""
NATIVE = """<script>
card.ondragstart = (event) => event.dataTransfer.setData("text/plain", "cargo");
card.ondragend = (event) => top.postMessage(event.dataTransfer.dropEffect === "none" ? "back" : "end", "*");
bin.ondragover = (event) => event.preventDefault();
bin.ondrop = (event) => top.postMessage(event.dataTransfer.getData("text/plain"), "*");
</script>"""
# As the libraries do: a threshold, a copy under the pointer, and the zone looked up in the next frame.
POINTER = """<script>
card.onpointerdown = (down) => {
  down.preventDefault();
  let over = null, ghost = null;
  onpointermove = (move) => {
    if (!ghost && Math.hypot(move.x - down.x, move.y - down.y) < 10 || move.buttons !== 1) return;
    ghost ??= document.body.appendChild(document.createElement("p"));
    ghost.style = `position: fixed; margin: 0; padding: 30px; left: ${move.x - 30}px; top: ${move.y - 30}px`;
    requestAnimationFrame(() => over = document.elementsFromPoint(move.x, move.y).includes(bin));
  };
  onpointerup = () => { top.postMessage(over ? "cargo" : "back", "*"); onpointermove = null; ghost?.remove() };
};
</script>"""


@pytest.mark.parametrize("place", ["near", "far", "framed", "shown by the drag"])
@pytest.mark.parametrize("native", [True, False])
def test_a_drag_delivers(client, show, site, native, place):
    html = BOXES % ("draggable=true" * native, gap(3000 if place == "far" else 50)) + (NATIVE if native else POINTER)
    if place == "shown by the drag":
        html += "<script>bin.hidden = true; card.onpointermove = (event) => bin.hidden &&= !event.buttons</script>"
    show(frame(site, html, "margin: 99px") if place == "framed" else html)
    client.drag("#card", "#bin")
    client.wait_for_js(f"clicks.length >= {1 + native}")
    assert client.js("clicks") == ["cargo", "end"][: 1 + native]


def test_a_drop_that_is_not_taken_is_an_error_and_the_mouse_is_let_go(client, show):
    show(BOXES % ("draggable=true", "<p id=text>No zone</p><p id=never hidden>") + NATIVE)
    with refused("not_editable", "did not accept"):
        client.drag("#card", "#text")
    with refused("element_not_found", "not visible"):
        client.drag("#card", "#never", timeout=3)
    with refused("element_not_found"):
        client.drag("#card", "#missing", timeout=BRIEF)
    client.click("#bin")
    assert client.js("clicks") == ["back", "back", "bin"]


def test_the_mouse_by_hand_moves_a_slider(client, show):
    show('<input id=r type=range value=0 style="position: fixed; inset: 0; margin: 0; width: 400px; height: 20px">')
    client.mouse_down(5, 10)
    client.mouse_move(200, 10)
    assert client.js("r.value") == "50"
    client.mouse_up(399, 10)
    client.mouse_move(100, 10)
    assert client.js("r.value") == "100"
    with refused("invalid_argument"):
        client.mouse_down(5)


def test_the_mouse_by_hand_carries_an_html_drag(client, show):
    show(BOXES % ("draggable=true", gap(50)) + NATIVE)
    client.mouse_down(50, 30)
    client.mouse_move(50, 100)
    client.mouse_up(50, 150)
    assert client.js("clicks") == ["cargo", "end"]


def moved(result):
    return result["dx"], result["dy"]


def test_the_page_scrolls_and_says_how_far(bh, client, show):
    box = f'<div id=box style="margin: 200px auto; width: 500px; height: 400px; overflow: auto">{gap(900)}</div>'
    show(f'{box}<div style="width: 3000px">{gap(5000)}</div><p id=end>The end</p><p id=no hidden>')
    assert moved(bh("scroll", "-100")) == (0, 0)
    assert moved(client.scroll(120, selector="#box")) == (0, 120) and client.js("[scrollY, box.scrollTop]") == [0, 120]
    assert moved(client.scroll(-50, x=640, y=400)) == (0, -50)
    assert moved(bh("scroll", "300", "40")) == (40, 300) and client.js("[scrollX, scrollY, box.scrollTop]") == [
        40,
        300,
        70,
    ]
    assert 300 < client.scroll()["dy"] < client.js("innerHeight")
    before = client.js("scrollY")
    result = client.scroll(selector="#end")
    assert client.js("end.getBoundingClientRect().bottom <= innerHeight")
    assert result["dy"] == round(client.js("scrollY") - before) > 3000
    assert moved(client.scroll(500)) == (0, 0)
    with refused("element_not_found", "not visible"):
        client.scroll(selector="#no", timeout=BRIEF)


def test_an_application_whose_pane_scrolls_and_loads_more(client, show):
    show(f"""<body style="margin: 0; height: 100vh; display: flex; overflow: hidden"><nav>Menu</nav>
        <main id=pane style="flex: 1; overflow: auto; scroll-behavior: smooth"
        onscroll="this.append(Object.assign(document.createElement('p'), {{textContent: 'More'}}))">{gap(1500)}""")
    result = client.scroll(5000)
    assert 0 < result["dy"] == round(client.js("pane.scrollTop")) and "More" in result["changes"]


def test_scrolling_in_nested_frames(client, show, site):
    inner = frame(site, f"{gap(900)}<p id=deep>Deep</p>{gap(900)}", other_site=False)
    show(frame(site, inner + gap(900), "width: 600px; height: 400px"))
    assert moved(client.scroll(100, x=200, y=200)) == (0, 100)
    assert client.scroll(selector="#deep")["dy"] > 500
