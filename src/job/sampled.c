/* A job of which there are only samples. Its busiest threads may not stand for it. */
#include "analysis/intervals.h"
#include "analysis/places.h"
#include "job/job.h"

/* Of the job's length, for which its processes or their busiest threads must exist to tell of it.
 */
#define LEAST_PRESENCE 0.75
/* In cores. A job that computes less is told by its waits. */
#define LEAST_LOAD 0.33

/* For which any process was sampled. */
static int64_t length_of(struct pi_report *report)
{
    pi_intervals lives = {0};
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        report->is_out_of_memory |=
            !PI_PUSH(&lives, (struct pi_interval){summary->start, summary->end});
    }
    pi_unite_intervals(&lives);
    int64_t length = 0;
    for (size_t i = 0; i < lives.count; i++)
        pi_accumulate(&length, lives.items[i].end - lives.items[i].start);
    free(lives.items);
    return length;
}

static bool do_processes_take_turns(const struct pi_report *report, int64_t length_ns)
{
    double lived = 0;
    for (size_t i = 0; i < report->summaries.count; i++)
        lived += (double)(report->summaries.items[i].end - report->summaries.items[i].start);
    return !report->summaries.items[0].origin.has_rank &&
           lived < LEAST_PRESENCE * (double)report->overview.rank_count * (double)length_ns;
}

/* They do most of the computing, or compute most of the time beside others. */
static bool do_busiest_threads_lead(const struct pi_report *report)
{
    int64_t busiest_ns = 0;
    for (size_t i = 0; i < report->summaries.count; i++)
        pi_accumulate(&busiest_ns, report->summaries.items[i].origin.busiest_cpu_ns);
    int64_t absent_ns = 0;
    for (size_t i = 0; i < report->host.sites.count; i++)
        absent_ns += pi_place_is_known(&report->host.sites.items[i].place)
                         ? 0
                         : report->host.sites.items[i].ns;
    int64_t window_ns = report->host.budget.window_ns;
    return pi_share(absent_ns, window_ns) <= 1 - LEAST_PRESENCE &&
           busiest_ns >= pi_min(report->cpu.ns, window_ns) / 2;
}

void pi_weigh_samples(struct pi_report *report)
{
    struct pi_job_cpu *cpu = &report->cpu;
    if (!report->has_host || !report->summaries.items[0].origin.is_only_sampled)
        return;
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        pi_accumulate(&cpu->ns, summary->origin.sampled_cpu_ns);
        pi_add_sites(report, &cpu->sites, summary->cpu_sites, summary->cpu_site_count);
    }
    if (cpu->sites.count == 0)
        return;
    qsort(cpu->sites.items, cpu->sites.count, sizeof *cpu->sites.items, pi_compare_sites);
    int64_t length_ns = length_of(report);
    bool take_turns = do_processes_take_turns(report, length_ns);
    bool mostly_waits = pi_share(cpu->ns, length_ns) < LEAST_LOAD && report->host.sites.count > 0 &&
                        pi_place_is_known(&report->host.sites.items[0].place);
    cpu->leads = !mostly_waits && (take_turns || !do_busiest_threads_lead(report));
    if (take_turns)
        report->overview.period_ns = length_ns;
}
