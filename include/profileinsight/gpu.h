/**
 * @file
 * Read and manage AMD and NVIDIA GPUs with nothing but their drivers. Link -lprofileinsight-gpu.
 *
 *     struct pi_gpus *gpus;
 *     struct pi_error *error = pi_gpus_open(NULL, &gpus);
 *     struct pi_gpu *gpu = error ? NULL : pi_gpus_get(gpus, 0);
 *     double values[PI_GPU_METRIC_COUNT];
 *     if (gpu && pi_gpu_sample(gpu, PI_GPU_ALL, values, PI_GPU_METRIC_COUNT) == PI_GPU_AWAKE)
 *         printf("%g W\n", values[PI_GPU_POWER]);
 *     pi_error_destroy(error);
 *     pi_gpus_close(gpus);
 *
 * What is not available is NAN, NULL or -1, and never 0. The library never prints or exits. One
 * thread at a time may use a `struct pi_gpus` and its devices; open another for another thread.
 * What it lends lives until pi_gpus_close(), unless a function says otherwise. Later releases may
 * append members to structs and values to enums. docs/gpu.md defines every figure.
 */
#ifndef PROFILEINSIGHT_GPU_H
#define PROFILEINSIGHT_GPU_H

/* For errors, whose functions this library has too. */
#include <profileinsight/analyze.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Devices. */

struct pi_gpus;
struct pi_gpu;

/** Zero means the default for every member but `size`. */
struct pi_gpu_options {
    size_t size;         /**< sizeof(struct pi_gpu_options). */
    const char *sysroot; /**< A folder that holds a captured sys/ and proc/. Default: /. */
};

/** A whole GPU, or a part of one: an MI300 partition or a MIG instance. */
struct pi_gpu_info {
    const char *id;        /**< "0" for the first GPU by PCI address, and "0.1" for a part. */
    int index;             /**< Of the whole GPU. */
    int partition;         /**< -1 for a whole GPU. */
    struct pi_gpu *parent; /**< NULL for a whole GPU. */
    const char *vendor;    /**< "amd" or "nvidia". */
    const char *name;
    const char *bus_id;    /**< "0000:03:00.0". Parts share their GPU's. */
    const char *pci_id;    /**< Vendor and device: "1002:74a1". */
    const char *unique_id; /**< AMD's 16 hex digits, or NVIDIA's UUID. */
    const char *serial;
    const char *architecture; /**< "gfx942" or "sm_90". */
    const char *driver_version;
    const char *vbios_version;
    const char *path;              /**< "/sys/class/drm/card0" or "/dev/nvidia0". */
    const char *compute_partition; /**< The mode when opened: "SPX" to "CPX", or "MIG". */
    const char *memory_partition;  /**< "NPS1" and so on. */
    const char *peers;             /**< Bus ids reached by XGMI or NVLink, joined by spaces. */
    int compute_units;             /**< Or NVIDIA's multiprocessors. */
    int numa_node;
};

/**
 * Find the GPUs. Having none is no error.
 *
 * @param options  NULL for the defaults. Not kept.
 * @param out      Receives the devices, or NULL on failure.
 */
PI_API struct pi_error *pi_gpus_open(const struct pi_gpu_options *options, struct pi_gpus **out);
/** Accepts NULL. */
PI_API void pi_gpus_close(struct pi_gpus *gpus);

/** By PCI address, each GPU followed by its parts; NULL past the last. */
PI_API struct pi_gpu *pi_gpus_get(const struct pi_gpus *gpus, size_t position);
/** By id, bus id, unique id or the end of its path ("card1"); NULL if there is none. */
PI_API struct pi_gpu *pi_gpus_find(const struct pi_gpus *gpus, const char *name);
/** Why devices may be missing, such as a driver that does not answer; NULL past the last. */
PI_API const char *pi_gpus_warning(const struct pi_gpus *gpus, size_t index);

PI_API const struct pi_gpu_info *pi_gpu_info(const struct pi_gpu *gpu);

/* Metrics. */

/** What to sample. Fewer groups cost less. */
enum pi_gpu_group {
    PI_GPU_GROUP_LOAD = 1 << 0,
    PI_GPU_GROUP_MEMORY = 1 << 1,
    PI_GPU_GROUP_POWER = 1 << 2,
    PI_GPU_GROUP_COOLING = 1 << 3,
    PI_GPU_GROUP_CLOCKS = 1 << 4,
    PI_GPU_GROUP_THROTTLING = 1 << 5,
    PI_GPU_GROUP_LINKS = 1 << 6,
    PI_GPU_GROUP_ERRORS = 1 << 7,
    PI_GPU_ALL = 0x7fffffff,
};

/** pi_gpu_metric_info() gives each one's unit and meaning. */
enum pi_gpu_metric {
    PI_GPU_LOAD,
    PI_GPU_MEMORY_LOAD,
    PI_GPU_VIDEO_LOAD,

    PI_GPU_MEMORY_USED,
    PI_GPU_MEMORY_TOTAL,
    PI_GPU_VISIBLE_MEMORY_USED,
    PI_GPU_VISIBLE_MEMORY_TOTAL,
    PI_GPU_HOST_MEMORY_USED,
    PI_GPU_HOST_MEMORY_TOTAL,

    PI_GPU_POWER,
    PI_GPU_POWER_LIMIT,
    PI_GPU_ENERGY,
    PI_GPU_VOLTAGE,

    PI_GPU_TEMPERATURE,
    PI_GPU_TEMPERATURE_LIMIT,
    PI_GPU_HOTSPOT_TEMPERATURE,
    PI_GPU_HOTSPOT_TEMPERATURE_LIMIT,
    PI_GPU_MEMORY_TEMPERATURE,
    PI_GPU_MEMORY_TEMPERATURE_LIMIT,
    PI_GPU_FAN,
    PI_GPU_FAN_SPEED,

    PI_GPU_CLOCK,
    PI_GPU_MAX_CLOCK,
    PI_GPU_MEMORY_CLOCK,
    PI_GPU_MAX_MEMORY_CLOCK,
    PI_GPU_SOC_CLOCK,
    PI_GPU_VIDEO_CLOCK,

    PI_GPU_THROTTLED_BY_POWER,
    PI_GPU_THROTTLED_BY_HEAT,
    PI_GPU_THROTTLED_BY_HARDWARE,
    PI_GPU_THROTTLED_BY_BRAKE,
    PI_GPU_POWER_THROTTLE_TIME,
    PI_GPU_HEAT_THROTTLE_TIME,
    PI_GPU_HARDWARE_THROTTLE_TIME,
    PI_GPU_THROTTLE_CLOCK,
    PI_GPU_POWER_THROTTLE_SHARE,
    PI_GPU_HEAT_THROTTLE_SHARE,
    PI_GPU_HARDWARE_THROTTLE_SHARE,

    PI_GPU_PCIE_GENERATION,
    PI_GPU_PCIE_MAX_GENERATION,
    PI_GPU_PCIE_LANES,
    PI_GPU_PCIE_MAX_LANES,
    PI_GPU_PCIE_REPLAYS,
    PI_GPU_PCIE_RECOVERIES,
    PI_GPU_FABRIC_LINKS_UP,
    PI_GPU_FABRIC_LINKS_DOWN,
    PI_GPU_FABRIC_SENT,
    PI_GPU_FABRIC_RECEIVED,
    PI_GPU_FABRIC_ERRORS,

    PI_GPU_CORRECTED_ERRORS,
    PI_GPU_UNCORRECTED_ERRORS,
    PI_GPU_DEFERRED_ERRORS,
    PI_GPU_RETIRED_MEMORY,
    PI_GPU_PENDING_RETIREMENTS,
    PI_GPU_FAILED_RETIREMENTS,

    PI_GPU_METRIC_COUNT, /**< Grows with later releases. */
};

struct pi_gpu_metric_info {
    const char *name;        /**< Stable, and ends with the unit: "power_watts". */
    const char *label;       /**< For people: "Power". */
    const char *unit;        /**< "%", "B", "W", "J", "V", "°C", "rpm", "MHz", "s" or "". */
    const char *description; /**< One sentence. */
    enum pi_gpu_group group;
    bool is_counter; /**< It only grows, until the driver is reloaded. */
};

/** NULL past the last. */
PI_API const struct pi_gpu_metric_info *pi_gpu_metric_info(enum pi_gpu_metric metric);

enum pi_gpu_state {
    PI_GPU_AWAKE,
    PI_GPU_ASLEEP,      /**< Its sensors were left alone, since reading them would wake it. */
    PI_GPU_UNREACHABLE, /**< It is being reset, or has left the bus. */
};

/** "awake", "asleep" or "unreachable"; NULL past the last value. */
PI_API const char *pi_gpu_state_name(enum pi_gpu_state state);

/**
 * Read the device now. Shares of time throttled cover the time since its previous sample. A part
 * has only what is its own: power and temperature are its parent's.
 *
 * @param groups  Values of pi_gpu_group, joined by |.
 * @param values  Receives `count` values, indexed by pi_gpu_metric. NAN is not available, or not
 *                asked for.
 */
PI_API enum pi_gpu_state pi_gpu_sample(struct pi_gpu *gpu, unsigned groups, double *values,
                                       size_t count);

/** The vendor's names for why the last sample was throttled, joined by spaces; NULL if unknown. */
PI_API const char *pi_gpu_throttle_reasons(const struct pi_gpu *gpu);

/** AMD: an element of a gpu_metrics field as last sampled, under the kernel's name and unit. */
PI_API double pi_gpu_raw_metric(const struct pi_gpu *gpu, const char *field, size_t element);

/** Where a field lies in a gpu_metrics table. It is little-endian, and all ones if not available.
 */
struct pi_gpu_field {
    const char *name; /**< The kernel's. It lives for good. */
    size_t offset;
    size_t width; /**< Bytes of one element. */
    size_t count;
    size_t partitions; /**< Its copies in `xcp_stats`, each `stride` bytes on; otherwise 0. */
    size_t stride;
    bool is_signed;
};

/** AMD: give `visit` each field of the content of a gpu_metrics or xcp_metrics file, in order. */
PI_API struct pi_error *
pi_gpu_decode(const void *bytes, size_t size,
              void (*visit)(void *context, const struct pi_gpu_field *field), void *context);

/** One XGMI or NVLink port. */
struct pi_gpu_link {
    int port;
    int is_up; /**< 1, 0 or -1. */
    double sent_bytes;
    double received_bytes;
};

/** As of the last sample, until the next; NULL past the last. */
PI_API const struct pi_gpu_link *pi_gpu_link(const struct pi_gpu *gpu, size_t index);

enum pi_gpu_clock {
    PI_GPU_CLOCK_SHADER,
    PI_GPU_CLOCK_MEMORY,
    PI_GPU_CLOCK_SOC,
    PI_GPU_CLOCK_FABRIC,
    PI_GPU_CLOCK_VIDEO,
};

/** "shader" and so on; NULL past the last value. */
PI_API const char *pi_gpu_clock_name(enum pi_gpu_clock clock);

/**
 * The speeds that a clock steps between, rising.
 *
 * @param active  Receives the position of the one in use, or -1. May be NULL.
 * @return How many were stored in `mhz`: 0 if they are unknown.
 */
PI_API size_t pi_gpu_clock_levels(struct pi_gpu *gpu, enum pi_gpu_clock clock, double *mhz,
                                  size_t capacity, int *active);

/* Processes. */

/** One process's use of one device. */
struct pi_gpu_process {
    struct pi_gpu *gpu; /**< A part, where the driver tells which. */
    int64_t pid;
    const char *name;
    int64_t uid;
    const char *user;
    int64_t slurm_job;
    double memory_bytes;
    double host_memory_bytes;
    double load_percent;    /**< NVIDIA: of the time that its kernels ran. */
    double busy_seconds;    /**< AMD: on the graphics and compute rings, which ROCm bypasses. */
    double sdma_seconds;    /**< AMD: on the copy engines. */
    double evicted_seconds; /**< AMD: with its queues taken off the device. */
    double compute_units;   /**< AMD: how many its waves would fill right now. */
    double queues;          /**< AMD. */
    int64_t pasid;          /**< AMD. */
};

/** Find who uses the devices now. Ends the life of the previous scan's processes. */
PI_API struct pi_error *pi_gpus_scan_processes(struct pi_gpus *gpus);
/** By device and then pid; NULL past the last. */
PI_API const struct pi_gpu_process *pi_gpus_process(const struct pi_gpus *gpus, size_t index);

/* Settings. Values are texts, with whole numbers. Only the last two functions change a device. */

enum pi_gpu_setting {
    PI_GPU_SET_POWER_LIMIT,       /**< Watts: "250". */
    PI_GPU_SET_PERFORMANCE_LEVEL, /**< One of its choices. */
    PI_GPU_SET_CLOCK,             /**< Limits in MHz: "500-1700", or "1700" at most. */
    PI_GPU_SET_MEMORY_CLOCK,      /**< Likewise. */
    PI_GPU_SET_FAN,               /**< Percent, or "auto". */
    PI_GPU_SET_COMPUTE_PARTITION, /**< One of its choices. */
    PI_GPU_SETTING_COUNT,         /**< Grows with later releases. */
};

/** "power-limit" and so on; NULL past the last value. */
PI_API const char *pi_gpu_setting_name(enum pi_gpu_setting setting);

/** One setting of one device: what it may be, what it is, and what it is to become. */
struct pi_gpu_change {
    enum pi_gpu_setting setting;
    const char *unit; /**< "W", "MHz", "%" or "". */
    double least;     /**< NAN if it takes no numbers. */
    double most;
    const char *choices; /**< The words that it takes, joined by |; NULL for none. */
    const char *default_value;
    const char *old_value; /**< NULL if the driver does not report it. */
    /** NULL to leave it alone. Once applied it is what the device reports, and is also set for
     * whatever else the driver changed as a result. */
    const char *new_value;
    bool is_read_back; /**< The device has reported `new_value`. */
};

struct pi_gpu_plan;

/**
 * Read a whole GPU's settings, and check new values against their ranges. Changes nothing.
 *
 * @param values  `count` texts indexed by pi_gpu_setting: a value, "default", or NULL to leave the
 *                setting alone. Not kept.
 * @param out     Receives the plan, or NULL on failure. Destroy it before closing the devices.
 */
PI_API struct pi_error *pi_gpu_plan_create(struct pi_gpu *gpu, const char *const *values,
                                           size_t count, struct pi_gpu_plan **out);
/** Accepts NULL. */
PI_API void pi_gpu_plan_destroy(struct pi_gpu_plan *plan);
/** NULL if the device has no such setting. Lives as long as the plan. */
PI_API const struct pi_gpu_change *pi_gpu_plan_change(const struct pi_gpu_plan *plan,
                                                      enum pi_gpu_setting setting);

/** Make each change and read it back. If one fails all are undone, and the error says how that
 * went. Usually needs root. */
PI_API struct pi_error *pi_gpu_plan_apply(struct pi_gpu_plan *plan);
/** Go back to the old values, or to the defaults where those were unknown. */
PI_API struct pi_error *pi_gpu_plan_undo(struct pi_gpu_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
