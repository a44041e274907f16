# Written by scripts/reference.py from the operations. Edit those, and run it again.
# fmt: off
# ruff: noqa
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, overload

def operation_names() -> list[str]: ...

class Methods:
    def batch(self, steps: Sequence[Any], *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> list[Any]:
        r"""Run a list of steps in one call, and give the list of their results.

        It stops at the first failure, whose error adds `step` (counted from 0) and the `results` before it.

        steps: Objects of `op`, a command's name, and that command's fields. The list may be all of stdin.
        """

    def cdp_raw(self, method: str, params: Mapping[str, Any] | None = None, *, session_id: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Send one DevTools protocol call: to the current tab or, for Target.* and Browser.*, to the browser.

        method: Such as Page.getLayoutMetrics.
        params: Its parameters.
        session_id: Send it on this session instead.
        """

    def close_tab(self, target_id: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Close the current tab, or the one named. The user's own tab closes only by its id.

        target_id: From `list-tabs`.
        """

    def completion(self, shell: Literal['bash', 'zsh', 'fish'], *, daemon_name: str | None = None, timeout: float | None = None) -> str:
        r"""Print a script that makes a shell complete bh's commands, flags and choices.

        shell: Your shell.
        """

    def current_tab(self, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Give the tab that this caller's commands go to.
        """

    def daemon_alive(self, name: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Say whether the daemon runs, without starting it.

        name: The daemon; the same as daemon_name.
        """

    def doctor(self, *, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Check the set-up, and give the fix for whatever is wrong. Raises no Allow dialog.
        """

    def drain_events(self, filter: str | Mapping[str, Any] | None = None, *, max_events: int | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> list[dict[str, Any]]:
        r"""Give the DevTools events since your last drain with the same filter, oldest first.

        Each domain keeps its last 1,000 events, within 1 MiB. Draining takes nothing from waiters or other callers.

        filter: An event's name, a glob such as Network.*, or an object {method, params, session_id} whose `params` is a part of the event's own.
        max_events: Give this many at most, and leave the rest for the next drain.
        reveal: Show secrets instead of masking them.
        """

    def ensure_daemon(self, name: str | None = None, *, env: Mapping[str, str] | None = None, wait: float | None = None, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Start the daemon if need be, and return once its browser answers.

        name: The daemon; the same as daemon_name.
        env: Variables for it, such as BU_CDP_WS.
        wait: Seconds to wait for the browser, and for the user to click Allow.
        """

    def ensure_real_tab(self, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Keep the current tab if it is open and not internal; otherwise pick one as for a new caller.
        """

    def guide(self, topic: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None) -> str:
        r"""Print the skill that teaches an agent bh, or the guide to one topic.

        topic: Such as dialogs, iframes or install. The skill ends with the list.
        """

    def iframe_target(self, url_substr: str, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> str | None:
        r"""Find a frame of this tab by its URL, for `js --target-id`. Gives null if there is none.

        Other commands need no such id: refs and selectors reach into every frame.

        url_substr: Part of the frame's URL.
        """

    def install_skill(self, target: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Copy the skill and its guides to where a coding agent looks for skills.

        Run it again after an upgrade. A file that you edited is never overwritten: it is listed under `kept`.

        target: `claude`, `codex`, or a folder of skills, which gets a folder `bh`. Default: each of the two that is set up here, else claude.
        """

    def js(self, expression: str, *, target_id: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> Any:
        r"""Run JavaScript in the page, and give its value.

        The value is that of the last statement, or of `return`. Top-level `await` works, and a promise is
        awaited. NaN, Infinity and BigInt come as text, a DOM node as a short description, undefined as null.

        expression: The code.
        target_id: Run it in this tab, or in this frame from `iframe-target`.
        """

    def launch(self, *, headless: bool | None = None, profile: str | None = None, args: Sequence[str] | None = None, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Start an installed Chrome with a private profile for this daemon, which ends it on stop.

        headless: Show no window. Default: only if there is no display.
        profile: A name, to keep logins in BH_HOME from one launch to the next; or an absolute folder. Default: a new one, which is deleted on stop.
        args: More flags for Chrome.
        """

    def list_daemons(self, *, daemon_name: str | None = None, timeout: float | None = None) -> list[dict[str, Any]]:
        r"""List your running daemons.
        """

    def list_tabs(self, *, include_internal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> list[dict[str, Any]]:
        r"""List the open tabs. `owner` is the name that opened or holds a tab, and null for the user's own.

        include_internal: Also list DevTools, extension pages and the browser's own popups.
        """

    def mcp(self, *, all: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> None:
        r"""Serve the operations as MCP tools, over stdin and stdout.

        `daemon_name`, `tab` and `timeout` become the defaults of every tool.

        all: Offer every operation, not only the everyday ones.
        """

    def notes(self, action: Literal['list', 'show', 'new', 'check'] = 'list', site: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> Any:
        r"""Keep notes on a site: its URL patterns, private APIs, stable selectors, waits and traps.

        With BH_DOMAIN_SKILLS=1, a navigation's `notes` names those that match the page.

        action: `new` starts one in BH_HOME, unless there is one, and gives its path. `check` looks for pixels, narration and secrets, and exits with 1 if it finds any.
        site: A note's name, a host or a URL; to `show` and `check`, also a file. Default: for `new` and `show`, the current page's host; else all.
        """

    def page_info(self, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Give the page's URL and title, its viewport (w, h), scroll (sx, sy) and size (pw, ph).

        While a dialog is open, gives {dialog} instead.
        """

    def restart_daemon(self, name: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Replace the daemon with a new one, which carries on in the same browser and tabs.

        name: The daemon; the same as daemon_name.
        """

    def run(self, file: str | None = None, args: Sequence[str] | None = None, *, code: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> None:
        r"""Run Python in which every operation is a plain function, such as new_tab(url) or js(expression).

        It runs in this process, and prints only what the script prints. A failure's error adds the script's `line`.

        file: The script. Default: stdin.
        args: Its sys.argv[1:]. Put `--` before any that look like flags.
        code: The script's text, instead of a file.
        """

    def stop_daemon(self, name: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Stop the daemon, and the browser that it launched or rents. The user's own Chrome is left as it is.

        name: The daemon; the same as daemon_name.
        """

    def switch_tab(self, target_id: str, *, activate: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Make a tab this caller's own, and its current one.

        target_id: From `list-tabs`, or from an action's `new_tabs`.
        activate: Also bring it to the front of the user's screen.
        """

    def wait_for_console(self, text: str | None = None, *, type: Literal['log', 'debug', 'info', 'warning', 'warn', 'error'] | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Wait for a console message or an uncaught exception. One since your last action counts.

        text: Part of the message.
        type: Its level. An uncaught exception is an error.
        reveal: Show secrets instead of masking them.
        """

    def wait_for_dialog(self, message: str | None = None, *, type: Literal['alert', 'confirm', 'prompt', 'beforeunload'] | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Wait for a dialog, and leave it open. `open` is false if it has been answered since your last action.

        message: Part of its text.
        type: Its kind.
        """

    def wait_for_download(self, filename: str | None = None, *, url: str | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Wait for a download to finish, and give its path. One begun since your last action counts.

        filename: Part of the file's name, or a glob with `*`.
        url: Part of its URL, or a glob with `*`.
        reveal: Show secrets instead of masking them.
        """

    def wait_for_event(self, filter: str | Mapping[str, Any] | None = None, *, method: str | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Wait for a DevTools event of this tab or of the browser. One since your last action counts.

        The Page, Runtime, Network, Log and Target domains are on. Enable any other with `cdp-raw`.

        filter: An event's name, a glob such as Network.*, or an object {method, params, session_id} whose `params` is a part of the event's own.
        method: The event's name; short for a filter of that alone.
        reveal: Show secrets instead of masking them.
        """

    def wait_for_request(self, url: str | None = None, *, method: str | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Wait for the page to send a request. One sent since your last action counts.

        url: Part of its URL, or a glob with `*`.
        method: Such as POST.
        reveal: Show secrets instead of masking them.
        """

    def wait_for_response(self, url: str | None = None, *, status: int | None = None, method: str | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Wait for a response to reach the page. One that came since your last action counts.

        url: Part of its URL, or a glob with `*`.
        status: Its HTTP status.
        method: Its request's method, such as POST.
        reveal: Show secrets instead of masking them.
        """

    def watch_events(self, filter: str | Mapping[str, Any] | None = None, *, max_events: int | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> list[Any]:
        r"""Print DevTools events as JSON lines, from your last action on, until `max_events` or `timeout`.

        If you read too slowly to keep up, a line with the method `bh.eventsDropped` marks the gap.

        filter: An event's name, a glob such as Network.*, or an object {method, params, session_id} whose `params` is a part of the event's own.
        max_events: Stop after this many.
        reveal: Show secrets instead of masking them.
        """
