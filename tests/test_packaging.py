"""bh as users install it: outside the checkout, with only the dependencies that it declares."""

import importlib.metadata
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support.chrome import loopback_only_program
from tests.support.cli import Bh

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet")
PRINT_BUILD_ID = "from bh_client import paths; print(paths.build_id(), end='')"
FORM = "<title>Form</title><input><button onclick='document.title = this.previousSibling.value'>Save</button>"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def lend(requirements, site_packages, extras=("",)):
    """Link these packages, and what they need, from the tests' own environment, so that no index is asked."""
    for needed in map(Requirement, requirements):
        if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in extras):
            found = importlib.metadata.distribution(needed.name)
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (site_packages / top).exists():
                    (site_packages / top).symlink_to(found.locate_file(top))
            lend(found.requires or (), site_packages, ("", *needed.extras))


def install(origin, source, environment):
    venv.create(environment, symlinks=True)
    (site_packages,) = environment.glob("lib/*/site-packages")
    lend(PROJECT["project"]["dependencies"], site_packages)
    if origin == "wheel":  # by way of the sdist
        run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
        (package,) = source.glob("dist/*.whl")
    else:
        identity = ("-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
        for step in (("init",), ("add", "."), ("commit", "--no-verify", "-m", "All")):
            run("git", *identity, *step, cwd=source)
        lend(PROJECT["build-system"]["requires"], site_packages)
        package = f"git+{source.as_uri()}"
    run(*PIP, "--python", environment / "bin/python", "install", "--no-index", "--no-build-isolation", package)
    return site_packages


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_runs_the_main_job(origin, chrome, closes_new_tabs, site, tmp_path):
    source, environment = tmp_path / "source", tmp_path / "environment"
    made = shutil.ignore_patterns(
        ".git", ".venv", "node_modules", ".*_cache", ".hypothesis", "__pycache__", "build", "dist"
    )
    shutil.copytree(ROOT, source, ignore=made)
    site_packages = install(origin, source, environment)
    expected = run(sys.executable, "-c", PRINT_BUILD_ID, cwd=source / "client")
    shutil.rmtree(source)
    ours = {path.name for path in site_packages.iterdir() if not path.is_symlink() and path.suffix != ".dist-info"}
    assert ours - {"__pycache__"} == {"bh", "bh_client", "bh_daemon"}

    with Bh(BU_CDP_URL=chrome.url) as bh:
        bh.program = str(environment / "bin/bh")
        (bh.cwd / "trio.py").write_text("raise SystemExit('The daemon imported a file of the caller.')")
        tab = bh("new-tab", url=site.page(FORM))["target_id"]
        assert bh("page-info", daemon_name="default")["title"] == "Form"
        bh("fill-input", selector="input", text="Installed")
        bh("click", selector="button")
        assert chrome.js(tab, "document.title") == "Installed"
        assert Path(bh("screenshot")["path"]).read_bytes().startswith(b"\x89PNG")
        assert "Save" in bh.text("snapshot") and "page-info" in bh.text("--help")
        assert bh("close-tab") == {"closed": tab} and tab not in chrome.pages()
        assert str(environment) in run("ps", "-ww", "-o", "args=", "-p", str(bh.pid()))
        assert bh.ask({"meta": "ping"})["build"] == (site_packages / "bh_client/build-id").read_text() == expected
        assert "pip install mcp" in bh.fails("extra_missing", "mcp")["hint"]


def test_the_demo_drives_its_page_and_leaves_nothing_running(tmp_path):
    with Bh(BH_CHROME_PATH=loopback_only_program(tmp_path)) as bh:
        env = bh.having(DISPLAY=None, WAYLAND_DISPLAY=None, PATH=f"{Path(bh.program).parent}:{bh.env['PATH']}").env
        said = run(sys.executable, "-c", "import demo; demo.show()", cwd=ROOT / "scripts", env=env)
        assert "$ bh click button" in said and '"Oat milk"' in said
        assert Path(said.split()[-1]).read_bytes().startswith(b"\x89PNG")
        assert bh("list-daemons") == [] and not list(bh.folder.glob("*/profiles/*"))
