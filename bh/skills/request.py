"""Running a skill's one request, in place of its steps."""

from typing import Any

from bh.skills import scripts
from bh.skills.session import Session
from bh_client.errors import Error
from bh_daemon.skills.answers import origin
from bh_daemon.skills.format import Request
from bh_daemon.skills.template import fill


def _tokens(session: Session, request: Request) -> dict[str, str]:
    if not request.tokens:
        return {}
    landed = session.act("goto", url=fill(request.page, session.args))["url"]
    found = session.act("js", expression=scripts.call("tokens")) if origin(landed) == origin(request.page) else {}
    if lost := [place for place in request.tokens.values() if place not in found]:
        raise Error("login_required", f"The page {landed} has no token at {lost[0]}.")
    return {name: found[place] for name, place in request.tokens.items()}


def run(session: Session, request: Request, *, logged_in: bool) -> Any:
    tokens = _tokens(session, request)
    session.args |= tokens
    session.secrets |= tokens.keys()
    return session.send(request, logged_in)
