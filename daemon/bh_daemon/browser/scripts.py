"""The page scripts, as the browser gets them."""

import zlib
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("js")
_FIRST = ("base", "roles")  # the others use these as they load
BINDING = "bhReport"


@cache
def helpers() -> str:
    """Every file in js/, as one script for our isolated world. Each adds its entry points to `api`."""
    files = sorted(_FOLDER.glob("*.js"), key=lambda file: (file.stem not in _FIRST, file.stem))
    body = "\n".join(file.read_text("utf-8") for file in files)
    return f'if (!Object.hasOwn(globalThis, "bh")) globalThis.bh = (() => {{"use strict";\n{body}\nreturn api}})(); 0'


@cache
def world() -> str:
    """A world outlives the daemon that made it, so a changed script needs one with another name."""
    return f"bh-{zlib.crc32(helpers().encode()):x}"


@cache
def for_main_world(name: str) -> str:
    """A function from js/main/, for what only the page's own world can see."""
    return (_FOLDER / "main" / f"{name}.js").read_text("utf-8")
