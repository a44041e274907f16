// The walk as data.

/** @param {El} el */
function boxOf(el) {
  const own = el.getBoundingClientRect();
  const { x, y, width, height } = own.width && own.height ? own : (boxesOf(surfaceOf(el) ?? el)[0] ?? own);
  return { x, y, width, height };
}

api.box = (/** @type {number} */ id) => boxOf(nodeOf(id));

/** What a `cssPath` matches. Paths share their first steps, so this saves searching the page for each. @param {string} path @param {Map<string, El[]>} known @returns {El[]} */
function onPath(path, known) {
  let found = known.get(path);
  if (!found) {
    const at = path.lastIndexOf(" > ");
    const step = path.slice(at + 3);
    const place = Number(/:nth-child\((\d+)\)$/.exec(step)?.[1]);
    const below = (/** @type {El} */ parent) => /** @type {El[]} */ (place ? [childElementsOf.call(parent)[place - 1]] : [...childElementsOf.call(parent)]);
    found = at < 0 ? knownRoots.flatMap((root) => all(root, path)) : onPath(path.slice(0, at), known).flatMap(below).filter((el) => is(el, step));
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
    selected: is(el, "option, [aria-selected]") ? isSelected(el) : null,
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
