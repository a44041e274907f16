// Choosing from an ARIA dropdown.

const OPTIONS = "[role=option], [role^=menuitem], [role=treeitem]";
const LISTS = "[role=listbox], [role=menu], [role=tree]";

/** Those of other lists, which showed before the dropdown was opened. @type {WeakSet<El>} */
let otherOptions = new WeakSet();

/** An element and its nearest ancestors, while they hold no other field. @param {El} el */
function wrappersOf(el) {
  const wrappers = [el];
  const isOther = (/** @type {El} */ field) => !isInside(field, el) && !isInside(el, field) && field.offsetWidth > 1 && !field.closest(LISTS);
  for (let up = parentOf(el); up && wrappers.length < 5 && !is(up, "body, main, form"); up = parentOf(up)) {
    if (all(up, `${EDITABLE}, [role=combobox], [aria-haspopup]`).some(isOther)) break;
    wrappers.push(up);
  }
  return wrappers;
}

/** A component's list draws its options through a slot. @param {ParentNode} place @returns {El[]} */
function optionsIn(place) {
  /** @type {El[]} */
  const slotted = all(place, "slot").flatMap((slot) => slot.assignedElements({ flatten: true }));
  return [...all(place, OPTIONS), ...slotted.flatMap((el) => (is(el, OPTIONS) ? [el] : all(el, OPTIONS)))];
}

/** The options of a dropdown that now show. @param {El} el @param {boolean} first nothing has been done to it yet */
function shownOptions(el, first) {
  const box = el.closest("[role=combobox]") ?? el;
  const root = /** @type {Root} */ (el.getRootNode());
  const owned = [el, box].flatMap((each) => `${each.getAttribute("aria-controls")} ${each.getAttribute("aria-owns")}`.split(/\s+/));
  const lists = owned.map((each) => root.getElementById?.(each)).filter((list) => list !== null);
  const within = (/** @type {ParentNode[]} */ places) => [...new Set(places.flatMap(optionsIn))].filter(isVisible);
  const own = within([box, ...lists]);
  if (own.length || lists.length || is(el, LISTS)) return own;
  const expanded = expandedState(/** @type {El} */ (box));
  if (first) otherOptions = new WeakSet(expanded ? [] : within(everyRoot()));
  const near = expanded === false ? [] : within(wrappersOf(el));
  return near.length ? near : within(everyRoot()).filter((option) => !otherOptions.has(option));
}

/** @param {El} option */
const isChosen = (option) => isSelected(option) || checkedState(option) === true;

/** An ARIA dropdown's option, among those now showing. @param {number} id @param {string} wanted @param {boolean} first */
api.findOption = (id, wanted, first) => {
  const el = current(nodeOf(id)) ?? nodeOf(id);
  if (PRESSABLE_ROLES.has(roleOf(el)) && !el.closest("[role=combobox], [aria-haspopup], [aria-expanded], [aria-controls]")) {
    return refuse("not_editable", `${describe(el)} is not a list of options.`, "Use `bh click` or `bh check`.");
  }
  const options = el.list ? /** @type {El[]} */ ([...el.list.options]) : shownOptions(el, first);
  const names = options.map((option) => nameOf(option, "option") || option.value || "");
  const index = indexOfOption(names, options.map(valueOfOption), wanted);
  const miss = noSuchOption(names, wanted);
  if (el.list) return index < 0 ? miss : { suggestion: options[index].value };
  const list = options[index]?.closest("[aria-multiselectable=true]");
  return {
    box: idOf(el),
    node: index < 0 ? null : idOf(options[index]),
    name: names[index],
    kept: Boolean(list) && isChosen(options[index]),
    chosen: list ? names.filter((_, at) => isChosen(options[at])) : [],
    open: options.length > 0 && expandedState(el) !== false,
    typeable: !whyNotEditable(el),
    held: heldValue(el, "combobox"),
    miss: miss.refusal[1],
  };
};

/** The words that show in an element, less those of its lists. @param {El} el @returns {string} */
function wordsOutsideLists(el) {
  if (is(el, `${LISTS}, ${OPTIONS}`) || !el.checkVisibility()) return "";
  return childrenOf(el).map((child) => (child.nodeType === 1 ? wordsOutsideLists(child) : child.nodeType === 3 ? child.data : "")).join("");
}

/**
 * A dropdown has no one place for its value. Any sign that it took these options will do.
 * @param {number} id @param {string[]} names @param {number[]} nodes @param {string} before
 */
api.expectOptions = (id, names, nodes, before) => {
  readings.set(nodeOf(id), (el) => {
    const listed = is(el, LISTS) ? all(el, OPTIONS).filter(isChosen).map((option) => nameOf(option, "option")) : null;
    const value = listed?.join(", ") ?? heldValue(el, "combobox");
    const shown = essence(`${el.value ?? ""} ${wordsOutsideLists(wrappersOf(el).at(-1) ?? el)}`);
    const signs = names.every((name, index) => isChosen(nodeOf(nodes[index]) ?? el) || listed?.includes(name) || shown.includes(essence(name)));
    // A menu of commands keeps no value, and a box may show an option in short.
    const keepsNone = !el.closest("[role=combobox], [role=listbox], [aria-haspopup=listbox]");
    const took = signs || keepsNone || (!listed && value !== "" && value !== before);
    return { value: took && (!value || keepsNone) ? names.join(", ") : value, checked: null, took };
  });
};
