/* The report's lifetime and its public accessors. */
#include "job/report.h"

const char *pi_version(void)
{
    return PI_VERSION;
}

const char *pi_report_format(struct pi_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = pi_arena_vformat(&report->arena, format, arguments);
    va_end(arguments);
    report->is_out_of_memory |= !text;
    return text ? text : "";
}

void pi_report_warn(struct pi_report *report, const char *id, const char *message)
{
    report->is_out_of_memory |= !PI_PUSH(&report->warnings, (struct pi_warning){id, message});
}

void pi_report_destroy(struct pi_report *report)
{
    if (!report)
        return;
    if (report->keeper)
        report->destroy_keeper(report->keeper);
    for (size_t i = 0; i < report->summaries.count; i++)
        pi_arena_deinit(&report->summaries.items[i].arena);
    for (size_t i = 0; i < report->devices.count; i++)
        free(report->devices.items[i].sites.items);
    free(report->host.sites.items);
    free(report->cpu.sites.items);
    free(report->summaries.items);
    free(report->devices.items);
    free(report->steps.set_aside.items);
    free(report->steps.slow.items);
    free(report->steps.batches.items);
    free(report->plan.findings.items);
    free(report->plan.later.items);
    free(report->plan.fine.items);
    free(report->warnings.items);
    free(report->sides.files.items);
    pi_counter_table_deinit(&report->sides.counters);
    pi_device_logs_deinit(&report->sides.logs);
    pi_cluster_deinit(&report->cluster);
    free(report->matches.items);
    free(report->healths.items);
    free(report->blind_spots.items);
    pi_arena_deinit(&report->arena);
    pi_strings_deinit(&report->strings);
    free(report);
}

const char *pi_part_words(int part, bool is_host)
{
    static const char *const words[PI_PART_COUNT][2] = {
        [PI_CAUSE_INPUT] = {"waiting for data", "loading data"},
        [PI_CAUSE_SYNC] = {"waiting for syncs", "synchronising"},
        [PI_CAUSE_LAUNCH] = {"waiting for launches", "running operators"},
        [PI_CAUSE_ALLOCATOR] = {"waiting for allocation", "allocating"},
        [PI_CAUSE_GC] = {"waiting for Python's GC", "collecting garbage"},
        [PI_CAUSE_COMPILE] = {"waiting for compilation", "compiling"},
        [PI_CAUSE_REQUESTS] = {"waiting for requests", "waiting for requests"},
        [PI_CAUSE_COMMUNICATION] = {"waiting for other ranks", "communicating"},
        [PI_CAUSE_PROFILER] = {"waiting for the profiler", "profiling"},
        [PI_CAUSE_OTHER] = {"waiting for other code", "running other code"},
        [PI_CAUSE_DEVICE] = {"idle with work queued", ""},
        [PI_CAUSE_UNKNOWN] = {"unexplained", "unexplained"},
        [PI_PART_COMPUTE] = {"computing", ""},
        [PI_PART_COMMUNICATION] = {"communicating", ""},
        [PI_PART_COPY] = {"copying", ""},
    };
    return words[part][is_host];
}

const char *pi_bound_name(enum pi_bound bound)
{
    static const char *const names[] = {"unknown", "device",   "input",
                                        "host",    "transfer", "communication"};
    return (size_t)bound < PI_COUNT(names) ? names[bound] : NULL;
}

enum pi_bound pi_report_bound(const struct pi_report *report)
{
    return report->bound;
}

const char *pi_report_summary(const struct pi_report *report)
{
    return report->verdict;
}

const struct pi_step_stats *pi_report_steps(const struct pi_report *report)
{
    return report->steps.source ? &report->steps.classes[report->steps.main_class] : NULL;
}

const struct pi_device *pi_report_device(const struct pi_report *report, size_t index)
{
    return index < report->devices.count ? &report->devices.items[index].device : NULL;
}

const struct pi_warning *pi_report_warning(const struct pi_report *report, size_t index)
{
    return index < report->warnings.count ? &report->warnings.items[index] : NULL;
}

const struct pi_finding *pi_report_finding(const struct pi_report *report, size_t index)
{
    return index < report->plan.findings.count ? &report->plan.findings.items[index].finding : NULL;
}

const char *pi_path_part_name(enum pi_path_part part)
{
    static const char *const names[] = {"host", "compute", "communication", "copy", "latency"};
    return names[part];
}

int64_t pi_device_idle_ns(const struct pi_device *device, enum pi_cause cause)
{
    return pi_cause_name(cause) ? ((const struct pi_job_device *)device)->usage.ns[cause] : 0;
}

const struct pi_idle_site *pi_device_idle_site(const struct pi_device *device, size_t index)
{
    const struct pi_job_device *whole = (const struct pi_job_device *)device;
    return index < whole->sites.count ? &whole->public_sites[index] : NULL;
}
