// Searching the walk for words.

/** @param {Walk} walk @param {string} sought @param {number} limit */
function search({ controls, lines }, sought, limit) {
  const terms = sought.toLowerCase().split(/\s+/).filter(Boolean);
  const holds = (/** @type {string} */ text) => terms.every((term) => text.includes(term));
  const found = [];
  const covered = new Set();
  for (const { el, role, name, line } of controls) {
    const own = `${name || hintOf(el)} ${FIELD_ROLES.has(role) ? (el.getAttribute("placeholder") ?? "") : ""}`.toLowerCase();
    if (!terms.some((term) => own.includes(term))) continue;
    let rank = rankOf(name, sought);
    if (rank < 0) rank = holds(`${own} ${role}`) ? 4 : holds(`${own} ${role} ${placeOf(el)} ${lines.texts[line]}`.toLowerCase()) ? 5 : -1;
    if (rank >= 0) found.push({ el, role, name, rank, context: "" });
    if (rank >= 0) covered.add(line);
  }
  lines.texts.forEach((marked, line) => {
    if (found.length > 50 * limit || covered.has(line) || !holds(marked.toLowerCase())) return;
    const text = marked.replace(/\[\w+ (?:hint=)?"((?:[^"\\]|\\.)*)".*? e\d+\]/g, "$1").replace(/ e\d+\]/g, "]").replace(/^#+ /, "");
    const anchor = lines.anchors[line];
    const start = anchor.nodeType === 1 ? anchor : parentOf(anchor);
    const kind = lines.kinds[line];
    const role = kind === "h" ? "heading" : kind === "r" ? "row" : kind === "l" ? roleOf(start) : "text";
    const el = closest(start, (up) => roleOf(up) === role) ?? start;
    const from = Math.max(0, text.toLowerCase().indexOf(terms[0]) - 60);
    const name = cut(from ? `…${text.slice(from).toWellFormed()}` : text, 200);
    if (holds(text.toLowerCase())) found.push({ el, role, name, rank: rankOf(text, sought, true) < 0 ? 6 : 2, context: "" });
  });
  return found.sort((a, b) => a.rank - b.rank).slice(0, limit);
}

/** @param {Query | null} query @param {string} sought @param {number} limit */
api.find = (query, sought, limit) => {
  let found;
  try {
    found = query
      ? match(query, false).found.slice(0, limit).map((el) => ({ el, role: roleOf(el) || "generic", name: "", rank: 0 }))
      : search(walkPage(), sought, limit);
  } catch (problem) {
    return badSelector(/** @type {Query} */ (query), problem);
  }
  return found.map(({ el, role, name, rank }) => {
    const own = name || nameOf(el, role) || (FIELD_ROLES.has(role) ? "" : squeeze(el.innerText ?? ""));
    const context = contextAmongNamesakes(el, role, own) || placeOf(el);
    return { node: idOf(el), role, name: cut(own, 200), context, rank, ...(surfaceOf(el) ? {} : { visible: false }) };
  });
};

/** What a selector that missed may have meant. */
api.candidates = () =>
  walkPage()
    .controls.slice(0, 3000)
    .map(({ el, role, name }) => [markOf(el, role, cut(name, 60), ""), cut(name, 60), el.getAttribute("id") ?? el.getAttribute("name") ?? ""]);
