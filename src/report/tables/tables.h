/* The tables behind a verdict, for the commands of their names, the exports and the API. */
#ifndef PI_REPORT_TABLES_TABLES_H
#define PI_REPORT_TABLES_TABLES_H

#include "base/option.h"
#include "report/table.h"

#define PI_MOST_TABLE_OPTIONS 16

/* For each of the options its checked value: NULL if it is not given, "" for a switch that is. */
struct pi_choices {
    const struct pi_option *options;
    const char *const *values;
};

const char *pi_chosen(const struct pi_choices *choices, const char *name);
/* The position of the value among the option's choices; 0 if it is not given. */
size_t pi_chosen_position(const struct pi_choices *choices, const char *name);

/* To add a table: define one of these, and list it in tables.c and in src/cli/tables.c. */
struct pi_table_kind {
    const char *name;
    const struct pi_option *options;
    /* Fills the table in the order asked for. Sets *empty_note to say why it may have no rows. */
    bool (*fill)(const struct pi_choices *choices, const struct pi_report *report,
                 struct pi_table *table, const char **empty_note);
    struct pi_extras extras; /* The least analysis that it needs. */
    /* Optional: what goes before the rows. */
    void (*write_heading)(const struct pi_report *report, FILE *stream);
    void (*put_heading)(struct pi_json_writer *json, const struct pi_report *report);
    /* Optional: what follows the rows of the text form. */
    void (*write_footing)(const struct pi_choices *choices, const struct pi_report *report,
                          const struct pi_table *table, struct pi_style style, FILE *stream);
};

extern const struct pi_table_kind pi_kernels_table, pi_steps_table, pi_ranks_table, pi_memory_table,
    pi_roofline_table, pi_counters_table;
extern const struct pi_option pi_kernels_table_options[], pi_steps_table_options[],
    pi_ranks_table_options[], pi_memory_table_options[], pi_roofline_table_options[],
    pi_counters_table_options[];

/* NULL if there is none. */
const struct pi_table_kind *pi_find_table(const char *name);

struct pi_table_view {
    enum pi_format format; /* Text, JSON or CSV. */
    struct pi_style style;
    bool is_for_terminal; /* Otherwise the rows are wider than the style says. */
    bool is_reversed;
    size_t top; /* 0 for all rows. */
};

/* Reverses and cuts the rows as the view says. Returns how many it leaves out. */
size_t pi_apply_view(struct pi_table *table, const struct pi_table_view *view);
void pi_write_viewed_rows(const struct pi_table *table, const struct pi_table_view *view,
                          size_t left_out, FILE *stream);
/* `columns`, `why_empty` and `rows`. */
void pi_put_table(struct pi_json_writer *json, const struct pi_table *table,
                  const char *empty_note);

/* `values` are as in pi_choices. False when memory runs out. */
bool pi_render_table(const struct pi_table_kind *kind, const char *const *values,
                     const struct pi_report *report, const struct pi_table_view *view,
                     FILE *stream);

#endif
