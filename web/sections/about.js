/** What the page holds, and what the profile cannot tell. */
import { copyable, element, facts, section } from "../base/dom.js";
import { dotted } from "../base/format.js";
import { holdsAll, timelineLabel } from "../timeline/stretches.js";
import { inputName } from "./verdict.js";

/**
 * @param {Run} run
 * @param {string} [title]
 */
function contents(run, title) {
  const { report, timelines } = run;
  const formats = [...new Set(report.inputs.map((input) => input.format))].join(", ");
  const isWhole = holdsAll(run);
  const held = timelines.map((own) => timelineLabel(run, own)).join("; ");
  const detail = `The timeline holds ${held}.` +
    (isWhole ? "" : " Anything else is in the summaries only, which cover the whole window.");
  return element("div", "", title && element("h3", "", title), facts([
    ["Profile", dotted(inputName(run), formats)],
    ["In full detail", timelines.length > 0 && detail],
    ["For the rest", timelines.length > 0 && !isWhole &&
      element("p", "", element("code", "", "--steps"), " and ", element("code", "", "--rank"),
        " choose others, and ", element("code", "", "export"), " writes a whole trace.")],
    ["Blind spots", report.blind_spots.length > 0 && element("div", "",
      ...report.blind_spots.flatMap(({ message, capture }) =>
        [element("p", "", message), capture && copyable(capture)]))],
  ]));
}

/** @param {PageData} data */
export function aboutSection({ runs = [], version }) {
  return section("about", "About", `Made by ProfileInsight ${version}. It needs no network.`,
    ...runs.map((run, side) => contents(run, runs.length > 1 ? ["Before", "After"][side] : "")));
}
