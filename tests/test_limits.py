"""The limits that the manual states for any call, tried on a daemon whose memory and processor time are capped."""

import json
import resource

import pytest

from bh_client.wire import MAX_REQUEST_BYTES
from bh_daemon.jsonio import MAX_NESTING
from tests.support.chrome import wait_until

MEBIBYTE = 1 << 20


def cap(bh, mebibytes):
    resource.prlimit(bh.pid(), resource.RLIMIT_DATA, (mebibytes * MEBIBYTE,) * 2)
    resource.prlimit(bh.pid(), resource.RLIMIT_CPU, (20, 20))


@pytest.fixture
def bh(own_daemon):
    caller = own_daemon.having(BH_TAB="mine")
    caller("js", "1")
    cap(caller, 700)
    pid = caller.pid()
    yield caller
    assert caller("js", "6 * 7") == 42 and caller.pid() == pid


def length_of(text):
    return json.dumps({"expression": f"'{text}'.length", "timeout": 120}, ensure_ascii=False)


def test_a_request_up_to_the_limit_works_in_any_script(bh):
    characters = (MAX_REQUEST_BYTES - 10_000) // len("你".encode())
    assert bh("js", stdin=length_of("你" * characters)) == characters
    bh.fails("too_large", "js", stdin=length_of("x" * MAX_REQUEST_BYTES))


@pytest.mark.parametrize("mebibytes", [20, 60], ids=["parsed", "received"])
def test_a_request_that_memory_cannot_hold_fails_alone(bh, mebibytes):
    cap(bh, 70)
    bh.fails("too_large", "js", stdin=length_of("x" * mebibytes * MEBIBYTE))


def test_nesting_in_a_field(bh):
    def nested(depth):
        return '{"a":' * depth + "1" + "}" * depth

    assert "product" in bh("cdp-raw", "Browser.getVersion", nested(MAX_NESTING))
    for depth in (MAX_NESTING + 1, 500, 20_000):
        bh.fails("invalid_argument", "cdp-raw", "Browser.getVersion", nested(depth))


def test_nesting_and_values_in_a_result(bh):
    def wrapped(times, how):
        return f"let a = 1; for (let n = 0; n < {times}; n++) a = {how}; a"

    assert bh.text("js", wrapped(90, "[a]")).count("[") == 90
    assert "nested" in bh.fails("js_error", "js", wrapped(91, "[a]"))["error"]
    for endless in (wrapped(8, "Array(100).fill(a)"), "(function* () { for (;;) yield 1 })()"):
        assert "10,000,000" in bh.fails("js_error", "js", endless, "--timeout", "100")["error"]


def test_tens_of_thousands_of_arguments(bh):
    assert bh("js", *["--expression=1"] * 30_000) == 1
    bh.fails("invalid_argument", "js", "--timeout=9", *["1"] * 60_000)


def test_the_events_and_requests_that_are_kept(bh, site):
    bh("goto", site.page(""))
    bh("js", "for (let n = 0; n < 1500; n++) console.log(n); console.log('x'.repeat(5e6))")
    events = bh.ask({"meta": "drain_events", "params": {"tab": "mine", "max_events": 5000}})["events"]
    logged = [event["params"] for event in events if event["method"] == "Runtime.consoleAPICalled"]
    assert [params["args"][0]["value"] for params in logged[:-1]] == list(range(501, 1500))
    assert logged[-1]["truncated"] and len(logged[-1]["args"][0]["value"]) == 2000

    bh("js", "for (let n = 0; n < 1100; n++) await fetch('/favicon?n=' + n)", "--timeout", "120")
    kept = bh.text("requests", limit=5000)
    assert "n=1099" in kept and 'n=100"' in kept and 'n=98"' not in kept


def test_many_tabs_share_one_budget_for_their_logs(bh, site):
    def ask(tab, op, **params):
        return bh.ask({"meta": op, "params": {"tab": tab, **params}})["result"]

    def log_bytes():
        return bh.ask({"meta": "ping"})["holds"]["log_bytes"]

    def kept(tab):
        requests = len(ask(tab, "requests", url="/post", limit=99)["requests"])
        return requests, len(ask(tab, "console", text="line", limit=99)["messages"])

    site.add("/post", "")
    url = site.page("")
    load = """for (let n = 0; n < 14; n++) {
        console.log(`line ${n}`, 'x'.repeat(60000));
        await fetch('/post', {method: 'POST', body: 'x'.repeat(60000)});
    }"""
    old, waiting, favoured = ["a", "b", "c"], "d", ["e", "f", "g", "h"]
    for tab in (*old, waiting, *favoured):
        ask(tab, "goto", url=url)
        ask(tab, "js", expression=f"/*{'x' * 1_000_000}*/{load}")
        if tab in old or tab == favoured[-1]:  # what came before an action may go
            ask(tab, "press_key", key="Shift", settle=False)
        if tab == old[0]:
            of_one_tab = log_bytes()
    wait_until(lambda: log_bytes() < 5 * of_one_tab + 7 * MEBIBYTE)
    assert kept(favoured[-1]) == kept(waiting) == (14, 14)
    assert all(0 < number < 14 for number in kept(old[0]))


def test_refs_of_nodes_that_have_gone_are_let_go(bh, site):
    bh("goto", site.page("<body>"))
    held = []
    for _ in range(20):
        bh("js", "document.body.innerHTML = '<button>Go</button>'.repeat(1000); 0")
        bh.text("snapshot", "--full")
        held.append(bh.ask({"meta": "ping"})["holds"]["refs"])
    assert min(held) >= 1000 and max(held) <= 8000, held
