"""The installed `bh` command, run as a user's shell would run it."""

import copy
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("bh"))


class Bh:
    """A daemon's worth of private folders. `bh("click", "e3", timeout=2)` gives the parsed result."""

    program = PROGRAM

    def __init__(self, **variables):
        self.folder = Path(tempfile.mkdtemp(prefix="bh-", dir="/tmp"))  # short enough for a socket
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not re.prefixmatch("B[UH]_(?!CHROME)|BROWSER_USE|XDG_", name)
        }
        private = {
            name: str(self.folder / name.lower()) for name in ("BH_RUNTIME_DIR", "BH_TMP_DIR", "BH_HOME", "HOME")
        }
        self.env = inherited | private | variables
        self.cwd = self.folder

    def having(self, **variables):
        """Another caller of the same daemons. None unsets a variable."""
        other = copy.copy(self)
        other.env = {name: value for name, value in (self.env | variables).items() if value is not None}
        return other

    def run(self, *arguments, stdin=None, **fields):
        """Fields go on stdin, as JSON."""
        words = [str(argument) for argument in arguments]
        if fields:
            stdin, words = json.dumps(fields, default=str), [words[0], "-", *words[1:]]
        return subprocess.run(
            [self.program, *words],
            input=stdin or "",
            env=self.env,
            cwd=self.cwd,
            capture_output=True,
            encoding="utf-8",
            timeout=150,
        )

    def start(self, *arguments):
        """A call that runs while the test goes on. Its stdin stays open."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([self.program, *arguments], env=self.env, cwd=self.cwd, encoding="utf-8", **pipes)

    def text(self, *arguments, **fields):
        done = self.run(*arguments, **fields)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def __call__(self, *arguments, **fields):
        return json.loads(self.text(*arguments, **fields))

    def fails(self, code, *arguments, **fields):
        done = self.run(*arguments, **fields)
        assert done.stdout == "", done.stdout
        error = json.loads(done.stderr)
        assert error["code"] == code and error["hint"], error
        assert done.returncode == (2 if code == "invalid_argument" else 1)
        return error

    def runtime_file(self, suffix):
        return Path(self.env["BH_RUNTIME_DIR"], f"bu-{self.env.get('BU_NAME', 'default')}.{suffix}")

    def pid(self):
        return int(self.runtime_file("pid").read_text())

    def dial(self):
        sock = socket.socket(socket.AF_UNIX)
        sock.settimeout(60)
        sock.connect(str(self.runtime_file("sock")))
        return sock

    def ask(self, request):
        """One line each way on the socket."""
        with self.dial() as sock, sock.makefile("rb") as replies:
            sock.sendall(json.dumps(request).encode() + b"\n")
            return json.loads(replies.readline())

    def logs(self):
        return "".join(log.read_text() for log in Path(self.env["BH_TMP_DIR"]).glob("logs/*.log"))

    def close(self):
        for name in {path.stem.removeprefix("bu-") for path in Path(self.env["BH_RUNTIME_DIR"]).glob("bu-*")}:
            self.run("stop-daemon", name)
        logs = self.logs()
        shutil.rmtree(self.folder, ignore_errors=True)
        assert "Traceback" not in logs, logs

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def ref_of(text, name):
    """The ref of the first control in a snapshot, view or change list whose name begins so."""
    found = re.search(rf'\[\w+ "{re.escape(name)}.*? (e\d+)\]', text)
    assert found, f"{name!r} is not in:\n{text}"
    return found[1]


def at_once(function, items):
    """Call `function` on each item, all at the same time."""
    items = list(items)
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(function, items))
