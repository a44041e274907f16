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

/** What a tab keeps from one page to the next, whatever its context holds. */
api.forgetSession = () => {
  const forget = () => {
    window.name = "";
    Storage.prototype.clear.call(sessionStorage);
  };
  // After the page's own listeners, which may store more.
  for (const leaving of ["pagehide", "visibilitychange", "unload"]) addEventListener(leaving, forget);
  forget();
};
