"""Sets bh up from nothing and drives a small page with it, printing each call and its answer.

python3 scripts/demo.py
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import machine

PAGE = Path(__file__).resolve().with_name("demo.html")
NO_CHROME_ON_MACOS = (
    "No Chrome found. Install it (`brew install --cask google-chrome`), or set BH_CHROME_PATH to a "
    "Chromium-based browser, then run this again."
)


class CallFailed(Exception):
    """A bh command failed, with this on stderr."""


def bh(*arguments: str, stdin: str = "") -> Any:
    print(f"\n$ {shlex.join(['bh', *arguments])}" + (f" <<< {shlex.quote(stdin)}" if stdin else ""))
    done = subprocess.run(["bh", *arguments], input=stdin, capture_output=True, encoding="utf-8")
    print(done.stdout + done.stderr, end="", flush=True)
    if done.returncode:
        raise CallFailed(done.stderr)
    return json.loads(done.stdout)


def launch_browser() -> None:
    has_display = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    launch = ["launch"] if has_display else ["launch", "--headless"]
    try:
        bh(*launch)
    except CallFailed as failure:
        if "browser_not_found" not in str(failure) or "BH_CHROME_PATH" in os.environ:
            raise
        if sys.platform == "darwin":
            sys.exit(NO_CHROME_ON_MACOS)
        machine.apt_install("chromium")
        bh(*launch)


def drive_page(daemon_name: str) -> str:
    """Runs the main job, and returns the path of its screenshot."""
    bh("new-tab", PAGE.as_uri())
    bh("page-info", stdin=json.dumps({"daemon_name": daemon_name}))
    bh("fill-input", "input[name=item]", "Oat milk")
    bh("click", "button")
    if bh("js", 'document.querySelector("li:last-child").textContent') != "Oat milk":
        sys.exit("The page does not hold the item that was added.")
    screenshot: str = bh("screenshot")["path"]
    bh("close-tab")
    return screenshot


def show() -> None:
    # A daemon and a browser of its own, whatever the shell is set up to drive.
    for variable in ("BU_CDP_WS", "BU_CDP_URL", "BU_BROWSER_ID", "BH_TAB"):
        os.environ.pop(variable, None)
    daemon_name = os.environ["BU_NAME"] = f"demo-{os.getpid()}"
    print(f"$ export BU_NAME={daemon_name}")
    try:
        launch_browser()
        screenshot = drive_page(daemon_name)
    except CallFailed:
        sys.exit("\nThe demo stopped at the error above.")
    finally:
        bh("stop-daemon")
    print(f"\nDone. The screenshot is {screenshot}")


if __name__ == "__main__":
    machine.ensure_venv()
    show()
