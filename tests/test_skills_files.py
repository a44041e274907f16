"""A skill's file: its name, its format, damage to it, and the promise that a write is whole or absent."""

import json
import os
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bh import Error
from bh.skills.marking import Marker
from bh.skills.matching import nodes
from bh_daemon.skills import extract, store
from bh_daemon.skills.template import fill
from tests.support.library import PASSWORD, titles
from tests.support.skills import failure, search

pytestmark = pytest.mark.usefixtures("own_home")
# As the first release wrote them. Later releases must go on reading these, so do not update them.
FORMAT_1 = Path(__file__).with_name("data") / "skills-format-1"
quick = settings(max_examples=150, derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
texts = st.text(st.characters(codec="utf-8"), max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts | st.sampled_from(["{{query}}", "{{x|y}}", "/0", "goto", "ui"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["at", "each", "x"]), inner),
    max_leaves=4,
)


@pytest.fixture
def sample(library):
    return lambda name: (FORMAT_1 / f"{name}.json").read_text("utf-8").replace("http://library.test", library.url)


@pytest.fixture
def file(client):
    """Where the skill books/it is kept."""
    path = store.path_of("books/it")
    path.parent.mkdir()
    return path


@pytest.mark.parametrize("name", ["public", "cookie", "ui"])
def test_files_of_the_first_format_still_run(client, file, sample, name):
    file.write_text(sample(name))
    login = {"password": PASSWORD} if name == "cookie" else {}
    assert [row["title"] for row in client.call("books/it", query="stone", **login)] == titles("stone")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_runs(client, file, sample, encoding):
    file.write_text(sample("public") + "\n", encoding, newline="\r\n")
    assert client.call("books/it", query="café") == [{"title": "Café #9", "by": "Moreau"}]


@pytest.mark.parametrize("name", ["../outside", "a/../../outside", "/tmp/outside", "a/b/c", "books/.", "a/b\n"])
def test_a_name_cannot_climb_out_of_the_folder(bh, client, file, sample, name):
    (outside := file.parents[2] / "outside.json").write_text(sample("public"))
    for action in ("show", "run", "remove"):
        assert "is not a skill's name" in failure("invalid_argument", client.skill, action, name).message
    failure("invalid_argument", client.save_skill, name)
    bh.fails("invalid_argument", name, "--query", "river")
    assert outside.read_text() == sample("public")


def nested_rule(depth):
    return '{"each": ' * depth + '""' + "}" * depth


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"format": 1,', '"format": 1,,', "malformed"),
        ('"format": 1,', "", "`format`"),
        ('"format": 1', '"format": 0', "format"),
        ('"proven"', '"porven"', "porven"),
        ('"press-key"', '"cdp-raw"', "steps[2].op"),
        ("{{query}}", "{{qurey}}", "qurey"),
        ("{{query}}", "{{query|shell}}", "shell"),
        ('"key": "Enter"', '"key": "Enter", "tab": "mine"', "`tab`"),
        ('"key": "Enter"', '"key": "Enter", "timeout": "long"', "timeout"),
        ('"each": {', f'"each": {{"each": {nested_rule(5000)},', "nested too deeply"),
        ('"each": {', f'"each": {{"each": {nested_rule(100_000)},', "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_damaged_file_is_named_with_its_fault_before_any_step_runs(client, site, file, sample, old, new, said):
    file.write_text(sample("ui").replace(old, new))
    error = failure("skill_damaged", client.call, "books/it", query="river")
    assert str(file) in error.message and said in error.message
    assert site.requests == []


def test_a_newer_file_is_refused_kept_and_listed_beside_the_others(bh, file, sample):
    file.write_text(newer := '{"format": 2, "strategy": "telepathy"}')
    file.with_name("empty.json").touch()
    file.with_name("good.json").write_text(sample("public"))
    assert "format 2" in bh.fails("skill_too_new", "books/it")["error"]
    assert [skill.get("code") for skill in bh("skill", "list")] == ["skill_damaged", None, "skill_too_new"]
    assert file.read_text() == newer
    bh("skill", "remove", "books/empty")
    assert "books/good" in bh.fails("skill_not_found", "books/god")["error"]


def test_a_write_that_fails_leaves_the_old_file_whole(client, library, file, sample, monkeypatch):
    file.write_text(sample("ui"))
    search(client, library.url + "/search", "river")

    def disk_full(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", disk_full)
        failure("file_error", client.save_skill, "books/it", params={"query": "river"})
    assert file.read_text() == sample("ui") and list(file.parent.iterdir()) == [file]
    assert client.save_skill("books/it", params={"query": "river"})["replaced"]
    assert file.stat().st_mode & 0o077 == 0


def test_arguments_that_do_not_fit_are_refused_with_the_usage(bh, site, file, sample):
    file.write_text(sample("public"))
    for words in ([], ["river"], ["--query"], ["--qurey", "river"], ["--query", "a", "--query", "b"]):
        bh.fails("invalid_argument", "books/it", *words)
    assert site.requests == []
    assert "bh books/it --query QUERY" in bh.text("books/it", "--help")
    assert "Café" in bh.text("skill", "run", "books/it", "--Query=café")


@quick
@given(name=st.sampled_from(["public", "cookie", "ui"]), place=st.integers(0, 1000), value=values)
def test_any_value_anywhere_in_a_file_gives_a_result_or_a_coded_error(client, file, sample, name, place, value):
    skill = json.loads(sample(name))
    # Not the addresses: a made-up one would leave loopback.
    places = [at for at, _ in nodes(skill) if at and not at.endswith(("/url", "/page"))]
    parent, _, key = places[place % len(places)].rpartition("/")
    holder = extract.at(skill, parent)
    holder[int(key) if isinstance(holder, list) else key] = value
    file.write_text(json.dumps(skill))
    try:
        if client.skill("show", "books/it")["strategy"] == "public":
            client.call("books/it", query="river")
    except Error as error:
        assert error.code in ("skill_damaged", "skill_too_new", "skill_step_failed", "invalid_argument"), error


@quick
@given(value=texts.filter(lambda text: text and not {".", ".."} & set(text.split("/"))))
def test_any_argument_comes_out_of_a_url_as_it_went_in(value):
    template = Marker({"who": "maria", "what": "lamp"}, set()).url("https://a.test/of/maria/items?q=lamp&page=1#top")
    url = urlsplit(fill(template, {"who": value, "what": value}))
    assert [unquote(part) for part in url.path.split("/")] == ["", "of", value, "items"]
    assert (url.netloc, parse_qsl(url.query), url.fragment) == ("a.test", [("q", value), ("page", "1")], "top")
