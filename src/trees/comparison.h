/* What changed between two call trees of one component. */
#ifndef PI_TREES_COMPARISON_H
#define PI_TREES_COMPARISON_H

#include "trees/forest.h"

/* A region before and after. Amounts and counts are for one rank, or for one call of the range. */
struct pi_region_shift {
    bool is_there[2];
    double amount[2]; /* Its main figure. */
    double self[2];
    double count[2];
    double error[2]; /* The amount's standard error, and its degrees of freedom. */
    double freedom[2];
    double noise; /* Half the 95% interval of the difference; NAN with too few calls. */
};

struct pi_tree_comparison {
    const struct pi_forest *forests[2];
    const struct pi_tree *trees[2];
    const char *range;              /* Or NULL. */
    struct pi_tree both;            /* The nodes of either. It has no cells. */
    struct pi_strings names;        /* Of those. */
    struct pi_region_shift *shifts; /* By node, and then one for the whole. */
};

/* `component` may be NULL. With a `range`, the forests are cut to it. Release it even on failure.
 */
struct pi_error *pi_compare_trees(struct pi_forest *const forests[2], const char *component,
                                  const char *range, struct pi_tree_comparison *comparison);
void pi_tree_comparison_deinit(struct pi_tree_comparison *comparison);

static inline const struct pi_region_shift *
pi_whole_shift(const struct pi_tree_comparison *comparison)
{
    return &comparison->shifts[comparison->both.nodes.count];
}

static inline double pi_shift_difference(const struct pi_region_shift *shift)
{
    return shift->amount[1] - shift->amount[0];
}

/* As a share of what it was: infinite if that was 0. */
static inline double pi_shift_change(const struct pi_region_shift *shift)
{
    return pi_shift_difference(shift) == 0 ? 0
                                           : pi_shift_difference(shift) / fabs(shift->amount[0]);
}

/* False where the noise is not known. Sums of the same values in another order do not differ. */
static inline bool pi_is_beyond_noise(const struct pi_region_shift *shift)
{
    return fabs(pi_shift_difference(shift)) > shift->noise + 1e-12 * fabs(shift->amount[0]);
}

/* Whether totals are compared although a run is not all there. */
static inline bool pi_compares_parts(const struct pi_tree_comparison *comparison)
{
    return !comparison->range &&
           (comparison->forests[0]->is_partial || comparison->forests[1]->is_partial);
}

#endif
