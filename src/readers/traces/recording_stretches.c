/* Where a thread's samples can add something: the time that its traced spans do not explain. */
#include "base/sort.h"
#include "readers/traces/recording.h"

#define SHORTEST_STRETCH (20 * PI_US)
#define SHORTEST_PYTHON_STRETCH PI_MS

struct sweep {
    const struct pi_spans *spans;
    bool is_python;
    struct pi_stretches *out;
    struct pi_keys kinds;
    PI_VECTOR(uint32_t) open;
    size_t runtime_depth; /* Of the open spans, the calls and operators. */
    size_t frame_depth;
    int64_t cursor;
    uint32_t previous; /* The span that began or ended at the cursor, or PI_NONE. */
    bool failed;
};

static uint64_t identity_of(const struct pi_spans *spans, uint32_t row)
{
    return row == PI_NONE ? 0 : (uint64_t)spans->name[row] << 32 | spans->arguments[row];
}

static void add_stretch(struct sweep *sweep, struct pi_stretch stretch, uint32_t other)
{
    /* Lengths within a factor of four are alike. */
    uint64_t size = (uint64_t)__builtin_clzll((uint64_t)(stretch.end - stretch.start) | 1) / 2;
    const uint64_t key[] = {identity_of(sweep->spans, sweep->previous),
                            identity_of(sweep->spans, other), 2 * size + stretch.is_call};
    stretch.kind = pi_keys_add(&sweep->kinds, key);
    sweep->failed |= stretch.kind == PI_NONE || !PI_PUSH(&sweep->out->list, stretch);
}

/* Up to where the span `row` begins or ends. */
static void advance(struct sweep *sweep, int64_t time, uint32_t row)
{
    bool is_wanted = sweep->is_python
                         ? sweep->frame_depth > 0 && time - sweep->cursor >= SHORTEST_PYTHON_STRETCH
                         : time - sweep->cursor >= SHORTEST_STRETCH;
    if (is_wanted && sweep->runtime_depth == 0)
        add_stretch(sweep, (struct pi_stretch){.start = sweep->cursor, .end = time}, row);
    sweep->cursor = pi_max(sweep->cursor, time);
}

static void close_until(struct sweep *sweep, int64_t time)
{
    const struct pi_spans *spans = sweep->spans;
    while (sweep->open.count > 0 && spans->end[sweep->open.items[sweep->open.count - 1]] <= time) {
        uint32_t row = sweep->open.items[--sweep->open.count];
        advance(sweep, spans->end[row], row);
        sweep->runtime_depth -= spans->kind[row] >= PI_SPAN_OPERATOR;
        sweep->frame_depth -= spans->kind[row] == PI_SPAN_FRAME;
        sweep->previous = row;
    }
}

static void open_span(struct sweep *sweep, uint32_t row)
{
    const struct pi_spans *spans = sweep->spans;
    close_until(sweep, spans->start[row]);
    advance(sweep, spans->start[row], row);
    bool lacks_site = spans->kind[row] >= PI_SPAN_CALL && !spans->arguments[row];
    if (lacks_site && !sweep->is_python && sweep->runtime_depth == 0)
        add_stretch(sweep, (struct pi_stretch){spans->start[row], spans->end[row], .is_call = true},
                    row);
    sweep->runtime_depth += spans->kind[row] >= PI_SPAN_OPERATOR;
    sweep->frame_depth += spans->kind[row] == PI_SPAN_FRAME;
    sweep->previous = row;
    sweep->failed |= !PI_PUSH(&sweep->open, row);
}

static int compare_ends(const void *context, uint32_t a, uint32_t b)
{
    const struct pi_spans *spans = context;
    int order = pi_compare(spans->end[b], spans->end[a]);
    return order ? order : pi_compare(spans->kind[a], spans->kind[b]);
}

bool pi_list_stretches(const struct pi_profile *profile, uint32_t thread, struct pi_marker within,
                       bool is_python, struct pi_stretches *stretches)
{
    const struct pi_spans *spans = &profile->spans;
    *stretches = (struct pi_stretches){0};
    struct sweep sweep = {spans,
                          is_python,
                          stretches,
                          .kinds = {.key_size = 3 * sizeof(uint64_t)},
                          .cursor = within.start,
                          .previous = PI_NONE};
    PI_VECTOR(uint32_t) rows = {0};
    for (uint32_t row = 0; thread != PI_NONE && row < spans->count && !sweep.failed; row++)
        sweep.failed = spans->thread[row] == thread && !PI_PUSH(&rows, row);
    sweep.failed |= rows.count > 0 && !pi_sort_rows(rows.items, rows.count, spans->start,
                                                    &(struct pi_tie_breaker){compare_ends, spans});
    for (size_t i = 0; i < rows.count && !sweep.failed; i++)
        open_span(&sweep, rows.items[i]);
    close_until(&sweep, INT64_MAX);
    advance(&sweep, within.end, PI_NONE);
    stretches->kind_count = sweep.kinds.count;
    pi_keys_deinit(&sweep.kinds);
    free(sweep.open.items);
    free(rows.items);
    return !sweep.failed;
}
