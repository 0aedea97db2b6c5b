/** Builds the page from its data. A section that the profile has no data for is null. */
import { element } from "./base/dom.js";
import { followSystemTheme } from "./base/theme.js";
import { aboutSection } from "./sections/about.js";
import { treeDiffSections, treeSections } from "./sections/call-tree.js";
import { changesSection, comparisonSection, pairedStepsSection } from "./sections/diff.js";
import { flameSection } from "./sections/flame.js";
import { header } from "./sections/header.js";
import { kernelsSection } from "./sections/kernels.js";
import { memorySection } from "./sections/memory.js";
import { ranksSection } from "./sections/ranks.js";
import { rooflineSection } from "./sections/roofline.js";
import { stepsSection } from "./sections/steps.js";
import { summarySection } from "./sections/summary.js";
import { telemetrySection } from "./sections/telemetry.js";
import { pairedStretches, stretchesOf } from "./timeline/stretches.js";
import { timelineSection } from "./timeline/timeline.js";

/** @param {Run} run */
function reportSections(run) {
  const { node, links } = timelineSection(stretchesOf(run), [...run.findings.keys()]);
  return [
    summarySection(run, links),
    node,
    ranksSection(run, links),
    stepsSection(run, links),
    kernelsSection(run, links),
    flameSection(run),
    rooflineSection(run),
    memorySection(run),
    telemetrySection(run),
  ];
}

/**
 * @param {Run[]} runs
 * @param {Diff} diff
 */
function diffSections(runs, diff) {
  return [
    comparisonSection(runs, diff),
    changesSection(runs, diff),
    timelineSection(pairedStretches(runs), []).node,
    pairedStepsSection(runs),
  ];
}

/** @param {PageData} data */
function sectionsOf({ runs = [], diff, trees, tree_diff: treeDiff }) {
  if (trees) return treeSections(trees);
  if (treeDiff) return treeDiffSections(treeDiff);
  return diff ? diffSections(runs, diff) : reportSections(runs[0]);
}

followSystemTheme();
/** @type {PageData} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const sections = [...sectionsOf(data), aboutSection(data)].flatMap((section) => section ?? []);
document.body.prepend(header(sections), element("main", "", ...sections));
