"""Skills on real applications: each is driven by hand, saved, and run after a restart of daemon and browser."""

import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import apps
from tests.support.chrome import LEAN, Chrome
from tests.support.cli import Bh, ref_of
from tests.support.models import NO_MODEL
from tests.support.skills import on_disk


class Desk:
    """A user's browser and daemon."""

    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        self.bh = stack.enter_context(Bh()).having(**NO_MODEL)
        self.start()

    def start(self):
        self.chrome = self._stack.enter_context(Chrome(self._folder, *LEAN))
        self.bh.env["BU_CDP_URL"] = self.chrome.url

    def stop(self):
        self.bh("stop-daemon")
        self.chrome.cdp("Browser.close")  # in good order, so that it writes its cookies down
        self.chrome.process.wait(60)

    def restart(self):
        self.stop()
        self.start()


@pytest.fixture
def desk(tmp_path):
    with ExitStack() as stack:
        yield Desk(tmp_path, stack)


def test_a_datasette_query_takes_an_argument_and_gives_rows(desk, datasette):
    bh, query = desk.bh, "select id, product from orders where customer = {}"
    bh("goto", f"{datasette.url}shop")
    bh("fill-input", ".CodeMirror", query.format("'customer037'"))
    bh("click", "text=Run SQL")
    assert bh("save-skill", "shop/orders", "--param", "customer=customer037")["proven"]

    desk.restart()
    rows = [{"id": str(id), "product": product} for id, product in datasette.query(query.format("?"), "customer074")]
    assert len(rows) == 5 and bh("shop/orders", "--customer", "customer074") == rows
    assert bh("shop/orders", "--customer", "x' or '1' = '1") == []


def test_a_search_page_on_a_public_api_runs_with_no_browser(desk, datasette):
    bh = desk.bh
    with apps.static_files(Path(__file__).with_name("apps")) as pages:
        bh("goto", f"{pages.url}order_search.html?api={datasette.url}")
        bh("fill-input", "label=Customer", "customer037")
        assert "Order 121: Lamp" in bh("press-key", "Enter")["changes"]
        expect = [{"order": 1, "what": "Lamp"}, {"order": 121, "what": "Lamp"}]
        saved = bh("save-skill", name="shop/search", params={"customer": "customer037"}, expect=expect)
    assert (saved["strategy"], saved["proven"], saved["rows"]) == ("public", True, 5)

    desk.stop()
    rows = datasette.query("select id, product from orders where customer = 'customer111'")
    assert rows and bh("shop/search", "--customer", "customer111") == [{"order": id, "what": what} for id, what in rows]
    assert bh("shop/search", "--customer", "nobody&id=1") == []


def test_listing_files_in_jupyterlab_uses_its_api_behind_the_login(desk):
    bh = desk.bh
    with apps.jupyterlab() as app:
        for name in ("reports/q1.txt", "reports/q2.txt", "raw data/año #1.csv", "raw data/2024/may.csv"):
            (app.path / name).parent.mkdir(parents=True, exist_ok=True)
            (app.path / name).touch()
        bh("goto", app.url)
        bh("fill-form", fields={"#password_input": app.password}, submit=True, wait_for=".jp-Launcher", timeout=90)
        bh("click", "text=reports", "--clicks", 2, "--wait-for", "text=q2.txt")
        saved = bh("save-skill", "jupyter/ls", "--param", "folder=reports", "--expect", '["q1.txt", "q2.txt"]')
        assert saved["strategy"] == "cookie" and f"GET {app.url}api/contents/" in saved["request"]

        desk.restart()
        assert sorted(bh("jupyter/ls", "--folder", "raw data")) == ["2024", "año #1.csv"]
        assert bh("jupyter/ls", "--folder", "raw data/2024") == ["may.csv"]
        assert bh.fails("http_error", "jupyter/ls", "--folder", "missing")["status"] == 404

        cookies = [cookie["value"] for cookie in desk.chrome.cdp("Storage.getCookies")["cookies"]]
        desk.chrome.cdp("Storage.clearCookies")
        assert '"password"' in bh.fails("login_required", "jupyter/ls", "--folder", "raw data/2024")["hint"]
        assert bh("jupyter/ls", folder="raw data/2024", password=app.password) == ["may.csv"]
    assert cookies and not [secret for secret in (app.password, *cookies) if secret in on_disk(bh)]


def test_adding_a_user_in_django_admin_takes_a_password_that_is_not_stored(desk):
    bh = desk.bh

    def log_in(username, password):
        return bh("fill-form", json.dumps({"label=Username": username, "label=Password": password}), "--submit", "true")

    with apps.django_admin() as app:
        bh("goto", app.url)
        bh("click", ref_of(log_in(app.username, app.password)["view"], 'Add" in "Users'))
        bh("fill-input", "label=Username", "alice")
        for password in ("password", "velvet-otter-93"):  # the first is refused, and is no part of the skill
            bh("fill-form", fields={"#id_password1": password, "#id_password2": password}, submit=True)
        saved = bh("save-skill", "django/add-user", "--param", "username=alice")
        assert (saved["strategy"], saved["proven"]) == ("ui", False)
        assert saved["usage"].endswith("--username USERNAME --password PASSWORD [--login-password LOGIN_PASSWORD]")

        desk.restart()
        desk.chrome.cdp("Storage.clearCookies")
        bob = ("django/add-user", "--username", "bob", "--password", "green fox & 1234")
        bh.fails("login_required", *bob)
        assert bh(*bob, "--login-password", app.password)["title"].startswith("bob |")
        assert "already exists" in bh.fails("skill_step_failed", *bob)["error"]
        assert bh("skill", "list")[0]["proven"]

        assert app.query("select username from auth_user where id > 151") == [("alice",), ("bob",)]
        app.query("update auth_user set is_staff = 1 where username = 'bob'")
        bh("new-tab", app.url, "--isolated")
        assert "Welcome, bob" in log_in("bob", "green fox & 1234")["view"]
    assert not [secret for secret in (app.password, "velvet-otter", "green fox") if secret in on_disk(bh)]
