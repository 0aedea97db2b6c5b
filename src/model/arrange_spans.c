#include "base/machine.h"
#include "base/sort.h"
#include "model/arrange.h"

/* Times rounded to microseconds can end a child this much after its parent. */
#define ROUNDING PI_US

struct arrangement {
    struct pi_profile *profile;
    uint32_t *rows; /* The old row for each new one. */
};

static int compare_threads(const void *a, const void *b)
{
    const struct pi_thread *left = a;
    const struct pi_thread *right = b;
    int order = pi_compare(left->process, right->process);
    return order ? order : pi_compare(left->id, right->id);
}

/* List the threads in order, and group the rows by thread. */
static bool group_by_thread(struct pi_builder *builder, uint32_t *rows)
{
    struct pi_profile *profile = builder->profile;
    const struct pi_spans *spans = &profile->spans;
    size_t count = builder->thread_keys.count;
    uint32_t *next_row = PI_NEW_ARRAY(uint32_t, count);
    if (!next_row || !PI_RESERVE(&profile->threads, count + 1)) {
        free(next_row);
        return false;
    }
    for (size_t i = 0; i < spans->count; i++)
        next_row[spans->thread[i]]++;
    struct pi_thread *threads = profile->threads.items;
    for (uint32_t number = 0; number < count; number++) {
        const int64_t *key = pi_keys_at(&builder->thread_keys, number);
        /* Until the threads are sorted, `first_span` holds the builder's number. */
        if (next_row[number] > 0)
            threads[profile->threads.count++] = (struct pi_thread){key[0], key[1], number, 0};
    }
    qsort(threads, profile->threads.count, sizeof *threads, compare_threads);
    uint32_t row = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        uint32_t *next = &next_row[threads[i].first_span];
        threads[i].first_span = row;
        row += *next;
        threads[i].end_span = row;
        *next = threads[i].first_span;
    }
    for (uint32_t i = 0; i < spans->count; i++)
        rows[next_row[spans->thread[i]]++] = i;
    free(next_row);
    return true;
}

/* Of spans that start together the outer comes first, whatever their order in the file. */
static int compare_nesting(const void *context, uint32_t a, uint32_t b)
{
    const struct pi_profile *profile = context;
    const struct pi_spans *spans = &profile->spans;
    if (spans->end[a] != spans->end[b])
        return pi_compare(spans->end[b], spans->end[a]);
    /* Sampled frames were cut to fit the range in which they were found. */
    if ((1 << spans->kind[a] | 1 << spans->kind[b]) == (1 << PI_SPAN_FRAME | 1 << PI_SPAN_RANGE) &&
        profile->origin.has_sampled_spans && !profile->origin.framework)
        return pi_compare(spans->kind[b], spans->kind[a]);
    if (spans->kind[a] != spans->kind[b])
        return pi_compare(spans->kind[a], spans->kind[b]);
    if (spans->id[a] != spans->id[b])
        return pi_compare(spans->id[a], spans->id[b]);
    return strcmp(pi_profile_text(profile, spans->name[a]),
                  pi_profile_text(profile, spans->name[b]));
}

static bool sort_thread(void *context, size_t index)
{
    const struct arrangement *arrangement = context;
    const struct pi_profile *profile = arrangement->profile;
    const struct pi_thread *thread = &profile->threads.items[index];
    return pi_sort_rows(arrangement->rows + thread->first_span,
                        thread->end_span - thread->first_span, profile->spans.start,
                        &(struct pi_tie_breaker){compare_nesting, profile});
}

PI_INLINE void reorder(void *column, size_t item_size, const uint32_t *rows, size_t count,
                       void *spare)
{
    for (size_t i = 0; i < count; i++)
        memcpy((char *)spare + i * item_size, (char *)column + rows[i] * item_size, item_size);
    memcpy(column, spare, count * item_size);
}

/* The times and kinds are one task, and the other columns a second. */
static bool reorder_columns(void *context, size_t task)
{
    const struct arrangement *arrangement = context;
    struct pi_spans *spans = &arrangement->profile->spans;
    void *spare = pi_array_create(spans->count, task == 0 ? sizeof(int64_t) : sizeof(uint32_t));
    if (!spare)
        return false;
    if (task == 0) {
        reorder(spans->start, sizeof(int64_t), arrangement->rows, spans->count, spare);
        reorder(spans->end, sizeof(int64_t), arrangement->rows, spans->count, spare);
        reorder(spans->kind, sizeof(uint8_t), arrangement->rows, spans->count, spare);
    } else {
        uint32_t *columns[] = {spans->name,  spans->id,    spans->sequence, spans->shape,
                               spans->stack, spans->types, spans->arguments};
        for (size_t i = 0; i < PI_COUNT(columns); i++)
            reorder(columns[i], sizeof(uint32_t), arrangement->rows, spans->count, spare);
    }
    free(spare);
    return true;
}

static bool encloses(const struct pi_spans *spans, uint32_t outer, uint32_t inner)
{
    int64_t slack = spans->start[inner] < spans->end[outer] ? ROUNDING : 0;
    return spans->end[inner] <= spans->end[outer] + slack;
}

/* A range begins inside the Python call that opens it and outlives that call, so a parent is the
 * latest span that holds the whole child. */
static bool nest_thread(void *context, size_t index)
{
    struct pi_profile *profile = context;
    struct pi_spans *spans = &profile->spans;
    const struct pi_thread *thread = &profile->threads.items[index];
    uint32_t open = PI_NONE;
    for (uint32_t span = thread->first_span; span < thread->end_span; span++) {
        while (open != PI_NONE && !encloses(spans, open, span))
            open = spans->parent[open];
        spans->parent[span] = open;
        spans->thread[span] = (uint32_t)index;
        open = span;
    }
    return true;
}

bool pi_arrange_spans(struct pi_builder *builder)
{
    struct pi_profile *profile = builder->profile;
    if (profile->spans.count == 0)
        return true;
    /* The row numbers are done with by the time their memory holds the parents. */
    profile->spans.parent = PI_NEW_ARRAY(uint32_t, profile->spans.count);
    struct arrangement arrangement = {profile, profile->spans.parent};
    size_t threads = builder->threads;
    return arrangement.rows && group_by_thread(builder, arrangement.rows) &&
           pi_parallel_for(threads, profile->threads.count, sort_thread, &arrangement) &&
           pi_parallel_for(threads, 2, reorder_columns, &arrangement) &&
           pi_parallel_for(threads, profile->threads.count, nest_thread, profile);
}
