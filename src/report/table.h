/* A table that can be sorted, and written as text, JSON or CSV. */
#ifndef PI_REPORT_TABLE_H
#define PI_REPORT_TABLE_H

#include "report/render.h"

#define PI_MOST_COLUMNS 17

enum pi_column_type {
    PI_COLUMN_TEXT,
    PI_COLUMN_KERNEL, /* Shortened in the text form. */
    PI_COLUMN_ID,
    PI_COLUMN_COUNT,
    PI_COLUMN_DURATION,
    PI_COLUMN_CHANGE, /* A duration with its sign. */
    PI_COLUMN_BYTES,
    PI_COLUMN_SHARE,
    PI_COLUMN_RATE,
    PI_COLUMN_GROWTH, /* A share with its sign. */
    PI_COLUMN_RATIO,
};

struct pi_column {
    const char *key;     /* In JSON and CSV. */
    const char *heading; /* In the text form, which leaves out a column without one. */
    enum pi_column_type type;
};

/* A fraction in a column of whole numbers, for JSON and CSV. */
#define PI_HAS_MILLIONTHS 2

/* A zeroed cell has no value. */
struct pi_cell {
    const char *text;   /* Borrowed. */
    int64_t number;     /* Of a share or a rate, millionths. */
    uint8_t has_number; /* False, true, or PI_HAS_MILLIONTHS. */
};

static inline struct pi_cell pi_number_cell(int64_t number)
{
    return (struct pi_cell){.number = number, .has_number = true};
}

/* These two give no value for NAN. */
static inline struct pi_cell pi_rounded_cell(double value)
{
    return isnan(value) ? (struct pi_cell){0}
                        : pi_number_cell(llround(pi_at_least(pi_at_most(value, 1e18), -1e18)));
}

static inline struct pi_cell pi_real_cell(double value)
{
    return pi_rounded_cell(value * 1e6);
}

struct pi_row {
    struct pi_cell cells[PI_MOST_COLUMNS];
};

/* Free `rows.items`. */
struct pi_table {
    struct pi_column columns[PI_MOST_COLUMNS];
    size_t column_count;
    PI_VECTOR(struct pi_row) rows;
};

/* Texts and ids rise, and amounts fall. Ties keep their order. False when memory runs out. */
bool pi_table_sort(struct pi_table *table, size_t column);
void pi_table_reverse(struct pi_table *table);

void pi_table_write_text(const struct pi_table *table, struct pi_style style, FILE *stream);
void pi_table_write_markdown(const struct pi_table *table, FILE *stream);
void pi_put_cell(struct pi_json_writer *json, const struct pi_column *column,
                 const struct pi_cell *cell);
void pi_table_put_rows(const struct pi_table *table, struct pi_json_writer *json, const char *key);
void pi_table_write_csv(const struct pi_table *table, FILE *stream);

#endif
