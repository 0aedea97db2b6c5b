/* One pass over the profile that learns what its names mean. */
#include "analysis/intervals.h"

struct thread_score {
    uint64_t dispatches;
    bool is_busiest;
    bool is_autograd;
    uint64_t launches;
    uint64_t operators;
    uint64_t spans;
};

static bool note_trait(struct pi_analysis *analysis, uint32_t span, struct pi_role role)
{
    const struct pi_profile *profile = analysis->profile;
    struct pi_interval interval = {profile->spans.start[span], profile->spans.end[span]};
    pi_intervals *captures = &analysis->captures;
    switch (role.trait) {
    case PI_TRAIT_HOLDS_ALL_THREADS: return PI_PUSH(&analysis->overlays[role.cause], interval);
    case PI_TRAIT_DEVICE_WAIT: return PI_PUSH(&analysis->device_waits, interval);
    case PI_TRAIT_BEGIN_CAPTURE:
        return PI_PUSH(captures, (struct pi_interval){interval.start, profile->end});
    case PI_TRAIT_END_CAPTURE:
        if (captures->count > 0)
            captures->items[captures->count - 1].end = interval.end;
        return true;
    default: return true;
    }
}

static bool survey_thread(struct pi_analysis *analysis, const struct pi_thread *thread,
                          bool *is_known, struct thread_score *score)
{
    const struct pi_profile *profile = analysis->profile;
    const struct pi_spans *spans = &profile->spans;
    struct pi_coverage *coverage = &analysis->summary->coverage;
    uint64_t kinds[PI_SPAN_KINDS] = {0};
    int64_t backward_lead = 0; /* Outermost spans of the backward pass, less the others. */
    uint32_t shapes = 0;
    uint32_t stacks = 0;
    for (uint32_t span = thread->first_span; span < thread->end_span; span++) {
        size_t index = (size_t)spans->name[span] * PI_SPAN_KINDS + spans->kind[span];
        if (PI_UNLIKELY(!is_known[index])) {
            is_known[index] = true;
            analysis->roles[index] =
                pi_role_of(pi_profile_text(profile, spans->name[span]), spans->kind[span]);
            coverage->has_host_collectives |=
                analysis->roles[index].cause == PI_CAUSE_COMMUNICATION;
        }
        struct pi_role role = analysis->roles[index];
        kinds[spans->kind[span]]++;
        shapes |= spans->kind[span] == PI_SPAN_CALL ? 0 : spans->shape[span];
        stacks |= spans->stack[span];
        score->dispatches += role.trait == PI_TRAIT_DISPATCH;
        score->launches += role.trait == PI_TRAIT_KERNEL_LAUNCH;
        backward_lead +=
            (spans->parent[span] == PI_NONE) * (2 * (role.trait == PI_TRAIT_BACKWARD) - 1);
        if (role.anchor && !PI_PUSH(&analysis->anchors[role.anchor], span))
            return false;
        if (role.trait >= PI_TRAIT_DEVICE_WAIT && !note_trait(analysis, span, role))
            return false;
    }
    score->is_autograd = backward_lead > 0;
    score->operators = kinds[PI_SPAN_OPERATOR];
    score->spans = thread->end_span - thread->first_span;
    coverage->operators += kinds[PI_SPAN_OPERATOR];
    coverage->ranges += kinds[PI_SPAN_RANGE];
    coverage->calls += kinds[PI_SPAN_CALL];
    /* Sampled frames cost the job nothing, unlike traced ones. */
    bool are_traced = !profile->origin.has_sampled_spans || profile->origin.framework;
    coverage->frames += are_traced ? kinds[PI_SPAN_FRAME] : 0;
    score->is_busiest =
        profile->origin.is_only_sampled && thread->id == profile->origin.busiest_thread;
    coverage->has_shapes |= shapes != 0;
    coverage->has_stacks |= stacks != 0 || kinds[PI_SPAN_FRAME] > 0;
    return true;
}

static bool is_more_central(const struct thread_score *a, const struct thread_score *b)
{
    if (a->is_busiest != b->is_busiest)
        return a->is_busiest;
    /* XLA launches and compiles on pools of threads, which serve the one that calls it. */
    if (a->dispatches != b->dispatches)
        return a->dispatches > b->dispatches;
    bool a_works = a->launches + a->operators > 0;
    if (a_works != (b->launches + b->operators > 0))
        return a_works;
    if (a->is_autograd != b->is_autograd)
        return b->is_autograd;
    if (a->launches != b->launches)
        return a->launches > b->launches;
    return a->operators != b->operators ? a->operators > b->operators : a->spans > b->spans;
}

static bool survey_threads(struct pi_analysis *analysis)
{
    const struct pi_profile *profile = analysis->profile;
    bool *is_known = PI_NEW_ARRAY(bool, profile->strings.entries.count *PI_SPAN_KINDS);
    analysis->is_span_name = is_known;
    analysis->surveyed_names = profile->strings.entries.count;
    bool succeeded = is_known != NULL;
    struct thread_score best = {0};
    analysis->main_thread = PI_NONE;
    for (uint32_t thread = 0; succeeded && thread < profile->threads.count; thread++) {
        struct thread_score score = {0};
        succeeded = survey_thread(analysis, &profile->threads.items[thread], is_known, &score);
        if (thread == 0 || is_more_central(&score, &best)) {
            best = score;
            analysis->main_thread = thread;
        }
    }

    return succeeded;
}

static void survey_kernels(struct pi_analysis *analysis)
{
    const struct pi_profile *profile = analysis->profile;
    for (size_t i = 0; i < profile->activities.count; i++) {
        const struct pi_activity *activity = &profile->activities.items[i];
        struct pi_kernel_role *role = &analysis->kernel_roles[activity->name];
        if (role->is_known)
            continue;
        const char *name = pi_profile_text(profile, activity->name);
        role->is_known = true;
        role->is_migration = strstr(name, PI_MIGRATION) != NULL;
        analysis->summary->coverage.has_whole_graphs |= strcmp(name, PI_WHOLE_GRAPH) == 0;
        role->kind = (uint8_t)pi_classify_kernel(name);
        role->part = role->kind == PI_CLASS_COLLECTIVE ? PI_PART_COMMUNICATION
                     : pi_is_runtime_copy(name)        ? PI_PART_COPY
                                                       : PI_PART_COMPUTE;
    }
    analysis->summary->coverage.activities = profile->activities.count;
}

bool pi_survey(struct pi_analysis *analysis)
{
    const struct pi_profile *profile = analysis->profile;
    size_t name_count = profile->strings.entries.count;
    analysis->roles = PI_NEW_ARRAY(struct pi_role, name_count * PI_SPAN_KINDS);
    analysis->kernel_roles = PI_NEW_ARRAY(struct pi_kernel_role, name_count);
    if (!analysis->roles || !analysis->kernel_roles || !survey_threads(analysis))
        return false;
    survey_kernels(analysis);
    for (size_t i = 0; i < profile->markers.count; i++) {
        const struct pi_marker *marker = &profile->markers.items[i];
        int cause = marker->kind == PI_MARKER_LOADING ? PI_CAUSE_COMPILE : PI_CAUSE_PROFILER;
        if ((marker->kind == PI_MARKER_LOADING || marker->kind == PI_MARKER_PROFILER) &&
            !PI_PUSH(&analysis->overlays[cause], (struct pi_interval){marker->start, marker->end}))
            return false;
    }
    /* To count a kernel, the profiler runs it alone and stops the host around it. */
    if (profile->counters.count > 0 && !PI_PUSH(&analysis->overlays[PI_CAUSE_PROFILER],
                                                (struct pi_interval){profile->start, profile->end}))
        return false;
    for (int cause = 0; cause < PI_CAUSE_COUNT; cause++)
        pi_unite_intervals(&analysis->overlays[cause]);
    pi_unite_intervals(&analysis->captures);
    pi_sort_intervals(&analysis->device_waits);
    return true;
}
