/* Follows the command from its start to its end. */
#include "base/clock.h"
#include "cli/timing/timing.h"

/* Samples begin here and grow further apart, so that a short command gets some, and the shortest
 * pays for none. */
#define FIRST_SAMPLE_NS (10 * PI_MS)

const char *const pi_network_components[PI_NETWORK_FIGURES] = {
    "network_received", "network_sent",  "packets_received",
    "packets_sent",     "rdma_received", "rdma_sent",
};

void pi_timing_prepare(struct pi_timing *timing)
{
    for (size_t i = 0; i < timing->counters.count; i++) {
        struct pi_timed_counter *counter = &timing->counters.items[i];
        counter->fault = pi_perf_open(&counter->counter, &counter->recipe, timing->child.pid);
    }
    for (size_t i = 0; timing->wants_network && i < PI_NETWORK_FIGURES; i++) {
        pi_error_destroy(pi_meter_open(pi_network_components[i], &timing->network_meters[i]));
        pi_meter_start(timing->network_meters[i]);
    }
    pi_energy_zones_init(&timing->zones);
    if (timing->history)
        pi_write_history_heading(timing);
    timing->start_unix_ns = pi_wall_time();
}

static void read_counter(struct pi_timed_counter *counter)
{
    struct pi_perf_reading now = pi_perf_read(&counter->counter);
    counter->value = pi_perf_between(&counter->recipe, (struct pi_perf_reading){0}, now);
    counter->counted_share = isnan(counter->value) ? NAN : pi_share(now.running_ns, now.enabled_ns);
}

static void measure(struct pi_timing *timing)
{
    const struct pi_child *child = &timing->child;
    timing->elapsed_ns = (child->has_ended ? child->end_ns : pi_steady_time()) - child->start_ns;
    for (enum pi_energy_kind kind = 0; kind < PI_ENERGY_KIND_COUNT; kind++)
        timing->joules[kind] = pi_energy_used(&timing->zones, kind);
    for (size_t i = 0; i < timing->counters.count; i++)
        read_counter(&timing->counters.items[i]);
    pi_gpu_watch_read(&timing->gpu_watch, &timing->gpus);
    timing->used = child->ended;
    (void)pi_child_list_tree(child, &timing->tree);
    for (size_t i = 0; i < timing->tree.count; i++)
        pi_add_resources(timing->tree.items[i], &timing->used);
}

static void note_levels(struct pi_timing *timing)
{
    const int64_t *levels = timing->used.of;
    if (levels[PI_USE_PROCESSES] == 0) /* It is just ending. */
        return;
    for (size_t i = PI_USE_RESIDENT_BYTES; i < PI_USE_COUNT; i++)
        timing->peaks.of[i] = pi_max(timing->peaks.of[i], levels[i]);
    timing->peaks.largest_resident_bytes =
        pi_max(timing->peaks.largest_resident_bytes, timing->used.largest_resident_bytes);
    timing->resident_byte_ns +=
        (double)levels[PI_USE_RESIDENT_BYTES] * (double)(timing->elapsed_ns - timing->sampled_ns);
    timing->sampled_ns = timing->elapsed_ns;
    timing->sample_count++;
}

static int64_t next_row_ns(const struct pi_timing *timing)
{
    return (timing->elapsed_ns / timing->interval_ns + 1) * timing->interval_ns;
}

/* From the command's start. */
static int64_t next_sample_ns(const struct pi_timing *timing)
{
    int64_t gap_ns = pi_min(pi_max(timing->elapsed_ns, FIRST_SAMPLE_NS), PI_ENERGY_INTERVAL_NS);
    return pi_min(timing->elapsed_ns + gap_ns, next_row_ns(timing));
}

void pi_timing_follow(struct pi_timing *timing)
{
    struct pi_child *child = &timing->child;
    while (!pi_child_wait(child,
                          pi_max(child->start_ns + next_sample_ns(timing) - pi_steady_time(), 0))) {
        int64_t row_ns = next_row_ns(timing);
        measure(timing);
        note_levels(timing);
        if (timing->history && timing->elapsed_ns >= row_ns)
            pi_write_history_row(timing);
        if (!timing->gpu_watch.was_started)
            pi_gpu_watch_start(&timing->gpu_watch, child, timing->interval_ns);
    }
    measure(timing);
    for (size_t i = 0; i < PI_NETWORK_FIGURES; i++)
        timing->network[i] = pi_meter_stop(timing->network_meters[i]);
    for (size_t i = 0; i < timing->counters.count; i++) {
        struct pi_timed_counter *counter = &timing->counters.items[i];
        if (!counter->fault && isnan(counter->value))
            counter->fault = "it never had its turn on the CPU's counters";
    }
    if (timing->history)
        pi_write_history_row(timing);
}

void pi_timing_release(struct pi_timing *timing)
{
    pi_gpu_watch_stop(&timing->gpu_watch);
    pi_energy_zones_deinit(&timing->zones);
    for (size_t i = 0; i < PI_NETWORK_FIGURES; i++)
        pi_meter_close(timing->network_meters[i]);
    for (size_t i = 0; i < timing->counters.count; i++)
        pi_perf_close(&timing->counters.items[i].counter);
    free(timing->counters.items);
    free(timing->tree.items);
}
