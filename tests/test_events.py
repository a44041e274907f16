"""Waiting for what a page does, and streaming and draining its events."""

import json
from pathlib import Path

from tests.support.chrome import wait_until
from tests.support.cli import at_once

CANARY = "canary-0123456789"


def test_requests_since_the_last_action_count_for_every_waiter(bh, site, visit):
    site.add("/api/save", "", status=303, headers={"Location": site.add("/api/done", "{}", status=201)})
    visit("""<button id=save onclick="fetch('/api/save?n=1', {method: 'POST'})">Save</button><input>""")
    bh("click", "#save")
    for found in at_once(lambda _: bh("wait-for-request", "/api/save", "--method", "post"), range(3)):
        assert found["matched"] is True and found["event"]["url"] == f"{site.url}/api/save?n=1"
    assert bh("wait-for-response", "*/api/*", "--method", "POST")["event"]["status"] == 303
    assert bh("wait-for-response", status=201)["event"]["url"].endswith("/api/done")
    error = bh.fails("wait_timeout", "wait-for-response", "/api/done", "--status", "200", "--timeout", "0.3")
    assert "/api/done (201)" in error["error"] and "/page1" in error["error"]
    bh("click", "input")
    bh.fails("wait_timeout", "wait-for-request", "/api/save", "--timeout", "0.3")


def test_a_response_that_is_yet_to_come(bh, site, visit):
    site.route("/late", lambda request: site.closing.wait() and request.reply("Done"))
    visit("<input>")
    bh("js", "void fetch('/late')")
    bh("click", "input")
    assert "/late" not in bh.fails("wait_timeout", "wait-for-response", "/other", "--timeout", "0.1")["error"]
    with bh.start("wait-for-response", "/late") as waiter:
        site.closing.set()
        assert json.loads(waiter.stdout.read())["event"]["status"] == 200


def test_console_messages_and_exceptions(bh, visit):
    visit("""<script>
        console.log('%cSaved %d rows', 'color: red', 3, {id: 'a', n: null}, [1], true, null, undefined);
        console.warn('Saved, almost');
        setTimeout(() => { throw new Error('broke') }, 200);
    </script>""")
    text = 'Saved 3 rows {"id": "a", "n": null} [1] true null undefined'
    assert bh("wait-for-console", "Saved") == {"matched": True, "event": {"type": "log", "text": text}}
    assert bh("wait-for-console", "Saved", "--type", "warn")["event"]["text"] == "Saved, almost"
    assert "Uncaught Error: broke" in bh("wait-for-console", type="error")["event"]["text"]
    assert "almost" in bh.fails("wait_timeout", "wait-for-console", "never", "--timeout", "0.2")["error"]


def test_a_dialog_is_waited_for_and_left_open(bh):
    bh("js", "void setTimeout(() => { window.answer = confirm('Sure?') }, 200)")
    for _ in range(2):
        assert bh("wait-for-dialog")["event"] == {"type": "confirm", "message": "Sure?", "open": True}
    bh.fails("dialog_open", "wait-for-dialog", "--type", "prompt")
    bh.fails("dialog_open", "wait-for-request", "/never")
    assert bh("page-info") == {"dialog": {"type": "confirm", "message": "Sure?"}}
    bh("handle-dialog", "accept")
    assert bh("js", "answer") is True
    bh.fails("wait_timeout", "wait-for-dialog", "--timeout", "0.2")


def test_a_download_is_given_finished(bh, site, visit):
    def in_two_halves(request):
        request.reply("a" * 2000, "text/csv", headers={"Content-Length": 4000})
        site.closing.wait()
        request.wfile.write(b"b" * 2000)

    visit(f"<a download href={site.route('/rows.csv', in_two_halves)}>Export</a>")
    bh("click", "a", "--no-settle")
    wait_until(lambda: "still downloading" in bh.run("wait-for-download", "--timeout", "0.3").stderr)
    site.closing.set()
    found = bh("wait-for-download", "*.csv")
    assert found["event"]["path"] == found["path"] and Path(found["path"]).read_text() == "a" * 2000 + "b" * 2000
    assert "rows.csv" in bh.fails("wait_timeout", "wait-for-download", "*.pdf", "--timeout", "0.2")["error"]


def test_any_event_by_name_glob_or_params(bh, site, visit):
    visit("<script>fetch('/one'); fetch('/two')</script>")
    assert bh("wait-for-event", method="Page.loadEventFired")["event"]["method"] == "Page.loadEventFired"
    assert bh("wait-for-event", "network.*")["event"]["method"].startswith("Network.")
    wanted = {"method": "Network.responseReceived", "params": {"response": {"url": "/two", "status": 404}}}
    assert bh("wait-for-event", json.dumps(wanted))["event"]["params"]["response"]["url"] == f"{site.url}/two"
    bh.fails("invalid_argument", "wait-for-event", filter={"metod": "Page.loadEventFired"})
    bh.fails("wait_timeout", "wait-for-event", "Page.javascriptDialogOpening", "--timeout", "0.2")


def test_watching_streams_each_event_as_it_happens(bh):
    bh("js", "1")
    with bh.start("watch-events", "Runtime.consoleAPICalled", "--max-events", "3") as watch:
        for n in range(3):
            bh("js", f"console.log({n})")
            assert json.loads(watch.stdout.readline())["params"]["args"][0]["value"] == n
        assert watch.stdout.read() == ""
    assert watch.returncode == 0
    assert bh.text("watch-events", "Page.javascriptDialogOpening", "--timeout", "0.2") == ""


def test_a_slow_watcher_is_told_of_the_gap(bh):
    bh("js", "console.log('first')")
    with bh.start("watch-events", "Runtime.consoleAPICalled") as watch:
        watch.stdout.readline()
        bh("js", "for (let n = 0; n < 60; n++) console.log('x'.repeat(100_000))")
        assert any(json.loads(line)["method"] == "bh.eventsDropped" for line in watch.stdout)
        watch.terminate()


def test_draining_gives_each_event_once_and_takes_none_from_waiters(bh):
    def drained(*flags):
        return [event["params"]["args"][0]["value"] for event in bh("drain-events", "Runtime.console*", *flags)]

    bh("js", "for (const word of ['a', 'b', 'c']) console.log(word)")
    assert (drained("--max-events", "2"), drained(), drained()) == (["a", "b"], ["c"], [])
    assert bh("wait-for-console", "a")["matched"]
    closed = bh("close-tab")["closed"]
    assert closed in str(bh("drain-events", "Target.targetDestroyed"))


def test_secrets_are_masked_unless_revealed(bh, site, visit):
    site.add("/api", "{}", headers={"Set-Cookie": f"sid={CANARY}"})
    visit("")
    bh("js", f"""
        const secret = '{CANARY}', headers = {{Authorization: secret, 'X-Api-Key': secret}};
        for (const n of [1, 2]) {{
            await fetch('/api?token=' + secret, {{method: 'POST', headers, body: `{{"password":"${{secret}}"}}`}});
        }}
        console.log('sent', {{password: secret}});
    """)  # fmt: skip
    for call in (
        ["wait-for-request", "/api"],
        ["wait-for-response", "/api"],
        ["wait-for-console", "sent"],
        ["wait-for-event", "Network.requestWillBeSentExtraInfo"],
        ["watch-events", "--timeout", "0.3"],
    ):
        assert CANARY not in bh.text(*call)
    assert CANARY not in bh.run("wait-for-request", "/never", "--timeout", "0.1").stderr
    drained = bh.text("drain-events")
    assert CANARY not in drained and "postDataEntries" not in drained
    assert CANARY in bh.text("wait-for-request", "/api", "--reveal")
    assert CANARY in bh.text("drain-events", "Network.*", "--reveal")
