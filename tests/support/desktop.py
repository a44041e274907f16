"""A virtual screen with an everyday Chromium on it: no debugging flag, and the real Allow dialog."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.chrome import LOOPBACK_ONLY, QUIET, chromium_program, wait_until


class Desktop:
    def __init__(self):
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
        self._server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.display = f":{self._server.stdout.readline().strip()}"
        # Without a window manager, as on no real desktop, a window cannot be minimized.
        env = {"PATH": os.environ["PATH"], "HOME": os.devnull, "DISPLAY": self.display}
        self._manager = subprocess.Popen(["openbox"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(lambda: self.xdotool("get_num_desktops"))

    def xdotool(self, *arguments):
        """The user's hands."""
        env = os.environ | {"DISPLAY": self.display}
        return subprocess.run(["xdotool", *map(str, arguments)], env=env, capture_output=True, text=True).stdout.strip()

    def windows(self):
        return set(self.xdotool("search", "--onlyvisible", "--maxdepth", "1", "--name", "").split())

    @contextmanager
    def everyday_chrome(self, home: Path, url):
        profile = home / ".config/chromium"
        profile.mkdir(parents=True)
        (profile / "Local State").write_text(json.dumps({"devtools": {"remote_debugging": {"user-enabled": True}}}))
        flags = ["--window-size=1280,900", "--window-position=0,0", LOOPBACK_ONLY, *QUIET]
        browser = subprocess.Popen(
            [chromium_program(), *flags, *(["--no-sandbox"] if os.geteuid() == 0 else []), url],
            env={"PATH": os.environ["PATH"], "HOME": str(home), "DISPLAY": self.display},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            wait_until((profile / "DevToolsActivePort").exists, 60)
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(browser.pid, signal.SIGKILL)
            browser.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._manager.kill()
        self._manager.wait()
        self._server.terminate()
        self._server.communicate()
