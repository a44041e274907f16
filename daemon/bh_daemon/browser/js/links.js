// Links and forms whose file a plain click would show instead of save.

/** A link's name for its file, and its address if that is one not to click. @param {number} id */
api.aboutLink = (id) => {
  const link = closest(nodeOf(id), (el) => is(el, "a[href]"));
  const name = link?.getAttribute("download") ?? null;
  if (!link || name !== null || String(link.href).split("#")[0] === location.href.split("#")[0]) return { name, url: null };
  const shows = /^(blob|data):/.test(link.href) || (link.target === "_blank" && /^https?:/.test(link.href));
  return { name, url: shows ? link.href : null };
};

/** Download a blob: or data: URL, which the network cannot give. @param {string} href */
api.saveAddress = (href) => Object.assign(document.createElement("a"), { href, download: "" }).click();

/** Until the action ends. The answer to a POST cannot be asked for again from the tab that shows it. */
function keepFormsInTab() {
  const retarget = (/** @type {any} */ event) => {
    const form = /** @type {Element} */ (event.target);
    if (form.getAttribute("target") !== "_blank") return;
    form.setAttribute("target", "_self");
    pause(0).then(() => form.setAttribute("target", "_blank"));
  };
  addEventListener("submit", retarget, { signal: listening.signal });
}
