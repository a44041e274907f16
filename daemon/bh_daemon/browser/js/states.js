// What a control holds, and the mark that stands for it in a snapshot: [role "name" states ref].

const MASKED = "***";
const SECRET_AUTOCOMPLETE = /password|one-time-code|cc-(number|csc|exp)/i;
const SECRET_NAME = /passw|passphrase|secret|api[-_]?key|card[-_]?n(um|o)|(^|[-_[\s])(token|pwd|otp|totp|pin|cvv|cvc)($|[-_\]\s])/i;

/** A password stays one after the page's "show" button has made it text. @type {WeakSet<El>} */
const knownSecret = new WeakSet();

/** @param {El} el */
function isSecret(el) {
  if (el.localName !== "input" && el.localName !== "textarea") return false;
  const secret =
    el.type === "password" ||
    SECRET_AUTOCOMPLETE.test(el.getAttribute("autocomplete") ?? "") ||
    SECRET_NAME.test(`${el.name} ${el.id}`) ||
    getComputedStyle(el).getPropertyValue("-webkit-text-security") !== "none";
  if (secret) knownSecret.add(el);
  return knownSecret.has(el);
}

/** An editor's text, a line to each block. innerText would double the breaks. @param {El} el @returns {string} */
function editedText(el) {
  const drawn = is(el, DRAWN_EDITORS) ? all(el, ".CodeMirror-code .CodeMirror-line, .view-line, .ace_line") : null;
  if (drawn) return drawn.map((line) => line.textContent.replaceAll("\u200b", "")).join("\n");
  const lines = [];
  let line = null;
  for (const child of /** @type {any[]} */ ([...el.childNodes])) {
    if (child.nodeType === 3) {
      if (child.data.trim() || line !== null) line = (line ?? "") + child.data;
    } else if (child.nodeType !== 1 || is(child, "[aria-hidden=true], [data-slate-placeholder]") || !child.checkVisibility()) {
      continue;
    } else if (child.localName === "br") {
      lines.push(line ?? "");
      line = null;
    } else if (getComputedStyle(child).display.startsWith("inline")) {
      line = (line ?? "") + editedText(child);
    } else {
      lines.push(...(line === null ? [] : [line]), editedText(child));
      line = null;
    }
  }
  return [...lines, ...(line === null ? [] : [line])].join("\n");
}

/** Unmasked. @param {El} el @param {string} role @returns {string} */
function heldValue(el, role) {
  const tag = el.localName;
  if (tag === "select") return [...el.selectedOptions].map((option) => option.label).join(", ");
  if (tag === "input" && el.type === "file") return [...el.files].map((file) => file.name).join(", ");
  if (tag === "textarea" || (tag === "input" && FIELD_ROLES.has(role))) return el.value;
  if (el.isContentEditable || is(el, DRAWN_EDITORS)) return editedText(el).replaceAll("\u00a0", " ");
  if (tag === "progress" || tag === "meter") return `${el.value}/${el.max}`;
  const told = el.getAttribute("aria-valuetext") ?? el.getAttribute("aria-valuenow");
  return told ?? (FIELD_ROLES.has(role) && role !== "listbox" ? squeeze(contentOf(el).seen) : "");
}

/** @param {El} el @param {string} role */
function shownValue(el, role) {
  const value = heldValue(el, role);
  return value && isSecret(el) ? MASKED : value;
}

/** @param {El} el @returns {boolean | "mixed" | null} */
function checkedState(el) {
  if (el.localName === "input" && (el.type === "checkbox" || el.type === "radio")) return el.indeterminate ? "mixed" : el.checked;
  const told = el.getAttribute("aria-checked") ?? el.getAttribute("aria-pressed");
  return told === "mixed" ? told : told !== null ? told === "true" : CHECKABLE_ROLES.has(roleOf(el)) ? false : null;
}

/** @param {El} el @returns {boolean | null} */
function expandedState(el) {
  const told = el.getAttribute("aria-expanded");
  return el.localName === "summary" ? Boolean(el.parentElement?.hasAttribute("open")) : told === null ? null : told === "true";
}

/** @param {El} el */
const isSelected = (el) => (el.localName === "option" ? Boolean(el.selected) : el.getAttribute("aria-selected") === "true");

/** @param {El} el */
const isReadOnly = (el) => el.readOnly === true || el.getAttribute("aria-readonly") === "true";

const PLAIN_TYPES = words("text search number range checkbox radio submit button reset image");

/** @param {El} el @param {string} role */
function statesOf(el, role) {
  let states = el.localName === "input" && !PLAIN_TYPES.has(el.type) ? ` ${el.type}` : "";
  const value = PRESSABLE_ROLES.has(role) && el.type !== "file" ? "" : shownValue(el, role);
  if (value) states += ` value=${quote(value)}`;
  const checked = checkedState(el);
  if (checked) states += checked === "mixed" ? " mixed" : CHECKABLE_ROLES.has(role) ? " checked" : " pressed";
  if (isSelected(el)) states += " selected";
  const expanded = expandedState(el);
  if (expanded !== null) states += expanded ? " expanded" : " collapsed";
  if ((el.getAttribute("aria-current") ?? "false") !== "false") states += " current";
  if (el.multiple === true) states += " multiple";
  if (is(el, ":disabled, [aria-disabled=true]")) states += " disabled";
  if (isReadOnly(el)) states += " readonly";
  if (!value && (el.required === true || el.getAttribute("aria-required") === "true")) states += " required";
  if (is(el, ":user-invalid")) states += ` invalid=${quote(isSecret(el) && value ? "" : el.validationMessage)}`;
  else if (el.getAttribute("aria-invalid") === "true") states += " invalid";
  return states;
}

/** The number in it is the node's id here, which the daemon swaps for a ref. @param {El} el @param {string} role @param {string} name @param {string} states */
function markOf(el, role, name, states) {
  const hint = name || !CONTROL_ROLES.has(role) ? "" : hintOf(el);
  return `[${role}${name ? ` ${quote(name)}` : hint ? ` hint=${quote(hint)}` : ""}${states} e${idOf(el)}]`;
}

/** Any element, for a message. @param {El} el */
function describe(el) {
  const role = roleOf(el);
  if (CONTROL_ROLES.has(role) || role.endsWith("dialog")) return markOf(el, role, cut(nameOf(el, role), 60), "");
  const id = el.getAttribute("id");
  const tag = el.localName + (id ? `#${id}` : [...el.classList].slice(0, 2).map((name) => `.${name}`).join(""));
  const text = cut(squeeze(el.innerText ?? ""), 60);
  return `[${cut(tidy(tag), 60)}${text ? ` ${quote(text)}` : ""} e${idOf(el)}]`;
}

/** A short CSS path. @param {El} el */
function cssPath(el) {
  const steps = [];
  for (let /** @type {Element | null} */ at = el; at && steps.length < 5; at = at.parentElement) {
    const [id, name, tag] = [at.getAttribute("id"), at.getAttribute("name"), CSS.escape(at.localName)];
    if (id) return [`#${CSS.escape(id)}`, ...steps].join(" > ");
    if (name && at === el && el.type !== "radio") return `${tag}[name="${CSS.escape(name)}"]`;
    let position = 1;
    for (let before = at.previousElementSibling; before; before = before.previousElementSibling) position++;
    steps.unshift(position > 1 || at.nextElementSibling ? `${tag}:nth-child(${position})` : tag);
  }
  return steps.join(" > ");
}
