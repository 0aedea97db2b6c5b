#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/machine.h"
#include "base/text.h"
#include "ceilings/trials.h"
#include "job/job.h"

#define NOTABLE_DISTURBANCE 0.2

/* Under a quota, more threads would be fast for a trial and then be stopped. */
static struct pi_error *choose_cpus(size_t threads, pi_cpus *cpus)
{
    if (!pi_list_usable_cpus(cpus))
        return pi_error_no_memory();
    pi_describe_cpus(cpus, "/sys/devices/system/cpu");
    size_t usable =
        pi_min_size(cpus->count, pi_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
    if (threads > usable)
        return pi_error_create(PI_ERROR_ARGUMENT, "leave --threads out, or ask for more CPUs",
                               "--threads is %zu, but this process's %s allows %zu CPU%s", threads,
                               usable < cpus->count ? "cgroup" : "affinity", usable,
                               pi_plural(usable));
    cpus->count = threads > 0 ? threads : usable;
    return NULL;
}

static struct pi_error *measure(struct pi_trial_plan plan, struct pi_ceilings *ceilings)
{
    *ceilings = (struct pi_ceilings){.threads = (int64_t)plan.cpu_count,
                                     .line_bytes = (int64_t)plan.cpus[0].line_bytes,
                                     .measured_unix_ns = pi_wall_time()};
    gethostname(ceilings->host, sizeof ceilings->host - 1);
    pi_read_cpu_model(ceilings->cpu, sizeof ceilings->cpu);
    snprintf(ceilings->kernels, sizeof ceilings->kernels, "%s", plan.kernels->name);
    plan.duration_ns /= plan.cpu_count > 1 ? 2 : 1;
    struct pi_trial_plan alone = plan;
    alone.cpu_count = 1;
    struct pi_error *error = pi_run_trials(&alone, &ceilings->one, &ceilings->disturbance);
    ceilings->all = ceilings->one;
    double disturbance = 0;
    if (!error && plan.cpu_count > 1)
        error = pi_run_trials(&plan, &ceilings->all, &disturbance);
    ceilings->disturbance = fmax(ceilings->disturbance, disturbance);
    return error;
}

struct pi_error *pi_measure_ceilings(struct pi_ceiling_options options,
                                     struct pi_ceilings *ceilings)
{
    const struct pi_kernel_set *kernels = pi_find_kernel_set(options.kernels);
    if (!kernels)
        return pi_error_create(PI_ERROR_ARGUMENT, "leave --kernels out, for the widest that it has",
                               "this CPU cannot run the %s kernels", options.kernels);
    /* Unless told, it leaves half for whatever else runs under the same limit. */
    uint64_t most_bytes = pi_memory_limit(options.max_memory) / (options.max_memory > 0 ? 1 : 2);
    pi_cpus cpus = {0};
    struct pi_error *error = choose_cpus(options.threads, &cpus);
    if (!error && cpus.items)
        error = measure((struct pi_trial_plan){kernels, cpus.items, cpus.count, options.duration_ns,
                                               most_bytes},
                        ceilings);
    free(cpus.items);
    return error;
}

void pi_warn_of_ceilings(const struct pi_ceilings *ceilings, struct pi_forest *forest)
{
    if (ceilings->disturbance > NOTABLE_DISTURBANCE)
        pi_forest_warn(forest, "busy-machine",
                       "Other work had the CPUs for %s of the measuring, so the ceilings may be "
                       "too low. Measure when the machine is idle, or with more --seconds.",
                       pi_format_percent(ceilings->disturbance).text);
    bool has_cache = false;
    for (size_t i = 0; i < PI_LEVEL_COUNT; i++) {
        has_cache |= ceilings->one.levels[i].bytes > 0;
        if (pi_has_level(ceilings, i) &&
            (ceilings->one.levels[i].gb_per_s == 0 || ceilings->all.levels[i].gb_per_s == 0))
            pi_forest_warn(forest, "missing-ceiling", "The bandwidth of %s is not known%s: %s.",
                           pi_level_names[i],
                           ceilings->one.levels[i].gb_per_s > 0 ? " for all threads" : "",
                           i == PI_MEMORY_LEVEL
                               ? "that needs data of four times the caches. Raise --max-memory"
                               : "no data within --max-memory fits it and misses the cache before");
    }
    if (!has_cache)
        pi_forest_warn(forest, "missing-ceiling",
                       "The kernel does not tell the sizes of the caches, so none is measured.");
}
