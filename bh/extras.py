"""Importing the libraries that only some commands need."""

import shlex
import sys
from importlib import import_module
from types import ModuleType

from bh_client.errors import Error


def require(module: str, package: str) -> ModuleType:
    """Import `module`, which needs the optional `package`."""
    try:
        return import_module(module)
    except ModuleNotFoundError as exc:
        if exc.name != package:
            raise
        python = shlex.quote(sys.executable)
        hint = f"Run `{python} -m pip install {package}`, or `uv pip install --python {python} {package}`."
        raise Error("extra_missing", f"This needs the package {package}, which is not installed.", hint) from None
