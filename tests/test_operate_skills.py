"""`bh operate --save-as`: a run that a model drove becomes a skill that needs none."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support.library import PASSWORD, titles
from tests.support.models import NO_MODEL, StandIn, call, script
from tests.support.operate import GIVE_UP, done
from tests.support.skills import on_disk

pytestmark = pytest.mark.usefixtures("own_home")
RIVER = {"query": "river"}


def search(prompt):
    return call("fill_form", fields={prompt.ref("Search"): re.search(r"query: (.*)", prompt.text)[1]}, submit=True)


def report(prompt):
    return done(data=[{"title": title} for title in re.findall(r"(\w[\w &?]+) by ", prompt.last)])


def books(query):
    return [{"title": title} for title in titles(query)]


def test_the_example_in_the_docs_saves_a_skill_that_runs_with_no_model_or_browser(bh, library):
    page = (Path(__file__).parent.parent / "docs/operate.md").read_text()
    example = re.search(r"^bh operate .*--save-as.*\n.*", page, re.M)[0]
    save, run = map(shlex.split, example.replace("books.example.com", f"{library.url}/search").splitlines())
    with StandIn(script(search, report)) as model:
        result = bh.having(**model.env("openai"))(*save[1:])
    assert (result["data"], result["skill"]["strategy"], result["skill"]["proven"]) == (books("river"), "public", True)
    assert bh.having(BU_NAME="unstarted", BU_CDP_WS=None, BU_CDP_URL=library.url)(*run[1:]) == books("stone")
    assert "new_tab" not in model.prompts[0].tools


def test_a_secret_becomes_an_argument_and_is_neither_stored_nor_sent(operate, bh, library):
    login = call("fill_form", fields={"label=User": "ada", "label=Password": "<secret>pw</secret>"}, submit=True)
    fields = {"url": f"{library.url}/loans", "params": RIVER, "secrets": {"pw": PASSWORD}, "save_as": "books/loans"}
    result = operate(login, search, report, task=f"Log in with {PASSWORD} and search.", **fields)
    assert result["skill"]["strategy"] == "cookie"
    assert "c0rrect" not in on_disk(bh) + operate.model.received + json.dumps(result)
    library.log_out()
    assert bh.having(**NO_MODEL)("books/loans", query="stone", pw=PASSWORD) == books("stone")


@pytest.mark.parametrize("verify", [False, True])
def test_a_change_is_made_again_only_with_verify_and_no_step_is_lost(operate, bh, site, verify):
    site.route("/order", lambda request: request.reply("", status=303, headers={"Location": "/thanks"}))
    site.add("/thanks", "<p>Thanks")
    cart = site.page("<button onclick='sessionStorage.cart=`kettle`'>Add</button>")
    till = site.page(
        "<form method=post action=/order><input name=to aria-label=To><input type=hidden name=item id=item>"
        "<button>Order</button></form><script>item.value=sessionStorage.cart</script>"
    )
    turns = call("click", selector="text=Add"), call("goto", url=till)
    order = call("fill_form", fields={"label=To": "Oslo"}, submit=True)
    result = operate(*turns, order, done(), url=cart, params={"city": "Oslo"}, save_as="shop/order", verify=verify)
    assert result["skill"]["proven"] == verify
    bh("shop/order", city="Lima")
    sent = [request.body.decode() for request in site.requests if request.path == "/order"]
    assert sent == [f"to={city}&item=kettle" for city in [*["Oslo"] * (1 + verify), "Lima"]]


def test_a_failed_run_saves_nothing(operate, bh, library):
    result = operate(search, GIVE_UP, url=f"{library.url}/search", params=RIVER, save_as="books/search")
    assert "skill" not in result and bh("skill", "list") == []


def test_invented_data_is_not_saved_and_the_steps_still_can_be(operate, bh, library):
    fields = {"url": f"{library.url}/search", "params": RIVER, "save_as": "books/search"}
    invented = done(data=[{"title": "Moby Dick"}])
    error = operate.fails("skill_not_saved", search, invented, allowed_domains=["127.0.0.1"], **fields)
    assert len(operate.model.prompts) == 2, "a run that is kept to some domains gets no repair by script"
    assert (error.retryable, error.details["steps"], error.details["result"]) == (False, 2, "Finished.")
    assert error.details["recorded"] and bh("skill", "list") == []
    bh(*re.search(r"`bh (.*?)`", error.hint)[1].split(), params=RIVER, expect=books("river"))
    assert bh("books/search", query="stone") == books("stone")


@pytest.mark.parametrize("fields", [{"save_as": "../up"}, {"params": {"tab": "x"}}, {"params": {"query": " "}}])
def test_what_could_not_be_saved_is_refused_before_the_model_is_asked(operate, fields):
    operate.fails("invalid_argument", **{"save_as": "books/search"} | fields)
    assert operate.model.prompts == []
