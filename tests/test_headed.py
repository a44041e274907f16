"""A Chromium with a window: the real Allow dialog, and a user who keeps typing in the front tab."""

import json
import os
import struct
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import pytest

from tests.support.chrome import Chrome, wait_until
from tests.support.cli import Bh, at_once
from tests.support.desktop import Desktop

ALLOW, CANCEL = 800, 712  # the x of each of the dialog's buttons
FRONT = """<title>Front</title><textarea id=typed style="width: 95vw; height: 90vh"></textarea>
<script>var blurs = 0, clicked; onblur = () => blurs++; onclick = () => clicked = true</script>"""
FRAMES = "for (let n = 0; n < 30; n++) await new Promise(requestAnimationFrame); true"


@pytest.fixture(scope="module")
def desktop():
    with Desktop() as screen:
        yield screen


def connections(pid):
    """The inodes of a process's TCP sockets."""
    links = []
    for fd in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # the last caller's, closed just now
            links.append(os.readlink(fd))
    rows = Path("/proc/net/tcp").read_text().splitlines()[1:]
    return {inode for row in rows if f"socket:[{(inode := row.split()[9])}]" in links}


def test_the_allow_dialog(desktop, site):
    heights = cycle((305, 285, 325))  # where the buttons are depends on the fonts

    def answer(button):
        desktop.xdotool("mousemove", button, next(heights), "click", 1)
        done = bh.run("js", "document.title", "--timeout", "0.5")
        return "approval_pending" not in done.stderr and done

    with Bh(BH_IDLE_SECONDS="1") as bh, desktop.everyday_chrome(Path(bh.env["HOME"]), site.page(FRONT)):
        desktop.wait_for_window("Front")
        assert "click Allow" in str(bh.having(BH_IDLE_SECONDS=None)("doctor")["checks"]) and not connections(bh.pid())
        bh("stop-daemon")

        bh.fails("approval_pending", "page-info", "--timeout", "2")
        assert json.loads(wait_until(lambda: answer(CANCEL)).stderr)["code"] == "approval_denied"

        bh.fails("approval_pending", "page-info", "--timeout", "2")
        (handshake,) = connections(daemon := bh.pid())
        for patience in ([], ["--timeout", "1"]):
            for error in at_once(lambda _, flags=patience: bh.fails("approval_pending", "page-info", *flags), range(5)):
                assert error["retryable"] and "click Allow" in error["hint"]
        wait_until(lambda: answer(ALLOW))
        assert bh("page-info", daemon_name="default")["title"] == "Front"
        assert bh.pid() == daemon and connections(daemon) == {handshake}

        bh("new-tab", site.page("<input><button onclick='document.title = document.body.firstChild.value'>Go</button>"))
        bh("fill-input", "input", "Done")
        assert bh("click", "button")["title"] == "Done"
        assert Path(bh("screenshot")["path"]).stat().st_size
        bh("close-tab")
        assert [tab["title"] for tab in bh("list-tabs")] == ["Front"]


class User:
    def __init__(self, desktop, chrome):
        self.desktop, self.chrome = desktop, chrome
        (self.tab,) = chrome.pages()

    def js(self, expression):
        return self.chrome.js(self.tab, expression)

    def is_in_front(self):
        return self.js("document.hasFocus() && document.visibilityState === 'visible'")

    def types(self, text):
        self.js("typed.value = ''")
        self.desktop.xdotool("type", "--delay", "25", text)
        wait_until(lambda: self.js("typed.value") == text)


@pytest.fixture(scope="module")
def headed(desktop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("headed")
    (folder / "front.html").write_text(FRONT)
    (folder / "profile").mkdir()
    (folder / "profile/Local State").write_text('{"internal_only_uis_enabled": true}')  # for chrome://discards
    front = (folder / "front.html").as_uri()
    with (
        Chrome(folder, "--window-position=0,0", display=desktop.display, url=front) as chrome,
        Bh(BU_CDP_URL=chrome.url) as bh,
    ):
        desktop.wait_for_window("Front")
        yield User(desktop, chrome), bh


@pytest.fixture
def user(headed, desktop):
    user = headed[0]
    user.chrome.cdp("Target.activateTarget", {"targetId": user.tab})
    user.js("clicked = false")  # Chrome drops all input to a page until it has painted it
    wait_until(lambda: not desktop.xdotool("mousemove", 600, 600, "click", 1) and user.js("clicked"))
    wait_until(user.is_in_front)
    user.js("typed.focus(); blurs = 0")
    yield user
    for target_id in user.chrome.pages().keys() - {user.tab}:
        user.chrome.cdp("Target.closeTarget", {"targetId": target_id}, may_fail=True)
    wait_until(lambda: len(user.chrome.pages()) == 1)


@pytest.fixture
def bh(headed, request):
    return headed[1].having(BH_TAB=request.node.name)


@pytest.mark.parametrize("isolated", [False, True])
def test_a_background_tab_renders_while_the_user_types(user, bh, site, isolated):
    url = site.page("<input><button onclick=\"confirm('Sure?')\">Ask</button><div style='height: 5000px'></div>")

    def work():
        bh("new-tab", url=url, isolated=isolated)
        bh("fill-input", "input", "the agent's")
        assert bh("click", "button")["dialog"]["message"] == "Sure?"
        bh("handle-dialog", "dismiss")
        bh("scroll", dy=600)
        assert bh("js", "scrollY") == 600
        assert bh("js", FRAMES)  # at a background tab's one frame a second, this would pass its deadline
        shot = bh("screenshot")
        assert struct.unpack(">I", Path(shot["path"]).read_bytes()[16:20])[0] == shot["width"] > 500
        assert bh("screenshot", "--full")["height"] > shot["height"]

    at_once(lambda job: job(), [work, lambda: user.types("the quick brown fox jumps over the lazy dog " * 3)])
    assert user.js("blurs") == 0 and user.is_in_front()
    assert len(bh("list-tabs")) == 2
    bh("close-tab")
    wait_until(lambda: len(user.chrome.pages()) == 1)


@pytest.mark.parametrize(
    "opener",
    ["<a target=_blank href=/opened>Open</a>", "<button onclick=\"open('/opened', 'w', 'width=300')\">Open</button>"],
    ids=["link", "popup"],
)
def test_the_user_gets_the_focus_back_from_a_tab_that_a_click_opens(user, bh, site, opener):
    site.add("/opened", "<title>Opened</title>")
    bh("goto", site.page(opener))
    (opened,) = bh("click", "text=Open")["new_tabs"]
    wait_until(lambda: user.js("blurs") and user.is_in_front())
    user.types("still here")
    bh("switch-tab", opened["target_id"])
    assert bh("js", FRAMES) and user.is_in_front()


@pytest.mark.parametrize("isolated", [False, True])
def test_only_activate_raises_a_tab(user, bh, site, desktop, isolated):
    tab = bh("new-tab", url=site.page("<title>Raised</title>"), isolated=isolated)["target_id"]
    assert user.is_in_front()
    bh("switch-tab", tab, "--activate")
    wait_until(lambda: desktop.xdotool("getwindowfocus", "getwindowname").startswith("Raised"))


def test_a_dialog_from_before_attaching_is_named_and_only_dismissed_when_asked(user, bh, site):
    tab = user.chrome.open(url := site.page("<script>onbeforeunload = () => { left = true }</script>") + "#/route")
    user.chrome.js(tab, f"void setTimeout(() => {{ fetch('{site.url}/asking'); window.answer = confirm('Early?') }})")
    wait_until(lambda: any(seen.path == "/asking" for seen in site.requests))
    bh("switch-tab", tab)
    error = bh.fails("tab_unresponsive", "js", "window.ran = true")
    assert "dialog" in error["error"] and "handle-dialog dismiss" in error["hint"]
    bh.fails("tab_unresponsive", "handle-dialog", "accept")
    bh("handle-dialog", "dismiss")
    assert bh("js", "[answer, location.href, window.ran, window.left]") == [False, url, None, None]


def test_a_discarded_tab_is_named_and_can_be_revived(user, bh, site):
    old = user.chrome.open(url := site.page("<title>Dropped</title>"))
    discard = """(async () => {
        const provider = (await import('./discards.js')).getOrCreateDetailsProvider();
        const {infos} = await provider.getTabDiscardsInfo();
        await provider.discardById(infos.find(info => info.title === 'Dropped').id, 1);
    })()"""
    user.chrome.js(user.chrome.open("chrome://discards"), discard)
    wait_until(lambda: old not in user.chrome.pages())
    (dropped,) = [tab["target_id"] for tab in bh("list-tabs") if tab["url"] == url]
    bh("switch-tab", dropped)
    assert "discarded" in bh.fails("tab_crashed", "page-info")["error"]
    assert bh("reload")["title"] == bh("page-info")["title"] == "Dropped"


def test_a_password_challenge_and_a_print_preview_do_not_hold_the_tab(user, bh, site):
    challenge = site.add("/private", "Who?", status=401, headers={"WWW-Authenticate": "Basic realm=x"})
    assert bh("goto", challenge)["status"] == 401
    bh("goto", site.page("<button onclick=\"print(); textContent = 'Printed'\">Print</button>"))
    result = bh("click", "button")
    assert "print-pdf" in result["note"] and "Printed" in result["changes"] and user.is_in_front()
