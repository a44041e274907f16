"""Uploads give the page the right bytes. A download is whole, safely named, and leaves the page where it was."""

import os
from pathlib import Path

import pytest

from tests.support.acting import frame, refused
from tests.support.chrome import wait_until

BYTES = bytes(range(256)) * 40
POST = """<script>async function post(input) {
  for (const file of input.files) await fetch("/got?" + file.name, {method: "POST", body: file}) }</script>"""
INPUT = "<input id=f type=file multiple onchange=post(this)"
UPLOADS = {
    "an input": (f"{INPUT}>", "#f"),
    "a hidden input": (f"{INPUT} hidden>", "#f"),
    "its label": (f"<label>Attach {INPUT} hidden></label>", "text=Attach"),
    "a button": (f"{INPUT} hidden><button onclick=f.click()>Attach</button>", "text=Attach"),
    "a button that makes an input": (
        """<button onclick="const f = Object.assign(document.createElement('input'), {type: 'file', multiple: true});
        f.onchange = () => post(f); setTimeout(() => f.click(), 100)">Attach</button>""",
        "text=Attach",
    ),
}


def received(site):
    return {each.path.partition("?")[2]: each.body for each in site.requests if each.path.startswith("/got")}


@pytest.mark.parametrize("framed", [False, True])
@pytest.mark.parametrize(("html", "selector"), UPLOADS.values(), ids=UPLOADS)
def test_the_right_bytes_arrive_through(bh, show, site, html, selector, framed):
    show(frame(site, POST + html) if framed else POST + html)
    (bh.cwd / "real.txt").write_bytes(BYTES)
    (bh.cwd / "é.bin").touch()
    assert bh("upload-file", selector, "./real.txt", "é.bin")["files"] == ["real.txt", "é.bin"]
    wait_until(lambda: received(site) == {"real.txt": BYTES, "%C3%A9.bin": b""})


def test_an_upload_that_cannot_be_made_gives_the_page_nothing(client, show, site):
    show(f"""{POST}{INPUT} hidden><input id=one type=file hidden onchange=post(this)><input id=off type=file disabled>
        <button id=go>Go</button><button id=pick onclick=f.click()>Pick</button>""")
    Path("real.txt").write_text("real")
    os.mkfifo("pipe")
    for code, selector, files in [
        ("invalid_argument", "#f", ["real.txt", "./missing.txt"]),
        ("invalid_argument", "#f", ["pipe"]),
        ("invalid_argument", "#f", ["."]),
        ("invalid_argument", "#one", ["real.txt"] * 2),
        ("ambiguous_target", "[hidden]", ["real.txt"]),
        ("element_disabled", "#off", ["real.txt"]),
        ("not_editable", "#go", ["real.txt"]),
    ]:
        with refused(code):
            client.upload_file(selector, files, timeout=2)
    assert "upload-file" in client.click("#pick")["note"]
    assert received(site) == {} and client.js("f.files.length + one.files.length") == 0


BLOB = "self.URL.createObjectURL(new Blob([Uint8Array.from({length: 10240}, (_, n) => n)], {type: 'text/plain'}))"
DOWNLOADS = {
    "an attachment": ("<a id=go href=/file>Get</a>", "r é.csv"),
    "a redirect": ("<a id=go href=/moved>Get</a>", "r é.csv"),
    "a download attribute": ("<a id=go href=/inline.txt download=named.txt>Get</a>", "named.txt"),
    "a file that would show": ("<a id=go href=/inline.txt>Get</a>", "inline.txt"),
    "a link to a new tab": ("<a id=go href=/inline.txt target=_blank>Get</a>", "inline.txt"),
    "a new tab, under a strict policy": (
        """<meta http-equiv=content-security-policy content="connect-src 'none'">
        <a id=go href=/inline.txt target=_blank>Get</a>""",
        "inline.txt",
    ),
    "a window that shows it": ("""<button id=go onclick="window.open('/inline.txt')">Get</button>""", "inline.txt"),
    "a window that saves it": ("""<button id=go onclick="window.open('/file')">Get</button>""", "r é.csv"),
    "a form": ("<form method=post action=/file><button id=go>Get</button></form>", "r é.csv"),
    "a form for a new tab": ("<form method=post action=/once target=_blank><button id=go>Get</button></form>", "once"),
    "a blob": (f"<a id=go download=made.txt>Get</a><script>go.href = {BLOB}</script>", "made.txt"),
    "a blob that would show": (f"<a id=go>Get</a><script>go.href = {BLOB}</script>", None),
    "a blob in a window": (f"""<button id=go onclick="window.open({BLOB})">Get</button>""", None),
    "a hidden frame, after an advert": (
        """<iframe id=ad></iframe><iframe id=sink hidden></iframe>
        <button id=go onclick="ad.onload = () => sink.src = '/file'; ad.src = '/advert'">Get</button>""",
        "r é.csv",
    ),
}


@pytest.fixture
def files(site):
    attached = {"Content-Disposition": "attachment; filename*=UTF-8''r%20%C3%A9.csv"}
    site.add("/file", BYTES, type="text/csv", headers=attached)
    site.add("/inline.txt", BYTES, type="text/plain; charset=windows-1252")
    site.add("/moved", "", status=302, headers={"Location": "/file"})
    site.route("/once", lambda request: request.reply(BYTES if request.command == "POST" else "Form", "text/plain"))
    site.add("/advert", "Buy")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(("html", "name"), DOWNLOADS.values(), ids=DOWNLOADS)
def test_download_saves_and_stays(client, show, site, chrome, html, name):
    show(html)
    tabs, page = chrome.pages().keys(), client.js("location.href")
    result = client.download("#go", ".")
    path = Path(result["path"])
    assert path.read_bytes() == BYTES and list(Path.cwd().iterdir()) == [path] and name in (None, path.name)
    assert client.js("location.href") == page and not result["navigated"]
    assert [request.path for request in site.requests].count("/file") <= 1
    wait_until(lambda: chrome.pages().keys() == tabs)


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("target", ["_self", "_top"])
def test_download_from_another_sites_frame(client, show, site, target):
    show(frame(site, f"<a id=go href=/inline.txt target={target}>Get</a>"))
    assert Path(client.download("#go", "deep/copy.txt")["path"]) == Path("deep/copy.txt").absolute()
    assert Path("deep/copy.txt").read_bytes() == BYTES and '"Get"' in client.snapshot()


@pytest.mark.usefixtures("files")
def test_a_download_is_seen_after_a_rendered_fetch_and_keeps_its_name_beside_an_earlier_one(client, show, site):
    client.fetch(site.page("Elsewhere"), render="always")
    show("<a id=go href=/file>Get</a>")
    (earlier,) = client.click("#go")["downloads"]
    assert Path(earlier["path"]).read_bytes() == BYTES
    assert Path(client.download("#go", ".")["path"]) == Path("r é.csv").absolute()


def cut_short(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 99999\r\n\r\n" + b"x" * 5000)
    request.close_connection = True


@pytest.mark.parametrize(
    ("attributes", "code"),
    [
        ("href=/missing", "http_error"),
        ("href=/missing target=_blank", "http_error"),
        ("href=/missing download", "http_error"),
        ("href=/empty", "download_failed"),
        ("href=/cut", "download_failed"),
        ("href=/cut download", "download_failed"),
        ("href=# target=_blank onclick='return false'", "download_failed"),
    ],
)
def test_a_file_that_is_not_whole_is_an_error(client, show, site, attributes, code):
    site.route("/cut", cut_short)
    site.add("/empty", "", status=204)
    show(f"<a id=go {attributes}>Get</a>")
    Path("kept.txt").write_text("mine")
    with refused(code):
        client.download("#go", "kept.txt", timeout=2 if "#" in attributes else 30)
    assert Path("kept.txt").read_text() == "mine" and client.js("go.id") == "go"


@pytest.mark.parametrize("command", ["click", "download"])
def test_a_sites_name_cannot_leave_the_folder_or_replace_a_file(bh, show, site, command):
    site.add("/file", BYTES, headers={"Content-Disposition": 'attachment; filename="../../.evil.txt"'})
    show("<a id=go href=/file>Get</a>")
    results = [bh(command, "#go") for _ in range(2)]
    first, second = (Path(result.get("path") or result["downloads"][0]["path"]) for result in results)
    assert first != second and first.read_bytes() == second.read_bytes() == BYTES
    assert first.parent == Path(bh.env["BH_TMP_DIR"], "downloads") and not first.name.startswith(".")


@pytest.mark.usefixtures("files")
def test_the_users_own_download_goes_where_it_always_did(client, show, site, chrome):
    show("<a id=go href=/file>Get</a>")
    (ours,) = client.click("#go")["downloads"]
    assert ours["state"] == "completed" and ours["name"] == "r é.csv" and Path(ours["path"]).read_bytes() == BYTES
    theirs = chrome.open(site.page("<a id=go href=/inline.txt download=theirs.txt>Get</a>"))
    chrome.js(theirs, "go.click()")
    usual = chrome.folder / "Downloads"
    wait_until((usual / "theirs.txt").exists)
    assert "downloads" not in client.hover("#go") and (usual / "theirs.txt").read_bytes() == BYTES
    assert not (usual / "r é.csv").exists()
