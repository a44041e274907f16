// A table or an ARIA grid as a rectangle of text.

const TABLES = "table, [role=table], [role=grid], [role=treegrid]";
const MAX_CELLS = 2_000_000;

/** @param {El} cell @param {boolean} isHead whose fields select or filter, and name no column */
function cellText(cell, isHead) {
  if (isHead && cell.querySelector("input, select")) return squeeze(contentOf(cell).seen);
  if (!cell.querySelector("input, select, textarea, img, svg")) return (cell.innerText ?? "").trim();
  const fields = all(cell, "input:not([type=hidden]), select, textarea").map((el) => `${checkedState(el) ?? shownValue(el, roleOf(el))}`);
  const content = contentOf(cell);
  return squeeze([squeeze(content.seen) || content.name, ...fields].join(" "));
}

api.table = (/** @type {number} */ id) => {
  const el = nodeOf(id);
  const inside = is(el, TABLES) ? [el] : all(el, TABLES).filter(isVisible);
  const table = inside.length ? inside[0] : closest(el, (up) => is(up, TABLES));
  if (!table) return refuse("invalid_argument", `${describe(el)} is not a table or a grid.`, "`bh find table` lists the page's tables.");
  if (inside.some((other) => !table.contains(other))) {
    return refuse("ambiguous_target", `It holds ${inside.length} tables: ${inside.slice(0, 8).map(describe).join("; ")}.`);
  }
  const native = table.localName === "table";
  /** @type {El[]} */
  const found = native ? [...table.rows] : all(table, "[role=row], tr");
  const rows = inRowOrder(found.filter((row) => getComputedStyle(row).display !== "none"));
  /** @type {string[][]} */
  const grid = rows.map(() => []);
  /** @type {number[]} the rows that are one spanning cell */
  const spanning = [];
  let [headRows, size] = [0, 0];
  for (const [y, row] of rows.entries()) {
    /** @type {El[]} */
    const cells = row.cells ? [...row.cells] : all(row, "[role$=cell], [role$=header]");
    const heads = cells.every((cell) => (cell.localName === "th" ? cell.scope !== "row" : roleOf(cell) === "columnheader") || !cell.textContent.trim());
    // One cell under the names of the columns heads a group of rows.
    const namesColumns = heads && row.textContent.trim() && !table.tHead && (y === 0 || cells.length > 1);
    if (headRows === y && (row.parentElement?.localName === "thead" || namesColumns)) headRows++;
    let x = 0;
    for (const cell of cells.filter((each) => getComputedStyle(each).display !== "none")) {
      while (grid[y][x] !== undefined) x++;
      const across = Math.min(cell.colSpan ?? Number(cell.getAttribute("aria-colspan") ?? 1), 1000) || 1;
      const down = (cell.rowSpan ?? Number(cell.getAttribute("aria-rowspan") ?? 1)) || Infinity;
      const text = cellText(cell, y < headRows);
      for (let v = y; v < y + down && rows[v] && (!native || rows[v].parentElement === row.parentElement); v++) {
        for (let u = x; u < x + across; u++) grid[v][u] = text;
        size += across;
      }
      if (size > MAX_CELLS) return refuse("too_large", `A table may have ${MAX_CELLS} cells at most.`);
    }
    if (cells.length === 1 && grid[y].length > 1 && new Set(grid[y]).size === 1) spanning.push(y);
  }
  return { grid: grid.map((row) => Array.from(row, (text) => text ?? "")), headRows, spanning, declaredRows: Number(table.getAttribute("aria-rowcount")) };
};
