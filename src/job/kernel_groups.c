#include "job/kernel_groups.h"

#include "base/keys.h"
#include "base/text.h"

static const char *attribute_of(const struct pi_kernel_row *row, enum pi_attribute attribute)
{
    const char *const values[PI_ATTRIBUTE_COUNT] = {
        row->kernel, pi_kernel_class_name(row->kind), row->operator_name, row->shape, row->module,
        row->source};
    return values[attribute];
}

static bool passes(const struct pi_kernel_row *row, const char *const *filters)
{
    for (enum pi_attribute attribute = 0; filters && attribute < PI_ATTRIBUTE_COUNT; attribute++) {
        const char *value = attribute_of(row, attribute);
        if (filters[attribute] && !(value && pi_contains_ignoring_case(value, filters[attribute])))
            return false;
    }
    return true;
}

static int compare_groups(const void *a, const void *b)
{
    const struct pi_kernel_group *left = a;
    const struct pi_kernel_group *right = b;
    int order = pi_compare(right->total_ns, left->total_ns);
    order = order ? order : pi_text_compare(left->name, right->name);
    return order ? order : pi_text_compare(left->operator_name, right->operator_name);
}

static bool add_row(struct pi_keys *keys, pi_kernel_groups *groups, const struct pi_kernel_row *row,
                    enum pi_attribute by)
{
    /* Equal texts have equal addresses. */
    const char *key[] = {attribute_of(row, by), by == PI_BY_SHAPE ? row->operator_name : NULL};
    uint32_t number = pi_keys_add(keys, key);
    if (number == PI_NONE ||
        (number == groups->count &&
         !PI_PUSH(groups, (struct pi_kernel_group){.name = key[0], .operator_name = key[1]})))
        return false;
    struct pi_kernel_group *group = &groups->items[number];
    group->count += row->count;
    pi_accumulate(&group->total_ns, row->total_ns);
    group->max_ns = pi_max(group->max_ns, row->max_ns);
    return true;
}

bool pi_group_kernels(const struct pi_report *report, enum pi_attribute by,
                      const char *const *filters, pi_kernel_groups *groups)
{
    *groups = (pi_kernel_groups){0};
    struct pi_keys keys = {.key_size = 2 * sizeof(const char *)};
    int64_t total = 0;
    bool succeeded = true;
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        for (size_t k = 0; k < summary->kernel_count && succeeded; k++) {
            const struct pi_kernel_row *row = &summary->kernels[k];
            pi_accumulate(&total, row->total_ns);
            succeeded = !passes(row, filters) || add_row(&keys, groups, row, by);
        }
    }
    pi_keys_deinit(&keys);
    for (size_t i = 0; i < groups->count; i++)
        groups->items[i].share = pi_share(groups->items[i].total_ns, total);
    if (groups->count > 1)
        qsort(groups->items, groups->count, sizeof *groups->items, compare_groups);
    return succeeded;
}
