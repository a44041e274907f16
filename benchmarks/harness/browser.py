"""A headless Chromium, and the bare websocket to it that is the floor for every tool."""

import itertools
import json
import os
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from websockets.sync.client import connect

from scripts import machine
from tests.support.chrome import AS_ROOT, LOOPBACK_ONLY

from .timing import Failed

FLAGS = [
    "--remote-debugging-port=0",
    "--window-size=1280,800",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    LOOPBACK_ONLY,
    *AS_ROOT,
]


@contextmanager
def chromium(*flags: str, display: str = "") -> Iterator[str]:
    """Starts a browser with one blank tab, and gives its websocket URL. It is headless unless given an X display."""
    machine.ensure_system_packages("chromium")
    with tempfile.TemporaryDirectory(prefix="bench-", ignore_cleanup_errors=True) as profile:
        command = ["chromium", *FLAGS, *flags, f"--user-data-dir={profile}", "about:blank"]
        command += [] if display else ["--headless"]
        env = os.environ | {"DISPLAY": display}
        browser = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            port_file, deadline = Path(profile, "DevToolsActivePort"), time.monotonic() + 60
            while not (port_file.exists() and len(lines := port_file.read_text().split()) == 2):
                if browser.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Chromium did not start: {command}")
                time.sleep(0.02)
            yield f"ws://127.0.0.1:{lines[0]}{lines[1]}"
        finally:
            browser.terminate()
            browser.wait()


class BareCdp:
    """One websocket with no tool around it. Only the latest events are kept."""

    def __init__(self, url: str) -> None:
        self._socket = connect(url, max_size=None, compression=None, proxy=None, ping_interval=None)
        self._ids = itertools.count(1)
        self.events: deque[Any] = deque(maxlen=1000)

    def __enter__(self) -> Self:
        self._socket = self._socket.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def send(self, method: str, session: str | None = None, /, **params: Any) -> int:
        """Without waiting for the answer."""
        id = next(self._ids)
        request = {"id": id, "method": method, "params": params}
        self._socket.send(json.dumps(request | ({"sessionId": session} if session else {})))
        return id

    def call(self, method: str, session: str | None = None, /, **params: Any) -> Any:
        id = self.send(method, session, **params)
        while (reply := self._receive()).get("id") != id:
            pass
        if "error" in reply:
            raise Failed(f"{method}: {reply['error']}")
        return reply["result"]

    def event(self, method: str, **part: Any) -> Any:
        """The params of the next such event that has `part` in them. Those before it are dropped."""
        while True:
            while not self.events:
                self._receive()
            if (event := self.events.popleft())["method"] == method and part.items() <= event["params"].items():
                return event["params"]

    def _receive(self) -> Any:
        try:
            message = json.loads(self._socket.recv(120))
        except TimeoutError:
            raise Failed("The browser does not answer.") from None
        if "method" in message:
            self.events.append(message)
        return message

    def new_tab(self, url: str = "about:blank") -> str:
        """Opens a tab, and gives a session attached to it."""
        target = self.call("Target.createTarget", url=url)["targetId"]
        return str(self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"])

    def js(self, session: str, expression: str) -> Any:
        return self.call("Runtime.evaluate", session, expression=expression, returnByValue=True)["result"]["value"]
