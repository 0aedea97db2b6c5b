/* The samples as CSV. Each row is written at once, so that a job that is killed keeps them. */
#include "cli/gpu/commands.h"
#include "cli/timing/timing.h"

static const struct {
    const char *heading;
    enum pi_use use;
} columns[] = {
    {"processes", PI_USE_PROCESSES},
    {"threads", PI_USE_THREADS},
    {"resident_bytes", PI_USE_RESIDENT_BYTES},
    {"virtual_bytes", PI_USE_VIRTUAL_BYTES},
    {"user_ns", PI_USE_USER_NS},
    {"system_ns", PI_USE_SYSTEM_NS},
    {"major_faults", PI_USE_MAJOR_FAULTS},
    {"minor_faults", PI_USE_MINOR_FAULTS},
    {"read_bytes", PI_USE_READ_BYTES},
    {"written_bytes", PI_USE_WRITTEN_BYTES},
    {"disk_read_bytes", PI_USE_DISK_READ_BYTES},
    {"disk_written_bytes", PI_USE_DISK_WRITTEN_BYTES},
};

void pi_write_history_heading(const struct pi_timing *timing)
{
    fputs("time_ns,cpu_percent", timing->history);
    for (size_t i = 0; i < PI_COUNT(columns); i++)
        fprintf(timing->history, ",%s", columns[i].heading);
    fputs(",cpu_energy_joules,memory_energy_joules,gpu_load_percent,gpu_memory_bytes,gpu_watts",
          timing->history);
    for (size_t i = 0; i < timing->counters.count; i++) {
        fputc(',', timing->history);
        pi_write_csv_field(timing->history, timing->counters.items[i].name);
    }
    fputc('\n', timing->history);
    fflush(timing->history);
}

static void write_cell(FILE *stream, double value)
{
    fprintf(stream, ",%s", pi_gpu_plain_number(value).text);
}

static void write_gpus(FILE *stream, const struct pi_gpu_figures *gpus)
{
    double load = gpus->count > 0 ? 0 : NAN;
    double memory = load;
    double watts = load;
    for (size_t i = 0; i < gpus->count; i++) {
        load += gpus->devices[i].load_percent / (double)gpus->count;
        memory += gpus->devices[i].memory_bytes;
        watts += gpus->devices[i].watts;
    }
    write_cell(stream, load);
    write_cell(stream, memory);
    write_cell(stream, watts);
}

void pi_write_history_row(struct pi_timing *timing)
{
    FILE *stream = timing->history;
    const struct pi_resources *used = &timing->used;
    /* A process that ends during a sample is missed by it. */
    int64_t cpu_ns =
        pi_max(used->of[PI_USE_USER_NS] + used->of[PI_USE_SYSTEM_NS], timing->row_cpu_ns);
    int64_t wall_ns = timing->elapsed_ns - timing->row_ns;
    fputs(pi_gpu_plain_number((double)timing->elapsed_ns).text, stream);
    /* The kernel gives a living process's time in ticks, too coarse for a scrap of an interval. */
    write_cell(stream, 2 * wall_ns >= timing->interval_ns
                           ? round(1000 * pi_share(cpu_ns - timing->row_cpu_ns, wall_ns)) / 10
                           : NAN);
    for (size_t i = 0; i < PI_COUNT(columns); i++)
        write_cell(stream, pi_resource(used, columns[i].use));
    for (size_t i = 0; i < PI_ENERGY_KIND_COUNT; i++)
        write_cell(stream, timing->joules[i]);
    write_gpus(stream, &timing->gpus);
    for (size_t i = 0; i < timing->counters.count; i++)
        write_cell(stream, timing->counters.items[i].value);
    fputc('\n', stream);
    fflush(stream);
    timing->row_ns = timing->elapsed_ns;
    timing->row_cpu_ns = cpu_ns;
}
