// What tells controls of one name apart.

/**
 * For each of several controls: its nearest heading or, if that is shared, the words that head the largest part of the
 * page that holds it alone.
 * @param {El[]} namesakes
 */
function contextsOf(namesakes) {
  /** @type {Map<El, number>} */
  const holds = new Map();
  for (const el of namesakes) {
    for (let up = parentOf(el); up; up = parentOf(up)) holds.set(up, (holds.get(up) ?? 0) + 1);
  }
  const parts = namesakes.map((el) => {
    const own = [el];
    for (let up; (up = parentOf(own[own.length - 1])) && holds.get(up) === 1; ) own.push(up);
    return own;
  });
  const nearest = parts.map(([el, ...outer]) => {
    const headed = headingIn(outer.at(-1) ?? el, el) && outer.find((part) => headingIn(part, el));
    return headed ? cut(headOf(headed, el), 40) : "";
  });
  const counts = Map.groupBy(nearest, (text) => text);
  return parts.map((own, index) => {
    const [text, largest] = [nearest[index], own[own.length - 1]];
    return text && counts.get(text)?.length === 1 ? text : cut(headOf(largest, own[0]) || precedingWords(largest, holds), 40);
  });
}

/** @param {El} part @param {El} control */
function headingIn(part, control) {
  const fits = (/** @type {El} */ heading) => !heading.contains(control) && heading.checkVisibility();
  const first = /** @type {El | null} */ (part.querySelector(HEADINGS));
  return first && (fits(first) ? first : all(part, HEADINGS).find(fits));
}

const HEADINGS = "h1, h2, h3, h4, h5, h6, [role=heading], legend, caption, summary";

/** @param {El} part @param {El} control */
function headOf(part, control) {
  if (part === control) return "";
  const heading = headingIn(part, control);
  const lead = givenName(part) || (heading ? squeeze(heading.innerText ?? "") : "");
  if (lead) return lead;
  const before = is(part, "ul, ol") ? part.previousElementSibling : null;
  if (before && is(before, HEADINGS)) return squeeze(before.textContent);
  const walker = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
  let [text, inButton] = ["", ""];
  for (let node; text.length < 4 && (node = walker.nextNode()); ) {
    const parent = /** @type {El} */ (node.parentElement);
    const shows = node.nodeValue?.trim() && parent.checkVisibility() && !is(parent, "details:not([open])") && textBoxes(node).length;
    if (!shows || control.contains(node)) continue;
    const other = /** @type {El | null} */ (parent.closest("button, label, select, textarea"));
    if (!other) text = squeeze(`${text} ${node.nodeValue}`);
    else if (other.localName === "button") inButton ||= squeeze(other.innerText);
  }
  return text || inButton;
}

/** @param {El} el @param {Map<El, number>} others what holds a namesake, and so is not about this one */
function precedingWords(el, others) {
  /** @type {any} */
  let node = el.previousSibling;
  for (let tries = 0; node && tries < 6 && !others.has(node); tries++, node = node.previousSibling) {
    const text = node.nodeType === 3 ? node.data : node.nodeType === 1 && isVisible(node) && !isControl(node) ? node.innerText : "";
    if (text?.trim()) return squeeze(text.trim().split("\n")[0]);
  }
  return "";
}

/** For a field with no name: the words just before it or, in a form laid out by a table, in the cell before. @param {El} el */
function captionOf(el) {
  const cell = /** @type {El | null} */ (el.closest("td, dd"));
  const before = cell && all(cell, EDITABLE).length === 1 ? /** @type {El | null} */ (cell.previousElementSibling) : null;
  const previous = el.previousSibling?.textContent?.trim() ? el.previousSibling : el.previousElementSibling;
  return squeeze([previous, before].find((node) => node?.textContent?.trim() && !(node instanceof Element && all(node, EDITABLE).length))?.textContent ?? "");
}

/** Where a control stands that has no namesake to be told from. @param {El} el */
function placeOf(el) {
  const part = closest(parentOf(el), (up) => is(up, "tr, [role=row], fieldset, details, dialog, [role=dialog], form, article, section, nav"));
  return part ? cut(headOf(part, el), 40) : "";
}
