// Finding elements by each kind of selector.

/**
 * @typedef {{kind: string, value: any, name?: string, context?: string, exact?: boolean, acting?: boolean, orGroup?: boolean, ifBest?: boolean}} Query
 * @typedef {[El, number][]} Ranked An exact match ranks 0, and outranks a looser one.
 */

const LOOSE = 3;

// Scripts with no letter case put no spaces between words, so each of their letters counts as one.
const WORDS = /(?:\p{Lu}\p{M}*)+(?![\p{Ll}\p{M}])|\p{LC}[\p{Ll}\p{M}]*|\p{Nd}+|\S/gu;

/** @param {string} text @param {string} wanted @param {boolean} [exact] @param {boolean} [wholeWords] */
function rankOf(text, wanted, exact, wholeWords) {
  if (squeeze(text) === squeeze(wanted)) return 0;
  const [have, want] = [essence(text), essence(wanted)];
  return have === want ? 1 : !exact && want && have.includes(want) && says(text, want, wholeWords) ? LOOSE : -1;
}

/** "Unsubscribe" does not say "subscribe", nor "Log out" "go". @param {string} text @param {string} want an essence @param {boolean} [wholeWords] */
function says(text, want, wholeWords) {
  const edges = new Set([0]);
  let have = "";
  for (const [word] of text.replace(UNPRINTABLE, "").matchAll(WORDS)) edges.add((have += word.toLowerCase()).length);
  for (let at = have.indexOf(want); at >= 0; at = have.indexOf(want, at + 1)) {
    if (edges.has(at) && (!wholeWords || edges.has(at + want.length))) return true;
  }
  return false;
}

/** @param {Root[]} roots @param {string} css @returns {El[]} */
function byCss(roots, css) {
  const found = roots.flatMap((root) => all(root, css));
  const steps = css.trim().split(/\s+/);
  if (found.length || roots.length < 2 || steps.length < 2 || /[,>+~"'(]/.test(css)) return found;
  // `my-form button`, where the button is in the form's shadow root.
  return byCss(roots, steps.pop() ?? "").filter((el) =>
    steps.reduceRight((/** @type {El | null} */ at, step) => at && closest(parentOf(at), (up) => is(up, step)), el),
  );
}

/** @param {Root[]} roots @param {Query} query @returns {Ranked} */
function byText(roots, { value, exact, acting }) {
  const wanted = essence(value);
  // Making a large page's text plain, at each level, takes far longer than a search of it.
  const start = new RegExp([...wanted].slice(0, 40).map((letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`).join(`(?:${UNSPOKEN.source})?`), "iu");
  const holds = (/** @type {string} */ text) => start.test(text) && (wanted.length <= 40 || essence(text).includes(wanted));
  /** @type {Map<El, number>} */
  const ranks = new Map();
  /** @param {El} el @param {number} rank */
  const add = (el, rank) => rank >= 0 && ranks.set(el, Math.min(rank, ranks.get(el) ?? rank));
  /** Adds the innermost elements that hold the text. @param {any} parent */
  const descend = (parent) => {
    let inChild = false;
    for (let el = parent.firstElementChild; el; el = el.nextElementSibling) {
      if (!holds(el.textContent)) continue;
      inChild = true;
      if (SILENT_TAGS.has(el.localName) || el.localName === "textarea" || descend(el)) continue;
      const rank = rankOf(el.textContent, value, exact, acting);
      // A component's own text is drawn in a slot, which may be in a control that is only a part of the component.
      const slot = el.shadowRoot && [...el.childNodes].find((node) => node.nodeType === 3 && node.data.trim())?.assignedSlot;
      const control = isVisible(el) ? closest(slot || el, (up) => is(up, "a[href], button, [role=button], summary")) : null;
      if (rank < 0 || !control) add(el, rank);
      else add(control, rankOf((control.contains(slot) ? el : control).textContent, value, true) < 0 ? Math.max(rank, 2) : rank);
    }
    return inChild;
  };
  for (const root of roots) {
    if (!descend(root) && root instanceof ShadowRoot) add(/** @type {El} */ (root.host), rankOf(root.textContent, value, exact, acting));
    for (const el of all(root, "input, [aria-label], [title], a:has(img[alt]), button:has(img[alt], svg)")) {
      const role = roleOf(el);
      const named = PRESSABLE_ROLES.has(role) && !CHECKABLE_ROLES.has(role);
      if (named && !ranks.has(el)) add(el, rankOf(nameOf(el, role), value, exact, acting));
    }
  }
  // A label and the control that it names are one match.
  return [...ranks].filter(([el]) => !(el.localName === "label" && ranks.has(el.control)));
}

/** @param {Root[]} roots @param {Query} query @returns {Ranked} */
function byLabel(roots, { value, exact, acting }) {
  const labelled = "input:not([type=hidden]), select, textarea, button, fieldset, [aria-label], [aria-labelledby], [role]";
  return byCss(roots, labelled).flatMap((el) => {
    const role = roleOf(el);
    const field = FIELD_ROLES.has(role) || CHECKABLE_ROLES.has(role) || el.type === "file";
    const group = isGroup(el, role);
    const names = [field || group ? nameOf(el, role) : givenName(el), ...labelsOf(el).map((label) => contentOf(label).name)];
    /** @type {number[]} */
    const ranks = names.map((name) => rankOf(name, value, exact, acting)).filter((rank) => rank >= 0);
    if (field && !names[0] && rankOf(captionOf(el), value, true) >= 0) ranks.push(2);
    const best = Math.min(...ranks);
    const rank = CONTROL_ROLES.has(role) ? best : group && best < LOOSE ? 2 : best + 4;
    return ranks.length ? [/** @type {[El, number]} */ ([el, rank])] : [];
  });
}

/** CSS for all that could have a role. @param {string} role */
function possibleHolders(role) {
  const tags = role === "link" ? ["a", "area"] : [...TAG_ROLES].flatMap(([tag, implied]) => (implied === role ? [tag] : []));
  return [...tags, "[role], [contenteditable], input, select", DRAWN_EDITORS].join(", ");
}

/** @param {Root[]} roots @param {Query} query @returns {Ranked} */
function byRole(roots, { value, name, context }) {
  const either = value === "listbox" || value === "combobox";
  const holders =
    value === "clickable"
      ? walkPage().controls.flatMap(({ el, role }) => (role === value ? [el] : []))
      : byCss(roots, possibleHolders(value)).filter((el) => roleOf(el) === value || (either && el.localName === "select"));
  /** @type {Ranked} */
  const ranked = holders.map((el) => [el, name === undefined ? 0 : rankOf(nameOf(el, value), name, true)]);
  const named = ranked.filter(([, rank]) => rank >= 0);
  if (context === undefined) return named;
  const shown = named.filter(([el]) => surfaceOf(el));
  const contexts = shown.length > 1 ? contextsOf(shown.map(([el]) => el)) : [];
  // With its namesakes gone, a control is still in the row or group that it was in.
  // Whole words only: the row of "ann" is not that of "anna" or "ann.lee".
  const words = ` ${squeeze(context).toLowerCase()} `.replace(/… $/, "");
  const near = (/** @type {El} */ el) =>
    closest(el, (up) => [up.innerText ?? "", givenName(up), ...[...up.childNodes].map((part) => part.textContent ?? "")].some((text) => ` ${squeeze(text).toLowerCase()} `.includes(words)));
  return shown.filter(([el], index) =>
    shown.length > 1 ? rankOf(contexts[index], context, true) >= 0 : near(el) && !is(near(el), "html, body, main, table, tbody, ul, ol"),
  );
}

/** @param {string} path */
function byXPath(path) {
  const found = document.evaluate(path, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: found.snapshotLength }, (_, index) => /** @type {any} */ (found.snapshotItem(index)));
  return [...new Set(nodes.map((node) => (node.nodeType === 1 ? node : node.parentElement)).filter(Boolean))];
}

/** @param {Query} query @returns {Ranked} */
function rankedMatches(query) {
  const { kind, value } = query;
  /** @param {El[]} found @returns {Ranked} */
  const alike = (found) => found.map((el) => [el, 0]);
  if (kind === "node") return alike(nodeOf(value)?.isConnected ? [nodeOf(value)] : []);
  if (kind === "focus") return alike(/** @type {El[]} */ ([focusedElement()]).filter((el) => is(el, `:focus:not(${FRAMES})`)));
  if (kind === "xpath") return alike(byXPath(value));
  const open = (/** @type {Root[]} */ roots) => roots.filter((root) => !(root instanceof ShadowRoot) || root.mode === "open");
  if (kind === "css") {
    const quick = lastPass ? byCss(open(rootsAsLastFound()), value) : [];
    return alike(quick.some(isVisible) ? quick : byCss(open(everyRoot()), value));
  }
  return (kind === "text" ? byText : kind === "label" ? byLabel : byRole)(open(everyRoot()), query);
}

/** The labels on which a click is as good as one on the control. @param {El} el */
const standInLabels = (el) => (/^(checkbox|radio|file)$/.test(el.type) ? labelsOf(el).filter(isVisible) : []);

/** What the user would click for this element: itself, or the label of a hidden checkbox. @param {El} el */
function surfaceOf(el) {
  if (isVisible(el)) return el;
  if (el.localName === "area") return all(/** @type {Root} */ (el.getRootNode()), "img[usemap]").find((img) => img.useMap === `#${el.closest("map")?.name}` && isVisible(img)) ?? null;
  if (el.localName === "input") return standInLabels(el)[0] ?? null;
  // The textarea that a drawn editor has replaced.
  const editor = el.localName === "textarea" ? /** @type {El | null} */ (el.nextElementSibling) : null;
  return editor && is(editor, DRAWN_EDITORS) && isVisible(editor) ? editor : null;
}

/** The best matches that show or, if none does, the best of the hidden. @param {Query} query @param {boolean} acting */
function match(query, acting) {
  let ranked = rankedMatches(query);
  // "Delete" in a closed menu is what was meant, not the "Delete account" that shows.
  const hasExact = acting && query.kind === "text" && ranked.some(([el, rank]) => rank < LOOSE && isControl(el));
  if (hasExact) ranked = ranked.filter(([, rank]) => rank < LOOSE);
  const shown = ranked.filter(([el]) => surfaceOf(el));
  const pool = shown.length ? shown : ranked;
  const rank = pool.reduce((best, [, each]) => Math.min(best, each), Infinity);
  return { found: pool.flatMap(([el, each]) => (each === rank ? [el] : [])), rank, visible: shown.length > 0 };
}

/** @param {Query} query @param {unknown} problem */
function badSelector(query, problem) {
  if (!(problem instanceof DOMException || (query.kind === "xpath" && problem instanceof TypeError))) throw problem;
  const hint = 'A selector is a ref (e12), CSS, text=Save, label=Email, role=button[name="Save"] or xpath=...';
  return refuse("invalid_argument", `${quote(cut(query.value, 200))} is not valid ${query.kind === "css" ? "CSS" : "XPath"}.`, hint);
}

api.checkSelector = (/** @type {Query} */ query) => {
  try {
    if (query.kind === "css") new DocumentFragment().querySelector(query.value);
    if (query.kind === "xpath") document.createExpression(query.value);
    return null;
  } catch (problem) {
    return badSelector(query, problem);
  }
};

/** With `want`, a lone match is also made ready for input; with `ifBest`, only if no frame's could outrank it. @param {Query} query @param {Want | null} want */
api.locate = async (query, want) => {
  let matched;
  try {
    matched = match(query, Boolean(query.acting));
  } catch (problem) {
    return badSelector(query, problem);
  }
  const { found, rank, visible } = matched;
  if (query.ifBest && !(visible && rank === 0)) want = null;
  const answer = { count: found.length, rank: found.length ? rank : null, loose: query.kind === "text" && rank === LOOSE, visible, node: found.length ? idOf(found[0]) : null };
  if (found.length > 1 && query.orGroup && is(found[0], CHECKABLES)) {
    const members = new Set(membersOf(found[0]));
    const whole = { count: 1, grouped: true, ...(want && (await aim(found[0], { first: want.first, field: true }))) };
    if (found.every((el) => members.has(el))) return { ...answer, ...whole };
  }
  if (found.length > 1) {
    const contexts = contextsOf(found.slice(0, 200));
    const listed = found.slice(0, 8).map((el, index) => describe(el) + (contexts[index] ? ` in ${quote(contexts[index])}` : ""));
    return { ...answer, listed };
  }
  return found.length && want ? { ...answer, ...(await aim(found[0], want)) } : answer;
};
