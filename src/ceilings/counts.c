#include "ceilings/counts.h"

enum metric {
    /* The user's counters. */
    FLOPS_64,
    FLOPS_32,
    FLOPS,
    BYTES,
    WORKING_SET,
    /* Components, which may lack a value for some calls. */
    OPERATIONS_64,
    OPERATIONS_32,
    OPERATIONS,
    MISSES,
    LOAD_MISSES,
    STORE_MISSES,
    CPU,
    METRIC_COUNT
};

static const char *const names[METRIC_COUNT] = {
    "flops_fp64",       "flops_fp32",  "flops",       "bytes",       "working_set",
    "PAPI_DP_OPS",      "PAPI_SP_OPS", "PAPI_FP_OPS", "PAPI_L3_TCM", "LLC-load-misses",
    "LLC-store-misses", "cpu"};

/* One region, over the chosen ranks. */
struct tally {
    bool is_chosen;
    bool has_own_counts; /* And not only those of the regions inside. */
    double ns;
    double calls;
    double threads;
    struct {
        double total; /* Of the working set, the largest. */
        double count;
    } metrics[METRIC_COUNT];
};

static bool is_of_rank(const struct pi_tree *tree, const struct pi_tree_cell *cell,
                       const int64_t *rank)
{
    return !rank || *rank == *(const int64_t *)pi_keys_at(&tree->ranks, cell->rank);
}

static struct pi_error *add_wall_time(const struct pi_tree *wall, struct pi_count_choices choices,
                                      struct tally *tallies)
{
    bool has_range = false;
    for (size_t i = 0; i < wall->nodes.count; i++) {
        const struct pi_tree_node *node = &wall->nodes.items[i];
        tallies[i].is_chosen = !choices.range || strcmp(node->name, choices.range) == 0 ||
                               (node->parent != PI_NONE && tallies[node->parent].is_chosen);
        has_range |= tallies[i].is_chosen;
    }
    for (size_t i = 0; i < wall->cells.count; i++) {
        const struct pi_tree_cell *cell = &wall->cells.items[i];
        tallies[cell->node].threads += cell->figures.threads;
        if (is_of_rank(wall, cell, choices.rank)) {
            tallies[cell->node].ns += cell->figures.total;
            tallies[cell->node].calls += cell->figures.count;
        }
    }
    if (choices.rank && pi_keys_find(&wall->ranks, choices.rank) == PI_NONE)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "there is no result of rank %lld",
                               (long long)*choices.rank);
    return has_range || !choices.range
               ? NULL
               : pi_error_create(PI_ERROR_ARGUMENT,
                                 "`profileinsight tree --flat` lists the regions",
                                 "there is no region '%s'", choices.range);
}

static bool add_metric(const struct pi_tree *wall, const struct pi_tree *tree, enum metric metric,
                       const int64_t *rank, struct tally *tallies)
{
    uint32_t *places = PI_NEW_ARRAY(uint32_t, tree->nodes.count); /* Nodes of `wall`. */
    if (!places)
        return false;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const struct pi_tree_node *node = &tree->nodes.items[i];
        uint32_t parent = node->parent == PI_NONE ? PI_NONE : places[node->parent];
        places[i] = parent == PI_NONE && node->parent != PI_NONE
                        ? PI_NONE
                        : pi_tree_find(wall, parent, node->name, node->kind);
    }
    for (size_t i = 0; i < tree->cells.count; i++) {
        const struct pi_tree_cell *cell = &tree->cells.items[i];
        if (places[cell->node] == PI_NONE || cell->figures.count == 0 ||
            !is_of_rank(tree, cell, rank))
            continue;
        struct tally *tally = &tallies[places[cell->node]];
        double *total = &tally->metrics[metric].total;
        *total =
            metric == WORKING_SET ? fmax(*total, cell->figures.max) : *total + cell->figures.total;
        tally->metrics[metric].count += cell->figures.count;
        tally->has_own_counts |=
            metric < WORKING_SET ? cell->figures.self > 0 : metric > WORKING_SET && metric < CPU;
    }
    free(places);
    return true;
}

/* NAN if it is missing, or negative. */
static double amount_of(const struct tally *tally, enum metric metric)
{
    double total = tally->metrics[metric].total;
    double count = tally->metrics[metric].count;
    if (count == 0 || total < 0)
        return NAN;
    return metric > WORKING_SET ? total * tally->calls / count : total;
}

static bool take_declared_flops(const struct tally *tally, enum pi_float_type type, double *flops)
{
    flops[PI_FLOAT_64] = amount_of(tally, FLOPS_64);
    flops[PI_FLOAT_32] = amount_of(tally, FLOPS_32);
    if (!isnan(amount_of(tally, FLOPS)))
        flops[type] = pi_at_least(flops[type], 0) + amount_of(tally, FLOPS);
    return !isnan(flops[PI_FLOAT_64]) || !isnan(flops[PI_FLOAT_32]);
}

/* PAPI_FP_OPS counts both types, so beside one of them it gives the other. */
static bool take_counted_flops(const struct tally *tally, enum pi_float_type type, double *flops)
{
    double both = amount_of(tally, OPERATIONS);
    flops[PI_FLOAT_64] = amount_of(tally, OPERATIONS_64);
    flops[PI_FLOAT_32] = amount_of(tally, OPERATIONS_32);
    enum pi_float_type rest = isnan(flops[type]) ? type : !type;
    if (isnan(flops[rest]))
        flops[rest] = both - pi_at_least(flops[!rest], 0);
    return !isnan(flops[PI_FLOAT_64]) || !isnan(flops[PI_FLOAT_32]);
}

static struct pi_region_counts counts_of(const struct tally *tally, enum pi_float_type type,
                                         double line_bytes)
{
    struct pi_region_counts counts = {.ns = tally->ns,
                                      .calls = tally->calls,
                                      .cpu_ns = amount_of(tally, CPU),
                                      .threads = tally->threads,
                                      .bytes = amount_of(tally, BYTES),
                                      .working_set = amount_of(tally, WORKING_SET)};
    counts.flop_source = take_declared_flops(tally, type, counts.flops)  ? PI_COUNT_DECLARED
                         : take_counted_flops(tally, type, counts.flops) ? PI_COUNT_COUNTED
                                                                         : PI_COUNT_MISSING;
    for (size_t i = 0; i < PI_FLOAT_TYPE_COUNT && counts.flop_source != PI_COUNT_MISSING; i++)
        counts.flops[i] = pi_at_least(counts.flops[i], 0);
    double misses = amount_of(tally, MISSES);
    if (isnan(misses))
        misses = amount_of(tally, LOAD_MISSES) + pi_at_least(amount_of(tally, STORE_MISSES), 0);
    counts.byte_source = !isnan(counts.bytes) ? PI_COUNT_DECLARED
                         : !isnan(misses)     ? PI_COUNT_COUNTED
                                              : PI_COUNT_MISSING;
    counts.bytes = isnan(counts.bytes) ? misses * line_bytes : counts.bytes;
    return counts;
}

struct pi_error *pi_gather_counts(const struct pi_forest *forest, struct pi_count_choices choices,
                                  double line_bytes, struct pi_counts *counts)
{
    const struct pi_tree *wall = pi_forest_find(forest, "wall");
    *counts = (struct pi_counts){wall, {0}};
    if (!wall)
        return NULL;
    struct tally *tallies = PI_NEW_ARRAY(struct tally, wall->nodes.count);
    if (!tallies)
        return pi_error_no_memory();
    struct pi_error *error = add_wall_time(wall, choices, tallies);
    for (enum metric metric = 0; metric < METRIC_COUNT && !error; metric++) {
        const struct pi_tree *tree = pi_forest_find(forest, names[metric]);
        if (tree && !tree->component.is_level)
            error =
                pi_error_unless_allocated(add_metric(wall, tree, metric, choices.rank, tallies));
    }
    for (uint32_t i = 0; i < wall->nodes.count && !error; i++) {
        const struct tally *tally = &tallies[i];
        if (!tally->is_chosen || !tally->has_own_counts || !(tally->ns > 0) || tally->calls == 0)
            continue;
        struct pi_region_counts region = counts_of(tally, choices.type, line_bytes);
        region.node = i;
        error = pi_error_unless_allocated(PI_PUSH(&counts->regions, region));
    }
    free(tallies);
    return error;
}
