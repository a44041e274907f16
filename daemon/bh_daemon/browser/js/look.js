// A walk, as the daemon gets it.

const MAX_NAMESAKES = 400;
const MAX_UNLIKELY_HOSTS = 300;

/** The last walk's shadow roots, for settling to watch. @type {Root[]} */
let knownRoots = [document];
/** @type {Parts | null} */
let keptParts = null;
/** @type {El[]} */
let possibleHosts = [];
/** How each host looked when CDP was last asked about it. @type {WeakMap<El, number>} */
const askedAbout = new WeakMap();
/** The settling under way, if it will end in a look. @type {Promise<unknown> | null} */
let lookToCome = null;

/** @param {El | null} [start] */
function walkPage(start) {
  hostsInNames.clear();
  const walk = new Walk(start ?? document.documentElement, start ? null : keptParts);
  // Those in kept parts are not met again, so they wait here until they have been asked about.
  possibleHosts = (keptParts ? possibleHosts : []).concat(walk.hosts, [...hostsInNames]);
  if (!start) {
    keptParts?.end();
    [knownRoots, keptParts] = [walk.roots, walk.elements > LARGE_PAGE_ELEMENTS ? new Parts(walk) : null];
  }
  return walk;
}

/** The context of each control that shares its role and name with another, by id. @param {Walk} walk */
function tellApart({ controls, lines }) {
  /** @type {Map<string, El[]>} */
  const groups = new Map();
  const manyLinks = controls.length > 5 * MAX_NAMESAKES;
  for (const { el, role, name, line } of controls) {
    // A link in a sentence is told apart by the sentence, and one in an index by the entry above.
    if (!CONTROL_ROLES.has(role) || (role === "link" && (manyLinks || (lines.kinds[line] !== "r" && lines.texts[line]?.length > name.length + 40)))) continue;
    const key = `${role} ${name || hintOf(el)}`;
    if (!groups.get(key)?.push(el)) groups.set(key, [el]);
  }
  /** @type {Record<number, string>} */
  const contexts = {};
  for (const group of groups.values()) {
    const oneAddress = (/** @type {El} */ el) => el.href && el.href === group[0].href && !/[#?]$|^javascript:/.test(el.href);
    if (group.length < 2 || group.every(oneAddress)) continue;
    contextsOf(group).forEach((context, index) => {
      if (context) contexts[idOf(group[index])] = quote(context);
    });
  }
  return contexts;
}

/** @param {any} anchor */
function gapOfLine(anchor) {
  const isText = anchor.nodeType === 3;
  let box = (isText ? parentOf(anchor) : anchor).getBoundingClientRect();
  if (isText && (box.height > innerHeight || !box.height)) box = textBoxes(anchor)[0] ?? box;
  return gapOf(box);
}

/** @param {Lines} lines */
function gapsOf({ anchors, zones }) {
  /** @type {number[]} */
  const gaps = [];
  const far = 6 * innerHeight;
  // A long form's buttons are wanted as soon as its first fields are.
  const forms = all(document, "form").filter((form) => !gapOf(Element.prototype.getBoundingClientRect.call(form)));
  const submits = new Set(forms.flatMap((form) => all(form, "[type=submit]").slice(-3)));
  while (gaps.length < anchors.length) {
    const line = gaps.length;
    const gap = gapOfLine(anchors[line]);
    gaps.push(gap && submits.has(anchors[line]) ? 1 : gap);
    // On a long page, the lines between two that are far away are taken to be so too.
    const ahead = line + 24;
    if (gap > far && anchors.length > 1500 && zones[ahead] === zones[line] && gapOfLine(anchors[ahead]) > far) {
      while (gaps.length < ahead) gaps.push(gap);
    }
  }
  return gaps;
}

/** The lines that were last sent. @type {{serial: number, texts: string[]}} */
let sent = { serial: 0, texts: [] };

/** If the daemon has the last lines, only those between what is the same at each end. @param {string[]} texts @param {number | undefined} held their serial */
function newLines(texts, held) {
  const old = held === sent.serial ? sent.texts : [];
  const most = Math.min(old.length, texts.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === texts[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === texts.at(-1 - tail)) tail++;
  sent = { serial: sent.serial + 1, texts };
  return { serial: sent.serial, head, tail, text: texts.slice(head, texts.length - tail).join("\n") };
}

/** @param {{within?: number, gaps?: boolean, held?: number}} options */
function look({ within, gaps, held }) {
  const dropped = sweep();
  const walk = walkPage(within ? nodeOf(within) : null);
  const { texts, kinds, zones } = walk.lines;
  const focused = focusedElement();
  return {
    url: location.href,
    title: cut(tidy(document.title), 300),
    ...newLines(texts, held),
    kinds,
    zones,
    gaps: gaps ? gapsOf(walk.lines) : null,
    height: innerHeight,
    contexts: tellApart(walk),
    headings: walk.headings.map(({ line, el }) => [line, idOf(el)]),
    focus: focused && !is(focused, "body, iframe") && document.hasFocus() ? describe(focused) : null,
    dropped,
  };
}

api.look = look;

/** Those of the last walk's elements that CDP should check for a closed shadow root. */
api.suspects = async () => {
  await lookToCome;
  // CDP calls the roots of Chrome's own viewers closed too, and touching one can crash the tab.
  if (!document.contentType.includes("html")) return [];
  const few = possibleHosts.length <= MAX_UNLIKELY_HOSTS;
  return possibleHosts.splice(0).filter((el) => {
    const empty = el.firstChild === null;
    if (!few && !empty && !el.localName.includes("-") && el.localName !== "div") return false;
    // A root attached later changes the size of an empty host.
    const likely = empty || el.localName.includes("-");
    const shape = likely ? el.offsetWidth * 1e4 + el.offsetHeight : 1;
    if (askedAbout.get(el) === shape) return false;
    askedAbout.set(el, shape);
    return likely ? el.offsetHeight > 0 || el.localName.includes("-") : few || hidesChildren(el);
  });
};

/** A host shows only those children that it gives a slot. @param {El} el */
const hidesChildren = (el) => el.firstElementChild !== null && getComputedStyle(el.firstElementChild).display === "";
