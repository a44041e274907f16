"""The page scripts in js/, as expressions for the `js` operation."""

from pathlib import Path
from typing import Any

from bh_client import codec


def call(name: str, *args: Any) -> str:
    source = Path(__file__).with_name("js").joinpath(f"{name}.js").read_text("utf-8")
    return f"({source})(...{codec.dumps(args).decode()})"
