"""What the tests of acting share."""

from contextlib import contextmanager

import pytest

from bh import Error

BRIEF = 1  # seconds, for a call that is meant to run out

# Each trusted click, by the id of what it reached. Frames of any site tell the top page.
COUNT_CLICKS = """<script>
var clicks = [];
addEventListener("message", (event) => clicks.push(event.data));
addEventListener("click", (event) => {
  const id = event.isTrusted && event.composedPath().find((el) => el.id)?.id;
  if (id) top === window ? clicks.push(id) : top.postMessage(id, "*");
});
</script>"""


@contextmanager
def refused(code, *words):
    """The block must fail with this code, and say these words."""
    with pytest.raises(Error) as caught:
        yield caught
    assert caught.value.code == code, caught.value
    assert all(word in str(caught.value) for word in words), caught.value


def frame(site, html, style="", *, other_site=True, attributes=""):
    url = site.page(COUNT_CLICKS + html, other_site=other_site)
    return f'<iframe src="{url}" style="width: 500px; height: 300px; {style}" {attributes}></iframe>'


def shadow(html, mode="open", light=""):
    return f"<x-host><template shadowrootmode={mode}>{html}</template>{light}</x-host>"


def gap(pixels):
    return f'<div style="height: {pixels}px"></div>'
