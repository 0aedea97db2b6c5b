/* What the files of `time` share. What is not known is NAN. */
#ifndef PI_CLI_TIMING_TIMING_H
#define PI_CLI_TIMING_TIMING_H

#include <profileinsight/measure.h>

#include "base/rank.h"
#include "cli/output_file.h"
#include "cli/timing/gpu_watch.h"
#include "measure/components/energy_zones.h"
#include "measure/components/perf.h"
#include "record/child.h"
#include "report/screen.h"

#define PI_NETWORK_FIGURES 6

struct pi_timed_counter {
    const char *name;
    struct pi_perf_recipe recipe;
    struct pi_perf_counter counter;
    const char *fault; /* Why it has no value, or NULL. */
    double value;
    double counted_share; /* Of the time. Below 1, the value is scaled up. */
};

struct pi_timing {
    /* What was asked for. */
    const char *program;
    int64_t interval_ns;
    bool wants_network;
    struct pi_line report_path; /* Each is empty if it was not. */
    struct pi_line history_path;
    struct pi_output_file report;
    FILE *history;
    PI_VECTOR(struct pi_timed_counter) counters;

    struct pi_child child;
    struct pi_launched_rank place;
    char host[256];
    int64_t start_unix_ns;
    struct pi_gpu_watch gpu_watch;
    struct pi_energy_zones zones;
    struct pi_meter *network_meters[PI_NETWORK_FIGURES];

    /* Of the latest sample, and in the end of the whole run. */
    int64_t elapsed_ns;
    struct pi_resources used;
    double joules[PI_ENERGY_KIND_COUNT];
    double network[PI_NETWORK_FIGURES];
    struct pi_gpu_figures gpus;

    /* Over the samples. */
    pi_pids tree;
    int64_t sample_count;
    int64_t sampled_ns; /* The time of the last. */
    struct pi_resources peaks;
    double resident_byte_ns;

    /* Of the history's last row. */
    int64_t row_ns;
    int64_t row_cpu_ns;
};

/* watch.c */

/* The components behind `network`, in its order. */
extern const char *const pi_network_components[PI_NETWORK_FIGURES];

/* With the child held. */
void pi_timing_prepare(struct pi_timing *timing);
/* From its release to its end. */
void pi_timing_follow(struct pi_timing *timing);
void pi_timing_release(struct pi_timing *timing);

/* history.c */

void pi_write_history_heading(const struct pi_timing *timing);
void pi_write_history_row(struct pi_timing *timing);

/* figures.c */

struct pi_figure {
    const char *key;   /* In JSON. */
    const char *label; /* In the text, which leaves out a figure without one. */
    const char *unit;  /* "ns", "B", "%", "J" or "". */
    double value;
    bool has_rate; /* The text also gives it per second. */
};

struct pi_figures {
    size_t count;
    struct pi_figure items[40];
    size_t gap_count;
    struct {
        const char *name;
        const char *reason;
    } gaps[8];
};

void pi_list_figures(const struct pi_timing *timing, struct pi_figures *figures);

/* report.c */

void pi_write_timing(const struct pi_timing *timing, bool as_json, FILE *stream);

/* files.c */

/* With the child held. After an error only the history may be open. */
struct pi_error *pi_open_timing_files(const struct pi_arguments *arguments,
                                      struct pi_timing *timing);

#endif
