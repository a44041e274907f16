"""What a page asks of a person: dialogs, and the steps that only the user can take."""

import re
from contextlib import suppress
from typing import Literal

import trio

from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.browser import scripts
from bh_daemon.browser.frames import DocumentGone, Session
from bh_daemon.browser.settle import Moment
from bh_daemon.cdp.connection import CdpError, Json
from bh_daemon.ops.action import Action, acting, operation
from bh_daemon.ops.call import FIRST_ANSWER_SECONDS, Call
from bh_daemon.ops.registry import Text
from bh_daemon.ops.waiting import is_truthy


@operation(during_dialog=True)
async def handle_dialog(
    call: Call,
    action: Literal["accept", "dismiss"] = "accept",
    prompt_text: str | None = None,
    *,
    settle: bool = True,
    wait_for: str | None = None,
) -> Json:
    """Answer the open alert, confirm, prompt or leave-page dialog, and show what followed.

    action: OK or Cancel.
    prompt_text: The answer to a prompt. Default: the text that it offers.

    $ bh handle-dialog accept
    """
    if action == "dismiss" and await _dismiss_unseen(call):
        async with acting(call, settle, wait_for, navigates=True) as answering:
            await answering.begin_untargeted()
        return answering.effects
    async with acting(call, settle, wait_for, navigates=True) as answering:
        tab, dialog = answering.tab, answering.tab.dialog
        text = (dialog or {}).get("default_prompt", "") if prompt_text is None else prompt_text
        answering.begin()
        if dialog and dialog["type"] == "beforeunload" and action == "accept":
            tab.loading.expect_navigation()
        try:
            await tab.session.post("Page.handleJavaScriptDialog", {"accept": action == "accept", "promptText": text})
        except CdpError:
            raise Error("no_dialog", "No dialog is open.") from None
        await tab.until(lambda: tab.dialog is not dialog or dialog is None)
    return answering.effects


async def _dismiss_unseen(call: Call) -> bool:
    """Whether the tab was silent from the start, as it is behind a dialog that opened before we attached."""
    tab = await call.tab(even_crashed=True)
    if await tab.shows_life(trio.current_time() + min(FIRST_ANSWER_SECONDS, call.timeout / 2)):
        return False
    call.commit()
    await tab.dismiss_unseen_dialog()
    return True


async def _holds(action: Action, until: str) -> bool:
    kind, _, rest = until.partition("=")
    if kind == "url" or re.prefixmatch(r"https?://|/(?!/)|\*\*?/", until):
        return urls.matches(rest if kind == "url" else until, action.tab.loading.url)
    if kind != "js" and not re.prefixmatch(r"(window|document|location)\.", until):
        try:
            return any(answer["visible"] for _, answer in await action.search(until, acting=False).matches())
        except Error as error:
            if error.code != "invalid_argument":
                raise
    return await is_truthy(action.tab, rest if kind == "js" else until)


@operation(timeout=600, agent=False)
async def handoff(call: Call, message: Text = "Your turn.", *, until: Text | None = None) -> Json:
    """Bring the tab to the front for the user, as for a login or a second factor, and wait for them.

    message: Shown to them in the page, beside a Done button.
    until: A selector, url=PATTERN or js=EXPRESSION. Default: until they press Done.

    $ bh handoff 'Please sign in' --until 'url=/dashboard'
    """
    tab, browser = await call.tab(), await call.browser()
    done = trio.Event()

    def note_done(_: Session, method: str, params: Json) -> None:
        if method == "Runtime.bindingCalled" and (params["name"], params["payload"]) == (scripts.BINDING, "done"):
            done.set()

    call.on_timeout = lambda: Error("wait_timeout", f"The user has not finished. The page is {tab.loading.url[:300]}.")
    await browser.focus.give_to(tab.id)
    watcher, start = Action(call, tab, settles=False), Moment.now(tab)
    tab.listeners.append(note_done)
    try:  # the tab's lock is not held meanwhile: this is the user's turn, however long
        while not (until is None and done.is_set()):
            with suppress(DocumentGone), tab.until_dialog():
                if until is not None and await _holds(watcher, until):
                    break
                await (await tab.top()).call("showBanner", message[:500], until is None)
            await trio.sleep(0.1)
    finally:
        tab.listeners.remove(note_done)
        for document in tab.frames.documents():
            document.notify("hideBanner")
    async with acting(call, True, None, tab=tab, navigates=True) as action:
        await action.begin_untargeted()
    return action.effects | {"navigated": tab.loading.navigated_since(start.mark)}
