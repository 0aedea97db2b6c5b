/* Renders a machine's ceilings, and regions under them. */
#ifndef PI_REPORT_CEILINGS_H
#define PI_REPORT_CEILINGS_H

#include "ceilings/placement.h"
#include "report/tables/tables.h"
#include "report/tree_table.h"

struct pi_roofline_view {
    const struct pi_ceilings *ceilings;
    const struct pi_forest *forest;       /* With the warnings. */
    const struct pi_placement *placement; /* NULL for the ceilings alone. */
    size_t sort;                          /* Among the choices of the roofline table's option. */
    struct pi_table_view table;
};

/* False when memory runs out. */
bool pi_render_ceilings(const struct pi_roofline_view *view, FILE *stream);

/* placement.c: sorted, with texts in the table's arena. For people if the table has an indent. */
void pi_tabulate_placement(const struct pi_placement *placement, size_t sort,
                           struct pi_tree_table *table);

#endif
