/* Renders a comparison of two call trees. What gives a bool gives false when memory runs out. */
#ifndef PI_REPORT_TREE_COMPARISON_H
#define PI_REPORT_TREE_COMPARISON_H

#include "report/tree_table.h"
#include "trees/comparison.h"

/* "wall: the whole goes from ...". */
struct pi_line pi_describe_tree_change(const struct pi_tree_comparison *comparison);
/* What limits that statement. */
struct pi_line pi_qualify_tree_change(const struct pi_tree_comparison *comparison);

/* `style` is NULL for Markdown. */
bool pi_render_tree_comparison(const struct pi_tree_comparison *comparison,
                               const struct pi_style *style, FILE *stream);
bool pi_render_tree_comparison_json(const struct pi_tree_comparison *comparison, FILE *stream);
/* The members of that object, with at most `most` rows and inputs. */
bool pi_put_tree_comparison(struct pi_json_writer *json,
                            const struct pi_tree_comparison *comparison, size_t most);

#endif
