/* The call trees of one run: one for each component, merged over its files. */
#ifndef PI_TREES_FOREST_H
#define PI_TREES_FOREST_H

#include "readers/results/result.h"

struct pi_forest_input {
    const char *path;
    const char *format;
    int64_t rank; /* -1 for a file of several ranks. */
};

struct pi_forest {
    struct pi_strings strings; /* All its texts. */
    PI_VECTOR(struct pi_tree) trees;
    PI_VECTOR(struct pi_forest_input) inputs;
    PI_VECTOR(struct pi_warning) warnings;
    struct pi_keys hosts; /* Of interned texts: those that the files name. */
    size_t process_count; /* 0 if the files do not tell. */
    bool is_partial;      /* Some of the run is missing, so its totals are too low. */
    bool is_pooled;       /* It is of a merged file, which names only one host. */
    bool is_of_profile;
    bool is_out_of_memory;
};

/* forest.c */

/* NULL when memory runs out. */
struct pi_forest *pi_forest_create(void);
void pi_forest_destroy(struct pi_forest *forest);

/* These set `is_out_of_memory` on failure, when the first two give NULL. */
const char *pi_forest_text(struct pi_forest *forest, const char *text);
/* The tree of the component's name, new if need be. Valid until the next call. */
struct pi_tree *pi_forest_tree(struct pi_forest *forest, struct pi_tree_component component);
void pi_forest_warn(struct pi_forest *forest, const char *id, const char *format, ...)
    PI_PRINTF(3, 4);
void pi_forest_add_result(struct pi_forest *forest, const struct pi_result *result);

/* Cut every tree. Fails if nothing is left. */
struct pi_error *pi_forest_cut(struct pi_forest *forest, struct pi_tree_cut cut);

/* By its name in any case, or NULL. Without a name: wall time, or else the first. */
const struct pi_tree *pi_forest_find(const struct pi_forest *forest, const char *name);

/* load.c */

/*
 * Whether the paths hold a result. With `is_alone`, they must hold no timeline too. Pipes are not
 * looked into.
 */
bool pi_holds_results(const char *const *paths, size_t count, bool is_alone);

struct pi_forest_options {
    uint64_t max_memory; /* 0 for the machine's default. */
    size_t run;          /* Of several, from 1; or 0. */
};

/* Merge the results under the paths. Other files in a folder are passed over. */
struct pi_error *pi_forest_load(struct pi_forest *forest, const char *const *paths, size_t count,
                                struct pi_forest_options options);

/* runs.c: keep the results of one run, each process once, and settle their ranks. */
struct pi_error *pi_settle_results(struct pi_forest *forest, pi_results *results, size_t run);

#endif
