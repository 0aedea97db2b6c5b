/* Building blocks of the text report. */
#ifndef PI_REPORT_SCREEN_H
#define PI_REPORT_SCREEN_H

#include "base/text.h"
#include "report/render.h"

#define PI_PLAIN "0"
#define PI_BOLD "1"
#define PI_DIM "2"
#define PI_RED "31"
#define PI_GREEN "32"
#define PI_YELLOW "33"
#define PI_CYAN "36"

/* A line being put together. What does not fit is dropped. */
struct pi_line {
    char text[1024];
    size_t length;
};

void pi_line_add(struct pi_line *line, const char *format, ...) PI_PRINTF(2, 3);

/* As the above, after `separator` unless the line is empty. */
void pi_line_join(struct pi_line *line, const char *separator, const char *format, ...)
    PI_PRINTF(3, 4);

/* Takes one of the codes above. */
void pi_set_ink(FILE *stream, struct pi_style style, const char *code);

void pi_write_bar(FILE *stream, double share, int width);

/* Its most telling parts that fit the width. */
struct pi_line pi_describe_place(const struct pi_place *place, size_t width);

/* From `column` on, its most telling parts first; a framework's frame gets a line of its own. */
void pi_write_place(FILE *stream, const struct pi_place *place, size_t column, size_t width);

/* A kernel's name without its return type, template arguments and parameters. */
struct pi_line pi_short_kernel_name(const char *name);

void pi_write_warning(FILE *stream, struct pi_style style, const char *message);

#endif
