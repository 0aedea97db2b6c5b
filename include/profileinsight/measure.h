/**
 * @file
 * Measure regions of your own code. Link -lprofileinsight-measure.
 *
 *     pi_region_begin("solve");
 *     solve();
 *     pi_region_end("solve");
 *
 * With no set-up it measures wall time and prints the call tree to stderr at exit. Any thread may
 * call any function, and names are copied. What is not known is NAN, and never 0. Later releases
 * may append members to structs and values to enums. docs/toolkit.md is the manual.
 */
#ifndef PROFILEINSIGHT_MEASURE_H
#define PROFILEINSIGHT_MEASURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For errors, whose functions this library has too. */
#include <profileinsight/analyze.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Regions. */

/** Open a region inside the one that this thread opened last. */
PI_API void pi_region_begin(const char *name);
/** The same for a name whose address and text never change, which saves comparing it. */
PI_API void pi_region_begin_static(const char *name);
/** The same with more components, such as "cpu,disk_read", for this call alone. */
PI_API void pi_region_begin_with(const char *name, const char *components);
/** Close this thread's innermost region of that name; with NULL, whatever its name. */
PI_API void pi_region_end(const char *name);

/** Open a region that may overlap others. Returns its handle, or 0 if it is not recorded. */
PI_API uint64_t pi_region_start(const char *name);
PI_API uint64_t pi_region_start_with(const char *name, const char *components);
/** Accepts 0. On another thread than the one that started it, only wall time is measured. */
PI_API void pi_region_stop(uint64_t handle);

/** End this thread's step, if one has begun, and begin the next. */
PI_API void pi_step_mark(void);

/** Credit an amount, such as bytes or samples, to this thread's innermost region. */
PI_API void pi_counter_add(const char *name, double amount);
/** Optional. Either text may be NULL. */
PI_API void pi_counter_describe(const char *name, const char *unit, const char *description);

/* Control. */

/** Regions that begin between these two calls, in any thread, are not recorded. They nest. */
PI_API void pi_measure_pause(void);
PI_API void pi_measure_resume(void);

/** Write the files of PROFILEINSIGHT_OUTPUT now. Open regions count with their time so far. */
PI_API struct pi_error *pi_measure_snapshot(void);
/** Do now what happens at exit: report, write the files, and switch off for good. */
PI_API void pi_measure_finish(void);

/** Needed only where the launcher sets none of the usual variables. */
PI_API void pi_measure_set_rank(int rank, int rank_count);

/**
 * For wrappers of functions that the toolkit or the wrapper itself may call, such as malloc().
 * While a thread is inside, its regions, steps and counters are ignored. pi_measure_enter()
 * returns false if it was inside already; call pi_measure_leave() only after true. Neither
 * allocates, locks or starts the toolkit.
 */
PI_API bool pi_measure_enter(void);
PI_API void pi_measure_leave(void);

/** Print "profileinsight: " and the message to stderr, unless that text was printed before. */
PI_API void pi_measure_warn(const char *message);

/* Settings. */

struct pi_setting {
    const char *name;          /**< The environment variable: "PROFILEINSIGHT_MODE". */
    const char *values;        /**< What it takes: "tree|flat|timeline", "number", "list". */
    const char *default_value; /**< "" for none. */
    const char *description;
};

/** NULL past the last. */
PI_API const struct pi_setting *pi_setting_at(size_t index);
/** The value in force, or NULL for an unknown name. The prefix may be left out: "MODE". */
PI_API const char *pi_setting_get(const char *name);
/** Override the environment. Most settings are fixed by the first region, and then it fails. */
PI_API struct pi_error *pi_setting_set(const char *name, const char *value);

/* Components. Each measures one quantity. Wall time is always measured. */

/** How the values of many calls become one. */
enum pi_component_kind {
    PI_COMPONENT_AMOUNT, /**< They add up: time, faults, energy. */
    PI_COMPONENT_LEVEL,  /**< Their mean: resident memory, temperature. */
    PI_COMPONENT_PEAK,   /**< The largest. */
    PI_COMPONENT_RATIO,  /**< Their weighted mean: CPU use. */
};

/** What a component keeps from the start of one call to its stop. Zeroed before the start. */
struct pi_component_reading {
    union {
        double real;
        int64_t integer;
        void *pointer;
    } words[4];
    double weight; /**< Of a ratio. stop() finds the call's wall time here, and may change it. */
};

enum pi_collect_mode {
    PI_COLLECT_POLL,    /**< Return false if the value has not arrived. */
    PI_COLLECT_WAIT,    /**< Wait for it. */
    PI_COLLECT_DISCARD, /**< Only release what the reading holds. */
};

/** Needs `size`, `name`, and either `read` or `stop`. Keep it and its texts for good. */
struct pi_component {
    size_t size; /**< sizeof(struct pi_component). */
    const char *name;
    const char *unit; /**< "s", "B", "J", "W", "%"; NULL for a count. Reports scale "s" and "B". */
    const char *description;
    const char *alias; /**< timemory's name for it, or NULL. */
    enum pi_component_kind kind;
    void *data; /**< Yours. It is the `state` below unless open() gives another. */

    /** A running total, for an amount; otherwise the value at the end of a call. Or NAN. */
    double (*read)(void *state);

    /** In place of `read`. Calls may nest and overlap. stop() returns the call's value, or NAN. */
    void (*start)(void *state, struct pi_component_reading *reading);
    double (*stop)(void *state, struct pi_component_reading *reading);
    /**
     * For a value that arrives late, as a GPU timer's does: stop()'s result is ignored, and the
     * same thread calls this later, with a copy of the reading, until it returns true.
     */
    bool (*collect)(void *state, struct pi_component_reading *reading, enum pi_collect_mode mode,
                    double *value);

    /** Why it cannot work on this machine, or NULL if it can. The text is not freed. */
    const char *(*why_unavailable)(const struct pi_component *component);
    /** Make the calling thread's state. Returns why it cannot, or NULL. Again after a fork. */
    const char *(*open)(const struct pi_component *component, void **state);
    /** When the thread ends. Not called for the parent's state after a fork. */
    void (*close)(void *state);
};

/** Make a component of your own known by its name. Do it before the name is selected. */
PI_API struct pi_error *pi_component_register(const struct pi_component *component);
/** The built-in ones, then the registered; NULL past the last. */
PI_API const struct pi_component *pi_component_at(size_t index);
/** By name or alias, hardware counters included; NULL if there is none. */
PI_API const struct pi_component *pi_component_find(const char *name);
/** NULL if it works here. */
PI_API const char *pi_component_why_unavailable(const struct pi_component *component);

/**
 * Choose the components of all later regions, by a list with commas. Those that work are chosen
 * even if there is an error, which names the first that does not.
 */
PI_API struct pi_error *pi_components_select(const char *components);
/** The same for this thread alone, until the matching pop. They nest 16 deep. */
PI_API struct pi_error *pi_components_push(const char *components);
PI_API void pi_components_pop(void);

/** The stream that this thread's cuda_event and hip_event use. At first NULL, the default one. */
PI_API void pi_measure_set_stream(void *stream);

/** One quantity over many calls. A figure that is not known is NAN. */
struct pi_statistics {
    uint64_t count; /**< Calls with a known value, or additions to a counter. */
    double value;   /**< The one figure that stands for them all, as the kind says. */
    double sum, mean, min, max;
    double deviation; /**< Of the sample, so NAN for one call. */
    double self;      /**< Of an amount: the sum less that of the regions nested in it. */
};

/* A component alone: no tree, no report. Use a meter in the thread that opened it. */

struct pi_meter;

PI_API struct pi_error *pi_meter_open(const char *component, struct pi_meter **out);
/** Accepts NULL. */
PI_API void pi_meter_close(struct pi_meter *meter);
PI_API void pi_meter_start(struct pi_meter *meter);
/** The value since the start, or NAN. */
PI_API double pi_meter_stop(struct pi_meter *meter);
PI_API const struct pi_component *pi_meter_component(const struct pi_meter *meter);
/** Over all its stops so far. Lives until the meter is used again. */
PI_API const struct pi_statistics *pi_meter_statistics(struct pi_meter *meter);

/* Listeners, which pass regions on to other tools. */

enum pi_region_kind {
    PI_REGION_NESTED,
    PI_REGION_OVERLAPPING,
    PI_REGION_STEP,
};

struct pi_region_event {
    enum pi_region_kind kind;
    const char *name; /**< Lives as long as the process. "step" for a step. */
    int depth;        /**< 0 for an outermost region. */
    int thread_id;    /**< The kernel's, of the thread that began it. */
    uint64_t number;  /**< A step's, from 0; an overlapping region's handle. */
    int64_t start_ns; /**< CLOCK_MONOTONIC. Both are set only for end(). */
    int64_t end_ns;
    /**
     * The listener's own word, at first 0. It lasts from begin() to end(), and for a nested
     * region on to later calls at the same place in the same thread's tree.
     */
    uint64_t *note;
};

/** Any function may be NULL. They run in the measured thread, inside the toolkit. */
struct pi_listener {
    size_t size; /**< sizeof(struct pi_listener). */
    void *data;
    void (*begin)(void *data, const struct pi_region_event *event);
    void (*end)(void *data, const struct pi_region_event *event);
    void (*count)(void *data, const char *name, double amount); /**< The name lives on. */
    void (*finish)(void *data); /**< Early in the exit of each process, forked ones too. */
};

/** Copies the struct. It is told of the regions that begin from now on. There is room for 16. */
PI_API struct pi_error *pi_listener_add(const struct pi_listener *listener);

/* Results: a table with a row for each region and a column for each metric. */

struct pi_results;

enum pi_results_flag {
    PI_RESULTS_FLAT = 1 << 0,      /**< One row for each name, wherever it was called. */
    PI_RESULTS_BY_THREAD = 1 << 1, /**< Do not merge the threads. */
};

struct pi_metric {
    const char *name;
    const char *unit; /**< "" for none, as with the next two. */
    const char *description;
    const char *alias;
    enum pi_component_kind kind;
    bool is_counter; /**< Fed by pi_counter_add(). A row's figures include its nested regions'. */
};

struct pi_region_row {
    const char *name;
    enum pi_region_kind kind;
    int depth;
    int64_t parent;        /**< The index of an earlier row, or -1. */
    int thread;            /**< From 0, in the order of their first regions; -1 when merged. */
    uint64_t thread_count; /**< Threads that ran it, over all processes. */
    uint64_t count;        /**< Calls. */
    uint64_t open_count;   /**< Those among them that had not ended. They have only wall time. */
};

/** What could not be recorded. */
struct pi_losses {
    uint64_t dropped_regions; /**< Past the limit of depth or memory. */
    uint64_t dropped_calls;   /**< Missing from the timeline only. */
    uint64_t dropped_values;  /**< Of components and counters. */
    uint64_t unbalanced;      /**< Ends with no beginning, and beginnings with no end. */
};

/** A copy of what this process has measured so far. One thread at a time may use it. */
PI_API struct pi_error *pi_results_take(unsigned flags, struct pi_results **out);
/** Accepts NULL. Ends the life of all that the results lent, as merging into them does. */
PI_API void pi_results_destroy(struct pi_results *results);

/** NULL past the last. The first is wall time, in seconds. */
PI_API const struct pi_metric *pi_results_metric(const struct pi_results *results, size_t index);
/** Each row is followed by those inside it. NULL past the last. */
PI_API const struct pi_region_row *pi_results_row(const struct pi_results *results, size_t index);
/** NULL where the row has no value of that metric. */
PI_API const struct pi_statistics *pi_results_statistics(const struct pi_results *results,
                                                         size_t row, size_t metric);
PI_API const struct pi_losses *pi_results_losses(const struct pi_results *results);

enum pi_results_format {
    PI_RESULTS_TEXT,
    PI_RESULTS_JSON,   /**< For `profileinsight tree` and Hatchet. */
    PI_RESULTS_PACKED, /**< For pi_results_merge() of the same release. Not for storing. */
};

/** Receives bytes and a NUL, which `size` does not count. Release them with free(). */
PI_API struct pi_error *pi_results_format(const struct pi_results *results,
                                          enum pi_results_format format, char **out, size_t *size);
/** Add the packed results of other processes. Bytes that are damaged add nothing. */
PI_API struct pi_error *pi_results_merge(struct pi_results *results, const void *packed,
                                         size_t size);
/**
 * Report these results, merged over a job's ranks, now, and print no report at exit. The other
 * ranks pass NULL. Each process still writes its own files.
 */
PI_API void pi_measure_report(const struct pi_results *results);

/* The check for PROFILEINSIGHT_ENABLED=0, inlined. The functions check too. */

/** Read it only through pi_measure_is_on(). */
PI_API extern int pi_measure_off;

static inline bool pi_measure_is_on(void)
{
    return !__atomic_load_n(&pi_measure_off, __ATOMIC_RELAXED);
}

static inline void pi_region_begin_if_on(const char *name)
{
    if (pi_measure_is_on())
        pi_region_begin(name);
}

static inline void pi_region_end_if_on(const char *name)
{
    if (pi_measure_is_on())
        pi_region_end(name);
}

#define pi_region_begin(name) pi_region_begin_if_on(name)
#define pi_region_end(name) pi_region_end_if_on(name)

/* With -DPI_MEASURE_DISABLE these evaluate nothing, and the library need not be linked. */
#ifdef PI_MEASURE_DISABLE
#define PI_REGION_BEGIN(name) ((void)sizeof(name))
#define PI_REGION_END(name) ((void)sizeof(name))
#define PI_STEP_MARK() ((void)0)
#define PI_COUNTER_ADD(name, amount) ((void)sizeof(name), (void)sizeof(amount))
#else
#define PI_REGION_BEGIN(name) (pi_measure_is_on() ? (pi_region_begin)(name) : (void)0)
#define PI_REGION_END(name) (pi_measure_is_on() ? (pi_region_end)(name) : (void)0)
#define PI_STEP_MARK() (pi_measure_is_on() ? pi_step_mark() : (void)0)
#define PI_COUNTER_ADD(name, amount) (pi_measure_is_on() ? pi_counter_add(name, amount) : (void)0)
#endif
/** A region named after the enclosing function. */
#define PI_FUNCTION_BEGIN() PI_REGION_BEGIN(__func__)
#define PI_FUNCTION_END() PI_REGION_END(__func__)

#ifdef __cplusplus
}
#endif

#endif
