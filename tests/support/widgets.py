"""Pages with real React, CodeMirror and ProseMirror, built from tests/apps/widgets.

react.html         #name ("Old name"), #phone (masked), #size, #subscribed; the state is `window.state`
codemirror5.html   .CodeMirror      \\
codemirror6.html   .cm-content       } prefilled; `window.editorText()` reads the editor's own state
prosemirror.html   .ProseMirror     /
"""

import fcntl
from pathlib import Path

from scripts import machine

SOURCE = machine.ROOT / "tests" / "apps" / "widgets"
CACHE = machine.ROOT / "build" / "widgets"


def build_widgets() -> Path:
    """The folder of built pages. Serve it over HTTP: they load modules, which file: URLs cannot."""
    built = CACHE / machine.digest(machine.ROOT / "package.json", *sorted(SOURCE.iterdir()))
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # parallel workers ask at once
        if not built.exists():
            machine.ensure_node_packages()
            unfinished = CACHE / "unfinished"
            vite = machine.NODE_MODULES / ".bin" / "vite"
            machine.run(vite, "build", "--logLevel", "error", "--outDir", unfinished, cwd=SOURCE)
            unfinished.rename(built)
    return built
