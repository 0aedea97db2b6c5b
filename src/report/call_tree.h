/* Renders a call tree. What gives a bool gives false when memory runs out. */
#ifndef PI_REPORT_CALL_TREE_H
#define PI_REPORT_CALL_TREE_H

#include "report/tree_table.h"

enum pi_tree_sort {
    PI_SORT_TOTAL,
    PI_SORT_SELF,
    PI_SORT_COUNT,
    PI_SORT_MEAN,
    PI_SORT_MAX,
    PI_SORT_SPREAD,
    PI_SORT_NAME,
    PI_SORT_FILE,
};

struct pi_tree_choices {
    bool is_flat;
    enum pi_tree_sort sort;
    struct pi_tree_order order;
};

/* A tree with its sums, by call path and by name. */
struct pi_tree_view {
    const struct pi_forest *forest;
    const struct pi_tree *tree;
    struct pi_tree flat;
    struct pi_node_sum *sums;
    struct pi_node_sum *flat_sums;
    double whole; /* NAN for a level. */
};

/* Close it even on failure. */
bool pi_tree_view_open(struct pi_tree_view *view, const struct pi_forest *forest,
                       const struct pi_tree *tree);
void pi_tree_view_close(struct pi_tree_view *view);

/* "solve has the most time of its own: 45%." */
struct pi_line pi_tree_headline(const struct pi_tree_view *view);
/* "wall · 3.20 s in all · 4 ranks". */
struct pi_line pi_tree_subject(const struct pi_tree_view *view);

bool pi_render_tree_text(const struct pi_tree_view *view, struct pi_tree_choices choices,
                         struct pi_style style, FILE *stream);
bool pi_render_tree_csv(const struct pi_tree_view *view, struct pi_tree_choices choices,
                        FILE *stream);
bool pi_render_tree_json(const struct pi_tree_view *view, struct pi_tree_choices choices,
                         FILE *stream);
/* As `analyze --json`: no verdict, and the tree under `tree`. */
bool pi_render_tree_analysis(const struct pi_tree_view *view, FILE *stream);

/* The members of the tree's object, from `component` on. */
bool pi_put_tree(struct pi_json_writer *json, const struct pi_tree_view *view,
                 struct pi_tree_choices choices);

#define PI_NO_VERDICT "A call tree has no timeline, so it cannot tell what limits a GPU."

#endif
