#include "measure/results.h"

#include "base/error.h"
#include "base/hash.h"
#include "measure/registry.h"

struct pi_metric pi_metric_of(const struct pi_component *component)
{
    return (struct pi_metric){
        .name = component->name,
        .unit = component->unit ? component->unit : "",
        .description = component->description ? component->description : "",
        .alias = component->alias ? component->alias : "",
        .kind = component->kind,
    };
}

struct pi_results *pi_results_create(unsigned flags)
{
    struct pi_results *results = calloc(1, sizeof *results);
    struct pi_metric wall = pi_metric_of(&pi_component_wall);
    if (!results || pi_results_add_metric(results, &wall) == PI_NONE) {
        pi_results_destroy(results);
        return NULL;
    }
    results->flags = flags;
    return results;
}

void pi_results_destroy(struct pi_results *results)
{
    if (!results)
        return;
    bool has_entered = pi_measure_enter();
    free(results->unavailable.items);
    free(results->metrics.items);
    free(results->lines.items);
    free(results->cells.items);
    free(results->order);
    free(results->buckets);
    pi_arena_deinit(&results->texts);
    free(results);
    if (has_entered)
        pi_measure_leave();
}

/* Whether all has succeeded so far. */
static bool check(struct pi_results *results, bool has_succeeded)
{
    results->has_failed |= !has_succeeded;
    return !results->has_failed;
}

static const char *keep(struct pi_results *results, const char *text)
{
    const char *copy = pi_arena_copy(&results->texts, text, strlen(text));
    return check(results, copy) ? copy : "";
}

uint32_t pi_results_add_metric(struct pi_results *results, const struct pi_metric *metric)
{
    for (uint32_t i = 0; i < results->metrics.count; i++)
        if (strcmp(results->metrics.items[i].name, metric->name) == 0)
            return i;
    if (results->metrics.count == PI_MOST_METRICS)
        return PI_NONE;
    struct pi_metric copy = *metric;
    copy.name = keep(results, metric->name);
    copy.unit = keep(results, metric->unit);
    copy.description = keep(results, metric->description);
    copy.alias = keep(results, metric->alias);
    if (!check(results, PI_PUSH(&results->metrics, copy)))
        return PI_NONE;
    return (uint32_t)results->metrics.count - 1;
}

static uint32_t *bucket_of(const struct pi_results *results, uint32_t parent, const char *name,
                           int thread)
{
    uint64_t hash =
        pi_hash_pair(pi_hash_bytes(name, strlen(name)), (uint64_t)parent << 32 | (uint32_t)thread);
    return &results->buckets[hash & (results->bucket_count - 1)];
}

static void put_in_bucket(struct pi_results *results, uint32_t index)
{
    struct pi_line *line = &results->lines.items[index];
    uint32_t *bucket = bucket_of(results, line->parent, line->row.name, line->row.thread);
    line->next_in_bucket = *bucket;
    *bucket = index;
}

static bool reserve_bucket(struct pi_results *results)
{
    if (results->lines.count < results->bucket_count)
        return true;
    size_t count = results->bucket_count ? 4 * results->bucket_count : 64;
    uint32_t *buckets = malloc(count * sizeof *buckets);
    if (!buckets)
        return false;
    free(results->buckets);
    results->buckets = memset(buckets, 0xFF, count * sizeof *buckets);
    results->bucket_count = count;
    for (uint32_t i = 0; i < results->lines.count; i++)
        put_in_bucket(results, i);
    return true;
}

uint32_t pi_results_add_line(struct pi_results *results, uint32_t parent, const char *name,
                             enum pi_region_kind kind, int thread)
{
    if (!check(results, reserve_bucket(results)))
        return PI_NONE;
    for (uint32_t i = *bucket_of(results, parent, name, thread); i != PI_NONE;) {
        const struct pi_line *line = &results->lines.items[i];
        if (line->parent == parent && line->row.kind == kind && line->row.thread == thread &&
            strcmp(line->row.name, name) == 0)
            return i;
        i = line->next_in_bucket;
    }
    struct pi_line line = {
        .row = {.name = keep(results, name), .kind = kind, .thread = thread},
        .parent = parent,
        .first_cell = PI_NONE,
    };
    line.row.depth = parent == PI_NONE ? 0 : results->lines.items[parent].row.depth + 1;
    if (!check(results, PI_PUSH(&results->lines, line)))
        return PI_NONE;
    put_in_bucket(results, (uint32_t)results->lines.count - 1);
    return (uint32_t)results->lines.count - 1;
}

struct pi_cell *pi_results_cell(const struct pi_results *results, uint32_t line, uint32_t metric)
{
    uint32_t index = results->lines.items[line].first_cell;
    while (index != PI_NONE && results->cells.items[index].metric != metric)
        index = results->cells.items[index].next;
    return index == PI_NONE ? NULL : &results->cells.items[index];
}

struct pi_cell *pi_results_add_cell(struct pi_results *results, uint32_t line, uint32_t metric)
{
    if (line == PI_NONE || metric == PI_NONE)
        return NULL;
    struct pi_cell *found = pi_results_cell(results, line, metric);
    if (found)
        return found;
    struct pi_cell cell = {.metric = metric, .next = results->lines.items[line].first_cell};
    if (!check(results, PI_PUSH(&results->cells, cell)))
        return NULL;
    results->lines.items[line].first_cell = (uint32_t)results->cells.count - 1;
    return &results->cells.items[results->cells.count - 1];
}

void pi_results_add_unavailable(struct pi_results *results, const struct pi_unavailable *note)
{
    for (size_t i = 0; i < results->unavailable.count; i++)
        if (strcmp(results->unavailable.items[i].name, note->name) == 0)
            return;
    check(results, PI_PUSH(&results->unavailable, *note));
}

static void summarize(struct pi_results *results)
{
    for (size_t i = 0; i < results->cells.count; i++) {
        struct pi_cell *cell = &results->cells.items[i];
        enum pi_component_kind kind = results->metrics.items[cell->metric].kind;
        cell->statistics = pi_summarize(&cell->moments, kind);
        if (kind == PI_COMPONENT_AMOUNT) {
            cell->statistics.value = cell->statistics.sum = cell->total;
            cell->statistics.self = cell->self;
        }
    }
}

/* A line's row is its parent's next free one, and it reserves as many as its subtree has. */
static void place_rows(struct pi_results *results, uint32_t *sizes, uint32_t *rows)
{
    struct pi_line *lines = results->lines.items;
    for (size_t i = results->lines.count; i-- > 0;) {
        sizes[i]++;
        if (lines[i].parent != PI_NONE)
            sizes[lines[i].parent] += sizes[i];
    }
    uint32_t next_top = 0;
    uint32_t *next_inside = sizes; /* A size is not needed once its line is placed. */
    for (uint32_t i = 0; i < results->lines.count; i++) {
        uint32_t *next = lines[i].parent == PI_NONE ? &next_top : &next_inside[lines[i].parent];
        rows[i] = *next;
        *next += sizes[i];
        next_inside[i] = rows[i] + 1;
        results->order[rows[i]] = i;
        lines[i].row.parent = lines[i].parent == PI_NONE ? -1 : (int64_t)rows[lines[i].parent];
    }
}

struct pi_error *pi_results_order(struct pi_results *results)
{
    size_t count = results->lines.count;
    free(results->order);
    results->order = PI_NEW_ARRAY(uint32_t, count);
    results->row_count = 0;
    uint32_t *scratch = PI_NEW_ARRAY(uint32_t, 2 * count);
    if (check(results, results->order && scratch) && scratch) {
        summarize(results);
        place_rows(results, scratch, scratch + count);
        results->row_count = count;
    }
    free(scratch);
    return pi_error_unless_allocated(!results->has_failed);
}

const struct pi_metric *pi_results_metric(const struct pi_results *results, size_t index)
{
    return results && index < results->metrics.count ? &results->metrics.items[index] : NULL;
}

const struct pi_region_row *pi_results_row(const struct pi_results *results, size_t index)
{
    if (!results || index >= results->row_count)
        return NULL;
    return &results->lines.items[results->order[index]].row;
}

const struct pi_statistics *pi_results_statistics(const struct pi_results *results, size_t row,
                                                  size_t metric)
{
    if (!pi_results_row(results, row) || !pi_results_metric(results, metric))
        return NULL;
    const struct pi_cell *cell = pi_results_cell(results, results->order[row], (uint32_t)metric);
    return cell ? &cell->statistics : NULL;
}

const struct pi_losses *pi_results_losses(const struct pi_results *results)
{
    return results ? &results->losses : NULL;
}
