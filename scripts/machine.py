"""Brings a machine that has only Python up to what the demo, the tests and the benchmarks need.

Standard library only. Each step does nothing when its result is already there.
"""

import hashlib
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
NODE_MODULES = ROOT / "node_modules"
PYTHON_DOCS = Path("/usr/share/doc/python3/html")

# Debian package -> the program, or the absolute path, that shows it is there.
DEBIAN_PACKAGES = {
    "curl": "curl",
    "chromium": "chromium",
    "fish": "fish",
    "fonts-noto-color-emoji": "/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf",
    "git": "git",
    "jq": "jq",
    "openbox": "openbox",
    "python3-doc": str(PYTHON_DOCS / "index.html"),
    "xdotool": "xdotool",
    "xvfb": "Xvfb",
    "zsh": "zsh",
}


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def run(*command: "str | Path", cwd: Path = ROOT) -> None:
    """Runs a set-up step, and ends the program if it fails. Stdout is left to the caller's results."""
    words = [str(word) for word in command]
    if subprocess.run(words, cwd=cwd, stdout=sys.stderr).returncode:
        sys.exit(f"Set-up stopped, because this failed: {' '.join(words)}")


def apt_install(*packages: str) -> None:
    names = " ".join(packages)
    if not shutil.which("apt-get"):
        sys.exit(
            f"Missing here: {names} (as Debian names them). This script installs system packages only "
            "with apt-get. Install them with your system's package manager, then run it again."
        )
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if sudo and not shutil.which("sudo"):
        sys.exit(f"Missing here: {names}. Run `apt-get install {names}` as root, then run this again.")
    say(f"Installing Debian's {names}" + (", with sudo" if sudo else ""))
    apt_get = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    # One broken third-party source fails the update, and need not stop the install.
    subprocess.run([*apt_get, "update"], stdout=sys.stderr)
    run(*apt_get, "install", "--yes", "--no-install-recommends", *packages)


def ensure_system_packages(*packages: str) -> None:
    def is_present(sign: str) -> bool:
        return Path(sign).exists() if os.path.isabs(sign) else bool(shutil.which(sign))

    if missing := [package for package in packages if not is_present(DEBIAN_PACKAGES[package])]:
        apt_install(*missing)


def digest(*files: Path) -> str:
    """A short name for the present contents of these files."""
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()[:16]


def once(stamp: Path, inputs: str, work: Callable[[], None]) -> None:
    """Does the work unless `stamp` says it was done for these inputs. Parallel callers wait their turn."""
    import fcntl  # here, so that Windows gets as far as being told to use WSL

    stamp.parent.mkdir(parents=True, exist_ok=True)
    with stamp.open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if stamp.read_text() != inputs:
            file.truncate(0)
            work()
            file.write(inputs)


def ensure_venv(extra: str = "") -> None:
    """Installs this checkout, editable, into .venv, and puts that first on PATH."""
    if os.name == "nt":
        sys.exit("bh runs on Linux and macOS. On Windows, run this inside WSL.")
    if sys.version_info < (3, 15):
        sys.exit(f"bh needs Python 3.15 or later, and this is {sys.version.split()[0]}.")
    if not (VENV / "bin" / "pip").exists():
        if not importlib.util.find_spec("ensurepip"):  # Debian ships it apart from Python
            apt_install("python3-venv")
        say(f"Making {VENV}")
        run(sys.executable, "-m", "venv", VENV)

    def install() -> None:
        suffix = f"[{extra}]" if extra else ""
        say(f"Installing bh{suffix} into {VENV}")
        pip = [str(VENV / "bin" / "python"), "-m", "pip", "--disable-pip-version-check"]
        run(*pip, "install", "-q", "-c", "constraints.txt", "-e", f".{suffix}")
        if " " in str(VENV):  # pip writes Python's path into the script's first line unquoted
            script = VENV / "bin" / "bh"
            body = script.read_text().partition("\n")[2]
            script.write_text(f"#!/usr/bin/env -S {shlex.quote(pip[0])}\n{body}")

    inputs = digest(ROOT / "pyproject.toml", ROOT / "constraints.txt", ROOT / "bin" / "bh")
    once(VENV / f".installed-{extra or 'base'}", inputs, install)
    os.environ["PATH"] = f"{VENV / 'bin'}{os.pathsep}{os.environ['PATH']}"


def npm_install(*arguments: str, cwd: Path = ROOT) -> None:
    if not shutil.which("npm"):  # Debian's is too old to install in its place
        sys.exit("This needs Node.js 26 or later. Install it, then run this again.")
    run("npm", "install", "--ignore-scripts", "--loglevel=error", *arguments, cwd=cwd)


def ensure_node_packages() -> None:
    def install() -> None:
        say(f"Installing the npm packages into {NODE_MODULES}")
        npm_install("--include=dev")

    once(NODE_MODULES / ".installed", digest(ROOT / "package.json"), install)
