"""Stopping a tab's requests on their way, to answer, refuse or change them."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bh_daemon import urls
from bh_daemon.browser.frames import Session
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json
from bh_daemon.headers import header, listed, lowered

type Verdict = tuple[str, Json]  # a method of the Fetch domain, and its parameters
ABORT: Verdict = "failRequest", {"errorReason": "Failed"}


def fulfil(status: int, headers: Iterable[tuple[str, str]], body: bytes) -> Verdict:
    reply = {"responseCode": status, "responseHeaders": listed(headers), "body": b64encode(body).decode()}
    return "fulfillRequest", reply | {"responsePhrase": "OK" if status == 200 else "Routed"}


@dataclass(eq=False)
class Rule:
    patterns: list[Json]  # which requests Chrome is to stop for it
    decide: Callable[[Json], Verdict | None]  # None leaves the request to the next rule
    uncached: bool = False  # neither the cache nor a service worker may answer in its place
    proxy_login: Json | None = None


class Route(Rule):
    """A caller's rule: requests for some URLs fail, or get a canned reply."""

    def __init__(self, url: str, method: str | None, reply: tuple[int, dict[str, str], bytes] | None) -> None:
        super().__init__([{"urlPattern": "*" + re.sub(r"[?\\]", r"\\\g<0>", url) + "*"}], self._decide, True)
        self.url, self.method, self.reply = url, method and method.upper(), reply
        self.hits = 0

    def _decide(self, paused: Json) -> Verdict | None:
        request = paused["request"]
        asked = lowered(request["headers"])
        preflight = asked.get("access-control-request-method")
        if "responseStatusCode" in paused or not urls.matches(self.url, request["url"]):
            return None
        if self.method not in (None, preflight or request["method"]):
            return None
        self.hits += not preflight
        if self.reply is None:
            return ABORT
        # Without these, a page could not read a reply that stands in for another origin's.
        allowed = {"Origin": asked["origin"], "Credentials": "true"} if "origin" in asked else {}
        status, headers, body = (204, {}, b"") if preflight else self.reply
        if preflight:
            allowed |= {"Methods": preflight, "Headers": asked.get("access-control-request-headers", "")}
        cors = {f"Access-Control-Allow-{name}": value for name, value in allowed.items()}
        cors = {name: value for name, value in cors.items() if not header(headers, name.lower())}
        return fulfil(status, (cors | headers).items(), body)


class Rules:
    """A tab's rules, which live among its listeners. The newest is asked first."""

    def __init__(self, tab: Tab) -> None:
        self.all: list[Rule] = []
        self._tab = tab

    @classmethod
    def of(cls, tab: Tab) -> Rules:
        if (rules := next((each for each in tab.listeners if isinstance(each, cls)), None)) is None:
            tab.listeners.append(rules := cls(tab))
        return rules

    @property
    def routes(self) -> list[Route]:
        return [rule for rule in self.all if isinstance(rule, Route)]

    async def change(self, *, add: Iterable[Rule] = (), remove: Iterable[Rule] = ()) -> None:
        gone = set(remove)
        self.all = [rule for rule in self.all if rule not in gone] + list(add)
        patterns = [*rule.patterns for rule in self.all]
        uncached = any(rule.uncached for rule in self.all)
        for method, switch in (("setCacheDisabled", "cacheDisabled"), ("setBypassServiceWorker", "bypass")):
            if self._tab.wanted(f"Network.{method}").get(switch, False) != uncached:
                await self._tab.want(f"Network.{method}", {switch: uncached}, in_frames=True)
        if patterns:
            logs_in = any(rule.proxy_login for rule in self.all)
            await self._tab.want("Fetch.enable", {"patterns": patterns, "handleAuthRequests": logs_in}, in_frames=True)
        else:
            self._tab.unwant("Fetch.enable")
            for session in self._tab.sessions.values():
                session.notify("Fetch.disable")

    def __call__(self, session: Session, method: str, params: Json) -> None:
        if method == "Fetch.requestPaused" and self.all:
            verdicts = filter(None, (rule.decide(params) for rule in reversed(self.all)))
            verb, details = next(verdicts, ("continueRequest", {}))
            session.notify(f"Fetch.{verb}", {"requestId": params["requestId"], **details})
        elif method == "Fetch.authRequired":
            logins = [rule.proxy_login for rule in self.all if rule.proxy_login]
            to_proxy = logins and params["authChallenge"].get("source") == "Proxy"
            answer = {"response": "ProvideCredentials", **logins[0]} if to_proxy else {"response": "CancelAuth"}
            reply = {"requestId": params["requestId"], "authChallengeResponse": answer}
            session.notify("Fetch.continueWithAuth", reply)
