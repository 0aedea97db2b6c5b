/** A table of regions that fold. */
import { bar, button, element, fill } from "./dom.js";
import { count, withoutFolders } from "./format.js";

/** It opens with about this many rows: the largest. */
const FIRST_ROWS = 24;
const MOST_SHOWN = 500;
const INDENT = 14;
const DEEPEST_INDENT = 24;

/**
 * @typedef {object} TreeColumn
 * @property {string} key
 * @property {string} heading
 * @property {(value: any) => string} format
 */

/** @param {TreeRow} row */
export function regionName({ name, kind }) {
  const note = kind === "step" ? " (between marks)" : kind === "nested" ? "" : ` (${kind})`;
  return withoutFolders(name) + note;
}

/**
 * The rows to open so that the largest show.
 * @param {TreeRow[]} rows
 * @param {number[]} sizes
 */
function firstOpen(rows, sizes) {
  const open = new Set();
  const largest = [...rows.keys()].sort((a, b) => sizes[b] - sizes[a]).slice(0, FIRST_ROWS);
  for (const index of largest) {
    for (let up = rows[index].parent; up !== null; up = rows[up].parent) open.add(up);
  }
  return open;
}

/**
 * @param {string} label
 * @param {{rows: TreeRow[], left_out: number}} tree
 * @param {TreeColumn[]} allColumns Those without any value are left out.
 * @param {string} barKey The column that also gets bars.
 */
export function treeTable(label, { rows, left_out: leftOut }, allColumns, barKey) {
  const columns = allColumns.filter(({ key }) => rows.some((row) => row[key] !== null));
  const sizes = rows.map((row) => Math.abs(row[barKey] ?? 0));
  const longest = Math.max(...sizes);
  const isChange = barKey === "difference";
  const parents = new Set(rows.map((row) => row.parent));
  const open = firstOpen(rows, sizes);
  const body = element("tbody");
  const status = element("span", { class: "muted", role: "status" });
  const filter = element("input",
    { type: "search", placeholder: "Filter", "aria-label": `Filter: ${label}` });

  /** @param {number} index */
  function nameCell(index) {
    const [row, isOpen] = [rows[index], open.has(index)];
    const name = element("div", "", parents.has(index) && !filter.value
      ? button({ class: "link fold", id: `row-${index}`, "aria-expanded": `${isOpen}` },
        () => {
          if (!open.delete(index)) open.add(index);
          show();
          document.getElementById(`row-${index}`)?.focus();
        }, regionName(row))
      : element("span", "leaf", regionName(row)));
    name.style.paddingLeft = `${INDENT * Math.min(row.depth, DEEPEST_INDENT)}px`;
    return element("td", { class: "text", title: row.name }, name);
  }

  /** @param {number} index @param {TreeColumn} column */
  function cell(index, { key, format }) {
    const value = rows[index][key];
    const text = value === null ? "–" : format(value);
    if (key !== barKey || !longest) return element("td", "", text);
    const share = sizes[index] / longest / (isChange ? 2 : 1);
    const style = rows[index].status === "unclear" ? "slight" : isChange && value > 0 ? "loss" : "";
    return element("td", "", text, element("span", "meter",
      bar(style, share, isChange ? 0.5 - (value < 0 ? share : 0) : 0)));
  }

  function show() {
    const wanted = filter.value.toLowerCase();
    const isShown = rows.map((row) => row.name.toLowerCase().includes(wanted));
    if (wanted) {
      for (let index = rows.length - 1; index >= 0; index--) {
        const { parent } = rows[index];
        if (isShown[index] && parent !== null) isShown[parent] = true;
      }
    } else {
      rows.forEach(({ parent }, index) => {
        isShown[index] = parent === null || (isShown[parent] && open.has(parent));
      });
    }
    const shown = [...rows.keys()].filter((index) => isShown[index]).slice(0, MOST_SHOWN);
    fill(body, ...shown.map((index) =>
      element("tr", "", nameCell(index), ...columns.map((column) => cell(index, column)))));
    status.textContent = `${count(shown.length)} of ${count(rows.length)} rows` +
      (leftOut ? `; the page leaves out ${count(leftOut)} smaller ones` : "");
  }

  filter.addEventListener("input", show);
  show();
  const headings = columns.map(({ key, heading }) =>
    element("th", { scope: "col", class: key === barKey && longest ? "metered" : "" }, heading));
  return element("div", "table tree",
    element("div", "scroller", element("table", { "aria-label": label },
      element("thead", "", element("tr", "",
        element("th", { scope: "col", class: "text" }, "region"), ...headings)), body)),
    element("div", "table-footer", filter, status));
}
