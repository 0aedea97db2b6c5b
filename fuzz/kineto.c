/*
 * Takes any bytes through reading, analysis and both renderers. Besides a crash, it fails when the
 * block size changes the profile, a budget does not add up, or a control character is printed.
 */
#include <unistd.h>

#include "../tests/unit/profile_dump.h"

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "broken invariant: %s\n", what);
    abort();
}

static void check_block_size(const uint8_t *bytes, size_t size)
{
    char *whole = dump_bytes(bytes, size, (struct read_settings){.block_size = size + 1});
    char *pieces = dump_bytes(bytes, size, (struct read_settings){.block_size = 64 + size % 251});
    require(strcmp(whole, pieces) == 0, "the block size changes nothing");
    free(whole);
    free(pieces);
}

static void check_budget(const struct pi_device *device)
{
    const struct pi_budget *budget = device->budget;
    const int64_t parts[] = {budget->compute_ns, budget->exposed_communication_ns,
                             budget->exposed_copy_ns, budget->idle_ns};
    int64_t sum = 0;
    for (size_t i = 0; i < PI_COUNT(parts); i++) {
        require(parts[i] >= 0, "no part of a budget is negative");
        sum += parts[i];
    }
    require(sum == budget->window_ns, "a budget adds up to its window");
    int64_t idle_ns = 0;
    for (enum pi_cause cause = 0; pi_cause_name(cause); cause++) {
        require(pi_device_idle_ns(device, cause) >= 0, "no cause is negative");
        idle_ns += pi_device_idle_ns(device, cause);
    }
    require(idle_ns == budget->idle_ns, "the causes add up to the idle time");
}

static void check_rendering(const struct pi_report *report, enum pi_format format)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    require(stream && !pi_report_write(report, format, stream), "a report can be written");
    fclose(stream);
    for (size_t i = 0; i < size; i++)
        require((unsigned char)text[i] >= ' ' || text[i] == '\n', "no control is printed");
    free(text);
}

/* The public API takes paths. The file has no name, so a crash leaves nothing behind. */
static const char *as_file(const uint8_t *bytes, size_t size)
{
    static FILE *file;
    static char path[32];
    file = file ? file : tmpfile();
    require(file && ftruncate(fileno(file), (off_t)size) == 0 &&
                pwrite(fileno(file), bytes, size, 0) == (ssize_t)size,
            "the input can be stored");
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    return path;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* Compressed input is left out: it may unpack to gigabytes, which no limit bounds here. */
    if (size > 0 && (bytes[0] == '{' || bytes[0] == '['))
        check_block_size(bytes, size);

    const char *path = as_file(bytes, size);
    struct pi_analyze_options options = {.size = sizeof options,
                                         .max_memory = 64 * PI_MIB,
                                         .steps = size % 4 == 0 ? "all" : NULL,
                                         .threads = 1};
    struct pi_report *report;
    struct pi_error *error = pi_analyze(&path, 1, &options, &report);
    require(!error != !report, "there is a report or an error");
    if (report) {
        for (size_t i = 0; pi_report_device(report, i); i++)
            check_budget(pi_report_device(report, i));
        check_rendering(report, PI_FORMAT_TEXT);
        check_rendering(report, PI_FORMAT_JSON);
    }
    pi_report_destroy(report);
    pi_error_destroy(error);
    return 0;
}
