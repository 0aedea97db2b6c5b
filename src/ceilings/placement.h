/* Where regions stand under the ceilings. docs/roofline.md has the rules. */
#ifndef PI_CEILINGS_PLACEMENT_H
#define PI_CEILINGS_PLACEMENT_H

#include "ceilings/counts.h"

/* NAN and NULL are unknown. */
struct pi_placed_region {
    struct pi_region_counts counts;
    const char *type; /* "fp64", "fp32" or "mixed". */
    size_t level;
    double threads; /* That work for one call. */
    double sharers; /* That work on its machine meanwhile, with those. */
    double gflops;  /* These two are of a call. */
    double gb_per_s;
    double intensity; /* Operations for a byte. */
    double of_compute;
    double of_bandwidth;
    double of_roof;    /* The larger of those two, */
    const char *roof;  /* and which: "compute", or a level. */
    const char *limit; /* One of those, or "neither". */
};

struct pi_placement_choices {
    struct pi_count_choices counts;
    const size_t *level; /* Or NULL, for that which holds the working set. */
    size_t threads;      /* That work for each call, or 0. */
};

/* Free `regions.items`. */
struct pi_placement {
    const struct pi_tree *wall;
    PI_VECTOR(struct pi_placed_region) regions;
};

/* Adds its doubts to the forest's warnings, and borrows from the forest. */
struct pi_error *pi_place_regions(struct pi_forest *forest, const struct pi_ceilings *ceilings,
                                  struct pi_placement_choices choices,
                                  struct pi_placement *placement);

#endif
