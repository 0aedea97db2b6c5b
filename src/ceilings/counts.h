/* What each region of the toolkit's results computed and moved, and who did it. */
#ifndef PI_CEILINGS_COUNTS_H
#define PI_CEILINGS_COUNTS_H

#include "ceilings/ceilings.h"

enum pi_count_source {
    PI_COUNT_MISSING,
    PI_COUNT_DECLARED,
    PI_COUNT_COUNTED, /* By the hardware, for the calling thread alone. */
};

/* Amounts are of all its calls, with the regions inside. */
struct pi_region_counts {
    uint32_t node; /* In the tree of wall time. */
    double ns;
    double calls;
    double cpu_ns;  /* Of the whole process, or NAN. */
    double threads; /* That made calls, over all ranks. */
    enum pi_count_source flop_source;
    enum pi_count_source byte_source;
    double flops[PI_FLOAT_TYPE_COUNT];
    double bytes;
    double working_set; /* The largest that was declared, or NAN. */
};

struct pi_count_choices {
    enum pi_float_type type; /* Of operations that were counted without one. */
    const char *range;       /* Only the regions of this name, and those in them. */
    const int64_t *rank;
};

/* Free `regions.items`. */
struct pi_counts {
    const struct pi_tree *wall; /* NULL without one. */
    PI_VECTOR(struct pi_region_counts) regions;
};

/* Of the regions that have counts of their own. A miss of the last cache moves `line_bytes`. */
struct pi_error *pi_gather_counts(const struct pi_forest *forest, struct pi_count_choices choices,
                                  double line_bytes, struct pi_counts *counts);

#endif
