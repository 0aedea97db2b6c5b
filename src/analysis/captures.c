/* A graph's kernels run without operators. Their shapes are in the capture, matched by position. */
#include "analysis/intervals.h"
#include "analysis/places.h"
#include "base/sort.h"

#define MOST_CAPTURES 1024

static bool is_captured(const struct pi_analysis *analysis, uint32_t span)
{
    int64_t until = INT64_MAX;
    return pi_span_role(analysis, span).trait == PI_TRAIT_KERNEL_LAUNCH &&
           !(analysis->span_launches[span] & PI_LAUNCHES_WORK) &&
           pi_intervals_hold(&analysis->captures, analysis->profile->spans.start[span], &until);
}

bool pi_record_captures(struct pi_analysis *analysis)
{
    struct pi_summary *summary = analysis->summary;
    const struct pi_spans *spans = &analysis->profile->spans;
    size_t room = summary->coverage.captured_launches;
    if (room == 0 || analysis->captures.count > MOST_CAPTURES)
        return true;
    struct pi_captured_launch *launch = pi_arena_allocate(&summary->arena, room * sizeof *launch);
    summary->captures =
        pi_arena_allocate(&summary->arena, MOST_CAPTURES * sizeof *summary->captures);
    if (!launch || !summary->captures)
        return false;
    size_t previous_capture = 0;
    uint32_t previous_operator = PI_NONE;
    for (uint32_t span = 0; span < spans->count && room > 0; span++) {
        if (!is_captured(analysis, span))
            continue;
        size_t capture = pi_intervals_begun(&analysis->captures, spans->start[span]);
        if (capture != previous_capture && summary->capture_count == MOST_CAPTURES)
            break;
        if (capture != previous_capture)
            summary->captures[summary->capture_count++].launches = launch;
        summary->captures[summary->capture_count - 1].count++;
        uint32_t around = pi_operator_around(spans, span);
        launch->kernel = pi_publish_name(analysis, spans->shape[span]);
        if (around != PI_NONE) {
            launch->operator_name = pi_publish_name(analysis, spans->name[around]);
            launch->shape = pi_publish_name(analysis, spans->shape[around]);
            launch->types = pi_publish_name(analysis, spans->types[around]);
            launch->arguments = pi_publish_name(analysis, spans->arguments[around]);
            launch->begins_call = around != previous_operator;
        }
        previous_capture = capture;
        previous_operator = around;
        launch++;
        room--;
    }
    return true;
}

/* The one capture that fits these kernels; NULL if none does, or several do. */
static const struct pi_capture *find_capture(const struct pi_analysis *analysis,
                                             const uint32_t *rows, size_t count)
{
    const struct pi_profile *profile = analysis->profile;
    bool has_own = analysis->summary->capture_count > 0;
    const struct pi_capture *captures =
        has_own ? analysis->summary->captures : analysis->selection->captures;
    size_t capture_count =
        has_own ? analysis->summary->capture_count : analysis->selection->capture_count;
    const struct pi_capture *found = NULL;
    for (size_t i = 0; i < capture_count; i++) {
        bool fits = captures[i].count == count;
        for (size_t k = 0; fits && k < count; k++) {
            const char *kernel = captures[i].launches[k].kernel;
            fits = !kernel ||
                   strcmp(kernel,
                          pi_profile_text(profile, profile->activities.items[rows[k]].name)) == 0;
        }
        if (fits && found)
            return NULL;
        found = fits ? &captures[i] : found;
    }
    return found;
}

bool pi_match_captures(const struct pi_analysis *analysis, const struct pi_captured_launch ***out)
{
    const struct pi_profile *profile = analysis->profile;
    const struct pi_activity *activities = profile->activities.items;
    if (analysis->summary->coverage.graph_launches == 0 ||
        analysis->summary->capture_count + analysis->selection->capture_count == 0)
        return true;
    *out = PI_NEW_ARRAY(const struct pi_captured_launch *, profile->activities.count);
    uint32_t *rows = PI_NEW_ARRAY(uint32_t, profile->activities.count);
    size_t count = 0;
    for (uint32_t i = 0; rows && i < profile->activities.count; i++)
        if (activities[i].kind == PI_ACTIVITY_KERNEL && activities[i].launch != PI_NONE &&
            pi_activity_part(analysis, &activities[i]) != PI_PART_COPY &&
            pi_span_role(analysis, activities[i].launch).anchor == PI_ANCHOR_GRAPH)
            rows[count++] = i;
    bool succeeded = *out && rows && pi_sort_rows(rows, count, analysis->issues, NULL);
    for (size_t first = 0, end = 0; succeeded && first < count; first = end) {
        while (end < count && activities[rows[end]].launch == activities[rows[first]].launch)
            end++;
        const struct pi_capture *capture = find_capture(analysis, rows + first, end - first);
        for (size_t k = 0; capture && k < capture->count; k++)
            (*out)[rows[first + k]] = &capture->launches[k];
    }
    free(rows);
    return succeeded;
}
