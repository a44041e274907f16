"""The registry describes every command in full, and the docs keep up with it."""

import re
import shlex
from pathlib import Path

import pytest

from bh.local import every_operation
from bh_daemon.ops import argv
from scripts import reference

ROOT = Path(__file__).parent.parent
OPERATIONS = every_operation()


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.render(), "Run .venv/bin/python scripts/reference.py"
    assert "inf s" not in reference.render()


@pytest.mark.parametrize("command", sorted(OPERATIONS))
def test_a_command_has_a_summary_a_meaning_for_each_field_and_a_valid_example(command):
    op = OPERATIONS[command]
    assert op.doc.summary.endswith(".")
    assert [name for name, meaning in op.doc.meanings.items() if not meaning] == []
    examples = [shlex.split(example, comments=True) for example in op.doc.examples]
    assert any(command in words for words in examples)
    for words in examples:
        if words[:2] == ["bh", command] and not any(re.prefixmatch("[<>|&]", word) for word in words):
            op.validate(argv.parse(op, words[2:]), Path.cwd)


def test_the_readme_lists_every_page_and_links_lead_somewhere():
    pages = sorted(ROOT.glob("docs/*.md"))
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme] == []
    for page in [*pages, ROOT / "README.md", ROOT / "install.md", ROOT / "CHANGELOG.md"]:
        prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.S)
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
