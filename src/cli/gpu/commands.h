/* What the `gpu` commands share. */
#ifndef PI_CLI_GPU_COMMANDS_H
#define PI_CLI_GPU_COMMANDS_H

#include <profileinsight/gpu.h>

#include "base/text.h"
#include "cli/cli.h"

/* Each is named "gpu WORD", and listed in gpu.c. */
extern const struct pi_command pi_command_gpu_list;
extern const struct pi_command pi_command_gpu_metrics;
extern const struct pi_command pi_command_gpu_ps;
extern const struct pi_command pi_command_gpu_check;
extern const struct pi_command pi_command_gpu_set;
extern const struct pi_command pi_command_gpu_decode;
extern const struct pi_command pi_command_gpu_top; /* These three are in ../monitor. */
extern const struct pi_command pi_command_gpu_log;
extern const struct pi_command pi_command_gpu_serve;

/* selection.c */

/* --sysroot and --device. */
extern const struct pi_option pi_gpu_options[];

struct pi_gpu_selection {
    struct pi_gpus *gpus;
    PI_VECTOR(struct pi_gpu *) devices; /* In the set's order. A GPU brings its parts. */
};

/* Refuses operands, and prints the set's warnings. Finding no GPU is an error if `needs_one`.
 * Release the selection even on failure. */
struct pi_error *pi_select_gpus(const struct pi_arguments *arguments, bool needs_one,
                                struct pi_gpu_selection *selection);
/* What to try when there is none. */
const char *pi_hint_at_gpus(const struct pi_arguments *arguments);
void pi_release_gpus(struct pi_gpu_selection *selection);
bool pi_is_selected(const struct pi_gpu_selection *selection, const struct pi_gpu *gpu);

/* values.c */

/* For programs: "36" or "0.825", to six decimals at most. "" for NAN. */
struct pi_short_text pi_gpu_plain_number(double value);
/* For people, in a metric's unit: "36 W" or "1.50 GiB". "-" for NAN. */
struct pi_short_text pi_gpu_amount(double value, const char *unit);
/* null for NAN. */
void pi_gpu_put_number(struct pi_json_writer *json, const char *key, double value);
/* "power, heat", "no" or "-", from a sample's flags. */
struct pi_short_text pi_gpu_throttling(const double *values);

/* faults.c */

struct pi_gpu_heat {
    const char *place; /* "its memory"; static. */
    double celsius;
    double limit;
};

/* Degrees below the limit, or NAN. At 0 or less the GPU is overheated. */
static inline double pi_gpu_margin(struct pi_gpu_heat heat)
{
    return heat.limit - heat.celsius;
}

/* The sensor with the least margin. */
struct pi_gpu_heat pi_gpu_nearest_heat_limit(const double *values);
/* From the values of two samples. */
bool pi_gpu_has_narrow_pcie(const double *now, const double *before);
bool pi_gpu_has_slow_pcie(const double *now, const double *before);

/* output.c */

/* --json and --csv. */
extern const struct pi_option pi_gpu_output_options[];

/* Select, and have `print` write the result. Having no GPU is said in one line. */
struct pi_error *pi_gpu_report(const struct pi_arguments *arguments,
                               struct pi_error *(*print)(const struct pi_arguments *arguments,
                                                         const struct pi_gpu_selection *selection));
/* Opens the document, and puts its schema. */
struct pi_json_writer pi_gpu_begin_json(void);
void pi_gpu_print_table(const struct pi_arguments *arguments, const struct pi_table *table);

/* An object in JSON, or a row in CSV. Start it empty. Keys and texts are borrowed. */
struct pi_gpu_record {
    size_t count;
    struct {
        const char *key;
        const char *text;
        double number;
    } fields[PI_GPU_METRIC_COUNT + 16];
};
void pi_record_text(struct pi_gpu_record *record, const char *key, const char *text);
void pi_record_number(struct pi_gpu_record *record, const char *key, double number);
/* A number that is -1 when unknown. */
void pi_record_id(struct pi_gpu_record *record, const char *key, int64_t id);
void pi_record_put(const struct pi_gpu_record *record, struct pi_json_writer *json);
/* Its keys, or its values. */
void pi_record_write_csv(const struct pi_gpu_record *record, bool is_header);

/* Writes `count` records as JSON under `key`, or as CSV; false if neither was asked for. For a CSV
 * header `fill` is called with SIZE_MAX. */
bool pi_gpu_print_records(const struct pi_arguments *arguments, const char *key, size_t count,
                          void (*fill)(const void *context, size_t index,
                                       struct pi_gpu_record *record),
                          const void *context);

/* readings.c */

struct pi_gpu_reading {
    struct pi_gpu *gpu;
    enum pi_gpu_state state;
    double values[PI_GPU_METRIC_COUNT];
    double earlier[PI_GPU_METRIC_COUNT]; /* The same, if there was one sample only. */
};

/* One for each selected device, to be freed. Throttling is told from counters on some devices, so
 * those are sampled twice, --interval or else `ns` apart; all are if `always_twice`. */
struct pi_error *pi_take_readings(const struct pi_arguments *arguments,
                                  const struct pi_gpu_selection *selection, int64_t ns,
                                  bool always_twice, struct pi_gpu_reading **out);

#endif
