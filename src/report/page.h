/* The text report while it is written. */
#ifndef PI_REPORT_PAGE_H
#define PI_REPORT_PAGE_H

#include "report/screen.h"

#define PI_FULL_DETAIL 5

struct pi_page {
    const struct pi_report *report;
    struct pi_style style;
    FILE *stream;
    size_t detail;            /* From PI_FULL_DETAIL down to 0, until the report fits. */
    int parts[PI_PART_COUNT]; /* Largest first. */
};

static inline void pi_write_inked(const struct pi_page *page, const char *ink, const char *text,
                                  size_t indent)
{
    pi_set_ink(page->stream, page->style, ink);
    fprintf(page->stream, "%*s", (int)indent, "");
    pi_write_wrapped(page->stream, text, indent, page->style.width);
    pi_set_ink(page->stream, page->style, PI_PLAIN);
}

static inline void pi_write_heading(const struct pi_page *page, const char *heading)
{
    fputs(page->detail > 0 ? "\n" : "", page->stream);
    pi_write_inked(page, PI_BOLD, heading, 0);
}

/* The findings and the plan. */
void pi_write_findings(const struct pi_page *page);

/* "176 ms → about 82 ms (70.1 ms to 95.3 ms), 2.1× faster". */
struct pi_line pi_describe_prediction(double period_ns, const struct pi_saving *saving);

/* "the host". */
const char *pi_limit_words(enum pi_path_part limit);

#endif
