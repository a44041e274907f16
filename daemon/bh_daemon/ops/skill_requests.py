"""Sending the request of a skill. It is done here so that a run costs its caller no more than any other command."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import trio

from bh_client.errors import Error
from bh_client.local import LEFT_TO_CALLER
from bh_daemon import jsonio, urls
from bh_daemon.fetch import http
from bh_daemon.fetch.order import Order
from bh_daemon.ops import fetch_run, registry
from bh_daemon.ops.call import Call
from bh_daemon.skills import answers, arguments, store
from bh_daemon.skills.format import Request
from bh_daemon.skills.template import fill, names_in

operation = registry.family("Skills", internal=True, timeout=30)

_AT_ONCE_BYTES = 200_000  # more is read in a thread, so that other callers do not wait


@operation()
async def skill_request(call: Call, request: Request, args: dict[str, str], logged_in: bool) -> Any:
    """Send a skill's request, and give its result.

    request: As in the skill's file.
    args: Its arguments and tokens.
    logged_in: Use the browser's cookies.

    $ bh pypi/search --query trio
    """
    order, url = Order(), urls.complete(str(fill(request.url, args)))
    order.set_headers(fill(request.headers, args))
    data = None if request.json is None else jsonio.encode(fill(request.json, args)).decode()
    order.set_body(request.method, data, fill(request.form, args))
    jar = (await fetch_run.users_tabs(call, order, logged_in, in_tab=False))[1] if logged_in else []
    late = partial(Error, "navigation_timeout", f"{answers.page_of(url)[:300]} did not answer in {call.timeout:.3g} s.")
    call.on_timeout = late if order.repeatable else partial(late, http.MAY_HAVE_ARRIVED, retryable=False)
    reply = await http.Http(call.daemon.part(http.Pools), call.env, order, jar).get(http.address(url))

    def result() -> Any:
        return answers.result_of(request, args, url, reply.url, reply.status, reply.text)

    return result() if len(reply.body) <= _AT_ONCE_BYTES else await trio.to_thread.run_sync(result)


@operation()
async def skill_at_once(call: Call, name: str, given: dict[str, Any], flags: list[str]) -> Any:
    """Run `bh site/name` if it is a proven GET that needs no page and no secret. All else is left to the caller.

    name: site/name.
    given: The fields on stdin.
    flags: The rest of the command line.

    $ bh pypi/search --query trio --timeout 10
    """
    plain = None
    with suppress(Error, OSError):  # the caller will meet it too, and word it
        plain = _plain_run(call, name, given | arguments.from_flags(name, flags))
    if plain is not None:
        try:
            return await skill_request(call, *plain)
        except Error as error:
            if error.code != "login_required":
                raise
    raise Error(LEFT_TO_CALLER, f"{name} needs more than one request.")


def _plain_run(call: Call, name: str, given: dict[str, Any]) -> tuple[Request, dict[str, str], bool] | None:
    if not Path(call.env.get("BH_HOME") or "/").is_absolute():
        return None
    fields, skill = arguments.fields_of(name, given), store.load(name, call.env)
    request, values = skill.request, fields["params"]
    if request is None or skill.strategy == "ui" or request.method != "GET" or request.tokens or not skill.proven:
        return None
    if fields.keys() - {"action", "name", "params", "daemon_name", "timeout"}:
        return None
    if "timeout" in fields and call.timeout_given is None:  # it is no number
        return None
    secrets = {key for key, param in skill.params.items() if param.secret}
    if secrets & names_in([request.url, request.headers]) or {*map(type, values.values())} - {str, int, float}:
        return None
    arguments.check(name, skill, args := arguments.as_text(values))
    return request, args, skill.strategy == "cookie"
