"""Installs bh and its peers as their users would have them, into a cache outside the checkout."""

import functools
import hashlib
import shutil
import sys
import tempfile
from pathlib import Path

import platformdirs

from scripts import machine

CACHE = platformdirs.user_cache_path("bh-benchmarks")
PEER_VERSIONS = {"agent-browser": "0.43.0", "browser-harness": "0.1.13", "@playwright/cli": "0.1.22"}
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "-q")


def pip_install(venv: Path, *arguments: str | Path) -> None:
    # Without pip and setuptools, whose .pth file would add to every start of Python.
    if not venv.exists():
        machine.run(sys.executable, "-m", "venv", "--without-pip", venv)
    machine.run(*PIP, "--python", venv / "bin" / "python", "install", *arguments)


@functools.cache
def bh(extras: str = "") -> Path:
    """The bin folder of an environment that holds a wheel built from the checkout as it is now."""
    sources = [machine.ROOT / "pyproject.toml", machine.ROOT / "constraints.txt"]
    for package in ("bh", "bin", "client", "daemon"):
        files = sorted((machine.ROOT / package).rglob("*"))
        sources += [file for file in files if file.is_file() and file.suffix != ".pyc"]
    venv = CACHE / f"bh-{hashlib.sha256(f'{machine.ROOT}[{extras}]'.encode()).hexdigest()[:8]}"

    def install() -> None:
        machine.say(f"Building bh and installing it into {venv}")
        with tempfile.TemporaryDirectory() as folder:
            machine.run(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ".")
            (wheel,) = Path(folder).glob("*.whl")
            pip_install(venv, "--force-reinstall", "--no-deps", wheel)
            pip_install(venv, "-c", "constraints.txt", f"{wheel}[{extras}]" if extras else wheel)

    machine.once(venv.with_suffix(".stamp"), machine.digest(*sources), install)
    return venv / "bin"


def from_pypi(package: str, version: str) -> Path:
    """The bin folder of an environment that holds this package."""
    venv = CACHE / f"{package}-{version}"

    def install() -> None:
        machine.say(f"Installing {package} {version} into {venv}")
        pip_install(venv, f"{package}=={version}")

    machine.once(CACHE / f"{venv.name}.stamp", sys.version, install)
    return venv / "bin"


def from_npm(package: str, version: str) -> Path:
    """The node_modules folder that holds this package."""
    folder = CACHE / f"{package.replace('/', '-')}-{version}"

    def install() -> None:
        machine.say(f"Installing {package} {version} into {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        machine.npm_install("--prefix", ".", "--no-audit", "--no-fund", f"{package}@{version}", cwd=folder)

    machine.once(CACHE / f"{folder.name}.stamp", version, install)
    return folder / "node_modules"


def browser_harness() -> Path:
    return from_pypi("browser-harness", PEER_VERSIONS["browser-harness"]) / "browser-harness"


def playwright_cli() -> Path:
    return from_npm("@playwright/cli", PEER_VERSIONS["@playwright/cli"]) / ".bin" / "playwright-cli"


def agent_browser() -> Path:
    """Its native binary: the Node wrapper in front of it would be most of each call's time."""
    (binary,) = from_npm("agent-browser", PEER_VERSIONS["agent-browser"]).glob("@agent-browser/cli-*/bin/agent-browser")
    binary.chmod(0o755)
    return binary
