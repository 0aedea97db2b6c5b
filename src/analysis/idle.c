#include "analysis/idle.h"

#include "analysis/intervals.h"
#include "base/sort.h"

/* A call that only waits for an idle device returns sooner, or waits for work that is not shown. */
#define LONGEST_WAKE_UP PI_MS
/* Shorter stretches between spans are the interpreter's ordinary pace. */
#define SHORTEST_HOLE (100 * PI_US)
/* Outside the runtime, one unbroken stretch this long is no overhead of launching. */
#define LONGEST_OVERHEAD PI_MS
#define THREADS_ASKED 3

struct attribution {
    struct pi_analysis *analysis;
    struct pi_usage *usage;
    pi_context_times *times;
    pi_slices *slices;
    bool is_host;
    bool has_overlays;
    bool failed;
    uint32_t threads[THREADS_ASKED]; /* Each is asked where those before it show nothing. */
    uint32_t cursors[THREADS_ASKED]; /* The span that each stopped at last, as a hint. */
};

PI_INLINE void charge(struct attribution *attribution, uint32_t context, int64_t ns)
{
    pi_context_times *times = attribution->times;
    attribution->usage->ns[pi_context_at(attribution->analysis, context)->cause] += ns;
    if (attribution->slices)
        attribution->failed |= !PI_PUSH(attribution->slices, (struct pi_slice){context, ns});
    if (!times)
        return;
    while (PI_UNLIKELY(times->count <= context))
        if (!PI_PUSH(times, 0)) {
            attribution->failed = true;
            return;
        }
    times->items[context] += ns;
}

static uint32_t add_context(struct attribution *attribution, const struct pi_context *context)
{
    uint32_t number = pi_keys_add(&attribution->analysis->contexts, context);
    attribution->failed |= number == PI_NONE;
    return number == PI_NONE ? 0 : number;
}

static uint32_t with_cause(struct attribution *attribution, uint32_t number, enum pi_cause cause)
{
    struct pi_context context = *pi_context_at(attribution->analysis, number);
    context.cause = (uint8_t)cause;
    context.is_waiting = false;
    context.names[PI_FIELD_NEXT_OPERATOR] = 0;
    return add_context(attribution, &context);
}

/* The cause that overrides a thread's own at `time`. Lowers *until to when that may change. */
static uint8_t overriding_cause(const struct pi_analysis *analysis,
                                const struct pi_context *context, int64_t time, int64_t *until)
{
    static const enum pi_cause strong[] = {PI_CAUSE_PROFILER, PI_CAUSE_COMPILE, PI_CAUSE_GC};
    for (size_t i = 0; i < PI_COUNT(strong); i++)
        if (pi_intervals_hold(&analysis->overlays[strong[i]], time, until))
            return (uint8_t)strong[i];
    /* A host collective explains a thread that is in no operator, and so may be waiting for it. */
    bool may_wait = !context->in_tensor_operator &&
                    (context->cause == PI_CAUSE_OTHER || context->cause == PI_CAUSE_LAUNCH);
    if (may_wait && pi_intervals_hold(&analysis->overlays[PI_CAUSE_COMMUNICATION], time, until))
        return PI_CAUSE_COMMUNICATION;
    return context->cause;
}

static void charge_unusual(struct attribution *attribution, uint32_t number, int64_t from,
                           int64_t to)
{
    const struct pi_analysis *analysis = attribution->analysis;
    const struct pi_context *context = pi_context_at(analysis, number);
    if (context->is_waiting && context->cause == PI_CAUSE_SYNC && to - from > LONGEST_WAKE_UP &&
        !attribution->is_host)
        number = with_cause(attribution, number, PI_CAUSE_UNKNOWN);
    for (int64_t until = to; from < to; from = until, until = to) {
        context = pi_context_at(analysis, number);
        uint8_t cause = overriding_cause(analysis, context, from, &until);
        charge(attribution,
               cause == context->cause ? number : with_cause(attribution, number, cause),
               until - from);
    }
}

/* Time that no span explains is known by what follows it. */
static uint32_t name_hole(struct attribution *attribution, uint32_t number, uint32_t next_span)
{
    struct pi_context context = *pi_context_at(attribution->analysis, number);
    if (context.cause != PI_CAUSE_OTHER || context.names[PI_FIELD_OPERATOR] ||
        context.names[PI_FIELD_USER_FRAME] || context.names[PI_FIELD_LIBRARY_FRAME] ||
        attribution->analysis->profile->spans.kind[next_span] == PI_SPAN_FRAME)
        return number;
    context.names[PI_FIELD_NEXT_OPERATOR] = attribution->analysis->profile->spans.name[next_span];
    return add_context(attribution, &context);
}

/* The thread's first span that starts after `time`. */
static uint32_t seek(const struct pi_spans *spans, const struct pi_thread *thread, uint32_t hint,
                     int64_t time)
{
    if (hint >= thread->first_span && hint <= thread->end_span &&
        (hint == thread->first_span || spans->start[hint - 1] <= time)) {
        for (uint32_t limit = hint + 32; hint < limit; hint++)
            if (hint == thread->end_span || spans->start[hint] > time)
                return hint;
    }
    return thread->first_span + (uint32_t)pi_count_up_to(spans->start + thread->first_span,
                                                         thread->end_span - thread->first_span,
                                                         time);
}

static bool is_traced_call(const struct pi_profile *profile, uint32_t span)
{
    return profile->spans.kind[span] == PI_SPAN_CALL ||
           (profile->spans.kind[span] == PI_SPAN_SYSTEM && !profile->origin.has_sampled_spans);
}

/* Split [from, to) by the innermost span of thread `level`. `hole` is the span that the first
 * thread runs next. */
// NOLINTNEXTLINE(misc-no-recursion): THREADS_ASKED deep
static void walk(struct attribution *attribution, size_t level, int64_t from, int64_t to,
                 uint32_t hole)
{
    const struct pi_analysis *analysis = attribution->analysis;
    const struct pi_spans *spans = &analysis->profile->spans;
    const struct pi_thread *thread = &analysis->profile->threads.items[attribution->threads[level]];
    bool has_fallback = level + 1 < THREADS_ASKED && attribution->threads[level + 1] != PI_NONE;
    uint32_t next = seek(spans, thread, attribution->cursors[level], from);
    uint32_t open = next > thread->first_span ? next - 1 : PI_NONE;
    while (from < to) {
        while (open != PI_NONE && spans->end[open] <= from)
            open = spans->parent[open];
        int64_t until = next < thread->end_span ? pi_min(to, spans->start[next]) : to;
        until = open == PI_NONE ? until : pi_min(until, spans->end[open]);
        hole = level > 0 ? hole : next < thread->end_span ? next : PI_NONE;
        uint32_t context = open == PI_NONE ? 0 : analysis->span_contexts[open];
        bool shows_nothing =
            open == PI_NONE ||
            (spans->kind[open] == PI_SPAN_SYSTEM && spans->parent[open] == PI_NONE &&
             pi_span_role(analysis, open).trait == PI_TRAIT_BLOCKED);
        if (shows_nothing && has_fallback) {
            walk(attribution, level + 1, from, until, hole);
        } else if (until - from < SHORTEST_HOLE && !attribution->has_overlays) {
            charge(attribution, context, until - from);
        } else {
            if (until - from >= SHORTEST_HOLE && hole != PI_NONE)
                context = name_hole(attribution, context, hole);
            if (until - from > LONGEST_OVERHEAD && open != PI_NONE &&
                !is_traced_call(analysis->profile, open) &&
                pi_context_at(analysis, context)->cause == PI_CAUSE_LAUNCH &&
                !attribution->is_host &&
                !pi_is_dispatching(analysis, pi_context_at(analysis, context)))
                context = with_cause(attribution, context, PI_CAUSE_OTHER);
            charge_unusual(attribution, context, from, until);
        }
        from = until;
        while (next < thread->end_span && spans->start[next] <= from)
            open = next++;
    }
    attribution->cursors[level] = next;
}

static uint32_t launch_of(const struct pi_profile *profile, uint32_t activity)
{
    return activity == PI_NONE ? PI_NONE : profile->activities.items[activity].launch;
}

/* The thread that ends the gap, then the one that launched last, then the main one. */
static bool choose_threads(struct attribution *attribution, uint32_t previous, uint32_t next)
{
    const struct pi_profile *profile = attribution->analysis->profile;
    uint32_t main_thread = attribution->analysis->main_thread;

    uint32_t first = next == PI_NONE ? main_thread : profile->spans.thread[next];
    uint32_t second = previous == PI_NONE ? first : profile->spans.thread[previous];
    second = second == first ? main_thread : second;
    attribution->threads[0] = first;
    attribution->threads[1] = second == first ? PI_NONE : second;
    attribution->threads[2] = main_thread == first || main_thread == second ? PI_NONE : main_thread;
    return first != PI_NONE;
}

/* From when the device may be running work that the profile lacks. */
static int64_t first_orphan(const struct pi_analysis *analysis, const struct pi_gap *gap)
{
    int64_t after = gap->previous == PI_NONE ? INT64_MIN : analysis->issues[gap->previous];
    int64_t before = gap->next == PI_NONE ? INT64_MAX : analysis->issues[gap->next];
    size_t index = pi_count_up_to(analysis->orphans.items, analysis->orphans.count, after);
    bool found = index < analysis->orphans.count && analysis->orphans.items[index] <= before;
    return found ? analysis->orphans.items[index] : INT64_MAX;
}

static void attribute_gap(struct attribution *attribution, const struct pi_gap *gap,
                          int64_t latency, int64_t from, int64_t to)
{
    const struct pi_analysis *analysis = attribution->analysis;
    const struct pi_profile *profile = analysis->profile;
    uint32_t launch = launch_of(profile, gap->next);
    int64_t host_end = gap->end; /* The rest of the gap is not the host's. */
    enum pi_cause rest = PI_CAUSE_UNKNOWN;
    if (launch != PI_NONE) {
        int64_t launched = pi_launch_return(profile, &profile->activities.items[gap->next]);
        host_end = gap->end - launched <= latency ? gap->end : launched;
        rest = PI_CAUSE_DEVICE;
    } else if (gap->next != PI_NONE &&
               !pi_is_migration(analysis, &profile->activities.items[gap->next])) {
        host_end = INT64_MIN;
        rest = analysis->issues[gap->next] <= gap->start ? PI_CAUSE_DEVICE : PI_CAUSE_UNKNOWN;
    }
    int64_t orphan = attribution->is_host ? INT64_MAX : first_orphan(analysis, gap);
    if (orphan < gap->end) {
        host_end = pi_min(host_end, orphan);
        rest = PI_CAUSE_UNKNOWN;
    }
    host_end = choose_threads(attribution, launch_of(profile, gap->previous), launch)
                   ? pi_min(pi_max(host_end, from), to)
                   : from;
    if (from < host_end)
        walk(attribution, 0, from, host_end, PI_NONE);
    if (host_end == to)
        return;
    bool is_stall = rest == PI_CAUSE_DEVICE && to - host_end > PI_LONGEST_TURNAROUND;
    attribution->usage->stalled_ns += is_stall ? to - host_end : 0;
    if (rest == PI_CAUSE_DEVICE && !is_stall) {
        attribution->usage->ns[rest] += to - host_end; /* Turnaround has no place. */
        return;
    }
    uint32_t context = is_stall && launch != PI_NONE ? analysis->span_contexts[launch] : 0;
    charge(attribution, with_cause(attribution, context, rest), to - host_end);
}

static bool meets_overlay(const struct pi_analysis *analysis, struct pi_interval stretch)
{
    for (int cause = 0; cause < PI_CAUSE_COUNT; cause++) {
        int64_t until = stretch.end;
        if (analysis->overlays[cause].count > 0 &&
            (pi_intervals_hold(&analysis->overlays[cause], stretch.start, &until) ||
             until < stretch.end))
            return true;
    }
    return false;
}

bool pi_slice_host(struct pi_analysis *analysis, uint32_t previous_call, uint32_t next_call,
                   struct pi_interval stretch, pi_slices *slices)
{
    struct pi_usage ignored = {0};
    struct attribution attribution = {analysis,
                                      &ignored,
                                      .slices = slices,
                                      .is_host = analysis->summary->is_host_only,
                                      .has_overlays = meets_overlay(analysis, stretch),
                                      .cursors = {previous_call}};
    if (choose_threads(&attribution, previous_call, next_call))
        walk(&attribution, 0, stretch.start, stretch.end, PI_NONE);
    return !attribution.failed;
}

size_t pi_first_gap_after(const struct pi_gaps *gaps, int64_t time)
{
    size_t first = 0;
    for (size_t last = gaps->list.count; first < last;) {
        size_t middle = first + (last - first) / 2;
        if (gaps->list.items[middle].end <= time)
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

bool pi_slice_gap(struct pi_analysis *analysis, const struct pi_gaps *gaps,
                  const struct pi_gap *gap, struct pi_interval stretch, pi_slices *slices)
{
    struct pi_usage ignored = {0};
    struct attribution attribution = {analysis, &ignored, .slices = slices,
                                      .is_host = gaps->is_host,
                                      .has_overlays = meets_overlay(analysis, stretch)};
    attribute_gap(&attribution, gap, gaps->latency, stretch.start, stretch.end);
    return !attribution.failed;
}

bool pi_attribute_idle(struct pi_analysis *analysis, const struct pi_gaps *gaps,
                       struct pi_interval stretch, struct pi_usage *usage, pi_context_times *times)
{
    struct attribution attribution = {analysis, usage, times, .is_host = gaps->is_host,
                                      .has_overlays = meets_overlay(analysis, stretch)};
    const struct pi_gap *list = gaps->list.items;
    for (size_t i = pi_first_gap_after(gaps, stretch.start);
         i < gaps->list.count && list[i].start < stretch.end; i++) {
        int64_t from = pi_max(list[i].start, stretch.start);
        int64_t to = pi_min(list[i].end, stretch.end);
        if (from < to)
            attribute_gap(&attribution, &list[i], gaps->latency, from, to);
    }
    return !attribution.failed;
}
