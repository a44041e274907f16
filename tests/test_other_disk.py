"""Files reach a browser that cannot see the caller's folders, and come back from it."""

import hashlib
import os
import random
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.chrome import Chrome
from tests.support.cli import Bh
from tests.support.gateway import Gateway

BYTES = random.Random(6).randbytes(5_000_000)
UPLOADS = """
<input id=many type=file multiple><button onclick="pick()">Attach</button>
<script>
  const hex = (buffer) => [...new Uint8Array(buffer)].map((b) => b.toString(16).padStart(2, "0")).join("");
  const got = [];
  const take = (event) => got.push(...[...event.target.files].map(async (file) =>
    [file.name, file.type, hex(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()))]));
  many.onchange = take;
  const pick = () => Object.assign(document.createElement("input"), {type: "file", onchange: take}).click();
</script>"""


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    """A browser in a mount namespace, where the caller's folder and its own Downloads are not ours."""
    home, ours = tmp_path_factory.mktemp("apart"), tmp_path_factory.mktemp("ours")
    (home / "Downloads").mkdir()
    script = (
        'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && echo theirs > "$1/same.txt" && shift 2 && exec "$@"'
    )
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    with Chrome(home, "--no-sandbox", wrapper=[*unshare, "sh", "-c", script, "sh", ours, home / "Downloads"]) as chrome:
        chrome.hidden = ours
        yield chrome


@pytest.fixture(scope="module", params=["a bare loopback port", "a service"])
def far(request, apart, authority):
    with Gateway(urlsplit(apart.url).port, tls=authority.context()) as gateway:
        address = gateway.http if request.param == "a service" else apart.url
        with Bh(BU_CDP_URL=address, SSL_CERT_FILE=authority.file, BH_TAB="far") as caller:
            caller.cwd = apart.hidden
            yield caller


def test_uploads_send_their_bytes(far, site):
    files = {"photo ü.png": BYTES, "empty.txt": b"", "same.txt": b"ours!!\n", "data.csv": b"a,b\r\n"}
    for name, data in files.items():
        (far.cwd / name).write_bytes(data)
    os.utime(far.cwd / "same.txt", (1e9, 1e9))
    far("goto", site.page(UPLOADS))
    far("upload-file", selector="#many", files=["photo ü.png", "empty.txt"])
    far("upload-file", "#many", "same.txt")
    far("upload-file", "text=Attach", "./data.csv")
    far.fails("invalid_argument", "upload-file", "#many", "missing.txt")
    (far.cwd / "folder/inner").mkdir(parents=True, exist_ok=True)
    (far.cwd / "folder/inner/data.csv").write_text("a,b")
    (far.cwd / "folder/new.txt").touch()  # to the browser, a file that it lacks is just as empty and as new
    assert "cannot see this disk" in far.fails("invalid_argument", "upload-file", "#many", "folder")["error"]
    types = ["image/png", "text/plain", "text/plain", "text/csv"]
    assert far("js", "Promise.all(got)") == [
        [name, type, hashlib.sha256(data).hexdigest()] for (name, data), type in zip(files.items(), types, strict=True)
    ]


def test_a_form_in_another_sites_frame_posts_the_file(far, site):
    (far.cwd / "note.bin").write_bytes(BYTES[:70_000])
    site.add("/in", "Thanks")
    form = "<form method=post action=/in enctype=multipart/form-data><input name=f type=file><button>Send</button>"
    far("goto", site.page(f"<iframe src='{site.page(form, other_site=True)}'></iframe>"))
    far("upload-file", "input", "note.bin")
    far("click", "text=Send", wait_for="text=Thanks")
    (posted,) = [seen.body for seen in site.requests if seen.path == "/in"]
    assert b'filename="note.bin"' in posted and BYTES[:70_000] in posted


def test_downloads_arrive_here_and_are_asked_for_once(far, apart, site):
    text = "naïve,\xff\r\n".encode("latin-1")
    site.add("/big", BYTES, type="application/zip", headers={"Content-Disposition": "attachment; filename=big.zip"})
    site.add("/text", text, type="text/csv", headers={"Content-Disposition": "attachment; filename=t.csv"})
    site.add("/none", b"", type="text/csv", headers={"Content-Disposition": "attachment; filename=none.csv"})
    page = """<a href=/big>Big</a> <a href=/none>None</a> <form method=post action=/text><button>Export</button></form>
        <a id=made download=made.txt>Made</a><script>
        made.href = URL.createObjectURL(new Blob(["in the page"]))</script>"""
    far("goto", site.page(page))
    tabs = far("list-tabs")
    for name, expected in {"Big": BYTES, "Export": text, "None": b"", "Made": b"in the page"}.items():
        effects = far("click", f"text={name}")
        path = Path(effects["downloads"][0].get("path") or far("wait-for-download")["path"])
        assert path.read_bytes() == expected and path.is_relative_to(far.env["BH_TMP_DIR"])
        assert "new_tabs" not in effects
    assert [seen.path for seen in site.requests if seen.path in ("/big", "/text")] == ["/big", "/text"]
    assert Path(far("download", "text=Made", "made.txt")["path"]).read_text() == "in the page"
    far("download", "text=Big", "big.zip")
    assert (far.cwd / "big.zip").read_bytes() == BYTES
    assert far("list-tabs") == tabs
    assert list((apart.folder / "Downloads").iterdir()) == []


def test_our_own_file_at_the_browsers_path_is_left_alone(far, apart, site):
    name = f"report-{far.folder.name}.txt"
    mine = apart.folder / "Downloads" / name
    mine.write_text("my older report")
    try:
        far("goto", site.page(f"<a href='data:text/plain,fresh' download={name}>Report</a>"))
        assert Path(far("download", "text=Report")["path"]).read_text() == "fresh"
        assert mine.read_text() == "my older report"
    finally:
        mine.unlink(missing_ok=True)


def test_screenshots_and_pdfs_arrive_here(far, site):
    far("goto", site.page("<h1>Far away</h1>"))
    far("screenshot", path="shot.png")
    far("print-pdf", "page.pdf")
    assert (far.cwd / "shot.png").read_bytes().startswith(b"\x89PNG")
    assert (far.cwd / "page.pdf").read_bytes().startswith(b"%PDF")


def test_a_browser_on_this_disk_is_given_the_paths(bh, visit):
    (bh.cwd / "album").mkdir()
    (bh.cwd / "album" / "one.txt").write_text("1")
    visit("<input id=one type=file onchange='trusted = event.isTrusted'><input id=tree type=file webkitdirectory>")
    bh("upload-file", "#one", "album/one.txt")
    bh.fails("invalid_argument", "upload-file", "#one", "album")
    assert "in front" in bh.fails("not_editable", "upload-file", "#tree", "album")["error"]
    bh("switch-tab", bh("current-tab")["target_id"], activate=True)
    bh("upload-file", "#tree", "album")
    assert bh("js", "[trusted, tree.files[0].webkitRelativePath]") == [True, "album/one.txt"]
