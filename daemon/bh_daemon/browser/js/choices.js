// Choosing among options: those of a <select>, or of a group of radio buttons or checkboxes.

/** @param {string[]} labels @param {string} wanted */
function noSuchOption(labels, wanted) {
  const listed = labels.slice(0, 60).map((label) => quote(cut(squeeze(label), 60))).join(", ");
  const more = labels.length > 60 ? `, and ${labels.length - 60} more` : "";
  return refuse("option_not_found", `No option is ${quote(cut(wanted, 100))}. The options: ${listed || "none"}${more}.`);
}

/** @param {El} el */
const takesOneOption = (el) => refuse("invalid_argument", `${describe(el)} takes one option.`, "Give one label or value.");

/** @param {El} option */
const valueOfOption = (option) => option.getAttribute("data-value") ?? option.getAttribute("value");

/** By label, else by value, else by a label in any letter case; or -1. @param {string[]} labels @param {(string | null)[]} values @param {string} wanted */
function indexOfOption(labels, values, wanted) {
  const ranked = (/** @type {number} */ rank) => labels.findIndex((label) => rankOf(label, wanted, true) === rank);
  return [ranked(0), values.indexOf(wanted), ranked(1)].find((index) => index >= 0) ?? -1;
}

/** Which of a <select>'s options are meant, and how to reach them. @param {number} id @param {string[]} wanted */
api.planSelect = (id, wanted) => {
  const el = (watched = nodeOf(id));
  /** @type {El[]} */
  const options = [...el.options];
  /** @type {El[]} */
  const chosen = [];
  if (wanted.length !== 1 && !el.multiple) return takesOneOption(el);
  const [labels, values] = [options.map((option) => option.label), options.map((option) => option.value)];
  for (const text of wanted) {
    const option = options[indexOfOption(labels, values, text)];
    if (!option) return noSuchOption(labels, text);
    if (is(option, ":disabled")) return refuse("element_disabled", `The option ${quote(option.label)} is disabled.`, "Pick another option.");
    if (!chosen.includes(option)) chosen.push(option);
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
  // If the page swallows the key, the neighbour must not be left chosen.
  const { on, end } = newGuard();
  on("input", end);
  on("keyup", () => {
    end();
    api.setSelected(id, [index]);
  });
  return beside < index ? "ArrowDown" : "ArrowUp";
};

api.setSelected = (/** @type {number} */ id, /** @type {number[]} */ indexes) => {
  const el = nodeOf(id);
  for (const option of el.options) option.selected = indexes.includes(option.index);
  announceChange(el);
};

const CHECKABLES = "input[type=radio], input[type=checkbox], [role=radio], [role=checkbox]";

/** The radio buttons or checkboxes in a group, or in that of one of them. @param {El} el @returns {El[]} */
function membersOf(el) {
  if (!is(el, CHECKABLES)) return all(el, CHECKABLES);
  const named = el.localName === "input" && el.name ? all(/** @type {Root} */ (el.getRootNode()), "input") : [];
  const group = closest(el, (up) => roleOf(up) === "radiogroup");
  if (named.length) return named.filter((other) => other.name === el.name && other.type === el.type && other.form === el.form);
  return group ? membersOf(group) : [el];
}

/** @param {El} el @param {string} role */
const isGroup = (el, role) => (role === "radiogroup" || role === "group") && el.querySelector(CHECKABLES) !== null;

/** Which members must be clicked for just these to be checked. @param {number} id @param {string[]} wanted */
api.planGroup = (id, wanted) => {
  const el = (watched = nodeOf(id));
  const members = membersOf(el);
  const names = (/** @type {El[]} */ list) => list.map((member) => nameOf(member, roleOf(member)) || member.value || "");
  const radios = members.every((member) => roleOf(member) === "radio");
  if (radios && wanted.length !== 1) return takesOneOption(el);
  const indexes = wanted.map((text) => indexOfOption(names(members), members.map(valueOfOption), text));
  if (indexes.includes(-1)) return noSuchOption(names(members), wanted[indexes.indexOf(-1)]);
  readings.set(el, (now) => {
    const held = membersOf(now);
    const chosen = held.flatMap((member, index) => (checkedState(member) === true ? [index] : []));
    return { value: names(chosen.map((index) => held[index])).join(", "), checked: null, chosen };
  });
  const differs = (/** @type {number} */ index) => (checkedState(members[index]) === true) !== indexes.includes(index);
  return { indexes, clicks: (radios ? indexes : [...members.keys()]).filter(differs) };
};

api.member = (/** @type {number} */ id, /** @type {number} */ index) => idOf(membersOf(current(nodeOf(id)) ?? nodeOf(id))[index] ?? nodeOf(id));
