"""The browser path: load a page in a tab, wait for it, and take what was asked for."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import trio

from bh_client.errors import Error
from bh_daemon.browser import console, netlog, observe, selectors, storage
from bh_daemon.browser.frames import DocumentGone
from bh_daemon.browser.loading import network_error
from bh_daemon.browser.navigate import main_request, navigate
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.settle import Moment, settle
from bh_daemon.browser.sight import Walk
from bh_daemon.browser.tab import Tab
from bh_daemon.browser.traffic import Request
from bh_daemon.fetch import digest, http, reading
from bh_daemon.fetch.job import Job
from bh_daemon.fetch.reply import Reply
from bh_daemon.fetch.steering import Steering
from bh_daemon.fetch.tabs import Stage

_EMPTY_PAGE_SECONDS = 12
_CAPTURE_SECONDS = 1


async def render(job: Job, stage: Stage, seats: Seats) -> bool:
    """False if the URL is a file, which a browser would save and not show."""
    tab, steering = stage.tab, Steering(job, stage)
    with _watching(job, stage):
        with job.phase("tab"):
            await tab.attach()
            tab.keep_awake(True)
            if job.order.wait.selector and not (tab.trouble or tab.loading.pending):
                await (await tab.top()).call("checkSelector", selectors.parse(job.order.wait.selector))
        async with steering.in_force():
            since = Moment.now(tab)
            with job.phase("navigate"):
                url = job.reply.url if job.reply and not job.order.repeatable else str(job.url.copy_with(userinfo=b""))
                would_only_scroll = "#" in url and url.partition("#")[0] == tab.loading.url.partition("#")[0]
                if would_only_scroll:
                    await navigate(tab, "about:blank")
                try:
                    is_download = await navigate(tab, url)
                except Error:
                    if not steering.met_file:  # for which we have cut the navigation off ourselves
                        raise
                if steering.met_file or is_download:
                    return False
                await _receive(job, tab, since)
            if tab.loading.committed > since.mark and not tab.loading.failed:
                with job.phase("wait"):
                    await _wait(job, tab, seats, since)
            with job.phase("capture"):
                while True:
                    try:
                        await _capture(job, tab, seats, since)
                        return True
                    except DocumentGone:  # it has moved on by itself
                        job.artifacts.discard()
                        await settle(tab, since, job.deadline)
    raise AssertionError("unreachable: `_watching` raises what ended the block")


@contextmanager
def _watching(job: Job, stage: Stage) -> Iterator[None]:
    """Ends the block when the tab is in trouble. A dialog is dismissed, unless the tab is the caller's own."""
    tab, troubles = stage.tab, []

    def watch(error: Error) -> None:
        if error.code == "dialog_open" and not stage.is_callers:
            tab.session.notify("Page.handleJavaScriptDialog", {"accept": False})
            if (warning := "A dialog that the page opened was dismissed.") not in job.warnings:
                job.warnings.append(warning)
        else:
            troubles.append(error)
            scope.cancel()

    tab.watchers.add(watch)
    try:
        with trio.CancelScope() as scope:
            yield
    finally:
        tab.watchers.discard(watch)
    if scope.cancelled_caught:
        raise troubles[0]


async def _receive(job: Job, tab: Tab, since: Moment) -> None:
    """Wait for the whole of the document: half a page must not pass for all of it."""
    if (request := main_request(tab, since.mark)) is None:
        return
    most = job.order.max_bytes
    await tab.until(lambda: request.id not in tab.traffic.open or request.size > most)
    if request.size > most:
        tab.session.notify("Page.stopLoading")
        raise http.too_large(request.url, most)


async def _wait(job: Job, tab: Tab, seats: Seats, since: Moment) -> None:
    if job.order.wait.kind != "auto":
        await job.order.wait.satisfy(tab, seats, job.deadline)
        return
    settled = await settle(tab, since, job.deadline)
    # Settling has a short bound, to keep actions quick. A page that has nothing to show yet is worth more patience.
    patience = min(trio.current_time() + _EMPTY_PAGE_SECONDS, job.deadline - _CAPTURE_SECONDS)
    while tab.traffic.awaited(since.mark) and trio.current_time() < patience and await _is_nearly_empty(tab):
        answers = tab.traffic.last_answer
        if await tab.until(lambda: tab.traffic.last_answer > answers, patience):  # noqa: B023
            settled = await settle(tab, since, job.deadline)
    if settled.busy:
        with_what = "changing" if settled.busy_in and not tab.traffic.awaited(since.mark) else "loading"
        job.warnings.append(f"The page was still {with_what}. If content is missing, give a `wait`.")


async def _is_nearly_empty(tab: Tab) -> bool:
    with suppress(DocumentGone):
        return bool(await (await tab.top()).call("textLength") < digest.SHELL_CHARACTERS)
    return True


async def _capture(job: Job, tab: Tab, seats: Seats, since: Moment) -> None:
    order, artifacts = job.order, job.artifacts
    requests = [each for each in tab.traffic.since(since.mark) if each.type == "Document"]
    shown = next((each for each in requests if each.id == tab.loading.loader_id), None)
    request = shown or main_request(tab, since.mark)
    # An answer that Chrome does not show is still an answer, and a page may call `window.stop()` on itself.
    answered = request and request.status and (tab.loading.failed or not shown)
    if request and request.failure and request.failure != "net::ERR_ABORTED" and not answered:
        raise network_error(request.failure, request.url)
    has_page = tab.loading.committed > since.mark and not tab.loading.failed  # not after a 204, or an empty 404
    reply = _reply_to(request, tab.loading.url if has_page or not request else request.url)
    if job.reply and not order.repeatable and request is next(iter(requests), None):
        reply.http_version, reply.remote_addr = job.reply.http_version, job.reply.remote_addr

    is_markup = reply.is_html or not reply.mime_type
    if request and has_page and ("body" in order.want or not is_markup):
        body = await netlog.response_body(request, reveal=True)
        reply.body, reply.body_lost = body.encode() if isinstance(body, str) else body or b"", body is None
        if isinstance(body, str):
            reply.text = body
    top = await tab.top()
    if has_page and is_markup:
        # Style sheets count only for a shell: a static page must read as it does off the wire.
        page = await Walk(top, "markup", None, job.reason == digest.EMPTY_SHELL).result()
        if len(page["html"]) > order.max_bytes + 10_000:
            raise http.too_large(reply.url, order.max_bytes)
        reply.mime_type = reply.mime_type or page["type"]
        read = await reading.of_html(page["html"], page["url"], order)
        if read.content == "" and reply.status < 400:
            job.warnings.append("The page shows no text. If it comes late, give a `wait` such as selector:CSS.")
    else:
        read = digest.Reading() if reply.body_lost else await reading.of_reply(reply, order)

    if "rendered_html" in order.want:
        artifacts.save("rendered_html", ".html", (await top.call("outerHtml") if has_page else "").encode())
    if "screenshot" in order.want:
        picture = await tab.picture({"optimizeForSpeed": True})
        artifacts.save("screenshot", ".png", b64decode(picture["data"]))
    if "observation" in order.want:
        artifacts.save_json("observation", await observe.observe(tab, seats))
    if "network" in order.want:
        har = await netlog.har(tab.traffic.since(since.mark), bodies=True, reveal=order.reveal)
        artifacts.save_json("network", har)
    if "console" in order.want:
        artifacts.save_json("console", console.since(tab.events, since.mark, order.reveal))
    if "storage" in order.want:
        artifacts.save_json("storage", await storage.of_page(tab))
    if not has_page and job.reply and job.reply.status == reply.status and not job.reply.file:
        reply, read = job.reply, job.reading  # Chrome has put a page of its own in the place of this body
    job.reply, job.reading, job.rendered, job.observed = reply, read, True, request is not None


def _reply_to(request: Request | None, url: str) -> Reply:
    if request is None:
        return Reply(url, 0)
    headers = [(name.lower(), value) for name, value in netlog.response_headers(request).items()]
    reply = Reply(url, request.status or 0, headers, *netlog.connection(request))
    reply.mime_type = request.mime_type  # after a 304, the headers on the wire have none
    return reply
