/* An analysed run with its events and its tables: what every export is made of. */
#ifndef PI_EXPORT_SUBJECT_H
#define PI_EXPORT_SUBJECT_H

#include "export/detail.h"
#include "report/table.h"

/* As the commands of these names print them; the first four as `kernels --by`. */
enum pi_subject_table {
    PI_TABLE_KERNELS,
    PI_TABLE_OPERATORS,
    PI_TABLE_CLASSES,
    PI_TABLE_SOURCES,
    PI_TABLE_STEPS,
    PI_TABLE_ROOFLINE,
    PI_TABLE_COUNTERS,
    PI_TABLE_MEMORY,
    PI_TABLE_RANKS,
    PI_TABLE_COLLECTIVES,
    PI_TABLE_COUNT,
};

struct pi_subject {
    struct pi_details *details; /* And through them, the report. */
    struct {
        const char *name;
        struct pi_table table;
    } tables[PI_TABLE_COUNT];
};

/* Fill the tables from the report. Free them even on failure. */
bool pi_subject_tabulate(struct pi_subject *run);
void pi_subject_free_tables(struct pi_subject *run);

#endif
