// The page can change between our last look and the input. Input that would miss is kept from it.

const PRESS_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick", "auxclick", "contextmenu"];
const GUARD_MS = 30_000; // in case the daemon dies

let guarding = new AbortController();
/** What is known of the pointer and the guarded point. */
let expected = { arrived: false, isHovered: () => false };

/** Ends the last guard. Gives the next one's ways to listen and to end. */
function newGuard() {
  guarding.abort();
  const own = (guarding = new AbortController());
  pause(GUARD_MS).then(() => own.abort());
  /** @param {string} type @param {(event: any) => void} listener */
  const on = (type, listener) => addEventListener(type, (event) => event.isTrusted && listener(event), { capture: true, signal: own.signal });
  return { on, end: () => own.abort() };
}

/**
 * Reports "pressed" and then "landed", or "missed". False if the press is one that it cannot see.
 * @param {El} el @param {number} x @param {number} y @param {Want} want
 */
function guard(el, x, y, want) {
  const { on, end } = newGuard();
  // In a page with no doctype, a bare :hover matches only links.
  const isHovered = () => reach(el, hitAt(x, y), want) > 0 && Boolean(is(elementAt(x, y), ":not(:not(:hover))"));
  expected = { arrived: false, isHovered };
  // An event elsewhere is the user's own.
  const isOurs = (/** @type {MouseEvent} */ event) => Math.abs(event.clientX - x) <= 3 && Math.abs(event.clientY - y) <= 3;
  let state = "aimed";
  /** @type {(() => boolean) | null} */
  let slipped = null;
  /** @param {MouseEvent} event */
  const check = (event) => {
    if (!isOurs(event)) return;
    if (state === "aimed") {
      report((state = el.isConnected && reach(el, hitAt(x, y), want) ? "pressed" : "missed"));
      slipped = watchForSlip(el, x, y, want);
    }
    if (state === "pressed" && (!slipped || event.type.endsWith("up"))) report((state = slipped?.() ? "missed" : "landed"));
    if (state === "landed") end();
    if (state !== "missed") return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of PRESS_EVENTS) on(type, check);
  on("pointermove", (event) => (expected.arrived ||= isOurs(event)));
  return scriptsRun() && !is(hitAt(x, y), FRAMES);
}

/**
 * A press takes the focus from a field. The page may answer with a message that pushes `el` away, or by drawing it
 * anew, and then the release makes no click. Gives the test for that, if a field has the focus.
 * @param {El} el @param {number} x @param {number} y @param {Want} want
 */
function watchForSlip(el, x, y, want) {
  const [field, box, text] = [focusedElement(), el.getBoundingClientRect(), el.textContent];
  if (!field || !is(field, EDITABLE) || isInside(field, el) || isInside(el, field)) return null;
  const isTwin = (/** @type {El} */ other) => other.textContent === text && roleOf(other) === roleOf(el) && isVisible(other);
  return () => {
    if (focusedElement() === field) return false;
    if (el.isConnected) return isVisible(el) && hasMoved(el, box) && !reach(el, hitAt(x, y), want);
    // Only a button: what else is drawn anew, such as a suggestion, may have acted on the press.
    return roleOf(el) === "button" && byCss(everyRoot(), CSS.escape(el.localName)).some(isTwin);
  };
}

/** Text goes wherever the focus is, and it may be a password. @param {El} el */
function guardTyping(el) {
  const { on, end } = newGuard();
  on("beforeinput", (event) => {
    if (!isInside(focusedElement(), el)) event.preventDefault();
    end();
  });
}

let dropped = false;

/** A list that sorts itself as an item passes over it needs no drop event. */
api.watchForDrop = () => {
  const { on } = newGuard();
  const changes = new MutationObserver(() => (dropped = true));
  dropped = !scriptsRun();
  on("drop", () => (dropped = true));
  for (const root of everyRoot()) changes.observe(root, { subtree: true, childList: true });
  guarding.signal.onabort = () => changes.disconnect();
};
api.wasDropped = async () => {
  if (!dropped) await nextFrame();
  return dropped;
};

api.isHovered = () => expected.isHovered();
api.pointerArrived = () => expected.arrived || expected.isHovered();
