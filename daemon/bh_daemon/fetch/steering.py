"""The rules by which a rendered fetch's requests get the caller's headers, and its downloads are stopped."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.browser import routes
from bh_daemon.browser.routes import Rule, Rules, Verdict
from bh_daemon.cdp.connection import Json
from bh_daemon.fetch import http
from bh_daemon.fetch.job import Job
from bh_daemon.fetch.reply import Reply, parse_type
from bh_daemon.fetch.tabs import Stage
from bh_daemon.headers import cookie_header, cookie_pairs, header, listed, lowered

_AGENT = "Emulation.setUserAgentOverride"
_SHOWN = ("", "text/html", "text/plain", "text/xml", "application/xhtml+xml", "application/xml", "application/json")
_SHOWN_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_OF_THE_WIRE = ("content-encoding", "content-length", "transfer-encoding")


class Steering:
    def __init__(self, job: Job, stage: Stage) -> None:
        self.met_file = False  # the URL is one that a browser would save, not show
        self._job, self._stage = job, stage
        self._origin = f"{job.url.scheme}://{job.url.netloc.decode()}"
        self._headers = http.own_headers(job.order, job.url)
        # A request that may not be repeated has gone over HTTP, and the browser is handed its reply.
        self._answer = None if job.order.repeatable else job.reply

    @asynccontextmanager
    async def in_force(self) -> AsyncIterator[None]:
        order, tab = self._job.order, self._stage.tab
        rules = [Rule([{"resourceType": "Document", "requestStage": "Response"}], self._on_response)]
        if self._headers or order.cookies or self._answer or self._stage.proxy_login:
            rules.append(Rule([{"urlPattern": "*"}], self._on_request, uncached=not self._stage.context))
            rules[-1].proxy_login = self._stage.proxy_login
        earlier_agent = tab.wanted(_AGENT)
        try:
            await Rules.of(tab).change(add=rules)
            if order.user_agent:
                await tab.want(_AGENT, earlier_agent | {"userAgent": order.user_agent}, in_frames=True)
            if self._stage.context:  # where the page's scripts can read them too
                where = {"url": self._origin, "path": "/"}
                for name, value in order.cookies.items():
                    tab.session.notify("Network.setCookie", {"name": name, "value": value, **where})
                if order.cookies:
                    await tab.session.post("Network.getCookies", {"urls": [self._origin]})
            yield
        finally:
            with trio.move_on_after(1, shield=True), suppress(Error):
                await Rules.of(tab).change(remove=rules)
                if order.user_agent and self._stage.is_callers:
                    await tab.want(_AGENT, earlier_agent or {"userAgent": ""}, in_frames=True)
                    if not earlier_agent:
                        tab.unwant(_AGENT)

    def _is_main(self, paused: Json) -> bool:
        return bool(paused["resourceType"] == "Document" and paused["frameId"] == self._stage.tab.frames.top.id)

    def _on_request(self, paused: Json) -> Verdict | None:
        if "responseStatusCode" in paused or "responseErrorReason" in paused:
            return None
        if self._answer and self._is_main(paused):
            answer, self._answer = self._answer, None
            return _replay(answer)
        headers, ours = paused["request"]["headers"], self._job.order.cookies
        held = cookie_pairs(header(headers, "cookie"))
        if urls.origin(paused["request"]["url"]) == self._origin:
            # In a throwaway jar, a cookie with one of our names is ours, or the site's newer one.
            newer = {k: v for k, v in ours.items() if not (self._stage.context and k in dict(held))}
            changes = self._headers | ({"cookie": cookie_header(held, newer)} if newer else {})
        else:  # a jar would give them to the host's other ports too
            others = [cookie for cookie in held if not (self._stage.context and cookie in ours.items())]
            changes = {"cookie": cookie_header(others, {})} if others != held else {}
        if not changes:
            return None
        kept = {name: value for name, value in headers.items() if name.lower() not in (*changes, "cookie")}
        return "continueRequest", {"headers": listed((kept | changes).items())}

    def _on_response(self, paused: Json) -> Verdict | None:
        if not self._is_main(paused) or paused.get("responseStatusCode", 300) // 100 == 3:
            return None
        headers = lowered(paused.get("responseHeaders", []))
        mime_type = parse_type(headers.get("content-type", ""))[0]
        attached = headers.get("content-disposition", "").lower().lstrip().startswith("attachment")
        if not attached and (mime_type in (*_SHOWN, *_SHOWN_PICTURES) or mime_type.endswith("+json")):
            return None
        self.met_file = True
        return "failRequest", {"errorReason": "Aborted"}


def _replay(reply: Reply) -> Verdict:
    return routes.fulfil(reply.status, [each for each in reply.headers if each[0] not in _OF_THE_WIRE], reply.body)
