"""The Python door."""

from scripts import stub


def test_the_stub_is_current():
    assert stub.STUB.read_text("utf-8") == stub.render(), "Run .venv/bin/python scripts/reference.py"
