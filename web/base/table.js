/** A table that can be sorted and filtered. */
import { bar, button, element, fill } from "./dom.js";
import { count, formats, shapes } from "./format.js";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

/**
 * Headings that the terminal has to abbreviate, by key.
 * @type {Record<string, string>}
 */
const FULL_HEADINGS = {
  compute_use: "compute use",
  memory_use: "memory use",
  occupancy: "occupancy",
  flops_per_byte: "FLOPs a byte",
  last_share: "arrives last",
  kernel_slowness: "kernels vs peers",
};

/**
 * @typedef {object} TableOptions
 * @property {string} [barKey] The column that also gets bars.
 * @property {number} [barEnd] The value of a full bar; by default, the largest.
 * @property {string} [leadKey] The column to put first.
 * @property {(row: Row, key: string) => (() => void) | null} [action] Of a click on a cell.
 */

/** @param {Column} column */
function isText(column) {
  return column.type === "text" || column.type === "kernel";
}

/**
 * @param {Row} row
 * @param {Column} column
 * @returns {string}
 */
function cellText(row, column) {
  const value = row[column.key];
  if (value === null) return "–";
  if (column.type === "kernel") return row.short ?? value;
  if (column.key === "shape") return shapes(value);
  return (column.format ?? formats[column.type])?.(value) ?? `${value}`;
}

/**
 * Unknown values come last in either direction.
 * @param {Column} column
 * @param {number} direction
 * @returns {(a: Row, b: Row) => number}
 */
function byColumn(column, direction) {
  const { key } = column;
  return (a, b) => {
    if (a[key] === null) return Number(b[key] !== null);
    if (b[key] === null) return -1;
    if (!isText(column)) return direction * (a[key] - b[key]);
    return direction * cellText(a, column).localeCompare(cellText(b, column), "en");
  };
}

/**
 * @param {string} label
 * @param {Table} table
 * @param {TableOptions} options
 */
export function dataTable(label, table, { barKey, barEnd, leadKey, action }) {
  const columns = table.columns
    .filter(({ key, heading }) => heading && table.rows.some((row) => row[key] !== null))
    .sort((a, b) => Number(b.key === leadKey) - Number(a.key === leadKey));
  const longestBar = barEnd ??
    Math.max(...table.rows.map((row) => Math.abs(row[barKey ?? ""] ?? 0)));
  const hasLosses = table.rows.some((row) => row[barKey ?? ""] < 0);
  const body = element("tbody");
  const footer = element("div", "table-footer");
  const filter = element("input",
    { type: "search", placeholder: "Filter", "aria-label": `Filter: ${label}` });
  const more = button("", () => show(shown + MORE_ROWS), "Show more");
  const status = element("span", { class: "muted", role: "status" });
  let rows = table.rows;
  let shown = FIRST_ROWS;

  /** @param {Row} row @param {Column} column */
  function cell(row, column) {
    const [text, value] = [cellText(row, column), row[column.key]];
    const onClick = value !== null && action?.(row, column.key);
    const content = onClick ? button("link", onClick, text) : text;
    if (isText(column)) {
      return element("td", { class: "text", title: value }, element("div", "", content));
    }
    if (column.key !== barKey || !longestBar) return element("td", "", content);
    const share = Math.abs(value) / longestBar / (hasLosses ? 2 : 1);
    const style = column.type === "change" ? value > 0 ? "loss" : "gain" : "";
    const from = hasLosses ? 0.5 - (value < 0 ? share : 0) : 0;
    return element("td", "", content, element("span", "meter", bar(style, share, from)));
  }

  /** @param {number} most */
  function show(most) {
    shown = most;
    const wanted = filter.value.toLowerCase();
    const matching = rows.filter((row) => !wanted || columns.some((column) =>
      (isText(column) || column.type === "id") &&
      `${row[column.key] ?? ""} ${cellText(row, column)}`.toLowerCase().includes(wanted)));
    const visible = matching.slice(0, most);
    fill(body, ...visible.map((row) =>
      element("tr", "", ...columns.map((column) => cell(row, column)))));
    more.hidden = matching.length <= most;
    const cut = table.row_count > rows.length;
    status.textContent = `${count(visible.length)} of ${count(matching.length)} rows` +
      (cut ? `; the page holds the first ${count(rows.length)} of ${count(table.row_count)}` : "");
  }

  /** @type {HTMLElement[]} */
  const headings = columns.map((column, index) => element("th",
    { scope: "col", class: isText(column) ? "text" : column.key === barKey ? "metered" : "" },
    button("", () => {
      const order = headings[index].getAttribute("aria-sort");
      const rises = order ? order === "descending" : isText(column) || column.type === "id";
      for (const heading of headings) heading.removeAttribute("aria-sort");
      headings[index].setAttribute("aria-sort", rises ? "ascending" : "descending");
      rows = [...table.rows].sort(byColumn(column, rises ? 1 : -1));
      show(shown);
    }, FULL_HEADINGS[column.key] ?? column.heading)));

  filter.addEventListener("input", () => show(FIRST_ROWS));
  fill(footer, filter, status, more);
  show(FIRST_ROWS);
  return element("div", "table",
    element("div", "scroller", element("table", { "aria-label": label },
      element("thead", "", element("tr", "", ...headings)), body)),
    rows.length > FIRST_ROWS && footer);
}
