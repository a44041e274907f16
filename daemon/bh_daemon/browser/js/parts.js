// What a walk made of a large page's blocks of plain text and links that were out of view, for the next walk to use.
//
// Styles change with no mutation, as by a hover or a ticked box, and nothing reports that. So a block is also asked
// for its size and its rendered text, which Chrome gives many times faster than we can ask each element for its style.

/**
 * @typedef {{elements: number, unsettled: number, lines: number, controls: number, headings: number}} Extent
 * @typedef {{el: El, setting: string, from: Extent, to: Extent, kept: Part | null | undefined}} Span `setting` is what it inherits
 */

/** Smaller ones cost more to check than to walk. One change in a larger one would cost a long walk. @param {number} elements */
const isPartSize = (elements) => elements >= 8 && elements <= 6000;

/** How far a walk has got. @param {Walk} walk @returns {Extent} */
const extentOf = ({ elements, unsettled, lines, controls, headings }) => ({
  elements,
  unsettled,
  lines: lines.texts.length,
  controls: controls.length,
  headings: headings.length,
});

class Part {
  /** @param {Walk} walk @param {Span} span @param {DOMRect} box */
  constructor({ lines, controls, headings }, { el, setting, from, to }, box) {
    this.setting = setting;
    this.box = box;
    this.text = el.innerText;
    this.elements = to.elements - from.elements;
    this.firstLine = from.lines;
    this.lines = lines.slice(from.lines, to.lines);
    this.controls = controls.slice(from.controls, to.controls);
    this.headings = headings.slice(from.headings, to.headings);
  }

  /** @param {Walk} walk */
  addTo(walk) {
    const shift = walk.lines.texts.length - this.firstLine;
    this.firstLine += shift;
    for (const each of shift ? [...this.controls, ...this.headings] : []) each.line += shift;
    walk.elements += this.elements;
    walk.lines.append(this.lines);
    walk.controls.push(...this.controls);
    walk.headings.push(...this.headings);
  }
}

class Parts {
  /** @type {Map<El, Part>} */
  #parts = new Map();
  #since = new Mutations([document]);

  /** The outermost of a walk's blocks that are out of view. @param {Walk} walk */
  constructor(walk) {
    let takenFrom = Infinity;
    for (const span of walk.spans.toReversed()) {
      if (span.from.elements > takenFrom || span.el.getRootNode() !== document) continue;
      const box = span.kept?.box ?? span.el.getBoundingClientRect();
      if (!gapOf(box)) continue;
      takenFrom = span.from.elements;
      this.#parts.set(span.el, span.kept ?? new Part(walk, span, box));
    }
  }

  /** @param {El} el @param {string} setting */
  unchanged(el, setting) {
    const part = this.#parts.get(el);
    if (part?.setting !== setting || !this.#since.catchUp() || !this.#since.spared(el)) return null;
    const box = el.getBoundingClientRect();
    const sameSize = Math.abs(box.width - part.box.width) + Math.abs(box.height - part.box.height) < 1;
    return sameSize && gapOf(box) > 0 && part.text && el.innerText === part.text ? part : null;
  }

  end() {
    this.#since.end();
  }
}
