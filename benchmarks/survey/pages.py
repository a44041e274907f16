"""Three pages that no test uses and that nothing was tuned to, and the controls that are added to each."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scripts import machine
from tests.support import apps

from ..harness import install
from ..seeing import LARGE_PAGES

APPLICATION, APPLICATION_VERSION = "sqlite-web", "0.8.2"
NAMES = ("tiny", "application", "huge")

# The same controls at the top of every page, so that a job means the same on each.
ADD_KIT = f"""(() => {{
    document.getElementById('kit')?.remove();
    document.body.insertAdjacentHTML('afterbegin', {json.dumps(Path(__file__).with_name("kit.html").read_text())});
    window.kit = {{seen: [], $: (name) => document.getElementById(`kit-${{name}}`), saw(what) {{
        kit.seen.push(what);
        if (what == 'click' || what == 'input') kit.$('said').textContent = `Heard ${{what}} ${{++kit.count}}`;
    }}, count: 0}};
    scrollTo(0, 0);
    return true;
}})()"""


@dataclass(frozen=True)
class Page:
    name: str
    url: str
    asset: str  # a small file of the same origin
    last_words: str


def _huge(growth: float) -> str:
    """Python's library reference, chapter after chapter, to `growth` times the largest page measured elsewhere."""
    wanted = growth * max((machine.PYTHON_DOCS / page).stat().st_size for page in LARGE_PAGES)
    parts = []
    for file in sorted(machine.PYTHON_DOCS.glob("library/*.html")):
        (body,) = re.findall(r"<body>(.*)</body>", file.read_text("utf-8"), re.S)
        parts.append(re.sub(r"<script.*?</script>|<form.*?</form>|<(?:img|input)[^>]*>", "", body, flags=re.S))
        if (wanted := wanted - len(parts[-1].encode())) <= 0:
            return "".join(parts)
    raise RuntimeError("python3-doc has too few pages.")


@contextmanager
def served(growth: float) -> Iterator[dict[str, Page]]:
    machine.ensure_system_packages("python3-doc")
    program = install.from_pypi(APPLICATION, APPLICATION_VERSION) / "sqlite_web"
    with tempfile.TemporaryDirectory() as name, apps.static_files(Path(name)) as site, apps.sqlite_web(program) as app:
        Path(name, "small.txt").write_text("Quokka")
        pages = [Page("application", f"{app.url}orders/content/", f"{app.url}static/css/sqlbrowse.css", "customer")]
        for page, body in (("tiny", "<h1>A tiny page</h1>"), ("huge", _huge(growth))):
            # Drawn once it is all there: laying it out again and again as it arrives would take most of the run.
            head = f"<meta charset=utf-8><title>{page}</title><link rel=expect href=#very-end blocking=render>"
            html = f"<!doctype html>{head}<body>{body}<p id=very-end>The very end</p>"
            Path(name, f"{page}.html").write_text(html, "utf-8")
            pages.append(Page(page, f"{site.url}{page}.html", f"{site.url}small.txt", "The very end"))
        yield {page.name: page for page in pages}
