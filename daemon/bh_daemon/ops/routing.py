"""Answering or refusing a tab's requests in the site's place."""

import mimetypes
from pathlib import Path
from typing import Annotated, Any

import msgspec

from bh_client.errors import Error
from bh_daemon import folders, masking
from bh_daemon.browser.routes import Route, Rules
from bh_daemon.cdp.connection import Json
from bh_daemon.headers import as_body, checked_pairs, header
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text, family

operation = family("Network and state", page=True, changes=True)


def _listing(rules: Rules) -> Json:
    def described(route: Route) -> Json:
        outcome = {"status": route.reply[0]} if route.reply else {"abort": True}
        return {"url": route.url, **({"method": route.method} if route.method else {}), **outcome, "hits": route.hits}

    return {"routes": masking.mask(list(map(described, rules.routes)))}


@operation(verbatim=("body",))
async def route(
    call: Call,
    url: Text,
    *,
    abort: bool = False,
    status: Annotated[int, msgspec.Meta(ge=200, le=599)] | None = None,
    body: str | dict[str, Any] | list[Any] | None = None,
    file: Path | None = None,
    content_type: Text | None = None,
    headers: dict[str, str | int] | None = None,
    method: Text | None = None,
) -> Json:
    """Make this tab's requests for some URLs fail, or answer them with a canned reply. The newest route wins.

    url: Part of the URL, or a glob with `*`.
    abort: Make them fail.
    status: The reply's status. Default: 200.
    body: The reply: text, or an object or a list to send as JSON.
    file: A file to reply with instead.
    content_type: Default: by the file's name, or by what the body looks like.
    headers: More headers of the reply.
    method: Only requests with this method.

    $ bh route '*/api/user' --body '{"name": "Ada"}'
    $ bh route '*.png' --abort
    """
    answers = any(each is not None for each in (status, body, file, content_type, headers))
    if abort == answers or (file and body is not None):
        raise Error("invalid_argument", "Give either `abort`, or a reply with one body.", call.op.usage_hint)
    if file and not file.is_file():
        raise folders.no_file(file)
    data, guessed = as_body(body, "text/plain; charset=utf-8") if body is not None else (b"", "text/plain")
    if file:
        data, guessed = file.read_bytes(), mimetypes.guess_type(file)[0] or "application/octet-stream"
    given = checked_pairs("header", (headers or {}) | ({"Content-Type": content_type} if content_type else {}))
    given = ({} if header(given, "content-type") else {"Content-Type": guessed}) | given
    rules, new = Rules.of(await call.tab()), Route(url, method, None if abort else (status or 200, given, data))
    await rules.change(add=[new], remove=[old for old in rules.routes if (old.url, old.method) == (url, new.method)])
    return _listing(rules)


@operation()
async def unroute(call: Call, url: Text | None = None) -> Json:
    """Remove a route of this tab, or all of them.

    url: Exactly as it was given to `route`.

    $ bh unroute '*/api/user'
    """
    rules = Rules.of(await call.tab())
    gone = [each for each in rules.routes if url in (None, each.url)]
    if url and not gone:
        known = ", ".join(repr(each.url) for each in rules.routes) or "none"
        raise Error("invalid_argument", f"This tab has no route {url[:200]!r}. It has: {known}.", call.op.usage_hint)
    await rules.change(remove=gone)
    return {"removed": len(gone)} | _listing(rules)
