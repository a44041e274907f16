"""An action returns when the page has answered it, and says what the answer was."""

import re

import pytest

from tests.support.cli import ref_of

SHOW = "out.textContent = 'Answer'"
CLOCK = "<p id=clock></p><script>setInterval(() => clock.textContent = performance.now(), 30)</script>"


def button(script):
    return f"<button id=go>Go</button><p id=out></p><script>go.onclick = async () => {{ {script} }}</script>"


@pytest.mark.parametrize(
    "script",
    [
        SHOW,
        f"requestAnimationFrame(() => requestAnimationFrame(() => {SHOW}))",
        f"setTimeout(() => {SHOW}, 600)",
        f"setTimeout(() => setTimeout(() => {SHOW}, 600), 600)",
        f"await fetch('/slow'); {SHOW}",
        f"await fetch('/slow'); await fetch('/slow?again'); {SHOW}",
        f"setTimeout(async () => {{ await fetch('/slow'); setTimeout(() => {SHOW}, 200) }}, 300)",
        f"const x = new XMLHttpRequest(); x.onload = () => {SHOW}; x.open('GET', '/slow'); x.send()",
        f"await import('/slow.js'); {SHOW}",
        f"await out.animate({{height: ['0', '50px']}}, 600).finished; {SHOW}",
        f"out.style = 'transition: opacity .6s; opacity: .9'; out.ontransitionend = () => {SHOW}",
        f"""let n = 0;
        const tick = setInterval(() => {{ out.textContent = ++n; if (n > 4) {{ clearInterval(tick); {SHOW} }} }}, 100)
        """,
        f"new EventSource('/stream'); {SHOW}",
    ],
)
def test_the_answer_is_in_the_result(bh, site, visit, script):
    site.add("/slow", "", delay=0.5)
    site.add("/slow.js", "", type="text/javascript", delay=0.5)

    def stream(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n: hello\n\n")
        site.closing.wait()

    site.route("/stream", stream)
    visit(button(script))
    effects = bh("click", "#go")
    assert (effects.get("changes"), effects["settled"], effects["navigated"]) == ("+ Answer", True, False)


def test_a_debounced_search(bh, site, visit):
    site.route("/search", lambda request: request.reply(f"Found {request.path.partition('?')[2]}"))
    visit("""<input id=q autofocus><p id=out></p><script>let timer;
        const search = async () => out.textContent = await (await fetch('/search?' + q.value)).text();
        q.oninput = () => { clearTimeout(timer); timer = setTimeout(search, 500) }</script>""")
    assert "+ Found tr" in bh("type-text", "tr")["changes"]
    assert "+ Found trio" in bh("fill-input", "#q", "trio")["changes"]


@pytest.mark.parametrize(
    "script",
    [
        "location = '/next'",
        "setTimeout(() => location = '/next', 400)",
        "await fetch('/next'); location = '/next'",
        "location = '/hop'",
        "location = '/refresh'",
        "location = '/shell'",
    ],
)
def test_a_navigation_gives_the_new_view(bh, site, visit, script):
    site.add("/next", "<title>Next</title><h1>Arrived</h1>", delay=0.3)
    site.add("/hop", "", status=302, headers={"Location": "/next"})
    site.add("/refresh", "<meta http-equiv=refresh content='0;url=/next'>")
    site.add(
        "/shell", "<body><script>fetch('/next').then(r => r.text()).then(t => document.body.innerHTML = t)</script>"
    )
    visit(button(script))
    effects = bh("click", "#go")
    assert effects.items() >= {"navigated": True, "status": 200, "title": "Next", "view": "# Arrived"}.items()


def test_a_blank_page_is_given_longer_while_its_parts_come_in(bh, site, visit):
    site.add("/part", "", delay=1)
    boot = f"for (const n of [1, 2, 3, 4, 5]) await fetch('/part?' + n); {SHOW}"
    assert (
        visit(f"<p id=out></p><script type=module src={site.add('/boot', boot, type='text/javascript')}></script>")[
            "view"
        ]
        == "Answer"
    )


def test_a_click_that_timed_out_after_it_was_sent_is_not_to_be_retried(bh, site, visit):
    visit(f"<form method=post action={site.hang('/pay')}><button>Pay</button></form>")
    error = bh.fails("navigation_timeout", "click", "button", "--timeout", 3)
    assert not error["retryable"] and "may have taken effect" in error["hint"]


def test_a_script_that_changes_the_address_has_navigated(bh, visit):
    visit(button(f"history.pushState(0, '', '/inbox'); {SHOW}"))
    effects = bh("click", "#go")
    assert effects["navigated"] and effects["url"].endswith("/inbox") and "Answer" in effects["changes"]


def test_an_answer_inside_a_frame_of_another_site(bh, site, visit):
    site.add("/slow", "", delay=0.3)
    frame = site.page(button(f"await fetch('/slow'); setTimeout(() => {SHOW}, 300)"), other_site=True)
    visit(f"<iframe src={frame}></iframe>")
    assert bh("click", "#go")["changes"] == "+ Answer"


@pytest.mark.parametrize(
    ("script", "busy"),
    [
        ("fetch('/never')", "/never"),
        ("setInterval(() => go.title = out.title = Math.random(), 20)", "keeps changing"),
        ("go.animate({rotate: ['0deg', '360deg']}, {duration: 900, iterations: Infinity})", "spinner"),
        ("out.ariaBusy = true", "busy"),
        ("const poll = () => fetch('/slow').then(poll); poll()", "/slow"),
    ],
)
def test_a_page_that_never_goes_quiet_is_a_success_that_says_so(bh, site, visit, script, busy):
    site.hang("/never")
    site.add("/slow", "", delay=0.4)
    visit(button(f"{script}; {SHOW}"))
    effects = bh("click", "#go")
    assert effects["changes"] == "+ Answer" and not effects["settled"] and busy in effects["busy"]


def test_what_was_under_way_before_the_action_does_not_hold_it_up(bh, site, visit):
    site.hang("/never")
    visit(button(SHOW))
    bh("js", "fetch('/never'); out.animate({rotate: ['0deg', '9deg']}, {duration: 900, iterations: Infinity}); 0")
    assert bh("click", "#go")["settled"]


def test_the_answer_shows_beside_a_clock(bh, visit):
    visit(CLOCK + button(f"setTimeout(() => {SHOW}, 400)"))
    assert "+ Answer" in bh("click", "#go")["changes"]


def test_changes_say_what_came_changed_and_went_with_refs_that_work(bh, visit):
    view = visit(
        "<p id=old>Old</p><input type=checkbox id=box aria-label=Box><p>Same</p>"
        + button("old.remove(); box.checked = true; out.innerHTML = `<button onclick='this.remove()'>New</button>`")
    )["view"]
    changes = bh("click", "#go")["changes"]
    new = ref_of(changes, "New")
    assert changes == f'~ [checkbox "Box" checked {ref_of(view, "Box")}]\n+ [button "New" {new}]\n- Old'
    assert bh("click", new)["changes"] == '- [button "New"]'
    assert "changes" not in bh("click", "text=Same")


def test_a_table_that_was_sorted_is_shown_from_its_top(bh, visit):
    rows = "".join(f"<tr><td>n{n}" for n in range(40))
    visit(f"<table><tbody id=t>{rows}</table>" + button("t.prepend(...[...t.rows].filter((_, n) => n % 5 == 0))"))
    assert bh("click", "#go")["changes"].startswith("~ n0\n~ n5\n~ n10\n")


def test_changes_count_from_when_this_caller_last_saw_the_page(bh, visit):
    visit(button(""))
    bh("js", SHOW)
    assert "Answer" in bh.having(BH_TAB=bh("page-info")["target_id"]).text("snapshot")
    assert bh("click", "#go")["changes"] == "+ Answer"
    bh("js", "out.textContent = 'Seen'")
    bh.text("snapshot")
    assert "changes" not in bh("click", "#go")


def test_an_alert_off_screen_comes_first_in_a_flood(bh, visit):
    flood = "out.innerHTML = '<p>Result <a href=/x>open</a>'.repeat(2000); told.textContent = 'Card declined'"
    visit(button(flood) + "<p role=alert id=told>")
    changes = bh("click", "#go")["changes"]
    assert changes.startswith("+ Card declined\n") and len(changes.encode()) < 3000
    assert re.search(r"\d+ more.*`bh snapshot", changes)


def test_the_browsers_own_validation_message_is_shown(bh, visit):
    visit("<form><input type=email required aria-label=Email value=ada><button>Send</button></form>")
    effects = bh("click", "button")
    assert not effects["navigated"] and "invalid=\"Please include an '@'" in effects["changes"]


def test_errors_are_exceptions_and_failed_requests(bh, site, visit):
    site.add("/broken", "", status=500)
    visit(button("await fetch('/broken?token=canary'); null.x"))
    thrown, failed = bh("click", "#go")["errors"]
    assert thrown.startswith("Uncaught") and "TypeError" in thrown
    assert "/broken" in failed and failed.endswith("500") and "canary" not in failed


def test_a_picture_that_every_page_lacks_is_reported_once(visit):
    assert "/gone.png" in visit("<img src=/gone.png>")["errors"][0]
    assert "errors" not in visit("<img src=/gone.png>")


def test_settle_off_returns_before_the_answer_and_wait_for_waits_past_the_bound(bh, visit):
    visit(button(f"setTimeout(() => {SHOW}, 3500)"))
    assert "changes" not in bh("click", selector="#go", settle=False)
    assert bh("click", "#go", "--wait-for", "text=Answer", "--timeout", 30)["changes"] == "+ Answer"
