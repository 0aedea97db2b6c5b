/* Groups the window's activities by kernel and by where they were launched. */
#include <inttypes.h>

#include "analysis/places.h"
#include "base/demangle.h"

struct key {
    uint32_t kernel;
    uint32_t is_kernel;
    uint32_t operator_name;
    uint32_t shape;
    uint32_t module;
    uint32_t user_frame;
    uint32_t library_frame;
};

struct table {
    struct pi_keys keys;
    PI_VECTOR(struct pi_kernel_row) rows;
};

static struct key key_of(const struct pi_analysis *analysis, const struct pi_activity *activity)
{
    const struct pi_spans *spans = &analysis->profile->spans;
    struct key key = {.kernel = activity->name, .is_kernel = activity->kind == PI_ACTIVITY_KERNEL};
    uint32_t span = activity->launch;
    if (span == PI_NONE)
        return key;
    const uint32_t *names = pi_context_at(analysis, analysis->span_contexts[span])->names;
    key.module = names[PI_FIELD_MODULE];
    key.user_frame = names[PI_FIELD_USER_FRAME];
    key.library_frame = names[PI_FIELD_LIBRARY_FRAME];
    for (int depth = 0; span != PI_NONE && depth < 256; span = spans->parent[span], depth++) {
        if (spans->kind[span] == PI_SPAN_OPERATOR) {
            key.operator_name = spans->name[span];
            key.shape = spans->shape[span];
            break;
        }
    }
    return key;
}

static bool is_in_window(const struct pi_analysis *analysis, uint32_t activity, uint32_t *step)
{
    const struct pi_summary *summary = analysis->summary;
    if (summary->step_count == 0)
        return analysis->profile->activities.items[activity].start >= analysis->window.start;
    *step = pi_step_of_issue(analysis, analysis->issues[activity], *step);
    return *step != PI_NONE && pi_step_counts(&summary->steps[*step]);
}

static bool count_activities(const struct pi_analysis *analysis, struct table *table)
{
    const struct pi_profile *profile = analysis->profile;
    const int64_t *device = analysis->selection->device;
    uint32_t step = PI_NONE;
    for (uint32_t i = 0; i < profile->activities.count; i++) {
        const struct pi_activity *activity = &profile->activities.items[i];
        if ((device && *device != activity->device) || !is_in_window(analysis, i, &step))
            continue;
        struct key key = key_of(analysis, activity);
        uint32_t number = pi_keys_add(&table->keys, &key);
        if (number == PI_NONE ||
            (number == table->rows.count && !PI_PUSH(&table->rows, (struct pi_kernel_row){0})))
            return false;
        struct pi_kernel_row *row = &table->rows.items[number];
        row->count++;
        pi_accumulate(&row->total_ns, activity->end - activity->start);
        row->max_ns = pi_max(row->max_ns, activity->end - activity->start);
    }
    return true;
}

static const char *publish_kernel(struct pi_analysis *analysis, uint32_t name)
{
    const char *text = pi_profile_text(analysis->profile, name);
    char *demangled = pi_demangle(text);
    /* A name that is only partly demangled no longer tells its kernel from others. */
    text = demangled && strchr(demangled, '(') ? demangled : text;
    const char *published = pi_publish(analysis, text, strlen(text));
    free(demangled);
    return published;
}

/* Without the spaces and line breaks that the file's layout put in. */
static const char *publish_shape(struct pi_analysis *analysis, uint32_t name)
{
    char shape[4096];
    size_t length = 0;
    for (const char *at = pi_profile_text(analysis->profile, name); *at && length < sizeof shape;
         at++)
        if ((signed char)*at > ' ')
            shape[length++] = *at;
    return pi_publish(analysis, shape, length);
}

static const char *publish_source(struct pi_analysis *analysis, const struct pi_place *place)
{
    char text[2048];
    int length = snprintf(text, sizeof text, "%.700s:%" PRId64 " %.200s", place->file, place->line,
                          place->function ? place->function : "");
    if (place->framework_file)
        length +=
            snprintf(text + length, sizeof text - (size_t)length, " → %.700s:%" PRId64 " %.200s",
                     place->framework_file, place->framework_line,
                     place->framework_function ? place->framework_function : "");
    return pi_publish(analysis, text, (size_t)length);
}

static void name_row(struct pi_analysis *analysis, const struct key *key, const char **kernel_names,
                     struct pi_kernel_row *row)
{
    const uint32_t names[PI_FIELD_COUNT] = {[PI_FIELD_USER_FRAME] = key->user_frame,
                                            [PI_FIELD_LIBRARY_FRAME] = key->library_frame,
                                            [PI_FIELD_MODULE] = key->module,
                                            [PI_FIELD_OPERATOR] = key->operator_name};
    struct pi_place place = pi_place_of(analysis, names);
    if (!kernel_names[key->kernel])
        kernel_names[key->kernel] = publish_kernel(analysis, key->kernel);
    row->kernel = kernel_names[key->kernel];
    row->operator_name = place.operator_name;
    row->module = place.module;
    row->shape = publish_shape(analysis, key->shape);
    row->kind = key->is_kernel ? pi_refine_kernel_class(analysis->kernel_roles[key->kernel].kind,
                                                        place.operator_name)
                               : PI_CLASS_COPY;
    row->source = place.file ? publish_source(analysis, &place) : NULL;
}

bool pi_tabulate_kernels(struct pi_analysis *analysis)
{
    struct pi_summary *summary = analysis->summary;
    struct table table = {.keys = {.key_size = sizeof(struct key)}};
    const char **kernel_names =
        PI_NEW_ARRAY(const char *, analysis->profile->strings.entries.count);
    if (kernel_names && count_activities(analysis, &table))
        summary->kernels =
            pi_arena_allocate(&summary->arena, table.rows.count * sizeof *summary->kernels);
    for (uint32_t i = 0; summary->kernels && i < table.rows.count; i++) {
        name_row(analysis, pi_keys_at(&table.keys, i), kernel_names, &table.rows.items[i]);
        summary->kernels[summary->kernel_count++] = table.rows.items[i];
    }
    free(kernel_names);
    free(table.rows.items);
    pi_keys_deinit(&table.keys);
    return summary->kernels != NULL;
}
