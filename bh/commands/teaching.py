"""Giving an agent the skill and its guides, and a shell its completions."""

import hashlib
import os
from pathlib import Path
from typing import Any, Literal

import msgspec

from bh.local import Caller
from bh_client.errors import unknown
from bh_daemon import folders, shipped
from bh_daemon.ops.registry import Text, family
lazy from bh.completion import script

operation = family("Scripts")

_RECEIPT = ".installed.json"


class Receipt(msgspec.Struct):
    """The digest of each file as it was installed, by which an edited one is known."""

    format: int = 1
    files: dict[str, str] = {}


@operation(plain=True)
def guide(caller: Caller, topic: Text | None = None) -> str:
    """Print the skill that teaches an agent bh, or the guide to one topic.

    topic: Such as dialogs, iframes or install. The skill ends with the list.

    $ bh guide dialogs
    """
    pages = {"skill": shipped.FOLDER / "SKILL.md", "install": shipped.FOLDER / "install.md"} | shipped.guides()
    name = "-".join((topic or "skill").lower().replace("_", " ").split()).removesuffix(".md")
    if name not in pages:
        raise unknown("topic", name, list(pages), f"The topics are {', '.join(pages)}.")
    return pages[name].read_text("utf-8").rstrip()


@operation(changes=True)
def install_skill(caller: Caller, target: Text | None = None) -> dict[str, Any]:
    """Copy the skill and its guides to where a coding agent looks for skills.

    Run it again after an upgrade. A file that you edited is never overwritten: it is listed under `kept`.

    target: `claude`, `codex`, or a folder of skills, which gets a folder `bh`.
        Default: each of the two that is set up here, else claude.

    $ bh install-skill claude
    """
    return {"installed": [_install(folder) for folder in _skill_folders(target)]}


def _skill_folders(target: str | None) -> list[Path]:
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    codex = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    skills = {"claude": claude / "skills", "codex": Path.home() / ".agents" / "skills"}
    if target is None:
        present = [agent for agent, home in {"claude": claude, "codex": codex}.items() if home.is_dir()]
        return [skills[agent].absolute() / "bh" for agent in present or ["claude"]]
    agent = target.lower().replace(" ", "-").removesuffix("-code")
    folder = skills.get(agent, Path(os.path.expanduser(target))).absolute()
    if agent not in skills and "/" not in target and not folder.is_dir():  # more likely a mistyped agent
        raise unknown("agent", target, list(skills), f"For a new folder of that name, give ./{target}.")
    return [folder if folder.name == "bh" else folder / "bh"]


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None


def _install(folder: Path) -> dict[str, Any]:
    try:
        earlier = msgspec.json.decode((folder / _RECEIPT).read_bytes(), type=Receipt).files
    except FileNotFoundError, msgspec.DecodeError:  # then whatever differs counts as the user's
        earlier = {}
    receipt, written, kept = Receipt(), 0, []
    for source in [shipped.FOLDER / "SKILL.md", *shipped.guides().values()]:
        name = source.relative_to(shipped.FOLDER).as_posix()
        there, new = _digest(folder / name), str(_digest(source))
        if there not in (None, new, earlier.get(name)):
            kept.append(str(folder / name))
        elif there != new:
            folders.write_whole(folder / name, source.read_bytes())
            written += 1
        receipt.files[name] = new
    for guide in (folder / "interaction-skills").glob("*.md"):
        name = guide.relative_to(folder).as_posix()
        if name not in receipt.files and _digest(guide) == earlier.get(name):  # ours, and no longer shipped
            guide.unlink()
    folders.write_whole(folder / _RECEIPT, msgspec.json.encode(receipt))
    return {"path": str(folder), "written": written, "kept": kept}


@operation(plain=True)
def completion(caller: Caller, shell: Literal["bash", "zsh", "fish"]) -> str:
    """Print a script that makes a shell complete bh's commands, flags and choices.

    shell: Your shell.

    $ bh completion bash > ~/.bh-completion.bash
    """
    return script(shell)
