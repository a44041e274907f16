"""`bh operate`: its steps, its plan, its loops and its context, through the real SDKs and a real browser."""

import base64
import json
import re
import shlex
from itertools import count, cycle
from pathlib import Path

import pytest

from tests.support.models import APIS, HANG, KEY, NO_MODEL, Call, CutOff, StandIn, Status, call, script
from tests.support.operate import GIVE_UP, done, reflect

COUNTER = "<button onclick='n.textContent=++presses'>Add</button><p>Count <b id=n>0</b><script>presses=0</script>"
ADD = call("click", selector="text=Add")


def shop(site):
    site.route("/found", lambda request: request.reply(f"<h1>{request.path.partition('=')[2]}</h1><p>Price: 34.50"))
    return site.page("<form action=/found><label>Search <input name=q></label><button>Go</button></form>")


def shopper(prompt):
    if price := re.search(r"Price: ([\d.]+)", prompt.last):
        return [reflect(), done(result=f"It costs {price[1]}.", data={"price": float(price[1])})]
    fill = call("fill_input", selector=prompt.ref("Search"), text="kettle")
    return [reflect("unknown", "Search \x1b[2J for it"), fill, call("click", selector=prompt.ref("Go"))]


@pytest.mark.parametrize("api", APIS)
def test_the_example_in_the_docs_does_its_task_in_a_tab_of_its_own(bh, site, visit, api):
    page = (Path(__file__).parent.parent / "docs/operate.md").read_text()
    words = shlex.split(re.search(r"^bh operate .*", page, re.M)[0].replace("shop.example.com", shop(site)))
    mine = visit("<title>Mine</title>")
    with StandIn(shopper) as model:
        ran = bh.having(**model.env(api)).run(*words[1:])
    result = json.loads(ran.stdout)
    assert (ran.returncode, result["success"], result["status"], result["steps"]) == (0, True, "done", 2)
    assert (result["result"], result["data"]) == ("It costs 34.50.", {"price": 34.5})
    assert result["usage"]["output_tokens"] == 20
    assert result["usage"]["cache_read_tokens"] > 1000 < result["usage"]["cache_creation_tokens"]
    assert bh("js", "location.search", tab=result["target_id"]) == "?q=kettle"
    assert bh("page-info")["url"] == mine["url"]
    assert re.prefixmatch(r"step 1: Search .\[2J for it\n  fill_input .*kettle.*\n  click .*\nstep 2", ran.stderr)
    assert "\x1b" not in ran.stderr


def test_a_failure_is_printed_and_exits_1_and_the_key_stays_out_of_the_daemon(own_daemon):
    with StandIn(script(done(False, "No such shop."))) as model:
        ran = own_daemon.having(**model.env("openai")).run("operate", task="Buy it")
    result = json.loads(ran.stdout)
    assert (ran.returncode, result["success"], result["status"]) == (1, False, "failed")
    assert KEY.encode() not in Path(f"/proc/{own_daemon.pid()}/environ").read_bytes()


def test_with_no_key_no_tab_is_opened(bh, chrome):
    before = chrome.pages().keys()
    assert "ANTHROPIC_API_KEY" in bh.having(**NO_MODEL).fails("model_unavailable", "operate", "Do it")["hint"]
    assert chrome.pages().keys() == before


@pytest.mark.parametrize(
    "fields",
    [
        {"task": " \n"},
        {"url": "file:///etc/hostname"},
        {"secrets": {"pw": "hunter2-canary"}},
        {"url": "localhost:1", "secrets": {"pw": ""}},
        {"url": "localhost:1", "secrets": {"<pw>": "hunter2-canary"}},
        {"allowed_domains": ["exa*mple.com"]},
        {"max_steps": 0},
    ],
)
def test_bad_input_is_refused_before_the_model_is_asked(operate, fields):
    assert "canary" not in str(operate.fails("invalid_argument", **fields))
    assert operate.model.prompts == []


def test_five_actions_run_and_the_rest_are_dropped(operate, site):
    result = operate([ADD] * 7, done(), url=site.page(COUNTER))
    assert operate.js(result, "presses") == 5
    assert operate.told(1).count("Not run: a step has 5") == 2 and "Begin each step with `reflect`" in operate.told(1)


def test_actions_after_a_failure_or_a_navigation_are_dropped(operate, site):
    url = site.page(f"{COUNTER}<a href={site.page(COUNTER)}>Next</a>")
    result = operate(
        [ADD, call("click", selector="e99999999"), ADD], [call("click", selector="text=Next"), ADD], done(), url=url
    )
    assert re.search(r"Count 1.*stale_ref.*Not run: an earlier", operate.told(1), re.S)
    assert "Not run: the page has changed" in operate.told(2)
    assert operate.js(result, "presses") == 0


def test_done_waits_until_the_outcome_has_been_seen(operate, site):
    miss = call("click", selector="e99999999")
    result = operate([ADD, done()], miss, done(), GIVE_UP, url=site.page(COUNTER))
    assert "Not run: first read" in operate.told(1)
    assert "Not yet" in operate.told(3) and "Count 1" in operate.told(3)
    assert (result["status"], result["steps"]) == ("failed", 3)


def test_the_steps_run_out_after_a_warning(operate, site):
    result = operate(decide=lambda _: [reflect(memory="Pressed some"), ADD], url=site.page(COUNTER), max_steps=3)
    assert (result["success"], result["status"], result["steps"]) == (False, "max_steps", 3)
    assert "Pressed some" in result["result"] and operate.js(result, "presses") == 3
    assert ["is the last" in operate.told(turn) for turn in (1, 2)] == [False, True]


def test_the_plan_advances_on_success_and_three_failures_ask_for_a_new_one(operate, site):
    misses = [[reflect(), call("click", selector=f"e9999999{n}")] for n in range(3)]
    turns = [[reflect("unknown", plan=["one", "two", "three", "four"]), ADD], *misses]
    operate(*turns, [reflect("failure", plan_item=4), ADD], GIVE_UP, url=site.page(COUNTER))
    states = [re.findall(r"\d\. \[(\w+)\]", operate.told(turn)) for turn in range(1, 6)]
    assert states[0] == ["current", "pending", "pending", "pending"]
    assert states[1] == states[2] == states[3] == ["done", "current", "pending", "pending"]
    assert states[4] == ["done", "skipped", "skipped", "current"]
    assert ["a new plan" in operate.told(turn) for turn in range(1, 6)] == [False, False, False, True, False]


def test_a_model_that_makes_one_call_a_reply_gets_as_many_steps(operate, site):
    turns = reflect("unknown", plan=["one", "two"]), reflect(), ADD, reflect(), done()
    result = operate(*turns, url=site.page(COUNTER), max_steps=2)
    assert (result["status"], result["steps"]) == ("done", 2)
    assert "1. [current]" in operate.told(2) and "Begin each step" not in operate.told(3)


@pytest.mark.parametrize("api", APIS)
def test_bad_replies_and_a_429_are_got_over(operate, site, api):
    bad = [[], Call("click", '{"selector": '), CutOff([ADD]), ADD]
    bad += [call("clik"), call("click", selectr="e1"), call("click", clicks="many"), Status(429), ADD]
    result = operate(*bad, done(), url=site.page(COUNTER), api=api)
    said = ["no action", "not a JSON object", "cut off", "Count 1", "nearest is 'click'", "'selector'", "`int`"]
    assert [words for turn, words in enumerate(said, 1) if words not in operate.told(turn)] == []
    assert (result["success"], result["steps"], operate.js(result, "presses")) == (True, 3, 2)


@pytest.mark.parametrize("reply", [[], "I would rather not.", call("js", expression="1"), reflect()])
def test_bad_replies_without_end_fail_the_run(operate, reply):
    result = operate(decide=lambda _: reply)
    assert (result["status"], result["steps"], len(operate.model.prompts)) == ("failed", 0, 4)


@pytest.mark.parametrize("api", APIS)
def test_a_silent_model_is_hung_up_on_and_what_was_done_is_told(operate, site, api):
    error = operate.fails("model_timeout", ADD, HANG, url=site.page(COUNTER), llm_timeout=3, api=api)
    assert operate.model.hung_up.wait(30)
    assert (error.retryable, error.details["steps"], operate.js(error.details, "presses")) == (False, 1, 1)


def test_the_runs_own_deadline_cuts_a_request_short(operate):
    operate.fails("wait_timeout", HANG, timeout=3)


def test_a_run_that_cannot_begin_leaves_no_tab(operate, site, chrome):
    before = chrome.pages().keys()
    assert operate.fails("model_error", decide=lambda _: Status(429), url=site.page("")).retryable
    operate.fails("dns_resolution_failed", url="http://nowhere.invalid/")
    assert chrome.pages().keys() == before


def test_a_repeated_step_is_nudged_at_4_and_7_and_ended_at_10(operate, site):
    result = operate(decide=lambda _: [reflect(), ADD], url=site.page(COUNTER))
    assert (result["status"], result["steps"], operate.js(result, "presses")) == ("loop", 10, 10)
    nudges = [("The same actions" in operate.told(n)) + ("Stop:" in operate.told(n)) for n in range(1, 10)]
    assert nudges == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_going_to_and_fro_is_a_loop(operate, site):
    moves = cycle([call("goto", url=site.page("<p>A")), call("goto", url=site.page("<p>B"))])
    result = operate(decide=lambda _: next(moves))
    assert (result["status"], result["steps"]) == ("loop", 10) and "circle of 2" in operate.told(4)


def test_a_page_that_has_stopped_changing_is_a_loop(operate, site):
    numbers = count()
    url = site.page("".join(f"<button id=b{n}>Dead {n}</button>" for n in range(30)))
    result = operate(decide=lambda _: call("click", selector=f"#b{next(numbers)}"), url=url)
    assert result["status"] == "loop" and "nothing new" in result["result"] and "nothing new" in operate.told(6)


@pytest.mark.parametrize("api", APIS)
def test_sixty_steps_are_compacted_and_keep_their_notes(operate, site, api):
    def page(request):
        number = int(request.path.partition("?")[2])
        words = "".join(f"<p>Line {line} of page {number} says little." for line in range(12))
        request.reply(f"<h1>Page {number}</h1><a href=?{number + 1}>Onward</a>{words}")

    def walker(prompt):
        number = int(re.findall(r"# Page (\d+)", prompt.text)[-1])
        notes = {"memory": "The word is quince", "plan": ["Walk", "Report"]} if number == 1 else {"plan_item": 1}
        if number == 60:
            return done(result=re.search(r"Memory:\n(.*)", prompt.text)[1])
        miss = [call("click", selector="e99999999")] if len(operate.model.prompts) == 3 else []
        return [reflect(next_goal=f"Leave {number}", **notes), *miss, call("click", selector=prompt.ref("Onward"))]

    result = operate(decide=walker, url=site.route("/walk", page) + "?1", max_steps=70, api=api, task="Walk to 60.")
    assert (result["result"], result["steps"]) == ("The word is quince", 61)
    prompts = operate.model.prompts
    opening = prompts[-1].turns[0]
    assert all(kept in opening for kept in ("Walk to 60.", "/walk?40", "Leave 40", "e99999999", "[current] Walk"))
    assert max(len(prompt.turns) for prompt in prompts) <= 26 and "of page 2 " not in prompts[-1].text
    usage = result["usage"]
    assert usage["cache_read_tokens"] > 10 * (usage["cache_creation_tokens"] + usage["input_tokens"])


@pytest.mark.parametrize("api", APIS)
def test_half_a_character_on_the_page_does_not_end_the_run(operate, site, api):
    url = site.page("<button>Add</button><script>document.body.append(document.title = 'Cut \\ud83d')</script>")
    assert operate(ADD, call("find", query="Cut"), done(), url=url, api=api)["success"] and "Cut" in operate.told(0)


def test_a_huge_result_is_cut(operate, site):
    url = site.page(f"<table><tr><th>n{''.join(f'<tr><td>row {n}' for n in range(3000))}</table>")
    operate(call("table", selector="table"), done(), url=url)
    assert len(operate.told(1)) < 13_000 and "ask for less" in operate.told(1)


def test_a_long_text_is_read_to_its_end_in_parts(operate, site):
    def read_on(prompt):
        if "Line 999 " in prompt.last:
            return done()
        return call("read", offset=int(re.search(r"--offset (\d+)", prompt.last)[1]) if prompt.turns[1:] else 0)

    operate(decide=read_on, url=site.page("".join(f"<p>Line {n} of a long and dull text." for n in range(1000))))
    read = re.findall(r"Line (\d+) of", "".join(operate.model.prompts[-1].turns[1:]))
    assert read == [str(n) for n in range(1000)]


def test_waits_are_capped(operate, site, monkeypatch):
    monkeypatch.setattr("bh.agent.hands.WAIT_SECONDS", 0.5)
    waits = call("wait", duration_ms=3_600_000), call("wait_for_url", url="never"), call("wait_for_load", timeout=99)
    operate(*waits, GIVE_UP, url=site.page("<p>Still here"))
    assert (
        "Still here" in operate.told(1) and "Waited 0.5 s" in operate.told(2) and "field 'timeout'" in operate.told(3)
    )


def test_a_click_on_a_shrunk_screenshot_lands_where_it_looks(operate, site):
    def click(prompt):
        jpeg = base64.b64decode(prompt.images[-1])
        size = jpeg.index(b"\xff\xc0") + 5
        height, width = (int.from_bytes(jpeg[at : at + 2]) for at in (size, size + 2))
        assert max(width, height) == 300
        return call("click", x=width * 0.75, y=height * 0.75)

    url = site.page("<div style='position:fixed;left:70%;top:70%;width:10%;height:10%' onclick='hit=event.isTrusted'>")
    result = operate(click, done(), url=url, screenshot=True, max_screenshot_dim=300)
    assert operate.js(result, "hit") is True


def test_a_popup_is_followed_and_its_closing_leads_back(operate, site):
    popup = site.page("<button onclick='opener.document.body.append(`Approved`); window.close()'>Approve</button>")
    result = operate(
        call("click", selector="text=Open"),
        lambda prompt: call("switch_tab", target_id=re.search(r'new_tabs: .*?"target_id":"(\w+)', prompt.last)[1]),
        lambda prompt: call("click", selector=prompt.ref("Approve")),
        done(),
        url=site.page(f"<title>Home</title><button onclick='window.open(`{popup}`)'>Open</button>"),
    )
    assert "Approved" in operate.told(3) and operate.js(result, "document.title") == "Home"


def test_a_dialog_is_shown_and_answered(operate, site):
    url = site.page("<button onclick='document.title=confirm(`Sure?`)'>Add</button>")
    result = operate(ADD, call("handle_dialog", action="accept"), done(), url=url, screenshot=True)
    assert "Sure?" in operate.told(1) and operate.js(result, "document.title") == "true"


def test_closing_the_runs_tab_ends_it(operate, site, chrome):
    url = site.page(COUNTER)

    def close_and_click(_):
        operate.client.close_tab(next(tab["target_id"] for tab in operate.client.list_tabs() if tab["url"] == url))
        return ADD

    operate.fails("tab_gone", close_and_click, url=url)


def test_a_download_is_named_in_the_result(operate, site):
    url = site.page(f"<a href={site.add('/orders.csv', 'a,b', type='text/csv')}>Export</a>")
    result = operate(call("download", selector="text=Export"), done(), url=url)
    assert [Path(path).read_text() for path in result["downloads"]] == ["a,b"]
