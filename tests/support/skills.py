"""What the tests of skills share."""

from pathlib import Path

from tests.support.acting import refused
from tests.support.library import PASSWORD


def search(client, url, query, *, log_in=False):
    client.goto(url)
    if log_in:
        client.fill_form({"label=User": "ada", "label=Password": PASSWORD}, submit=True)
    client.fill_input("input", query)
    client.press_key("Enter")


def failure(code, run, *args, **fields):
    with refused(code) as caught:
        run(*args, **fields)
    return caught.value


def on_disk(bh):
    folders = [Path(bh.env[name]) for name in ("BH_HOME", "BH_TMP_DIR")]
    return "".join(file.read_text(errors="replace") for top in folders for file in top.rglob("*") if file.is_file())
