"""What the tests of `fetch` share."""

import json
from pathlib import Path

import pytest

from tests.support.chrome import loopback_only_program
from tests.support.cli import Bh
from tests.support.servers import no_names

PROSE = "The ferry leaves the north quay at seven, and calls at both islands when the tide allows. " * 4
SHELL = f"<div id=root></div><script>root.textContent = {PROSE!r}</script>"
BOTH_PATHS = pytest.mark.parametrize("render", ["none", "always"])


def offline_caller(folder, **variables):
    """Its daemon resolves no name, nor does a browser that it launches."""
    return Bh(**no_names(folder), **{"BH_CHROME_PATH": loopback_only_program(folder)} | variables)


def lines_of(done):
    """A list's lines, by index."""
    return sorted(map(json.loads, done.stdout.splitlines()), key=lambda line: line["index"])


def artifact(result, name):
    return Path(result[f"{name}_file"]).read_text("utf-8")


def seen(site, path):
    """The headers of each request for a path, with names in lower case."""
    return [
        {name.lower(): value for name, value in each.headers.items()} for each in site.requests if each.path == path
    ]


def drip(site, type="text/html"):
    def handler(request):
        request.send_response(200)
        request.send_header("Content-Type", type)
        request.end_headers()
        request.wfile.write(f"<p>{PROSE * 5}".encode())
        while not site.closing.wait(0.05):
            request.wfile.write(b"more ")

    return site.route("/drip", handler)
