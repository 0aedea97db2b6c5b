/** A flame graph that zooms on a click. */
import { block, fitted, write } from "./canvas.js";
import { chart } from "./chart.js";
import { button, element, fill } from "./dom.js";
import { withoutFolders } from "./format.js";

const ROW_HEIGHT = 19;
const LEAST_SHARE = 0.001;

/** @typedef {{node: FlameNode, path: FlameNode[], from: number, share: number}} Slab */

/**
 * The boxes of the last node of a path: its ancestors at full width, then all under it.
 * @param {FlameNode[]} zoomed
 */
function slabsOf(zoomed) {
  /** @type {Slab[]} */
  const slabs = zoomed.map((node, depth) =>
    ({ node, path: zoomed.slice(0, depth + 1), from: 0, share: 1 }));
  const total = zoomed[zoomed.length - 1].size;
  for (let at = slabs.length - 1; at < slabs.length; at++) {
    let { from } = slabs[at];
    for (const node of slabs[at].node.children) {
      const share = node.size / total;
      if (share >= LEAST_SHARE) slabs.push({ node, path: [...slabs[at].path, node], from, share });
      from += share;
    }
  }
  return slabs;
}

/**
 * @param {FlameNode} root
 * @param {string} words What it shows.
 */
export function flameGraph(root, words) {
  /** @type {Slab[]} */
  let slabs = [];
  const { node, redraw } = chart("Flame graph", 0, (pen, width) => {
    const box = (/** @type {number} */ index) => ({
      x: slabs[index].from * width,
      y: (slabs[index].path.length - 1) * ROW_HEIGHT + 1,
      width: Math.max(slabs[index].share * width - 1, 0.5),
      height: ROW_HEIGHT - 1,
    });
    slabs.forEach((slab, index) => {
      const own = box(index);
      const { style } = slab.node;
      block(pen, style, own.x, own.y, own.width, own.height);
      if (own.width < 28) return;
      write(pen, style === "compute" ? "on-compute" : "ink",
        fitted(pen, withoutFolders(slab.node.name), own.width - 8),
        own.x + 4, own.y + ROW_HEIGHT / 2);
    });
    return {
      count: slabs.length,
      box,
      open: (index) => zoomTo(slabs[index].path),
      tip: (index) => ({ title: slabs[index].node.name, facts: slabs[index].node.facts() }),
    };
  });
  const caption = element("span");

  /** @param {FlameNode[]} path */
  function zoomTo(path) {
    slabs = slabsOf(path);
    node.style.height = `${slabs[slabs.length - 1].path.length * ROW_HEIGHT + 2}px`;
    fill(caption, `${words} `,
      path.length > 1 ? button("link", () => zoomTo([root]), "Show all") : "Click to zoom.");
    redraw();
  }
  zoomTo([root]);
  return { caption, node: element("div", "tall", node) };
}
