/* The HTML report: web/ with the data of one run, or of two. */
#ifndef PI_EXPORT_PAGE_H
#define PI_EXPORT_PAGE_H

#include "export/subject.h"
#include "job/comparison.h"
#include "report/call_tree.h"
#include "trees/comparison.h"

/* One run, or the two of a comparison. */
struct pi_error *pi_write_page(const struct pi_subject *runs,
                               const struct pi_comparison *comparison, FILE *stream);

/* The view first, and then the other components of its forest. */
struct pi_error *pi_write_tree_page(const struct pi_tree_view *view, FILE *stream);
struct pi_error *pi_write_tree_comparison_page(const struct pi_tree_comparison *comparison,
                                               FILE *stream);

#endif
