/** Add to localStorage, and give all of it. Null if this document has none of that origin's. @param {string} origin @param {[string, string][]} items */
api.localStorage = (origin, items) => {
  if (globalThis.origin !== origin) return null;
  try {
    // Through the prototype: an item may be named after a method.
    const { key, getItem, setItem } = Storage.prototype;
    for (const [name, value] of items) setItem.call(localStorage, name, value);
    const held = [];
    for (let name; (name = key.call(localStorage, held.length)) !== null; ) {
      held.push({ name, value: getItem.call(localStorage, name) });
    }
    return held;
  } catch (error) {
    if (!items.length) return [];
    return refuse("js_error", `${origin} did not take its localStorage: ${error}`, "Check that the browser lets this site store data.");
  }
};

/** Stop the page for good, and drop what a tab keeps from one page to the next. It costs far less than leaving it. */
api.endPage = async () => {
  if (!(document instanceof HTMLDocument)) return false;
  for (let round = 0; round < 2; round++) {
    window.stop();
    document.open(); // removes every listener and frame
    document.close();
    for (let id = setTimeout(() => {}); id > 0; id--) clearTimeout(id);
    for (let id = requestAnimationFrame(() => {}); id > 0; id--) cancelAnimationFrame(id);
    if (scriptsRun()) await pause(0); // the page hears of its requests' end, and may answer that
  }
  window.name = "";
  if (origin !== "null") Storage.prototype.clear.call(sessionStorage);
  return true;
};
