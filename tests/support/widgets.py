"""Pages with real React, CodeMirror and ProseMirror, built from tests/apps/widgets.

react.html         #name ("Old name"), #phone (masked), #size, #subscribed; the state is `window.state`
codemirror5.html   .CodeMirror      \\
codemirror6.html   .cm-content       } prefilled; `window.editorText()` reads the editor's own state
prosemirror.html   .ProseMirror     /
"""

from pathlib import Path

from scripts import machine

SOURCE = machine.ROOT / "tests" / "apps" / "widgets"
BUILT = machine.ROOT / "build" / "widgets"


def build_widgets() -> Path:
    """The folder of built pages. Serve it over HTTP: they load modules, which file: URLs cannot."""

    def build() -> None:
        machine.ensure_node_packages()
        vite = machine.NODE_MODULES / ".bin" / "vite"
        machine.run(vite, "build", "--logLevel", "error", "--outDir", BUILT, cwd=SOURCE)

    inputs = machine.digest(machine.ROOT / "package.json", *sorted(SOURCE.iterdir()))
    machine.once(BUILT / "built-from", inputs, build)
    return BUILT
