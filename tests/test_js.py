"""`js` gives the value or a real error: never a silent null, and never a second run."""

import pytest

VALUES = {
    "const a = 1; a": 1,
    "let b = 2; class C {}; b": 2,
    "return 3": 3,
    "if (true) return 'early'; return 'late'": "early",
    "await Promise.resolve(4)": 4,
    "const x = await Promise.resolve(5); return x": 5,
    "new Promise(done => setTimeout(done, 5, {late: true}))": {"late": True},
    "(async () => 6)()": 6,
    "{a: 1, b: [2]}": {"a": 1, "b": [2]},
    "7 // a comment": 7,
    "'the word return'": "the word return",
    "NaN": "NaN",
    "-Infinity": "-Infinity",
    "2n ** 70n": "1180591620717411303424",
    "[NaN, 1n, undefined, null]": ["NaN", "1", None, None],
    "undefined": None,
    "new Map([['k', new Set([1])]])": [["k", [1]]],
    "new Date(0)": "1970-01-01T00:00:00.000Z",
    "new Error('as a value')": "Error: as a value",
    "Object.assign(document.createElement('p'), {id: 'x', textContent: 'Hi'})": '<p id="x">Hi',
    "const shared = {}; [shared, shared]": [{}, {}],
    "Symbol('s')": "Symbol(s)",
    "'a\\ud800b'": "a\ufffdb",
    "'\\x1b[2J\\x9b'": "\x1b[2J\x9b",
}
ERRORS = {
    "throw new TypeError('boom')": "TypeError: boom",
    "throw 'plain'": "plain",
    "throw 0": "0",
    "throw {code: 7}": "7",
    "Promise.reject(new Error('later'))": "later",
    "missing.name": "missing is not defined",
    "1 +": "SyntaxError",
    "const loop = {}; loop.loop = loop; loop": "cycle",
    "({get bad() { throw new Error('getter') }})": "getter",
}


def test_values_twice_over(bh):
    for _ in range(2):
        assert {code: bh("js", code) for code in VALUES} == VALUES


def test_errors(bh):
    said = {code: bh.fails("js_error", "js", code)["error"] for code in ERRORS}
    assert {code: error for code, error in said.items() if ERRORS[code] not in error} == {}


@pytest.mark.parametrize(
    "ending",
    [
        "JSON.parse('{')",
        "eval('return 1')",
        "throw new SyntaxError('Illegal return statement')",
        "await 0; JSON.parse('{')",
        "await new Response('{').json()",
        "Error.stackTraceLimit = 0; JSON.parse('{')",
    ],
)
def test_a_syntax_error_thrown_while_running_is_not_run_again(bh, ending):
    bh.fails("js_error", "js", f"window.runs = (window.runs ?? 0) + 1; {ending}")
    assert bh("js", "runs") == 1


def test_output_cannot_reach_a_terminal_raw(bh):
    assert bh.text("js", "'\\x1b\\x9b'") == '"\\u001b\\u009b"\n'


def test_a_page_that_forbids_eval_and_replaces_the_builtins(bh, visit):
    csp = {"Content-Security-Policy": "script-src 'unsafe-inline'"}
    visit("<script>JSON = Array = Object = Promise = Symbol = null; var own = [{n: 1}]</script>", headers=csp)
    assert bh("js", "return own") == [{"n": 1}]


def test_a_navigation_during_the_script_is_an_error_and_not_a_second_run(bh, site, visit):
    visit("<p>First")
    bh.fails("js_error", "js", f"location = '{site.add('/next', 'Next')}'; await new Promise(() => {{}})")
    assert [seen.path for seen in site.requests].count("/next") == 1


@pytest.mark.parametrize("other_site", [False, True])
def test_a_frame_by_its_url(bh, site, visit, other_site):
    inner = site.page("<script>var where = 'inner'</script>", other_site=other_site)
    visit(f"<script>var where = 'outer'</script><iframe src={inner}></iframe>")
    assert bh("js", "where", "--target-id", bh("iframe-target", inner)) == "inner"
    assert bh("iframe-target", "/nowhere") is None
    bh.fails("tab_gone", "js", "1", "--target-id", "0" * 32)


def test_a_5_mb_request_and_a_50_mb_result(bh):
    assert bh("js", expression=f"'{'x' * 5_000_000}'.length") == 5_000_000
    assert bh.text("js", "'x'.repeat(50e6)") == f'"{"x" * 50_000_000}"\n'
