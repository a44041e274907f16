"""Holding off Ctrl-C and SIGTERM until a billed browser is in safe hands."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Interrupted(BaseException):
    pass


class Hold:
    """Inside `with`, a signal waits for the end of the block, which then has it take its usual course."""

    def __init__(self) -> None:
        self.caught: int | None = None
        self._open = False
        self._earlier: dict[int, Any] = {}

    def __enter__(self) -> Hold:
        if threading.current_thread() is threading.main_thread():  # no other is ever interrupted
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._earlier[number] = signal.signal(number, self._catch)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, handler)
        if self.caught is not None:
            signal.raise_signal(self.caught)

    def _catch(self, number: int, _: object) -> None:
        self.caught = self.caught or number
        if self._open:
            self._open = False
            raise Interrupted

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """A signal, even one that came earlier, ends this block with Interrupted."""
        self._open = True
        try:
            if self.caught is not None:
                raise Interrupted
            yield
        finally:
            self._open = False
