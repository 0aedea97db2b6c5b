/** The verdict, what it is about, and the budget. */
import { bar, element } from "../base/dom.js";
import { count, counted, dotted, duration, percent } from "../base/format.js";
import { partStyle, swatch } from "../base/theme.js";

/** Smaller parts get no row of their own. */
const LEAST_SHARE = 0.005;

/** @type {Record<string, string>} */
const boundWords = {
  input: "Input-bound",
  host: "Host-bound",
  transfer: "Transfer-bound",
  communication: "Communication-bound",
  device: "GPU-bound",
};

/** @param {Run} run */
export function boundBadge({ report }) {
  const words = boundWords[report.verdict.bound];
  const style = report.verdict.bound === "device" ? "badge" : "badge warn";
  return words && element("span", style, words);
}

/** @param {string} sentence */
export function headline(sentence) {
  return element("h1", sentence.length > 90 ? "long" : "", sentence);
}

/** @param {Run} run */
export function inputName({ report, overview }) {
  const others = overview.input_count - 1;
  const name = report.inputs[0]?.path.split("/").slice(-2).join("/") ?? "";
  return others > 0 ? `${name} and ${count(others)} more` : name;
}

/** @param {StepClass} steps */
function describeClass(steps) {
  const noun = counted(steps.count, steps.class === "step" ? "step" : `${steps.class} step`);
  if (steps.count === 1) return `${noun} of ${duration(steps.median_ns)}`;
  return `${noun}: median ${duration(steps.median_ns)}, mean ${duration(steps.mean_ns)}, ` +
    `worst ${duration(steps.worst_ns)}`;
}

/** @param {Run} run */
export function subject({ report, overview, telemetry }) {
  const name = overview.device_name ?? telemetry[0]?.name ?? "GPU";
  const devices = overview.device_count > 1 ? `${count(overview.device_count)} × ` : "";
  const host = overview.rank_count > 1 ? `${count(overview.rank_count)} ranks, host only` : "Host";
  return dotted(overview.is_host ? host : devices + name,
    ...report.steps?.classes.map(describeClass) ??
      [hasBudget(overview) && `${duration(overview.period_ns)}, with no repeating steps`]);
}

/** @param {Overview} overview */
export function hasBudget(overview) {
  return !overview.lacks_timeline && overview.parts.some((part) => part.share > 0);
}

/**
 * The parts that have any time, largest first.
 * @param {Overview} overview
 */
function partsOf(overview) {
  return overview.parts
    .map((part, index) => ({ ...part, style: partStyle(overview, index) }))
    .filter((part) => part.share > 0)
    .sort((a, b) => b.share - a.share);
}

/**
 * @param {Overview} overview
 * @param {number} [scale] The share of the width to fill.
 */
export function budget(overview, scale = 1) {
  const parts = partsOf(overview);
  const rows = parts.filter((part) => part.share >= LEAST_SHARE);
  const rest = parts.slice(rows.length).reduce((sum, part) => sum + part.share, 0);
  if (rest >= LEAST_SHARE) rows.push({ name: "", words: "all else", share: rest, style: "rest" });
  let from = 0;
  const stack = element("div", { class: "stack", "aria-hidden": "true" }, ...rows.map((part) => {
    from += part.share;
    return bar(`part ${part.style}`, scale * part.share, scale * (from - part.share));
  }));
  return element("div", "budget", stack, element("table", { "aria-label": "Budget" },
    ...rows.map((part) => element("tr", { "data-part": part.name },
      element("th", { scope: "row" }, swatch(part.style), part.words),
      element("td", "", duration(Math.round(part.share * overview.period_ns))),
      element("td", "", percent(part.share))))));
}

/**
 * What the GPU runs, by kernel class.
 * @param {Overview} overview
 */
export function workMix({ classes }) {
  const largest = classes.filter((own) => own.share >= 0.03).sort((a, b) => b.share - a.share);
  const shares = largest.map((own) => `${own.words} ${percent(own.share)}`);
  return shares.length > 0 && element("p", "muted aside", `The GPU's work: ${shares.join(", ")}.`);
}

/** @param {Run} run */
export function warnings({ report, notes }) {
  return warningList([...report.warnings.map((warning) => warning.message), ...notes]);
}

/** @param {string[]} messages */
export function warningList(messages) {
  return messages.length > 0 && element("ul", { class: "warnings", "aria-label": "Warnings" },
    ...messages.map((message) => element("li", "", message)));
}
