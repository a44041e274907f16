"""A job for each operation: its fields, the same for the peer and in bare CDP, and what shows that it was done."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import httpx2

from .bare import TWO_FRAMES, WALK, BareTab
from .pages import Page

UPLOAD, GUEST = "upload.txt", "guest.wat"
FILES = {
    UPLOAD: "Quokka",
    GUEST: '(module (memory (export "memory") 1) (func (export "run") (result i32) i32.const 0))',
}
NOT_TIMED = {
    "calls.py times a daemon's start and end": ("launch", "stop-daemon", "restart-daemon"),
    "it is a door": ("mcp",),
    "it waits for a person": ("handoff",),
    "it waits for a model": ("operate",),
    "it waits for a cloud service": (
        *("create-browser", "start-remote", "list-browsers", "stop-browser"),
        *("list-cloud-profiles", "resolve-profile-name", "sync-local-profile"),
    ),
    "it needs a recorded task": ("save-skill",),
}


# Chrome silently drops a page's eleventh download in a second.
PACE_DOWNLOADS = "for (const start = Date.now(); Date.now() - start < 150; );"


@dataclass(frozen=True)
class Job:
    op: str
    fields: dict[str, Any] = field(default_factory=dict)
    bare: Callable[[BareTab], Any] | None = None
    peer: Sequence[Sequence[str]] = ()  # agent-browser's commands
    shows: str = ""  # a pattern that bh's answer must hold
    proof: str = ""  # JavaScript that must be true afterwards, whoever did the job
    ready: str = ""  # JavaScript to run before
    before: Job | None = None
    after: Job | None = None
    variant: str = ""

    @property
    def name(self) -> str:
        return f"{self.op}, {self.variant}" if self.variant else self.op


PAUSE = ("<pause>",)  # for the peer, whose own `wait` fails when a dialog opens


def ab(*arguments: str) -> list[Sequence[str]]:
    return [arguments]


def action(op: str, fields: dict[str, Any], *others: Any, **more: Any) -> Job:
    """With `settle` off, which is all that the peer's action and the bare calls do."""
    more["ready"] = f"kit.seen = []; kit.$('text').value = ''; {more.get('ready', '')}"
    return Job(op, fields | {"settle": False}, *others, **more)


def and_see(job: Job, shows: str, page: Page) -> Job:
    """The same action as it is by default. The others need a look at the page to say as much."""
    return replace(
        job,
        fields={name: value for name, value in job.fields.items() if name != "settle"},
        bare=lambda tab: (job.bare and job.bare(tab), tab.see()),
        peer=snapshot_too(job.peer, page),
        shows=shows,
        variant="and see",
    )


def snapshot_too(commands: Sequence[Sequence[str]], page: Page) -> Sequence[Sequence[str]]:
    # On the huge page, the peer's snapshot alone would take up the whole run.
    return () if page.name == "huge" else [*commands, ("snapshot",)]


def saw(event: str) -> str:
    return f"kit.seen.includes('{event}')"


def navigating(page: Page) -> list[Job]:
    """These leave a new document, without the kit."""
    loaded = f"!window.old && document.readyState == 'complete' && location.href.startsWith('{page.url}')"
    fresh = partial(Job, shows='"view"', ready="window.old = true", proof=loaded)
    return [
        fresh(
            "goto",
            {"url": page.url, "wait": "load"},
            lambda tab: tab.load("Page.navigate", url=page.url),
            ab("open", page.url),
        ),
        fresh(
            "reload",
            {},
            lambda tab: tab.load("Page.reload"),
            ab("reload"),
        ),
    ]


def seeing(page: Page) -> list[Job]:
    walk, whole = (lambda tab: tab.js(WALK)), snapshot_too((), page)
    rows = "[...el.rows].map((row) => [...row.cells].map((cell) => cell.innerText))"
    size = "[location.href, document.title, innerWidth, innerHeight, scrollY, document.documentElement.scrollHeight]"
    shot = {"format": "png", "optimizeForSpeed": True}
    jobs = [
        Job("js", {"expression": "6*7"}, lambda tab: tab.js("6*7"), ab("eval", "6*7"), "42"),
        Job("cdp-raw", {"method": "Page.getFrameTree"}, lambda tab: tab.call("Page.getFrameTree"), shows=page.url),
        Job("page-info", {}, lambda tab: tab.js(size), ab("eval", size), page.url),
        Job("snapshot", {}, walk, whole, "Quokka"),
        Job("snapshot", {"full": True}, walk, whole, page.last_words, variant="full"),
        Job("find", {"query": "Quokka"}, walk, shows="button"),
        Job("observe", {}, walk, shows="Quokka"),
        Job("read", {}, lambda tab: tab.js("document.body.outerHTML"), ab("read"), "tiny page|customer|Python"),
        Job("table", {"selector": "#kit-table"}, lambda tab: tab.on("#kit-table", rows), shows="Wombat"),
        Job("screenshot", {}, lambda tab: tab.save("Page.captureScreenshot", **shot), ab("screenshot"), ".png"),
    ]
    pdf = Job("print-pdf", {}, lambda tab: tab.save("Page.printToPDF"), ab("pdf", "page.pdf"), ".pdf")
    return jobs if page.name == "huge" else [*jobs, pdf]  # which would be thousands of sheets


def acting(page: Page) -> list[Job]:
    press, text, box = "#kit-press", "#kit-text", "#kit-box"
    typed, focus = "kit.$('text').value == 'hello'", "kit.$('text').focus()"
    chosen, ticked = "kit.$('select').value == 'Two'", "kit.$('check').checked"
    unset = "kit.$('select').value = 'One'; kit.$('check').checked = false"

    def select(tab: BareTab) -> None:
        tab.on("#kit-select", "(el.value = 'Two', el.dispatchEvent(new Event('change', {bubbles: true})))")

    def fill_all(tab: BareTab) -> None:
        tab.fill(text, "hello")
        select(tab)
        tab.click("#kit-check")

    click = action("click", {"selector": press}, lambda tab: tab.click(press), ab("click", press), proof=saw("click"))
    fill = action("fill-input", {"selector": text, "text": "hello"}, lambda tab: tab.fill(text, "hello"), proof=typed)
    fill = replace(fill, peer=ab("fill", text, "hello"))
    choose = action("select-option", {"selector": "#kit-select", "option": "Two"}, select, proof=chosen, ready=unset)
    choose = replace(choose, peer=ab("select", "#kit-select", "Two"))
    check = action("check", {"selector": "#kit-check"}, lambda tab: tab.click("#kit-check"), proof=ticked, ready=unset)
    check = replace(check, peer=ab("check", "#kit-check"))
    hover = action("hover", {"selector": "#kit-hover"}, lambda tab: tab.mouse(tab.middle("#kit-hover"), "Moved"))
    hover = replace(hover, peer=ab("hover", "#kit-hover"), proof=saw("move"))
    corner, heard = (
        {"x": 2.0, "y": 2.0},
        "for (const t of ['move', 'down', 'up']) window['onpointer' + t] = () => kit.saw(t)",
    )
    move = action("mouse-move", corner, lambda tab: tab.mouse(corner, "Moved"), ab("mouse", "move", "2", "2"))
    down = action("mouse-down", corner, lambda tab: tab.mouse(corner, "Pressed"), ab("mouse", "down"), ready=heard)
    up = action("mouse-up", corner, lambda tab: tab.mouse(corner, "Released"), ab("mouse", "up"), ready=heard)
    return [
        action(
            "download",
            {"selector": "#kit-download", "path": "kit.txt"},
            lambda tab: tab.download("#kit-download"),
            ab("download", "#kit-download", "kit.txt"),
            "kit.txt",
            ready=PACE_DOWNLOADS,
        ),
        click,
        and_see(click, "Heard click", page),
        fill,
        and_see(fill, "Heard input", page),
        choose,
        check,
        action(
            "fill-form",
            {"fields": {text: "hello", "#kit-select": "Two", "#kit-check": True}},
            fill_all,
            [*fill.peer, *choose.peer, *check.peer],
            proof=f"{typed} && {chosen} && {ticked}",
            ready=unset,
        ),
        action(
            "type-text",
            {"text": "hello"},
            lambda tab: tab.keys("hello"),
            ab("keyboard", "type", "hello"),
            proof=typed,
            ready=focus,
        ),
        action("press-key", {"key": "h"}, lambda tab: tab.keys("h"), ab("press", "h"), proof=saw("input"), ready=focus),
        replace(hover, before=move),
        replace(move, before=hover, ready=f"{move.ready}; {heard}", proof=saw("move")),
        replace(down, after=up, proof=saw("down")),
        replace(up, before=down, proof=saw("up")),
        action(
            "drag",
            {"source": "#kit-from", "target": "#kit-to"},
            lambda tab: tab.drag("#kit-from", "#kit-to"),
            ab("drag", "#kit-from", "#kit-to"),
            proof=saw("drop"),
        ),
        action(
            "scroll",
            {"selector": box, "dy": 100},
            lambda tab: (tab.mouse(tab.middle(box), "Wheel", deltaX=0, deltaY=100, button="none"), tab.js(SCROLLED)),
            ab("scroll", "down", "100", "--selector", box),
            proof="kit.$('box').scrollTop > 0",
            ready="kit.$('box').scrollTop = 0",
        ),
        action(
            "upload-file",
            {"selector": "#kit-file", "files": [UPLOAD]},
            lambda tab: tab.upload("#kit-file", UPLOAD),
            ab("upload", "#kit-file", UPLOAD),
            proof="kit.$('file').files.length == 1",
            ready="kit.$('file').value = ''",
        ),
    ]


SCROLLED = """new Promise((done) => {
    const look = () => (kit.$('box').scrollTop >= 100 ? done() : requestAnimationFrame(look));
    look();
})"""


def dialogs() -> list[Job]:
    ask = "void setTimeout(() => { kit.agreed = false; kit.agreed = confirm('Sure?') }, 20)"
    opened = Job("wait-for-dialog", {}, BareTab.await_dialog, [PAUSE], "Sure?")
    accept = Job(
        "handle-dialog",
        {"action": "accept", "settle": False},
        lambda tab: tab.call("Page.handleJavaScriptDialog", accept=True),
        ab("dialog", "accept"),
        proof="kit.agreed",
    )
    # After an action, so that the last dialog does not count.
    asked = Job("js", {"expression": ask}, lambda tab: tab.js(ask), ab("eval", ask), before=SHIFT, after=opened)
    return [
        replace(accept, before=asked),
        Job("wait-for-dialog", peer=ab("dialog", "status"), shows="Sure?", before=asked, after=accept),
    ]


SHIFT = Job("press-key", {"key": "Shift", "settle": False}, lambda tab: None)


def history() -> list[Job]:
    """Within one document: across two, the time is that of `goto`."""
    back = action("back", {}, lambda tab: tab.travel(-1), ab("back"), proof="location.hash == '#one'")
    forward = action("forward", {}, lambda tab: tab.travel(1), ab("forward"), proof="location.hash == '#two'")
    code = "history.replaceState(0, '', '#one'); history.pushState(0, '', '#two')"
    back = replace(back, ready=code)
    return [back, replace(forward, before=back)]


def waiting(page: Page) -> list[Job]:
    """For what has already happened, so that all the time is the tool's."""
    true, asset = (lambda tab: tab.js("true")), {"url": page.asset}
    code = f"console.log('Quokka'); fetch('{page.asset}', {{cache: 'no-store'}}).then((reply) => reply.text())"
    stirred = partial(Job, before=SHIFT, ready=code)
    logged = "Runtime.consoleAPICalled"
    saved = Job("click", {"selector": "#kit-download", "settle": False}, after=Job("wait-for-download"))
    return [
        Job("wait-for-load", {}, true, ab("wait", "--load", "load"), "true"),
        Job("wait-for-network-idle", {"idle_ms": 10}, lambda tab: tab.sleep(10), shows="true"),
        Job("wait-for-element", {"selector": "#kit"}, lambda tab: tab.on("#kit", "!!el"), ab("wait", "#kit"), "true"),
        Job("wait-for-url", {"url": "127.0.0.1"}, true, ab("wait", "--url", "**"), "true"),
        Job("wait-for-js", {"expression": "true"}, true, ab("wait", "--fn", "true"), "true"),
        Job("wait", {"duration_ms": 10}, lambda tab: tab.sleep(10), ab("wait", "10"), "true"),
        stirred("wait-for-request", asset, true, shows=page.asset),
        stirred("wait-for-response", asset, true, shows=page.asset),
        stirred("wait-for-console", {"text": "Quokka"}, true, shows="Quokka"),
        stirred("wait-for-event", {"filter": logged}, true, shows="Quokka"),
        stirred("watch-events", {"filter": logged, "max_events": 1}, true, shows="Quokka"),
        stirred("drain-events", {"filter": logged}, true, shows="Quokka"),
        Job("wait-for-download", {}, true, shows="kit", before=saved, ready=PACE_DOWNLOADS),
        stirred("requests", {"limit": 1}, true, ab("network", "requests"), page.asset),
        stirred("response-body", {"request_id": LAST_REQUEST}, true, shows='"body"'),
        stirred("console", {}, true, ab("console"), "Quokka"),
        Job("save-har", {"path": "page.har", "url": page.asset, "bodies": False}, shows="page.har"),
    ]


LAST_REQUEST = "<the id of the tab's last request>"


def settings(page: Page) -> list[Job]:
    metrics = {"width": 1000, "height": 700, "deviceScaleFactor": 0, "mobile": False}
    own_size = Job("set-viewport", {}, lambda tab: tab.call("Emulation.clearDeviceMetricsOverride"))
    own_size = replace(own_size, peer=ab("set", "viewport", "1280", "720"))

    def resize(tab: BareTab) -> None:
        tab.call("Emulation.setDeviceMetricsOverride", **metrics)
        tab.js("document.body.offsetWidth")

    def scheme(name: str) -> Job:
        features = [{"name": "prefers-color-scheme", "value": name}]
        return Job(
            "emulate",
            {"color_scheme": name},
            lambda tab: tab.call("Emulation.setEmulatedMedia", features=features),
            ab("set", "media", name),
            proof=f"matchMedia('(prefers-color-scheme: {name})').matches",
        )

    pattern = f"{page.asset}?routed"
    blocked = f"fetch('{pattern}').then(() => false, () => true)"
    unroute = Job("unroute", {}, lambda tab: tab.call("Network.setBlockedURLs", urls=[]), ab("network", "unroute"))
    route = Job(
        "route",
        {"url": pattern, "abort": True},
        lambda tab: (tab.call("Network.enable"), tab.call("Network.setBlockedURLs", urls=[pattern])),
        ab("network", "route", pattern, "--abort"),
        proof=blocked,
    )
    return [
        Job(
            "set-viewport",
            {"width": 1000, "height": 700},
            resize,
            ab("set", "viewport", "1000", "700"),
            proof="innerWidth == 1000",
            after=own_size,
        ),
        replace(scheme("dark"), after=scheme("light")),
        replace(route, after=unroute),
        replace(unroute, before=route, proof=f"{blocked}.then((is) => !is)"),
    ]


def fetching(page: Page) -> list[Job]:
    web = httpx2.Client(trust_env=False)
    return [
        Job("http-get", {"url": page.url}, lambda _: web.get(page.url).text, shows=page.last_words),
        Job("fetch", {"url": page.url, "render": "none"}, peer=ab("read", page.url), shows="content_file"),
    ]


def of_the_browser(page: Page) -> list[Job]:
    """These cost the same on any page."""
    cookie = {"name": "kit", "value": "Quokka", "url": page.url}
    has, give, take = (
        "document.cookie.includes('Quokka')",
        "document.cookie = 'kit=Quokka'",
        "document.cookie = 'kit=; max-age=0'",
    )
    spare = {"tab": "spare"}
    new = Job("new-tab", spare, BareTab.open_spare, ab("tab", "new"), "target_id")
    close = Job("close-tab", spare, BareTab.close_spare, ab("tab", "close"), "closed")

    def describe(tab: BareTab) -> Any:
        return tab.cdp.call("Target.getTargetInfo", targetId=tab.id)

    def cookies(tab: BareTab) -> Any:
        return tab.call("Network.getCookies")

    def set_cookie(tab: BareTab) -> Any:
        return tab.call("Network.setCookies", cookies=[cookie])

    state, stored = {"path": "state.json"}, "Object.entries(localStorage)"
    framed = f"""kit.frame ??= new Promise((onload) => {{
        document.body.append(Object.assign(document.createElement('iframe'), {{src: '{page.asset}', onload}}));
    }}).then(() => {TWO_FRAMES})"""
    return [
        Job("list-tabs", {}, lambda tab: tab.cdp.call("Target.getTargets"), ab("tab", "list"), page.url),
        Job("current-tab", {}, describe, ab("get", "url"), page.url),
        Job("ensure-real-tab", {}, describe, shows=page.url),
        Job("switch-tab", {"target_id": OWN_TAB}, describe, shows=page.url),
        Job("get-cookies", {}, cookies, ab("cookies", "get"), "Quokka", ready=give),
        Job(
            "set-cookies",
            {"cookies": [cookie]},
            set_cookie,
            ab("cookies", "set", "kit", "Quokka"),
            proof=has,
            ready=take,
        ),
        Job(
            "clear-cookies",
            {"domain": "127.0.0.1"},
            lambda tab: tab.call("Network.deleteCookies", name="kit", url=page.url),
            ab("cookies", "clear"),
            proof=f"!{has}",
            ready=give,
        ),
        Job(
            "save-state",
            state,
            lambda tab: (cookies(tab), tab.js(stored)),
            ab("state", "save", "state.json"),
            "state.json",
            ready=give,
        ),
        Job("load-state", state, set_cookie, ab("state", "load", "state.json"), proof=has, ready=take),
        Job("configure-downloads", {"download_path": "downloads"}, describe, shows="downloads"),
        Job("record", {"action": "stop"}, shows=".html", before=Job("record", {"action": "start"}, after=SHIFT)),
        Job(
            "iframe-target",
            {"url_substr": page.asset},
            lambda tab: tab.call("Page.getFrameTree"),
            shows="[0-9A-F]{32}",
            ready=framed,
        ),
        replace(new, after=close),
        replace(close, before=new),
    ]


OWN_TAB = "<the caller's tab>"


def without_a_page() -> list[Job]:
    return [
        Job("ensure-daemon", shows="true"),
        Job("daemon-alive", peer=ab("session"), shows="true"),
        Job("list-daemons", peer=ab("session", "list"), shows="default"),
        Job("doctor", shows="checks"),
        Job("batch", {"steps": [{"op": "js", "expression": "6*7"}]}, peer=ab("batch", "eval 6*7"), shows="42"),
        Job("run", {"code": "assert js('6*7') == 42"}),
        Job("run-guest", {"module": GUEST}, shows="true"),
        Job("guide", shows="bh goto"),
        Job("install-skill", shows="installed"),
        Job("completion", {"shell": "bash"}, shows="complete"),
        Job("notes", {"action": "list"}, shows="sphinx"),
        Job("skill", {"action": "list"}, shows=r"^\["),
        Job("list-local-profiles", shows=r"^\["),
    ]


def on(page: Page, headed: bool) -> list[Job]:
    """In the order to do them: `goto` first, and last whatever loses the kit or the tab."""
    goto, reload = navigating(page)
    jobs = [goto, *seeing(page), *acting(page), *dialogs(), *waiting(page), *settings(page), *history()]
    if page.name != "huge":  # where it would be `goto` again, and a third of the run
        jobs.append(reload)
    if not headed:
        jobs += fetching(page)
    if page.name == "tiny":
        jobs += [*([] if headed else without_a_page()), *of_the_browser(page)]
    return jobs
