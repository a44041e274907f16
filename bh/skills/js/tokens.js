/** The places where a page keeps CSRF and bearer tokens, and what each holds now. */
function tokens() {
  /** @type {Record<string, string>} */
  const found = {};
  /** @param {string} place @param {unknown} value */
  const note = (place, value) => {
    if (typeof value === "string" && /^\s*["{]/.test(value)) {
      try {
        value = JSON.parse(value);
      } catch {
        return;
      }
    }
    if (typeof value === "string") {
      if (value.length >= 6 && value.length <= 8192) found[place] ??= value;
    } else if (value && typeof value === "object" && place.split("/").length < 6) {
      for (const [key, inner] of Object.entries(value)) note(`${place}/${key}`, inner);
    }
  };
  for (const cookie of document.cookie.split("; ")) {
    const name = cookie.split("=", 1)[0];
    const value = cookie.slice(name.length + 1);
    note(`cookie:${name}`, value);
    note(`decoded-cookie:${name}`, new URLSearchParams(`v=${value.replaceAll("+", "%2B")}`).get("v"));
  }
  for (const [name, value] of Object.entries(localStorage)) note(`localStorage:${name}`, value);
  for (const [name, value] of Object.entries(sessionStorage)) note(`sessionStorage:${name}`, value);
  for (const meta of document.querySelectorAll("meta")) note(`meta:${meta.name}`, meta.content);
  for (const input of document.querySelectorAll("input")) {
    if (input.type === "hidden") note(`input:${input.name}`, input.value);
  }
  for (const script of document.querySelectorAll('script[type="application/json"][id]')) {
    note(`script:${script.id}`, script.textContent);
  }
  return found;
}
