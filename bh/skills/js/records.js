/**
 * Each element that `selector` matches as a record: its parts' text and links, by their CSS path within it.
 * @param {string} selector
 * @param {string} within
 */
function records(selector, within) {
  /** @param {Element} element @param {string} path @param {Record<string, string>} record */
  const collect = (element, path, record) => {
    const text = element instanceof HTMLElement ? element.innerText : element.textContent;
    record[path || "text"] ??= (text ?? "").trim();
    if (element instanceof HTMLAnchorElement) record[`${path}@href`] ??= element.href;
    /** @type {Record<string, number>} */
    const seen = {};
    for (const child of element.children) {
      const part = child.localName + (child.classList[0] ? `.${child.classList[0]}` : "");
      seen[part] = (seen[part] ?? 0) + 1;
      collect(child, `${path ? `${path} > ` : ""}${part}${seen[part] > 1 ? `[${seen[part]}]` : ""}`, record);
    }
    return record;
  };
  const shown = [...document.querySelectorAll(`${within} > ${selector}`)].filter((row) => row.checkVisibility());
  /** @param {Element} row */
  const spans = (row) => row instanceof HTMLTableRowElement && row.cells.length === 1 && row.cells[0].colSpan > 1;
  return shown.filter((row) => !spans(row)).map((row) => collect(row, "", {}));
}
