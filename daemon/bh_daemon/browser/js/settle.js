// The page's half of settling: its DOM, its animations and its timers.

const COSMETIC = /color|shadow|outline|border|background|fill|stroke|decoration|filter/i;
const BUSY = "[aria-busy=true]";

/** Timer ids count up across worlds, so the gap between two of ours is how many the page has set. */
let ownTimers = 0;
function timersSet() {
  const id = setTimeout(() => {});
  clearTimeout(id);
  return id - ++ownTimers;
}

/** How things stood before the action. A new document starts from nothing. */
let before = { timers: 0, /** @type {Set<unknown>} */ busy: new Set(), touched: false, download: false };
let listening = new AbortController();
/** How often each node has changed since the action. @type {Map<Node, number>} */
const changeCounts = new Map();
/** Clocks and tickers: nodes that have outlasted one wait, and are not waited for again. @type {WeakSet<Node>} */
const restless = new WeakSet();

function arm() {
  const busy = new Set([...document.getAnimations(), ...document.querySelectorAll(BUSY)]);
  before = { timers: timersSet(), busy, touched: false, download: false };
  changeCounts.clear();
  listening.abort();
  listening = new AbortController();
  const note = (/** @type {Event} */ event) => {
    before.touched = true;
    before.download ||= event.type === "click" && event.composedPath().some((el) => el instanceof Element && is(el, "a[download][href]"));
  };
  addEventListener("beforeprint", () => report("print"), { signal: listening.signal });
  for (const type of ["pointermove", "pointerdown", "click", "keydown", "input", "scroll"]) {
    addEventListener(type, note, { capture: true, passive: true, signal: listening.signal });
  }
}

/** What the action set going that has yet to end. @param {number} patience ms */
function stillGoing(patience) {
  for (const animation of knownRoots.flatMap((root) => root.getAnimations())) {
    if (animation.playState !== "running" || before.busy.has(animation) || animation.timeline !== document.timeline) continue;
    const effect = /** @type {KeyframeEffect} */ (animation.effect);
    const el = /** @type {El} */ (effect.target);
    const left = Number(effect.getComputedTiming().endTime) - Number(animation.currentTime);
    if (left === Infinity) {
      const turns = /rotate|dashoffset/i.test(JSON.stringify(effect.getKeyframes()));
      if (turns && el.checkVisibility(WHOLLY_VISIBLE) && el.getBoundingClientRect().width < 200) return `a spinner: ${describe(el)}`;
    } else if (left < patience && !animatedProperties(animation).every((property) => COSMETIC.test(property))) {
      return "an animation";
    }
  }
  const busy = all(document, BUSY).find((el) => !before.busy.has(el) && isVisible(el));
  return busy ? `${describe(busy)} says that it is busy` : null;
}

/** Wait for two frames and `quiet` ms with no change. Gives what is still busy at `limit`. @param {number} quiet @param {number} limit */
async function calm(quiet, limit) {
  const start = performance.now();
  let [lastChange, quietFrames] = [start, 0];
  /** @type {any} */
  let changing = null;
  /** @type {any} */
  let noise = null;
  const changed = (/** @type {any} */ target) => {
    const node = target.nodeType === 3 ? (target.parentNode ?? target) : target;
    if (restless.has(node)) return void (noise = node);
    changeCounts.set(node, (changeCounts.get(node) ?? 0) + 1);
    [changing, lastChange, quietFrames] = [node, performance.now(), 0];
  };
  const observer = new MutationObserver((records) => new Set(records.map((record) => record.target)).forEach(changed));
  for (const root of knownRoots) observer.observe(root, EVERY_MUTATION);
  const onScroll = () => void (quietFrames = 0);
  addEventListener("scroll", onScroll, true);
  const ticking = (/** @type {any} */ node) => `${node.nodeType === 1 ? describe(node) : "the page"} keeps changing`;
  try {
    for (;;) {
      await nextFrame();
      const now = performance.now();
      const going = scriptsRun() ? stillGoing(start + limit - now) : null;
      if (going) quietFrames = 0;
      if ((++quietFrames >= 2 && now - lastChange >= quiet) || !scriptsRun()) return noise && ticking(noise);
      if (now - start < limit) continue;
      for (const [node, count] of changeCounts) if (count >= 8) restless.add(node);
      return going ?? (changing && ticking(changing));
    }
  } finally {
    observer.disconnect();
    removeEventListener("scroll", onScroll, true);
  }
}

/** With few elements or few words, a page that has just loaded may still be building itself. */
function fullness() {
  const elements = document.getElementsByTagName("*");
  if (elements[5000]) return "full";
  const letters = document.body?.innerText.trim().length ?? 0;
  if (!letters && document.querySelector("script[src]")) return "blank";
  return !elements[300] || letters < 1000 ? "sparse" : "full";
}

/** @param {{quiet: number, limit: number, timersRun: number | null, look: object | null, onlyIfTouched: boolean}} options */
async function settle(options) {
  if (options.onlyIfTouched && !before.touched) return null;
  const start = performance.now();
  const busy = await calm(options.quiet, options.limit);
  const timers = timersSet() - before.timers;
  // A look is wasted while a timer may be about to change the page.
  const worthLooking = options.look && (options.timersRun === null || timers <= options.timersRun);
  return {
    busy,
    took: performance.now() - start,
    timers,
    download: before.download,
    fullness: fullness(),
    field: readField(watched),
    sight: options.look && worthLooking ? look(options.look) : null,
  };
}

api.arm = arm;
api.settle = (options) => (lookToCome = settle(options));
api.disarm = () => {
  listening.abort();
  guarding.abort();
  changeCounts.clear();
  before.busy.clear();
  watched = lookToCome = null;
  readings = new WeakMap();
};
