"""The skill and its guides, how they are installed and shipped, and shell completion."""

import os
import pty
import re
import select
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from bh import connect
from bh.local import every_operation
from bh_daemon import shipped, spelling
from tests.support.cli import Bh

ROOT = Path(__file__).parent.parent
SKILL = (ROOT / "SKILL.md").read_text("utf-8")


@pytest.fixture
def user():
    with Bh() as caller:
        yield caller.having(CLAUDE_CONFIG_DIR=None, CODEX_HOME=None)


def test_the_skill_is_small_well_formed_and_lists_every_guide():
    head = re.prefixmatch(r"---\nname: bh\ndescription: (.+)\n---\n", SKILL)
    assert head and len(head[1]) <= 1024 and ": " not in head[1]  # which YAML would take for a mapping
    assert len(SKILL.encode()) < 6000
    assert re.findall(r"[\w-]+", SKILL.rpartition("TOPIC.md:")[2]) == list(shipped.guides())


def test_the_prose_names_only_commands_and_flags_that_exist():
    ops = every_operation()
    flags = {"help", *(spelling.flag(name)[2:] for op in ops.values() for name in op.fields)}
    for page in [ROOT / "SKILL.md", *shipped.guides().values(), *ROOT.glob("domains/*/*.md")]:
        quoted = "\n".join(re.findall(r"`(.+?)`", re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)))
        assert set(re.findall(r"^bh ([a-z][a-z-]+)", quoted, re.M)) <= ops.keys(), page
        assert set(re.findall(r"--(?:no-)?([a-z-]+)", quoted)) <= flags, page


def test_guide_prints_the_skill_or_a_topic(user):
    assert user.text("guide") == SKILL
    assert user.text("guide", "Shadow DOM").startswith("# Shadow DOM")
    assert "dialogs" in user.fails("invalid_argument", "guide", "dialog")["error"]
    user.fails("invalid_argument", "guide", "../README")


def test_the_skill_goes_where_each_agent_looks(user):
    def installed(*target):
        return [Path(each["path"]) for each in user("install-skill", *target)["installed"]]

    home = Path(user.env["HOME"])
    claude, codex = home / ".claude/skills/bh", home / ".agents/skills/bh"
    assert installed() == [claude]
    (home / ".codex").mkdir()
    assert installed() == [claude, codex] and installed("Codex") == [codex]
    assert installed("./skills") == [user.cwd / "skills/bh"]
    assert (codex / "SKILL.md").read_text("utf-8") == SKILL and (claude / "interaction-skills/tabs.md").exists()
    user.fails("invalid_argument", "install-skill", "cluade")


def test_an_upgrade_replaces_only_what_the_user_left_alone(tmp_path, monkeypatch):
    release, there = tmp_path / "release", tmp_path / "bh"
    shutil.copytree(ROOT / "interaction-skills", release / "interaction-skills")
    (release / "SKILL.md").write_text("old")
    monkeypatch.setattr(shipped, "FOLDER", release)
    connect().install_skill(str(there))

    (there / "interaction-skills/tabs.md").write_text("edited")
    (there / "interaction-skills/own.md").write_text("own")
    for name in ("SKILL.md", "interaction-skills/tabs.md"):
        (release / name).write_text("new")
    (release / "interaction-skills/dialogs.md").unlink()
    for written in (1, 0):
        (result,) = connect().install_skill(str(there))["installed"]
        assert (result["written"], result["kept"]) == (written, [str(there / "interaction-skills/tabs.md")])
    texts = {path.stem: path.read_text("utf-8") for path in there.rglob("*.md")}
    assert (texts["SKILL"], texts["tabs"], texts["own"]) == ("new", "edited", "own") and "dialogs" not in texts


def test_the_wheel_carries_the_skill_the_guides_and_the_notes(user, tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    installed = user.having(PYTHONPATH=str(tmp_path))
    notes = [Path(note["path"]) for note in installed("notes", "list")]
    assert len(notes) == len(list(ROOT.glob("domains/*"))) and all(note.is_relative_to(tmp_path) for note in notes)
    assert installed.text("guide") == SKILL and installed.text("guide", "install").startswith("# Set up")
    assert installed("install-skill")["installed"][0]["written"] == 1 + len(shipped.guides())
    assert (tmp_path / "bh_daemon/report.html").exists() and (tmp_path / "bh/methods.pyi").exists()


SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source completion"),
    "zsh": (["zsh", "-f", "-i"], "autoload compinit; compinit -u -D; source ./completion"),
    "fish": (["fish", "--no-config", "-i"], "source completion"),
}
COMPLETED = {
    "fill-i": "fill-input",
    "screenshot --max-": "screenshot --max-dim",
    "click e1 --no-s": "click e1 --no-settle",
    "click e1 --button ri": "click e1 --button right",
    "guide shad": "guide shadow-dom",
    "upload-file e1 repo": "upload-file e1 report.pdf",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_pressing_tab_completes_commands_flags_choices_and_files(shell, user):
    command, load = SHELLS[shell]
    (user.cwd / "completion").write_text(user.text("completion", shell))
    (user.cwd / "report.pdf").touch()
    (echo := user.cwd / "bh").write_text('#!/bin/sh\necho "<$*>"\n')
    echo.chmod(0o700)
    env = user.env | {"PATH": f"{user.cwd}{os.pathsep}{user.env['PATH']}", "TERM": "dumb"}
    keyboard, terminal = pty.openpty()
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = subprocess.Popen(["setsid", "--ctty", *command], env=env, cwd=user.cwd, **ends)

    def answer(keys):
        os.write(keyboard, keys.encode())
        shown = ""
        while not (found := re.search(r"<(.*)>\r\n", shown)):
            assert select.select([keyboard], [], [], 60)[0], shown
            shown += os.read(keyboard, 4096).decode(errors="replace")
        return found[1].rpartition("<")[2]

    try:
        answer(f"{load}; bh ready\n")
        assert {typed: answer(f"bh {typed}\t\n") for typed in COMPLETED} == COMPLETED
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)
