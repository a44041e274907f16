"""Finding the one request that gave the page the wanted data, and that can stand for all the steps."""

import re
import time
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any
from urllib.parse import parse_qsl, urlsplit, urlunsplit

import msgspec

from bh.skills import matching
from bh.skills.journal import Entry, Exchange, Journal
from bh.skills.marking import Marker, secrets_in_url
from bh.skills.page import Page
from bh.skills.steps import carries_argument
from bh_client.errors import Error
from bh_daemon import masking
from bh_daemon.headers import header
from bh_daemon.skills import extract
from bh_daemon.skills.format import Request, Rule
from bh_daemon.skills.template import literal, names_in, slot

_MAX_TRIED = 3
_SET_BY_BROWSER = re.compile(r"sec-|user-agent|referer|origin|cookie|if-|cache-control|pragma|accept-encoding", re.I)
_TOKEN_LIKE = re.compile(r"[\w.~+/=|:-]{20,}")


def candidates(
    journal: Journal, entries: list[Entry], marker: Marker, needed: set[str], wanted: Any, page: Page
) -> Iterator[tuple[Exchange, Request, Any]]:
    """The best first, each with the data that it gave. With nothing `wanted`, that is whatever the page shows."""
    if any(entry.sends_message for entry in entries):
        return
    tasks = [*journal.tasks_of(entry) for entry in entries]
    answered = [(one, entry) for entry in entries for one in entry.exchanges if one.body and not one.refused]
    # A request that leaves out one of the run's writes would not do the task.
    pool = [(one, entry, one.data) for one, entry in reversed(answered) if all(task is one for task in tasks)]
    if wanted is not None:
        scored = [(matching.score(wanted, data), one, entry, data) for one, entry, data in pool]
        pool = [(one, entry, data) for score, one, entry, data in sorted(scored, key=lambda it: -it[0]) if score]
    elif not needed:
        return  # any request might be the one
    tried: set[str] = set()
    for exchange, entry, data in pool:
        own = marker.fresh()
        request = _request(exchange, entry, own, page)
        if request is None or request.url in tried or own.unclear() or _depends_on_more(exchange, journal, own):
            continue
        if not needed <= names_in([request.url, request.json, request.form, request.headers]):
            continue
        rule = matching.shown_list(data, page.text) if wanted is None else matching.rule_for(wanted, data)
        if rule is None:
            continue
        request.result = _with_slots(rule, own)
        try:
            result = extract.apply(request.result, data, marker.values)
        except Error:
            continue
        if wanted is None or matching.same(wanted, result) or matching.all_shown(result, page.text):
            tried.add(request.url)
            yield exchange, request, result
        if len(tried) == _MAX_TRIED:
            return


def _with_slots(rule: Rule | str, marker: Marker) -> Rule | str:
    """Some answers are keyed by what was asked for."""
    if isinstance(rule, Rule):
        fields = rule.fields
        if isinstance(fields, dict):
            fields = {key: _with_slots(inner, marker) for key, inner in fields.items()}
        return Rule(str(_with_slots(rule.at, marker)), rule.each, fields)
    names = {value: name for name, value in marker.values.items() if not value.isdecimal()}
    return "/".join(slot(names[key], "pointer") if key in names else literal(key) for key in rule.split("/"))


def _depends_on_more(exchange: Exchange, journal: Journal, marker: Marker) -> bool:
    """On today's date, or on an id that the page first looked up by an argument."""
    parts = urlsplit(exchange.url)
    sent = {
        *parts.path.split("/"),
        *(value for _, value in parse_qsl(parts.query)),
        *re.findall(r"[\w-]+", exchange.sent or ""),
    }
    sent -= set(marker.values.values())
    days = [(date.today() + timedelta(shift)).isoformat() for shift in (-1, 0, 1)]
    if any(value.startswith(tuple(days)) for value in sent):
        return True
    ids = {matching.plain(value) for value in sent if re.search(r"\d", value) and len(value) > 1}
    lookups = (one for one in journal.exchanges if one.mark < exchange.mark and one.path != exchange.path)
    return any(one.body and carries_argument(one, marker) and ids & set(matching.leaves(one.data)) for one in lookups)


def _is_now(text: str) -> bool:
    return len(text) == 13 and text.isdecimal() and abs(int(text) / 1000 - time.time()) < 86_400


def _request(exchange: Exchange, entry: Entry, marker: Marker, page: Page) -> Request | None:
    """A token is written down as the place where the page keeps it. One that has no such place is left out."""
    request = Request(exchange.method, "")

    def token(value: str) -> str | None:
        if value in (marker.values[name] for name in marker.secrets & marker.values.keys()):
            return marker.typed(value)
        scheme, _, credential = value.rpartition(" ")
        if (place := page.place_of(credential)) is None or not re.fullmatch(r"[A-Za-z]{0,10}", scheme):
            return None
        names = {known: name for name, known in request.tokens.items()}
        name = names.get(place, f"_token{len(request.tokens) + 1}")
        request.tokens[name] = place
        return f"{scheme} {slot(name)}".strip()

    def members(data: Any) -> Any:
        if not isinstance(data, dict):
            return [members(item) for item in data] if isinstance(data, list) else marker.sent(data)
        hidden = {
            key: token(item) for key, item in data.items() if isinstance(item, str) and item and masking.is_secret(key)
        }
        return {key: hidden.get(key) or members(item) for key, item in data.items() if hidden.get(key, "") is not None}

    parts, hidden = urlsplit(exchange.url), secrets_in_url(exchange.url)
    pairs = [pair for pair in parts.query.split("&") if pair.partition("=")[0] not in hidden]
    query = "&".join(pair for pair in pairs if not re.fullmatch(r"(_|t|ts)?=?(\d+)", pair) or not _is_now(pair[-13:]))
    request.url = marker.url(urlunsplit(parts._replace(query=query, fragment="")))
    for key, value in hidden.items():
        if found := token(value):
            request.url += f"{'&' if '?' in request.url else '?'}{key}={found.removesuffix('}}')}|url}}}}"
    for name, value in exchange.headers.items():
        if masking.is_secret(name) or (_TOKEN_LIKE.fullmatch(value) and name.lower() not in ("accept", "content-type")):
            if not _SET_BY_BROWSER.prefixmatch(name) and (found := token(value)):
                request.headers[name] = found
        elif not _SET_BY_BROWSER.prefixmatch(name):
            request.headers[name] = literal(value)
    kind = header(exchange.headers, "content-type")
    if exchange.writes and "x-www-form-urlencoded" in kind and not (exchange.sent or "").startswith("{"):
        form = parse_qsl(exchange.sent or "", keep_blank_values=True)
        if len(dict(form)) < len(form):
            return None
        request.form = members(dict(form))
        request.headers = {name: value for name, value in request.headers.items() if name.lower() != "content-type"}
    elif exchange.writes:
        try:
            request.json = members(msgspec.json.decode(exchange.sent or ""))
        except msgspec.DecodeError:
            return None
    request.page = marker.fresh().url(entry.url.partition("?")[0]) if request.tokens else ""
    return request


def without_tokens(request: Request) -> Request:
    """Pages add their tokens to every request, and most reads need none."""
    headers = {name: value for name, value in request.headers.items() if not names_in(value) & request.tokens.keys()}
    bare = msgspec.structs.replace(request, headers=headers, tokens={}, page="")
    return request if names_in(msgspec.to_builtins(bare)) & request.tokens.keys() else bare
