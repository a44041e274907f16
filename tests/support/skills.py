"""What the tests of skills share."""

from pathlib import Path

import pytest

from bh import Error
from tests.support.library import PASSWORD


def search(client, url, query, *, log_in=False):
    client.goto(url)
    if log_in:
        client.fill_form({"label=User": "ada", "label=Password": PASSWORD}, submit=True)
    client.fill_input("input", query)
    client.press_key("Enter")


def failure(code, run, *args, **fields):
    with pytest.raises(Error) as caught:
        run(*args, **fields)
    assert caught.value.code == code, caught.value
    return caught.value


def on_disk(bh):
    folders = [Path(bh.env[name]) for name in ("BH_HOME", "BH_TMP_DIR")]
    return "".join(file.read_text(errors="replace") for top in folders for file in top.rglob("*") if file.is_file())
