/* What the profile cannot tell, and how its profiler would show it. */
#include "job/job.h"
#include "readers/formats.h"
#include "rules/case.h"

static void add_spot(struct pi_report *report, bool applies, struct pi_blind_spot spot)
{
    if (applies && spot.argument)
        report->is_out_of_memory |= !PI_PUSH(&report->blind_spots, spot);
}

/* Whether the longest counted kernel has what the rules for memory and branches need. */
static bool has_full_counters(const struct pi_report *report)
{
    const double *values =
        report->matches.count > 0 ? report->matches.items[0].kernel.values : NULL;
    return !values || !isnan(values[PI_COUNTER_ACTIVE_LANES]) ||
           !isnan(values[PI_COUNTER_GLOBAL_EXCESS]);
}

/* A profiler that serves several frameworks is told of ranges in the job's own language. */
static struct pi_profiler profiler_for(const struct pi_summary *summary)
{
    struct pi_profiler profiler = *pi_profiler_of(summary->format);
    unsigned stack = summary->diagnosis.stack;
    if (profiler.framework == PI_FRAMEWORK_XLA && stack & PI_USES_TENSORFLOW) {
        profiler.steps = "with tf.profiler.experimental.Trace(\"step\", step_num=i, _r=1): ...";
    } else if (profiler.ranges && stack & PI_USES_PYTORCH) {
        /* On ROCm these are ROCTx ranges. */
        profiler.ranges = "with torch.cuda.nvtx.range(\"forward\"): ...  # around each phase";
        profiler.steps = "with torch.cuda.nvtx.range(\"step\"): ...  # around each step";
    } else if (profiler.ranges && !profiler.is_rocm && stack & (PI_USES_JAX | PI_USES_TENSORFLOW)) {
        profiler.ranges = "with nvtx.annotate(\"forward\"): ...  # around each phase";
        profiler.steps = "with nvtx.annotate(\"step\"): ...  # around each step";
    }
    return profiler;
}

void pi_add_blind_spots(struct pi_report *report)
{
    const struct pi_profiler profiler = profiler_for(&report->summaries.items[0]);
    struct pi_coverage all = {0};
    bool is_damaged = false;
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        all.activities += summary->coverage.activities;
        all.launches += summary->coverage.launches;
        all.operators += summary->coverage.operators;
        all.ranges += summary->coverage.ranges;
        all.calls += summary->coverage.calls;
        all.has_stacks |= summary->coverage.has_stacks;
        all.has_shapes |= summary->coverage.has_shapes;
        all.has_whole_graphs |= summary->coverage.has_whole_graphs;
        is_damaged |= summary->damage.is_truncated || summary->damage.unsupported_events > 0;
    }
    bool works = all.activities > 0;
    bool has_few_steps = !report->steps.source || report->summaries.items[0].step_count < 2;
    const char *call = profiler.call;
    add_spot(report, report->lacks_timeline,
             (struct pi_blind_spot){"no-timeline", "what the job as a whole waits for",
                                    "profileinsight TIMELINE THIS_FILE  # a trace of the same job",
                                    NULL});
    add_spot(report, report->lacks_timeline && !has_full_counters(report),
             (struct pi_blind_spot){"few-counters", "how the kernels access memory",
                                    report->sides.origin.is_rocm
                                        ? "rocprof-compute profile -n run -- CMD"
                                        : "ncu --set full ...",
                                    NULL});
    /* More activities will not mend a file that is cut, or whose GPU tracing failed. `record` has
     * asked for all. */
    add_spot(report,
             !works && all.launches == 0 && !is_damaged &&
                 !report->summaries.items[0].origin.is_recorded,
             (struct pi_blind_spot){"no-device-activity", "what a GPU does", profiler.device_work,
                                    call});
    add_spot(report, works && (call ? all.operators : all.calls) == 0,
             (struct pi_blind_spot){"no-host-activity",
                                    call ? "which operators run" : "why the GPU idles",
                                    profiler.host_work, call});
    add_spot(report, all.has_whole_graphs,
             (struct pi_blind_spot){"no-graph-nodes", "which kernels its graphs run",
                                    profiler.graph_nodes, call});
    add_spot(report, !all.has_stacks,
             (struct pi_blind_spot){"no-stacks", "source lines", profiler.stacks, call});
    add_spot(report, works && !all.has_shapes,
             (struct pi_blind_spot){"no-shapes", "tensor shapes", profiler.shapes, call});
    add_spot(report, works && all.calls > 0 && all.ranges + all.operators == 0 && !has_few_steps,
             (struct pi_blind_spot){"no-ranges", "places in the code", profiler.ranges, call});
    add_spot(report, has_few_steps && (call || works),
             (struct pi_blind_spot){"few-steps", "how steps vary", profiler.steps, call});
}
