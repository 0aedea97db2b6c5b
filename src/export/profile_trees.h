/* A profile's call trees: its GPU time by the code that launched it, and its host's time. */
#ifndef PI_EXPORT_PROFILE_TREES_H
#define PI_EXPORT_PROFILE_TREES_H

#include "export/detail.h"
#include "trees/forest.h"

/* The forest outlives the report. */
struct pi_error *pi_add_profile_trees(struct pi_forest *forest, struct pi_details *details,
                                      bool skips_libraries);

#endif
