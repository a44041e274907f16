// The document and its shadow roots, which only a pass over all its elements can find.

// Leaving out the commonest tags that can have no root is far quicker than visiting them.
const POSSIBLE_HOSTS = ":not(a, li, td, tr, ul, code, dd, dt, dl, em)";

/** On a large page, the last pass. @type {{roots: Root[], since: Mutations} | null} */
let lastPass = null;

/** @param {Element[]} elements @param {Set<Root>} roots gets theirs, and those inside them */
function addRootsOf(elements, roots) {
  for (const el of elements) {
    const shadow = shadowOf(el);
    if (shadow && !roots.has(shadow)) addRootsOf(all(shadow, POSSIBLE_HOSTS), roots.add(shadow));
  }
}

/** @param {Set<Root>} found */
function endPass(found) {
  const roots = [...found];
  lastPass?.since.end();
  lastPass = isLargePage() ? { roots, since: new Mutations(roots) } : null;
  return roots;
}

/** All that we can reach. */
function everyRoot() {
  const roots = new Set([document]);
  addRootsOf(all(document, POSSIBLE_HOSTS), roots);
  return endPass(roots);
}

/** Searches only what is new. It lacks a root that an old element has got since the last walk, so a miss proves nothing. */
function rootsAsLastFound() {
  if (!lastPass?.since.catchUp()) return everyRoot();
  const roots = new Set([...lastPass.roots, ...knownRoots].filter((root) => root.isConnected));
  const added = new Set(lastPass.since.added);
  const outermost = [...added].filter((el) => el.isConnected && !closest(parentOf(el), (up) => added.has(up)));
  addRootsOf(outermost.flatMap((el) => [el, ...all(el, POSSIBLE_HOSTS)]), roots);
  return endPass(roots);
}
