// Links whose file is better had without a click, which would show it.

/** A link's name for its file, and its address if that is one not to click. @param {number} id */
api.aboutLink = (id) => {
  const link = closest(nodeOf(id), (el) => el.matches("a[href]"));
  const name = link?.getAttribute("download") ?? null;
  if (!link || name !== null || String(link.href).split("#")[0] === location.href.split("#")[0]) return { name, url: null };
  const shows = /^(blob|data):/.test(link.href) || (link.target === "_blank" && /^https?:/.test(link.href));
  return { name, url: shows ? link.href : null };
};

/** Download a blob: or data: URL, which the network cannot give. @param {string} href */
api.saveAddress = (href) => Object.assign(document.createElement("a"), { href, download: "" }).click();
