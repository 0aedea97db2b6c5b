/* What the tables of a call tree, and of two compared, share. */
#ifndef PI_REPORT_TREE_TABLE_H
#define PI_REPORT_TREE_TABLE_H

#include "report/screen.h"
#include "report/table.h"
#include "trees/forest.h"

/* Starts zeroed but for `unit` and `indent`. */
struct pi_tree_table {
    const char *unit;
    const char *indent; /* Of one level, in a table for people; NULL in one of data. */
    struct pi_table table;
    struct pi_arena arena; /* The cells' texts. */
    size_t left_out;       /* Rows. */
    bool is_out_of_memory;
};

void pi_tree_table_deinit(struct pi_tree_table *table);

/* "1.20 ms", "3.00 MiB", "1.5M" or "12.5 W". */
struct pi_line pi_format_amount(double value, const char *unit);

/* These give no value for what is not finite. `sign` goes before a positive amount, for people. */
struct pi_cell pi_amount_cell(struct pi_tree_table *table, double value, const char *sign);
struct pi_cell pi_calls_cell(const struct pi_tree_table *table, double count);
struct pi_cell pi_share_cell(double share);

/* A row's place and name: four columns of data, or one for people. */
void pi_add_name_columns(struct pi_tree_table *table);
/* Adds the row, with those as its last cells. */
void pi_add_tree_row(struct pi_tree_table *table, const struct pi_tree *tree,
                     struct pi_tree_row place, struct pi_row row);

void pi_put_amount(struct pi_json_writer *json, const char *key, double value, const char *unit);
/* `component`, `description`, `unit` and `adds_up`. */
void pi_put_component(struct pi_json_writer *json, const struct pi_tree_component *component);
/* `inputs` and `warnings`. At most `most` of the first. */
void pi_put_forest(struct pi_json_writer *json, const struct pi_forest *forest, size_t most);

/* Two lines of words, the table, and how many rows it leaves out. */
void pi_write_tree_table(const struct pi_tree_table *table, const char *headline,
                         const char *subject, struct pi_style style, FILE *stream);

#endif
