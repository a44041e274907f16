"""Running a user's Python, with every operation as a plain function."""

import linecache
import signal
import sys
import textwrap
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import NoReturn

import bh
from bh.methods import operation_names
from bh_client.errors import Error


class _OutOfTime(BaseException):
    """Not an Exception, which the script's own retry loop would swallow."""


def run_script(client: bh.Client, source: str, file: Path | None, arguments: list[str], timeout: float | None) -> None:
    name = str(file or "<script>")
    if source.lstrip("\r\n").startswith((" ", "\t")):  # an indented here-document
        source = textwrap.dedent(source)
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    module = ModuleType("__main__")
    vars(module).update({op: getattr(client, op) for op in operation_names()}, bh=bh, __file__=name)
    try:
        with _as_main(module, [name, *arguments], file.parent if file else Path.cwd()), _within(timeout):
            exec(compile(source, name, "exec"), vars(module))
    except BrokenPipeError:
        raise
    except (Exception, _OutOfTime) as exc:
        raise _failure(exc, name) from exc
    finally:
        sys.stdout.flush()


def _failure(exc: BaseException, name: str) -> Error:
    frames = [frame for frame in traceback.extract_tb(exc.__traceback__) if frame.filename == name]
    if isinstance(exc, Error):
        error = exc
    elif isinstance(exc, _OutOfTime):
        error = Error("wait_timeout", "The script did not finish in time.", "Raise `timeout`.")
    else:
        error = Error("script_error", traceback.format_exception_only(exc)[-1].strip()[:2000])
    error.details["line"] = frames[-1].lineno if frames else getattr(exc, "lineno", None)
    return error


@contextmanager
def _as_main(module: ModuleType, argv: list[str], folder: Path) -> Iterator[None]:
    """As `python FILE` has it, so that argparse, pickle and imports of the script's neighbours work."""
    before = sys.modules["__main__"], sys.argv, sys.path
    sys.modules["__main__"], sys.argv, sys.path = module, argv, [str(folder), *sys.path]
    try:
        yield
    finally:
        sys.modules["__main__"], sys.argv, sys.path = before


@contextmanager
def _within(seconds: float | None) -> Iterator[None]:
    if seconds is None:
        yield
        return
    if threading.current_thread() is not threading.main_thread():
        raise Error("invalid_argument", "Only the main thread can give `run` a timeout.")

    def ring(*_: object) -> NoReturn:
        raise _OutOfTime

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
