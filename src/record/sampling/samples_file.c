#include "record/sampling/samples_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define MOST_STACKS 1000000
#define LARGEST_FILE (INT64_C(1) << 30)

void pi_samples_file_init(struct pi_samples_file *file, const char *folder, int process,
                          const struct pi_strings *frames, int64_t period)
{
    *file = (struct pi_samples_file){.frames = frames,
                                     .process = process,
                                     .period = period,
                                     .place = {-1, -1},
                                     .stacks = {.key_size = 2 * sizeof(uint32_t)},
                                     .stamp = pi_steady_time()};
    struct pi_path path =
        pi_format_path("%s/%s-%d" PI_SAMPLES_SUFFIX, folder, pi_own_host().text, process);
    unlink(path.text);
    pi_trace_file_init(&file->file, path.text);
}

void pi_samples_file_deinit(struct pi_samples_file *file)
{
    pi_trace_file_deinit(&file->file);
    pi_keys_deinit(&file->stacks);
}

uint32_t pi_add_stack(struct pi_samples_file *file, const uint32_t *frames, size_t count)
{
    uint32_t stack = 0;
    while (count > 0) {
        const uint32_t key[] = {stack, frames[--count]};
        size_t known = file->stacks.count;
        uint32_t number = known < MOST_STACKS ? pi_keys_add(&file->stacks, key)
                                              : pi_keys_find(&file->stacks, key);
        if (number == PI_NONE)
            break;
        stack = number + 1;
        if (number < known)
            continue;
        struct pi_draft *draft =
            pi_begin_event(&file->file, "M", "stack", "stack", file->process, 0, file->stamp);
        pi_put_integer(draft, ",\"args\":{\"stack\":", stack);
        pi_put_integer(draft, ",\"caller\":", key[0]);
        pi_put_string(draft, ",\"frame\":", pi_strings_text(file->frames, key[1]));
        pi_put(draft, "}}");
    }
    return stack;
}

void pi_add_stack_sample(struct pi_samples_file *file, int thread, uint32_t stack, int64_t start,
                         int64_t end, bool is_blocked)
{
    if (stack == 0 || file->file.size > LARGEST_FILE) {
        file->lost_samples++;
        return;
    }
    const uint32_t *key = pi_keys_at(&file->stacks, stack - 1);
    const char *function = strstr(pi_strings_text(file->frames, key[1]), "): ") + strlen("): ");
    struct pi_draft *draft =
        pi_begin_event(&file->file, "X", is_blocked ? "blocked_sample" : "running_sample", function,
                       file->process, thread, start);
    pi_put_thousandths(draft, ",\"dur\":", end - start);
    pi_put_integer(draft, ",\"args\":{\"stack\":", stack);
    pi_put(draft, "}}");
}

void pi_add_call_site(struct pi_samples_file *file, uint64_t address, uint32_t stack)
{
    struct pi_draft *draft =
        pi_begin_event(&file->file, "M", "call_site", "call_site", file->process, 0, file->stamp);
    pi_put_integer(draft, ",\"args\":{\"site\":", (int64_t)address);
    pi_put_integer(draft, ",\"stack\":", stack);
    pi_put(draft, "}}");
}

static void add_counter(struct pi_samples_file *file, int64_t time, const char *name,
                        const char *unit, double value)
{
    struct pi_draft *draft =
        pi_begin_event(&file->file, "C", "telemetry", name, file->process, 0, time);
    pi_put_string(draft, ",\"args\":{", unit);
    pi_put_thousandths(draft, ":", (int64_t)(1000 * pi_at_least(value, 0)));
    pi_put(draft, "}}");
}

void pi_add_host_use(struct pi_samples_file *file, int64_t time, int64_t ns,
                     const struct pi_resources *used)
{
    static const struct {
        enum pi_use use;
        const char *name;
    } transfers[] = {{PI_USE_READ_BYTES, "Read"},
                     {PI_USE_WRITTEN_BYTES, "Written"},
                     {PI_USE_DISK_READ_BYTES, "Read from disk"},
                     {PI_USE_DISK_WRITTEN_BYTES, "Written to disk"}};
    /* A viewer holds each value until the next, so a rate is dated to the start of its stretch. */
    int64_t start = time - ns;
    double per_second = pi_share(PI_SECOND, ns);
    add_counter(file, start, "CPU", "cores",
                pi_share(used->of[PI_USE_USER_NS] + used->of[PI_USE_SYSTEM_NS], ns));
    add_counter(file, time, "Resident memory", "MiB",
                pi_share(used->of[PI_USE_RESIDENT_BYTES], PI_MIB));
    add_counter(file, start, "Major faults", "per second",
                (double)used->of[PI_USE_MAJOR_FAULTS] * per_second);
    for (size_t i = 0; i < PI_COUNT(transfers) && !used->lacks_transfers; i++)
        add_counter(file, start, transfers[i].name, "MiB per second",
                    pi_share(used->of[transfers[i].use], PI_MIB) * per_second);
}

static int look_up(void *file, const char *name)
{
    int number = -1;
    char *entry = NULL;
    size_t size = 0;
    size_t length = strlen(name);
    rewind(file);
    while (getdelim(&entry, &size, '\0', file) > 0)
        if (pi_starts_with(entry, name) && entry[length] == '=')
            number = pi_count_in(entry + length + 1);
    free(entry);
    return number;
}

/* Until a child calls exec(), it has its launcher's variables. */
static void find_place(struct pi_samples_file *file)
{
    bool is_young = pi_steady_time() - file->stamp < 2 * PI_SECOND;
    FILE *variables = is_young || file->file.size == 0
                          ? fopen(pi_format_path("/proc/%d/environ", file->process).text, "re")
                          : NULL;
    if (!variables)
        return;
    struct pi_launched_rank place = pi_rank_by_variables(look_up, variables);
    file->place = place.rank >= 0 ? place : file->place;
    fclose(variables);
}

int pi_flush_samples(struct pi_samples_file *file, bool is_last)
{
    find_place(file);
    if (!file->file.has_events)
        return 0;
    char members[64];
    snprintf(members, sizeof members, ",\"sample_period_ns\":%" PRId64, file->period);
    struct pi_trace_heading heading = {.content = "samples",
                                       .process = file->process,
                                       .place = file->place,
                                       .lost_events = file->lost_samples,
                                       .own_members = members};
    pi_trace_file_flush(&file->file, &heading, is_last);
    return file->file.failure;
}
