// What the program writes into the page. Times are nanoseconds, and null is "not known".

interface PageData {
  version: string;
  /** A page has these two, or one of the last two. */
  runs?: Run[];
  diff?: Diff | null;
  trees?: Trees;
  tree_diff?: TreeDiff;
}

interface Run {
  report: JobReport;
  overview: Overview;
  /** One for each of the report's findings. */
  findings: Evidence[];
  tables: Record<string, Table | null>;
  roofs: { gpu: string | null; gb_per_s: number | null; tflops: Roof[] } | null;
  flame: Flame | null;
  step_times: StepTimes | null;
  heat: Heat | null;
  memory: MemoryUse[];
  telemetry: DeviceLog[];
  timelines: Timeline[];
  notes: string[];
}

/** The fields of `analyze --json` that the page shows. */
interface JobReport {
  inputs: { path: string; format: string }[];
  warnings: { id: string; message: string }[];
  verdict: { bound: string; summary: string };
  steps: Steps | null;
  findings: Finding[];
  plan: Plan | null;
  blind_spots: { id: string; message: string; capture: string | null }[];
}

interface StepClass {
  class: string;
  count: number;
  median_ns: number;
  mean_ns: number;
  worst_ns: number;
}

interface Steps extends StepClass {
  source: string;
  inferred: boolean;
  classes: StepClass[];
  slow: SlowStep[];
}

interface SlowStep {
  rank: number;
  step: number;
  excess_ns: number;
  cause: string;
  where: {
    source: { file: string; line: number; function: string } | null;
    range: string | null;
    operator: string | null;
  } | null;
}

interface Saving {
  low: number;
  expected: number;
  high: number;
}

interface Finding {
  id: string;
  title: string;
  rank: number | null;
  confidence: string;
  saving: Saving | null;
  saving_after_first: number | null;
  evidence: string[];
  fix: string;
  caveat: string | null;
}

interface Plan {
  step_ns: number;
  withheld: string | null;
  first: string | null;
  together: Saving | null;
  limit: string | null;
  later: { id: string; subject: string; saving_after_plan: number }[];
  fine: { id: string; subject: string }[];
}

/** A part of the budget: twelve causes of idle time, then compute, communication and copies. */
interface Part {
  name: string;
  words: string;
  share: number;
}

interface Overview {
  device_name: string | null;
  device_count: number;
  rank_count: number;
  input_count: number;
  is_host: boolean;
  is_healthy: boolean;
  /** There are only counters or telemetry. */
  lacks_timeline: boolean;
  period_ns: number;
  start_up_ns: number;
  flop_share: number | null;
  parts: Part[];
  classes: Part[];
}

interface Evidence {
  place: string | null;
  focus: { timeline: number; start: number; end: number; cause: number | null } | null;
  /** The activities and spans that the fix changes, in the timeline of the focus. */
  activities: number[] | null;
  calls: number[] | null;
}

type Row = Record<string, any>;

interface Column {
  key: string;
  heading: string | null;
  type: string;
  /** In place of its type's. */
  format?: (value: number) => string;
}

interface Table {
  columns: Column[];
  rows: Row[];
  /** Before the rows were cut. */
  row_count: number;
}

interface Roof {
  type: string;
  peak: number;
}

/** Parents come first. */
interface Flame {
  rank: number;
  is_host: boolean;
  name: string[];
  parent: number[];
  ns: number[];
  user: number[];
}

interface StepTimes {
  of: string | null;
  step: number[];
  status: string[];
  class: string[];
  duration_ns: number[];
  parts: (number[] | null)[];
}

interface Heat {
  ranks: number[];
  steps: number[];
  steps_per_column: number;
  /** By rank and then step: thousandths over the peers' usual step. */
  excess: (number | null)[];
}

interface MemoryUse {
  rank: number;
  device: number | null;
  peak_bytes: number;
  reserved_bytes: number | null;
  capacity_bytes: number | null;
  relative: boolean;
  time: number[];
  allocated: number[];
  reserved: number[] | null;
  steps: { step: number; start: number }[];
}

interface DeviceLog {
  path: string;
  throttle: string | null;
  id: number;
  name: string | null;
  time: number[] | null;
  readings: Record<string, (number | null)[] | null>;
}

interface Intervals {
  start: number[];
  duration: number[];
}

/** One stretch of one rank. Times count from its start; texts are indices of `names`, or -1. */
interface Timeline {
  rank: number;
  host: string | null;
  why: string;
  duration: number;
  /** Its start on the job's clock. */
  offset: number;
  steps: { step: number; start: number; end: number; status: string }[];
  /** The step is too large to hold whole. */
  partial: boolean;
  omitted: number;
  names: string[];
  short_names: (string | null)[];
  threads: { label: string; is_main: boolean }[];
  spans: Intervals & Record<"thread" | "depth" | "name" | "kind" | "shape" | "user", number[]>;
  streams: { device: number; id: number }[];
  activities: Intervals &
    Record<"stream" | "name" | "part" | "launch" | "operator" | "source" | "size", number[]>;
  gaps: Intervals & Record<"device" | "cause" | "place", number[]>;
  /** `host` holds a start and an end in turn. */
  critical: { activities: number[]; host: number[] } | null;
  replays: Replay[];
}

/** The activities again, with one finding fixed, or all (-1). A negative length leaves one out. */
interface Replay {
  finding: number;
  duration: number;
  start: number[];
  length: number[];
}

interface Shift {
  name: string;
  before_ns: number;
  after_ns: number;
  change_ns: number;
}

interface Diff extends Record<"parts" | "classes" | "operators" | "kernels", Shift[]> {
  summary: string;
  findings_gone: string[];
  findings_new: string[];
  short_kernels: string[];
  /** Of each split, before it was cut. */
  row_counts?: Record<string, number>;
}

interface FlameNode {
  name: string;
  size: number;
  style: string;
  children: FlameNode[];
  facts: () => [string, string][];
}

/** As `tree --json` and `diff --json` give them: each row is followed by those under it. */
interface TreeRow extends Row {
  name: string;
  kind: string;
  depth: number;
  parent: number | null;
}

interface CallTree {
  component: string;
  description: string | null;
  unit: string;
  adds_up: boolean;
  total: number | null;
  rows: TreeRow[];
  left_out: number;
}

interface TreeView extends CallTree {
  headline: string;
  subject: string;
  flat: CallTree;
}

interface TreeOrigin {
  inputs: { path: string }[];
  /** Where `inputs` is cut. */
  input_count?: number;
  warnings: { message: string }[];
}

interface Trees {
  origin: TreeOrigin & { component_count: number };
  views: TreeView[];
}

interface TreeDiff extends Omit<TreeView, "flat" | "total"> {
  before: TreeOrigin;
  after: TreeOrigin;
}
