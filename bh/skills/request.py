"""Running a skill's one request, in place of its steps."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from bh.skills import extract, scripts
from bh.skills.format import Request
from bh.skills.journal import LOGIN_WORDS, origin, page_of, says_no
from bh.skills.session import Session
from bh.skills.template import fill
from bh_client.errors import Error


def _tokens(session: Session, request: Request) -> dict[str, str]:
    if not request.tokens:
        return {}
    landed = session.act("goto", url=fill(request.page, session.args))["url"]
    found = session.act("js", expression=scripts.call("tokens")) if origin(landed) == origin(request.page) else {}
    if lost := [place for place in request.tokens.values() if place not in found]:
        raise Error("login_required", f"The page {landed} has no token at {lost[0]}.")
    return {name: found[place] for name, place in request.tokens.items()}


def _send(session: Session, request: Request, args: Mapping[str, str], logged_in: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {"method": request.method, "headers": each_as_text(fill(request.headers, args))}
    if request.form is not None:
        fields["form"] = each_as_text(fill(request.form, args))
    elif request.json is not None:
        fields["data"] = msgspec.json.encode(fill(request.json, args)).decode()
    reply: dict[str, Any] = session.fetch(str(fill(request.url, args)), logged_in, **fields)
    return reply


def each_as_text(pairs: dict[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in pairs.items()}


def run(session: Session, request: Request, *, logged_in: bool) -> Any:
    reply = _send(session, request, session.args | _tokens(session, request), logged_in)
    text = Path(reply["content_file"]).read_text("utf-8") if "content_file" in reply else ""
    for key in reply.keys() & {"content_file", "body_file"}:  # logged-in data, which nobody asked to keep
        Path(reply[key]).unlink()
    status, where = reply["status"], f"{request.method} {page_of(reply['request_url'])}"
    sent_to_login = LOGIN_WORDS.search(page_of(reply["final_url"])) and not LOGIN_WORDS.search(request.url)
    if status in (401, 403) or sent_to_login:
        raise Error("login_required", f"{where} " + ("leads to a login page." if sent_to_login else f"gave {status}."))

    def failure(code: str, what: str, hint: str | None = None, **more: Any) -> Error:
        from bh_daemon import masking

        said = " ".join(masking.mask_body(session.hide(text[:20_000])).split())[:300]
        return Error(code, f"{where} {what}: {said}", hint, **more)

    if status >= 400:
        passing = request.method == "GET" and (status == 429 or status >= 500)
        hint = "The site is busy or down: retry later." if passing else "Check the arguments."
        raise failure("http_error", f"gave {status}", hint, retryable=passing, status=status)
    try:
        data = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        raise failure("skill_step_failed", "no longer gives JSON") from None
    if says_no(data):
        raise failure("skill_step_failed", "was refused", "Check the arguments.")
    return extract.apply(request.result, data, session.args)
