// Preparing fields for typing, and reading them back.

/** Inputs that take no text, with the form that their value has. */
const PICKED_TYPES = new Map([
  ["date", "2027-01-31"],
  ["time", "13:45"],
  ["month", "2027-01"],
  ["week", "2027-W05"],
  ["datetime-local", "2027-01-31T13:45"],
  ["color", "#ff8800"],
  ["range", "50"],
]);
const FRAMES = "iframe, frame, object, embed, fencedframe";
const EDITABLE = `input:not([type=hidden]), textarea, select, [contenteditable]:not([contenteditable=false]), ${DRAWN_EDITORS}`;

/** The field that is meant by its label, its wrapper or a part of it. @param {El} el @returns {El} */
function fieldFor(el) {
  if (el.localName === "input" || el.localName === "select") return el;
  const editor = closest(el, (each) => is(each, DRAWN_EDITORS) || isEditingHost(each));
  if (editor) return editor;
  if (el.localName === "textarea") return surfaceOf(el) ?? el;
  const owner = closest(el, (each) => each.localName === "label" || isControl(each));
  if (owner?.localName === "label") return owner.control ?? el;
  if (owner && checkedState(owner) !== null) return owner;
  if (owner && roleOf(owner) === "combobox" && owner !== el) return fieldFor(owner);
  if (isGroup(el, roleOf(el)) && membersOf(el).length > 1) return el;
  const fields = all(shadowOf(el) ?? el, `${EDITABLE}, [role=combobox], [role=checkbox], [role=switch]`);
  const inside = new Set(fields.filter(surfaceOf).map(fieldFor));
  return inside.size === 1 ? [...inside][0] : el;
}

/** @param {El} el */
function identityOf(el) {
  const row = el.closest("li, tr, [role=row]")?.textContent;
  return JSON.stringify([nameOf(el, roleOf(el)), el.getAttribute("name"), el.id, el.type, is(el, CHECKABLES) && el.value, row]);
}

/** Where each field that was aimed at stood, and what it was. @type {WeakMap<El, [Root, string]>} */
const identities = new WeakMap();

/** @param {El} el */
function noteIdentity(el) {
  identities.set(el, [/** @type {Root} */ (el.getRootNode()), identityOf(el)]);
}

/** The field or, if the page has drawn it anew, the one in its place. @param {El | null} el */
function current(el) {
  if (!el || el.isConnected) return el;
  const [root, identity] = identities.get(el) ?? [];
  const twins = root ? all(root, CSS.escape(el.localName)).filter((other) => identityOf(other) === identity) : [];
  return twins.length === 1 ? twins[0] : null;
}

/** @param {El} el */
const typingTarget = (el) => /** @type {El} */ (is(el, DRAWN_EDITORS) ? (el.querySelector("textarea, [contenteditable], .native-edit-context") ?? el) : el);

/** A frame passes keys on to another document. @param {number} id */
api.originOfField = (id) => (is(nodeOf(id), FRAMES) ? "null" : origin);

/** @param {El} el */
function whyNotEditable(el) {
  if (isReadOnly(typingTarget(el))) return refuse("not_editable", `${describe(el)} is read-only.`, "The page sets it some other way, such as a picker that a click opens.");
  const typed = is(el, EDITABLE) && !(el.localName === "input" && INPUT_ROLES.get(el.type) === "button");
  return typed || el.isContentEditable ? null : refuse("not_editable", `${describe(el)} takes no text.`);
}

/** @param {El} el @param {"replace" | "append"} how */
function beginEdit(el, how) {
  const target = typingTarget(el);
  const old = heldValue(el, "textbox");
  const native = el.localName === "input" || el.localName === "textarea";
  watched = el;
  target.focus({ preventScroll: true });
  if (native && PICKED_TYPES.has(el.type)) return { entry: "picked", old };
  // Or the text would go into whatever has the focus.
  if (focusedElement() !== target) return refuse("not_editable", `${describe(el)} did not keep the focus.`, "Click it, see what opens, and fill that.");
  guardTyping(el);
  if (native) target.select();
  if (native && how === "append") getSelection()?.modify("move", "forward", "documentboundary");
  return { entry: !native ? "editor" : el.localName, old, verbatim: el.type === "password", mac: navigator.platform.startsWith("Mac") };
}

/** @param {El} el */
function announceChange(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/** The field whose state settling reports. @type {El | null} */
let watched = null;

/** How to read a control whose value lies in other elements. @type {WeakMap<El, (now: El) => object>} */
let readings = new WeakMap();

/** @param {El | null} field @param {boolean} [evenGone] */
function readField(field, evenGone) {
  const el = current(field) ?? (evenGone ? field : null);
  if (!field || !el) return null;
  const chosen = el.localName === "select" ? [...el.selectedOptions].map((option) => option.index) : null;
  const value = heldValue(el, el.localName === "input" ? "textbox" : roleOf(el));
  return { value, checked: checkedState(el), chosen, ...readings.get(field)?.(el) };
}

api.readField = (/** @type {number} */ id, /** @type {boolean} */ evenGone) => readField((watched = nodeOf(id)), evenGone);

api.focus = (/** @type {number} */ id) => {
  const target = typingTarget(nodeOf(id));
  if (focusedElement() === target) return null;
  target.focus({ preventScroll: true });
  if (!isInside(focusedElement(), target)) return refuse("not_editable", `${describe(target)} does not take the focus.`, "Click it, then send the keys with no selector.");
  // A script's focus puts the caret before the text.
  if (is(target, ":read-write") && !is(nodeOf(id), DRAWN_EDITORS)) getSelection()?.modify("move", "forward", "documentboundary");
  return null;
};

/** As a paste would, but not through the user's clipboard. False if it cannot be done. @param {number} id @param {string} text */
api.insertLines = (id, text) => {
  const [el, target] = [nodeOf(id), /** @type {El} */ (focusedElement())];
  if (!isInside(target, el)) return false;
  const [clipboardData, how] = [new DataTransfer(), { bubbles: true, cancelable: true, composed: true }];
  const typed = { ...how, inputType: "insertText", data: text };
  clipboardData.setData("text/plain", text);
  // An editor takes the text from one of these events, and cancels it.
  if (el.localName !== "textarea" && !target.dispatchEvent(new ClipboardEvent("paste", { ...how, clipboardData }))) return true;
  if (!target.dispatchEvent(new InputEvent("beforeinput", typed))) return true;
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  if (getComputedStyle(target).whiteSpaceCollapse !== "collapse" && insertMarkup(escaped)) return true;
  if (target.localName !== "textarea") return insertMarkup(escaped.replace(/^ | (?= |$)/gm, "&nbsp;").replaceAll("\n", "<br>"));
  const { selectionStart: start, selectionEnd: end, maxLength, value } = target;
  target.setRangeText(maxLength < 0 ? text : text.slice(0, Math.max(maxLength - value.length + end - start, 0)), start, end, "end");
  return target.dispatchEvent(new InputEvent("input", { ...typed, cancelable: false }));
};

/** The one insertion that is both quick and trusted. @param {string} html */
function insertMarkup(html) {
  try {
    return document.execCommand("insertHTML", false, html);
  } catch {
    return false; // the page allows only Trusted Types
  }
}

/** A field tells of its change only when the focus leaves it. @param {number} id */
api.commit = (id) => {
  const el = nodeOf(id);
  if (focusedElement() !== el) return;
  el.blur();
  if (focusedElement() === document.body) el.focus({ preventScroll: true });
};

api.readAfterBlur = async (/** @type {number} */ id) => {
  nodeOf(id).blur();
  await nextFrame();
  return readField(nodeOf(id));
};

/** Dates, colours and ranges have no text to type over. @param {number} id @param {string} text */
api.setPicked = (id, text) => {
  const el = nodeOf(id);
  const trial = /** @type {El} */ (el.cloneNode());
  trial.value = text.trim();
  const taken = el.type === "range" ? Number(trial.value) === Number(text) : el.type === "color" ? /^#[\da-f]{6}$/i.test(text.trim()) : trial.value || !text;
  if (!taken) {
    const form = el.type === "range" ? `from ${el.min || 0} to ${el.max || 100} in steps of ${el.step || 1}` : `such as ${PICKED_TYPES.get(el.type)}`;
    return refuse("value_mismatch", `${describe(el)} cannot hold ${quote(cut(text, 60))}, and still holds ${quote(el.value)}.`, `Give a value ${form}.`);
  }
  el.value = trial.value;
  announceChange(el);
  return trial.value;
};

/** The button that Enter in this field would press. @param {number} id */
api.submitButton = (id) => {
  const form = nodeOf(id).form ?? nodeOf(id).closest("form");
  const buttons = form ? all(/** @type {Root} */ (form.getRootNode()), "button, input[type=submit], input[type=image]") : [];
  const button = buttons.find((each) => each.form === form && /submit|image/.test(each.type) && isVisible(each));
  return button ? idOf(button) : null;
};
