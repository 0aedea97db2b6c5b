#include "export/detail.h"

#include <sys/stat.h>

#include "job/job.h"
#include "readers/reader.h"

/* Move all that the case leads to, so that its owners free nothing. */
static void take_over(struct pi_detail *detail, struct pi_case *job, struct pi_suspect *suspects)
{
    struct pi_analysis *analysis = job->analysis;
    detail->profile = *analysis->profile;
    detail->analysis = *analysis;
    detail->analysis.profile = &detail->profile;
    detail->job = *job;
    detail->job.analysis = &detail->analysis;
    detail->job.replay.graph = &detail->job.graph;
    memcpy(detail->suspects, suspects, sizeof detail->suspects);
    *analysis->profile = (struct pi_profile){0};
    *analysis = (struct pi_analysis){.is_out_of_memory = analysis->is_out_of_memory};
    *job = (struct pi_case){0};
    memset(suspects, 0, sizeof detail->suspects);
}

static void destroy(struct pi_detail *detail)
{
    pi_case_deinit(&detail->job, detail->suspects);
    pi_analysis_deinit(&detail->analysis);
    pi_profile_deinit(&detail->profile);
    pi_arena_deinit(&detail->reread.arena);
    free(detail->texts);
    free(detail);
}

static bool is_same_profile(const struct pi_summary *a, const struct pi_summary *b)
{
    return a->origin.process == b->origin.process && a->start == b->start && a->end == b->end &&
           a->coverage.events == b->coverage.events && strcmp(a->path, b->path) == 0;
}

/* Takes it off the list. NULL if it is not there. */
static struct pi_detail *take_kept(struct pi_details *details, const struct pi_summary *summary)
{
    struct pi_detail **link = &details->kept;
    while (*link && !is_same_profile(&(*link)->reread, summary))
        link = &(*link)->next;
    struct pi_detail *detail = *link;
    if (detail)
        *link = detail->next;
    return detail;
}

static bool can_read_again(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool keep_loan(struct pi_details *details, const char *path,
                      const struct pi_selection *selection)
{
    if (selection->capture_count == 0)
        return true;
    pthread_mutex_lock(&details->lock);
    struct pi_loan loan = {
        path, pi_arena_allocate(&details->arena, selection->capture_count * sizeof *loan.captures),
        0};
    for (; loan.captures && loan.count < selection->capture_count; loan.count++) {
        const struct pi_capture *lent = &selection->captures[loan.count];
        void *launches = pi_arena_allocate(&details->arena, lent->count * sizeof *lent->launches);
        if (!launches)
            break;
        loan.captures[loan.count] = (struct pi_capture){
            memcpy(launches, lent->launches, lent->count * sizeof *lent->launches), lent->count};
    }
    bool succeeded = loan.count == selection->capture_count && PI_PUSH(&details->loans, loan);
    pthread_mutex_unlock(&details->lock);
    return succeeded;
}

static bool keep_first_reading(struct pi_keeper *keeper, struct pi_case *job,
                               struct pi_suspect *suspects)
{
    struct pi_details *details = (struct pi_details *)keeper;
    const struct pi_summary *summary = job->analysis->summary;
    bool is_too_much = summary->has_peers || details->is_frugal;
    if (summary->lacks_timeline || (is_too_much && can_read_again(summary->path)))
        return keep_loan(details, summary->path, job->analysis->selection);
    struct pi_detail *detail = calloc(1, sizeof *detail);
    if (!detail)
        return false;
    detail->reread = *summary;
    detail->reread.arena = (struct pi_arena){0};
    take_over(detail, job, suspects);
    pthread_mutex_lock(&details->lock);
    struct pi_detail *earlier = take_kept(details, summary);
    detail->next = details->kept;
    details->kept = detail;
    pthread_mutex_unlock(&details->lock);
    if (earlier)
        destroy(earlier);
    return true;
}

void pi_details_init(struct pi_details *details)
{
    *details = (struct pi_details){.keeper = {.keep = keep_first_reading}};
    pthread_mutex_init(&details->lock, NULL);
}

static void forget_file(struct pi_details *details)
{
    if (!details->path)
        return;
    pi_builder_deinit(&details->builder);
    pi_profile_deinit(&details->profile);
    details->path = NULL;
}

void pi_details_deinit(struct pi_details *details)
{
    for (struct pi_detail *next; details->kept; details->kept = next) {
        next = details->kept->next;
        destroy(details->kept);
    }
    forget_file(details);
    free(details->ranks.items);
    free(details->loans.items);
    pi_arena_deinit(&details->arena);
    pthread_mutex_destroy(&details->lock);
}

/* Release both even on failure. */
static struct pi_error *begin_profile(const struct pi_keeper *keeper, const char *path,
                                      struct pi_builder *builder, struct pi_profile *profile)
{
    bool succeeded = pi_builder_init(builder, profile);
    builder->path = path;
    builder->threads = pi_thread_limit(keeper->threads);
    builder->max_memory = pi_memory_limit(keeper->max_memory);
    builder->wants_allocations = keeper->selection.wants_memory;
    return pi_error_unless_allocated(succeeded);
}

static struct pi_error *read_file(struct pi_details *details, const char *path)
{
    if (details->path && strcmp(details->path, path) == 0)
        return NULL;
    forget_file(details);
    if (!can_read_again(path))
        return pi_error_create(PI_ERROR_IO, "run this where all the job's files can be read",
                               "it cannot be read again for its events");
    details->path = path;
    struct pi_source *source = NULL;
    struct pi_error *error =
        begin_profile(&details->keeper, path, &details->builder, &details->profile);
    error = error ? error : pi_source_open(path, &source);
    error = error ? error : pi_read_events(source, &details->builder);
    pi_source_close(source);
    if (error)
        forget_file(details);
    return error;
}

struct second_reading {
    struct pi_keeper keeper;
    struct pi_detail *detail;
};

static bool keep_second_reading(struct pi_keeper *keeper, struct pi_case *job,
                                struct pi_suspect *suspects)
{
    take_over(((struct second_reading *)keeper)->detail, job, suspects);
    return true;
}

static struct pi_error *diagnose(struct pi_details *details, struct pi_builder *builder,
                                 struct pi_detail *detail)
{
    struct second_reading reading = {{.keep = keep_second_reading}, detail};
    struct pi_selection selection = details->keeper.selection;
    selection.keeper = &reading.keeper;
    for (size_t i = 0; i < details->loans.count; i++) {
        if (strcmp(details->loans.items[i].path, detail->reread.path) == 0) {
            selection.captures = details->loans.items[i].captures;
            selection.capture_count = details->loans.items[i].count;
        }
    }
    struct pi_error *error = pi_builder_finish(builder);
    return error ? error
                 : pi_summarise(builder->profile, &selection, &details->report->strings,
                                &detail->reread);
}

/* The one that the summary is of, in a file of several; otherwise 0. */
static uint16_t find_process(const struct pi_builder *builder, const struct pi_summary *summary)
{
    uint16_t first = pi_builder_next_worker(builder, 0);
    if (!first || !pi_builder_next_worker(builder, first))
        return 0;
    for (size_t i = 0; i < builder->processes.count; i++)
        if (builder->processes.items[i].id == summary->origin.process)
            return (uint16_t)(i + 1);
    return first;
}

static struct pi_error *read_again(struct pi_details *details, const struct pi_summary *summary,
                                   struct pi_detail *detail)
{
    detail->reread = (struct pi_summary){.path = summary->path, .has_peers = summary->has_peers};
    struct pi_error *error = read_file(details, summary->path);
    if (error)
        return error;
    uint16_t process = find_process(&details->builder, summary);
    if (process) {
        struct pi_profile profile;
        struct pi_builder builder;
        error = begin_profile(&details->keeper, summary->path, &builder, &profile);
        error = error ? error : pi_builder_extract(&details->builder, process, &builder);
        error = error ? error : diagnose(details, &builder, detail);
        pi_builder_deinit(&builder);
        pi_profile_deinit(&profile);
    } else {
        error = diagnose(details, &details->builder, detail);
        forget_file(details);
    }
    if (!error && (!is_same_profile(&detail->reread, summary) ||
                   detail->reread.step_count != summary->step_count ||
                   detail->reread.track_count != summary->track_count))
        return pi_error_create(PI_ERROR_IO, "let the job finish exporting",
                               "it has changed since it was analysed");
    return error;
}

struct pi_error *pi_detail_open(struct pi_details *details, const struct pi_summary *summary,
                                struct pi_detail **out)
{
    *out = NULL;
    struct pi_selection *selection = &details->keeper.selection;
    selection->device = selection->device ? &details->keeper.device : NULL;
    struct pi_detail *detail = take_kept(details, summary);
    struct pi_error *error = NULL;
    if (detail) {
        detail->reread = *summary;
        detail->reread.arena = (struct pi_arena){0};
    } else if ((detail = calloc(1, sizeof *detail))) {
        error = read_again(details, summary, detail);
    } else {
        return pi_error_no_memory();
    }
    if (!error &&
        !(detail->texts = PI_NEW_ARRAY(const char *, 2 * detail->profile.strings.entries.count)))
        error = pi_error_no_memory();
    if (error) {
        destroy(detail);
        return pi_error_in_file(error, summary->path);
    }
    detail->report = details->report;
    detail->summary = summary;
    detail->analysis.summary = &detail->reread;
    detail->analysis.selection = selection;
    *out = detail;
    return NULL;
}

struct pi_error *pi_detail_close(struct pi_detail *detail)
{
    bool allocated = !detail || !detail->analysis.is_out_of_memory;
    if (detail)
        destroy(detail);
    return pi_error_unless_allocated(allocated);
}

bool pi_details_choose(const struct pi_details *details, int64_t rank)
{
    for (size_t i = 0; i < details->ranks.count; i++)
        if (rank >= details->ranks.items[i].start && rank <= details->ranks.items[i].end)
            return true;
    return details->ranks.count == 0;
}

struct pi_error *
pi_visit_details(struct pi_details *details,
                 struct pi_error *(*visit)(void *context, struct pi_detail *detail), void *context)
{
    const struct pi_report *report = details->report;
    struct pi_error *error = NULL;
    for (size_t i = 0; i < report->summaries.count && !report->lacks_timeline && !error; i++) {
        if (!pi_details_choose(details, report->summaries.items[i].origin.rank))
            continue;
        struct pi_detail *detail;
        error = pi_detail_open(details, &report->summaries.items[i], &detail);
        error = error ? error : visit(context, detail);
        struct pi_error *closing = pi_detail_close(detail);
        if (error)
            pi_error_destroy(closing);
        else
            error = closing;
    }
    return error;
}
