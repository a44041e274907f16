"""A real Chromium for tests, and a CDP connection of the test's own: the user's hand, and the judge."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from subprocess import DEVNULL

from websockets.sync.client import connect

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
AS_ROOT = ["--no-sandbox"] if os.geteuid() == 0 else []
# The address bar's own pages cost a browser more than the rest of its start.
_NO_OWN_PAGES = "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI"
HEADLESS = ["--headless", _NO_OWN_PAGES]
# Work that no page can see, and that costs a tenth of the suite's time. Only the last --disable-features counts.
LEAN = [
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-sync",
    "--animation-duration-scale=0",
    f"{_NO_OWN_PAGES},SpareRendererForSitePerProcess,OptimizationHints,Translate,MediaRouter,"
    "AutofillServerCommunication,SegmentationPlatform,HistoryEmbeddings,Glic",
]
QUIET = [
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--password-store=basic",
]


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def chromium_program():
    program = shutil.which(os.environ.get("BH_CHROME_PATH") or "chromium")
    assert program, "Chromium is missing: install it, or set BH_CHROME_PATH"
    return program


def loopback_only_program(folder):
    """For BH_CHROME_PATH: a browser that bh launches then stays on loopback too."""
    program = folder / "chromium"
    program.write_text(f'#!/bin/sh\nexec {shlex.join([chromium_program(), LOOPBACK_ONLY, *QUIET])} "$@"\n')
    program.chmod(0o700)
    return str(program)


def start_chromium(arguments, env, wrapper=()):
    command = [*wrapper, chromium_program(), "--window-size=1280,900", LOOPBACK_ONLY, *QUIET, *AS_ROOT, *arguments]
    return subprocess.Popen(command, env=env, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Chrome:
    """Headless unless `display` is given. Its HOME is `folder`, so downloads land in folder/Downloads."""

    def __init__(self, folder: Path, *flags, display=None, url="about:blank", wrapper=()):
        self.folder, self.profile = folder, folder / "profile"
        port_file = self.profile / "DevToolsActivePort"
        port_file.unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        flags = ("--remote-debugging-port=0", f"--user-data-dir={self.profile}", *flags)
        env = os.environ | {"HOME": str(folder)} | ({"DISPLAY": display} if display else {})
        self.process = start_chromium([*([] if display else HEADLESS), *flags, url], env, wrapper)
        wait_until(lambda: port_file.exists() and len(port_file.read_text().split()) == 2, 60)
        port, path = port_file.read_text().split()
        self.url, self.websocket = f"http://127.0.0.1:{port}", f"ws://127.0.0.1:{port}{path}"
        self._socket = connect(self.websocket, max_size=None, proxy=None, ping_interval=None, open_timeout=60)
        self._socket = self._socket.__enter__()
        self._ids = count(1)

    def cdp(self, method, params=None, session=None, may_fail=False):
        id = next(self._ids)
        request = {"id": id, "method": method, "params": params or {}}
        self._socket.send(json.dumps(request | ({"sessionId": session} if session else {})))
        while (reply := json.loads(self._socket.recv(30))).get("id") != id:
            pass
        assert may_fail or "error" not in reply, reply
        return reply.get("result")

    def pages(self):
        infos = self.cdp("Target.getTargets")["targetInfos"]
        return {info["targetId"]: info for info in infos if info["type"] == "page"}

    def open(self, url):
        """Open a tab as the user would, and wait for it to load."""
        target_id = self.cdp("Target.createTarget", {"url": url})["targetId"]
        arrived = "true" if url == "about:blank" else "location.href !== 'about:blank'"
        wait_until(lambda: self.js(target_id, f"document.readyState === 'complete' && {arrived}"))
        return target_id

    def attach(self, target_id):
        return self.cdp("Target.attachToTarget", {"targetId": target_id, "flatten": True})["sessionId"]

    def js(self, target_id, expression):
        session = self.attach(target_id)
        try:
            params = {"expression": expression, "returnByValue": True, "awaitPromise": True}
            return self.cdp("Runtime.evaluate", params, session)["result"].get("value")
        finally:
            self.cdp("Target.detachFromTarget", {"sessionId": session})

    def quit(self):
        kill_group(self.process)
        self._socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.quit()
