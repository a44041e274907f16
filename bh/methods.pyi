# Written by scripts/reference.py from the operations. Edit those, and run it again.
# fmt: off
# ruff: noqa
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, overload

def operation_names() -> list[str]: ...

class Methods:
    def back(self, *, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Go back one page.

        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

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

    def check(self, selector: str, checked: bool = True, *, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Tick or untick a checkbox, a radio button or a switch. It is clicked only if it has to be.

        selector: A ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...
        checked: The state to leave it in.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def clear_cookies(self, domain: str, *, name: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Delete the cookies of one domain and its subdomains. Other sites' stay.

        domain: Such as example.com.
        name: Only the cookie with this name.
        """

    def click(self, selector: str | None = None, *, x: float | None = None, y: float | None = None, button: Literal['left', 'right', 'middle', 'back', 'forward'] = 'left', clicks: int = 1, modifiers: int = 0, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Click an element or a point, and show what changed.

        selector: A ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...
        x: CSS pixels from the viewport's left edge.
        y: CSS pixels from the viewport's top edge.
        button: The mouse button.
        clicks: 2 for a double click.
        modifiers: Keys held down, summed: Alt 1, Ctrl 2, Meta 4, Shift 8.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def close_tab(self, target_id: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Close the current tab, or the one named. The user's own tab closes only by its id.

        target_id: From `list-tabs`.
        """

    def completion(self, shell: Literal['bash', 'zsh', 'fish'], *, daemon_name: str | None = None, timeout: float | None = None) -> str:
        r"""Print a script that makes a shell complete bh's commands, flags and choices.

        shell: Your shell.
        """

    def configure_downloads(self, download_path: str | PathLike[str], *, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Choose the folder for the downloads that bh causes. The user's own go where they always did.

        download_path: The folder, which is made if need be.
        """

    def console(self, text: str | None = None, *, type: Literal['log', 'debug', 'info', 'warning', 'warn', 'error'] | None = None, limit: int | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""List the tab's recent console messages and uncaught exceptions, oldest first. Repeats have a `count`.

        text: Part of the message, in any letter case.
        type: Its level. An uncaught exception is an error.
        limit: How many of the newest to give. Default: about 8 KB of them.
        reveal: Show secrets instead of masking them.
        """

    def create_browser(self, *, timeout: int | None = None, profileId: str | None = None, profileName: str | None = None, proxyCountryCode: str | None = '', browserScreenWidth: int | None = None, browserScreenHeight: int | None = None, allowResizing: bool | None = None, enableRecording: bool | None = None, customProxy: Mapping[str, Any] | None = None, daemon_name: str | None = None) -> dict[str, Any]:
        r"""Rent a cloud browser, which bills until `stop-browser`. `start-remote` also gives it a daemon.

        Gives the API's reply and `cdpWsUrl`. Show `liveUrl` to the user, who can watch there.

        timeout: Minutes until the cloud stops it. The cloud's default is 60, and its limit 240.
        profileId: The cloud profile whose logins it starts with.
        profileName: The same, by name.
        proxyCountryCode: The country that it browses from; null or `none` for no proxy. The cloud's default is us.
        browserScreenWidth: In pixels.
        browserScreenHeight: In pixels.
        allowResizing: Let its window be resized.
        enableRecording: Have the cloud record it.
        customProxy: Your own proxy: {host, port, username, password}. Give a password on stdin, not as an argument.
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

    def download(self, selector: str, path: str | PathLike[str] | None = None, *, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Save the file that a link or a button gives, even one that would show in the tab, and stay on the page.

        selector: A ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...
        path: A file, or a folder to put it in. Default: under BH_TMP_DIR, with the site's name for it.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def drag(self, source: str, target: str, *, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Drag one element onto another, whether the page follows the pointer or uses HTML drag-and-drop.

        source: A selector for what to pick up.
        target: A selector for where to drop it.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def drain_events(self, filter: str | Mapping[str, Any] | None = None, *, max_events: int | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> list[dict[str, Any]]:
        r"""Give the DevTools events since your last drain with the same filter, oldest first.

        Each domain keeps up to 1,000 events, within 1 MiB. Draining takes nothing from waiters or other callers.

        filter: An event's name, a glob such as Network.*, or an object {method, params, session_id} whose `params` is a part of the event's own.
        max_events: Give this many at most, and leave the rest for the next drain.
        reveal: Show secrets instead of masking them.
        """

    def emulate(self, *, color_scheme: Literal['light', 'dark'] | None = None, reduced_motion: bool | None = None, media: Literal['screen', 'print'] | None = None, locale: str | None = None, timezone: str | None = None, latitude: float | None = None, longitude: float | None = None, offline: bool | None = None, user_agent: str | None = None, reset: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Change what this tab believes of its surroundings. Settings add up, and the result lists those in force.

        color_scheme: What the user prefers.
        reduced_motion: Prefer less animation.
        media: The CSS media type.
        locale: Such as de-DE: the language that is asked for, and how numbers and dates are written.
        timezone: Such as Europe/Berlin.
        latitude: With `longitude`, the place. The site may then read it without asking.
        longitude: In degrees east.
        offline: Cut the tab off from the network.
        user_agent: What the browser calls itself.
        reset: First undo all earlier settings.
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

    def fetch(self, url: str | Sequence[str] | None = None, *, urls: Sequence[str] | None = None, input: str | PathLike[str] | None = None, render: Literal['none', 'auto', 'always'] = 'auto', want: Sequence[str] | None = None, wait: str = 'auto', headers: Mapping[str, str | int] | None = None, cookies: Mapping[str, str | int] | None = None, user_agent: str | None = None, method: str | None = None, data: str | Mapping[str, Any] | Sequence[Any] | None = None, form: Mapping[str, str | int | float | Sequence[str]] | None = None, logged_in: bool = False, tab: str | None = None, concurrency: int = 32, per_host: int | None = None, url_timeout: float | None = None, max_bytes: int = 67108864, max_inline: int | None = None, out: str | PathLike[str] | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None) -> Any:
        r"""Get a page as Markdown, or many: by plain HTTP first, and by a browser only if the page needs one.

        A 4xx or 5xx is a result, not an error. With several URLs it prints a JSON line for each as it finishes, with its
        `index`; a failure is a line too, and makes the exit status 1.

        url: An http or https URL. Several arguments are `urls`.
        urls: Several URLs.
        input: A file with a URL on each line. Blank lines, and those that begin with #, are passed over.
        render: When to use a browser.
        want: content (the default), body, text, rendered_html, screenshot, observation, network, console or storage. Each is saved, and named in the result as `<artifact>_file`.
        wait: auto (until it has settled), load, idle, ms:N, selector:CSS or selector-visible:CSS.
        headers: Sent to the URL's own origin only.
        cookies: Likewise, and kept nowhere.
        user_agent: What to call ourselves.
        method: Default: GET, or POST with a body. Any but GET and HEAD is sent once, and never retried.
        data: The body to send: text, or an object or a list to send as JSON.
        form: Fields to send as a form.
        logged_in: Use the attached browser's cookies.
        tab: Render in this tab, and leave it open. BH_TAB does not count here.
        concurrency: How many URLs to work on at once.
        per_host: How many of those may be on one host. Default: all.
        url_timeout: Seconds for each URL. Default: `timeout`, or 30. Only `timeout` limits a whole list.
        max_bytes: The most that a body may have, after decompression.
        max_inline: The most bytes of `content` to print; `content_file` has all. Default: 20000, or 2000 in a list.
        out: The folder for artifacts. Default: under BH_TMP_DIR.
        reveal: Show secrets in URLs, links, `network` and `console`.
        """

    def fill_form(self, fields: Mapping[str, str | bool | int | float | Sequence[str]], *, submit: bool | str = False, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Set several controls of any kind, in order, and check each. Nothing is submitted unless all took.

        fields: Each selector with its text, option, options, or true or false. A group of radio buttons takes an option.
        submit: A selector for the button to click then, or true for the form's own.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def fill_input(self, selector: str, text: str, *, clear_first: bool = True, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Put text in a field or an editor, in one insertion, and read it back as `value`.

        Text that the page only reformats is a success. Text that is lost, or mixed with the old, is value_mismatch.

        selector: A ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...
        text: For a date, 2027-01-31; for a time, 13:45.
        clear_first: Replace what it holds; otherwise add to the end.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def find(self, query: str, *, limit: int = 10, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> list[dict[str, Any]]:
        r"""Search the whole page for controls and text, best match first.

        query: Words, or a selector.
        limit: The most results to give.
        """

    def forward(self, *, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Go forward one page.

        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def get_cookies(self, urls: Sequence[str] | None = None, *, all: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> list[dict[str, Any]]:
        r"""Give the cookies that would be sent to some URLs, with their values.

        urls: Default: those of the page and its frames.
        all: Every cookie in this tab's jar.
        """

    def goto(self, url: str, *, wait: str = 'auto', settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Go to a URL, and show the new page. The user's own tab is never replaced: a new one is opened.

        url: With no scheme, https is assumed, or http for a local address. `/path` stays on the current site.
        wait: auto (until it has settled), load, idle, ms:N, selector:CSS or selector-visible:CSS.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def guide(self, topic: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None) -> str:
        r"""Print the skill that teaches an agent bh, or the guide to one topic.

        topic: Such as dialogs, iframes or install. The skill ends with the list.
        """

    def handle_dialog(self, action: Literal['accept', 'dismiss'] = 'accept', prompt_text: str | None = None, *, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Answer the open alert, confirm, prompt or leave-page dialog, and show what followed.

        action: OK or Cancel.
        prompt_text: The answer to a prompt. Default: the text that it offers.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def handoff(self, message: str = 'Your turn.', *, until: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Bring the tab to the front for the user, as for a login or a second factor, and wait for them.

        message: Shown to them in the page, beside a Done button.
        until: A selector, url=PATTERN or js=EXPRESSION. Default: until they press Done.
        """

    def hover(self, selector: str | None = None, *, x: float | None = None, y: float | None = None, button: Literal['left', 'right', 'middle', 'back', 'forward'] = 'left', clicks: int = 1, modifiers: int = 0, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Hover over an element or a point.

        selector: A ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...
        x: CSS pixels from the viewport's left edge.
        y: CSS pixels from the viewport's top edge.
        button: Unused.
        clicks: Unused.
        modifiers: Keys held down, summed: Alt 1, Ctrl 2, Meta 4, Shift 8.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def http_get(self, url: str, *, headers: Mapping[str, str | int] | None = None, daemon_name: str | None = None, timeout: float | None = None) -> str:
        r"""Give the body at a URL as text, decoded as a browser would. It never touches a browser.

        url: An http or https URL. A status of 400 or over is `http_error`.
        headers: Sent to the URL's own origin only.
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

    def list_browsers(self, *, active: bool = False, daemon_name: str | None = None, timeout: float | None = None) -> list[dict[str, Any]]:
        r"""List your cloud browsers.

        active: Only those that are running, and so billing.
        """

    def list_cloud_profiles(self, *, daemon_name: str | None = None, timeout: float | None = None) -> list[dict[str, Any]]:
        r"""List your cloud profiles, each with the domains that it has cookies for.
        """

    def list_daemons(self, *, daemon_name: str | None = None, timeout: float | None = None) -> list[dict[str, Any]]:
        r"""List your running daemons.
        """

    def list_local_profiles(self, *, daemon_name: str | None = None, timeout: float | None = None) -> list[dict[str, Any]]:
        r"""List the profiles of the browsers on this machine. Needs no running browser.
        """

    def list_tabs(self, *, include_internal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> list[dict[str, Any]]:
        r"""List the open tabs. `owner` is the name that opened or holds a tab, and null for the user's own.

        include_internal: Also list DevTools, extension pages and the browser's own popups.
        """

    def load_state(self, path: str | PathLike[str], *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Add the cookies and localStorage that `save-state` or Playwright has saved. Open pages need a `reload`.

        path: The file to read.
        """

    def mcp(self, *, all: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> None:
        r"""Serve the operations as MCP tools, over stdin and stdout.

        `daemon_name`, `tab` and `timeout` become the defaults of every tool.

        all: Offer every operation, not only the everyday ones.
        """

    def mouse_down(self, x: float | None = None, y: float | None = None, *, button: Literal['left', 'right', 'middle', 'back', 'forward'] = 'left', settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Press a mouse button and hold it, at a point or where the mouse is.

        x: CSS pixels from the viewport's left edge.
        y: CSS pixels from the viewport's top edge.
        button: The mouse button.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def mouse_move(self, x: float, y: float, *, button: Literal['left', 'right', 'middle', 'back', 'forward'] | None = None, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Move the mouse, with any button that `mouse-down` holds.

        x: CSS pixels from the viewport's left edge.
        y: CSS pixels from the viewport's top edge.
        button: Report this button as held too.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def mouse_up(self, x: float | None = None, y: float | None = None, *, button: Literal['left', 'right', 'middle', 'back', 'forward'] = 'left', settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Let a mouse button go, at a point or where the mouse is.

        x: CSS pixels from the viewport's left edge.
        y: CSS pixels from the viewport's top edge.
        button: The mouse button.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def new_tab(self, url: str = 'about:blank', *, isolated: bool = False, activate: bool = False, wait: str = 'auto', settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Open a tab in the background, make it this caller's current one, and show its page.

        url: As for `goto`.
        isolated: Give it a cookie jar of its own, which ends with it.
        activate: Bring it to the front of the user's screen.
        wait: As for `goto`.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def notes(self, action: Literal['list', 'show', 'new', 'check'] = 'list', site: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> Any:
        r"""Keep notes on a site: its URL patterns, private APIs, stable selectors, waits and traps.

        With BH_DOMAIN_SKILLS=1, a navigation's `notes` names those that match the page.

        action: `new` starts one in BH_HOME, unless there is one, and gives its path. `check` looks for pixels, narration and secrets, and exits with 1 if it finds any.
        site: A note's name, a host or a URL; to `show` and `check`, also a file. Default: for `new` and `show`, the current page's host, with its port on loopback; else all.
        """

    def observe(self, *, max_nodes: int = 500, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Give the page's controls as data, with roles, states, boxes and frames.

        max_nodes: The most nodes to give.
        """

    def operate(self, task: str, *, url: str | None = None, model: str | None = None, max_steps: int = 50, llm_timeout: float = 60, screenshot: bool = False, max_screenshot_dim: int = 1200, secrets: Mapping[str, str | int] | None = None, allowed_domains: Sequence[str] | None = None, save_as: str | None = None, params: Mapping[str, str | int | float] | None = None, verify: bool = False, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Have a model carry out a task, in a new tab. It needs a model API's key: see docs/operate.md.

        Gives {success, status, result, data, steps, usage, target_id}, and exits 1 unless it succeeded. `status` is
        done, failed, max_steps or loop. Steps show on stderr as they happen. The tab stays open. With
        `save_as` it adds `skill`, as `save-skill` gives it.

        task: What to do, in words. A file may be uploaded only if its path stands here.
        url: Where to start.
        model: Its name, or anthropic:NAME or openai:NAME. Default: by the key that is set.
        max_steps: The most steps, each of up to 5 actions.
        llm_timeout: Seconds that the model may take over one reply.
        screenshot: Also show the model a picture after each step.
        max_screenshot_dim: That picture's longer side.
        secrets: Values by name, which the model can have typed but never sees.
        allowed_domains: Keep to these, their subdomains and the start site. Secrets may be typed on them too.
        save_as: site/name. If the task succeeds, save it as that skill, which then runs with no model.
        params: Values by name, for the task to use. They become the skill's arguments: --param query=trio.
        verify: Prove the skill even if that changes something on the site a second time.
        """

    def page_info(self, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Give the page's URL and title, its viewport (w, h), scroll (sx, sy) and size (pw, ph).

        While a dialog is open, gives {dialog} instead.
        """

    def press_key(self, key: str, *, modifiers: int = 0, selector: str | None = None, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Press a key or a chord, and show what changed.

        key: Such as Enter, Escape, ArrowDown, a, or Control+a.
        modifiers: Keys held down, summed: Alt 1, Ctrl 2, Meta 4, Shift 8.
        selector: Focus this first.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def print_pdf(self, path: str | PathLike[str] | None = None, *, landscape: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Print the page to a PDF file.

        path: Where to save it. Default: a new file under BH_TMP_DIR.
        landscape: Turn the paper sideways.
        """

    @overload
    def read(self, selector: str | None = None, *, max_bytes: int = 20000, offset: int = 0, json: Literal[False] = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> str:
        r"""Give the page's main content as Markdown, with its tables, code and links, and then that of its frames.

        selector: Read all of this element instead. `body` is the whole page, with its menus.
        max_bytes: The budget. A last line says how to get the rest.
        offset: The byte to start at.
        json: Give {text, url, title, truncated} instead of plain text.
        """
    @overload
    def read(self, selector: str | None = None, *, max_bytes: int = 20000, offset: int = 0, json: Literal[True], daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Give the page's main content as Markdown, with its tables, code and links, and then that of its frames.

        selector: Read all of this element instead. `body` is the whole page, with its menus.
        max_bytes: The budget. A last line says how to get the rest.
        offset: The byte to start at.
        json: Give {text, url, title, truncated} instead of plain text.
        """

    def record(self, action: Literal['start', 'stop'], path: str | PathLike[str] | None = None, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Record this caller's steps, with their effects and screenshots, as one self-contained HTML page.

        Secrets are masked, and a screenshot that would show one is left out.

        action: `stop` writes the page.
        path: Where, given at either end. Default: a new file under BH_TMP_DIR.
        """

    def reload(self, *, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Load the page again.

        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def requests(self, url: str | None = None, *, type: Sequence[str] | None = None, method: str | None = None, status: int | None = None, failed: bool = False, details: bool = False, limit: int | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""List the tab's recent requests, oldest first. This is how to find a site's own API.

        The log begins when bh first touches the tab: `reload` a page that was already open.

        url: Part of the URL, or a glob with `*`.
        type: `api` (xhr, fetch and eventsource), document, script, image and so on.
        method: Such as POST.
        status: The HTTP status.
        failed: Only those that got no answer, or a status of 400 or over.
        details: Add the headers, and the body that was sent.
        limit: How many of the newest to give. Default: about 10 KB of them.
        reveal: Show secrets instead of masking them.
        """

    def resolve_profile_name(self, name: str, *, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Give the id of the one cloud profile that has this name.

        name: The profile's name.
        """

    def response_body(self, request_id: str, *, max_bytes: int = 20000, path: str | PathLike[str] | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Give the body that a request was answered with. One that is long or is no text is saved to `path`.

        request_id: From `requests` or `wait-for-response`.
        max_bytes: The most to give in `body`.
        path: Save the whole body here. Default: a new file under BH_TMP_DIR, if `body` is not all of it.
        reveal: Show secrets instead of masking them.
        """

    def restart_daemon(self, name: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Replace the daemon with a new one, which carries on in the same browser and tabs.

        name: The daemon; the same as daemon_name.
        """

    def route(self, url: str, *, abort: bool = False, status: int | None = None, body: str | Mapping[str, Any] | Sequence[Any] | None = None, file: str | PathLike[str] | None = None, content_type: str | None = None, headers: Mapping[str, str | int] | None = None, method: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Make this tab's requests for some URLs fail, or answer them with a canned reply. The newest route wins.

        url: Part of the URL, or a glob with `*`.
        abort: Make them fail.
        status: The reply's status. Default: 200.
        body: The reply: text, or an object or a list to send as JSON.
        file: A file to reply with instead.
        content_type: Default: by the file's name, or by what the body looks like.
        headers: More headers of the reply.
        method: Only requests with this method.
        """

    def run(self, file: str | None = None, args: Sequence[str] | None = None, *, code: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> None:
        r"""Run Python in which every operation is a plain function, such as new_tab(url) or js(expression).

        It runs in this process, and prints only what the script prints. A failure's error adds the script's `line`.

        file: The script. Default: stdin.
        args: Its sys.argv[1:]. Put `--` before any that look like flags.
        code: The script's text, instead of a file.
        """

    def run_guest(self, module: str | PathLike[str], *, granted_operations: Sequence[str] | None = None, max_memory_mb: int = 128, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Run a WebAssembly module that you do not trust, with only the operations that you grant it.

        Gives {success, exit_code, calls}, and exits 1 unless the guest's `run` returned 0. The guest has no
        access to your files. docs/guests.md says how to write one.

        module: A .wasm file, or its text form.
        granted_operations: What it may call, such as goto,snapshot. Default: nothing.
        max_memory_mb: It is stopped when its memory grows past this.
        """

    def save_har(self, path: str | PathLike[str] | None = None, *, url: str | None = None, bodies: bool = True, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Save the tab's recent requests as a HAR file.

        path: Where to save it. Default: a new file under BH_TMP_DIR.
        url: Only those with this in their URL, or that fit this glob.
        bodies: Include the response bodies that the browser still has.
        reveal: Show secrets instead of masking them.
        """

    def save_skill(self, name: str, *, params: Mapping[str, str | int | float] | None = None, secrets: Mapping[str, str | int | float] | None = None, expect: Any = None, description: str = '', verify: bool = False, strategy: Literal['public', 'cookie', 'ui'] | None = None, first_step: int | None = None, skip: Sequence[int] | None = None, model: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Turn what was just done in this tab into a command that takes arguments and needs no model.

        It is run once in a new tab, and saved only if it gives the same result. If one of the page's own requests gives
        that result, the skill is that request. Passwords become arguments, and are not stored.

        name: site/name.
        params: The values that were typed or visited and are to be arguments: --param query=trio.
        secrets: The same, for values that must not be stored.
        expect: The data that it should give, or its first rows, as JSON. Default: what a last `table`, `read` or `js` gave; else the list or the table on the page.
        description: What it is for.
        verify: Run it even if that changes something on the site a second time.
        strategy: Save it as this kind or not at all.
        first_step: The number of the step that the task began with, as `steps` gives it in a result or a refusal.
        skip: The numbers of steps to leave out.
        model: The model that may repair it, if a model API is set up.
        """

    def save_state(self, path: str | PathLike[str], *, domains: Sequence[str] | None = None, all: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Save cookies and localStorage, in Playwright's storage-state format. The file holds logins: keep it private.

        It has the localStorage of the sites that bh has been to. From the user's everyday browser it has only those
        sites' cookies too, and from any other all of them.

        path: The file to write.
        domains: Only these sites, with their subdomains.
        all: Every site's cookies, from the everyday browser too.
        """

    def screenshot(self, path: str | PathLike[str] | None = None, *, full: bool = False, max_dim: int = 2000, selector: str | None = None, annotate: bool = False, format: Literal['png', 'jpeg', 'jpg', 'webp'] | None = None, base64: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Take a picture of the viewport, the whole page or one element.

        One pixel of it is one unit of `click X Y`. If `scale` is under 1, divide by that first.

        path: Where to save it. Default: a new file under BH_TMP_DIR.
        full: The whole page.
        max_dim: Shrink it until neither side is longer than this.
        selector: Only this element. `x` and `y` in the result then give its corner in the viewport.
        annotate: Draw each control's ref on it.
        format: Default: by the path's ending, else png.
        base64: Also give the image itself, in the result.
        """

    def scroll(self, dy: float | None = None, dx: float | None = None, *, x: float | None = None, y: float | None = None, selector: str | None = None, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Turn the wheel, and show what came into view. `dx` and `dy` in the result are how far things moved.

        dy: Pixels down; negative is up. Default: most of a screen.
        dx: Pixels right; negative is left.
        x: CSS pixels from the viewport's left edge.
        y: CSS pixels from the viewport's top edge.
        selector: The box to scroll. With no distance, the element to bring into view.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def select_option(self, selector: str, option: str | Sequence[str], *, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Choose from a select, an ARIA dropdown or a group of radio buttons. A miss lists the options.

        selector: A ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...
        option: A label or a value; several, for a multiple select.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def set_cookies(self, cookies: Sequence[Mapping[str, Any]], *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Set cookies in this tab's jar. It takes what `get-cookies` gives.

        cookies: Each has `name`, `value`, and `url` or `domain` (default: the page's); and may have `path`, `expires` (seconds since 1970), `httpOnly`, `secure` and `sameSite`.
        """

    def set_viewport(self, width: int | None = None, height: int | None = None, *, device_scale_factor: float | None = None, mobile: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Set the size of this tab's viewport. With no fields, give the window's own size back.

        width: In CSS pixels.
        height: In CSS pixels.
        device_scale_factor: Device pixels to a CSS pixel.
        mobile: Lay the page out as a phone would.
        """

    def skill(self, action: Literal['list', 'show', 'run', 'check', 'remove'] = 'list', name: str | None = None, *, params: Mapping[str, str | int | float] | None = None, heal: bool = False, verify: bool = False, model: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> Any:
        r"""List, show, run, check or remove saved skills. `bh site/name` is short for `bh skill run site/name`.

        action: `check` runs it with its examples, unless it changes something on the site.
        name: site/name. To `list`, a site.
        params: Its arguments. Each is also a flag of its own: --query trio.
        heal: If a step's element is gone, have a model find its successor. That is kept if the run succeeds.
        verify: Have `check` run even a skill that changes something.
        model: The model that heals.
        """

    @overload
    def snapshot(self, selector: str | None = None, *, full: bool = False, interactive: bool = False, max_bytes: int | None = None, json: Literal[False] = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> str:
        r"""Show the page's words and controls in reading order, each control with its ref.

        It shows what is in and near the viewport, and ends with an outline of the rest.

        selector: Show only this element. The ref of a heading gives its whole section.
        full: Show everything, with no budget.
        interactive: Show only the lines that have controls, and headings.
        max_bytes: The budget. Default: 8000.
        json: Give {text, url, title, truncated} instead of plain text.
        """
    @overload
    def snapshot(self, selector: str | None = None, *, full: bool = False, interactive: bool = False, max_bytes: int | None = None, json: Literal[True], daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Show the page's words and controls in reading order, each control with its ref.

        It shows what is in and near the viewport, and ends with an outline of the rest.

        selector: Show only this element. The ref of a heading gives its whole section.
        full: Show everything, with no budget.
        interactive: Show only the lines that have controls, and headings.
        max_bytes: The budget. Default: 8000.
        json: Give {text, url, title, truncated} instead of plain text.
        """

    def start_remote(self, name: str, *, timeout: int | None = None, profileId: str | None = None, profileName: str | None = None, proxyCountryCode: str | None = '', browserScreenWidth: int | None = None, browserScreenHeight: int | None = None, allowResizing: bool | None = None, enableRecording: bool | None = None, customProxy: Mapping[str, Any] | None = None, daemon_name: str | None = None) -> dict[str, Any]:
        r"""Rent a cloud browser and start a daemon on it. Use it with BU_NAME; `stop-daemon NAME` ends both.

        Gives what `create-browser` does. Show `liveUrl` to the user, who can watch there.

        name: The new daemon's name.
        timeout: Minutes until the cloud stops it. The cloud's default is 60, and its limit 240.
        profileId: The cloud profile whose logins it starts with.
        profileName: The same, by name.
        proxyCountryCode: The country that it browses from; null or `none` for no proxy. The cloud's default is us.
        browserScreenWidth: In pixels.
        browserScreenHeight: In pixels.
        allowResizing: Let its window be resized.
        enableRecording: Have the cloud record it.
        customProxy: Your own proxy: {host, port, username, password}. Give a password on stdin, not as an argument.
        """

    def stop_browser(self, id: str, *, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Stop a cloud browser, which ends its billing and saves its profile. Its daemon ends too.

        id: The browser's id.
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

    def sync_local_profile(self, profileName: str | None = None, *, cloudProfileId: str | None = None, includeDomains: Sequence[str] | None = None, excludeDomains: Sequence[str] | None = None, all: bool = False, daemon_name: str | None = None, timeout: float | None = None) -> dict[str, Any]:
        r"""Copy cookies from the attached browser into a cloud profile. Ask the user first: cookies are logins.

        It rents a cloud browser for the moment that this takes.

        profileName: The local profile, by name or folder. If the attached one is another, nothing is copied.
        cloudProfileId: The cloud profile to add to. Default: a new one, named after the local one.
        includeDomains: Copy the cookies of these domains and their subdomains.
        excludeDomains: Never copy those of these domains and their subdomains.
        all: Copy those of every domain that is not excluded.
        """

    def table(self, selector: str, *, csv: bool = False, skip_spanning: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> Any:
        r"""Give every row of a table or an ARIA grid, as objects keyed by column.

        A cell that spans rows or columns is repeated in each.

        selector: A ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...
        csv: Print CSV instead. A cell that a spreadsheet would take for a formula gets a leading apostrophe.
        skip_spanning: Leave out each row that is one spanning cell, such as a group's heading or a pager.
        """

    def type_text(self, text: str, *, selector: str | None = None, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Type text a key at a time into whatever has the focus. To set a field, `fill-input` is surer.

        text: A newline is the Enter key, and a tab the Tab key.
        selector: Focus this first.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def unroute(self, url: str | None = None, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Remove a route of this tab, or all of them.

        url: Exactly as it was given to `route`.
        """

    def upload_file(self, selector: str, files: Sequence[str | PathLike[str]], *, settle: bool = True, wait_for: str | None = None, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Give files to a file input, hidden or not, or to a button that opens a file chooser.

        selector: A ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...
        files: Their paths.
        settle: Wait for the page to answer, and report what changed.
        wait_for: Also wait until this selector is visible.
        """

    def wait(self, duration_ms: float = 1000, *, daemon_name: str | None = None, timeout: float | None = None) -> bool:
        r"""Do nothing for a time. A wait for a condition is quicker and surer.

        duration_ms: How long.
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

    def wait_for_element(self, selector: str, *, visible: bool = False, gone: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> bool:
        r"""Wait until an element is in the page.

        selector: A ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...
        visible: It must also be visible.
        gone: Wait instead until none is visible.
        """

    def wait_for_event(self, filter: str | Mapping[str, Any] | None = None, *, method: str | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> dict[str, Any]:
        r"""Wait for a DevTools event of this tab or of the browser. One since your last action counts.

        The Page, Runtime, Network, Log and Target domains are on. Enable any other with `cdp-raw`.

        filter: An event's name, a glob such as Network.*, or an object {method, params, session_id} whose `params` is a part of the event's own.
        method: The event's name; short for a filter of that alone.
        reveal: Show secrets instead of masking them.
        """

    def wait_for_js(self, expression: str, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> bool:
        r"""Wait until some JavaScript is truthy. Throwing counts as not yet.

        expression: Run again and again, as by `js`.
        """

    def wait_for_load(self, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> bool:
        r"""Wait until the page, and any navigation under way, has loaded.
        """

    def wait_for_network_idle(self, idle_ms: float = 500, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> bool:
        r"""Wait until no request has been under way for a while. Event streams and media do not count.

        idle_ms: How long the quiet must last.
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

    def wait_for_url(self, url: str, *, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> bool:
        r"""Wait until the tab is at a URL, and its document has been read.

        url: Part of the URL, or a pattern for all of it with `*`.
        """

    def watch_events(self, filter: str | Mapping[str, Any] | None = None, *, max_events: int | None = None, reveal: bool = False, daemon_name: str | None = None, timeout: float | None = None, tab: str | None = None) -> list[Any]:
        r"""Print DevTools events as JSON lines, from your last action on, until `max_events` or `timeout`.

        If you read too slowly to keep up, a line with the method `bh.eventsDropped` marks the gap.

        filter: An event's name, a glob such as Network.*, or an object {method, params, session_id} whose `params` is a part of the event's own.
        max_events: Stop after this many.
        reveal: Show secrets instead of masking them.
        """
