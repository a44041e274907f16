"""One WebAssembly module under wasmtime, with one import and caps on its time and memory."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

import wasmtime

from bh_client.errors import Error

type Host = Callable[[str, bytes, int], tuple[bool, bytes]]

_MAX_NAME_BYTES = 1000
_MAX_REQUEST_BYTES = 16 << 20
_MAX_TABLE_ELEMENTS = 1_000_000
_WATCH_SECONDS = 0.02
_SHAPE_HINT = "A guest exports `memory` and `run() -> i32`, and imports only bh.call_json: see docs/guests.md."


def _stopped(reason: str, hint: str | None = None) -> Error:
    return Error("guest_stopped", f"The guest {reason}.", hint)


def _cause(exc: Exception) -> str:
    """wasmtime's message without its backtrace."""
    return " ".join(str(exc).rpartition("Caused by:")[2].split())[:300]


class Sandbox:
    def __init__(self, host: Host, max_megabytes: int) -> None:
        config = wasmtime.Config()
        config.epoch_interruption = True
        # Shared memories and the collected heap would be memory beside the one that is watched.
        config.wasm_threads = False
        config.wasm_gc = False
        self._engine = wasmtime.Engine(config)
        self._store = wasmtime.Store(self._engine)
        self._store.set_epoch_deadline(1)
        # At wasmtime's limit `memory.grow` only fails, and a guest may try for ever. So that limit lies
        # beyond ours, at which the guest is stopped.
        self._store.set_limits(2 * max_megabytes << 20, _MAX_TABLE_ELEMENTS, instances=1, tables=8, memories=1)
        self._max_megabytes = max_megabytes
        self._host = host
        self._memory: wasmtime.Memory | None = None
        self._halt: BaseException | None = None

    def run(self, code: bytes, seconds: float) -> int:
        """The exit code. The guest gets a thread, so that this one can keep its limits and hear Ctrl-C."""
        deadline = time.monotonic() + seconds
        ended: Future[int] = Future()

        def work() -> None:
            try:
                ended.set_result(self._execute(code))
            except BaseException as exc:
                ended.set_exception(exc)

        threading.Thread(target=work, name="bh guest", daemon=True).start()
        try:
            while True:
                done = wait([ended], _WATCH_SECONDS).done
                if self._memory is not None and self._memory.data_len(self._store) > self._max_megabytes << 20:
                    hint = "If it needs that much, raise max_memory_mb."
                    raise _stopped(f"grew past its {self._max_megabytes} MB of memory", hint)
                if time.monotonic() >= deadline:
                    raise _stopped(f"ran past its time of {seconds:g} s", "If it needs longer, raise `timeout`.")
                if done:
                    return ended.result()
        finally:
            self._halt = self._halt or _stopped("was interrupted")
            self._engine.increment_epoch()

    def _execute(self, code: bytes) -> int:
        store, i32 = self._store, wasmtime.ValType.i32()
        linker = wasmtime.Linker(self._engine)
        linker.define_func("bh", "call_json", wasmtime.FuncType([i32] * 6, [i32]), self._call_json)
        try:
            try:
                instance = linker.instantiate(store, wasmtime.Module(self._engine, code))
            except wasmtime.WasmtimeError as exc:
                raise Error("invalid_argument", f"The module cannot be loaded: {_cause(exc)}", _SHAPE_HINT) from None
            memory, run = instance.exports(store).get("memory"), instance.exports(store).get("run")
            if not isinstance(memory, wasmtime.Memory):
                raise Error("invalid_argument", "The module exports no `memory`.", _SHAPE_HINT)
            if not isinstance(run, wasmtime.Func) or (run.type(store).params, run.type(store).results) != ([], [i32]):
                raise Error("invalid_argument", "The module exports no `run() -> i32`.", _SHAPE_HINT)
            self._memory = memory
            exit_code = run(store)
        except (wasmtime.Trap, wasmtime.WasmtimeError) as exc:
            raise self._halt or _stopped(f"crashed: {_cause(exc)}") from None
        if self._halt is not None:
            raise self._halt
        assert isinstance(exit_code, int)
        return exit_code

    def _call_json(self, *numbers: int) -> int:
        # Nothing is raised through wasmtime, which would carry it in a global that threads share.
        if self._halt is None:
            try:
                return self._answer(*(number & 0xFFFF_FFFF for number in numbers))
            except Exception as exc:
                self._halt = exc
                self._engine.increment_epoch()
        return -1

    def _answer(self, name_at: int, name_size: int, request_at: int, request_size: int, out_at: int, room: int) -> int:
        if (memory := self._memory) is None:
            raise _stopped("called bh.call_json before `run`", _SHAPE_HINT)
        size = memory.data_len(self._store)
        spans = {"op": (name_at, name_size), "request": (request_at, request_size), "out": (out_at, room)}
        for name, (start, length) in spans.items():
            if start + length > size:
                raise _stopped(f"passed a bad pointer: {name} is {length} bytes at {start}, in a memory of {size}")
        if request_size > _MAX_REQUEST_BYTES:
            raise _stopped(f"made a request of more than {_MAX_REQUEST_BYTES >> 20} MiB")
        name = memory.read(self._store, name_at, name_at + min(name_size, _MAX_NAME_BYTES)).decode(errors="replace")
        ok, reply = self._host(name, bytes(memory.read(self._store, request_at, request_at + request_size)), room)
        if len(reply) > room:
            return -1
        memory.write(self._store, reply, out_at)
        return len(reply) if ok else -len(reply)
