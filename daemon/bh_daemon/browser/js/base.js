// These files are joined into one function, so they share their top-level names.

/** What the daemon may call. @type {Record<string, (...args: any[]) => any>} */
const api = {};

api.pageInfo = () => ({
  url: location.href,
  title: document.title,
  w: innerWidth,
  h: innerHeight,
  sx: scrollX,
  sy: scrollY,
  pw: document.documentElement?.scrollWidth ?? 0,
  ph: document.documentElement?.scrollHeight ?? 0,
});
