"""The request log, the console, routes and HAR files."""

import json
import subprocess
from pathlib import Path

import pytest

from bh_daemon import masking
from scripts import machine

CANARY = "canary7f3a9c2e51"
JSON = "application/json"


def fetched(bh, url, options="{}"):
    return bh("js", f"fetch({url!r}, {options}).then(r => r.text(), () => 'failed')")


def test_an_agent_finds_the_sites_api_and_reads_its_answer(bh, site, visit):
    site.add("/api/items", '{"items": ["kettle", "lamp"], "price": 0.10}', type=JSON)
    site.add("/logo.png", b"\x89PNG\xff\xfe", type="image/png")
    visit("""<img src=/logo.png><script>
        fetch('/api/items?page=2', {method: 'POST', body: '{"q":"home"}'}).then(r => r.text()); fetch('/gone')
        </script>""")
    (found,) = bh("requests", "--type", "api", "--method", "post", "--details")["requests"]
    assert (found["url"], found["status"], found["mime_type"]) == (f"{site.url}/api/items?page=2", 200, JSON)
    assert found["request_body"] == '{"q":"home"}' and found["response_headers"]["Content-Type"] == JSON
    assert bh("response-body", found["request_id"])["body"] == '{"items": ["kettle", "lamp"], "price": 0.10}'
    assert [each["status"] for each in bh("requests", "--failed")["requests"]] == [404]
    short = bh("response-body", found["request_id"], "--max-bytes", 9)
    assert short["body"] == '{"items":' and short["truncated"] and "lamp" in Path(short["path"]).read_text()
    bh.fails("invalid_argument", "response-body", "1.999")
    bh.fails("invalid_argument", "requests", "--type", "ajax")
    fetched(bh, "/logo.png?again")
    picture = bh("response-body", bh("requests", "?again")["requests"][0]["request_id"])
    assert Path(picture["path"]).read_bytes() == b"\x89PNG\xff\xfe" and "body" not in picture


def test_each_hop_of_a_redirect_is_listed_with_its_own_headers(bh, site):
    start = site.add("/old", "", status=302, headers={"Location": "/new", "Set-Cookie": "hop=1; Path=/new"})
    site.add("/new", "<p>Here")
    bh("goto", start)
    old, new = bh("requests", type="document", details=True, reveal=True)["requests"]
    assert (old["status"], new["status"]) == (302, 200)
    assert "hop=1" in old["response_headers"]["Set-Cookie"] and "hop=1" in new["request_headers"]["Cookie"]
    assert "redirect" in bh.fails("body_unavailable", "response-body", old["request_id"])["error"]
    assert bh("response-body", new["request_id"])["body"] == "<p>Here"


def test_an_event_stream_gives_what_has_come_so_far(bh, site, visit):
    def stream(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: one\n\n")
        site.closing.wait()

    site.route("/events", stream)
    visit("<p>Feed")
    bh("js", "new Promise(done => new EventSource('/events').onmessage = () => done(1))")
    assert bh("response-body", bh("requests", "/events")["requests"][0]["request_id"])["body"] == "data: one\n\n"


def test_the_logs_stay_in_budget_and_say_how_to_get_the_rest(bh, site, visit):
    site.add("/n", "1")
    visit("<script>console.warn('first'); setTimeout(() => null.x)</script>")
    assert "Uncaught TypeError" in bh("console", "--type", "error")["messages"][0]["text"]
    bh("js", "for (let n = 0; n < 500; n++) console.log(n, 'x'.repeat(200)); console.log('a'); console.log('a')")
    bh("js", "Promise.all(Array.from({length: 80}, (_, n) => fetch('/n?' + n).then(r => r.text())))")
    for command in ("console", "requests"):
        printed = bh.text(command)
        assert len(printed) < 12_000 and "`limit`" in json.loads(printed)["more"]
    assert bh("console")["messages"][-1] == {"type": "log", "text": "a", "count": 2}
    assert bh("console", "FIRST")["messages"] == [{"type": "warning", "text": "first"}]
    assert len(bh("requests", "/n?", "--limit", 200)["requests"]) == 80


def test_large_requests_do_not_make_the_log_grow(bh, site, visit):
    site.add("/big", "1")
    visit("<p>Uploads")
    script = "for (let n = 0; n < 100; n++) await (await fetch('/big?' + n, {method: 'POST', body})).text(); return 1"
    bh("js", f"const body = 'x'.repeat(60000); {script}", "--timeout", 100)
    kept = bh("requests", "/big", "--limit", 1000)["requests"]
    assert 50 < len(kept) < 75 and kept[-1]["url"].endswith("?99")


def test_a_secret_is_in_no_log_or_file_unless_revealed(bh, site, visit):
    answer = {"access_token": CANARY, "credentials": {"v": CANARY}, "user": "ada"}
    site.add("/api", json.dumps(answer), type=JSON, headers={"Set-Cookie": f"plain={CANARY}; Path=/api"})
    site.add("/hop", "", status=302, headers={"Location": f"/api?access_token={CANARY}"})
    visit(f"""<meta name=csrf-token content={CANARY}><input type=hidden value="{CANARY}" name=_token>
        <script>window.config = {{apiKey: '{CANARY}'}}</script>""")
    bh("js", """const c = config.apiKey, form = new FormData(); form.set('password', c);
        const headers = {Authorization: 'Basic ' + c, 'X-Api-Key': c};
        for (const body of [JSON.stringify({user: {password: c}}), new URLSearchParams({pwd: c}), form])
            await (await fetch('/api?token=' + c, {method: 'POST', headers, body})).text();
        await (await fetch('/hop')).text(); await fetch('/missing?api_key=' + c);
        console.log({password: c}); console.log('token=' + c); console.log(`{"secret": "${c}"}`); return 1
    """)  # fmt: skip

    def everything(**reveal):
        listed = bh("requests", details=True, limit=100, **reveal)["requests"]
        ids = [each["request_id"] for each in listed if each.get("status") == 200]
        bodies = [bh.text("response-body", request_id=id, **reveal) for id in ids]
        har = Path(bh("save-har", path="all.har", **reveal)["path"]).read_text()
        return [json.dumps(listed), bh.text("console", limit=100, **reveal), har, *bodies]

    masked = everything()
    assert [text for text in [*masked, bh.logs()] if CANARY in text] == [] and "ada" in masked[-1]
    assert all(CANARY in text for text in everything(reveal=True))


@pytest.mark.parametrize(
    "text",
    [
        '{"author": "Ada",  "max_tokens": 5, "n": 1.10}',
        "a=1&page=2",
        "<p class='key'>A token of thanks</p>",
        "[" * 9999,
    ],
    ids=lambda text: text[:10],
)
def test_a_body_with_no_secret_is_left_as_it_is(text):
    assert masking.mask_body(text) == text


def test_a_har_passes_the_public_validator(bh, site, visit):
    site.add("/pic", b"\xff\x00", type="application/octet-stream")
    site.add("/hop", "", status=302, headers={"Location": "/pic", "Set-Cookie": "a=b; Path=/hop"})
    site.hang("/slow")
    visit("<p>Archive")
    fetched(bh, "/hop?a[]=1|2", "{method: 'POST', body: 'a=1'}")
    fetched(bh, "http://nowhere.invalid/")
    bh("js", "void fetch('/slow')")
    path = bh("save-har", "out/page.har")["path"]
    entries = json.loads(Path(path).read_text())["log"]["entries"]
    assert "<p>Archive" in entries[0]["response"]["content"]["text"]
    assert {entry["response"]["status"] for entry in entries} >= {0, 200, 302}
    machine.ensure_node_packages()
    check = "require('har-validator').har(JSON.parse(fs.readFileSync(process.argv[1]))).catch(e => { throw e.errors })"
    done = subprocess.run(["node", "-e", check, path], cwd=machine.ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_route_answers_or_aborts_until_it_is_removed(bh, site, visit):
    site.add("/api/user", "real", headers={"Cache-Control": "max-age=600"})
    visit("<p>App")
    assert fetched(bh, "/api/user") == "real"
    bh("route", "*/api/user", "--body", '{"n":  1.10}')
    assert fetched(bh, "/api/user") == '{"n":  1.10}'
    with_preflight = "{method: 'PUT', headers: {'X-Own': '1'}, credentials: 'include'}"
    assert fetched(bh, f"{site.other_url}/api/user", with_preflight) == '{"n":  1.10}'
    bh("route", url="/api/", abort=True, method="post")
    assert (fetched(bh, "/api/user", "{method: 'POST'}"), fetched(bh, "/api/user")) == ("failed", '{"n":  1.10}')
    assert [each.path for each in site.requests].count("/api/user") == 1
    bh.fails("invalid_argument", "unroute", "/api/other")
    assert bh("unroute", "*/api/user")["routes"] == [{"url": "/api/", "method": "POST", "abort": True, "hits": 1}]
    assert bh("unroute")["removed"] == 1 and fetched(bh, "/api/user", "{method: 'POST'}") == "real"
    bh.fails("invalid_argument", "route", "/x")
    bh.fails("invalid_argument", "route", url="/x", headers={"A": "1\r\nB: 2"})


def test_a_route_reaches_other_sites_frames_and_outlasts_a_lost_session(bh, site, visit):
    bh("route", url="/data?x=1", body={"canned": True}, status=201)
    script = "<script>fetch('/data?x=1').then(async r => document.body.append(r.status, await r.text()))</script>"
    visit(f"<iframe src={site.page(f'<body>{script}', other_site=True)}></iframe>")
    bh("wait-for-element", "text=canned")
    assert '201{"canned":true}' in bh.text("snapshot")
    tab = bh("current-tab")["target_id"]
    session = bh("wait-for-event", filter="Page.frameNavigated")["event"]["session_id"]
    bh("cdp-raw", method="Target.detachFromTarget", params={"sessionId": session})
    assert fetched(bh, "/data?x=1") == '{"canned":true}' and bh("current-tab")["target_id"] == tab
