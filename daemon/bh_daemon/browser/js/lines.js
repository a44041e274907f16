// Gathers the walk's words and marks into lines.

/** Less text than this between links makes them a list, to be given a line each. */
const PROSE_LENGTH = 25;

class Lines {
  /** @type {string[]} */
  texts = [];
  /** A letter a line: p plain, d describes a field, c has controls, h heading, t table, r row, o option, l list of options, f frame. */
  kinds = "";
  /** A letter a line: m in a dialog, a in an alert, n in navigation or beside the main content, . elsewhere. */
  zones = "";
  /** Where each line starts on the page. @type {any[]} */
  anchors = [];
  zone = ".";
  describing = false;
  /** Above zero inside a row or a heading, whose blocks share one line. */
  joining = 0;
  #run = "";
  #indent = "";
  #alerting = false;
  /** @type {any} */
  #anchor = null;
  /** @type {{before: string, mark: string, role: string, el: El}[]} */
  #marks = [];

  /** @param {string} text @param {Node} node */
  addText(text, node) {
    if (this.#anchor === null) {
      if (text.trim() === "") return;
      this.#anchor = node;
    }
    this.#alerting ||= this.zone === "a";
    this.#run += text;
  }

  addSpace() {
    if (this.#anchor !== null) this.#run += " ";
  }

  /** @param {string} mark @param {string} role @param {El} el */
  addMark(mark, role, el) {
    this.#anchor ??= el;
    if (role !== "link") this.#alerting ||= / invalid[= ]/.test(mark);
    this.#marks.push({ before: this.#run && tidy(this.#run), mark, role, el });
    this.#run = "";
  }

  /** @param {string} text @param {string} kind @param {Node} anchor */
  push(text, kind, anchor) {
    this.texts.push(text);
    this.kinds += kind;
    this.zones += this.#alerting && this.zone !== "m" ? "a" : this.zone;
    this.#alerting = false;
    this.anchors.push(anchor);
  }

  /** @param {number} from @param {number} to */
  slice(from, to) {
    return { texts: this.texts.slice(from, to), kinds: this.kinds.slice(from, to), zones: this.zones.slice(from, to), anchors: this.anchors.slice(from, to) };
  }

  /** @param {ReturnType<Lines["slice"]>} lines */
  append({ texts, kinds, zones, anchors }) {
    for (const text of texts) this.texts.push(text);
    for (const anchor of anchors) this.anchors.push(anchor);
    this.kinds += kinds;
    this.zones += zones;
  }

  /** Text whose line breaks show. @param {string} text @param {Node} node */
  addPreformatted(text, node) {
    text.split("\n").forEach((line, index) => {
      if (index) this.end();
      const indent = this.#anchor === null && !this.joining ? /^[ \t]*/.exec(line)?.[0] : "";
      this.#indent += indent ?? "";
      this.addText(line, node);
    });
  }

  /** @param {string} [kind] @param {string} [prefix] */
  end(kind = "", prefix = this.#indent) {
    if (this.joining) return this.addSpace();
    this.#indent = "";
    if (this.#anchor === null) return;
    const marks = this.#marks;
    const anchor = this.#anchor;
    const rest = this.#run && tidy(this.#run);
    this.#run = "";
    this.#anchor = null;
    if (marks.length) this.#marks = [];
    if (!kind && marks.length > 1 && this.#isList(marks, rest)) return this.#pushEach(marks, rest);
    let text = "";
    for (const { before, mark } of marks) text += before + mark;
    text = (text + rest).trim();
    if (text) this.push(prefix + text, kind || (!marks.length ? (this.describing && this.zone !== "a" ? "d" : "p") : marks[0].role === "option" ? "o" : "c"), anchor);
  }

  /** @param {{before: string, role: string}[]} marks @param {string} rest */
  #isList(marks, rest) {
    let prose = rest.length;
    for (const { before, role } of marks) {
      if (role !== "link" && role !== "img") return true;
      if (before.length > 3) prose += before.length;
    }
    return prose < PROSE_LENGTH;
  }

  /** Text goes with the control after it, unless it follows a checkbox. @param {{before: string, mark: string, role: string, el: El}[]} marks @param {string} rest */
  #pushEach(marks, rest) {
    let taken = false;
    marks.forEach(({ before, mark, role, el }, index) => {
      const next = marks[index + 1]?.before ?? rest;
      const takes = index === marks.length - 1 || CHECKABLE_ROLES.has(role) || next.length <= 3;
      this.push(((taken ? "" : before) + mark + (takes ? next : "")).trim(), "c", el);
      taken = takes;
    });
  }
}
