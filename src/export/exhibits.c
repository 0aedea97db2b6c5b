/* Chooses the ranks and the steps that the page shows in full, and reads them. */
#include "export/exhibition.h"
#include "job/job.h"

#define MOST_WISHES 8
#define MOST_MEMORY_SERIES 8
#define MEMORY_POINTS 1500

struct wishes {
    struct pi_wish list[MOST_WISHES];
    size_t count;
};

static bool has_window(const struct pi_summary *summary)
{
    return summary->track_count > 0 &&
           (summary->step_count == 0 || pi_first_counted_step(summary) < summary->step_count);
}

static void wish_for(struct wishes *wishes, const struct pi_summary *summary, size_t step,
                     const char *why)
{
    for (size_t i = 0; i < wishes->count; i++)
        if (wishes->list[i].summary == summary && wishes->list[i].step == step)
            return;
    if (wishes->count < MOST_WISHES && step != SIZE_MAX && has_window(summary))
        wishes->list[wishes->count++] = (struct pi_wish){summary, step, why};
}

/* The counted step of the class whose length is nearest; 0 without steps, or else SIZE_MAX. */
static size_t step_nearest(const struct pi_summary *summary, enum pi_step_class kind, int64_t ns)
{
    size_t best = summary->step_count == 0 ? 0 : SIZE_MAX;
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < summary->step_count; i++) {
        const struct pi_step *step = &summary->steps[i];
        int64_t distance = llabs(step->end - step->start - ns);
        if (step->kind == kind && pi_step_counts(step) && distance < least) {
            best = i;
            least = distance;
        }
    }
    return best;
}

static size_t typical_step(const struct pi_report *report, const struct pi_summary *summary)
{
    enum pi_step_class kind = report->steps.main_class;
    size_t step = step_nearest(summary, kind, report->steps.classes[kind].median_ns);
    return step == SIZE_MAX ? pi_first_counted_step(summary) : step;
}

/* The counted step of `summary` that shares most time with that of another rank; or SIZE_MAX. */
static size_t step_beside(const struct pi_report *report, const struct pi_summary *summary,
                          struct pi_wish other)
{
    if (summary->step_count == 0 || other.summary->step_count == 0)
        return typical_step(report, summary);
    const struct pi_step *wanted = &other.summary->steps[other.step];
    int64_t shift = pi_clock_shift(report, other.summary) - pi_clock_shift(report, summary);
    size_t best = typical_step(report, summary);
    int64_t most = 0;
    for (size_t i = 0; i < summary->step_count; i++) {
        const struct pi_step *step = &summary->steps[i];
        int64_t shared =
            pi_min(step->end, wanted->end + shift) - pi_max(step->start, wanted->start + shift);
        best = pi_step_counts(step) && shared > most ? i : best;
        most = pi_step_counts(step) ? pi_max(most, shared) : most;
    }
    return best;
}

static const struct pi_member *member_of(const struct pi_report *report, int64_t rank)
{
    for (size_t i = 0; i < report->cluster.member_count; i++)
        if (report->cluster.members[i].summary->origin.rank == rank)
            return &report->cluster.members[i];
    return NULL;
}

/* The rank that the first finding blames, in the step in which it is slowest, or else the rank that
 * sets the pace. */
static void wish_for_opening(const struct pi_report *report, struct wishes *wishes)
{
    const struct pi_job_finding *first =
        report->plan.findings.count > 0 ? report->plan.findings.items : NULL;
    const struct pi_member *blamed = first ? member_of(report, first->rank) : NULL;
    if (blamed && blamed->own && blamed->is_straggler) {
        size_t slowest = 0;
        for (size_t i = 0; i < blamed->step_count; i++)
            slowest = blamed->own[i] > blamed->own[slowest] ? i : slowest;
        wish_for(wishes, blamed->summary, blamed->first_step + slowest, "late-rank");
    } else if (blamed) {
        wish_for(wishes, blamed->summary, typical_step(report, blamed->summary), "typical");
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < report->summaries.count && wishes->count == 0; i++) {
            const struct pi_summary *summary = &report->summaries.items[i];
            if (pass == 1 || &summary->diagnosis == report->plan.diagnosis)
                wish_for(wishes, summary, typical_step(report, summary),
                         summary->step_count > 0 ? "typical" : "whole");
        }
    }
}

static void wish_for_peer(const struct pi_report *report, struct wishes *wishes)
{
    const struct pi_cluster *cluster = &report->cluster;
    const struct pi_member *own = member_of(report, wishes->list[0].summary->origin.rank);
    if (!own || cluster->member_count < 2)
        return;
    const struct pi_member *peer = own->typical && own->typical != own ? own->typical
                                   : own == cluster->members           ? own + 1
                                                                       : cluster->members;
    wish_for(wishes, peer->summary, step_beside(report, peer->summary, wishes->list[0]), "peer");
}

static void wish_for_worst(const struct pi_report *report, struct wishes *wishes)
{
    const struct pi_summary *summary = wishes->list[0].summary;
    enum pi_step_class kind = report->steps.main_class;
    size_t step = step_nearest(summary, kind, report->steps.classes[kind].worst_ns);
    const struct pi_step *slowest =
        report->steps.slow.count > 0 ? report->steps.slow.items[0].step : NULL;
    for (size_t i = 0; slowest && i < report->summaries.count; i++) {
        const struct pi_summary *own = &report->summaries.items[i];
        for (size_t k = 0; k < own->step_count; k++) {
            summary = &own->steps[k] == slowest ? own : summary;
            step = &own->steps[k] == slowest ? k : step;
        }
    }
    wish_for(wishes, summary, step, "worst");
}

static void make_wishes(const struct pi_report *report, struct wishes *wishes)
{
    if (!report->lacks_timeline)
        wish_for_opening(report, wishes);
    if (wishes->count == 0)
        return;
    const struct pi_summary *main = wishes->list[0].summary;
    wish_for_peer(report, wishes);
    wish_for_worst(report, wishes);
    for (size_t i = 0; i < report->plan.findings.count; i++) {
        const struct pi_member *blamed = member_of(report, report->plan.findings.items[i].rank);
        if (blamed && blamed->summary != main)
            wish_for(wishes, blamed->summary, step_beside(report, blamed->summary, wishes->list[0]),
                     blamed->is_straggler ? "late-rank" : "other");
    }
    for (enum pi_step_class kind = 0; kind < PI_STEP_CLASS_COUNT; kind++)
        wish_for(wishes, main, step_nearest(main, kind, report->steps.classes[kind].median_ns),
                 "typical");
}

static void add_series(struct pi_exhibits *exhibits, struct pi_detail *detail)
{
    const struct pi_summary *summary = detail->summary;
    for (size_t i = 0; i < summary->memory_count; i++) {
        struct pi_fragment fragment = {0};
        if (exhibits->memory.list.count == MOST_MEMORY_SERIES)
            break;
        bool succeeded =
            pi_fit_fragment(&fragment, pi_put_memory_series,
                            &(struct pi_memory_series){detail, &summary->memory[i]}, MEMORY_POINTS,
                            exhibits->memory.room / MOST_MEMORY_SERIES) &&
            PI_PUSH(&exhibits->memory.list, fragment);
        pi_detail_check(detail, succeeded);
        if (!succeeded)
            free(fragment.text);
    }
    if (summary != exhibits->main)
        return;
    /* A sampled program may be nothing but libraries. */
    exhibits->stacks.skips_libraries = !summary->origin.is_only_sampled;
    pi_add_stacks(&exhibits->stacks, detail);
    pi_detail_check(detail, pi_add_logs(&exhibits->logs, &detail->profile, summary->path,
                                        detail->analysis.job_strings));
}

/* A file that cannot be read again leaves a note. */
static bool exhibit(struct pi_details *details, struct pi_exhibits *exhibits,
                    const struct wishes *wishes, const struct pi_summary *summary)
{
    struct pi_detail *detail;
    struct pi_error *error = pi_detail_open(details, summary, &detail);
    if (error) {
        const char *note = pi_report_format(
            details->report, "The timeline of rank %" PRId64 " is missing. %s: %s.",
            summary->origin.rank, pi_base_name(summary->path), pi_error_message(error));
        pi_error_destroy(error);
        return PI_PUSH(&exhibits->notes, note);
    }
    pi_exhibit_rank(exhibits, detail, wishes->list, wishes->count);
    add_series(exhibits, detail);
    pi_detail_check(detail, PI_PUSH(&exhibits->ranks, summary->origin.rank));
    error = pi_detail_close(detail);
    pi_error_destroy(error);
    return !error;
}

bool pi_gather_exhibits(struct pi_details *details, struct pi_exhibits *exhibits)
{
    const struct pi_report *report = exhibits->report = details->report;
    struct wishes wishes = {0};
    make_wishes(report, &wishes);
    exhibits->main = wishes.count > 0 ? wishes.list[0].summary : NULL;
    exhibits->focuses = PI_NEW_ARRAY(struct pi_focus, report->plan.findings.count);
    bool succeeded = exhibits->focuses != NULL;
    for (size_t i = 0; succeeded && i < wishes.count; i++) {
        bool is_new = true;
        for (size_t k = 0; k < i; k++)
            is_new &= wishes.list[k].summary != wishes.list[i].summary;
        succeeded = !is_new || exhibit(details, exhibits, &wishes, wishes.list[i].summary);
    }
    return succeeded;
}

static void free_fragments(struct pi_fragments *fragments)
{
    for (size_t i = 0; i < fragments->list.count; i++)
        free(fragments->list.items[i].text);
    free(fragments->list.items);
}

void pi_exhibits_deinit(struct pi_exhibits *exhibits)
{
    for (size_t i = 0; exhibits->focuses && i < exhibits->report->plan.findings.count; i++)
        free(exhibits->focuses[i].members.text);
    free(exhibits->focuses);
    free(exhibits->ranks.items);
    free(exhibits->notes.items);
    free_fragments(&exhibits->timelines);
    free_fragments(&exhibits->memory);
    pi_stacks_deinit(&exhibits->stacks);
    pi_device_logs_deinit(&exhibits->logs);
}
