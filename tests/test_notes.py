"""Site notes: which are named, starting and checking them, and that the shipped ones hold on their applications."""

import json
from pathlib import Path

import pytest

from bh.note_faults import faults
from tests.support import apps
from tests.support.examples import run_examples

DOMAINS = Path(__file__).parent.parent / "domains"
# For each shipped note: its application, and what its examples leave behind there.
SHIPPED = {
    "django-admin": (
        apps.django_admin,
        lambda app: (
            app.query("select count(*), min(is_active) from auth_user") == [(137, 1)]
            and app.query("select username from auth_user u, auth_user_user_permissions where user_id = u.id")
            == [("bob",)]
        ),
    ),
    "jupyterlab": (apps.jupyterlab, lambda app: "5050" in (app.path / "sums.ipynb").read_text()),
    "datasette": (apps.datasette, None),
    "sphinx": (apps.python_docs, None),
}


@pytest.fixture
def writer(bh, tmp_path):
    return bh.having(BH_HOME=str(tmp_path / "home"), BH_DOMAIN_SKILLS="1")


def write(caller, site, text):
    path = Path(caller.env["BH_HOME"], "domains", site, "skill.md")
    path.parent.mkdir(parents=True)
    path.write_bytes(text.encode())
    return str(path)


@pytest.mark.parametrize("name", sorted(path.name for path in DOMAINS.iterdir()))
def test_a_shipped_note_is_named_on_its_application_and_holds_there(name, writer):
    serve, left_behind = SHIPPED[name]
    note = DOMAINS / name / "skill.md"
    with serve() as app:
        assert writer("new-tab", app.url, "--isolated")["notes"] == [str(note)]
        run_examples(note, writer.having(USERNAME=app.username, PASSWORD=app.password), {})
        assert writer("reload")["notes"] == [str(note)]
        assert left_behind is None or left_behind(app)
        writer("close-tab")


def test_the_shipped_notes_pass_their_own_check(writer):
    assert writer("notes", "check") == {"ok": True, "checked": len(SHIPPED), "problems": []}


def test_a_navigation_names_notes_by_host_or_marker_and_only_when_asked(writer, site):
    by_host = write(writer, "mine", "\ufeff---\r\nHosts: https://LOCALHOST/, example.org\r\n---\r\n# Mine\r\n")
    by_marker = write(writer, "wiki", "---\nmarker: 'body.wiki'\n---\n")
    write(writer, "broken", "---\nmarker: [[\n---\n")
    write(writer, "lookalike", "---\nhosts: host\n---\n")
    wiki = site.page("<body class=wiki><button>Stay</button>", other_site=True)
    assert "notes" not in writer("goto", site.page(f"<a href={wiki}>On</a>"))
    assert writer("click", "text=On")["notes"] == [by_host, by_marker]
    assert "notes" not in writer("click", "text=Stay")
    assert "notes" not in writer.having(BH_DOMAIN_SKILLS=None)("reload")


def test_new_starts_a_note_for_the_current_site_and_never_replaces_one(writer, site):
    page = site.page("Hello", other_site=True)
    writer("goto", page)
    made = writer("notes", "new")
    assert made["created"] and writer("goto", page)["notes"] == [made["path"]]
    assert writer("notes", "check", page)["ok"]
    writer.fails("invalid_argument", "notes", "show", "localhost:1")
    Path(made["path"]).write_text("Mine")
    assert writer("notes", "new", page.replace("http", "HTTP")) == made | {"created": False}
    assert writer.text("notes", "show") == "Mine\n"
    for site_name in ("..", "../../x y", "a b"):
        writer.fails("invalid_argument", "notes", "new", site_name)


def test_check_fails_by_line_without_repeating_a_secret(writer):
    path = write(writer, "shop", "# Shop\r\n\r\nThe password is hunter22\r\nClick at 120, 340\r\n")
    done = writer.run("notes", "check", "shop")
    found = [(each["path"], each["line"], each["kind"]) for each in json.loads(done.stdout)["problems"]]
    assert (done.returncode, found) == (1, [(path, 3, "secret"), (path, 4, "pixels")])
    assert "hunter22" not in done.stdout


@pytest.mark.parametrize(
    ("line", "kinds"),
    [
        ("bh click 412 88", ["pixels"]),
        ("The button is at (412, 88).", ["pixels"]),
        ("Press e14 to save.", ["pixels"]),
        ("I clicked Save and then it worked.", ["narration"]),
        ("We found that the list is paged.", ["narration"]),
        ("Authorization: Bearer abc123def456ghi789", ["secret"]),
        ("GET /api/orders?api_key=9f8e7d6c5b4a", ["secret"]),
        ("Log in at https://ada:hunter22@example.com/", ["secret"]),
        ("Send `Authorization: Bearer <token>`, from the `session` cookie.", []),
        ("The password field is `#id_password`.", []),
        ("A page has at most 1,000 rows; tiles are at `/tile?x=3&y=4`.", []),
    ],
)
def test_what_counts_as_a_fault(line, kinds):
    assert [fault["kind"] for fault in faults(line)] == kinds
