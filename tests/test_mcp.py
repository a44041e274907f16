"""The MCP door, behind the official client."""

import base64
import csv
import json

import pytest

from bh.mcp_door.tools import EVERYDAY
from tests.support import apps
from tests.support.chrome import wait_until
from tests.support.cli import ref_of
from tests.support.mcp import serving


@pytest.fixture(scope="module")
def server(shared_daemon):
    with serving(shared_daemon, "--tab", "mcp") as mcp:
        yield mcp


@pytest.fixture
def mcp(server, closes_new_tabs):
    return server


def test_the_everyday_tools_are_few_and_marked(mcp):
    tools = mcp.tools()
    assert list(tools) == [command.replace("-", "_") for command in EVERYDAY]
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools.values()]
    assert len(json.dumps(listed)) < 16_000
    read_only = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
    assert {"snapshot", "find", "read", "table", "list_tabs"} <= read_only
    assert not read_only & {"click", "goto", "js", "fetch", "download", "close_tab"}
    assert "--all" in mcp.error("print_pdf")["hint"]


def test_the_datasette_job(mcp, tmp_path):
    """Facet by status, pick one, open the SQL editor, replace the query, run it, export CSV."""

    def click(effects, name):
        return mcp("click", selector=ref_of(effects["view"], name))

    sql = "select product, count(*) as n\nfrom orders where status = 'pending'\ngroup by 1 order by 1"
    with apps.datasette() as app:
        faceted = click(mcp("goto", url=f"{app.url}shop/orders"), 'status"')
        picked = click(faceted, "pending")
        assert "72 rows" in picked["view"]
        editor = click(picked, "✎ View and edit SQL")
        mcp("fill_input", selector=".CodeMirror", text=sql)
        ran = click(editor, "Run SQL")
        mcp("download", selector=ref_of(ran["view"], "CSV"), path=str(tmp_path / "out.csv"))
        expected = [[product, str(n)] for product, n in app.query(sql)]
    assert all(" | ".join(row) in ran["view"] for row in expected)
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == [["product", "n"], *expected]


def test_text_is_text_a_screenshot_an_image_and_a_failure_a_tool_error(mcp, site):
    mcp("goto", url=site.page("<button>Save</button>"))
    assert '\n[button "Save"' in mcp.text("snapshot")
    assert mcp("js", expression="'1'") == "1"
    for kind, magic in (("png", b"\x89PNG"), ("jpeg", b"\xff\xd8")):
        facts, image = mcp.start("screenshot", format=kind).result().content
        assert json.loads(facts.text)["scale"] == 1
        assert image.mime_type == f"image/{kind}" and base64.b64decode(image.data).startswith(magic)
    error = mcp.error("click", selector="text=Safe", timeout=1)
    assert error["code"] == "element_not_found" and error["hint"]


def test_a_cancelled_call_stops_and_holds_up_no_other(mcp, site):
    mcp("goto", url=site.page("<button onclick='window.clicked = true' disabled>Pay</button><p>Other</p>"))
    probe = "window.asked = true; new Promise(() => {})"
    waiting = mcp.start("js", expression=probe, timeout=120)
    clicking = mcp.start("click", selector="button", timeout=120)
    wait_until(lambda: mcp("js", expression="window.asked"))
    assert waiting.cancel() and clicking.cancel()
    mcp("click", selector="p", timeout=30)  # it needs the tab's lock, which the cancelled click held
    mcp("js", expression="document.querySelector('button').disabled = false")
    mcp("click", selector="p")
    assert mcp("js", expression="window.clicked") is None


def test_all_adds_the_rest_local_ones_too(bh):
    with serving(bh, "--all") as mcp:
        assert mcp("batch", steps=[{"op": "js", "expression": "window.name = 'same'"}]) == ["same"]
        assert mcp("js", expression="name") == bh("js", "name") == "same"
        assert mcp.text("guide", topic="tabs").startswith("# Tabs")
        assert mcp.error("batch", steps=[{"op": "js", "expression": "missing"}])["step"] == 0
