"""`http-get`, and `fetch` where plain HTTP is enough, or where both paths must agree."""

import base64
import gzip
import json
import os
import pty
import signal
import subprocess
import threading
import time
import zlib
from compression import zstd
from pathlib import Path

import brotli
import pytest

from bh_daemon import folders
from bh_daemon.fetch import pruning
from tests.support import servers
from tests.support.chrome import wait_until
from tests.support.cli import PROGRAM
from tests.support.fetching import BOTH_PATHS, PROSE, SHELL, artifact, drip, lines_of, offline_caller, seen
from tests.support.site import Site


def test_a_static_page_needs_no_browser(site, tmp_path):
    url = site.page(f"<title>Ferries</title><h1>Times</h1><p>{PROSE}</p><script>1</script>")
    with offline_caller(tmp_path, BU_CDP_URL=site.url) as bh:
        result = bh("fetch", url, "--want", "content,text", "--want", "body", "--out", "got")
        assert bh("http-get", url) == artifact(result, "body")
        assert result["content"] == artifact(result, "content") == f"# Times\n\n{PROSE.strip()}"
        assert artifact(result, "text").split() == ["Times", *PROSE.split()]
        assert {file.stat().st_mode & 0o777 for file in (bh.cwd / "got").iterdir()} == {0o600}
    assert [each.path for each in site.requests] == ["/page1"] * 2  # nothing asked it for a browser
    assert (result["request_url"], result["final_url"], result["status"]) == (url, url, 200)
    trace = result["trace"]
    assert (trace["render_mode"], trace["render_used"], trace["main_request_observed"]) == ("auto", False, True)
    assert (trace["http_version"], f"http://{trace['remote_addr']}") == ("HTTP/1.1", site.url)
    assert "escalation_reason" not in trace and trace["duration_ms"] >= trace["phase_ms"]["http"] > 0


@pytest.mark.parametrize(
    ("body", "type"),
    [
        ("<p>Short.", "text/html"),
        ('<p>Short.<script type="application/ld+json">{}</script>', "text/html"),
        (f"<title>Just a moment in history</title><p>Verify you are human, it said. {PROSE * 4}", "text/html"),
        ('{"html": "<script>1</script><meta charset=gbk>é"}', "application/json"),
        ("*not* <b>markup</b>", "text/plain"),
    ],
)
def test_what_is_whole_stays_on_http(fetcher, site, body, type):
    result = fetcher("fetch", site.add("/", body, type=type))
    assert not result["trace"]["render_used"] and result["warnings"] == []
    assert result["content"] == body or type == "text/html"


def test_long_content_is_cut_inline_and_whole_in_its_file(fetcher, site):
    result = fetcher("fetch", site.add("/", "😀" * 50_000, type="text/plain; charset=utf-8"))
    assert (result["content"], result["truncated"], artifact(result, "content")) == ("😀" * 5000, True, "😀" * 50_000)


def test_an_error_status_fails_http_get_and_is_a_result_of_fetch(fetcher, site):
    for status, retryable in ((403, False), (404, False), (503, True)):
        url = site.add(f"/{status}", "<p>No.", status=status)
        error = fetcher.fails("http_error", "http-get", url)
        assert (error["status"], error["retryable"]) == (status, retryable)
        result = fetcher("fetch", url, render="none")
        assert (result["status"], result["content"]) == (status, "No.")


def test_each_charset_reads_the_same_on_both_paths(fetcher, site):
    texts = {"windows-1252": "café – “prix” €5", "gbk": "中文网页，测试", "shift_jis": "日本語のページ"}
    pages = []
    for charset, text in texts.items():
        wrong = "<meta charset=koi8-r>"
        pages += [
            (text, f"{wrong}<p>{text}".encode(charset), f"text/html; charset={charset.upper()}"),
            (text, f"<meta charset={charset}><p>{text}".encode(charset), "text/html; charset=none-such"),
            (
                text,
                f"\ufeff{wrong}<p>{text}".encode("utf-16-le" if "g" in charset else "utf-8"),
                "text/html; charset=gbk",
            ),
            (text, text.encode(charset), f'text/plain; charset="{charset}"'),
        ]
    pages.append(("€5", "<p>€5".encode("windows-1252"), "text/html; charset=iso-8859-1"))
    urls = [site.add(f"/{n}", body, type=type) for n, (_, body, type) in enumerate(pages)]
    for render in ("none", "always"):
        lines = lines_of(fetcher.run("fetch", urls=urls, render=render))
        assert [line.get("content") for line in lines] == [text for text, _, _ in pages]
    assert fetcher("http-get", urls[5]) == f"<meta charset=gbk><p>{texts['gbk']}"


@pytest.mark.parametrize(
    ("name", "pack"),
    [("gzip", gzip.compress), ("zstd", zstd.compress), ("br", lambda data: brotli.compress(data, quality=1))],
)
def test_a_packed_body_is_unpacked_up_to_the_limit(fetcher, site, name, pack):
    packed = {"headers": {"Content-Encoding": name}, "type": "text/plain"}
    assert fetcher("http-get", site.add("/small", pack(PROSE.encode()), **packed)) == PROSE
    bomb = site.add("/bomb", pack(b"0" * (80 << 20)), **packed)
    fetcher.fails("too_large", "fetch", bomb)
    fetcher.fails("too_large", "http-get", bomb)
    fetcher.fails("target_unreachable", "http-get", site.add("/damaged", b"\xff" * 99, **packed))


def test_a_packed_body_that_lacks_its_end_is_no_result(fetcher, site):
    text = " ".join(map(str, range(20_000)))
    packs = {"gzip": gzip.compress, "deflate": zlib.compress, "br": lambda data: brotli.compress(data, quality=1)}
    packs |= {"zstd": zstd.compress, "br, gzip": lambda data: gzip.compress(packs["br"](data))}
    for name, pack in packs.items():
        data, packed = pack(text.encode()), {"headers": {"Content-Encoding": name}}
        assert fetcher("http-get", site.add("/whole", data, **packed)) == text
        assert fetcher("http-get", site.add("/empty", b"", **packed)) == ""
        half = site.add("/half", data[: len(data) // 2], **packed)
        for command in ("http-get", "fetch"):
            assert "cut short" in fetcher.fails("target_unreachable", command, half)["error"]
    fetcher.fails("target_unreachable", "fetch", site.add("/", data[:-99], type="image/png", **packed), out="half")
    assert not list((fetcher.cwd / "half").iterdir())


@BOTH_PATHS
def test_max_bytes_and_the_deadline_end_a_body(fetcher, site, render):
    fetcher.fails("too_large", "fetch", site.page(PROSE * 20), max_bytes=1000, render=render)
    error = fetcher.fails("navigation_timeout", "fetch", drip(site), timeout=2, render=render)
    assert error["retryable"] and error["trace"]["phase_ms"]


@BOTH_PATHS
def test_a_body_that_is_cut_short_is_no_result(fetcher, site, render):
    def cut(request):
        request.reply(f"<p>{PROSE * 5}", headers={"Content-Length": 99_999})
        request.close_connection = True

    fetcher.fails("target_unreachable", "fetch", site.route("/", cut), render=render)


@pytest.mark.parametrize("render", ["auto", "always"])
def test_a_file_is_saved_whole_and_only_in_our_folder(fetcher, site, chrome, render):
    data, named = bytes(range(256)) * 4000, {"Content-Disposition": 'attachment; filename="../../r.zip"'}
    url = site.add("/get", data, type="application/octet-stream", headers=named)
    result = fetcher("fetch", url, render=render, out="got")
    assert list((fetcher.cwd / "got").iterdir()) == [file := Path(result["body_file"])]
    assert (file.read_bytes(), file.suffix, "content" in result) == (data, ".zip", False)
    assert not list(chrome.folder.glob("Downloads/*r.zip*"))
    fetcher.fails("too_large", "fetch", drip(site, "video/mp4"), render=render, max_bytes=1830, out="cut")
    assert not list((fetcher.cwd / "cut").iterdir())


@BOTH_PATHS
def test_a_failed_connection_is_classed_alike_on_both_paths(fetcher, authority, render):
    with servers.refusing() as closed, servers.http2(authority.context()) as (untrusted, _):
        urls = ["http://no-such-host.test/", untrusted, closed]
        lines = lines_of(fetcher.run("fetch", urls=urls, render=render))
    assert [line["code"] for line in lines] == ["dns_resolution_failed", "tls_error", "target_unreachable"]


def test_http2_is_spoken_over_one_pooled_connection(fetcher, authority):
    bh = fetcher.having(SSL_CERT_FILE=authority.file)
    with servers.http2(authority.context()) as (url, connections):
        assert bh("http-get", f"{url}/first") == "/first"
        lines = lines_of(bh.run("fetch", urls=[f"{url}/{n}" for n in range(40)]))
        assert [(line["content"], line["trace"]["http_version"]) for line in lines] == [
            (f"/{n}", "HTTP/2") for n in range(40)
        ]
        assert len(connections) == 1


def test_connections_outlive_a_call(fetcher, site):
    url = site.route("/", lambda request: request.reply(str(request.client_address), "text/plain"))
    assert fetcher("http-get", url) == fetcher("fetch", url)["content"]


@BOTH_PATHS
def test_headers_and_cookies_keep_to_their_own_origin(fetcher, site, render):
    other_port = Site()
    try:
        parts = f"<img src={site.other_url}/third><img src={other_port.url}/third><img src={site.url}/own>"
        site.add("/start", "", status=302, headers={"Location": "/next", "Set-Cookie": "earned=1"})
        site.add("/next", "", status=307, headers={"Location": f"{other_port.url}/away"})
        other_port.add("/away", "", status=302, headers={"Location": f"{site.other_url}/further"})
        site.add("/further", "", status=302, headers={"Location": f"{site.url}/end"})
        site.add("/end", f"<p>Done{parts}")
        flags = [
            "--header",
            "X-Key: k:1",
            "--header",
            "Authorization: Bearer t",
            "--cookie",
            "a=b=c",
            "--cookie",
            "d=e",
        ]
        result = fetcher("fetch", f"{site.url}/start", *flags, "--user-agent", "Ferry/1", "--render", render)
    finally:
        other_port.close()
    assert (result["final_url"], result["content"][:4]) == (f"{site.url}/end", "Done")
    for path in ("/start", "/next", "/end", *(["/own"] if render == "always" else [])):
        (sent,) = seen(site, path)
        assert (sent["x-key"], sent["authorization"], sent["user-agent"]) == ("k:1", "Bearer t", "Ferry/1")
        assert set(sent["cookie"].split("; ")) == {"a=b=c", "d=e"} | ({"earned=1"} if path != "/start" else set())
    strangers = seen(other_port, "/away") + seen(site, "/further") + seen(site, "/third") + seen(other_port, "/third")
    assert len(strangers) == (4 if render == "always" else 2)
    for sent in strangers:
        assert not {"x-key", "authorization"} & set(sent) and sent.get("cookie") in (None, "earned=1")
        assert sent["user-agent"] == "Ferry/1"

    fetcher("fetch", site.add("/later", "<p>Later"), render=render)
    assert not {"cookie", "x-key"} & set(seen(site, "/later")[0])


@BOTH_PATHS
def test_a_login_in_the_url_is_sent_and_not_shown(fetcher, site, render):
    url = site.add("/", "<p><a href=/a?token=canary>In</a>").replace("//", "//ada:canary@") + "?token=canary"
    assert "canary" not in fetcher.text("fetch", url, render=render)
    assert seen(site, "/?token=canary")[0]["authorization"] == f"Basic {base64.b64encode(b'ada:canary').decode()}"
    assert "/a?token=canary" in fetcher("fetch", url, render=render, reveal=True)["content"]


@BOTH_PATHS
def test_a_redirect_that_leads_nowhere_fails(fetcher, site, render):
    (secret := fetcher.cwd / "secret.txt").write_text("canary")
    for location in ("/loop", secret.as_uri()):
        url = site.add("/loop", "", status=302, headers={"Location": location})
        fetcher.fails("target_unreachable", "fetch", url, render=render)


def test_a_post_is_sent_once_whatever_comes_of_it(fetcher, site):
    site.add("/refuses", SHELL, status=500)
    site.route("/drops", lambda request: setattr(request, "close_connection", True))
    site.add("/moves", "", status=303, headers={"Location": site.page(SHELL)})
    assert fetcher("fetch", f"{site.url}/refuses", "--form", "q=a&b é")["status"] == 500
    assert not fetcher.fails("target_unreachable", "fetch", f"{site.url}/drops", method="put", data={"n": 1})[
        "retryable"
    ]
    assert not fetcher("fetch", f"{site.url}/moves", "--data", "x=1")["trace"]["render_used"]
    assert [(each.method, each.body, each.headers.get("content-type")) for each in site.requests] == [
        ("POST", b"q=a%26b+%C3%A9", "application/x-www-form-urlencoded"),
        ("PUT", b'{"n":1}', "application/json"),
        ("POST", b"x=1", "application/x-www-form-urlencoded"),
        ("GET", b"", None),
    ]
    site.requests.clear()
    result = fetcher("fetch", f"{site.url}/refuses", data="x=2", render="always")
    assert (result["status"], result["content"]) == (500, PROSE.strip())
    assert [each.method for each in site.requests if each.path == "/refuses"] == ["POST"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--header", "Cookie: a=1", "--cookie", "b=2"],
        ["--header", "Cookie: a=1", "--header", "Cookie: b=2"],
        ["--header", "Cookie: a=1", "--header", "cookie: b=2"],
        ["--header", "X-A: 1\r\nX-B: 2"],
        ["--cookie", "a=1; b=2"],
        ["--method", "GET /x"],
        ["--data", "a", "--form", "b=c"],
        ["--data", "a", "--want", "screenshot"],
        ["--render", "none", "--want", "screenshot"],
        ["--render", "none", "--wait", "idle"],
        ["--want", "picture"],
        ["--wait", "soon"],
        ["--input", "urls.txt"],
    ],
    ids=" ".join,
)
def test_a_request_that_makes_no_sense_is_not_sent(fetcher, site, flags):
    fetcher.fails("invalid_argument", "fetch", site.url, *flags)
    assert site.requests == []


def test_only_http_and_https_are_fetched(fetcher):
    (file := fetcher.cwd / "page.html").write_text("<p>Private")
    for url in (file.as_uri(), "data:text/html,x", "about:blank", "http://"):
        fetcher.fails("invalid_argument", "http-get", url)
        fetcher.fails("invalid_argument", "fetch", url, render="always")


@BOTH_PATHS
def test_the_callers_proxy_variables_apply(fetcher, site, render):
    def proxy(request):
        if request.headers["Proxy-Authorization"] == f"Basic {base64.b64encode(b'ada:p@ss').decode()}":
            request.reply(f"<p>Proxied {request.path}")
        else:
            request.reply("", status=407, headers={"Proxy-Authenticate": 'Basic realm="proxy"'})

    site.fallback = proxy
    bh = fetcher.having(http_proxy=site.url.replace("//", "//ada:p%40ss@"), no_proxy="localhost")
    direct = site.add("/direct", "<p>Direct")
    urls = ["http://far.test/a", direct, direct.replace(site.url, site.other_url)]
    lines = lines_of(bh.run("fetch", urls=urls, render=render))
    assert [line.get("content") for line in lines] == [f"Proxied {urls[0]}", f"Proxied {direct}", "Direct"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_as_people_save_it_works_and_a_bad_url_costs_its_own_line(fetcher, site, encoding):
    one, two = (site.add(f"/{name}", name, type="text/plain") for name in ("one", "two"))
    text = f"{one}\n\n  {two.removeprefix('http://')}\t\n# a note\nnot a url\n{site.hang('/slow')}\nHTTP{one[4:]} "
    (fetcher.cwd / "urls.txt").write_text(text, encoding, newline="\r\n")
    done = fetcher.run("fetch", "--input", "urls.txt", "--url-timeout", 2, "--concurrency", 1)
    assert (done.returncode, done.stderr) == (1, "")
    outcomes = [line.get("content") or line["code"] for line in lines_of(done)]
    assert outcomes == ["one", "two", "invalid_argument", "navigation_timeout", "one"]


def test_a_long_list_and_a_large_page_read_as_any_other_even_after_their_workers_end(fetcher, site):
    site.fallback = lambda request: request.reply(f"<h1>{request.path} é</h1>" + f"<p>{PROSE}" * 60)
    urls = [f"{site.url}/{n}" for n in range(40)]
    body = "".join([f"\n\n{PROSE.strip()}"] * 60)
    lines = lines_of(fetcher.run("fetch", urls=urls))
    assert [artifact(line, "content") for line in lines] == [f"# /{n} é{body}" for n in range(40)]
    workers = [
        pid for file in Path(f"/proc/{fetcher.pid()}/task").glob("*/children") for pid in file.read_text().split()
    ]
    assert workers
    for pid in workers:
        os.kill(int(pid), signal.SIGKILL)
    assert artifact(fetcher("fetch", site.page(f"<p>{PROSE}" * 7000)), "content").count("ferry") == 28_000


def test_lines_come_as_they_finish_and_the_deadline_gives_the_rest_theirs(fetcher, site):
    with fetcher.start("fetch", site.hang("/slow"), site.page("<p>Quick"), "--timeout", "2") as call:
        assert json.loads(call.stdout.readline())["index"] == 1
        assert fetcher("http-get", site.add("/other", "meanwhile")) == "meanwhile"
        assert json.loads(call.stdout.readline())["code"] == "navigation_timeout"
        assert call.wait() == 1


@pytest.mark.parametrize("cap", ["concurrency", "per_host"])
def test_no_more_than_the_cap_are_fetched_at_once(fetcher, site, cap):
    together, inside, most = threading.Barrier(3), set(), []

    def handler(request):
        inside.add(request.path)
        together.wait(20)
        time.sleep(0.02)
        most.append(len(inside))
        inside.remove(request.path)
        request.reply("ok")

    site.fallback = handler
    assert fetcher.run("fetch", urls=[f"{site.url}/{n}" for n in range(12)], **{cap: 3}).returncode == 0
    assert max(most) == 3


def test_a_terminal_gets_a_progress_bar(fetcher, site):
    ours, theirs = pty.openpty()
    command = [PROGRAM, "fetch", site.page("<p>A"), site.hang("/slow")]
    with subprocess.Popen(command, env=fetcher.env, stdout=subprocess.DEVNULL, stderr=theirs) as call:
        wait_until(lambda: b"] 1/2" in os.read(ours, 1000))
        call.terminate()
    os.close(ours)
    os.close(theirs)


def test_only_our_own_old_artifacts_are_pruned(fetcher, site, tmp_path):
    caller, url = fetcher.having(BH_TMP_DIR=str(tmp_path / "cache")), site.page(f"<p>{PROSE}")
    folder, out = tmp_path / "cache" / "fetched", tmp_path / "out"
    month_ago = time.time() - 31 * 86_400

    def plant(where, ending, *, made=month_ago, changed=month_ago):
        path = where / f"{folders.stamp(made)}-0123abcd{ending}"
        where.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (changed, changed))
        return path

    old = [plant(folder, "-content.md"), plant(folder, "-7-body.html")]
    kept = [plant(folder, "-notes.md"), plant(folder, "-body.html.bak"), plant(out, "-content.md")]
    kept += [plant(folder, "-text.txt", changed=time.time()), plant(folder, "-text.txt", made=month_ago + 2 * 86_400)]
    caller("fetch", url, "--out", out)
    fresh = Path(caller("fetch", url)["content_file"])
    wait_until(lambda: not any(path.exists() for path in old))
    assert fresh.parent == folder and all(path.exists() for path in [fresh, *kept])
    assert pruning._OURS.fullmatch(fresh.name)
