/** The page of a call tree, and that of two compared. */
import { element, fill, menu, section } from "../base/dom.js";
import { flameGraph } from "../base/flame-graph.js";
import { bytes, count, dotted, duration, formats, percent, rate } from "../base/format.js";
import { dataTable } from "../base/table.js";
import { regionName, treeTable } from "../base/tree-table.js";
import { headline, warningList } from "./verdict.js";

/** @type {Record<string, string>} */
const CHANGE_STYLES = { more: "heat-2", new: "heat-2", less: "compute" };

/**
 * @param {string} unit
 * @returns {(value: number) => string}
 */
function formatOf(unit) {
  if (unit === "ns") return duration;
  if (unit === "bytes") return bytes;
  return (value) => `${rate(value)}${unit && unit !== "%" ? " " : ""}${unit}`;
}

/** @param {CallTree} tree */
function columnsOf({ unit }) {
  const amount = formatOf(unit);
  return [
    { key: "total", heading: "total", format: amount },
    { key: "share", heading: "share", format: percent },
    { key: "self", heading: "self", format: amount },
    { key: "count", heading: "calls", format: count },
    { key: "mean", heading: "mean", format: amount },
    { key: "deviation", heading: "deviation", format: amount },
    { key: "min", heading: "min", format: amount },
    { key: "max", heading: "max", format: amount },
    { key: "rank_min", heading: "rank min", format: amount },
    { key: "rank_max", heading: "rank max", format: amount },
    { key: "max_rank", heading: "on rank", format: String },
  ];
}

/**
 * A box is at least as wide as those in it, which other threads can make the larger.
 * @param {Omit<CallTree, "total">} tree
 * @param {import("../base/tree-table.js").TreeColumn[]} columns
 * @param {string} sizeKey
 * @param {(row: TreeRow, isLeaf: boolean) => string} styleOf
 * @param {string} words
 */
function treeFlameSection(tree, columns, sizeKey, styleOf, words) {
  const { rows } = tree;
  /** @type {(name: string, row: Row) => FlameNode} */
  const nodeOf = (name, row) => ({
    name,
    size: 0,
    style: "step",
    children: [],
    facts: () => columns.flatMap(({ key, heading, format }) =>
      (row[key] ?? null) === null ? [] : [[heading, format(row[key])]]),
  });
  const nodes = rows.map((row) => nodeOf(row.name, row));
  const root = nodeOf(`All ${tree.component}`, {});
  for (let index = rows.length - 1; index >= 0; index--) {
    const [row, node] = [rows[index], nodes[index]];
    const above = row.parent === null ? root : nodes[row.parent];
    node.size = Math.max(node.size, row[sizeKey] ?? 0);
    node.style = styleOf(row, node.children.length === 0);
    if (row.kind !== "nested") continue;
    above.children.unshift(node);
    above.size += node.size;
  }
  const hasParts = tree.adds_up && root.size > 0 && rows.some((row) => row.depth > 0) &&
    !rows.some((row) => row[sizeKey] < 0);
  const flame = hasParts ? flameGraph(root, words) : null;
  return section("flame", "Flame graph",
    flame?.caption ?? "Only amounts that nest and add up have one.", flame?.node);
}

/** @param {CallTree} tree */
function flatTable(tree) {
  const table = {
    columns: [
      { key: "name", heading: "region", type: "text" },
      ...columnsOf(tree).map((column) => ({ ...column, type: "amount" })),
    ],
    rows: tree.rows.map((row) => ({ ...row, name: regionName(row) })),
    row_count: tree.rows.length + tree.left_out,
  };
  return dataTable("By name", table, { barKey: tree.adds_up ? "self" : "mean" });
}

/** @param {TreeOrigin} origin */
function originName({ inputs, input_count: all = inputs.length }) {
  const name = inputs[0].path.split("/").slice(-2).join("/");
  return all > 1 ? `${name} and ${count(all - 1)} more` : name;
}

/** @param {TreeView} view */
function viewParts(view) {
  return [
    treeFlameSection(view, columnsOf(view), "total",
      (row, isLeaf) => isLeaf ? "compute" : "operator", "A box holds the regions under it."),
    section("tree", "Call tree", view.description,
      treeTable("Call tree", view, columnsOf(view), view.adds_up ? "total" : "mean")),
    section("names", "By name", "Wherever it is called", flatTable(view.flat)),
  ];
}

/** @param {Trees} trees */
export function treeSections({ origin, views }) {
  const words = element("div");
  const parts = viewParts(views[0]);
  /** @param {TreeView} view */
  const describe = (view) =>
    fill(words, headline(view.headline), element("p", "subject", view.subject));
  const names = views.map((view) => view.component);
  const choice = views.length > 1 && menu("Component", names, (at) => {
    describe(views[at]);
    viewParts(views[at]).forEach((part, index) => fill(parts[index], ...part.childNodes));
  });
  describe(views[0]);
  const missing = origin.component_count - views.length;
  return [
    element("section", { id: "verdict", "aria-label": "Summary" },
      element("p", "eyebrow", element("span", "badge", "Call tree"), choice,
        element("span", "muted", dotted(originName(origin),
          missing > 0 && `${count(missing)} more components are left out`))),
      words, warningList(origin.warnings.map((warning) => warning.message))),
    ...parts,
  ];
}

/** @param {TreeDiff} diff */
export function treeDiffSections(diff) {
  const amount = formatOf(diff.unit);
  const signed = (/** @type {number} */ value) => `${value > 0 ? "+" : ""}${amount(value)}`;
  const calls = (/** @type {number} */ value) => count(Number(value.toFixed(1)));
  const columns = [
    { key: "before", heading: "before", format: amount },
    { key: "after", heading: "after", format: amount },
    { key: "difference", heading: "change", format: signed },
    { key: "change", heading: "%", format: formats.growth },
    { key: "noise", heading: "noise", format: (/** @type {number} */ own) => `±${amount(own)}` },
    { key: "status", heading: "is", format: String },
    { key: "self_difference", heading: "change in self", format: signed },
    { key: "before_count", heading: "calls before", format: calls },
    { key: "after_count", heading: "calls after", format: calls },
  ];
  const warnings = Object.entries({ Before: diff.before, After: diff.after })
    .flatMap(([side, origin]) => origin.warnings.map(({ message }) => `${side}: ${message}`));
  return [
    element("section", { id: "verdict", "aria-label": "Summary" },
      element("p", "eyebrow", element("span", "badge", "Two call trees"),
        element("span", "muted", `${originName(diff.before)} → ${originName(diff.after)}`)),
      headline(diff.headline), element("p", "subject", diff.subject), warningList(warnings)),
    treeFlameSection(diff, columns, "after", (row) => CHANGE_STYLES[row.status] ?? "step",
      "The second run: orange is more or new, and blue is less."),
    section("tree", "Changes", "The largest first; grey is within the noise",
      treeTable("Changes", diff, columns, "difference")),
  ];
}
