/*
 * Samples become frames. A stretch between calls is shared among the samples in it. Most are too
 * short to hold one, so they borrow, in turn, those of the stretches of their kind.
 */
#include <stdio.h>

#include "base/text.h"
#include "readers/traces/recording_paths.h"

/* A sample stands for the time up to its neighbour, but for no more periods than this. */
#define REACH 8
#define FEWEST_TO_BORROW 3
#define FEWEST_TO_PLACE_CALLS 5
#define MOST_THREADS 4096
/* With more stretches than this in a thread, a borrowed stack is cut down to its place. */
#define MOST_WHOLE_BORROWINGS 20000

#define INTERPRETER "^[python|^[libpython|^[libffi|^[_ctypes"

struct painter {
    struct pi_builder *builder;
    const struct pi_stack_samples *samples;
    bool is_python;
    bool shortens;
    int64_t process;
    int64_t thread;
    PI_VECTOR(struct pi_span) spans; /* Kept apart until the builder's own have been looked at. */
    uint32_t open[PI_DEEPEST_PATH];  /* In `spans`, outermost first. */
    size_t depth;
    uint32_t *labels; /* By stack: what it stands for in Python, plus 1. */
    bool failed;
};

static const char *text_of(const struct painter *painter, uint32_t name)
{
    return pi_profile_text(painter->builder->profile, name);
}

/* Millions of stretches may borrow, so each takes only the frames that name its place. */
static void shorten(const struct painter *painter, uint32_t stack, struct pi_stack_path *path)
{
    uint32_t user = pi_users_frame(painter->builder, painter->samples, stack);
    uint32_t system_call = path->names[path->count - 1];
    path->names[0] = user ? user : path->names[path->count - 1 - path->ends_in_system];
    path->names[1] = system_call;
    path->count = 1 + (size_t)path->ends_in_system;
}

static void add_span(struct painter *painter, int64_t start, int64_t end, uint32_t name,
                     enum pi_span_kind kind, size_t depth)
{
    struct pi_span span = {start,
                           end,
                           painter->process,
                           painter->thread,
                           name,
                           (uint32_t)depth,
                           .sequence = PI_NONE,
                           .kind = (uint8_t)kind};
    painter->failed |= !PI_PUSH(&painter->spans, span);
}

/* Goes on with the frames that the last path had too, if it ended at `start`. */
static void paint(struct painter *painter, const struct pi_stack_path *path, int64_t start,
                  int64_t end)
{
    size_t same = 0;
    for (; same < painter->depth && same < path->count; same++) {
        struct pi_span *span = &painter->spans.items[painter->open[same]];
        if (span->name != path->names[same] || span->end != start)
            break;
        span->end = end;
    }
    for (painter->depth = same; painter->depth < path->count && !painter->failed;
         painter->depth++) {
        bool is_system = path->ends_in_system && painter->depth + 1 == path->count;
        painter->open[painter->depth] = (uint32_t)painter->spans.count;
        add_span(painter, start, end, path->names[painter->depth],
                 is_system ? PI_SPAN_SYSTEM : PI_SPAN_FRAME, painter->depth);
    }
    painter->depth = painter->failed ? 0 : painter->depth;
}

static void share_stretch(struct painter *painter, const struct pi_stretch *stretch,
                          const struct pi_stack_sample *first, const struct pi_stack_sample *end)
{
    int64_t reach = REACH * painter->samples->period;
    /* Where no span bounds it, the stretch is all of time. */
    int64_t outer_reach = stretch->start == -PI_JSON_LARGEST ? painter->samples->period / 2 : reach;
    int64_t from = pi_max(stretch->start, first->start - outer_reach);
    outer_reach = stretch->end == PI_JSON_LARGEST ? painter->samples->period / 2 : reach;
    for (const struct pi_stack_sample *sample = first; sample < end; sample++) {
        int64_t gap = sample + 1 < end ? sample[1].start - sample->end : 2 * outer_reach;
        int64_t to = pi_min(sample->end + pi_min(gap / 2, reach), stretch->end);
        struct pi_stack_path path;
        pi_find_path(painter->builder, painter->samples, sample->stack, &path);
        /* Or its line would seem to compute. */
        if (sample->is_blocked && !path.ends_in_system) {
            path.names[path.count++] = pi_add_name(painter->builder, "(blocked)");
            path.ends_in_system = true;
        }
        from = pi_max(from, sample->start - reach);
        if (from < to)
            paint(painter, &path, from, to);
        from = pi_max(from, to);
    }
}

/* "decode (image.c:12)" or "inflate (libz.so.1)": the native function that Python has called. */
static uint32_t native_label(struct painter *painter, uint32_t stack)
{
    const struct pi_stack_frame *stacks = painter->samples->stacks.items;
    const char *chosen = NULL;
    for (uint32_t at = stack; at && !painter->labels[stack]; at = stacks[at].caller) {
        const char *frame = text_of(painter, stacks[at].name);
        if (pi_matches(frame, INTERPRETER) || (chosen && *chosen != '['))
            break;
        if (pi_function_in(frame) && !pi_matches(frame, PI_C_LIBRARY))
            chosen = frame;
    }
    const char *line = chosen ? pi_function_in(chosen) - strlen("): ") : NULL;
    while (line && line > chosen && *line != '(')
        line--;
    if (line && line > chosen + 1) {
        const char *file = chosen + (*chosen == '[');
        for (const char *at = file; at < line; at++)
            file = *at == '/' ? at + 1 : file;
        char label[512];
        bool has_line = line[1] != '0';
        snprintf(label, sizeof label, "%.200s (%.*s%s%.*s)", pi_function_in(chosen),
                 (int)pi_min(line - file - (line[-1] == ']'), 200), file, has_line ? ":" : "",
                 has_line ? (int)pi_min((int64_t)strcspn(line + 1, ")"), 10) : 0, line + 1);
        painter->labels[stack] = pi_add_name(painter->builder, label) + 1;
    }
    painter->labels[stack] += !painter->labels[stack];
    return painter->labels[stack] - 1;
}

/* The name that more than `share` of the stacks have, by a vote that needs no table; or 0. */
static uint32_t agreed_name(struct painter *painter, const uint32_t *stacks, size_t count,
                            double share)
{
    uint32_t leader = 0;
    size_t votes = 0;
    for (int pass = 0; pass < 2; pass++) {
        votes = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t name = painter->is_python
                                ? native_label(painter, stacks[i])
                                : pi_users_frame(painter->builder, painter->samples, stacks[i]);
            leader = pass == 0 && votes == 0 ? name : leader;
            votes = name == leader ? votes + 1 : votes - (pass == 0);
        }
    }
    return (double)votes > share * (double)count ? leader : 0;
}

/* The stacks that were sampled in the stretches of one kind. */
struct pool {
    PI_VECTOR(uint32_t) stacks;
    size_t next;
    uint32_t agreed; /* Plus 1; 0 until it is needed. */
};

/* In Python a stretch stays whole, and a call has one place. */
static void name_whole(struct painter *painter, const struct pi_stretch *stretch, struct pool *pool,
                       size_t own)
{
    double share = stretch->is_call ? 0.9 : 0.5;
    if (!pool->agreed)
        pool->agreed =
            1 + (pool->stacks.count >= FEWEST_TO_PLACE_CALLS
                     ? agreed_name(painter, pool->stacks.items, pool->stacks.count, share)
                     : 0);
    uint32_t name = own > 0 ? agreed_name(painter, pool->stacks.items + pool->next, own, 0.5)
                            : pool->agreed - 1;
    pool->next += own;
    if (name)
        add_span(painter, stretch->start, stretch->end, name,
                 stretch->is_call ? PI_SPAN_FRAME : PI_SPAN_SYSTEM, 0);
}

static void borrow(struct painter *painter, const struct pi_stretch *stretch, struct pool *pool)
{
    if (pool->stacks.count < FEWEST_TO_BORROW ||
        stretch->end - stretch->start > REACH * painter->samples->period)
        return;
    uint32_t stack = pool->stacks.items[pool->next++ % pool->stacks.count];
    struct pi_stack_path path;
    pi_find_path(painter->builder, painter->samples, stack, &path);
    if (painter->shortens && path.count > 2)
        shorten(painter, stack, &path);
    paint(painter, &path, stretch->start, stretch->end);
}

static void paint_stretches(struct painter *painter, const struct pi_stretches *stretches,
                            const struct pi_stack_sample *samples, size_t count)
{
    struct pool *pools = PI_NEW_ARRAY(struct pool, stretches->kind_count);
    painter->failed |= !pools;
    painter->shortens = stretches->list.count > MOST_WHOLE_BORROWINGS;
    for (int pass = 0; pass < 2; pass++) {
        const struct pi_stack_sample *first = samples;
        for (size_t i = 0; i < stretches->list.count && !painter->failed; i++) {
            const struct pi_stretch *stretch = &stretches->list.items[i];
            struct pool *pool = &pools[stretch->kind];
            while (first < samples + count && (first->start + first->end) / 2 < stretch->start)
                first++;
            const struct pi_stack_sample *end = first;
            for (; end < samples + count && (end->start + end->end) / 2 < stretch->end; end++)
                painter->failed |= pass == 0 && !PI_PUSH(&pool->stacks, end->stack);
            painter->depth = 0;
            if (pass == 1 && (painter->is_python || stretch->is_call))
                name_whole(painter, stretch, pool, (size_t)(end - first));
            else if (pass == 1 && end > first)
                share_stretch(painter, stretch, first, end);
            else if (pass == 1)
                borrow(painter, stretch, pool);
            first = end;
        }
    }
    for (size_t i = 0; pools && i < stretches->kind_count; i++)
        free(pools[i].stacks.items);
    free(pools);
}

/* Returns how often it was found running. */
static size_t paint_thread(struct painter *painter, struct pi_marker within,
                           const struct pi_stack_sample *samples, size_t count)
{
    const struct pi_profile *profile = painter->builder->profile;
    size_t running = 0;
    for (size_t i = 0; i < count; i++)
        running += !samples[i].is_blocked;
    painter->thread = samples->thread;
    const int64_t key[] = {painter->process, painter->thread};
    uint32_t thread = pi_keys_find(&painter->builder->thread_keys, key);
    /* One that is in no trace cannot keep a GPU waiting, and most of them only sleep. */
    if (thread == PI_NONE && (painter->is_python || profile->activities.count > 0 ||
                              (running == 0 && painter->thread != painter->process)))
        return running;
    struct pi_stretches stretches;
    painter->failed |= !pi_list_stretches(profile, thread, within, painter->is_python, &stretches);
    paint_stretches(painter, &stretches, samples, count);
    free(stretches.list.items);
    return running;
}

static void place_calls(struct painter *painter)
{
    const struct pi_spans *spans = &painter->builder->profile->spans;
    for (size_t row = 0; row < spans->count && painter->samples->sites.keys.count > 0; row++) {
        if (spans->kind[row] != PI_SPAN_CALL || !spans->arguments[row])
            continue;
        uint32_t stack = pi_mapped_id(&painter->samples->sites, spans->arguments[row], 0);
        uint32_t name = pi_users_frame(painter->builder, painter->samples, stack);
        painter->thread =
            ((const int64_t *)pi_keys_at(&painter->builder->thread_keys, spans->thread[row]))[1];
        if (stack)
            add_span(painter, spans->start[row], spans->end[row],
                     name ? name : painter->samples->stacks.items[stack].name, PI_SPAN_FRAME, 0);
    }
}

/* What a trace has to say without its samples. */
enum substance {
    ASIDES, /* Only regions and allocations, which may cover next to nothing of the job. */
    MESSAGES,
    TIMELINE, /* Steps, operators or a GPU's work. */
};

static enum substance substance_of(const struct painter *painter)
{
    const struct pi_profile *profile = painter->builder->profile;
    const struct pi_spans *spans = &profile->spans;
    if (painter->is_python || profile->activities.count > 0 || profile->markers.count > 0)
        return TIMELINE;
    enum substance substance = ASIDES;
    for (size_t i = 0; i < spans->count; i++) {
        if (spans->kind[i] == PI_SPAN_OPERATOR || spans->kind[i] == PI_SPAN_CALL)
            return TIMELINE;
        if (spans->kind[i] == PI_SPAN_SYSTEM &&
            pi_starts_with(text_of(painter, spans->name[i]), "MPI_"))
            substance = MESSAGES;
    }
    return substance;
}

static struct pi_marker extent_of(const struct pi_profile *profile)
{
    struct pi_marker extent = {.start = PI_JSON_LARGEST, .end = -PI_JSON_LARGEST};
    for (size_t i = 0; i < profile->spans.count; i++) {
        extent.start = pi_min(extent.start, profile->spans.start[i]);
        extent.end = pi_max(extent.end, profile->spans.end[i]);
    }
    for (size_t i = 0; i < profile->markers.count; i++) {
        extent.start = pi_min(extent.start, profile->markers.items[i].start);
        extent.end = pi_max(extent.end, profile->markers.items[i].end);
    }
    return extent;
}

struct pi_error *pi_add_sampled_frames(struct pi_builder *builder,
                                       const struct pi_stack_samples *samples)
{
    struct pi_origin *origin = &builder->profile->origin;
    struct painter painter = {builder, samples, .process = samples->process,
                              .labels = PI_NEW_ARRAY(uint32_t, samples->stacks.count)};
    painter.failed = !painter.labels;
    painter.is_python = strcmp(builder->profile->format, pi_reader_samples.name) != 0;
    enum substance substance = substance_of(&painter);
    /* Samples add nothing to the length of a timeline. */
    struct pi_marker within = {.start = -PI_JSON_LARGEST, .end = PI_JSON_LARGEST};
    if (substance == TIMELINE && builder->profile->spans.count > 0)
        within = extent_of(builder->profile);
    const struct pi_stack_sample *list = samples->list.items;
    size_t most = 0;
    for (size_t first = 0, end = 0, threads = 0;
         first < samples->list.count && threads < MOST_THREADS && !painter.failed;
         first = end, threads++) {
        while (end < samples->list.count && list[end].thread == list[first].thread)
            end++;
        size_t running = paint_thread(&painter, within, list + first, end - first);
        origin->sampled_cpu_ns += (int64_t)running * samples->period;
        origin->busiest_thread = running > most ? list[first].thread : origin->busiest_thread;
        most = running > most ? running : most;
    }
    origin->busiest_cpu_ns = (int64_t)most * samples->period;
    if (!painter.failed)
        place_calls(&painter);
    origin->has_sampled_spans = painter.spans.count > 0;
    origin->is_only_sampled |= substance == ASIDES && origin->has_sampled_spans;
    painter.failed |= origin->is_only_sampled && !pi_list_cpu_places(builder, samples);
    struct pi_error *error =
        painter.failed ? pi_error_no_memory()
                       : pi_builder_add_spans(builder, painter.spans.items, painter.spans.count);
    free(painter.spans.items);
    free(painter.labels);
    return error;
}
