/** GPU time under the code that launched it; or without a GPU, the time of the threads. */
import { section } from "../base/dom.js";
import { flameGraph } from "../base/flame-graph.js";
import { duration, percent } from "../base/format.js";
import { legend } from "../base/theme.js";

/**
 * @param {Flame} flame
 * @returns {FlameNode}
 */
function treeOf({ name, parent, ns, user, is_host }) {
  const total = ns.reduce((sum, own, index) => parent[index] < 0 ? sum + own : sum, 0);
  const parents = new Set(parent);
  /** @type {(text: string, size: number, style: string) => FlameNode} */
  const nodeOf = (text, size, style) => ({
    name: text,
    size,
    style,
    children: [],
    facts: () =>
      [[is_host ? "Time" : "GPU time", duration(size)], ["Share", percent(size / total)]],
  });
  const nodes = name.map((text, index) => nodeOf(text, ns[index],
    user[index] ? "frame" : is_host || parents.has(index) ? "operator" : "compute"));
  const root = nodeOf(is_host ? "All threads" : "All GPU time", total, "step");
  nodes.forEach((node, index) => (nodes[parent[index]] ?? root).children.push(node));
  for (const node of [root, ...nodes]) node.children.sort((a, b) => b.size - a.size);
  return root;
}

/** @param {Run} run */
export function flameSection({ flame, overview }) {
  if (!flame?.parent.some((parent) => parent >= 0)) return null;
  const time = flame.is_host ? "thread time" : "GPU time";
  const whose = overview.rank_count > 1 ? `Rank ${flame.rank}'s ${time}`
    : time[0].toUpperCase() + time.slice(1);
  const { caption, node } = flameGraph(treeOf(flame),
    flame.is_host ? `${whose}, running or blocked.` : `${whose} under the code that launched it.`);
  /** @type {[string, string][]} */
  const entries = flame.is_host ? [["frame", "your code"], ["operator", "libraries and regions"]]
    : [["frame", "your code"], ["operator", "framework"], ["compute", "kernel"]];
  return section("flame", "Flame graph", caption, node,
    legend(entries.slice(flame.user.includes(1) ? 0 : 1)));
}
