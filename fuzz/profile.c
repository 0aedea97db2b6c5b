/*
 * Takes any bytes through reading, analysis, the rules, a scenario, the roofline, a comparison and
 * the renderers. Besides a crash, it fails when the block size changes the profile, a budget or a
 * split does not add up, a saving is out of order, or a control character is printed. Several
 * traces are joined as the ranks of a job, and a trace with its samples.
 */
#include <math.h>
#include <unistd.h>

#include "../tests/unit/profile_dump.h"
#include "job/roofline.h"
#include "report/comparison.h"
#include "report/ranks.h"

#define MOST_RANKS 4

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
    if (!budget)
        return;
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

static void check_saving(const struct pi_saving *saving)
{
    require(isfinite(saving->low) && saving->low <= saving->expected &&
                saving->expected <= saving->high && saving->high <= 1,
            "a saving is in order, and at most the whole step");
}

static void check_roofline(const struct pi_report *report)
{
    pi_roofline_rows rows;
    require(pi_make_roofline(report, &rows), "there is a roofline");
    for (size_t i = 0; i < rows.count; i++) {
        const struct pi_roofline_row *row = &rows.items[i];
        require(row->flops >= 0 && row->bytes >= 0 && isfinite(row->computing_ns + row->moving_ns),
                "an operator's cost is a number");
    }
    free(rows.items);
    require(report->overview.flop_share >= 0 && report->overview.flop_share <= 1,
            "FLOP utilisation is a share");
}

static void check_memory(const struct pi_summary *summary)
{
    for (size_t i = 0; i < summary->memory_count; i++) {
        const struct pi_memory_use *use = &summary->memory[i];
        require(use->peak >= 0, "a peak is not negative");
        for (size_t k = 0; k < use->holder_count; k++)
            require(use->holders[k].bytes > 0, "a holder holds something");
    }
}

/* Closes the stream, and frees its text. */
static void check_text(FILE *stream, char **text, const size_t *size)
{
    fclose(stream);
    for (size_t i = 0; i < *size; i++)
        require((unsigned char)(*text)[i] >= ' ' || (*text)[i] == '\n', "no control is printed");
    free(*text);
}

static void check_report(const struct pi_report *report)
{
    for (size_t i = 0; pi_report_device(report, i); i++)
        check_budget(pi_report_device(report, i));
    for (size_t i = 0; pi_report_finding(report, i); i++)
        if (pi_report_finding(report, i)->saving)
            check_saving(pi_report_finding(report, i)->saving);
    check_roofline(report);
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    require(stream && !pi_report_write(report, PI_FORMAT_TEXT, stream) &&
                !pi_report_write(report, PI_FORMAT_JSON, stream),
            "a report can be written");
    pi_render_findings(report, (struct pi_style){.width = PI_SCREEN_WIDTH}, stream);
    check_text(stream, &text, &size);
}

static void check_comparison(const struct pi_report *before, const struct pi_report *after)
{
    struct pi_comparison comparison;
    struct pi_error *error = pi_compare_reports(before, after, &comparison);
    for (size_t split = 0; !error && split < PI_SPLIT_COUNT; split++) {
        for (size_t side = 0; side < 2; side++) {
            int64_t sum = 0;
            for (size_t i = 0; i < comparison.splits[split].count; i++)
                sum += comparison.splits[split].items[i].ns[side];
            require(sum == comparison.step_ns[side], "a split adds up to the step");
        }
    }
    if (!error) {
        char *text;
        size_t size;
        FILE *stream = open_memstream(&text, &size);
        require(stream && pi_render_comparison_markdown(&comparison, stream) &&
                    pi_render_comparison_json(&comparison, stream),
                "a comparison can be written");
        check_text(stream, &text, &size);
    }
    pi_comparison_deinit(&comparison);
    pi_error_destroy(error);
}

/* What the other commands ask for. The input's size chooses the change. */
static void check_commands(const char *path, size_t size, const struct pi_report *plain)
{
    const struct pi_change changes[] = {
        {PI_CHANGE_FIX, "all", 0, NULL, {0}},
        {PI_CHANGE_CLASS, "gemm", 0.5, NULL, {0}},
        {PI_CHANGE_KERNEL, "e", 0, NULL, {0}},
        {PI_CHANGE_OPERATOR, "aten::mm", 0, NULL, {0}},
        {PI_CHANGE_RANGE, "a", 3, NULL, {0}},
        {PI_CHANGE_HOST, "", 0.25, NULL, {0}},
        {PI_CHANGE_GPU, "", 0, pi_find_gpu("t4"), {0}},
    };
    const struct pi_scenario scenario = {{changes[size % PI_COUNT(changes)]}, 1};
    const struct pi_analyze_options options = {.size = sizeof options,
                                               .max_memory = 64 * PI_MIB,
                                               .threads = 1,
                                               .step_time_ns = size % 3 == 0 ? PI_MS : 0,
                                               .gpu = "h100"};
    struct pi_report *report;
    pi_error_destroy(
        pi_analyze_with(&path, 1, &options,
                        &(struct pi_extras){.wants_memory = true, .scenario = &scenario}, &report));
    if (!report)
        return;
    if (report->plan.diagnosis && !report->plan.misfit)
        check_saving(&report->plan.change);
    for (size_t i = 0; i < report->summaries.count; i++)
        check_memory(&report->summaries.items[i]);
    check_roofline(report);
    check_comparison(plain, report);
    pi_report_destroy(report);
}

/* The public API takes paths. The files have no names, so a crash leaves nothing behind. */
static const char *as_file(size_t number, const uint8_t *bytes, size_t size)
{
    static FILE *files[MOST_RANKS];
    static char paths[MOST_RANKS][32];
    FILE *file = files[number] = files[number] ? files[number] : tmpfile();
    require(file && ftruncate(fileno(file), (off_t)size) == 0 &&
                pwrite(fileno(file), bytes, size, 0) == (ssize_t)size,
            "the input can be stored");
    snprintf(paths[number], sizeof paths[number], "/dev/fd/%d", fileno(file));
    return paths[number];
}

static void check_ranks(const struct pi_report *report)
{
    struct pi_table table;
    require(pi_tabulate_ranks(report, &table), "the ranks can be listed");
    free(table.rows.items);
    if (report->plan.diagnosis && !report->plan.misfit)
        check_saving(&report->plan.change);
}

/* Traces with form feeds between them are the ranks of one job. Returns whether they were. */
static bool check_job(const uint8_t *bytes, size_t size)
{
    if (size == 0 || bytes[0] != '{' || !memchr(bytes, '\f', size))
        return false;
    const char *paths[MOST_RANKS];
    size_t count = 0;
    for (size_t at = 0; at < size && count < MOST_RANKS; count++) {
        const uint8_t *end = memchr(bytes + at, '\f', size - at);
        size_t length = end ? (size_t)(end - bytes) - at : size - at;
        paths[count] = as_file(count, bytes + at, length);
        at += length + 1;
    }
    const struct pi_scenario scenario = {
        {{PI_CHANGE_REPAIR, "", 0, NULL, {1, 1}}, {PI_CHANGE_FIX, "all", 0, NULL, {0}}}, 2};
    const struct pi_analyze_options options = {
        .size = sizeof options, .max_memory = 64 * PI_MIB, .threads = 1};
    struct pi_report *report;
    pi_error_destroy(pi_analyze_with(paths, count, &options,
                                     &(struct pi_extras){.scenario = &scenario}, &report));
    if (report) {
        check_report(report);
        check_ranks(report);
    }
    pi_report_destroy(report);
    return true;
}

static char folder[] = "/tmp/fuzz-recording-XXXXXX";
static char links[2][sizeof folder + 16];

static void remove_links(void)
{
    unlink(links[0]);
    unlink(links[1]);
    rmdir(folder);
}

/* After a vertical tab come a trace's samples, which are found by their name. */
static const char *as_recording(const uint8_t *bytes, size_t size, const uint8_t *tab)
{
    const char *trace = as_file(0, bytes, (size_t)(tab - bytes));
    const char *samples = as_file(1, tab + 1, size - (size_t)(tab - bytes) - 1);
    if (!*links[0]) {
        require(mkdtemp(folder) && atexit(remove_links) == 0, "there is a folder");
        snprintf(links[0], sizeof links[0], "%s/a.trace.json", folder);
        snprintf(links[1], sizeof links[1], "%s/a.samples.json", folder);
        require(symlink(trace, links[0]) == 0 && symlink(samples, links[1]) == 0,
                "the input can be named");
    }
    return links[0];
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (check_job(bytes, size))
        return 0;
    /* Compressed input is left out: it may unpack to gigabytes, which no limit bounds here. */
    if (size > 0 && (bytes[0] == '{' || bytes[0] == '['))
        check_block_size(bytes, size);

    const uint8_t *tab = size > 0 && bytes[0] == '{' ? memchr(bytes, '\v', size) : NULL;
    const char *path = tab ? as_recording(bytes, size, tab) : as_file(0, bytes, size);
    struct pi_analyze_options options = {.size = sizeof options,
                                         .max_memory = 64 * PI_MIB,
                                         .steps = size % 4 == 0 ? "all" : NULL,
                                         .threads = 1};
    struct pi_report *report;
    struct pi_error *error = pi_analyze(&path, 1, &options, &report);
    require(!error != !report, "there is a report or an error");
    if (report) {
        check_report(report);
        check_commands(path, size, report);
    }
    pi_report_destroy(report);
    pi_error_destroy(error);
    return 0;
}
