"""What a site's answer means: the data, a refusal, or a call to log in."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import msgspec

from bh_client.errors import Error
from bh_daemon import masking, urls
from bh_daemon.skills import extract
from bh_daemon.skills.format import Request

LOGIN_WORDS = re.compile(r"(?<![a-z])(log[ _-]?[io]n|sign[ _-]?[io]n|sso|oauth2?|authori[sz]e|authenticate)", re.I)
_SAID = 300


def origin(url: str) -> str:
    return urls.origin(url) or ""


def page_of(url: str) -> str:
    return origin(url) + urlsplit(url).path


def says_no(data: Any) -> bool:
    """Many APIs refuse with status 200."""
    if not isinstance(data, dict):
        return False
    denied = data.get("ok") is False or data.get("success") is False or data.get("status") in ("error", "fail")
    return denied or bool(data.get("error") or data.get("errors"))


def result_of(request: Request, args: Mapping[str, str], url: str, final_url: str, status: int, text: str) -> Any:
    where = f"{request.method} {page_of(url)}"
    sent_to_login = page_of(final_url) != page_of(url) and LOGIN_WORDS.search(page_of(final_url))
    if status in (401, 403) or (sent_to_login and not LOGIN_WORDS.search(page_of(url))):
        raise Error("login_required", f"{where} " + ("leads to a login page." if sent_to_login else f"gave {status}."))

    def failure(code: str, what: str, hint: str | None = None, **more: Any) -> Error:
        said = " ".join(masking.mask_body(text[:20_000]).split())
        return Error(code, f"{where} {what}: {said[:_SAID]}{'…' * (len(said) > _SAID)}", hint, **more)

    if status >= 400:
        passing = request.method == "GET" and (status == 429 or status >= 500)
        hint = "The site is busy or down: retry later." if passing else "Check the arguments."
        raise failure("http_error", f"gave {status}", hint, retryable=passing, status=status)
    try:
        data = msgspec.json.decode(text)
    except msgspec.DecodeError, RecursionError:
        raise failure("skill_step_failed", "no longer gives JSON") from None
    if says_no(data):
        raise failure("skill_step_failed", "was refused", "Check the arguments.")
    return extract.apply(request.result, data, args)
