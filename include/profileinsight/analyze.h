/**
 * @file
 * Find where a GPU job's time goes, from its profile.
 *
 *     const char *paths[] = {"trace.json.gz"};
 *     struct pi_report *report;
 *     struct pi_error *error = pi_analyze(paths, 1, NULL, &report);
 *     if (!error)
 *         puts(pi_report_summary(report));
 *     pi_error_destroy(error);
 *     pi_report_destroy(report);
 *
 * The library never exits, and prints only to a stream that it is given. Separate calls may run in
 * parallel, and so may readers of one report. Times are nanoseconds. What a report lends lives
 * until pi_report_destroy(). Later releases may append members to structs and values to enums.
 * docs/definitions.md defines every figure.
 */
#ifndef PROFILEINSIGHT_ANALYZE_H
#define PROFILEINSIGHT_ANALYZE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PI_VERSION "0.1.0"
#define PI_API __attribute__((visibility("default")))

/** The version of the library in use, which may be newer than PI_VERSION. */
PI_API const char *pi_version(void);

/* Errors. A function that can fail returns NULL, or an error to release. */

enum pi_error_code {
    PI_ERROR_ARGUMENT = 1, /**< An option is invalid, or selects nothing. */
    PI_ERROR_IO,           /**< A file cannot be opened, read or written. */
    PI_ERROR_FORMAT,       /**< The input is no profile that this release reads. */
    PI_ERROR_LIMIT,        /**< The input passes a limit on nesting, length or memory. */
    PI_ERROR_MIXED_RUNS,   /**< The files come from more than one run. */
    PI_ERROR_NO_MEMORY,
};

struct pi_error;

PI_API enum pi_error_code pi_error_code(const struct pi_error *error);
/** The file concerned, or NULL. */
PI_API const char *pi_error_path(const struct pi_error *error);
/** What went wrong. */
PI_API const char *pi_error_message(const struct pi_error *error);
/** What to try next, or NULL. */
PI_API const char *pi_error_hint(const struct pi_error *error);
/** Accepts NULL. */
PI_API void pi_error_destroy(struct pi_error *error);

/* Analysing. */

/** What a report can give beyond the verdict and the usual tables, at some cost. */
enum pi_keep {
    PI_KEEP_MEMORY = 1 << 0, /**< The table "memory". */
    PI_KEEP_PAGE = 1 << 1,   /**< That too, and PI_FORMAT_HTML. A pipe's events stay in memory. */
};

/** Zero means the default for every member but `size`. */
struct pi_analyze_options {
    size_t size;           /**< sizeof(struct pi_analyze_options). */
    uint64_t max_memory;   /**< Bytes. Default: 80% of the machine's or its cgroup's memory. */
    const char *steps;     /**< "all", "N" or "A-B". Default: all but warm-up and cut-off steps. */
    const char *range;     /**< Take each range or operator of this name as one step. */
    const int64_t *rank;   /**< Only this rank. */
    const int64_t *device; /**< Only the device with this id. */
    /** Told the bytes read so far, by one thread at a time. `total` is 0 for a pipe. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;
    size_t threads;       /**< Default: one per usable core. The result does not depend on it. */
    int64_t step_time_ns; /**< A mean step without the profiler, to correct the savings by. */
    const char *gpu;      /**< Take the peak rates of this model, in place of the detected one's. */
    double peak_tflops;   /**< For matrix products of any type. */
    double peak_gb_per_s; /**< Of the device's memory. */
    size_t run;           /**< Of several runs, this one: from 1, as their refusal lists them. */
    uint64_t keep;        /**< Values of pi_keep, joined by |. */
};

struct pi_report;

/**
 * Read and analyse the profiles of one job. Damage is repaired or skipped, and an unreadable file
 * among readable ones is left out; the report's warnings say so.
 *
 * @param paths    Files (plain, gzip or zstd), folders, or "-" for standard input. Not kept.
 * @param options  NULL for the defaults. Not kept.
 * @param out      Receives the report, or NULL on failure.
 */
PI_API struct pi_error *pi_analyze(const char *const *paths, size_t path_count,
                                   const struct pi_analyze_options *options,
                                   struct pi_report **out);

/** Accepts NULL. */
PI_API void pi_report_destroy(struct pi_report *report);

/* Reading a report. */

enum pi_bound {
    PI_BOUND_UNKNOWN,
    PI_BOUND_DEVICE,
    PI_BOUND_INPUT,
    PI_BOUND_HOST,
    PI_BOUND_TRANSFER,
    PI_BOUND_COMMUNICATION,
};

/** Why a device was idle. */
enum pi_cause {
    PI_CAUSE_INPUT,
    PI_CAUSE_SYNC,
    PI_CAUSE_LAUNCH,
    PI_CAUSE_ALLOCATOR,
    PI_CAUSE_GC,
    PI_CAUSE_COMPILE,
    PI_CAUSE_REQUESTS,
    PI_CAUSE_COMMUNICATION,
    PI_CAUSE_PROFILER,
    PI_CAUSE_OTHER,
    PI_CAUSE_DEVICE,
    PI_CAUSE_UNKNOWN,
};

/** The name that the JSON uses, or NULL past the last value. */
PI_API const char *pi_bound_name(enum pi_bound bound);
/** The name that the JSON uses, or NULL past the last value. */
PI_API const char *pi_cause_name(enum pi_cause cause);

struct pi_step_stats {
    size_t count; /**< Steady steps, per rank. */
    int64_t median_ns;
    int64_t mean_ns;
    int64_t worst_ns;
};

/** The four parts add up to the window. */
struct pi_budget {
    int64_t window_ns;
    int64_t compute_ns;
    int64_t exposed_communication_ns;
    int64_t exposed_copy_ns;
    int64_t idle_ns;
};

struct pi_device {
    int64_t rank;
    int64_t id;
    const char *name;               /**< NULL when the profile does not give it. */
    const struct pi_budget *budget; /**< NULL for counters without a timeline. */
};

/** A place in the program. Each string is NULL when the profile does not give it. */
struct pi_place {
    const char *operator_name;
    const char *range;
    const char *module;
    const char *file; /**< The innermost frame that is the user's, or else the framework's. */
    const char *function;
    int64_t line;
    bool is_user_code;
    const char *framework_file; /**< Where the user's frame has called into a framework. */
    const char *framework_function;
    int64_t framework_line;
    const char *next_operator; /**< What ran next, where the profile shows nothing running. */
    const char *kernel;        /**< Where the fault is inside one, or no operator is known. */
};

/** Idle time with one cause, at one place. */
struct pi_idle_site {
    enum pi_cause cause;
    int64_t ns;
    const struct pi_place *place;
};

struct pi_warning {
    const char *id; /**< Stable: see docs/json.md. */
    const char *message;
};

/** Fractions of the window. The real result should fall between `low` and `high`. */
struct pi_saving {
    double low;
    double expected;
    double high;
};

/** A fault, its fix, and what the fix gains. */
struct pi_finding {
    const char *id; /**< Stable: see docs/findings.md. */
    const char *title;
    const char *confidence;         /**< "high", "medium" or "low". */
    const struct pi_saving *saving; /**< NULL when it cannot be priced. */
    const int64_t *rank;            /**< NULL unless one rank stands out. */
    const struct pi_place *place;   /**< Or NULL. */
    const char *const *evidence;    /**< Ends with NULL. */
    const char *fix;                /**< Lines to paste, with notes as comments. */
    const char *caveat;             /**< Why the saving is doubtful or withheld, or NULL. */
    const char *cause;              /**< Of a straggler, such as "slow-kernels"; otherwise NULL. */
};

/** Most worth fixing first; NULL past the last. */
PI_API const struct pi_finding *pi_report_finding(const struct pi_report *report, size_t index);

PI_API enum pi_bound pi_report_bound(const struct pi_report *report);
/** The verdict as a sentence. */
PI_API const char *pi_report_summary(const struct pi_report *report);
/** NULL when the profile has no steps. */
PI_API const struct pi_step_stats *pi_report_steps(const struct pi_report *report);
/** The devices that did work; NULL past the last. */
PI_API const struct pi_device *pi_report_device(const struct pi_report *report, size_t index);
/** NULL past the last. */
PI_API const struct pi_warning *pi_report_warning(const struct pi_report *report, size_t index);

/** The part of the device's idle time that has this cause. The parts add up to `idle_ns`. */
PI_API int64_t pi_device_idle_ns(const struct pi_device *device, enum pi_cause cause);
/** The costliest places, longest first; NULL past the last. Their text is the profile's own. */
PI_API const struct pi_idle_site *pi_device_idle_site(const struct pi_device *device, size_t index);

/* Writing, as the commands do. Each function flushes its stream. */

enum pi_format {
    PI_FORMAT_TEXT, /**< Without colour. */
    PI_FORMAT_JSON, /**< See docs/json.md. */
    /** One web page. It needs PI_KEEP_PAGE, and reads the files again for their timelines. */
    PI_FORMAT_HTML,
    PI_FORMAT_CSV,
    PI_FORMAT_MARKDOWN,
};

/** As `profileinsight analyze`: text, JSON or HTML. */
PI_API struct pi_error *pi_report_write(const struct pi_report *report, enum pi_format format,
                                        FILE *stream);

/** An option of a command, as in docs/commands.md: {"by", "operator"} for --by operator. */
struct pi_parameter {
    const char *name;
    const char *value; /**< NULL for a switch. */
};

/**
 * Every row of a table, as text, JSON or CSV.
 *
 * @param table       "kernels", "steps", "ranks", "memory", "roofline" or "counters".
 * @param parameters  `count` options of that command's own, which group, filter and sort.
 */
PI_API struct pi_error *pi_report_write_table(const struct pi_report *report, const char *table,
                                              const struct pi_parameter *parameters, size_t count,
                                              enum pi_format format, FILE *stream);

/* Comparing two runs. */

struct pi_comparison;

/** Receives the comparison, or NULL on failure. Destroy it before its reports. */
PI_API struct pi_error *pi_diff(const struct pi_report *before, const struct pi_report *after,
                                struct pi_comparison **out);
/** Accepts NULL. */
PI_API void pi_comparison_destroy(struct pi_comparison *comparison);

/** How much longer the mean step has become, as a share of the step before. */
PI_API double pi_comparison_change(const struct pi_comparison *comparison);
/** The gate of `diff --fail-above`: slower by more than `share`, and not within the noise. */
PI_API bool pi_comparison_is_slower(const struct pi_comparison *comparison, double share);
/** As `profileinsight diff`: text, JSON, HTML or Markdown. */
PI_API struct pi_error *pi_comparison_write(const struct pi_comparison *comparison,
                                            enum pi_format format, FILE *stream);

/* Pricing a change. */

/** The mean step, or the window of a job without steps, as it is and after the changes. */
struct pi_prediction {
    int64_t step_ns;
    int64_t predicted_ns;           /**< -1 when it is withheld. */
    const struct pi_saving *saving; /**< NULL when it is withheld; negative for a slowdown. */
    const char *withheld;           /**< Why, or NULL. */
};

/**
 * Replay a job with changes. The other arguments are those of pi_analyze().
 *
 * @param changes  Options of `profileinsight whatif`, such as {"class", "gemm=2"}. Not kept.
 */
PI_API struct pi_error *pi_whatif(const char *const *paths, size_t path_count,
                                  const struct pi_analyze_options *options,
                                  const struct pi_parameter *changes, size_t change_count,
                                  struct pi_prediction **out);
/** Accepts NULL. */
PI_API void pi_prediction_destroy(struct pi_prediction *prediction);

/** As `profileinsight whatif`: text or JSON. */
PI_API struct pi_error *pi_prediction_write(const struct pi_prediction *prediction,
                                            enum pi_format format, FILE *stream);

#ifdef __cplusplus
}
#endif

#endif
