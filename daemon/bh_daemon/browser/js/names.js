// Accessible names.

/** `labels` searches the whole document for each control, so we index them once a call. @type {Map<Node, Map<Element, El[]>>} */
const labelIndex = new Map();

/** @param {El} el */
function labelsOf(el) {
  const root = /** @type {Root} */ (el.getRootNode());
  let index = labelIndex.get(root);
  if (!index) {
    if (!labelIndex.size) queueMicrotask(() => labelIndex.clear());
    labelIndex.set(root, (index = new Map()));
    for (const label of all(root, "label")) {
      const control = label.control;
      if (control) index.set(control, [...(index.get(control) ?? []), label]);
    }
  }
  return index.get(el) ?? [];
}

/** Custom elements whose closed roots, if they have them, belong in a name. @type {Set<El>} */
const hostsInNames = new Set();

const SILENT_TAGS = words("script style noscript template head title desc defs datalist");
const NATIVE_CONTROLS = words("a button input select textarea summary iframe");

/**
 * An element's content: as its name has it, as the eye sees it, and whether there are controls in it.
 * @typedef {{name: string, seen: string, hasControls: boolean}} Content
 * @param {El} el @returns {Content}
 */
function contentOf(el, evenHidden = false, style = getComputedStyle(el)) {
  const tag = el.localName;
  const shadow = shadowOf(el);
  if (!shadow && tag.includes("-")) hostsInNames.add(el);
  if (el.firstElementChild === null && !shadow && tag !== "slot") {
    const text = el.textContent;
    return { name: inCase(text, style), seen: text, hasControls: false };
  }
  const content = { name: "", seen: "", hasControls: false };
  for (const child of tag === "details" && !el.open ? all(el, ":scope > summary") : childrenOf(el)) {
    if (child.nodeType === 3) {
      content.name += inCase(child.data, style);
      content.seen += child.data;
    } else if (child.nodeType === 1) {
      addChild(content, child, evenHidden);
    }
  }
  return content;
}

/** A name has the letter case that is drawn. @param {string} text @param {CSSStyleDeclaration} style */
function inCase(text, style) {
  const transform = style.textTransform;
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "lowercase") return text.toLowerCase();
  return transform === "capitalize" ? text.replace(/(?<![\p{L}\p{N}'’])\p{Ll}/gu, (letter) => letter.toUpperCase()) : text;
}

/** @param {Content} content @param {El} child @param {boolean} evenHidden */
function addChild(content, child, evenHidden) {
  const tag = child.localName;
  if (SILENT_TAGS.has(tag)) return;
  const style = getComputedStyle(child);
  const display = style.display;
  if (!evenHidden && display === "none") return;
  if (!evenHidden && style.visibility !== "visible") {
    for (const inner of childrenOf(child)) if (inner.nodeType === 1) addChild(content, inner, false);
    return;
  }
  if (!evenHidden && style.contentVisibility === "hidden") return;
  const gap = display === "inline" && tag !== "br" && tag !== "img" ? "" : " ";
  const plain = !NATIVE_CONTROLS.has(tag) && !is(child, "[role],[aria-label],[aria-labelledby],[aria-hidden],img,svg,[contenteditable]");
  const role = plain ? "" : roleOf(child);
  if (CONTROL_ROLES.has(role) || role === "iframe") content.hasControls = true;
  if (FIELD_ROLES.has(role) || tag === "input") return;
  const inner = contentOf(child, evenHidden, style);
  content.seen += gap + inner.seen + gap;
  content.hasControls ||= inner.hasControls;
  if (plain) {
    content.name += gap + inner.name + gap;
  } else if (child.getAttribute("aria-hidden") !== "true") {
    const given = child.getAttribute("aria-label") || nativeName(child, tag);
    content.name += given ? ` ${given} ` : gap + (inner.name || (child.getAttribute("title") ?? "")) + gap;
  }
}

/** @param {El} el @param {string} tag @returns {string} */
function nativeName(el, tag) {
  if (tag === "img" || tag === "area") return el.getAttribute("alt") ?? "";
  if (tag === "svg") return el.querySelector(":scope > title")?.textContent ?? "";
  if (tag === "table" || tag === "fieldset") return el.querySelector(":scope > :is(caption, legend)")?.textContent ?? "";
  if (tag === "option") return el.label;
  if (tag !== "input" || INPUT_ROLES.get(el.type) !== "button") return "";
  if (el.type === "file") return "Choose File";
  return el.getAttribute("alt") ?? el.getAttribute("value") ?? { submit: "Submit", reset: "Reset", image: "Submit" }[String(el.type)] ?? "";
}

/** The name that ARIA attributes give. @param {El} el */
function givenName(el) {
  const ids = el.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const root = /** @type {Root} */ (el.getRootNode());
  const sources = /** @type {El[]} */ (ids.map((id) => root.getElementById?.(id)).filter(Boolean));
  const parts = sources.map((each) => each.getAttribute("aria-label") || contentOf(each, !each.checkVisibility()).name);
  return squeeze(parts.join(" ")) || squeeze(el.getAttribute("aria-label") ?? "");
}

const LABELLED_TAGS = words("input select textarea button progress meter output");

/** @param {El} el @param {string} role @param {Content} [content] */
function nameOf(el, role, content) {
  const tag = el.localName;
  let name = givenName(el);
  if (!name && LABELLED_TAGS.has(tag)) name = squeeze(labelsOf(el).map((label) => contentOf(label).name).join(" "));
  name ||= squeeze(nativeName(el, tag));
  if (!name && NAMED_BY_CONTENT.has(role)) name = squeeze((content ?? contentOf(el)).name) || generatedText(el);
  for (const attribute of name ? [] : ["title", "placeholder", "aria-placeholder"]) {
    name ||= squeeze(el.getAttribute(attribute) ?? "");
  }
  return name;
}

/** Words from ::before and ::after, but not an icon font's glyphs. @param {El} el */
function generatedText(el) {
  const parts = ["::before", "::after"].map((part) => /^"([^"]*)"$/.exec(getComputedStyle(el, part).content)?.[1] ?? "");
  return squeeze(parts.join("").replace(/\p{Co}/gu, ""));
}

/** For a control with no name: whatever its markup says of its purpose. @param {El} el */
function hintOf(el) {
  const icon = FIELD_ROLES.has(roleOf(el)) ? null : el.querySelector("[title], [data-icon], use, img, i[class], svg[class], span[class]");
  const fromIcon = ["title", "data-icon", "href", "xlink:href", "src", "class"].map((name) => icon?.getAttribute(name));
  const own = ["name", "id", "data-testid", "href"].map((name) => el.getAttribute(name));
  const found = [...fromIcon.slice(0, 2), ...own, ...fromIcon.slice(2), el.isContentEditable || is(el, DRAWN_EDITORS) ? "editor" : el.getAttribute("class")];
  const hint = found.find((text) => text && text !== "#" && !text.startsWith("data:")) ?? "";
  return cut(squeeze(hint.replace(/\?.*/s, "").replace(/^.*[/#](?=.)/s, "")), 40);
}
