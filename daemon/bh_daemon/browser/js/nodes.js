// Nodes by id, and the tree as it is rendered: through shadow roots and slots.

/** @type {Map<number, El>} */
const nodeById = new Map();
/** @type {Map<El, number>} */
const idByNode = new Map();
let lastId = 0;
let sweepAbove = 5000;

/** @param {El} el */
function idOf(el) {
  let id = idByNode.get(el);
  if (id === undefined) {
    id = ++lastId;
    idByNode.set(el, id);
    nodeById.set(id, el);
  }
  return id;
}

/** Let go of removed nodes once they may outnumber the rest. Returns their ids. */
function sweep() {
  if (nodeById.size <= sweepAbove) return [];
  const dead = [];
  for (const [id, el] of nodeById) {
    if (el.isConnected) continue;
    nodeById.delete(id);
    idByNode.delete(el);
    dead.push(id);
  }
  sweepAbove = nodeById.size * 2 + 5000;
  return dead;
}

/** @param {number} id */
const nodeOf = (id) => /** @type {El} */ (nodeById.get(id));

/** Closed roots, which only CDP can find. @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
let hasClosedRoots = false;

/** @param {Element} el */
const shadowOf = (el) => el.shadowRoot ?? (hasClosedRoots ? closedRoots.get(el) : undefined);

// A form's fields shadow its properties by name, so these, `all` and `is` go through the prototype.
const [firstChildOf, nextSiblingOf, parentNodeOf] = ["firstChild", "nextSibling", "parentNode"].map(
  (name) => /** @type {() => any} */ (Object.getOwnPropertyDescriptor(Node.prototype, name)?.get),
);

/** @param {any} node @returns {El | null} */
function parentOf(node) {
  const parent = parentNodeOf.call(node);
  if (node.assignedSlot) return node.assignedSlot;
  if (hasClosedRoots && parent) {
    for (const slot of closedRoots.get(parent)?.querySelectorAll("slot") ?? []) {
      if (slot.assignedNodes().includes(node)) return /** @type {El} */ (slot);
    }
  }
  return parent instanceof ShadowRoot ? /** @type {El} */ (parent.host) : parent instanceof Element ? /** @type {El} */ (parent) : null;
}

/** @param {El | null} el @param {(el: El) => unknown} test */
function closest(el, test) {
  while (el && !test(el)) el = parentOf(el);
  return el;
}

/** @param {El | null} el @param {El} ancestor */
const isInside = (el, ancestor) => closest(el, (each) => each === ancestor) !== null;

/** @param {El} el @returns {any[]} */
function childrenOf(el) {
  const assigned = el.localName === "slot" ? el.assignedNodes() : [];
  return assigned.length ? assigned : [...(shadowOf(el) ?? el).childNodes];
}

/** @param {ParentNode} root @param {string} css */
function all(root, css) {
  const found = Object.getPrototypeOf(root).querySelectorAll.call(root, css);
  /** @type {El[]} */
  const list = new Array(found.length);
  for (let index = 0; index < list.length; index++) list[index] = found[index]; // a spread is far slower
  return list;
}

/** @param {Element | null | undefined} el @param {string} css */
const is = (el, css) => el != null && Element.prototype.matches.call(el, css);

function focusedElement() {
  let el = document.activeElement;
  for (let inner; el && (inner = shadowOf(el)?.activeElement); ) el = inner;
  return /** @type {El | null} */ (el);
}

/** @param {number} x @param {number} y */
function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  for (let inner; el && (inner = shadowOf(el)?.elementFromPoint(x, y)) && inner !== el; ) el = inner;
  return /** @type {El | null} */ (el);
}

/** The boxes that an element shows: its own or, if it has none, its children's. @param {El} el @returns {DOMRect[]} */
function boxesOf(el) {
  const own = [...el.getClientRects()].filter((box) => box.width > 0 && box.height > 0);
  if (own.length) return own;
  const style = getComputedStyle(el);
  if (style.display === "none" || style.overflow !== "visible") return [];
  return childrenOf(el).flatMap((child) => (child.nodeType === 1 ? boxesOf(child) : textBoxes(child)));
}

/** @param {Node} text */
function textBoxes(text) {
  const range = new Range();
  range.selectNodeContents(text);
  return [...range.getClientRects()].filter((box) => box.width > 0);
}

/** @param {El} el */
function isVisible(el) {
  const rendered = el.checkVisibility({ visibilityProperty: true }) || getComputedStyle(el).display === "contents";
  return rendered && boxesOf(el).length > 0;
}

api.node = nodeOf;
api.identify = idOf;
api.adoptRoot = (/** @type {ShadowRoot} */ root) => {
  closedRoots.set(root.host, root);
  hasClosedRoots = true;
  keptParts?.end();
};
