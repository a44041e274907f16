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

/** The field that is meant by its label, its wrapper or a part of its editor. @param {El} el @returns {El} */
function fieldFor(el) {
  const editor = closest(el, (each) => each.matches(DRAWN_EDITORS) || isEditingHost(each));
  if (editor) return editor;
  if (el.localName === "label") return el.control ?? el;
  if (el.localName === "textarea") return surfaceOf(el) ?? el;
  if (el.matches(EDITABLE) || checkedState(el) !== null) return el;
  const inside = new Set(all(shadowOf(el) ?? el, EDITABLE).filter(surfaceOf).map(fieldFor));
  return inside.size === 1 ? [...inside][0] : el;
}

/** @param {El} el */
const typingTarget = (el) => /** @type {El} */ (el.matches(DRAWN_EDITORS) ? (el.querySelector("textarea, [contenteditable], .native-edit-context") ?? el) : el);

/** A frame passes keys on to another document. @param {number} id */
api.originOfField = (id) => (nodeOf(id)?.matches(FRAMES) ? "null" : origin);

/** @param {El} el */
function whyNotEditable(el) {
  if (isReadOnly(typingTarget(el))) return refuse("not_editable", `${describe(el)} is read-only.`, "The page sets it some other way, such as a picker that a click opens.");
  const typed = el.matches(EDITABLE) && !(el.localName === "input" && INPUT_ROLES.get(el.type) === "button");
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
  return { entry: !native ? "editor" : el.localName, old, mac: navigator.platform.startsWith("Mac") };
}

/** @param {El} el */
function announceChange(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/** The field whose state settling reports. @type {El | null} */
let watched = null;

/** @param {El | null} el */
function readField(el) {
  if (!el?.isConnected) return null;
  const chosen = el.localName === "select" ? [...el.selectedOptions].map((option) => option.index) : null;
  return { value: heldValue(el, el.localName === "input" ? "textbox" : roleOf(el)), checked: checkedState(el), chosen };
}

api.readField = (/** @type {number} */ id) => readField((watched = nodeOf(id)));
api.focus = (/** @type {number} */ id) => {
  const target = typingTarget(nodeOf(id));
  target.focus({ preventScroll: true });
  return isInside(focusedElement(), target) ? null : refuse("not_editable", `${describe(target)} does not take the focus.`);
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

/** The address of a link that would open another tab. @param {number} id */
api.newTabLink = (id) => {
  const link = closest(nodeOf(id), (el) => el.matches("a[href]"));
  return link?.target === "_blank" && /^https?:/.test(link.href) && !link.hasAttribute("download") ? link.href : null;
};

/** @param {string[]} labels @param {string} wanted */
function noSuchOption(labels, wanted) {
  const listed = labels.slice(0, 60).map((label) => quote(cut(squeeze(label), 60))).join(", ");
  const more = labels.length > 60 ? `, and ${labels.length - 60} more` : "";
  return refuse("option_not_found", `No option is ${quote(cut(wanted, 100))}. The options: ${listed || "none"}${more}.`);
}

/** Which of a <select>'s options are meant, and how to reach them. @param {number} id @param {string[]} wanted */
api.planSelect = (id, wanted) => {
  const el = (watched = nodeOf(id));
  /** @type {El[]} */
  const options = [...el.options];
  /** @type {El[]} */
  const chosen = [];
  if (wanted.length !== 1 && !el.multiple) return refuse("invalid_argument", `${describe(el)} takes one option.`, "Give one label or value.");
  for (const text of wanted) {
    const tests = [(/** @type {El} */ o) => rankOf(o.label, text) === 0, (/** @type {El} */ o) => o.value === text, (/** @type {El} */ o) => rankOf(o.label, text) === 1];
    const option = tests.map((test) => options.find(test)).find(Boolean);
    if (!option) return noSuchOption(options.map((each) => each.label), text);
    if (option.matches(":disabled")) return refuse("element_disabled", `The option ${quote(option.label)} is disabled.`, "Pick another option.");
    chosen.push(option);
  }
  const listed = (el.multiple || el.size > 1) && isVisible(el);
  const keyed = !listed && isVisible(el) && !navigator.platform.startsWith("Mac"); // where an arrow opens the menu
  const already = options.every((option) => option.selected === chosen.includes(option));
  return { indexes: chosen.map((option) => option.index), nodes: chosen.map(idOf), already, listed, keyed, mac: navigator.platform.startsWith("Mac") };
};

/** Stand on the option's neighbour, so that one real arrow key picks it. Gives that key. @param {number} id @param {number} index */
api.standBeside = (id, index) => {
  const el = nodeOf(id);
  el.focus({ preventScroll: true });
  const beside = [index - 1, index + 1].find((each) => el.options[each]);
  if (beside === undefined || focusedElement() !== el || el.options[index].hidden) return null;
  el.selectedIndex = beside;
  return beside < index ? "ArrowDown" : "ArrowUp";
};

api.setSelected = (/** @type {number} */ id, /** @type {number[]} */ indexes) => {
  const el = nodeOf(id);
  for (const option of el.options) option.selected = indexes.includes(option.index);
  announceChange(el);
};

/** An ARIA dropdown's option, among those now showing. @param {number} id @param {string} wanted */
api.findOption = (id, wanted) => {
  const el = nodeOf(id);
  const root = /** @type {Root} */ (el.getRootNode());
  const owned = ["aria-controls", "aria-owns"].flatMap((name) => el.getAttribute(name)?.split(/\s+/) ?? []);
  const lists = [el, ...owned.map((each) => root.getElementById?.(each)).filter((list) => list !== null)];
  const css = "[role=option], [role^=menuitem], [role=treeitem]";
  const within = (/** @type {ParentNode[]} */ places) => places.flatMap((place) => all(place, css)).filter(isVisible);
  const own = within(lists);
  const options = own.length || lists.length > 1 ? own : within(everyRoot());
  const names = options.map((option) => nameOf(option, "option"));
  const values = options.map((option) => option.getAttribute("data-value") ?? option.getAttribute("value"));
  const index = [names.indexOf(wanted), values.indexOf(wanted), names.findIndex((name) => rankOf(name, wanted) === 1)].find((each) => each >= 0);
  return {
    node: index === undefined ? null : idOf(options[index]),
    selected: index !== undefined && isSelected(options[index]),
    toggles: index !== undefined && options[index].closest("[aria-multiselectable=true]") !== null,
    open: options.length > 0 && expandedState(el) !== false,
    typeable: !whyNotEditable(el),
    miss: noSuchOption(names, wanted).refusal[1],
  };
};
