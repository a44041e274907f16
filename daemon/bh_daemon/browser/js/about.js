// What the daemon is told of a target.

/** What a recorded step needs to find the element again. @param {El} el */
function about(el) {
  const role = roleOf(el);
  const name = nameOf(el, role || "clickable");
  return {
    role: role || "generic",
    name: cut(name, 300),
    context: contextAmongNamesakes(el, role, name),
    css: cssPath(el),
    secret: isSecret(el),
    control: kindOfControl(el, role),
    checked: checkedState(el),
    multiple: el.multiple === true,
    mark: describe(el),
  };
}

/** How its value is set. @param {El} el @param {string} role */
function kindOfControl(el, role) {
  if (el.localName === "select") return "select";
  if (el.localName === "input" && el.type === "file") return "file";
  if (checkedState(el) !== null) return "checkable";
  if (isGroup(el, role)) return "group";
  return (role === "combobox" || role === "listbox") && whyNotEditable(el) ? "dropdown" : "other";
}

/** @param {El} el @param {string} role @param {string} name */
function contextAmongNamesakes(el, role, name) {
  const root = /** @type {Root} */ (el.getRootNode());
  if (!CONTROL_ROLES.has(role)) return "";
  const alike = root === document ? document.getElementsByTagName(el.localName) : all(root, CSS.escape(el.localName));
  if (alike[2000]) return "";
  const text = el.textContent;
  const namesakes = /** @type {El[]} */ ([...alike]).filter(
    (other) => other !== el && other.textContent === text && roleOf(other) === role && surfaceOf(other) && nameOf(other, role) === name,
  );
  return namesakes.length ? contextsOf([el, ...namesakes])[0] : "";
}
