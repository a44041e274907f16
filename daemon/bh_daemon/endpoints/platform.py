"""All that differs between Linux, WSL and macOS."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

MACOS = sys.platform == "darwin"


def _channels(base: str, separator: str, *names: str) -> list[str]:
    return [base, *(f"{base}{separator}{name}" for name in names)]


_BRAVE = "BraveSoftware/Brave-Browser"
_MAC_PROFILES = [
    *_channels("Google/Chrome", " ", "Canary", "Beta", "Dev"),
    *_channels("Microsoft Edge", " ", "Beta", "Dev", "Canary"),
    *("Chromium", _BRAVE, "Arc/User Data", "Dia/User Data", "Comet"),
]
_LINUX_PROFILES = [
    *_channels("google-chrome", "-", "beta", "unstable"),
    *_channels("chromium", "-", "browser"),
    *_channels("microsoft-edge", "-", "beta", "dev"),
    _BRAVE,
]
_SANDBOXED_PROFILES = [
    ".var/app/org.chromium.Chromium/config/chromium",
    ".var/app/com.google.Chrome/config/google-chrome",
    f".var/app/com.brave.Browser/config/{_BRAVE}",
    ".var/app/com.microsoft.Edge/config/microsoft-edge",
    "snap/chromium/common/chromium",
]
_WINDOWS_PROFILES = [
    *_channels("Google/Chrome", " ", "SxS", "Beta", "Dev"),
    *_channels("Microsoft/Edge", " ", "SxS", "Beta", "Dev"),
    *("Chromium", _BRAVE),
]
_COMMANDS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "microsoft-edge",
    "brave-browser",
)
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser")


def profile_folders() -> list[Path]:
    """Where the user's browsers keep their data, likeliest first. Most of these do not exist."""
    home = Path.home()
    if MACOS:
        return [home / "Library/Application Support" / name for name in _MAC_PROFILES]
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    return [
        *(config / name for name in _LINUX_PROFILES),
        *(home / name for name in _SANDBOXED_PROFILES),
        *(root / name / "User Data" for root in _windows_app_data() for name in _WINDOWS_PROFILES),
    ]


def _windows_app_data() -> list[Path]:
    if shared := os.environ.get("LOCALAPPDATA"):
        return [Path(shared)]
    return list(Path("/mnt/c/Users").glob("*/AppData/Local")) if "WSL_DISTRO_NAME" in os.environ else []


def installed_browser(env: Mapping[str, str]) -> str | None:
    if chosen := env.get("BH_CHROME_PATH"):
        return shutil.which(os.path.expanduser(chosen))
    roots = ("/Applications", Path.home() / "Applications")
    apps = [f"{root}/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS for root in roots if MACOS]
    return next(filter(None, map(shutil.which, [*apps, *_COMMANDS])), None)


def has_display(env: Mapping[str, str]) -> bool:
    return MACOS or bool(env.get("DISPLAY") or env.get("WAYLAND_DISPLAY"))


def launch_flags() -> list[str]:
    # A private profile has no business with the user's keyring, whose prompt would stall the start.
    flags = ["--use-mock-keychain" if MACOS else "--password-store=basic"]
    return [*flags, "--no-sandbox"] if os.geteuid() == 0 else flags  # Chrome refuses root otherwise


def command_line(pid: int) -> str:
    """Empty if the process has ended."""
    if MACOS:
        return subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True, text=True).stdout
    try:
        return os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return ""


def profile_holder(profile: Path) -> int | None:
    """The live process that has this profile open."""
    try:
        pid = int(os.readlink(profile / "SingletonLock").rpartition("-")[2])
    except OSError, ValueError:
        return None
    return pid if command_line(pid) else None
