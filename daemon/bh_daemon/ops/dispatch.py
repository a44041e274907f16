"""Running one request: validation, the deadline, reattaching, and the mapping of errors."""

import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec
import trio

from bh_client.errors import Error, unknown
from bh_client.local import LOCAL
from bh_daemon import jsonio, masking
from bh_daemon.browser.frames import DocumentGone
from bh_daemon.cdp.connection import Json, SessionLost
from bh_daemon.ops import argv, journal, registry
from bh_daemon.ops.call import Call, Peer
from bh_daemon.ops.state import Daemon

_MAX_COLLECTED_ITEMS = 100_000
_OUTCOME_UNKNOWN = ("navigation_timeout", "wait_timeout", "tab_unresponsive", "browser_disconnected")
_MAY_BE_DONE = (
    "The input was sent, and may have taken effect. Look at the page with `bh snapshot` before you repeat it."
)

# Told of each finished call, with its fields and its result or Error. They must not raise.
OBSERVERS: list[Callable[[Call, Json, Any], Awaitable[None]]] = [journal.note]


class Request(msgspec.Struct):
    meta: str | None = None
    method: str | None = None
    params: Json | None = None
    session_id: str | None = None
    argv: list[str] = []
    args: list[Any] = []
    cwd: str = ""
    env: dict[str, str] = {}
    build: str | None = None
    stream: bool = False
    keep_browser: bool = False

    def directory(self) -> Path:
        if not self.cwd.startswith("/"):
            raise ValueError("Expected an absolute path, since the request gives no `cwd`")
        return Path(self.cwd)


class Streamed(msgspec.Struct):
    """Returned by an operation that has sent its results through `call.emit`."""


def find(verb: str) -> registry.Operation:
    command = verb.replace("_", "-")
    if (op := registry.find(command)) is None:
        local = [*names for names in LOCAL.values()]
        if command in local:
            problem = f"{command} runs in the caller's process, not in the daemon."
            raise Error("invalid_argument", problem, f"Use `bh {command}`, or the Python API.")
        offered = [name for name, op in registry.load().items() if not op.internal]
        raise unknown("command", command, offered + local, "`bh --help` lists the commands.")
    return op


async def dispatch(daemon: Daemon, op: registry.Operation, request: Request, peer: Peer) -> Json:
    """The reply to a request. Raises Error."""
    params = request.params or {}
    if request.args:
        params = op.bind(request.args, params)
    if request.argv:
        params = params | argv.parse(op, request.argv)
    common, fields = op.validate(params, request.directory)
    call = Call(daemon, op, common, request.env, peer)
    items: list[Any] = []

    async def emit(kind: str, value: Any) -> None:
        if request.stream:
            await peer.send(jsonio.encode_line({kind: value}))
        elif kind == "item":
            items.append(value)
            if len(items) > _MAX_COLLECTED_ITEMS:
                raise Error("too_large", f"Over {_MAX_COLLECTED_ITEMS} items need `stream`.")

    call.emit = emit
    try:
        result = await _run(call, fields)
    except Error as error:
        if error.code in _OUTCOME_UNKNOWN and call.committed and op.sends_input:
            error.retryable, error.hint = False, _MAY_BE_DONE
        for observer in OBSERVERS:
            await observer(call, fields, error)
        raise
    for observer in OBSERVERS:
        await observer(call, fields, result)
    if isinstance(result, Streamed):
        return {"streamed": True, "failed": call.failed, "result": None} if request.stream else {"result": items}
    return {"plain": True, "result": result} if op.plain and isinstance(result, str) else {"result": result}


async def _run(call: Call, fields: Json) -> Any:
    try:
        with call.scope:
            while True:
                try:
                    return await call.op.function(call, **fields)
                except (SessionLost, DocumentGone) as lost:
                    # A closing tab loses its session first, and a moment later says why.
                    await trio.sleep(0.05 if isinstance(lost, SessionLost) else 0.002)
                    if call.committed:
                        raise
        raise call.interruption or await _timeout_error(call)
    finally:
        call.let_go()


async def _timeout_error(call: Call) -> Error:
    tab = call.driven
    fault = await tab.why_silent() if tab and not tab.dialog else None
    if fault is None and call.on_timeout is not None:
        return call.on_timeout()
    where = f" The page is {tab.loading.url[:300]}." if tab else ""
    return fault or Error("wait_timeout", f"{call.op.command} did not finish in {call.timeout:g} s.{where}")


def failure(exc: BaseException) -> Json:
    """The reply for whatever a request raised."""
    while isinstance(exc, BaseExceptionGroup):
        exc = exc.exceptions[0]
    if isinstance(exc, OSError):
        exc = Error("file_error", str(exc))
    elif isinstance(exc, RecursionError):
        exc = Error("too_large", "The data is nested too deeply.")
    elif isinstance(exc, MemoryError):
        exc = Error("too_large", "The daemon has no memory for this much data.")
    elif not isinstance(exc, Error):
        print(masking.mask("".join(traceback.format_exception(exc))), flush=True)
        exc = Error("internal_error", f"{type(exc).__name__}: {exc}"[:500])
    return exc.to_reply() | {"error": masking.mask(exc.message[:8000])}
