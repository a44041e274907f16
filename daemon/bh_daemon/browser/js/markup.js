// The page as it now stands, written out as HTML for the daemon to turn into Markdown.

const NO_END_TAG = new Set("area base br col embed frame hr img input link meta source track wbr".split(" "));
const NOT_READ = new Set("script style template svg canvas datalist link".split(" "));
const KEPT_ATTRIBUTES = new Set("id class role href src alt title type name colspan rowspan start open".split(" "));
const KEPT_OF_A_LINK = new Set(["role", "href"]);

/** @param {string} text */
const escaped = (text) => (/[&<"]/.test(text) ? text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;") : text);

/** @param {El} el @param {boolean} asShown */
function startTag(el, asShown) {
  const kept = el.localName === "a" ? KEPT_OF_A_LINK : KEPT_ATTRIBUTES;
  let tag = `<${el.localName}`;
  for (const name of el.getAttributeNames()) {
    const hides = !asShown && (name === "hidden" || name === "style");
    if (hides || kept.has(name)) tag += ` ${name}="${escaped(el.getAttribute(name) ?? "")}"`;
  }
  if (el.localName === "input") tag += ` value="${isSecret(el) ? "" : escaped(el.value)}"${el.checked ? " checked" : ""}`;
  else if (el.localName === "option" && el.selected) tag += " selected";
  return `${tag}>`;
}

/**
 * Through shadow roots and slots, with what the fields now hold. Only with `asShown` do style sheets count:
 * without them, a static page reads the same here as off the wire.
 * @param {number | null} node @param {boolean} asShown
 */
api.markup = (node, asShown) => {
  let html = "";
  /** @type {El[]} */
  const hosts = (possibleHosts = []);
  /** @param {any} child @param {boolean} verbatim @param {boolean} hasWords */
  const writeNode = (child, verbatim, hasWords) => {
    const type = child.nodeType;
    if (type === 1) write(child, verbatim);
    else if (type === 3 && hasWords) html += escaped(child.data);
  };
  /** @param {El} el @param {boolean} verbatim */
  const write = (el, verbatim) => {
    const name = el.localName;
    if (NOT_READ.has(name)) return;
    if (name === "noscript") {
      if (!asShown) html += `<noscript>${el.innerHTML}</noscript>`;
      return;
    }
    const style = asShown ? getComputedStyle(el) : null;
    const display = style?.display ?? "inline";
    if (display === "none") return;
    const hasWords = !style || style.visibility === "visible";
    const apart = !verbatim && display !== "inline" && display !== "contents" ? " " : "";
    if (NO_END_TAG.has(name)) {
      if (hasWords) html += startTag(el, asShown);
      return;
    }
    const shadow = shadowOf(el);
    if (!shadow && (SHADOW_HOSTS.has(name) || name.includes("-"))) hosts.push(el);
    // A span around mere words, as highlighters make by the thousand, adds nothing to Markdown.
    if (name === "span" && asShown && !shadow && el.childElementCount === 0 && !el.hasAttribute("role")) {
      html += apart + (hasWords ? escaped(el.textContent ?? "") : "") + apart;
      return;
    }
    html += apart + startTag(el, asShown) + (name === "pre" ? "\n" : "");
    if (name === "textarea") html += isSecret(el) ? "" : escaped(el.value);
    else if (name !== "iframe") {
      const inPre = verbatim || name === "pre";
      if (name === "slot") for (const child of childrenOf(el)) writeNode(child, inPre, hasWords);
      else for (let child = firstChildOf.call(shadow ?? el); child; child = nextSiblingOf.call(child)) writeNode(child, inPre, hasWords);
    }
    html += `</${name}>${apart}`;
  };
  const root = node === null ? /** @type {El | null} */ (document.body ?? document.documentElement) : nodeOf(node);
  const unseenFrame = window !== top && node === null && innerWidth * innerHeight <= 1;
  if (root && !unseenFrame) write(root, false);
  if (is(root, "tr, thead, tbody, tfoot")) html = `<table>${html}</table>`;
  const head = `<!doctype html><title>${escaped(document.title)}</title><base href="${escaped(document.baseURI)}">`;
  // Chrome shows text and JSON in a <pre> of its own making.
  const plain = node === null && !/html|xml/.test(document.contentType) ? document.querySelector("body > pre")?.textContent : null;
  return { plain: plain?.toWellFormed(), html: (head + html).toWellFormed(), url: location.href, title: document.title, type: document.contentType };
};

api.outerHtml = () => ((document.doctype ? `<!DOCTYPE ${document.doctype.name}>\n` : "") + (document.documentElement?.outerHTML ?? "")).toWellFormed();

api.textLength = () => document.body?.innerText.trim().length ?? 0;
