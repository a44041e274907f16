/**
 * Selectors for the elements that show `value` and for their ancestors, innermost first: one of them is a row.
 * @param {string} value
 */
function holders(value) {
  /** @param {string | null} text */
  const tidy = (text) => (text ?? "").trim().replace(/\s+/g, " ").toLowerCase();
  // Names with digits tend to be made anew by each build or for each record.
  /** @param {string} name */
  const lasting = (name) => /^[A-Za-z][A-Za-z_-]*$/.test(name) && !/active|selected|first|last|odd|even/.test(name);
  /** @param {Element} element */
  const part = (element) => {
    const name = [...element.classList].find(lasting);
    return element.localName + (name ? `.${name}` : "");
  };
  /** @param {Element} element @returns {string} */
  const path = (element) => {
    if (lasting(element.id)) return `#${element.id}`;
    if (!element.parentElement || element === document.body) return element.localName;
    const own = part(element);
    return own.includes(".") && document.querySelectorAll(own).length === 1
      ? own
      : `${path(element.parentElement)} > ${own}`;
  };
  const wanted = tidy(value);
  const found = new Map();
  const shows = [...document.body.querySelectorAll("*")].filter(
    (element) => element.childElementCount < 20 && tidy(element.textContent) === wanted && element.checkVisibility(),
  );
  for (const start of shows.reverse().slice(0, 20)) {
    for (let row = start, up = 0; up < 8 && row !== document.body && row.parentElement; row = row.parentElement, up++) {
      const holder = { selector: part(row), within: path(row.parentElement) };
      found.set(`${holder.within} > ${holder.selector}`, holder);
    }
  }
  return [...found.values()];
}
