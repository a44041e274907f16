// Making an element ready for input: enabled, still, in view and on top.

/**
 * @typedef {object} Want
 * @property {boolean} [first] no input has been sent yet, so what the page does from now on is its answer
 * @property {boolean} [enabled]
 * @property {boolean} [visible]
 * @property {boolean} [point] a place where a click would reach it
 * @property {string} [orHidden] the kind of control that needs no point if it does not show
 * @property {boolean} [through] any place on it, whatever covers it
 * @property {boolean} [field] it gets the focus and keys, so its own decorations may cover it
 * @property {boolean} [guard] stop the coming press if it would miss
 * @property {boolean} [inThisTab] a form that the click sends must not open another tab
 * @property {boolean} [careful] watch it for two frames, and centre it
 * @property {"replace" | "append"} [edit] also focus it for typing
 * @property {boolean} [checked] a checkbox that is otherwise is made ready for its click, which saves a round trip
 * @property {string[]} [options] likewise, a <select> comes with its plan for choosing these
 */

const POINTS = [[0.5, 0.5], [0.25, 0.5], [0.75, 0.5], [0.5, 0.2], [0.5, 0.8], [0.08, 0.15], [0.92, 0.85], [0.92, 0.15], [0.08, 0.85]];
const LONGEST_SLIDE_MS = 4000;
/** Each as `block` and `inline`: a sticky header, footer or column covers some of them. @type {ScrollLogicalPosition[][]} */
const ALIGNMENTS = [["center", "nearest"], ["center", "center"], ["end", "end"], ["start", "start"]];
const MOVING_PROPERTY = /transform|translate|scale|rotate|left|right|top|bottom|inset|margin|width|height|offset/i;

/** @param {Animation} animation */
function animatedProperties(animation) {
  const keyframes = /** @type {KeyframeEffect} */ (animation.effect).getKeyframes();
  return keyframes.flatMap(Object.keys).filter((key) => !/^(offset|computedOffset|easing|composite)$/.test(key));
}

/** An endless or slow animation, such as a pulse, is no reason to wait. @param {El} el */
function isSliding(el) {
  /** @param {Animation} animation */
  const moves = (animation) =>
    animation.playState === "running" &&
    animation.timeline === document.timeline &&
    Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime) < LONGEST_SLIDE_MS &&
    animatedProperties(animation).some((property) => MOVING_PROPERTY.test(property));
  return closest(el, (each) => each.getAnimations().some(moves)) !== null;
}

/** What the user sees of the page. Input counts from its corner, which a zoom on a phone moves. */
const visibleArea = () => new DOMRect(visualViewport?.offsetLeft, visualViewport?.offsetTop, visualViewport?.width ?? innerWidth, visualViewport?.height ?? innerHeight);

/** @param {number} x @param {number} y */
const forInput = (x, y) => ({ x: x - visibleArea().left, y: y - visibleArea().top });

/** The browser names the host of slotted text, though a click on it reaches the slot. @param {number} x @param {number} y */
function hitAt(x, y) {
  const hit = elementAt(x, y);
  const holds = (/** @type {DOMRect} */ box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
  const text = hit && shadowOf(hit) && [...hit.childNodes].find((child) => child.nodeType === 3 && textBoxes(child).some(holds));
  return text ? parentOf(text) : hit;
}

/** What is drawn for a dropdown whose own input is a mere speck. @param {El} el */
function boxAround(el) {
  const isSpeck = (/** @type {El} */ each) => each.getBoundingClientRect().width < 4;
  return is(el, "input[role=combobox]") && isSpeck(el) ? (wrappersOf(el).find((up) => !isSpeck(up)) ?? null) : null;
}

/** 2 if a click on `hit` is one on `el`; 1 if it may be one on a control inside it instead. @param {El} el @param {El | null} hit @param {Want} want */
function reach(el, hit, want) {
  if (!hit) return 0;
  const box = boxAround(el);
  const owner = closest(hit, (each) => each === el || each === box || (each.localName === "label" && each.control === el));
  if (owner) return closest(hit, (each) => each === owner || isControl(each)) === owner ? 2 : 1;
  if (want.through || (isInside(el, hit) && PRESSABLE_ROLES.has(roleOf(hit)))) return 1;
  if (el.localName === "label" && hit === el.control) return 2;
  // Words over a field are its placeholder or its face. A bare sheet is there to keep the user out.
  if (!want.field || !hit.textContent.trim()) return 0;
  const wrapper = closest(el, (each) => isInside(hit, each));
  const snug = wrapper && !is(wrapper, "html, body") && wrapper.offsetHeight <= el.offsetHeight * 2 + 20;
  return snug && hit.offsetHeight <= wrapper.offsetHeight ? 1 : 0;
}

/** The box around a part of an image map. @param {El} area @param {El} image */
function boxOfArea(area, image) {
  const box = image.getBoundingClientRect();
  const numbers = (String(area.coords).match(/-?[\d.]+/g) ?? []).map(Number);
  const [x, y, radius] = numbers;
  const corners = numbers.length === 3 ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const [xs, ys] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return ys.length ? new DOMRect(box.left + left, box.top + top, Math.max(...xs) - left, Math.max(...ys) - top) : box;
}

/** @param {El} el @param {El} surface @param {Want} want */
function findPoint(el, surface, want) {
  /** @type {{x?: number, y?: number, cover?: El | null}} */
  let best = {};
  const area = visibleArea();
  for (const box of el.localName === "area" ? [boxOfArea(el, surface)] : boxesOf(surface).slice(0, 8)) {
    const [left, top] = [Math.max(box.left, area.left), Math.max(box.top, area.top)];
    const [across, down] = [Math.min(box.right, area.right) - left, Math.min(box.bottom, area.bottom) - top];
    for (const [u, v] of across >= 1 && down >= 1 ? POINTS : []) {
      const [x, y] = [left + across * u, top + down * v];
      const hit = hitAt(x, y);
      const reached = reach(el, hit, want);
      if (reached === 2) return { x, y };
      if (best.x === undefined) best = reached ? { x, y } : { cover: best.cover ?? hit };
    }
  }
  return best;
}

/** A point on the first of `surfaces` that has one, as things stand or else after a scroll. @param {El} el @param {El[]} surfaces @param {Want} want */
function bringIntoReach(el, surfaces, want) {
  /** @type {El | null | undefined} */
  let cover;
  for (const alignment of want.careful ? ALIGNMENTS : [null, ...ALIGNMENTS]) {
    for (const surface of surfaces) {
      if (alignment) surface.scrollIntoView({ block: alignment[0], inline: alignment[1], behavior: "instant" });
      const point = findPoint(el, surface, want);
      if (point.x !== undefined && point.y !== undefined) return { x: point.x, y: point.y, surface, scrolled: alignment !== null };
      cover ??= point.cover;
    }
  }
  return { cover };
}

/** @param {El} cover @param {El} el */
function describeCover(cover, el) {
  const dialog = closest(cover, (each) => roleOf(each).endsWith("dialog") && !isInside(el, each));
  if (dialog || !isInside(el, cover)) return describe(dialog ?? cover);
  const modal = /** @type {El | null} */ (document.querySelector(":modal"));
  return modal && !isInside(el, modal) ? describe(modal) : `${describe(cover)}, since it is clipped, inert or takes no pointer events`;
}

/** Gives `wait`, the state that is in the way, or else what the action needs. @param {El} found @param {Want} want */
async function aim(found, want) {
  const el = want.field ? fieldFor(found) : found;
  const answer = { node: idOf(el), about: about(el), editable: !whyNotEditable(el) };
  if (want.field) noteIdentity(el);
  const toggles = typeof want.checked === "boolean" && answer.about.control === "checkable" && answer.about.checked !== want.checked;
  if (toggles) want = { ...want, field: false, guard: true };
  const control = el.localName === "label" ? (el.control ?? el) : (closest(el, isControl) ?? el);
  if (want.enabled && isDisabled(control)) return { ...answer, wait: "disabled" };
  // A common way to keep the browser's autofill out of a field.
  if (want.edit && /readonly/i.test(el.getAttribute("onfocus") ?? "")) el.focus({ preventScroll: true });
  const unusable = want.edit && answer.about.control === "other" ? whyNotEditable(el) : null;
  if (unusable && isVisible(el)) return unusable;
  if (want.first) arm();
  const surface = surfaceOf(el);
  // File inputs, and selects that a script has dressed up, are often hidden on purpose.
  const hidden = !surface || el.offsetWidth <= 1 || answer.about.control === "file";
  if (want.visible && !surface) return { ...answer, wait: "hidden" };
  if (!want.point || (hidden && want.orHidden === answer.about.control)) return answer;
  if (!surface) return { ...answer, wait: el.localName === "option" ? "option" : "hidden" };
  if (isSliding(surface)) return { ...answer, wait: "moving" };

  // A styled checkbox is often clipped or set off screen, and then its label takes the click.
  const point = bringIntoReach(el, [...new Set([surface, ...standInLabels(el), boxAround(el) ?? surface])], want);
  if (!point.surface) return { ...answer, wait: point.cover ? "covered" : "outside", cover: point.cover && describeCover(point.cover, el) };
  const { x, y, scrolled } = point;
  // A script can move it too, and the page answers a scroll only in its next frame.
  if (scrolled || point.surface.closest("[style*=left], [style*=top], [style*=translate]")) {
    const before = point.surface.getBoundingClientRect();
    await nextFrame();
    await nextFrame();
    if (hasMoved(point.surface, before)) return { ...answer, wait: "moving" };
  }
  if (want.first && scrolled) arm();
  if (want.inThisTab) keepFormsInTab();
  const guarded = want.guard && guard(el, x, y, want);
  const editing = want.edit && answer.about.control === "other" ? beginEdit(el, want.edit) : {};
  const plan = want.options && answer.about.control === "select" ? api.planSelect(answer.node, want.options) : null;
  return { ...answer, ...forInput(x, y), scrolled, guarded, toggles, plan, ...editing };
}

/** By more than a pulse or a drift does. @param {El} el @param {DOMRect} before */
function hasMoved(el, before) {
  const now = el.getBoundingClientRect();
  return Math.hypot(now.left + now.right - before.left - before.right, now.top + now.bottom - before.top - before.bottom) > 2;
}
