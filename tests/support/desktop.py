"""A virtual screen with an everyday Chromium on it: no debugging flag, and the real Allow dialog."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.chrome import kill_group, start_chromium, wait_until


class Desktop:
    def __init__(self):
        # Otherwise X resets each time its last client leaves, and drops a window manager that is just connecting.
        command = ["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
        self._server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.display = f":{self._server.stdout.readline().strip()}"
        # Without a window manager, as on no real desktop, a window cannot be minimized.
        env = {"PATH": os.environ["PATH"], "HOME": os.devnull, "DISPLAY": self.display}
        self._manager = subprocess.Popen(["openbox"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(lambda: int(self.xdotool("get_num_desktops") or 0))

    def xdotool(self, *arguments):
        """The user's hands."""
        env = os.environ | {"DISPLAY": self.display}
        return subprocess.run(["xdotool", *map(str, arguments)], env=env, capture_output=True, text=True).stdout.strip()

    def wait_for_window(self, title):
        wait_until(lambda: self.xdotool("search", "--onlyvisible", "--name", title), 60)

    def windows(self):
        # xdotool gives up, and names not even the root, if a window goes while it looks.
        return set(wait_until(lambda: self.xdotool("search", "--onlyvisible", "--maxdepth", "1", "--name", "")).split())

    @contextmanager
    def everyday_chrome(self, home: Path, url):
        profile = home / ".config/chromium"
        profile.mkdir(parents=True)
        (profile / "Local State").write_text(json.dumps({"devtools": {"remote_debugging": {"user-enabled": True}}}))
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "DISPLAY": self.display}
        browser = start_chromium(["--window-position=0,0", url], env)
        try:
            wait_until((profile / "DevToolsActivePort").exists, 60)
            yield
        finally:
            kill_group(browser)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._manager.kill()
        self._manager.wait()
        self._server.kill()  # it can sleep through a SIGTERM that comes as a client leaves
        self._server.communicate()
