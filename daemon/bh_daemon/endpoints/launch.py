"""Starting and ending a browser of our own."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
import trio

from bh_client.errors import Error
from bh_daemon.endpoints import discovery, platform

_FLAGS = (
    "--remote-debugging-port=0",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-crash-restore-bubble",
    "--window-size=1280,900",
)
_DISPLAY = ("DISPLAY", "WAYLAND_DISPLAY")
# With this, Chrome ends when descriptor 3 does, and so with a daemon that is killed.
TETHER = "--remote-debugging-pipe"
_ON_TETHER = ("/bin/sh", "-c", 'exec "$@" 3<&0 4>/dev/null </dev/null', "sh")


@cache
def _tether() -> int:
    """A pipe whose other end only this process holds."""
    return os.pipe()[0]


class Launch(msgspec.Struct, frozen=True):
    """How to start the browser, and so how to start it again after a crash."""

    program: str
    profile: str
    throwaway: bool
    headless: bool
    args: tuple[str, ...] = ()
    display: tuple[tuple[str, str], ...] = ()

    @classmethod
    def plan(
        cls,
        env: Mapping[str, str],
        profile: Path,
        *,
        throwaway: bool,
        headless: bool,
        args: tuple[str, ...] = (),
    ) -> Launch:
        if (program := platform.installed_browser(env)) is None:
            chosen = env.get("BH_CHROME_PATH")
            raise Error(
                "browser_not_found",
                f"BH_CHROME_PATH ({chosen}) is not a program." if chosen else "No Chrome is installed.",
                "Install Chrome or Chromium (Debian: `sudo apt-get install chromium`), or set BH_CHROME_PATH.",
            )
        display = tuple((name, env[name]) for name in _DISPLAY if name in env)
        return cls(program, str(profile), throwaway, headless, args, display)

    def pid(self) -> int | None:
        """The running browser. The command line is checked, since a pid in an old lock may be reused."""
        pid = platform.profile_holder(Path(self.profile))
        return pid if pid and f"--user-data-dir={self.profile}" in platform.command_line(pid) else None

    async def start(self) -> discovery.Endpoint:
        """Start the browser unless it runs, and wait until it listens."""
        profile = Path(self.profile)
        process = None if self.pid() else self._spawn(profile)
        try:
            while (endpoint := await discovery.of_profile(profile)) is None:
                if (process.poll() is not None) if process else (self.pid() is None):
                    raise self._failure(profile)
                await trio.sleep(0.02)
        except BaseException:
            if process is not None and process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            raise
        return endpoint

    def _spawn(self, profile: Path) -> subprocess.Popen[bytes]:
        profile.mkdir(0o700, parents=True, exist_ok=True)
        (profile / "DevToolsActivePort").unlink(missing_ok=True)
        flags = [*_FLAGS, *platform.launch_flags(), *(["--headless"] if self.headless else []), *self.args]
        env = {name: value for name, value in os.environ.items() if not name.startswith(("BU_", "BROWSER_USE_"))}
        tethered = TETHER in self.args
        with open(profile / "stderr.log", "wb") as log:
            return subprocess.Popen(
                [*(_ON_TETHER if tethered else ()), self.program, *flags, f"--user-data-dir={profile}", "about:blank"],
                stdin=_tether() if tethered else None,
                stdout=log,
                stderr=log,
                env=env | dict(self.display),
                start_new_session=True,  # it outlives a daemon that is restarted or upgraded
            )

    def _failure(self, profile: Path) -> Error:
        said = " ".join((profile / "stderr.log").read_text(errors="replace").splitlines()[-3:])[-400:]
        return Error(
            "browser_not_found",
            f"{self.program} ended as it started. {said}",
            "With no display, use `bh launch --headless`. Otherwise check `args` and BH_CHROME_PATH.",
        )

    async def end(self, *, asked_to_close: bool) -> None:
        """Make sure that the browser is gone, giving one that is closing the time to save its profile."""
        if (pid := self.pid()) is not None:
            for stop in (*([0] if asked_to_close else []), signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError), trio.move_on_after(3):
                    os.kill(pid, stop)
                    while platform.command_line(pid):
                        await trio.sleep(0.01)
                    break
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)  # helpers that would go on writing to the profile
            with suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)  # noqa: ASYNC222
        if self.throwaway:
            shutil.rmtree(self.profile, ignore_errors=True)
