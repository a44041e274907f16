// These files are joined into one function, so they share their top-level names.

/** Any element: which properties it has is decided by its tag. @typedef {HTMLElement & Record<string, any>} El */
/** @typedef {Document | ShadowRoot} Root */

/** What the daemon may call. @type {Record<string, (...args: any[]) => any>} */
const api = {};

/** An answer that the daemon raises as an error. @param {string} code @param {string} message @param {string} [hint] */
const refuse = (code, message, hint) => ({ refusal: [code, message, hint ?? null] });

/** Tell the daemon something at once. @param {string} what */
const report = (what) => /** @type {any} */ (globalThis).bhReport?.(what);

/** Not setTimeout, whose ids tell us how many timers the page has set. @param {number} delay */
const pause = (delay) => /** @type {any} */ (globalThis).scheduler.postTask(() => {}, { delay });

/** A sandboxed document calls nothing back, not even for us. */
const scriptsRun = () => !matchMedia("(scripting: none)").matches;

let framesCome = false;

/** Just after the next frame, or a moment in a page that gets none. */
async function nextFrame() {
  if (!scriptsRun()) return;
  // On a busy machine a frame can be late, and with it a transition's end. Only an inner document's cease for good.
  const patience = framesCome && window === top ? 700 : 100;
  framesCome = false;
  await Promise.race([new Promise(requestAnimationFrame).then(() => (framesCome = true)), pause(patience)]);
  await pause(0);
}

api.pageInfo = () => ({
  url: location.href,
  title: document.title,
  w: innerWidth,
  h: innerHeight,
  sx: scrollX,
  sy: scrollY,
  pw: document.documentElement?.scrollWidth ?? 0,
  ph: document.documentElement?.scrollHeight ?? 0,
});

api.nextFrame = nextFrame;
api.isLoaded = () => document.readyState === "complete";
