"""A cloud browser's life, arranged so that no failure leaves it billing unseen."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from bh.cloud.signals import Hold
from bh_client import codec, paths, spawn, wire
from bh_client.errors import Error
from bh_daemon.remote import cloud, rentals, web
from bh_daemon.remote.cloud import Cloud, Json
from bh_daemon.remote.rentals import KEY_VARIABLE, Rental

_CREATE_SECONDS = 60
_STARTING_SECONDS = 5


def client(seconds: float = _CREATE_SECONDS) -> Cloud:
    return Cloud(cloud.api_url(os.environ), os.environ.get(KEY_VARIABLE), seconds)


def dismiss_daemon(rental: Rental) -> None:
    """After the browser has stopped: end the daemon that was for it, running or killed."""
    if rental.daemon and os.path.lexists(paths.runtime_file(rental.daemon, "browser")):
        with closing(wire.Connection(rental.daemon)) as connection:
            if connection.call("drop-rental", {"id": rental.id}):
                spawn.stop(rental.daemon)


def _stop(rental: Rental, key: str | None) -> None:
    rental.stop(key)
    with suppress(Error):  # what matters is done
        dismiss_daemon(rental)


@contextmanager
def _stopped_on_failure(rental: Rental, key: str | None, hold: Hold) -> Iterator[None]:
    try:
        with hold.lifted():
            yield
    except BaseException as failure:
        cause = f"{failure.message} " if isinstance(failure, Error) else ""
        try:
            _stop(rental, key)
        except Error as billing:
            raise Error.from_reply(billing.to_reply() | {"error": cause + billing.message}) from None
        if isinstance(failure, Error):
            stopped = {"error": f"{cause}The cloud browser {rental.id} was stopped.", "browserId": rental.id}
            raise Error.from_reply(failure.to_reply() | stopped | {"hint": "Create another."}) from None
        raise


@contextmanager
def _signals_held() -> Iterator[Hold]:
    with Hold() as hold:
        try:
            yield hold
        except Error as error:
            if hold.caught:  # the signal is about to end us, before anyone could report this
                print(codec.dumps(error.to_reply()).decode(), file=sys.stderr, flush=True)
            raise


@contextmanager
def rented(body: Json, daemon: str | None = None) -> Iterator[tuple[Rental, Json]]:
    """A new browser and the cloud's account of it. If the block fails or is interrupted, the browser is stopped."""
    api, folder = client(), rentals.folder(os.environ)
    with _signals_held() as hold:
        try:
            made = api.create("/browsers", body)
        except Error as error:
            if not error.details.get("unsure"):
                raise
            problem = f"{error.message} A browser may have been made all the same, and be billing."
            hint = "Do not repeat this yet: look for it in `bh list-browsers --active`, and `bh stop-browser ID` it."
            raise Error(error.code, problem, hint, retryable=False) from None
        rental = Rental(cloud.checked_id(made["id"], "The cloud's id"), api.url, folder, _end_of(made), daemon)
        try:
            rental.write()
        except OSError:
            _stop(rental, os.environ.get(KEY_VARIABLE))
            raise
        with _stopped_on_failure(rental, os.environ.get(KEY_VARIABLE), hold):
            yield rental, _once_ready(api, made)


def _end_of(made: Json) -> float:
    latest = time.time() + rentals.LONGEST_SECONDS
    try:
        end = datetime.fromisoformat(made["timeoutAt"])
    except LookupError, TypeError, ValueError:
        return latest
    seconds = end.replace(tzinfo=end.tzinfo or UTC).timestamp()
    return seconds + 60 if seconds > time.time() else latest  # our clock may be ahead of the cloud's


def _once_ready(api: Cloud, made: Json) -> Json:
    deadline = time.monotonic() + _STARTING_SECONDS
    while True:
        try:
            if not made.get("cdpUrl"):
                with suppress(Error):
                    made = made | api.get(f"/browsers/{made['id']}")
            if not made.get("cdpUrl"):
                raise Error("browser_not_found", "The cloud gave the browser no CDP address.", retryable=True)
            return made | {"cdpWsUrl": web.websocket_of(made["cdpUrl"], {})}
        except Error as error:
            if not error.retryable or time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def require_free(name: str) -> None:
    """Start the daemon, and refuse it if it has a browser: better now than after one is paid for."""
    with closing(wire.Connection(name)) as connection:
        state = codec.loads(connection.exchange({"meta": "ping", "params": {}}).decode())
    if state["connected"] or state["browser"] in ("cloud", "launched"):
        problem = f"The daemon {name!r} already has a browser ({state['browser']}), so none was created."
        raise Error("endpoint_mismatch", problem, f"Pick another name, or run `bh stop-daemon {name}` first.")


def attached(rental: Rental, websocket: str) -> wire.Connection:
    """A connection whose calls go to this browser, whatever other one our own variables name."""
    env = {"BU_CDP_WS": websocket, "BU_BROWSER_ID": rental.id, "BU_CDP_URL": "", "BU_CDP_HEADERS": ""}
    return wire.Connection(rental.daemon, env)


def attach_given(connection: wire.Connection, env: Mapping[str, str], params: Json) -> None:
    """Connect a daemon to the cloud browser that `env` names, which is stopped if that first attach fails."""
    rental = rentals.named_in(env, connection.name)
    assert rental is not None
    in_use = (earlier := rentals.noted(env).get(rental.id)) is not None and earlier.daemon is not None
    try:
        connection.call("take-endpoint")
    except Error as error:  # a slip of the caller's, which is no reason to lose the browser
        hint = f"{error.hint} The cloud browser is still billing: `{rental.stop_command}` stops it."
        raise Error.from_reply(error.to_reply() | {"hint": hint}) from None
    if in_use:  # it has work in it, and the link may come back
        connection.call("connect", params)
        return
    with _signals_held() as hold, _stopped_on_failure(rental, env.get(KEY_VARIABLE), hold):
        connection.call("connect", params)


def checks() -> list[dict[str, Any]]:
    """For `doctor`: each browser that may be billing, and whether a daemon will stop it."""
    found = []
    for rental in rentals.noted(os.environ).values():
        state = None
        with suppress(Error):
            state = wire.ask(rental.daemon, {"meta": "ping"}, 3) if rental.daemon else None
        held = state is not None and state.get("browserId") == rental.id
        keeper = f"the daemon {rental.daemon} holds it" if held else "no daemon holds it"
        detail = f"{rental.id} bills until {time.strftime('%H:%M', time.localtime(rental.ends_at))}, and {keeper}"
        found.append({"name": "cloud browser", "ok": held, "detail": detail, "fix": rental.stop_command})
    return found
