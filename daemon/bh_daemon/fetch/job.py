"""One URL from request to result: plain HTTP first, and a browser if that has not brought the page."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx2
import trio

from bh_client.errors import Error
from bh_daemon import masking
from bh_daemon.browser.budget import head
from bh_daemon.cdp.connection import Json
from bh_daemon.fetch import digest, http, reading
from bh_daemon.fetch.artifacts import Artifacts, suffix_of
from bh_daemon.fetch.digest import Reading
from bh_daemon.fetch.order import Order
from bh_daemon.fetch.reply import Reply

_WALL_WARNING = (
    "This is a challenge for bots, not the page. Let the user pass it: `bh goto URL`, `bh handoff`, then `bh read`."
)


@dataclass
class Job:
    url: httpx2.URL
    order: Order
    artifacts: Artifacts
    seconds: float  # as the caller set them
    deadline: float
    latest: float  # the whole call's deadline
    began: float = field(default_factory=trio.current_time)
    reply: Reply | None = None
    reading: Reading = field(default_factory=Reading)
    rendered: bool = False
    observed: bool = True
    reason: str | None = None  # for which the browser was turned to
    warnings: list[str] = field(default_factory=list)
    phases: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """A timed step, which ends at the deadline."""
        began = trio.current_time()
        try:
            with trio.move_on_at(self.deadline):
                yield
                return
            raise self.timed_out()
        finally:
            self.phases[name] = round(self.phases.get(name, 0) + 1000 * (trio.current_time() - began), 1)

    def timed_out(self) -> Error:
        problem = f"{str(self.url)[:300]} did not load in {self.seconds:g} s."
        if self.order.repeatable:
            return Error("navigation_timeout", problem)
        return Error("navigation_timeout", problem, http.MAY_HAVE_ARRIVED, retryable=False)

    async def over_http(self, client: http.Http) -> None:
        with self.phase("http"):
            reply = await client.get(self.url, self.artifacts.path_for_body)
        if reply.file:
            self.artifacts.files["body_file"] = reply.file
        with self.phase("convert"):
            self.reply, self.reading = reply, await reading.of_reply(reply, self.order)

    def why_escalate(self) -> str | None:
        assert self.reply is not None
        if self.reply.status >= 400:
            return f"http_status_{self.reply.status}"
        return self.reading.kind

    def result(self, max_inline: int) -> Json:
        assert self.reply is not None
        order, reply, read, artifacts = self.order, self.reply, self.reading, self.artifacts
        shown = str if order.reveal else masking.shown_url
        result: Json = {
            "request_url": shown(str(self.url)),
            "final_url": shown(reply.url),
            "status": reply.status or None,
        }
        result |= {key: value for key, value in (("title", read.title), ("content_type", reply.mime_type)) if value}
        if "content" in order.want and read.content is not None:
            result["content"] = head(read.content, max_inline)
            if len(result["content"]) < len(read.content):
                result["truncated"] = True
            artifacts.save("content", ".md" if reply.is_html else suffix_of(reply), read.content.encode())
        if "text" in order.want and read.text is not None:
            artifacts.save("text", ".txt", read.text.encode())
        if read.content is read.text is None and order.want & {"content", "text"} and order.method != "HEAD":
            self.warnings.append(f"It is {reply.mime_type or 'a file'}, not text: see `body_file`.")
        if reply.body_lost:
            self.warnings.append("The browser has not kept the body: get it with `--render none`.")
        body_in_hand = not (reply.file or reply.body_lost or order.method == "HEAD")
        if body_in_hand and ("body" in order.want or not reply.is_text):
            artifacts.save("body", suffix_of(reply), reply.body)
        if read.kind == digest.BOT_WALL:
            result["page_kind"] = read.kind
            self.warnings.append(_WALL_WARNING)
        elif read.kind and not self.rendered and reply.status < 400:
            result["page_kind"] = read.kind
            self.warnings.append("The page seems to load its content by script, and may need a browser to show it.")
        if read.refreshes_to and not self.rendered:
            self.warnings.append(f"The page refreshes to {shown(read.refreshes_to)}")
        return result | artifacts.files | {"warnings": self.warnings, "trace": self.trace()}

    def trace(self) -> Json:
        return {
            "render_mode": self.order.render,
            "render_used": self.rendered,
            **({"escalation_reason": self.reason} if self.reason else {}),
            "main_request_observed": self.observed,
            "duration_ms": round(1000 * (trio.current_time() - self.began), 1),
            "phase_ms": self.phases,
            "http_version": self.reply and self.reply.http_version,
            "remote_addr": self.reply and self.reply.remote_addr,
        }
