/* Results as bytes, for sending between the processes of one job. */
#include <string.h>

#include "base/error.h"
#include "measure/results.h"
#include "measure/stream.h"

#define MAGIC "pi-results " PI_VERSION
#define DEEPEST 20000

/* Structs are sent as they are, with no padding in them. Each text follows its struct. */
struct head {
    char magic[32];
    uint64_t flags, process_count, thread_count;
    int64_t start_unix_ns, end_unix_ns;
    struct pi_losses losses;
    uint64_t unavailable_count, metric_count, line_count;
};

struct metric_head {
    uint32_t kind, is_counter;
};

struct line_head {
    uint32_t parent, kind, cell_count;
    int32_t thread;
    uint64_t thread_count, count, open_count;
};

struct packed_cell {
    uint64_t metric;
    struct pi_moments moments;
    double total, self;
};

static void put_text(FILE *stream, const char *text)
{
    fwrite(text, 1, strlen(text) + 1, stream);
}

static void put_line(FILE *stream, const struct pi_results *results, const struct pi_line *line)
{
    const struct pi_region_row *row = &line->row;
    struct line_head head = {line->parent, row->kind,      0, row->thread, row->thread_count,
                             row->count,   row->open_count};
    for (uint32_t i = line->first_cell; i != PI_NONE; i = results->cells.items[i].next)
        head.cell_count++;
    fwrite(&head, sizeof head, 1, stream);
    put_text(stream, row->name);
    for (uint32_t i = line->first_cell; i != PI_NONE; i = results->cells.items[i].next) {
        const struct pi_cell *cell = &results->cells.items[i];
        struct packed_cell packed = {cell->metric, cell->moments, cell->total, cell->self};
        fwrite(&packed, sizeof packed, 1, stream);
    }
}

void pi_results_write_packed(FILE *stream, const struct pi_results *results)
{
    struct head head = {
        .magic = MAGIC,
        .flags = results->flags,
        .process_count = results->process_count,
        .thread_count = results->thread_count,
        .start_unix_ns = results->identity.start_unix_ns,
        .end_unix_ns = results->identity.end_unix_ns,
        .losses = results->losses,
        .unavailable_count = results->unavailable.count,
        .metric_count = results->metrics.count,
        .line_count = results->lines.count,
    };
    fwrite(&head, sizeof head, 1, stream);
    for (size_t i = 0; i < results->unavailable.count; i++) {
        put_text(stream, results->unavailable.items[i].name);
        put_text(stream, results->unavailable.items[i].reason);
    }
    for (size_t i = 0; i < results->metrics.count; i++) {
        const struct pi_metric *metric = &results->metrics.items[i];
        struct metric_head metric_head = {metric->kind, metric->is_counter};
        fwrite(&metric_head, sizeof metric_head, 1, stream);
        put_text(stream, metric->name);
        put_text(stream, metric->unit);
        put_text(stream, metric->description);
        put_text(stream, metric->alias);
    }
    for (size_t i = 0; i < results->lines.count; i++)
        put_line(stream, results, &results->lines.items[i]);
}

struct cursor {
    const char *at;
    size_t left;
};

static bool get(struct cursor *cursor, void *out, size_t size)
{
    if (size > cursor->left)
        return false;
    memcpy(out, cursor->at, size);
    cursor->at += size;
    cursor->left -= size;
    return true;
}

static bool get_text(struct cursor *cursor, const char **out)
{
    size_t length = strnlen(cursor->at, cursor->left);
    if (length == cursor->left)
        return false;
    *out = cursor->at;
    cursor->at += length + 1;
    cursor->left -= length + 1;
    return true;
}

static bool get_unavailable(struct cursor *cursor, struct pi_results *part)
{
    const char *name = NULL, *reason = NULL;
    if (!get_text(cursor, &name) || !get_text(cursor, &reason))
        return false;
    struct pi_unavailable note;
    snprintf(note.name, sizeof note.name, "%s", name);
    snprintf(note.reason, sizeof note.reason, "%s", reason);
    pi_results_add_unavailable(part, &note);
    return true;
}

static bool get_metric(struct cursor *cursor, struct pi_results *part, uint64_t index)
{
    struct metric_head head;
    struct pi_metric metric = {0};
    if (!get(cursor, &head, sizeof head) || head.kind > PI_COMPONENT_RATIO ||
        !get_text(cursor, &metric.name) || !get_text(cursor, &metric.unit) ||
        !get_text(cursor, &metric.description) || !get_text(cursor, &metric.alias))
        return false;
    metric.kind = (enum pi_component_kind)head.kind;
    metric.is_counter = head.is_counter;
    return pi_results_add_metric(part, &metric) == index;
}

static bool get_line(struct cursor *cursor, struct pi_results *part, uint64_t index)
{
    struct line_head head;
    const char *name = NULL;
    if (!get(cursor, &head, sizeof head) || !get_text(cursor, &name) ||
        head.kind > PI_REGION_STEP || (head.parent != PI_NONE && head.parent >= index) ||
        pi_results_add_line(part, head.parent, name, (enum pi_region_kind)head.kind, head.thread) !=
            index)
        return false;
    struct pi_region_row *row = &part->lines.items[index].row;
    row->thread_count = head.thread_count;
    row->count = head.count;
    row->open_count = head.open_count;
    for (uint32_t i = 0; i < head.cell_count; i++) {
        struct packed_cell packed;
        if (!get(cursor, &packed, sizeof packed) || packed.metric >= part->metrics.count)
            return false;
        struct pi_cell *cell = pi_results_add_cell(part, (uint32_t)index, (uint32_t)packed.metric);
        if (!cell)
            return false;
        cell->moments = packed.moments;
        cell->total = packed.total;
        cell->self = packed.self;
    }
    return row->depth < DEEPEST;
}

static bool unpack(struct cursor *cursor, struct pi_results *part)
{
    struct head head;
    if (!get(cursor, &head, sizeof head) || strncmp(head.magic, MAGIC, sizeof head.magic) != 0)
        return false;
    part->flags = (unsigned)head.flags;
    part->process_count = head.process_count;
    part->thread_count = head.thread_count;
    part->identity.start_unix_ns = head.start_unix_ns;
    part->identity.end_unix_ns = head.end_unix_ns;
    part->losses = head.losses;
    bool is_sound = head.start_unix_ns >= 0 && head.end_unix_ns >= 0;
    for (uint64_t i = 0; is_sound && i < head.unavailable_count; i++)
        is_sound = get_unavailable(cursor, part);
    for (uint64_t i = 0; is_sound && i < head.metric_count; i++)
        is_sound = get_metric(cursor, part, i);
    for (uint64_t i = 0; is_sound && i < head.line_count; i++)
        is_sound = get_line(cursor, part, i);
    return is_sound && cursor->left == 0;
}

static struct pi_error *merge(struct pi_results *results, struct pi_results *part,
                              struct cursor cursor)
{
    if (!cursor.at || !unpack(&cursor, part))
        return part->has_failed
                   ? pi_error_no_memory()
                   : pi_error_create(PI_ERROR_FORMAT, NULL,
                                     "the packed results are damaged, or of another release");
    if (part->flags != results->flags)
        return pi_error_create(PI_ERROR_ARGUMENT, "take both with the same flags",
                               "the results differ in being flat or by thread");
    pi_results_add_part(results, part);
    struct pi_identity *who = &results->identity;
    who->rank = -1;
    who->start_unix_ns = pi_min(who->start_unix_ns, part->identity.start_unix_ns);
    who->end_unix_ns = pi_max(who->end_unix_ns, part->identity.end_unix_ns);
    return pi_results_order(results);
}

struct pi_error *pi_results_merge(struct pi_results *results, const void *packed, size_t size)
{
    if (!results)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "there are no results to merge into");
    struct pi_shelter shelter;
    pi_shelter_enter(&shelter);
    struct pi_results *part = pi_results_create(0);
    struct pi_error *error =
        part ? merge(results, part, (struct cursor){packed, size}) : pi_error_no_memory();
    pi_results_destroy(part);
    pi_shelter_leave(&shelter);
    return error;
}
