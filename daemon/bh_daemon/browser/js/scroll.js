// Where to turn the wheel, and how far things moved.

/** @type {[Element, number, number][]} */
let scrollersBefore = [];

/** @param {El} el */
const scrolls = (el) =>
  el !== document.scrollingElement &&
  (el.scrollHeight > el.clientHeight + 1 || el.scrollWidth > el.clientWidth + 1) &&
  /auto|scroll/.test(getComputedStyle(el).overflow);

/** A point where the wheel moves the page itself, or else its main pane. */
api.wheelPoint = () => {
  const page = document.scrollingElement;
  const pageScrolls = page && page.scrollHeight > innerHeight + 1 && !document.querySelector(":modal, [aria-modal=true]");
  const points = [0.5, 0.03, 0.95].flatMap((u) => [0.5, 0.1, 0.9].map((v) => ({ x: innerWidth * u, y: innerHeight * v })));
  const pane = (/** @type {{x: number, y: number}} */ { x, y }) =>
    closest(elementAt(x, y), (el) => scrolls(el) || is(el, "iframe, canvas"));
  return { ...(points.find((point) => (pageScrolls ? !pane(point) : pane(point))) ?? points[0]), page: innerHeight };
};

/** Note the offsets of all that could scroll under a point, or around a node. Gives the frame there. @param {number} x @param {number} y @param {number | null} id */
api.noteScroll = (x, y, id) => {
  const scrollers = new Set([document.scrollingElement ?? document.documentElement]);
  for (let el = id ? nodeOf(id) : elementAt(x, y); el; el = parentOf(el)) scrollers.add(el);
  scrollersBefore = [...scrollers].map((el) => [el, el.scrollLeft, el.scrollTop]);
  const hit = id ? null : elementAt(x, y);
  if (!hit || !is(hit, FRAMES)) return null;
  const inner = frameMatrix(hit).inverse().transformPoint({ x, y });
  return { node: idOf(hit), x: inner.x, y: inner.y };
};

/**
 * Once scrolling has gone as far as was asked, or has stopped. It starts in another thread, so stillness at first is given longer.
 * @param {[number, number] | null} asked
 */
api.scrolled = async (asked) => {
  const moved = () => scrollersBefore.reduce(([x, y], [el, left, top]) => [x + el.scrollLeft - left, y + el.scrollTop - top], [0, 0]);
  const snaps = scrollersBefore.some(([el]) => getComputedStyle(el).scrollSnapType !== "none");
  const arrived = () => !snaps && asked !== null && moved().every((distance, axis) => Math.abs(distance - asked[axis]) < 1);
  for (let still = 0, frames = 0; !arrived() && still < (moved().some(Boolean) ? 3 : 8) && frames < 120; frames++) {
    const last = `${moved()}`;
    await nextFrame();
    still = `${moved()}` === last ? still + 1 : 0;
  }
  const distance = moved();
  scrollersBefore = [];
  return distance;
};

api.scrollTo = (/** @type {number} */ id) => nodeOf(id).scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
