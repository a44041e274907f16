// The walk as data: for `find`, `observe` and annotated screenshots.

/** @param {El} el */
function boxOf(el) {
  const own = el.getBoundingClientRect();
  const { x, y, width, height } = own.width && own.height ? own : (boxesOf(surfaceOf(el) ?? el)[0] ?? own);
  return { x, y, width, height };
}

api.box = (/** @type {number} */ id) => boxOf(nodeOf(id));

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
    const text = marked.replace(/\[\w+ (?:hint=)?"((?:[^"\\]|\\.)*)".*? e\d+\]/g, "$1").replace(/^#+ /, "");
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

/** What a `cssPath` matches. Paths share their first steps, so this saves searching the page for each. @param {string} path @param {Map<string, El[]>} known @returns {El[]} */
function onPath(path, known) {
  let found = known.get(path);
  if (!found) {
    const at = path.lastIndexOf(" > ");
    const step = path.slice(at + 3);
    const place = Number(/:nth-child\((\d+)\)$/.exec(step)?.[1]);
    const below = (/** @type {El} */ parent) => /** @type {El[]} */ (place ? [childElementsOf.call(parent)[place - 1]] : [...childElementsOf.call(parent)]);
    found = at < 0 ? knownRoots.flatMap((root) => all(root, path)) : onPath(path.slice(0, at), known).flatMap(below).filter((el) => el?.matches(step));
    known.set(path, found);
  }
  return found;
}
const childElementsOf = /** @type {() => HTMLCollection} */ (Object.getOwnPropertyDescriptor(Element.prototype, "children")?.get);

/** @param {El} el @param {string} role @param {string} name @param {Map<string, El[]>} paths */
function observed(el, role, name, paths) {
  const hint = cssPath(el);
  const root = /** @type {Root} */ (el.getRootNode());
  const field = FIELD_ROLES.has(role) || el.type === "file";
  return {
    node: idOf(el),
    role: role === "clickable" ? roleOf(el) || "generic" : role || "generic",
    name: cut(name, 300),
    text: field ? "" : cut(squeeze(el.innerText ?? ""), 200),
    visible: surfaceOf(el) !== null,
    enabled: !isDisabled(el),
    focused: focusedElement() === el,
    checked: checkedState(el),
    selected: el.matches("option, [aria-selected]") ? isSelected(el) : null,
    expanded: expandedState(el),
    href: typeof el.href === "string" && el.href ? cut(el.href, 2000) : null,
    input_type: el.localName === "input" ? el.type : null,
    value: field ? cut(el.localName === "select" ? el.value : shownValue(el, role), 2000) : null,
    bbox: boxOf(el),
    selector_hint: hint,
    selector_hint_unique: onPath(hint, paths).length === 1 && !(root instanceof ShadowRoot && root.host.shadowRoot !== root),
  };
}

api.observe = (/** @type {number} */ limit) => {
  const { controls, roots } = walkPage();
  const listed = new Map(controls.map(({ el, role, name }) => [el, { role, name }]));
  const others = "a[href], button, input:not([type=hidden]), textarea, select, summary, iframe, [role], [tabindex], [contenteditable]";
  const elements = [...new Set([...listed.keys(), ...roots.flatMap((root) => all(root, others))])];
  const kept = elements.slice(0, limit);
  const [keptSet, paths] = [new Set(kept), new Map()];
  const forms = roots.flatMap((root) => all(root, "form")).slice(0, limit).map((form) => ({
    node: idOf(form),
    action: URL.parse(form.getAttribute("action") ?? "", document.baseURI)?.href ?? "",
    method: (form.getAttribute("method") ?? "get").toLowerCase(),
    fields: all(form, "input, select, textarea, button").filter((el) => keptSet.has(el)).map(idOf),
  }));
  return {
    url: location.href,
    title: document.title,
    viewport: { width: innerWidth, height: innerHeight, device_scale_factor: devicePixelRatio },
    total: elements.length,
    forms,
    nodes: kept.map((el) => {
      const { role, name } = listed.get(el) ?? { role: roleOf(el), name: nameOf(el, roleOf(el)) };
      return observed(el, role, name, paths);
    }),
  };
};

/** The controls to draw refs on. @param {boolean} whole off screen too */
api.boxes = (whole) =>
  walkPage().controls.flatMap(({ el, role }) => {
    const box = boxOf(el);
    const hit = elementAt(box.x + box.width / 2, box.y + box.height / 2);
    const shows = hit ? reach(el, hit, { field: true }) > 0 : whole;
    return shows && CONTROL_ROLES.has(role) && box.width ? [{ node: idOf(el), bbox: box }] : [];
  });

/**
 * Draws on a copy of a screenshot, so that the page is never touched.
 * @param {string} base64 @param {string} type @param {[string, number, number, number, number][]} labels
 */
api.annotate = async (base64, type, labels) => {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))]));
  const canvas = new OffscreenCanvas(image.width, image.height);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.drawImage(image, 0, 0);
  pen.font = "bold 11px sans-serif";
  pen.strokeStyle = "#d4006a";
  for (const [, ...box] of labels) pen.strokeRect(...box);
  for (const [ref, x, y] of labels) {
    const top = Math.max(0, y - 11);
    pen.fillStyle = "#d4006a";
    pen.fillRect(x, top, pen.measureText(ref).width + 4, 12);
    pen.fillStyle = "#fff";
    pen.fillText(ref, x + 2, top + 10);
  }
  const bytes = new Uint8Array(await (await canvas.convertToBlob({ type })).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
};

/** A picture beyond the viewport leaves the page with no scrollbars until its overflow is worked out anew. */
api.restoreScrollbars = () => {
  const root = document.documentElement;
  const nudge = root.animate({ overflow: ["hidden", "hidden"] }, 1000);
  root.getBoundingClientRect();
  nudge.cancel();
};

api.viewport = () => ({ x: scrollX, y: scrollY, width: innerWidth, height: innerHeight, ratio: devicePixelRatio });
