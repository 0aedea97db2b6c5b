/* Call trees: what the toolkit or timemory measured, or a profile's time by its stacks. */
#ifndef PI_MODEL_TREE_H
#define PI_MODEL_TREE_H

#include <math.h>

#include "base/error.h"
#include "base/intern.h"
#include "base/keys.h"

#define PI_UNIT_NS "ns"
#define PI_UNIT_BYTES "bytes"

/* The calls of one region. NAN is unknown, and so are all calls where the count is 0. */
struct pi_figures {
    double count;
    double total;
    double self;
    double mean; /* These four are of one call. */
    double min;
    double max;
    double squares;  /* The sum of the squared distances from the mean. */
    double weight;   /* Of the mean, where that is not the count; or 0. */
    bool is_implied; /* It was not measured, and its total is that of the regions under it. */
    double threads;  /* That made the calls, by the toolkit's count; or 0. */
};

#define PI_NO_FIGURES ((struct pi_figures){0, NAN, NAN, NAN, NAN, NAN, NAN, 0, false, 0})

/* All but the first run beside the other regions, and so are no part of their parent's total. */
enum pi_region_kind {
    PI_REGION_NESTED,
    PI_REGION_OVERLAPPING,
    PI_REGION_STEP,
};

struct pi_tree_node {
    const char *name; /* Interned, so that equal names are one pointer. */
    uint32_t parent;  /* An earlier node, or PI_NONE. */
    uint32_t depth;   /* 0 at the top. */
    enum pi_region_kind kind;
};

/* One node on one rank. */
struct pi_tree_cell {
    uint32_t node;
    uint32_t rank; /* Its number in the tree's `ranks`. */
    struct pi_figures figures;
};

struct pi_tree_component {
    const char *name;
    const char *alias;       /* timemory's name for it, or NULL. */
    const char *description; /* Or NULL. */
    const char *unit;        /* One of the two above, the file's own word, or "" for a count. */
    bool is_level;           /* Its values do not add up, as a percentage: it has no totals. */
    bool is_peak;            /* A level that is known by its maximum, and not its mean. */
};

/* One component's tree. Its texts are borrowed. */
struct pi_tree {
    struct pi_tree_component component;
    PI_VECTOR(struct pi_tree_node) nodes;
    PI_VECTOR(struct pi_tree_cell) cells;
    struct pi_keys node_keys;
    struct pi_keys cell_keys;
    struct pi_keys ranks; /* Of int64_t. */
    size_t pooled_ranks;  /* That each of those stands for: more than 1 in a merged file. */
    bool is_flat;         /* The nodes at the top hold each other's amounts. */
    bool has_nested_top;
};

static inline size_t pi_tree_rank_count(const struct pi_tree *tree)
{
    return tree->ranks.count * tree->pooled_ranks;
}

/* Whether the node's amount is a part of its parent's, or of the whole. */
static inline bool pi_is_part(const struct pi_tree *tree, size_t node)
{
    return tree->nodes.items[node].kind == PI_REGION_NESTED ||
           (tree->nodes.items[node].parent == PI_NONE && !tree->has_nested_top);
}

/* The one figure that stands for a region. */
static inline double pi_main_figure(const struct pi_tree *tree, const struct pi_figures *figures)
{
    return tree->component.is_peak    ? figures->max
           : tree->component.is_level ? figures->mean
                                      : figures->total;
}

/* tree.c */

void pi_tree_init(struct pi_tree *tree, struct pi_tree_component component);
void pi_tree_deinit(struct pi_tree *tree);

/* These two find it or add it, and give PI_NONE when memory runs out. */
uint32_t pi_tree_node(struct pi_tree *tree, uint32_t parent, const char *name,
                      enum pi_region_kind kind);
uint32_t pi_tree_rank(struct pi_tree *tree, int64_t rank);
/* PI_NONE if it is not there. */
uint32_t pi_tree_find(const struct pi_tree *tree, uint32_t parent, const char *name,
                      enum pi_region_kind kind);

/* These two are false when memory runs out. */
bool pi_tree_add(struct pi_tree *tree, uint32_t node, int64_t rank, struct pi_figures figures);

struct pi_tree_cut {
    const char *range;   /* Only what lies in the regions of this name, which become the top. */
    const int64_t *rank; /* Only this rank. */
    bool is_flat;        /* One node for each name. A total counts recursive calls once. */
};
/* Release `out` even on failure. */
bool pi_tree_cut(const struct pi_tree *tree, struct pi_tree_cut cut, struct pi_tree *out);

void pi_merge_figures(struct pi_figures *into, struct pi_figures more);

/* A node over all ranks. */
struct pi_node_sum {
    struct pi_figures figures;
    size_t ranks; /* That measured it. */
    /* Of each rank's main figure. A total is 0 on a rank that never came there. */
    double rank_min;
    double rank_mean;
    double rank_max;
    int64_t max_rank;
    double own_squares; /* As `squares`, but from each rank's own mean. */
    double covered;     /* Its total, or without one that of the nodes under it. */
};

/*
 * By node, and then one more for the whole tree, which has only `covered`. To be freed; NULL when
 * memory runs out.
 */
struct pi_node_sum *pi_sum_tree(const struct pi_tree *tree);

/* tree_order.c */

struct pi_tree_order {
    bool by_name; /* In place of the keys. */
    bool is_reversed;
    size_t depth; /* Levels to keep, and */
    size_t top;   /* the most rows: the weightiest, with the rows above them. 0 for all. */
};

struct pi_tree_row {
    uint32_t node;
    uint32_t parent; /* A row, or PI_NONE. */
};

/* Each row is followed by those under it. Free `items`. */
struct pi_tree_rows {
    struct pi_tree_row *items;
    size_t count;
    size_t left_out; /* By `top`. */
};

/* Siblings come by falling key. Keys and weights are by node. False when memory runs out. */
bool pi_order_tree(const struct pi_tree *tree, const double *keys, const double *weights,
                   struct pi_tree_order order, struct pi_tree_rows *rows);

#endif
