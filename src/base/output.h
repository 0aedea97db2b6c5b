/* Writing a profile's text so that it stays text: on a terminal, in JSON and in a spreadsheet. */
#ifndef PI_BASE_OUTPUT_H
#define PI_BASE_OUTPUT_H

#include <stdio.h>

#include "base/common.h"

/* Columns that pi_write_text() takes for the whole text. */
size_t pi_text_width(const char *text);

/* Write the bytes up to `end`, with controls, direction marks and invalid bytes spelled out. */
void pi_write_text(FILE *stream, const char *text, const char *end);

/* The same within `width` columns, with "…" for a middle that does not fit. Returns the columns. */
size_t pi_write_fitted(FILE *stream, const char *text, size_t width);

/* The same in lines of `width` columns, of which `indent` are taken on each. Ends the last line. */
void pi_write_wrapped(FILE *stream, const char *text, size_t indent, size_t width);

/* A quoted string, or null. */
void pi_write_json_string(FILE *stream, const char *text);

/* Six decimals, whatever the locale.  */
void pi_write_share(FILE *stream, double share);

/* A field that no spreadsheet takes for a formula. NULL is empty. */
void pi_write_csv_field(FILE *stream, const char *text);

#endif
