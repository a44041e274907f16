"""The walk, judged by Chrome's own accessibility tree on real pages."""

import math
import re
from collections import Counter

import pytest

from tests.support import apps
from tests.support.chrome import wait_until

CONTROLS = set(
    "link button checkbox radio switch textbox searchbox combobox listbox slider spinbutton tab menuitem "  # noqa: SIM905
    "menuitemcheckbox menuitemradio treeitem DisclosureTriangle".split()
)
# Where bh's name for a role differs on purpose: the <select> rule, and Chrome's private name for <summary>.
SAME_ROLE = {"combobox": "listbox", "DisclosureTriangle": "button"}
BOXES = """function (...nodes) {
    return nodes.map((el) => {
        const box = el.getBoundingClientRect();
        const shown = el.checkVisibility({visibilityProperty: true, opacityProperty: true});
        return shown && box.width > 1 && box.height > 1 ? [box.x, box.y, box.width, box.height] : null;
    });
}"""


def letters(text):
    return re.sub(r"\\n|[\W_]", "", text).casefold()


class Tally(Counter):
    def __init__(self, bh, chrome):
        super().__init__()
        self.bh, self.chrome, self.faults = bh, chrome, []

    def read_page(self):
        """Each control that Chrome shows, with what bh has in its place; and bh's snapshot."""
        session = self.chrome.attach(self.bh("page-info")["target_id"])
        tree = self.chrome.cdp("Accessibility.getFullAXTree", {}, session)["nodes"]
        snapshot = self.bh.text("snapshot", "--full")
        refs = set(re.findall(r" (e\d+)\]", snapshot))
        nodes = self.bh("observe", "--max-nodes", 100_000)["nodes"]
        ours = [(list(node["bbox"].values()), node) for node in nodes if node["ref"] in refs]

        shown = [node for node in tree if not node["ignored"]]
        controls = [node for node in shown if node["role"]["value"] in CONTROLS]
        pairs = [
            (control, [node for place, node in ours if math.dist(place, box) < 1])
            for control, box in zip(controls, self.boxes(controls, session), strict=True)
            if box
        ]
        self.chrome.cdp("Target.detachFromTarget", {"sessionId": session})
        return pairs, snapshot

    def boxes(self, controls, session):
        nodes = [
            self.chrome.cdp("DOM.resolveNode", {"backendNodeId": control["backendDOMNodeId"]}, session)["object"]
            for control in controls
        ]
        handles = [{"objectId": node["objectId"]} for node in nodes]
        call = {"functionDeclaration": BOXES, "arguments": handles, "returnByValue": True, **handles[0]}
        return self.chrome.cdp("Runtime.callFunctionOn", call, session)["result"]["value"]

    def judge(self, role, name, found):
        agrees = any(
            SAME_ROLE.get(node["role"], node["role"]) == SAME_ROLE.get(role, role)
            and node["name"].split() == name.split()
            for node in found
        )
        self.update(controls=1, with_ref=bool(found), agreeing=agrees)
        if not agrees:
            self.faults.append((role, name, [(node["role"], node["name"]) for node in found]))

    def check(self):
        print(dict(self), *self.faults[:30], sep="\n")
        assert self["controls"] > 50
        assert self["with_ref"] >= 0.99 * self["controls"] and self["agreeing"] >= 0.98 * self["controls"]


MARKUP = "document.body.outerHTML"
VISIBLE_TEXTS = """(() => {
    const texts = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
    while (walker.nextNode()) {
        const text = walker.currentNode, parent = text.parentElement;
        range.selectNodeContents(text);
        const box = range.getBoundingClientRect();
        const shown = parent.checkVisibility({visibilityProperty: true, opacityProperty: true});
        if (shown && box.width > 1 && !parent.matches('details:not([open])')) texts.push(text.data);
    }
    return texts;
})()"""


@pytest.fixture
def tally(bh, chrome):
    return Tally(bh, chrome)


def look_at(bh, tally):
    def read_while_still():
        """Chrome and bh can be compared only on a page that stayed the same while both were asked."""
        markup = bh("js", MARKUP)
        reading = *tally.read_page(), bh("js", VISIBLE_TEXTS)
        return bh("js", MARKUP) == markup and reading

    pairs, snapshot, texts = wait_until(read_while_still, 60)
    for control, found in pairs:
        tally.judge(control["role"]["value"], control["name"]["value"], found)
    shown = letters(snapshot)
    assert texts and [text for text in set(texts) if letters(text) not in shown] == []


def test_python_docs(bh, tally):
    with apps.python_docs() as docs:
        for page in ("index", "tutorial/index", "library/json", "howto/regex", "genindex-Q", "search"):
            bh("goto", f"{docs.url}{page}.html")
            look_at(bh, tally)
    tally.check()


def test_django_admin(bh, tally):
    with apps.django_admin() as django:
        bh("new-tab", django.url, "--isolated")
        look_at(bh, tally)
        bh("fill-form", fields={"label=Username": django.username, "label=Password": django.password}, submit=True)
        for page in ("", "auth/user/", "auth/user/add/", "auth/user/2/change/", "auth/user/2/delete/"):
            bh("goto", django.url + page)
            look_at(bh, tally)
    tally.check()


def test_datasette(bh, tally):
    with apps.datasette() as datasette:
        for page in ("", "shop/orders?_facet=status", "shop/orders/1", "shop?sql=select+*+from+orders+limit+5"):
            bh("goto", datasette.url + page)
            look_at(bh, tally)
    tally.check()


def test_jupyterlab(bh, tally):
    with apps.jupyterlab() as lab:
        card = ".jp-LauncherCard[data-category=Notebook]"
        bh("new-tab", f"{lab.url}lab?token={lab.password}", "--isolated", "--wait-for", card, "--timeout", 90)
        look_at(bh, tally)
        bh("click", card, "--wait-for", "text=Idle", "--timeout", 90)
        look_at(bh, tally)
        bh("click", 'role=menuitem[name="File"]')
        look_at(bh, tally)
    tally.check()
