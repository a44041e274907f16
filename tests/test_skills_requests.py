"""Skills that are one of the page's own requests: finding it, sending it as the page would, and when it will not do."""

import json
from contextlib import closing

import pytest

from tests.support.library import PASSWORD, SESSION, TOKEN, titles
from tests.support.site import Site
from tests.support.skills import failure, on_disk, search

pytestmark = pytest.mark.usefixtures("own_home")
RIVERS = [{"title": "River Songs", "by": "Okafor"}, {"title": "The Long River", "by": "Lindqvist"}]


def searcher(site, script):
    """A page whose `script` gives the list of texts to show for `query`."""
    show = (
        "found.replaceChildren(...texts.map((text) => Object.assign(document.createElement('li'), {innerText: text})))"
    )
    return site.page(
        "<form><input aria-label=Search></form><ul id=found></ul><script>"
        "const get = async (...request) => (await fetch(...request)).json();"
        "document.forms[0].onsubmit = async (event) => { event.preventDefault();"
        f"const query = document.forms[0][0].value, texts = await ({script}); {show} }}</script>"
    )


def test_the_request_that_holds_the_data_is_found_and_its_result_takes_the_wanted_shape(client, site, library):
    search(client, library.url + "/search", "river")
    saved = client.save_skill("books/search", params={"query": "river"}, expect=RIVERS)
    assert saved["request"] == f"GET {library.url}/api/books?limit=20&q={{{{query|url}}}}"
    site.requests.clear()
    assert client.call("books/search", query="& Rail?") == [{"title": "River & Rail?", "by": "Moreau"}]
    assert client.call("books/search", query="nothing") == []
    assert [("/api/books" in seen.path, "Cookie" in seen.headers) for seen in site.requests] == [(True, False)] * 2


def test_another_reply_that_nests_thousands_deep_is_passed_over(client, site):
    site.route("/api", lambda request: request.reply(json.dumps([f"Of {request.path[7:]}"]), "application/json"))
    site.add("/deep", "[" * 5000 + '"Of river"' + "]" * 5000, type="application/json")
    search(client, searcher(site, 'get("/api?q=" + query).finally(() => get("/deep?q=" + query))'), "river")
    assert client.save_skill("books/search", params={"query": "river"}, expect=["Of river"])["strategy"] == "public"
    assert client.call("books/search", query="stone") == ["Of stone"]


def test_with_no_expected_data_the_list_that_the_page_shows_is_taken(client, library):
    search(client, library.url + "/search", "river")
    assert client.save_skill("books/search", params={"query": "river"})["strategy"] == "public"
    assert [book["title"] for book in client.call("books/search", query="stone")] == titles("stone")


def test_a_cookie_that_may_be_a_login_to_this_very_site_keeps_a_skill_from_being_public(client, site, library):
    def strategy_with(cookie, setter=site):
        client.clear_cookies("127.0.0.1")
        client.goto(setter.add("/set", "Set", headers={"Set-Cookie": cookie}), tab=f"setter-{site.url[-4:]}")
        return client.save_skill("books/search", params={"query": "river"}, expect=RIVERS)["strategy"]

    search(client, library.url + "/search", "river")
    with closing(Site()) as neighbour:
        assert strategy_with("csrftoken=1") == strategy_with("sid=1; HttpOnly", neighbour) == "public"
    assert strategy_with("PHPSESSID=1") == strategy_with("u=1; HttpOnly") == "cookie"


def test_data_that_is_nowhere_is_refused_and_the_old_skill_stays(client, library):
    search(client, library.url + "/search", "river")
    client.save_skill("books/search", params={"query": "river"}, expect=["River Songs"])
    failure("skill_not_saved", client.save_skill, "books/search", params={"query": "river"}, expect=["Moby Dick"])
    assert client.call("books/search", query="café") == ["Café #9"]


def test_an_api_that_has_changed_is_an_error_and_no_empty_list(client, site, library):
    search(client, library.url + "/search", "river")
    client.save_skill("books/search", params={"query": "river"}, expect=RIVERS)
    library.key = "items"
    assert "/data/hits" in failure("skill_step_failed", client.call, "books/search", query="stone").message
    site.add("/api/books", "<h1>Moved</h1>")
    assert "no longer gives JSON" in failure("skill_step_failed", client.call, "books/search", query="stone").message
    site.add("/api/books", "", status=503)
    assert failure("http_error", client.call, "books/search", query="stone").retryable


@pytest.mark.parametrize("page", ["loans", "desk"])
def test_a_login_and_its_token_are_used_and_not_stored(bh, client, library, page):
    search(client, f"{library.url}/{page}", "river", log_in=True)
    saved = client.save_skill("books/mine", params={"query": "river"}, expect=["River Songs"])
    assert saved["strategy"] == "cookie"
    assert bool(client.skill("show", "books/mine")["request"].get("tokens")) == (page == "desk")
    assert client.call("books/mine", query="stone") == titles("stone")
    library.log_out()
    failure("login_required", client.call, "books/mine", query="stone")
    assert client.call("books/mine", query="café", password=PASSWORD) == ["Café #9"]
    assert not [secret for secret in ("rse/staple", "rse%2Fstaple", TOKEN, SESSION) if secret in on_disk(bh)]


def test_a_run_in_an_isolated_tab_is_proved_without_logging_the_profile_in(client, chrome, library):
    client.new_tab(isolated=True)
    search(client, library.url + "/loans", "river", log_in=True)
    assert client.save_skill("books/mine", params={"query": "river"})["strategy"] == "cookie"
    assert library.session not in str(chrome.cdp("Storage.getCookies"))


def test_a_search_that_posts_is_sent_again_only_with_verify(client, site):
    def answer(request):
        found = titles(json.loads(request.body)["variables"]["text"])
        request.reply(json.dumps({"found": found}), type="application/json")

    site.route("/graph", answer)
    script = "get('/graph', {method: 'POST', body: JSON.stringify({variables: {text: query}})}).then((it) => it.found)"
    search(client, searcher(site, script), "river")
    order = {"params": {"query": "river"}, "expect": titles("river")}
    assert "--verify" in client.save_skill("books/graph", **order)["note"]
    assert [seen.method for seen in site.requests].count("POST") == 1
    assert client.save_skill("books/graph", **order, verify=True)["strategy"] in ("public", "cookie")
    assert client.call("books/graph", query="stone") == titles("stone")
    assert client.call("books/graph", query='"}, "x": {"') == []


@pytest.mark.parametrize(
    "script",
    [
        "get('/all').then((all) => all.filter((title) => title.toLowerCase().includes(query)))",
        "get('/all?q=' + query).then((all) => all.filter((title) => title.toLowerCase().includes(query)))",
        "get('/id?q=' + query).then(({id}) => get(`/by-id/${id}?from=${query}`))",
    ],
    ids=["the page filters", "the server ignores the argument", "an id is looked up first"],
)
def test_a_request_that_would_be_wrong_for_other_arguments_is_not_taken(client, site, script):
    ids, json_type = {"river": 71, "stone": 72}, "application/json"
    site.add("/all", json.dumps(titles("")), type=json_type)
    site.route("/id", lambda request: request.reply(json.dumps({"id": ids[request.path[-5:]]}), type=json_type))
    for query, id in ids.items():
        site.add(f"/by-id/{id}", json.dumps(titles(query)), type=json_type)
    search(client, searcher(site, script), "river")
    assert client.save_skill("books/find", params={"query": "river"}, expect=["River Songs"])["strategy"] == "ui"
    assert client.call("books/find", query="stone") == titles("stone")


def test_from_a_shell_a_plain_request_imports_no_more_than_any_command_and_the_rest_still_runs(bh, client, library):
    search(client, library.url + "/loans", "river", log_in=True)
    client.save_skill("books/mine", params={"query": "river"}, expect=["River Songs"])
    done = bh.having(PYTHONPROFILEIMPORTTIME="1").run("books/mine", "--query", "stone")
    assert json.loads(done.stdout) == titles("stone") and "bh.cli" in done.stderr and "msgspec" not in done.stderr
    bh.fails("invalid_argument", "books/mine", "--query", "stone", "--timeout", 0)
    library.log_out()
    assert 'stdin, with {"password"' in bh.fails("login_required", "books/mine", query="stone")["hint"]
    assert bh("books/mine", query="café", password=PASSWORD) == ["Café #9"]
    library.site.hang("/api/loans")
    bh.fails("navigation_timeout", "books/mine", "--query", "stone", "--timeout", 1)


def test_a_bearer_token_is_kept_though_a_stranger_gets_the_same_for_the_example(client, site):
    def answer(request):
        is_user = request.headers.get("Authorization") == "Bearer walnut-harbour-17"
        request.reply('["Secret plan"]' if is_user and "plan" in request.path else '["Minutes"]', "application/json")

    site.route("/api", answer)
    page = """<input aria-label=Search><p id=found></p><script>localStorage.key = "walnut-harbour-17";
    oninput = async ({target}) => {
      const reply = await fetch("/api?q=" + target.value, {headers: {Authorization: "Bearer " + localStorage.key}});
      found.textContent = await reply.json();
    }</script>"""
    client.goto(site.page(page))
    client.fill_input("label=Search", "minutes")
    assert client.save_skill("files/search", params={"query": "minutes"}, expect=["Minutes"])["strategy"] == "cookie"
    assert client.call("files/search", query="plan") == ["Secret plan"]
