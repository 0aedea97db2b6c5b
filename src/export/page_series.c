/* The page's charts. A series that is too long keeps the extreme of each stretch of it. */
#include "base/sort.h"
#include "export/page_data.h"
#include "export/stretches.h"
#include "report/screen.h"
#include "rules/job_case.h"

#define MOST_LOGS 16

static size_t stride_of(size_t count, size_t most)
{
    return count > most && most > 0 ? (count + most - 1) / most : 1;
}

static bool put_nothing(struct pi_json_writer *json)
{
    pi_json_put_string(json, NULL, NULL);
    return true;
}

struct level {
    int64_t time;
    int64_t allocated;
    int64_t reserved;
};

/* In order of time, to be freed. */
static struct level *list_levels(const struct pi_profile *profile, int64_t device, size_t *count)
{
    const struct pi_allocation *allocations = profile->allocations.items;
    uint32_t *rows = pi_order_allocations(profile);
    struct level *levels = rows ? PI_NEW_ARRAY(struct level, profile->allocations.count) : NULL;
    int64_t allocated = 0;
    for (size_t i = 0; levels && i < profile->allocations.count; i++) {
        const struct pi_allocation *own = &allocations[rows[i]];
        if (own->device != device)
            continue;
        allocated = pi_level_after(allocated, own);
        levels[(*count)++] = (struct level){own->time, allocated, own->reserved};
    }
    free(rows);
    return levels;
}

bool pi_put_memory_series(struct pi_json_writer *json, void *context, size_t most)
{
    const struct pi_memory_series *series = context;
    const struct pi_memory_use *use = series->use;
    const struct pi_analysis *analysis = &series->detail->analysis;
    const struct pi_summary *summary = series->detail->summary;
    size_t all = 0;
    struct level *levels = list_levels(analysis->profile, use->device, &all);
    if (!levels)
        return false;
    int64_t zero = levels[0].time;
    size_t count = 0;
    for (size_t i = 0, stride = stride_of(all, most); i < all; i++)
        if (i % stride == 0 || levels[i].allocated > levels[count - 1].allocated)
            levels[(count += i % stride == 0) - 1] = levels[i];
    pi_json_open(json, NULL, '{');
    pi_json_put_integer(json, "rank", summary->origin.rank);
    pi_json_put_integer_or_null(json, "device", use->device, use->device >= 0);
    pi_json_put_integer(json, "peak_bytes", use->peak);
    pi_json_put_integer_or_null(json, "reserved_bytes", use->reserved, use->reserved >= 0);
    pi_json_put_integer_or_null(json, "capacity_bytes", use->capacity, use->capacity >= 0);
    pi_json_put_boolean(json, "relative", use->is_relative);
    PI_PUT_COLUMN(json, "time", count, levels[i].time - zero);
    PI_PUT_COLUMN(json, "allocated", count, levels[i].allocated);
    if (use->reserved > 0)
        PI_PUT_COLUMN(json, "reserved", count, pi_max(levels[i].reserved, levels[i].allocated));
    else
        pi_json_put_string(json, "reserved", NULL);
    pi_json_open(json, "steps", '[');
    for (size_t i = 0; i < summary->step_count;
         i += stride_of(summary->step_count, most / 10 + 1)) {
        pi_json_open(json, NULL, '{');
        pi_json_put_integer(json, "step", summary->steps[i].number);
        pi_json_put_integer(json, "start", pi_detail_issue_start(series->detail, i) - zero);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
    pi_json_close(json, '}');
    free(levels);
    return true;
}

struct timed_step {
    const struct pi_step *step;
    const struct pi_usage *usage;
};

static int64_t length_of(struct timed_step own)
{
    return own.step->end - own.step->start;
}

static void put_steps(struct pi_json_writer *json, const struct timed_step *steps, size_t count)
{
    PI_PUT_COLUMN(json, "step", count, steps[i].step->number);
    PI_PUT_COLUMN(json, "duration_ns", count, length_of(steps[i]));
    pi_json_open(json, "status", '[');
    for (size_t i = 0; i < count; i++)
        pi_json_put_string(json, NULL, pi_step_status_name(steps[i].step->status));
    pi_json_close(json, ']');
    pi_json_open(json, "class", '[');
    for (size_t i = 0; i < count; i++)
        pi_json_put_string(json, NULL, pi_step_class_name(steps[i].step->kind));
    pi_json_close(json, ']');
    pi_json_open(json, "parts", '[');
    for (int part = 0; part < PI_PART_COUNT; part++) {
        bool occurs = false;
        for (size_t i = 0; i < count; i++)
            occurs |= steps[i].usage->ns[part] != 0;
        if (occurs)
            PI_PUT_COLUMN(json, NULL, count, steps[i].usage->ns[part]);
        else
            put_nothing(json);
    }
    pi_json_close(json, ']');
}

/* Of the main rank's busiest device, over all of its captures. */
bool pi_put_step_times(struct pi_json_writer *json, void *context, size_t most)
{
    const struct pi_exhibits *exhibits = context;
    const struct pi_report *report = exhibits->report;
    if (!exhibits->main || exhibits->main->step_count == 0)
        return put_nothing(json);
    PI_VECTOR(struct timed_step) steps = {0};
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        if (summary->origin.rank != exhibits->main->origin.rank || summary->track_count == 0)
            continue;
        const struct pi_track *track = pi_main_track(&(struct pi_member){.summary = summary});
        for (size_t k = 0; k < summary->step_count; k++) {
            if (!PI_PUSH(&steps, (struct timed_step){&summary->steps[k], &track->steps[k]})) {
                free(steps.items);
                return false;
            }
        }
    }
    size_t count = 0;
    size_t stride = stride_of(steps.count, most);
    for (size_t i = 0; i < steps.count; i++)
        if (i % stride == 0 || length_of(steps.items[i]) > length_of(steps.items[count - 1]))
            steps.items[(count += i % stride == 0) - 1] = steps.items[i];
    struct pi_line of = {0};
    if (report->overview.rank_count > 1)
        pi_line_add(&of, "rank %" PRId64, exhibits->main->origin.rank);
    if (exhibits->main->track_count > 1)
        pi_line_join(&of, ", ", "GPU %" PRId64,
                     pi_main_track(&(struct pi_member){.summary = exhibits->main})->id);
    if (stride > 1)
        pi_line_join(&of, ", ", "the longest of each %zu steps", stride);
    pi_json_open(json, NULL, '{');
    pi_json_put_string(json, "of", of.length > 0 ? of.text : NULL);
    put_steps(json, steps.items, count);
    pi_json_close(json, '}');
    free(steps.items);
    return true;
}

static void put_heat_row(struct pi_json_writer *json, const struct pi_member *member, size_t steps,
                         size_t stride)
{
    double usual = (member->typical ? member->typical : member)->own_ns;
    for (size_t first = 0; first < steps; first += stride) {
        double worst = 0;
        for (size_t step = first; step < pi_min_size(first + stride, member->step_count); step++)
            worst = pi_at_least(worst, member->own[step]);
        bool is_known = first < member->step_count && usual > 0;
        pi_json_put_integer_or_null(
            json, NULL, is_known ? pi_rounded_cell(1000 * (worst / usual - 1)).number : 0,
            is_known);
    }
}

bool pi_put_heat(struct pi_json_writer *json, void *context, size_t most)
{
    const struct pi_cluster *cluster = &((const struct pi_exhibits *)context)->report->cluster;
    const struct pi_member *end = cluster->members + cluster->member_count;
    const struct pi_member *longest = NULL;
    for (const struct pi_member *own = cluster->members; own < end; own++)
        longest = own->own && (!longest || own->step_count > longest->step_count) ? own : longest;
    if (!longest || longest->summary->step_count == 0 || cluster->member_count < 2)
        return put_nothing(json);
    size_t stride = stride_of(longest->step_count, most / cluster->member_count + 1);
    const struct pi_step *steps = &longest->summary->steps[longest->first_step];
    pi_json_open(json, NULL, '{');
    pi_json_open(json, "ranks", '[');
    for (const struct pi_member *own = cluster->members; own < end; own++)
        if (own->own)
            pi_json_put_integer(json, NULL, own->summary->origin.rank);
    pi_json_close(json, ']');
    PI_PUT_COLUMN(json, "steps", (longest->step_count + stride - 1) / stride,
                  steps[i * stride].number);
    pi_json_put_integer(json, "steps_per_column", (int64_t)stride);
    pi_json_open(json, "excess", '[');
    for (const struct pi_member *own = cluster->members; own < end; own++)
        if (own->own)
            put_heat_row(json, own, longest->step_count, stride);
    pi_json_close(json, ']');
    pi_json_close(json, '}');
    return true;
}

/* The mean of each `stride` samples. */
static void put_reading(struct pi_json_writer *json, const char *key,
                        const struct pi_device_log *log, enum pi_reading reading, size_t stride)
{
    size_t known = 0;
    for (size_t i = 0; i < log->samples.count; i++)
        known += isfinite(log->samples.items[i].values[reading]) != 0;
    if (known == 0) {
        pi_json_put_string(json, key, NULL);
        return;
    }
    pi_json_open(json, key, '[');
    for (size_t first = 0; first < log->samples.count; first += stride) {
        double sum = 0;
        known = 0;
        for (size_t i = first; i < pi_min_size(first + stride, log->samples.count); i++) {
            float value = log->samples.items[i].values[reading];
            sum += isfinite(value) ? value : 0;
            known += isfinite(value) != 0;
        }
        if (known > 0)
            pi_json_put_share(json, NULL, sum / (double)known);
        else
            put_nothing(json);
    }
    pi_json_close(json, ']');
}

static void put_log(struct pi_json_writer *json, const struct pi_device_log *log,
                    enum pi_throttle throttle, size_t most)
{
    static const struct {
        const char *key;
        enum pi_reading reading;
    } readings[] = {{"load", PI_READING_LOAD},
                    {"power_w", PI_READING_POWER},
                    {"clock_mhz", PI_READING_CLOCK},
                    {"temperature_c", PI_READING_TEMPERATURE},
                    {"memory_mib", PI_READING_MEMORY_USED},
                    {"tensor_use", PI_READING_TENSOR_USE},
                    {"dram_use", PI_READING_DRAM_USE}};
    size_t stride = stride_of(log->samples.count, most);
    size_t count = (log->samples.count + stride - 1) / stride;
    bool is_timed = true;
    for (size_t i = 0; i < count; i++)
        is_timed &= log->samples.items[i * stride].time != PI_UNTIMED;
    pi_json_open(json, NULL, '{');
    pi_json_put_integer(json, "id", log->device.id);
    pi_json_put_string(json, "name", log->name);
    pi_json_put_string(json, "path", log->path);
    pi_json_put_string(json, "throttle", pi_throttle_name(throttle));
    if (is_timed)
        PI_PUT_COLUMN(json, "time", count, log->samples.items[i * stride].time - log->first);
    else
        pi_json_put_string(json, "time", NULL);
    pi_json_open(json, "readings", '{');
    for (size_t i = 0; i < PI_COUNT(readings); i++)
        put_reading(json, readings[i].key, log, readings[i].reading, stride);
    pi_json_close(json, '}');
    pi_json_close(json, '}');
}

static enum pi_throttle throttle_of(const struct pi_report *report, const struct pi_device_log *log)
{
    for (size_t i = 0; i < report->healths.count; i++)
        if (report->healths.items[i].path == log->path &&
            report->healths.items[i].id == log->device.id)
            return report->healths.items[i].throttle;
    return PI_THROTTLE_NONE;
}

bool pi_put_telemetry(struct pi_json_writer *json, void *context, size_t most)
{
    const struct pi_exhibits *exhibits = context;
    const pi_device_logs *sides = &exhibits->report->sides.logs;
    size_t count = 0;
    pi_json_open(json, NULL, '[');
    for (int wants_throttled = 1; wants_throttled >= 0; wants_throttled--) {
        for (size_t i = 0; i < sides->count + exhibits->logs.count && count < MOST_LOGS; i++) {
            const struct pi_device_log *log =
                i < sides->count ? &sides->items[i] : &exhibits->logs.items[i - sides->count];
            enum pi_throttle throttle = throttle_of(exhibits->report, log);
            if ((throttle != PI_THROTTLE_NONE) == wants_throttled) {
                put_log(json, log, throttle, most);
                count++;
            }
        }
    }
    pi_json_close(json, ']');
    return true;
}

/* The widest nodes, among which are their parents. */
bool pi_put_flame(struct pi_json_writer *json, void *context, size_t most)
{
    const struct pi_exhibits *exhibits = context;
    const struct pi_stack_node *nodes = exhibits->stacks.nodes.items;
    size_t all = exhibits->stacks.nodes.count;
    if (all == 0)
        return put_nothing(json);
    int64_t *ns = PI_NEW_ARRAY(int64_t, 2 * all);
    uint32_t *kept = PI_NEW_ARRAY(uint32_t, 2 * all);
    bool allocated = ns && kept;
    for (size_t i = all; allocated && i-- > 0;) {
        pi_accumulate(&ns[i], nodes[i].own_ns);
        if (nodes[i].parent != PI_NONE)
            pi_accumulate(&ns[nodes[i].parent], ns[i]);
        ns[all + i] = ns[i];
    }
    if (allocated) {
        int64_t least = all > most ? pi_select(ns + all, all, all - most - 1) : 0;
        uint32_t *places = kept + all;
        size_t count = 0;
        for (uint32_t i = 0; i < all; i++)
            if (ns[i] > least)
                kept[places[i] = (uint32_t)count++] = i;
        pi_json_open(json, NULL, '{');
        pi_json_put_integer(json, "rank", exhibits->main->origin.rank);
        pi_json_put_boolean(json, "is_host", exhibits->main->is_host_only);
        pi_json_open(json, "name", '[');
        for (size_t i = 0; i < count; i++)
            pi_json_put_string(json, NULL, nodes[kept[i]].name);
        pi_json_close(json, ']');
        PI_PUT_COLUMN(json, "parent", count,
                      nodes[kept[i]].parent == PI_NONE ? -1
                                                       : (int64_t)places[nodes[kept[i]].parent]);
        PI_PUT_COLUMN(json, "ns", count, ns[kept[i]]);
        PI_PUT_COLUMN(json, "user", count, nodes[kept[i]].is_user_code);
        pi_json_close(json, '}');
    }
    free(ns);
    free(kept);
    return allocated;
}
