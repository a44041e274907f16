// ARIA roles, explicit and implied.

const words = (/** @type {string} */ list) => new Set(list.split(" "));

const FIELD_ROLES = words("textbox searchbox combobox listbox slider spinbutton");
const CHECKABLE_ROLES = words("checkbox radio switch menuitemcheckbox menuitemradio");
const PRESSABLE_ROLES = new Set([...words("button link tab option menuitem treeitem clickable"), ...CHECKABLE_ROLES]);
const CONTROL_ROLES = new Set([...FIELD_ROLES, ...PRESSABLE_ROLES]);
const NAMED_BY_CONTENT = new Set([...PRESSABLE_ROLES, ...words("heading cell gridcell columnheader rowheader row tooltip")]);

/** Editors that draw their text, and take input through a hidden textarea. */
const DRAWN_EDITORS = ".CodeMirror, .monaco-editor, .ace_editor";

const pairs = (/** @type {string} */ list) => new Map(list.split(" ").map((pair) => /** @type {[string, string]} */ (pair.split(":"))));

const INPUT_ROLES = pairs(
  "button:button submit:button reset:button image:button file:button checkbox:checkbox radio:radio " +
    "range:slider number:spinbutton search:searchbox hidden:",
);
const TAG_ROLES = pairs(
  "button:button summary:button textarea:textbox option:option dialog:dialog img:img table:table tr:row td:cell " +
    "th:columnheader h1:heading h2:heading h3:heading h4:heading h5:heading h6:heading nav:navigation main:main " +
    "aside:complementary header:banner footer:contentinfo form:form ul:list ol:list li:listitem p:paragraph " +
    "fieldset:group details:group article:article section:region progress:progressbar meter:meter output:status " +
    "iframe:iframe frame:iframe canvas:canvas video:video audio:audio search:search",
);

/** @param {El} el @param {string} tag */
function impliedRole(el, tag) {
  if (tag === "a" || tag === "area") return el.hasAttribute("href") || el.hasAttribute("xlink:href") ? "link" : "";
  if (tag === "input") return el.list && el.type !== "range" ? "combobox" : (INPUT_ROLES.get(el.type) ?? "textbox");
  if (tag === "select") return el.hasAttribute("aria-haspopup") ? "combobox" : "listbox";
  return TAG_ROLES.get(tag) ?? "";
}

/** @param {El} el */
const isEditingHost = (el) => el.isContentEditable && !el.parentElement?.isContentEditable;

/** @param {El} el */
function roleOf(el) {
  const [given] = (el.getAttribute("role") ?? "").trim().toLowerCase().split(" ");
  const implied = impliedRole(el, el.localName);
  if (given === "none" || given === "presentation") return CONTROL_ROLES.has(implied) ? implied : "";
  if (given) return given.startsWith("doc-") && implied === "link" ? implied : given;
  return isEditingHost(el) || is(el, DRAWN_EDITORS) ? "textbox" : implied;
}

/** @param {El} el */
const isControl = (el) => CONTROL_ROLES.has(roleOf(el));

/** @param {El} el */
const isDisabled = (el) =>
  is(el, ":disabled") || closest(el, (each) => each.getAttribute("aria-disabled") === "true") !== null;
