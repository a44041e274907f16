"""Which way a fetch goes: plain HTTP first, and a browser if that has not brought the page."""

from contextlib import AsyncExitStack

import trio

from bh_client.errors import Error
from bh_daemon import masking
from bh_daemon.fetch.http import CutShort, Http
from bh_daemon.fetch.job import Job
from bh_daemon.fetch.render import render
from bh_daemon.fetch.tabs import Tabs

_CONNECTION_FAILED = ("dns_resolution_failed", "tls_error", "target_unreachable")


async def follow(job: Job, client: Http, tabs: Tabs) -> None:
    order = job.order
    if order.render == "always" or order.needs_browser:
        job.reason = "artifact_requested" if order.render == "auto" else None
        if order.method != "GET":
            await job.over_http(client)
        if order.method == "HEAD" or (job.reply and job.reply.file) or not await _in_browser(job, tabs):
            if job.reply is None:
                await job.over_http(client)
            job.warnings.append("It is no page that a browser would show, so it was not rendered.")
        return

    failure = None
    try:
        await job.over_http(client)
    except CutShort:
        raise
    except Error as error:
        if order.render == "none" or order.method != "GET" or error.code not in _CONNECTION_FAILED:
            raise
        failure = error
    if order.render == "none" or order.method != "GET":
        return
    job.reason = f"http_failed_{failure.code}" if failure else job.why_escalate()
    if job.reason is None:
        return
    try:
        if not await _in_browser(job, tabs) and failure:
            raise failure
    except Error as error:
        if failure:
            raise (error if error.code in (*_CONNECTION_FAILED, "too_large") else failure) from None
        cause = masking.mask(error.message)
        job.warnings.append(f"This is the plain HTTP reply, since the browser failed ({error.code}): {cause}")


async def _in_browser(job: Job, tabs: Tabs) -> bool:
    # The wait for a free tab is no fault of this URL's.
    queued = trio.current_time()
    with trio.move_on_at(job.latest):
        async with tabs.turns:
            job.deadline = min(job.deadline + trio.current_time() - queued, job.latest)
            kept, job.artifacts.files = job.artifacts.files, {}
            try:
                with trio.move_on_at(job.deadline):
                    async with AsyncExitStack() as stack:
                        with job.phase("tab"):
                            stage = await stack.enter_async_context(tabs.stage())
                        return await render(job, stage, tabs.seats)
            finally:
                if job.rendered:
                    job.artifacts.files, kept = kept, job.artifacts.files
                job.artifacts.discard()
                job.artifacts.files = kept
    raise job.timed_out()
