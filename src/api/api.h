/* The functions of <profileinsight/analyze.h> that do a command's whole work. What they share. */
#ifndef PI_API_API_H
#define PI_API_API_H

#include "job/comparison.h"
#include "report/render.h"

#define PI_PLAIN_STYLE ((struct pi_style){.width = PI_SCREEN_WIDTH})

/* `subject` completes "... cannot be written as". */
struct pi_error *pi_error_wrong_format(const char *subject, enum pi_format format);

/* Flush the stream, unless rendering has run out of memory. */
struct pi_error *pi_finish_rendering(bool succeeded, FILE *stream);

/* page.c */

/* As pi_analyze(), and the report keeps what its page needs. */
struct pi_error *pi_analyze_for_page(const char *const *paths, size_t path_count,
                                     const struct pi_analyze_options *options,
                                     struct pi_report **out);
/* Of one report, or of the comparison's two. */
struct pi_error *pi_write_kept_page(const struct pi_report *const *reports,
                                    const struct pi_comparison *comparison, FILE *stream);

#endif
