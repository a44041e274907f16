"""The socket's own verbs and raw CDP, whose replies are not wrapped in `result`."""

import os
from typing import Any

from bh_client import __version__
from bh_client.errors import Error
from bh_daemon.browser import retention
from bh_daemon.browser.seats import UNNAMED
from bh_daemon.cdp.connection import Json
from bh_daemon.ops import dispatch
from bh_daemon.ops.call import Call, Peer
from bh_daemon.ops.dispatch import Request
from bh_daemon.ops.registry import Operation
from bh_daemon.ops.state import Daemon


async def session(call: Call) -> Json:
    tab = await call.tab()
    return {"session_id": call.daemon.session_for_raw_calls(await call.browser(), tab)}


async def set_session(call: Call, session_id: str) -> Json:
    target_id = (await call.browser()).target_of_session.get(session_id)
    if target_id is None:
        raise Error("invalid_argument", "No such session.", "Get one from Target.attachToTarget, with flatten.")
    call.daemon.seats.hold(UNNAMED, target_id)
    call.daemon.raw_session = session_id
    return {"session_id": session_id}


async def pending_dialog(call: Call) -> Json:
    tab = (await call.browser()).tabs.get(call.current or "")
    return {"dialog": tab.dialog if tab else None}


_VERBS = {
    verb.__name__: Operation(verb, "Daemon", page=True, during_dialog=True)
    for verb in (session, set_session, pending_dialog)
}


def ping(daemon: Daemon, build: str) -> Json:
    link = daemon.link
    about = {"version": __version__, "build": build, "browser": link.source.kind}
    if link.source.rental:
        about["browserId"] = link.source.rental.id
    reply = {"pong": True, "pid": os.getpid(), **about, "connected": link.browser is not None}
    if browser := link.browser:
        documents = [*tab.frames.documents() for tab in browser.tabs.values() if tab.sessions]
        refs = sum(len(document.node_of_ref) for document in documents)
        holds = {"tabs": len(browser.tabs), "sessions": len(browser.target_of_session), "refs": refs}
        reply["holds"] = holds | {"log_bytes": retention.size_of(browser.tabs.values())}
    return reply


async def answer(daemon: Daemon, request: Request, peer: Peer) -> Any:
    if request.meta is None:
        if request.method is None:
            hint = 'Send {"meta": OPERATION, "params": {...}} or {"method": CDP_METHOD, "params": {...}}.'
            raise Error("invalid_argument", "A request needs `meta` or `method`.", hint)
        request.meta = "cdp-raw"
        request.params = {
            "method": request.method,
            "params": request.params,
            "session_id": request.session_id,
        }
    if request.meta in _VERBS:
        if request.meta == "set_session" and request.session_id:
            request.params = {"session_id": request.session_id}
        return (await dispatch.dispatch(daemon, _VERBS[request.meta], request, peer))["result"]
    reply = await dispatch.dispatch(daemon, dispatch.find(request.meta), request, peer)
    # The socket's verb and the operation have one name. Only a request for the operation has `params`.
    if request.meta == "drain_events" and not request.build:
        return {"events": reply["result"]} | (reply if request.params is not None else {})
    return reply
