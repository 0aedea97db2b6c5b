#include "cli/subject.h"

#include <errno.h>
#include <inttypes.h>

const struct pi_option pi_event_options[] = {
    {"ranks", "LIST", "events of these ranks only, such as 0,4-7; all are analysed"},
    {0},
};

static bool read_rank(const char **text, int64_t *rank)
{
    char *end;
    errno = 0;
    *rank = strtoll(*text, &end, 10);
    bool is_rank = pi_is_digit(**text) && errno == 0;
    *text = end;
    return is_rank;
}

static struct pi_error *parse_ranks(const char *list, struct pi_details *details)
{
    for (const char *at = list; at; at = *at ? at + 1 : NULL) {
        struct pi_interval ranks;
        bool is_valid = read_rank(&at, &ranks.start);
        ranks.end = ranks.start;
        if (is_valid && *at == '-')
            is_valid = (at++, read_rank(&at, &ranks.end));
        if (!is_valid || (*at && *at != ',') || ranks.end < ranks.start)
            return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                                   "--ranks takes a list such as 0,4-7, not '%s'", list);
        if (!PI_PUSH(&details->ranks, ranks))
            return pi_error_no_memory();
    }
    return NULL;
}

static struct pi_error *check_ranks(const struct pi_details *details)
{
    const struct pi_summary *summaries = details->report->summaries.items;
    size_t count = details->report->summaries.count;
    for (size_t i = 0; i < details->ranks.count; i++) {
        struct pi_interval ranks = details->ranks.items[i];
        bool is_here = false;
        for (size_t k = 0; k < count; k++)
            is_here |=
                summaries[k].origin.rank >= ranks.start && summaries[k].origin.rank <= ranks.end;
        if (!is_here)
            return pi_error_create(PI_ERROR_ARGUMENT, "`profileinsight ranks` lists the ranks",
                                   "there is no profile of rank %" PRId64, ranks.start);
    }
    return NULL;
}

struct pi_error *pi_subject_open(struct pi_subject *run, const struct pi_arguments *arguments,
                                 bool has_details)
{
    *run = (struct pi_subject){.details = malloc(sizeof *run->details)};
    if (!run->details)
        return pi_error_no_memory();
    pi_details_init(run->details);
    struct pi_extras extras = {.wants_memory = has_details,
                               .keeper = has_details ? &run->details->keeper : NULL};
    struct pi_error *error = parse_ranks(pi_option_value(arguments, "ranks"), run->details);
    error = error ? error : pi_analyze_arguments(arguments, &extras, &run->details->report);
    error = error ? error : check_ranks(run->details);
    return error || !has_details ? error : pi_error_unless_allocated(pi_subject_tabulate(run));
}

void pi_subject_close(struct pi_subject *run)
{
    pi_subject_free_tables(run);
    if (run->details) {
        pi_details_deinit(run->details);
        pi_report_destroy(run->details->report);
    }
    free(run->details);
}
