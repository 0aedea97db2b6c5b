/* What `tree`, `analyze` and `diff` do with call trees. */
#ifndef PI_CLI_RESULTS_H
#define PI_CLI_RESULTS_H

#include "cli/subject.h"
#include "report/call_tree.h"

/* Read the arguments' paths as results, cut by their options. Destroy *out even on failure. */
struct pi_error *pi_load_results(const struct pi_arguments *arguments, struct pi_forest **out);
/* The same, uncut. */
struct pi_error *pi_load_whole_results(const struct pi_arguments *arguments,
                                       struct pi_forest **out);

/* To standard error. `lead` goes before each. */
void pi_print_forest_warnings(const struct pi_arguments *arguments, const struct pi_forest *forest,
                              const char *lead);

/* html.c: as pi_html_finish(), for a page that is already written. */
struct pi_error *pi_html_close(struct pi_output_file *file, const struct pi_arguments *arguments,
                               struct pi_error *error);

/* These write the page too, and close its file. */
struct pi_error *pi_analyze_results(const struct pi_arguments *arguments,
                                    struct pi_output_file *page);
/* `limit` is the gate's percentage, or negative. */
struct pi_error *pi_diff_results(const struct pi_arguments *arguments, double limit,
                                 struct pi_output_file *page);

#endif
