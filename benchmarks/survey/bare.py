"""The fewest CDP calls that do each job, with no check that they hit, and nothing made of their answers."""

import json
import time
from base64 import b64decode
from pathlib import Path
from typing import Any

from ..harness import BareCdp, Failed

TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
# Every element's style and every text, which any account of what a page shows has to read.
WALK = """(() => {
    const parts = [], visit = (parent) => {
        for (let node = parent.firstChild; node; node = node.nextSibling) {
            if (node.nodeType == 3) parts.push(node.data);
            else if (node.nodeType == 1 && getComputedStyle(node).display != 'none') visit(node);
        }
    };
    visit(document.body);
    return parts.join('');
})()"""


class BareTab:
    def __init__(self, cdp: BareCdp, folder: Path) -> None:
        self.cdp, self.folder = cdp, folder
        self.id = cdp.call("Target.createTarget", url="about:blank", background=True)["targetId"]
        self._session = cdp.call("Target.attachToTarget", targetId=self.id, flatten=True)["sessionId"]
        self._spares: list[str] = []
        self.call("Page.enable")
        # Without these two, a background tab draws no frames.
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Page.startScreencast", maxWidth=16, maxHeight=16, everyNthFrame=1_000_000)
        cdp.call("Browser.setDownloadBehavior", behavior="allowAndName", downloadPath=str(folder), eventsEnabled=True)

    def call(self, method: str, /, **params: Any) -> Any:
        return self.cdp.call(method, self._session, **params)

    def js(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise Failed(str(answer["exceptionDetails"]))
        return answer["result"].get("value")

    def on(self, selector: str, code: str) -> Any:
        return self.js(f"((el) => {code})(document.querySelector({json.dumps(selector)}))")

    def middle(self, selector: str) -> dict[str, float]:
        box = self.on(selector, "(el.scrollIntoViewIfNeeded(), el.getBoundingClientRect().toJSON())")
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def mouse(self, point: dict[str, float], *types: str, **more: Any) -> None:
        """Only the last event is awaited."""
        *first, last = [{"type": f"mouse{each}", "button": "left", "clickCount": 1, **point, **more} for each in types]
        for event in first:
            self.cdp.send("Input.dispatchMouseEvent", self._session, **event)
        self.call("Input.dispatchMouseEvent", **last)

    def click(self, selector: str) -> None:
        self.mouse(self.middle(selector), "Pressed", "Released")

    def drag(self, source: str, target: str) -> None:
        start, end = self.middle(source), self.middle(target)
        self.mouse(start, "Pressed")
        self.mouse(end, "Moved", "Released")

    def keys(self, text: str) -> None:
        for key in text:
            self.cdp.send("Input.dispatchKeyEvent", self._session, type="keyDown", key=key, text=key)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def fill(self, selector: str, text: str) -> None:
        self.on(selector, "(el.focus(), el.select())")
        self.call("Input.insertText", text=text)

    def upload(self, selector: str, file: str) -> None:
        found = self.call("Runtime.evaluate", expression=f"document.querySelector({json.dumps(selector)})")
        self.call("DOM.setFileInputFiles", files=[str(self.folder / file)], objectId=found["result"]["objectId"])

    def download(self, selector: str) -> None:
        self.cdp.events.clear()
        self.click(selector)
        self.cdp.event("Browser.downloadProgress", state="completed")

    def see(self) -> str:
        return str(self.js(f"{TWO_FRAMES}.then(() => {WALK})"))

    def load(self, method: str, **params: Any) -> None:
        self.cdp.events.clear()
        self.call(method, **params)
        self.cdp.event("Page.loadEventFired")

    def travel(self, step: int) -> None:
        history = self.call("Page.getNavigationHistory")
        self.cdp.events.clear()
        self.call("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"] + step]["id"])
        self.cdp.event("Page.navigatedWithinDocument")

    def save(self, method: str, **params: Any) -> None:
        (self.folder / "saved").write_bytes(b64decode(self.call(method, **params)["data"]))

    def open_spare(self) -> None:
        """A new tab, as far as its first answer."""
        self._spares.append(self.cdp.call("Target.createTarget", url="about:blank", background=True)["targetId"])
        session = self.cdp.call("Target.attachToTarget", targetId=self._spares[-1], flatten=True)["sessionId"]
        self.cdp.js(session, "1")

    def close_spare(self) -> None:
        self.cdp.call("Target.closeTarget", targetId=(spare := self._spares.pop()))
        self.cdp.event("Target.detachedFromTarget", targetId=spare)

    def await_dialog(self) -> None:
        self.cdp.event("Page.javascriptDialogOpening")

    def sleep(self, milliseconds: float) -> None:
        time.sleep(milliseconds / 1000)
