/* The figures of a finished run, in the order of the report. docs/time.md defines each. */
#include "cli/timing/timing.h"

static void add(struct pi_figures *figures, const char *key, const char *label, const char *unit,
                double value)
{
    figures->items[figures->count++] = (struct pi_figure){key, label, unit, value, false};
}

static void add_flow(struct pi_figures *figures, const char *key, const char *label,
                     const char *unit, double value)
{
    figures->items[figures->count++] = (struct pi_figure){key, label, unit, value, true};
}

static void add_gap(struct pi_figures *figures, const char *name, const char *reason)
{
    figures->gaps[figures->gap_count].name = name;
    figures->gaps[figures->gap_count].reason = reason;
    figures->gap_count += reason != NULL;
}

static void add_times(const struct pi_timing *timing, struct pi_figures *figures)
{
    const int64_t *used = timing->used.of;
    int64_t cpu_ns = used[PI_USE_USER_NS] + used[PI_USE_SYSTEM_NS];
    add(figures, "wall_ns", "Wall time", "ns", (double)timing->elapsed_ns);
    add(figures, "user_ns", "User time", "ns", (double)used[PI_USE_USER_NS]);
    add(figures, "system_ns", "System time", "ns", (double)used[PI_USE_SYSTEM_NS]);
    add(figures, "cpu_ns", "CPU time", "ns", (double)cpu_ns);
    add(figures, "cpu_percent", "CPU use", "%", 100 * pi_share(cpu_ns, timing->elapsed_ns));
}

static void add_levels(const struct pi_timing *timing, struct pi_figures *figures)
{
    const int64_t *peaks = timing->peaks.of;
    int64_t largest =
        pi_max(timing->used.largest_resident_bytes, timing->peaks.largest_resident_bytes);
    double if_sampled = timing->sample_count > 0 ? 1 : NAN;
    add(figures, "peak_process_resident_bytes", "Peak memory, largest process", "B",
        (double)largest);
    add(figures, "peak_resident_bytes", "Peak memory, all processes", "B",
        if_sampled * (double)pi_max(peaks[PI_USE_RESIDENT_BYTES], largest));
    add(figures, "mean_resident_bytes", "Mean memory, all processes", "B",
        if_sampled * round(timing->resident_byte_ns / (double)pi_max(timing->sampled_ns, 1)));
    add(figures, "peak_virtual_bytes", "Peak virtual memory", "B",
        if_sampled * (double)peaks[PI_USE_VIRTUAL_BYTES]);
    add(figures, "peak_processes", "Most processes", "",
        if_sampled * (double)peaks[PI_USE_PROCESSES]);
    add(figures, "peak_threads", "Most threads", "", if_sampled * (double)peaks[PI_USE_THREADS]);
    add(figures, "samples", NULL, "", (double)timing->sample_count);
    int64_t left = timing->used.of[PI_USE_PROCESSES];
    add(figures, "processes_left", left > 0 ? "Processes left running" : NULL, "", (double)left);
    add_gap(figures, "tree_memory",
            timing->sample_count > 0 ? NULL : "the command ended before the first sample");
}

static void add_events(const struct pi_resources *used, struct pi_figures *figures)
{
    add(figures, "major_faults", "Major faults", "", pi_resource(used, PI_USE_MAJOR_FAULTS));
    add(figures, "minor_faults", "Minor faults", "", pi_resource(used, PI_USE_MINOR_FAULTS));
    add(figures, "voluntary_switches", "Voluntary context switches", "",
        pi_resource(used, PI_USE_VOLUNTARY_SWITCHES));
    add(figures, "forced_switches", "Forced context switches", "",
        pi_resource(used, PI_USE_FORCED_SWITCHES));
    add_flow(figures, "read_bytes", "Read", "B", pi_resource(used, PI_USE_READ_BYTES));
    add_flow(figures, "written_bytes", "Written", "B", pi_resource(used, PI_USE_WRITTEN_BYTES));
    add_flow(figures, "disk_read_bytes", "Read from disk", "B",
             pi_resource(used, PI_USE_DISK_READ_BYTES));
    add_flow(figures, "disk_written_bytes", "Written for disk", "B",
             pi_resource(used, PI_USE_DISK_WRITTEN_BYTES));
    add_gap(figures, "io", used->lacks_transfers ? "/proc/PID/io cannot be read" : NULL);
}

static const char *why_no_component(const char *name)
{
    return pi_component_why_unavailable(pi_component_find(name));
}

static void add_machine(const struct pi_timing *timing, struct pi_figures *figures)
{
    static const struct pi_figure network[PI_NETWORK_FIGURES] = {
        {.key = "network_received_bytes", .label = "Network, received", .unit = "B"},
        {.key = "network_sent_bytes", .label = "Network, sent", .unit = "B"},
        {.key = "packets_received", .label = "Packets received", .unit = ""},
        {.key = "packets_sent", .label = "Packets sent", .unit = ""},
        {.key = "rdma_received_bytes", .label = "RDMA, received", .unit = "B"},
        {.key = "rdma_sent_bytes", .label = "RDMA, sent", .unit = "B"},
    };
    for (size_t i = 0; i < PI_NETWORK_FIGURES; i++)
        add_flow(figures, network[i].key, network[i].label, network[i].unit, timing->network[i]);
    if (timing->wants_network) {
        add_gap(figures, "network", why_no_component("network_sent"));
        add_gap(figures, "rdma", why_no_component("rdma_sent"));
    }
    add_flow(figures, "cpu_energy_joules", "CPU energy, whole machine", "J",
             timing->joules[PI_ENERGY_OF_CPUS]);
    add_flow(figures, "memory_energy_joules", "Memory energy, whole machine", "J",
             timing->joules[PI_ENERGY_OF_MEMORY]);
    add_gap(figures, "cpu_energy", timing->zones.faults[PI_ENERGY_OF_CPUS]);
    add_gap(figures, "memory_energy", timing->zones.faults[PI_ENERGY_OF_MEMORY]);
    add_gap(figures, "gpus", timing->gpus.count > 0 ? NULL : timing->gpus.fault);
}

void pi_list_figures(const struct pi_timing *timing, struct pi_figures *figures)
{
    figures->count = figures->gap_count = 0;
    add_times(timing, figures);
    add_levels(timing, figures);
    add_events(&timing->used, figures);
    add_machine(timing, figures);
}
