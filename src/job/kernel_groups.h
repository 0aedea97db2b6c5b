/* The job's kernels, filtered and grouped by one of their attributes. */
#ifndef PI_JOB_KERNEL_GROUPS_H
#define PI_JOB_KERNEL_GROUPS_H

#include "job/report.h"

enum pi_attribute {
    PI_BY_KERNEL,
    PI_BY_CLASS,
    PI_BY_OPERATOR,
    PI_BY_SHAPE,
    PI_BY_MODULE,
    PI_BY_SOURCE,
    PI_ATTRIBUTE_COUNT,
};

struct pi_kernel_group {
    const char *name;          /* NULL for kernels without the attribute. */
    const char *operator_name; /* Only by shape, which means little without it. */
    int64_t count;
    int64_t total_ns;
    int64_t max_ns;
    double share; /* Of all kernels, filtered out or not. */
};
typedef PI_VECTOR(struct pi_kernel_group) pi_kernel_groups;

/*
 * Longest first. `filters` is NULL, or for each attribute NULL or a text that it must contain, in
 * any case. Free the groups, even on failure.
 */
bool pi_group_kernels(const struct pi_report *report, enum pi_attribute by,
                      const char *const *filters, pi_kernel_groups *groups);

#endif
