"""Many callers on one daemon, while tabs are closed, renderers crashed, sessions detached, the link cut and Chrome
restarted. Each page tells a server of all that is done to it, and that ledger is held against what callers were told.
"""

import json
import os
import random
import re
import threading
import time
from collections import Counter
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from tests.support.chrome import Chrome
from tests.support.cli import at_once, ref_of
from tests.support.relay import Relay
from tests.support.site import Site

BUTTONS = 12
DEADLINE = 60  # so far off that only a call that is stuck reaches it
LATE_BY = 5  # a loaded machine's delay in handing over the reply

# The request is synchronous, so it has arrived before the call that caused it is answered.
PAGE = """<!doctype html><meta charset=utf-8><input aria-label=Note><p id=said></p><div id=row></div><script>
const page = document.title = location.search.slice(1);
function tell(what) {
  const request = new XMLHttpRequest();
  request.open('POST', '/ledger', false);
  request.send(`${page} ${what}`);
  return said.textContent = `${page} ${what}`;
}
const renew = () =>
  row.innerHTML = Array.from({length: BUTTONS}, (_, n) => `<button id=b${n}>b${n}.</button>`).join('');
row.onclick = event => { tell(`click ${event.target.id}`); renew() };
oninput = event => event.target.value && tell(`fill ${event.target.value}`);
renew();
</script>""".replace("BUTTONS", str(BUTTONS))

# What each fault may make a call say.
_LOST = {"browser_disconnected", "stale_ref"}
EXCUSES = {
    "close": _LOST | {"tab_gone"},
    "crash": {"tab_crashed", "stale_ref"},
    "detach": _LOST,
    "cut": _LOST,
    "restart": _LOST | {"tab_gone", "browser_not_found"},
}


class Failure(Exception):
    pass


class Line:
    """One connection to the daemon."""

    def __init__(self, bh):
        self._sock = bh.dial()
        self._sock.settimeout(DEADLINE + LATE_BY)
        self._replies = self._sock.makefile("rb")

    def ask(self, op, **params):
        self._sock.sendall(json.dumps({"meta": op, "params": params}).encode() + b"\n")
        return json.loads(self._replies.readline())

    def close(self):
        self._replies.close()
        self._sock.close()


class Caller:
    def __init__(self, soak, name):
        self.soak, self.name = soak, name
        self.random = random.Random(f"{soak.seed} {name}")
        self.line = Line(soak.bh)
        self.page = self.tab = None
        self.calls, self.errors = Counter(), Counter()
        self.done, self.perhaps_done = Counter(), Counter()
        self.well_at = 0  # the faults before this one are behind it
        self._numbers = count(1)

    def token(self):
        return f"{self.name}-{next(self._numbers)}"

    def call(self, op, deed=None, timeout=DEADLINE, may_say=(), **params):
        self.calls[op] += 1
        faults_over, began = self.soak.faults_over, time.monotonic()
        reply = self.line.ask(op, tab=self.name, timeout=timeout, **params)
        self.expect(time.monotonic() - began < timeout + LATE_BY, f"{op} outlived its deadline")
        if "error" not in reply:
            # The input reached the page, but a tab that is closed under it may not live to tell the ledger.
            closed = op in ("click", "fill_input") and reply["result"].get("closed")
            self.expect(not closed or self._excused("tab_gone"), f"{op} says that its tab has closed")
            (self.perhaps_done if closed else self.done)[deed] += 1
            self.well_at = self.well_at if closed else faults_over
            return reply["result"]
        self.errors[code := reply["code"]] += 1
        self.perhaps_done[deed] += code not in ("stale_ref", "browser_not_found")
        self.expect(self._excused(code) or code in may_say, f"{op} failed after {self.soak.faults[-3:]}: {reply}")
        if code in ("tab_gone", "tab_crashed"):
            self.page = None
        elif code == "browser_not_found":
            self.soak.browser_is_up.wait()
        raise Failure

    def _excused(self, code):
        # Less one, since Chrome may tell the daemon of a fault a moment after it has told us.
        faults = self.soak.faults[max(self.well_at - 1, 0) :]
        return any(code in EXCUSES[kind] and victim in (None, self.name) for kind, victim in faults)

    def expect(self, condition, problem):
        if not condition:
            self.soak.problems.append(f"{self.name} on {self.page}: {problem}"[:600])

    def step(self):
        moves = {
            self.read: 52,
            self.page_info: 14,
            self.raw: 10,
            self.snapshot: 6,
            self.act_by_script: 8,
            self.click: 3,
            self.click_by_ref: 2,
            self.fill: 2,
            self.give_up: 1,
            self.hang_up: 1,
            self.goto: 0.5,
        }
        try:
            self.random.choices(list(moves), list(moves.values()))[0]() if self.page else self.goto()
        except Failure:
            pass

    def goto(self):
        page, self.page = self.token(), None
        effects = self.call("goto", url=f"{self.soak.page_url}?{page}")
        self.expect(effects.get("closed") or effects["title"] == page, f"goto {page} gave {effects}")
        self.tab = self.call("current_tab")["target_id"]
        self.page = page

    def read(self):
        token = self.token()
        answer = self.call("js", expression=f"page + ' {token}'")
        self.expect(answer == f"{self.page} {token}", f"js {token} gave {answer}")

    def raw(self):
        token = self.token()
        answer = self.call("cdp_raw", method="Runtime.evaluate", params={"expression": f"page + ' {token}'"})
        self.expect(answer["result"].get("value") == f"{self.page} {token}", f"cdp-raw {token} gave {answer}")

    def page_info(self):
        info = self.call("page_info")
        self.expect((info["title"], info["target_id"]) == (self.page, self.tab), f"page-info gave {info}")

    def snapshot(self):
        seen = self.call("snapshot", json=True)
        self.expect(seen["title"] == self.page and seen["text"].count("[button") == BUTTONS, f"snapshot gave {seen}")
        return seen["text"]

    def act_by_script(self):
        deed = f"{self.page} script {(token := self.token())}"
        answer = self.call("js", deed, expression=f"[tell('script {token}')]")  # an object takes a second round trip
        self.expect(answer == [deed], f"js {token} gave {answer}")

    def click(self):
        button = f"b{self.random.randrange(BUTTONS)}"
        self.call("click", f"{self.page} click {button}", selector=f"#{button}", settle=self.random.random() < 0.5)

    def click_by_ref(self):
        button = f"b{self.random.randrange(BUTTONS)}"
        ref = ref_of(self.snapshot(), f"{button}.")
        # A click that was given up on may land late, and renew the buttons.
        self.call("click", f"{self.page} click {button}", selector=ref, may_say=["stale_ref"])

    def fill(self):
        token = self.token()
        effects = self.call("fill_input", f"{self.page} fill {token}", selector="input", text=token)
        self.expect(effects.get("closed") or effects["value"] == token, f"fill-input {token} gave {effects}")

    def give_up(self):
        """A deadline that falls somewhere within the call."""
        timeout, token = self.random.choice([0.001, 0.02, 0.2]), self.token()
        late = ["wait_timeout", "tab_unresponsive", "browser_not_found", "element_not_found", "element_obscured"]
        if self.random.random() < 0.5:
            self.call("click", f"{self.page} click b0", timeout, late, selector="#b0")
        else:
            script = f"new Promise(done => setTimeout(done, 20, tell('script {token}')))"
            self.call("js", f"{self.page} script {token}", timeout, late, expression=script)

    def hang_up(self):
        self.line.close()
        self.calls["js"] += 1
        with self.soak.bh.dial() as sock:
            params = {"expression": "new Promise(() => {})", "tab": self.name}
            sock.sendall(json.dumps({"meta": "js", "params": params}).encode() + b"\n")
        self.line = Line(self.soak.bh)


class Soak:
    def __init__(self, bh, folder, callers, seed):
        """`bh` is a `Bh` whose daemon is yet to start."""
        self.seed, self.folder = seed, folder
        self.random = random.Random(seed)
        self.problems = []
        self.faults, self.faults_over = [], 0
        self.browser_is_up = threading.Event()
        self.browser_is_up.set()
        with ExitStack() as stack:
            self.site = Site()
            stack.callback(self.site.close)
            self.site.add("/ledger", "", status=204)
            self.page_url = self.site.add("/page", PAGE)
            self._start_chrome()
            stack.callback(lambda: self.chrome.quit())
            self.relay = stack.enter_context(Relay(self.chrome.websocket))
            self.bh = bh.having(BU_CDP_URL=self.relay.url)
            self.bh("ensure-daemon")
            self.pid = self.bh.pid()
            self.line = Line(self.bh)
            self.callers = [Caller(self, f"c{number}") for number in range(callers)]
            stack.callback(lambda: [each.line.close() for each in (self, *self.callers)])
            self._stack = stack.pop_all()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _start_chrome(self):
        self.chrome = Chrome(self.folder, url=f"{self.page_url}?user")

    @property
    def calls(self):
        return sum(sum(list(caller.calls.values())) for caller in self.callers)

    def run(self, calls, faults):
        """Make about `calls` more calls, with the named faults spread evenly among them. Gives the gauges after."""
        first = self.calls

        def work(caller):
            while self.calls < first + calls or not harm_done.is_set():
                caller.step()

        def harm():
            try:
                for number, kind in enumerate(faults, 1):
                    while self.calls < first + calls * number / (len(faults) + 1) and not stopped.wait(0.02):
                        pass
                    self._inflict(kind)
            finally:
                harm_done.set()

        def call_together():
            try:
                at_once(work, self.callers)
            finally:
                stopped.set()

        harm_done, stopped = threading.Event(), threading.Event()
        at_once(lambda job: job(), [harm, call_together])
        at_once(self._recover, self.callers)
        return self._gauges()

    def _inflict(self, kind):
        victim = self.random.choice(self.callers)
        tab = victim.tab
        # A crash also takes any other tab in that process.
        self.faults.append((kind, victim.name if kind in ("close", "detach") else None))
        if kind == "close":
            self.chrome.cdp("Target.closeTarget", {"targetId": tab or ""}, may_fail=True)
        elif kind == "crash":
            if found := self.chrome.cdp("Target.attachToTarget", {"targetId": tab, "flatten": True}, may_fail=True):
                self.chrome.cdp("Page.navigate", {"url": "chrome://kill"}, found["sessionId"], may_fail=True)
                self.chrome.cdp("Target.detachFromTarget", found, may_fail=True)
        elif kind == "detach":
            if tab and (session := self.line.ask("session", tab=tab).get("session_id")):
                self.line.ask("cdp_raw", method="Target.detachFromTarget", params={"sessionId": session})
        elif kind == "cut":
            self.relay.cut()
        else:
            self.browser_is_up.clear()
            self.chrome.quit()
            self._start_chrome()
            self.relay.target = self.chrome.websocket
            self.browser_is_up.set()
        self.faults_over += 1

    @staticmethod
    def _recover(caller):
        """With the faults over, a few calls must bring each caller back to work."""
        for _ in range(4):
            try:
                if not caller.page:
                    caller.goto()
                caller.snapshot()
                return
            except Failure:
                pass
        caller.expect(False, "it did not recover")

    def _gauges(self):
        ping = self.line.ask("ping")
        status = Path(f"/proc/{self.pid}/status").read_text()
        return ping["holds"] | {
            "open tabs": len(self.chrome.pages()),
            "descriptors": len(os.listdir(f"/proc/{self.pid}/fd")),
            "megabytes": int(re.search(r"VmRSS:\s*(\d+)", status)[1]) * 1024 / 1e6,
        }

    def total(self, counter):
        return sum((getattr(caller, counter) for caller in self.callers), Counter())

    def ledger(self):
        return Counter(seen.body.decode() for seen in self.site.requests if seen.path == "/ledger")

    def audit(self):
        """All that went wrong."""
        ledger, done, perhaps = self.ledger(), self.total("done"), self.total("perhaps_done")
        return self.problems + [
            f"{deed}: done {ledger[deed]} times, but {done[deed]} calls succeeded and {perhaps[deed]} were cut short"
            for deed in (ledger.keys() | done.keys()) - {None}
            if not done[deed] <= ledger[deed] <= done[deed] + perhaps[deed]
        ]
