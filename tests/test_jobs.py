"""Three jobs in real applications, done as an agent would: a turn uses only what earlier turns printed."""

import csv
import json
import re

import pytest

from tests.support import apps
from tests.support.chrome import wait_until
from tests.support.cli import ref_of


class Agent:
    def __init__(self, bh):
        self.bh, self.turns, self.bytes = bh, 0, 0

    def turn(self, *commands):
        """What the page showed in answer to each command."""
        self.turns += 1
        printed = [self.bh.text(*command) for command in commands]
        self.bytes += sum(len(text.encode()) for text in printed)
        return [(effects := json.loads(text)).get("view") or effects.get("changes", "") for text in printed]


def form(fields, submit="true"):
    return "fill-form", json.dumps(fields), "--submit", submit


def log_in(app):
    return form({"label=Username": app.username, "label=Password": app.password})


@pytest.fixture
def agent(own_daemon, tmp_path):
    """On a new daemon, whose refs are as short as at the start of any job."""
    caller = own_daemon.having(BH_TAB="job")
    caller.cwd = tmp_path
    return Agent(caller)


@pytest.fixture(scope="module")
def django():
    with apps.django_admin() as app:
        yield app


def test_django_admin(agent, django):
    _, home = agent.turn(("new-tab", django.url, "--isolated"), log_in(django))
    (page,) = agent.turn(("click", ref_of(home, 'Add" in "Users')))

    def passwords(text):
        return {ref_of(page, "Password:"): text, ref_of(page, "Password confirmation"): text}

    (page,) = agent.turn(form({ref_of(page, "Username"): "alice", **passwords("password")}))
    assert "This password is too common." in page
    (page,) = agent.turn(form(passwords("velvet-otter-93")))
    assert "was added successfully" in page

    *_, users = agent.turn(
        ("check", ref_of(page, "Staff status")),
        ("select-option", ref_of(page, "Available user permissions"), *re.findall(r'\[option "(.*?)"', page)[:2]),
        ("click", "text=Choose selected user permissions"),
        ("click", ref_of(page, 'Save"')),
    )
    assert "Select all objects" in users and "Delete selected users" in users
    _, question = agent.turn(
        ("click", ref_of(users, 'No" in "By active')),
        form({"label=Select all objects": True, "label=Action": "Delete selected users"}, "text=Run"),
    )
    (done,) = agent.turn(("click", ref_of(question, "Yes, I’m sure")))

    assert "Successfully deleted 15 users." in done
    assert django.query("select count(*), sum(is_active) from auth_user") == [(137, 137)]
    ((alice, staff),) = django.query("select id, is_staff from auth_user where username = 'alice'")
    assert staff and django.query("select count(*) from auth_user_user_permissions where user_id = ?", alice) == [(2,)]
    print(f"Django admin: {agent.turns} turns, {agent.bytes} bytes")
    assert agent.turns <= 7 and agent.bytes <= 13 * 1024


def test_jupyterlab(agent):
    cell = "import time\ndef rest():\n    time.sleep(3)\nrest()\nsum(range(101))"
    with apps.jupyterlab() as app:
        # The two waits for a card and a kernel are for a starved test machine, which can outlast the settling bound.
        start = ("new-tab", f"{app.url}lab?token={app.password}", "--isolated", "--wait-for", "text=ipykernel")
        (launcher,) = agent.turn((*start, "--timeout", 90))
        card = re.search(r'in "Notebook" (e\d+)', launcher)[1]
        (notebook,) = agent.turn(("click", card, "--wait-for", "text=Idle", "--timeout", 90))
        _, output, menu = agent.turn(
            ("fill-input", re.search(r"\[textbox .*?(e\d+)\]", notebook)[1], cell),
            ("press-key", "Shift+Enter", "--wait-for", "text=5050", "--timeout", 60),
            ("click", re.search(r'\[tab "Untitled.ipynb" .*?(e\d+)\]', notebook)[1], "--button", "right"),
        )
        assert "+ 5050" in output
        (dialog,) = agent.turn(("click", ref_of(menu, "Rename Notebook")))
        agent.turn(
            form({re.search(r"\[textbox .*?(e\d+)\]", dialog)[1]: "sums.ipynb"}, ref_of(dialog, "Rename")),
            ("press-key", "Control+s"),
        )

        saved = app.path / "sums.ipynb"
        wait_until(lambda: saved.exists() and re.search(r"(?s)5050.*\n}\n$", saved.read_text()))  # written to its end
        first = json.loads(saved.read_text())["cells"][0]
        assert "".join(first["source"]) == cell and first["outputs"][0]["data"]["text/plain"] == ["5050"]
        assert not (app.path / "Untitled.ipynb").exists()
    print(f"JupyterLab: {agent.turns} turns, {agent.bytes} bytes")
    assert agent.turns <= 5 and agent.bytes <= 6 * 1024


def test_datasette(agent, datasette):
    query = "select product, count(*) as n\nfrom orders\nwhere status = 'pending'\ngroup by product"
    (table,) = agent.turn(("goto", f"{datasette.url}shop/orders"))
    (facets,) = agent.turn(("click", ref_of(table, "status")))
    _, editor = agent.turn(("click", ref_of(facets, "pending")), ("click", "text=View and edit SQL"))
    result, _ = agent.turn(
        form({re.search(r"\[textbox .*?(e\d+)\]", editor)[1]: query}, ref_of(editor, "Run SQL")),
        ("download", "text=CSV", "pending.csv"),
    )

    expected = [[product, str(count)] for product, count in datasette.query(query)]
    assert " | ".join(expected[0]) in result
    with (agent.bh.cwd / "pending.csv").open() as file:
        assert list(csv.reader(file)) == [["product", "n"], *expected]
    print(f"Datasette: {agent.turns} turns, {agent.bytes} bytes")
    assert agent.turns <= 4 and agent.bytes <= 8 * 1024


def test_fifty_logins_each_show_the_page_behind_the_login(client, django):
    client.new_tab(django.url, isolated=True)
    for _ in range(50):
        home = client.fill_form({"label=Username": django.username, "label=Password": django.password}, submit=True)
        assert "# Site administration" in home["view"]
        client.clear_cookies(django.url)
        assert "Log in" in client.reload()["title"]


def test_fifty_queries_each_show_their_own_rows(client, datasette):
    client.goto(f"{datasette.url}shop?sql=select+1")
    for number in range(1, 51):
        client.fill_input(".cm-content, .CodeMirror", f"select 'row' || id as found from orders\nwhere id = {number}")
        assert f"\nfound\nrow{number}\n" in client.click("text=Run SQL")["view"]
