/** Each step's length, split as the budget is. */
import { block, gridLines, ticks, write } from "../base/canvas.js";
import { chart } from "../base/chart.js";
import { button, element, section, tabs } from "../base/dom.js";
import { dotted, duration, moment } from "../base/format.js";
import { dataTable } from "../base/table.js";
import { legend, partPaint, partStyle } from "../base/theme.js";

/** @typedef {import("../timeline/timeline.js").TimelineLinks} TimelineLinks */

const HEIGHT = 210;
const WIDEST_BAR = 96;
const MOST_EXPLAINED = 3;

/** @param {string} status */
function counts(status) {
  return status === "steady" || status === "slow";
}

/**
 * The height of the axis. A long warm-up may run off it, so as not to flatten the rest.
 * @param {StepTimes} times
 */
export function stepAxisTop({ duration_ns: lengths, status }) {
  const counted = lengths.filter((_, index) => counts(status[index]));
  return 1.08 * Math.min(Math.max(...lengths), 1.4 * Math.max(0, ...counted) || Infinity) || 1;
}

/**
 * @param {Overview} overview
 * @param {StepTimes} times
 * @param {number} most
 * @param {TimelineLinks["toStep"]} toStep
 */
export function stepChart(overview, times, most, toStep) {
  const total = times.step.length;
  const parts = times.parts
    .flatMap((ns, part) =>
      ns ? [{ ...overview.parts[part], ns, style: partStyle(overview, part) }] : [])
    .sort((a, b) => b.share - a.share);
  const openers = times.step.map((step) => toStep(step));
  const { node } = chart("Step times", HEIGHT, (pen, width) => {
    const plot = { x: 60, y: 10, width: width - 64, height: HEIGHT - 42 };
    const yOf = (/** @type {number} */ ns) => plot.y + plot.height * (1 - Math.min(ns / most, 1));
    const pitch = plot.width / total;
    const barWidth = pitch > 4 ? Math.min(0.76 * pitch, WIDEST_BAR) : Math.max(pitch, 1);
    const box = (/** @type {number} */ index) => {
      const y = yOf(times.duration_ns[index]);
      const x = plot.x + (index + 0.5) * pitch - barWidth / 2;
      return { x, y, width: barWidth, height: yOf(0) - y };
    };
    const axis = ticks(0, most, 5);
    gridLines(pen, plot, axis.values, yOf, (ns) => moment(ns, axis.step));
    const labelEvery = Math.ceil(40 / pitch);
    times.step.forEach((step, index) => {
      const { x } = box(index);
      let sum = 0;
      pen.globalAlpha = counts(times.status[index]) ? 1 : 0.35;
      for (const { ns, style } of parts.filter((part) => part.ns[index] > 0)) {
        pen.fillStyle = partPaint(pen, style);
        pen.fillRect(x, yOf(sum + ns[index]), barWidth, yOf(sum) - yOf(sum + ns[index]));
        sum += ns[index];
      }
      pen.globalAlpha = 1;
      const middle = x + barWidth / 2;
      if (openers[index]) block(pen, "accent", x, yOf(0) + 2, Math.max(barWidth, 3), 3);
      if (index % labelEvery === 0) write(pen, "muted", `${step}`, middle, yOf(0) + 14, "center");
      if (times.duration_ns[index] > most) {
        write(pen, "muted", pitch > 44 ? `↑ ${duration(times.duration_ns[index])}` : "↑", middle, 5,
          "center");
      }
      if (pitch > 44 && times.status[index] !== "steady") {
        write(pen, "muted", times.status[index], middle, yOf(0) + 26, "center");
      }
    });
    return {
      count: total,
      box,
      open: (index) => openers[index]?.(),
      tip: (index) => ({
        title: dotted(`Step ${times.step[index]}`, duration(times.duration_ns[index]),
          times.class[index] !== "step" && times.class[index], times.status[index]),
        facts: parts.map(({ words, ns }) =>
          [words, ns[index] > times.duration_ns[index] / 200 && duration(ns[index])]),
      }),
    };
  });
  const telling = parts.filter(({ ns }) => ns.some((own, at) => own > times.duration_ns[at] / 100));
  /** @type {[string, string][]} */
  const entries = telling.map(({ style, words }) => [style, words]);
  if (openers.some(Boolean)) entries.push(["opens", "click for its timeline"]);
  return element("div", "", node, legend(entries));
}

/**
 * The steps' table with either their budgets or their critical paths.
 * @param {Table} table
 * @param {boolean} ofPath
 */
function stepColumns(table, ofPath) {
  const shared = ["rank", "device", "step", "class", "status", "duration_ns"];
  const columns = table.columns.filter(({ key }) =>
    shared.includes(key) || key.startsWith("critical_") === ofPath);
  return { ...table, columns };
}

/**
 * @param {Overview} overview
 * @param {SlowStep} slow
 * @param {TimelineLinks} links
 */
function explained(overview, { rank, step, excess_ns: excess, cause, where }, links) {
  const name = `Step ${step}${overview.rank_count > 1 ? ` on rank ${rank}` : ""}`;
  const show = links.toStep(step, rank);
  const words = overview.parts.find((part) => part.name === cause)?.words ?? cause;
  const source = where?.source &&
    `${[where.source.file, where.source.line].filter(Boolean).join(":")} ${where.source.function}`;
  const place = source ?? where?.range ?? where?.operator;
  return element("li", "", show ? button("link", show, name) : name,
    ` took ${duration(excess)} longer, ${words}`,
    place && " in ", place && element("code", "", place));
}

/**
 * @param {Run} run
 * @param {TimelineLinks} links
 */
export function stepsSection({ report, overview, step_times: times, tables: { steps } }, links) {
  if (!report.steps || !times || times.step.length < 2) return null;
  /** @type {[string, () => Node][]} */
  const views = [["Chart", () => stepChart(overview, times, stepAxisTop(times), links.toStep)]];
  const hasPath = steps?.rows.some((row) => typeof row.critical_host_ns === "number");
  for (const name of steps ? hasPath ? ["Table", "Critical path"] : ["Table"] : []) {
    const table = stepColumns(/** @type {Table} */ (steps), name !== "Table");
    views.push([name, () => dataTable("Steps", table, {
      barKey: "duration_ns",
      action: (row, key) => key === "step" ? links.toStep(row.step, row.rank) : null,
    })]);
  }
  const origin = `${report.steps.inferred ? "Inferred from" : "Marked by"} ${report.steps.source}`;
  return section("steps", "Steps", dotted(origin, times.of), tabs(views),
    element("ul", "", ...report.steps.slow.slice(0, MOST_EXPLAINED)
      .map((slow) => explained(overview, slow, links))));
}
