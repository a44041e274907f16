"""Pictures: a point read off one is the point that is clicked."""

import base64
import json

import pytest
from PIL import Image, ImageChops

from tests.support.chrome import Chrome
from tests.support.cli import Bh

RED = (255, 0, 0)
TALL = """<body style='margin:0; height:30000px'><button id=b onclick="this.after('Hit')"
    style='position:absolute; left:317px; top:5211px; width:14px; height:14px; border:0; background:red'></button>"""


def red_box(shot):
    image = Image.open(shot["path"]).convert("RGB")
    assert image.size == (shot["width"], shot["height"])
    distance = ImageChops.difference(image, Image.new("RGB", image.size, RED)).convert("L")
    return distance.point(lambda level: level < 30).getbbox()


def click_on_red(bh, *flags):
    bh("js", "scrollTo(0, 5000)")
    shot = bh("screenshot", *flags)
    left, top, right, bottom = red_box(shot)
    assert "Hit" in bh("click", (left + right) / 2 / shot["scale"], (top + bottom) / 2 / shot["scale"])["changes"]
    return shot


@pytest.mark.parametrize("ratio", [1, 1.25, 2])
def test_on_a_scrolled_page_at_an_emulated_device_scale(bh, visit, ratio):
    visit(TALL)
    bh("set-viewport", 800, 600, "--device-scale-factor", ratio)
    assert click_on_red(bh).items() >= {"width": 800, "height": 600, "scale": 1}.items()
    assert click_on_red(bh, "--max-dim", 400).items() >= {"width": 400, "height": 300, "scale": 0.5}.items()


def test_on_a_dense_screen_with_the_page_zoomed(site, tmp_path):
    preferences = tmp_path / "profile" / "Default" / "Preferences"
    preferences.parent.mkdir(parents=True)
    preferences.write_text(json.dumps({"partition": {"default_zoom_level": {"x": 2.2239}}}))  # 1.2 to this power
    with Chrome(tmp_path, "--force-device-scale-factor=2") as chrome, Bh(BU_CDP_URL=chrome.url, BH_TAB="a") as bh:
        bh("goto", site.page(TALL))
        assert bh("js", "devicePixelRatio") == pytest.approx(3, abs=0.01)
        shot = click_on_red(bh)
        assert shot["scale"] == 1 and shot["width"] == pytest.approx(bh("page-info")["w"], abs=1)
        assert red_box(bh("screenshot", "--selector", "#b")) == pytest.approx((0, 0, 14, 14), abs=1)


def test_a_very_tall_page_is_shrunk_to_fit_and_left_as_it_was(bh, visit):
    visit(TALL.replace("14px", "150px"))
    before = bh("page-info")
    shot = bh("screenshot", "--full")
    assert shot["height"] == 2000 and red_box(shot)[1] / shot["scale"] == pytest.approx(5211, abs=20)
    assert bh("page-info") == before


def test_a_still_page_gives_its_picture_and_is_told_nothing(bh, visit):
    """The shared browser's own window has no animations, which would bring the frame that Chrome waits for."""
    visit(
        TALL.replace("14px", "150px")
        + "<script>var told = 0; onblur = document.onvisibilitychange = () => told++</script>"
    )
    assert red_box(bh("screenshot", "--full"))
    assert bh("js", "told") == 0


def test_one_element_in_a_frame_of_another_site(bh, site, visit):
    frame = site.page("<div id=r style='margin:30px; width:40px; height:20px; background:red'></div>", other_site=True)
    visit(f"<div style=height:3000px></div><iframe src={frame} style=margin-left:70px></iframe>")
    shot = bh("screenshot", "--selector", "#r")
    assert (shot["width"], shot["height"]) == (40, 20) and red_box(shot) == (0, 0, 40, 20)


def test_annotate_draws_at_each_control_and_nowhere_else(bh, visit):
    visit("<button style='position:absolute; left:200px; top:100px; width:80px; height:30px'>Go</button>")
    plain, marked = (Image.open(bh("screenshot", *flags)["path"]).convert("RGB") for flags in ((), ("--annotate",)))
    assert ImageChops.difference(plain, marked).getbbox() == pytest.approx((200, 89, 280, 130), abs=2)


@pytest.mark.parametrize(("name", "format"), [("a.png", "PNG"), ("in/b.JPG", "JPEG"), ("c.webp", "WEBP")])
def test_the_path_picks_the_format(bh, visit, name, format):
    visit("Hello")
    shot = bh("screenshot", name, "--base64")
    image = Image.open(bh.cwd / name)
    assert shot["path"] == str(bh.cwd / name) and image.format == format
    assert image.size == (shot["width"], shot["height"])
    assert base64.b64decode(shot["base64"]) == (bh.cwd / name).read_bytes()
