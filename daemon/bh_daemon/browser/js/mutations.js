// What has been done to a large page's DOM since we last went through it.

/** Fewer take so little time to go through that nothing is kept. */
const LARGE_PAGE_ELEMENTS = 2000;
/** After this many, the page is not made to pay for more. */
const MAX_MUTATIONS = 5000;

const isLargePage = () => document.getElementsByTagName("*")[LARGE_PAGE_ELEMENTS] !== undefined;

class Mutations {
  /** @type {Element[]} */
  added = [];
  /** Each changed node, and all that hold one. @type {WeakSet<Node>} */
  #holders = new WeakSet();
  /** Those added or given other attributes, which may restyle all inside them. @type {WeakSet<Node>} */
  #restyled = new WeakSet();
  #count = 0;
  #observer = new MutationObserver((records) => this.#note(records));

  /** @param {Root[]} roots */
  constructor(roots) {
    for (const root of roots) this.#observer.observe(root, EVERY_MUTATION);
    if (!scriptsRun()) this.end();
  }

  /** @param {MutationRecord[]} records */
  #note(records) {
    for (const { type, target, addedNodes } of records) {
      if ((this.#count += 1 + addedNodes.length) > MAX_MUTATIONS) return this.end();
      for (let up = target; up && !this.#holders.has(up); up = parentNodeOf.call(up)) this.#holders.add(up);
      for (const node of type === "attributes" ? [target] : addedNodes) this.#restyled.add(node);
      for (const node of addedNodes) if (node instanceof Element) this.added.push(node);
    }
  }

  /** False once the record has ended. */
  catchUp() {
    this.#note(this.#observer.takeRecords());
    return this.#count <= MAX_MUTATIONS;
  }

  /** @param {El} el */
  spared(el) {
    return !this.#holders.has(el) && !closest(el, (up) => this.#restyled.has(up));
  }

  end() {
    this.#observer.disconnect();
    [this.#count, this.added] = [Infinity, []];
  }
}

const EVERY_MUTATION = { subtree: true, childList: true, attributes: true, characterData: true };
