"""Every example in the skill, the guides, the README and docs/ runs against a real page.

A new page is covered as it is. Its examples start in a tab on the shop (tests/support/shop.py), which they call
example.com or http://localhost:8000. A page that needs more, such as a model, is named in a test file of its own
instead, which can use `run_examples`.
"""

import subprocess
from pathlib import Path

import pytest

from tests.support import shop
from tests.support.cli import PROGRAM
from tests.support.examples import run_examples, script_of

ROOT = Path(__file__).parent.parent
OTHER_TESTS = "".join(file.read_text("utf-8") for file in ROOT.glob("tests/test_*.py") if file != Path(__file__))
PAGES = [
    *(ROOT / name for name in ("README.md", "SKILL.md", "install.md")),
    *(page for page in sorted(ROOT.glob("interaction-skills/*.md")) if page.stem != "profile-sync"),  # needs the cloud
    # The reference's examples stand alone, with made-up refs and ids. test_reference.py checks their fields.
    *(page for page in sorted(ROOT.glob("docs/*.md")) if page.name not in f"{OTHER_TESTS} reference.md"),
]


@pytest.mark.parametrize("page", [str(page.relative_to(ROOT)) for page in PAGES if script_of(page)])
def test_a_pages_examples_do_what_they_say(page, reader, chrome, site):
    chrome.cdp("Storage.clearCookies")  # an earlier site's login would keep a skill from being public
    shop.stock(site)
    reader("new-tab", site.url, "--no-settle")
    host = r"(?<![\w@.])example\.com"
    addresses = {rf"https?://({host}|localhost:8000)": site.url, host: site.url.removeprefix("http://")}
    run_examples(ROOT / page, reader, addresses)


def test_the_transcript_in_the_readme_is_real(reader, site):
    shop.stock(site)
    transcript = (ROOT / "README.md").read_text("utf-8").partition("```console\n")[2].partition("```")[0]
    transcript = transcript.replace("localhost:8000", site.url.removeprefix("http://"))
    env = reader.env | {"PATH": f"{Path(PROGRAM).parent}:{reader.env['PATH']}"}
    steps = [step.partition("\n") for step in f"\n{transcript}".split("\n$ ")[1:]]
    runs = [subprocess.run(command, shell=True, env=env, capture_output=True, text=True) for command, _, _ in steps]
    printed = [(run.stdout + run.stderr).strip() for run in runs]
    assert steps and printed == [shown.strip() for _, _, shown in steps]


@pytest.mark.parametrize("line", ["bh js 1 # → 2", "bh js 1 # fails: js_error", "bh js missing", "bh js missing | cat"])
def test_an_example_that_is_wrong_is_caught(line, bh):
    (page := bh.cwd / "page.md").write_text(f"```sh\n{line}\nbh js 3\n```\n")
    with pytest.raises(AssertionError, match="FAILED"):
        run_examples(page, bh, {})
