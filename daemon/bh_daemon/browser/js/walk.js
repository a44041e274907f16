// The one walk of a document, which snapshots, changes, `find`, `observe` and annotations all read.

/** @typedef {{el: El, role: string, name: string, line: number}} Control */

/** Any other element has only the role and name that its tag implies. */
const MARKED =
  "[role], [tabindex], [contenteditable], [onclick], [onmousedown], [draggable=true], [aria-label], [aria-labelledby], " +
  `[aria-expanded], [aria-current], [aria-disabled], [aria-modal], [popover], [aria-live], [aria-describedby], ${DRAWN_EDITORS}`;
const ALERTS = "[role=alert], [role=status], [aria-live=assertive], [aria-live=polite]";
const ALERT_CLASS = /^(?!.*(badge|btn)).*(error|alert|toast|success|invalid|snackbar|flash)/s;
const NAVIGATION_ROLES = words("navigation search banner contentinfo complementary menubar toolbar");
const SHOWN_ALONE = words("iframe canvas video audio progressbar meter");
const STRUCTURES = new Set([...SHOWN_ALONE, ...words("heading row img dialog alertdialog menu table grid treegrid")]);
const SHADOW_HOSTS = words("div span section article aside main nav header footer body p blockquote h1 h2 h3 h4 h5 h6");
const DESCRIBED_TAGS = words("input select textarea fieldset");
const MAY_COLLAPSE = words("div ul section nav aside");
const LONG_NAME = 150;

class Walk {
  lines = new Lines();
  /** @type {Control[]} */
  controls = [];
  /** @type {{line: number, el: El}[]} */
  headings = [];
  /** @type {Root[]} */
  roots = [];
  /** Elements that could have a closed shadow root. @type {El[]} */
  hosts = [];
  /** How many were visited. */
  elements = 0;
  /** The blocks that could be kept, each after those inside it. @type {Span[]} */
  spans = [];
  /** Counts what may change with no mutation and no sign in the text, such as a field. No block around one is kept. */
  unsettled = 0;
  /** @type {Parts | null} */
  #parts;
  /** @type {Map<unknown, boolean>} */
  #alertClasses = new Map();
  /** @type {Set<Element | null>} */
  #rowHolders = new Set();
  /** Above zero where the text is already in a control's name. */
  #muted = 0;
  /** @type {Clip} */
  #clip = "";
  #cells = 0;
  /** Their options follow the row's line. @type {El[]} */
  #selectsInRow = [];
  /** @type {Set<string>} */
  #listedInRows = new Set();
  #hasMain = false;
  /** @type {Set<Element | null>} */
  #descriptions = new Set();

  /** @param {El | null} start @param {Parts | null} parts */
  constructor(start, parts) {
    this.#parts = parts;
    if (!start) return;
    this.#enter(/** @type {Root} */ (start.getRootNode()));
    this.#hasMain = start === document.documentElement && all(document, "main, [role=main]").some(isVisible);
    if (this.#hasMain) this.lines.zone = "n";
    this.#visit(start, true, false);
    this.lines.end();
  }

  /** @param {Root} root */
  #enter(root) {
    this.roots.push(root);
    for (const row of all(root, "[aria-rowindex]")) this.#rowHolders.add(row.parentElement);
    for (const field of all(root, "[aria-describedby]").filter((el) => DESCRIBED_TAGS.has(el.localName))) {
      for (const id of String(field.getAttribute("aria-describedby")).split(" ")) this.#descriptions.add(root.getElementById?.(id));
    }
  }

  /** @param {El} el @param {boolean} parentShown @param {boolean} inPointer the cursor is inherited */
  #visit(el, parentShown, inPointer) {
    const tag = el.localName;
    if (SILENT_TAGS.has(tag)) return;
    this.elements++;
    const style = getComputedStyle(el);
    const display = style.display;
    if (tag === "br" && display !== "none") return this.lines.end();
    const block = display !== "inline" && display !== "contents" && !display.startsWith("inline") && display !== "ruby";
    const outerClip = this.#clip;
    const presence = this.#presenceOf(el, tag, style, display, block, parentShown);
    if (presence !== PLAIN && !hidesItsWords(el, presence, style)) this.unsettled++;
    const span = presence === PLAIN && block && this.#standsAlone ? this.#beginSpan(el, inPointer) : null;
    if (span?.kept) span.kept.addTo(this);
    else if (presence !== GONE) this.#element(el, tag, style, display, block, presence, inPointer);
    if (span) this.#endSpan(span);
    this.#clip = outerClip;
  }

  /** Sets the clip for its children too. @param {El} el @param {string} tag @param {CSSStyleDeclaration} style @param {string} display @param {boolean} block @param {boolean} parentShown */
  #presenceOf(el, tag, style, display, block, parentShown) {
    const presence = presenceOf(el, style, display, parentShown);
    const mayCollapse = block && MAY_COLLAPSE.has(tag);
    if (presence === GONE || (mayCollapse && style.contentVisibility === "hidden")) return GONE;
    const collapsed = mayCollapse && style.overflowY !== "visible" && el.offsetHeight === 0;
    if (collapsed || this.#clip) this.#clip = clipWithin(this.#clip, style.position, collapsed);
    return this.#clip ? HIDDEN : presence;
  }

  /** Whether a block here would make whole lines of its own. */
  get #standsAlone() {
    return !this.lines.joining && !this.lines.describing && !this.#muted && this.lines.zone !== "a" && this.lines.zone !== "m";
  }

  /** A block that may have been kept from the last walk, or be kept for the next. @param {El} el @param {boolean} inPointer @returns {Span} */
  #beginSpan(el, inPointer) {
    this.lines.end();
    const setting = this.lines.zone + (inPointer ? "p" : "") + (this.#hasMain ? "m" : "");
    const from = extentOf(this);
    return { el, setting, from, to: from, kept: this.#parts?.unchanged(el, setting) };
  }

  /** @param {Span} span */
  #endSpan(span) {
    span.to = extentOf(this);
    if (span.to.unsettled === span.from.unsettled && isPartSize(span.to.elements - span.from.elements)) this.spans.push(span);
  }

  /** @param {El} el @param {string} tag @param {CSSStyleDeclaration} style @param {string} display @param {boolean} block @param {Presence} presence @param {boolean} inPointer */
  #element(el, tag, style, display, block, { shown, usable }, inPointer) {
    const lines = this.lines;
    const marked = is(el, MARKED);
    let role = marked ? roleOf(el) : impliedRole(el, tag);
    let pointer = inPointer;
    if (!CONTROL_ROLES.has(role) && tag !== "body" && tag !== "html" && tag !== "label") {
      pointer = style.cursor === "pointer";
      if (((pointer && !inPointer) || (marked && takesClicks(el))) && usable && !isStructure(role)) role = "clickable";
    }

    const outerZone = lines.zone;
    const zone = this.#zoneOf(el, role, outerZone, marked);
    const cell = lines.joining > 0 && this.#cells > 0 && /^(cell|gridcell|columnheader|rowheader)$/.test(marked || tag[0] === "t" ? roleOf(el) : "");
    if (cell && this.#cells++ > 1) lines.addText(" | ", el);
    const breaks = block || (zone !== outerZone && zone !== "a");
    if (breaks) lines.end();
    else if (display !== "inline") lines.addSpace();
    lines.zone = zone;
    const describes = block && this.#descriptions.has(el);
    if (describes) lines.describing = true;
    if (describes || zone === "a" || zone === "m" || (marked && el.hasAttribute("aria-labelledby"))) this.unsettled++;

    if (!usable) this.#children(el, tag, style, shown, pointer);
    else if (CONTROL_ROLES.has(role)) this.#control(el, tag, role, style, shown, marked);
    else if (STRUCTURES.has(role) || tag === "label" || tag === "svg") this.#structure(el, tag, role, style, shown, pointer);
    else this.#children(el, tag, style, shown, pointer);

    if (cell && /ing$/.test(el.ariaSort ?? "")) lines.addText(` (${el.ariaSort})`, el);
    if (breaks) lines.end();
    else if (display !== "inline") lines.addSpace();
    lines.zone = outerZone;
    if (describes) lines.describing = false;
  }

  /** @param {El} el @param {string} role @param {string} outer @param {boolean} marked */
  #zoneOf(el, role, outer, marked) {
    if (outer === "m" || role === "dialog" || role === "alertdialog" || (role === "menu" && floats(el))) return "m";
    const classes = el.className;
    let alerts = classes !== "" && this.#alertClasses.get(classes);
    if (alerts === undefined) this.#alertClasses.set(classes, (alerts = ALERT_CLASS.test(classes)));
    if ((alerts || role === "status" || (marked && is(el, ALERTS))) && el.textContent.length < 600) return "a";
    if (role === "main" && this.#hasMain) return ".";
    // A header or footer within the content is that content's, not the site's.
    return outer === "." && NAVIGATION_ROLES.has(role) && !is(el, ":is(main, [role=main], article) :is(header, footer)") ? "n" : outer;
  }

  /** @param {El} el @param {string} tag @param {CSSStyleDeclaration} style @param {boolean} shown @param {boolean} pointer */
  #children(el, tag, style, shown, pointer) {
    const shadow = shadowOf(el);
    if (shadow || tag === "slot" || tag.includes("-")) this.unsettled++;
    if (shadow) this.#enter(shadow);
    else if (SHADOW_HOSTS.has(tag) || tag.includes("-")) this.hosts.push(el);
    const holdsRows = this.#rowHolders.size > 0 && this.#rowHolders.has(el);
    const assigned = tag === "slot" ? el.assignedNodes() : holdsRows ? inRowOrder(childrenOf(el).filter((node) => node.nodeType === 1 || node.data.trim())) : null;
    const speaks = shown && !this.#muted && (tag !== "details" || el.open);
    if (!shadow && !assigned && tag === "span" && el.firstElementChild === null) {
      // Most of a page of code is such spans, and a text node costs as much to reach as an element.
      const text = speaks ? el.textContent : "";
      if (!text.includes("\n")) return this.lines.addText(text, el);
    }
    let keepsBreaks;
    let index = 0;
    /** @type {any} */
    let node = assigned?.[0] ?? firstChildOf.call(shadow ?? el);
    for (; node; node = assigned?.length ? assigned[++index] : nextSiblingOf.call(node)) {
      const type = node.nodeType;
      if (type === 1) {
        this.#visit(node, shown, pointer);
      } else if (type === 3 && speaks) {
        const text = node.data;
        const broken = text.includes("\n") && (keepsBreaks ??= style.whiteSpaceCollapse !== "collapse");
        if (broken) this.lines.addPreformatted(text, node);
        else this.lines.addText(text, node);
      }
    }
  }

  /** @param {El} el @param {string} role @param {string} name @param {string} states */
  #mark(el, role, name, states) {
    this.controls.push({ el, role, name, line: this.lines.texts.length });
    this.lines.addMark(markOf(el, role, name, states), role, el);
  }

  /** @param {El} el @param {string} tag @param {string} role @param {CSSStyleDeclaration} style @param {boolean} shown @param {boolean} marked */
  #control(el, tag, role, style, shown, marked) {
    if (FIELD_ROLES.has(role) || tag === "input") return this.#field(el, tag, role, style, shown);
    const hostsBefore = hostsInNames.size;
    const content = contentOf(el, false, style);
    const simple = tag === "a" && !marked && role === "link";
    const name = (simple && squeeze(content.name)) || nameOf(el, role, content);
    const seen = simple && content.seen === content.name ? name : squeeze(content.seen);
    if (!seen || name !== seen || hostsInNames.size > hostsBefore) this.unsettled++;
    let states = simple ? "" : statesOf(el, role);
    if (content.hasControls || seen.length > LONG_NAME) {
      if (role !== "clickable" || !wrapsOne(el, seen)) this.#mark(el, role, cut(name, 60), states);
      return this.#children(el, tag, style, shown, true);
    }
    if (seen !== name && content.seen.trim() && !essence(name).includes(essence(seen))) states = ` text=${quote(seen)}${states}`;
    if (!seen && role === "clickable" && (SHADOW_HOSTS.has(tag) || tag.includes("-"))) this.hosts.push(el);
    if (!seen && role === "clickable" && !boxesOf(el).length) return;
    this.#mark(el, role, name, states);
  }

  /** @param {El} el @param {string} tag @param {string} role @param {CSSStyleDeclaration} style @param {boolean} shown */
  #field(el, tag, role, style, shown) {
    const lines = this.lines;
    this.unsettled++;
    const native = tag === "input" || tag === "textarea" || tag === "select";
    const opens = !native && !is(el, DRAWN_EDITORS) && (role === "listbox" || el.querySelector("input, a[href], [role=option]"));
    const states = statesOf(el, role);
    const listed = tag === "select" && !lines.joining && (el.multiple || el.size > 1);
    this.#mark(el, role, nameOf(el, role), opens || listed ? states.replace(/ value="(?:[^"\\]|\\.)*"/, "") : states);
    if (opens) {
      lines.end();
      this.#children(el, tag, style, shown, false);
    } else if (listed) {
      lines.end();
      for (const option of optionsOf(el)) {
        this.#mark(option, "option", squeeze(option.label), (option.selected ? " selected" : "") + (option.disabled ? " disabled" : ""));
        lines.end();
      }
    } else if (tag === "select" && lines.joining) {
      // A column of selects has its options given once.
      const key = `${el.length} ${el.options[el.length - 1]?.label}`;
      if (!this.#listedInRows.has(key)) this.#selectsInRow.push(el);
      this.#listedInRows.add(key);
    } else if (tag === "select") {
      lines.end();
      this.#listOptions(el);
    }
  }

  /** @param {El} select */
  #listOptions(select) {
    const labels = optionsOf(select).map((option) => option.label);
    if (labels.length) this.lines.push(`  ${labels.length} options: ${tidy(labels.join(" | "))}`, "l", select);
  }

  /** @param {El} el @param {string} tag @param {string} role @param {CSSStyleDeclaration} style @param {boolean} shown @param {boolean} pointer */
  #structure(el, tag, role, style, shown, pointer) {
    const lines = this.lines;
    const joined = !lines.joining && (role === "heading" || (role === "row" && isDataRow(el)));
    const muted = tag === "label" && this.#labelsControl(el);
    if (tag === "label" || tag === "svg" || role === "img" || SHOWN_ALONE.has(role)) this.unsettled++;
    if (SHOWN_ALONE.has(role)) {
      if (!boxesOf(el).length) return;
      if (role === "iframe") return this.#frame(el);
      this.#mark(el, role, nameOf(el, role), role === "canvas" ? "" : statesOf(el, role));
      if (tag === role || tag === "progress") return;
    } else if (role === "img" || tag === "svg") {
      const name = shown && !this.#muted ? nameOf(el, "img") : "";
      if (name) lines.addMark(`[img ${quote(name)}]`, "img", el);
    } else if (role.endsWith("dialog") || role === "menu") {
      this.#mark(el, role, nameOf(el, role), "");
      lines.end();
    } else if (role === "table" || role.endsWith("grid")) {
      const rows = tag === "table" ? el.rows : el.querySelectorAll("[role=row]");
      if (rows.length > 5 && !lines.joining && isDataRow(rows[1])) {
        lines.push(markOf(el, role, givenName(el), ` ${rows.length} rows`), "t", el);
      }
    } else if (joined && role === "row" && (isSelected(el) || (pointer && style.cursor === "pointer") || takesClicks(el))) {
      this.#mark(el, role, "", isSelected(el) ? " selected" : "");
      lines.addSpace();
    }
    if (joined) lines.joining++;
    if (joined && role === "row") this.#cells = 1;
    if (muted) this.#muted++;
    this.#children(el, tag, style, shown, pointer || tag === "label");
    if (muted) this.#muted--;
    if (!joined) return;
    lines.joining--;
    this.#cells = 0;
    if (role === "row") lines.end("r");
    else this.#endHeading(el, tag);
    for (const select of this.#selectsInRow.splice(0)) this.#listOptions(select);
  }

  /** @param {El} el @param {string} tag */
  #endHeading(el, tag) {
    const [level, line] = [Number(el.getAttribute("aria-level") ?? tag[1]) || 2, this.lines.texts.length];
    this.lines.end("h", `${"#".repeat(Math.min(Math.max(level, 1), 6))} `);
    if (this.lines.texts.length > line) this.headings.push({ line, el });
  }

  /** A frame's lines are put in after its own, which therefore cannot be part of a row. @param {El} el */
  #frame(el) {
    const lines = this.lines;
    const joining = lines.joining;
    lines.joining = 0;
    lines.end();
    this.#mark(el, "iframe", nameOf(el, "iframe"), "");
    lines.end("f");
    lines.joining = joining;
  }

  /** Whether a label's words will be shown as its control's name. A hidden checkbox is listed here. @param {El} label */
  #labelsControl(label) {
    const control = label.control;
    if (!control) return false;
    const role = roleOf(control);
    const name = nameOf(control, role);
    const unlisted =
      !control.checkVisibility({ visibilityProperty: true }) ||
      (!control.checkVisibility(WHOLLY_VISIBLE) && getComputedStyle(control).pointerEvents === "none");
    if (unlisted && !/^(checkbox|radio|file)$/.test(control.type)) return false;
    if (unlisted) this.#mark(control, role, name, statesOf(control, role));
    return essence(name).includes(essence(contentOf(label).seen));
  }
}

/** @param {El} select @returns {El[]} */
const optionsOf = (select) => [...select.options].filter((option) => !option.hidden);

/** A virtual grid reuses its rows, and draws them in another order than they stand in. @param {El[]} rows */
const inRowOrder = (rows) =>
  rows.every((row) => row.ariaRowIndex) ? rows.sort((a, b) => Number(a.ariaRowIndex) - Number(b.ariaRowIndex)) : rows;

/** @param {El} el */
const floats = (el) => [el, el.parentElement].some((each) => each && /absolute|fixed/.test(getComputedStyle(each).position));

/** @param {string} role */
const isStructure = (role) => SHOWN_ALONE.has(role) || /^(row|table|grid|treegrid|menu|dialog|alertdialog|main)$/.test(role);

/** A large focusable element is a pane that scrolls, not something to press. @param {El} el */
function takesClicks(el) {
  if (is(el, "[onclick], [onmousedown], [draggable=true]")) return true;
  if (!el.hasAttribute("tabindex") || el.tabIndex < 0) return false;
  return el.textContent.length < LONG_NAME && !el.querySelector("a[href], button, input, [role], [tabindex]");
}

/** Whether it adds nothing to a control inside it. @param {El} el @param {string} seen */
function wrapsOne(el, seen) {
  const inner = all(shadowOf(el) ?? el, seen ? "a, button, label" : "a[href], button, input:not([type=hidden]), select");
  return inner.some((each) => !seen || squeeze(contentOf(each).seen) === seen);
}

/** As against a row that lays a page out. @param {El} row */
const isDataRow = (row) => row.querySelector("table, ul, ol, dl, pre, h1, h2, h3, iframe, [role=row], p ~ p ~ p") === null;
