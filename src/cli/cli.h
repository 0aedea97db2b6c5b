/* What the commands share. Only this folder prints or decides the exit status. */
#ifndef PI_CLI_CLI_H
#define PI_CLI_CLI_H

#include "base/option.h"
#include "report/tables/tables.h"

enum pi_exit {
    PI_EXIT_OK = 0,
    PI_EXIT_GATE = 1,
    PI_EXIT_USAGE = 2,
    PI_EXIT_INPUT = 3,
};

#define PI_MOST_OPTIONS 32

/* A command line, checked against its command's options. */
struct pi_arguments {
    const char **paths;
    size_t path_count;
    size_t option_count;
    const struct pi_option *options[PI_MOST_OPTIONS];
    const char *values[PI_MOST_OPTIONS]; /* NULL if not given; "" for a switch that is. */
    size_t use_count;
    struct {
        const char *name;
        const char *value;
    } uses[PI_MOST_CHANGES]; /* In order, for options that may repeat. */
    bool *gate_failed;
    /* Receives the status, as from wait(), of the user's command. The program then ends likewise,
     * even after an error. */
    int *ending;
    struct pi_team *team; /* Or NULL. */
};

/* To add a command: define one of these in a file of its own, and list it in commands.c. */
struct pi_command {
    const char *name;
    const char *purpose;
    const char *examples;
    const char *operands; /* For the help; NULL for paths. */
    const struct pi_option *option_lists[4];
    struct pi_error *(*run)(const struct pi_arguments *arguments);
    const char *alias; /* Another word for it, or NULL. */
    /* Named "NAME WORD", and ending with NULL. The first runs if no word is given. */
    const struct pi_command *const *subcommands;
    /* Its operands are a command to run, where its options end. `paths` then ends with NULL. */
    bool runs_command;
    bool has_gate; /* It can end with status 1. */
};

extern const struct pi_command pi_command_analyze;
extern const struct pi_command pi_command_kernels;
extern const struct pi_command pi_command_steps;
extern const struct pi_command pi_command_roofline;
extern const struct pi_command pi_command_counters;
extern const struct pi_command pi_command_ranks;
extern const struct pi_command pi_command_memory;
extern const struct pi_command pi_command_tree;
extern const struct pi_command pi_command_whatif;
extern const struct pi_command pi_command_diff;
extern const struct pi_command pi_command_explain;
extern const struct pi_command pi_command_export;
extern const struct pi_command pi_command_query;
extern const struct pi_command pi_command_record;
extern const struct pi_command pi_command_gpu;
extern const struct pi_command pi_command_time;
extern const struct pi_command pi_command_avail;
extern const struct pi_command pi_command_completion;

/* main.c: returns the exit status. `team` is NULL, or that which this process leads. */
int pi_run_program(int argc, char **argv, struct pi_team *team);

/* commands.c: in the order of the help, and NULL past the end. The first is the default. */
const struct pi_command *pi_command_at(size_t index);

/* launcher.c: to standard error, if a launcher's processes all seem to do the same work. */
void pi_hint_at_team(const struct pi_arguments *arguments, const struct pi_report *report);

/* help.c: `command` is NULL for the program itself. */

void pi_print_help(const struct pi_command *command, FILE *stream);
void pi_print_man_page(const struct pi_command *command, FILE *stream);

/* arguments.c */

/* Through all of the command's lists, and NULL past the end. */
const struct pi_option *pi_option_at(const struct pi_command *command, size_t index);
/* Reorders `argv`, and borrows from it. */
struct pi_error *pi_parse_arguments(const struct pi_command *command, int argc, char **argv,
                                    struct pi_arguments *arguments);
const char *pi_option_value(const struct pi_arguments *arguments, const char *name);
/* The position of the value among the option's choices; 0 if it is not given. */
size_t pi_option_choice(const struct pi_arguments *arguments, const char *name);
/* Leaves *number alone if the option is not given. */
struct pi_error *pi_option_number(const struct pi_arguments *arguments, const char *name,
                                  int64_t least, int64_t *number);

/* A number from 0 up, with `suffix` or without. Leaves *number alone if the option is not given. */
struct pi_error *pi_option_real(const struct pi_arguments *arguments, const char *name,
                                const char *suffix, double *number);

/* Seconds, or a number with ms, s, m or h. Leaves *ns alone if the option is not given. */
struct pi_error *pi_option_duration(const struct pi_arguments *arguments, const char *name,
                                    int64_t least, int64_t *ns);

/* slips.c */

/* The name of the command under `parent`, or under any if NULL, that `word` resembles; or NULL. */
const char *pi_likely_command(const struct pi_command *parent, const char *word);
/* For the first `length` bytes of `word`. */
struct pi_error *pi_error_no_option(const struct pi_command *command, const char *word,
                                    size_t length);

/* profile.c */

extern const struct pi_option pi_profile_options[];
/* The value of --max-memory. */
struct pi_error *pi_parse_size(const char *text, uint64_t *bytes);
struct pi_error *pi_analyze_arguments(const struct pi_arguments *arguments,
                                      const struct pi_extras *extras, struct pi_report **out);
/* To standard error. */
void pi_print_warnings(const struct pi_arguments *arguments, const struct pi_report *report);
struct pi_style pi_choose_style(const struct pi_arguments *arguments, FILE *stream);

/* tables.c */

extern const struct pi_option pi_table_options[];
/* By those options. The text form has `text_rows` without --top; 0 for all. */
struct pi_error *pi_choose_table_view(const struct pi_arguments *arguments, int64_t text_rows,
                                      struct pi_table_view *view);

/* ceilings.c: `roofline` for the CPU. */

extern const struct pi_option pi_ceiling_options[];
bool pi_wants_ceilings(const struct pi_arguments *arguments);
struct pi_error *pi_show_ceilings(const struct pi_arguments *arguments);

#endif
