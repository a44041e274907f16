// Whether an element's words show, and whether it can be used.

/** @typedef {{shown: boolean, usable: boolean}} Presence */

const PLAIN = { shown: true, usable: true };
/** A child may show all the same. */
const HIDDEN = { shown: false, usable: false };
const GONE = { shown: false, usable: false };
const WHOLLY_VISIBLE = { visibilityProperty: true, opacityProperty: true };

/** @param {El} el @param {CSSStyleDeclaration} style @param {string} display @param {boolean} parentShown @returns {Presence} */
function presenceOf(el, style, display, parentShown) {
  if (display === "none") return GONE;
  if (el.checkVisibility(WHOLLY_VISIBLE)) return PLAIN;
  if (style.visibility !== "visible") return HIDDEN;
  if (display === "contents") return parentShown ? PLAIN : HIDDEN;
  if (!el.checkVisibility()) return GONE;
  // Transparent. Off screen, it may be waiting to be scrolled to; a control may be waiting for a hover.
  return { shown: gapOf(el.getBoundingClientRect()) > 0, usable: style.pointerEvents !== "none" && !isDecoy(el) };
}

/** Inside a box of no height, the one kind of position that still shows, beside fixed. @typedef {"" | "absolute" | "fixed"} Clip */

/** @param {Clip} outer @param {string} position @param {boolean} collapsed @returns {Clip} */
function clipWithin(outer, position, collapsed) {
  const own = position === "fixed" || position === outer ? "" : outer;
  if (!own && !collapsed) return "";
  return position === "static" && own !== "fixed" ? "absolute" : "fixed";
}

/** A custom widget's hidden twin, which is there to be submitted. @param {El} el */
const isDecoy = (el) => el.ariaHidden === "true" && el.tabIndex < 0 && el.type !== "checkbox" && el.type !== "radio";

/** How far out of the viewport a box is. What has been scrolled past counts as further. @param {DOMRect} box */
const gapOf = (box) => Math.max(0, box.top - innerHeight + 1, -3 * box.bottom, box.left - innerWidth, -box.right) | 0;

/** Whether `innerText` would tell if it came to show. @param {El} el @param {Presence} presence @param {CSSStyleDeclaration} style */
const hidesItsWords = (el, presence, style) => (presence === GONE || style.visibility !== "visible") && el.textContent.trim() !== "";
