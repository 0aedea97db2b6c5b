/* `gpu check`: a gate for a node's health script. */
#include <inttypes.h>

#include "cli/gpu/commands.h"
#include "report/screen.h"

#define DEFAULT_INTERVAL PI_SECOND

static const struct pi_option options[] = {
    {"expect", "N", "fail unless N whole GPUs are found"},
    {"strict", NULL, "fail on notes too, such as corrected errors or the power cap"},
    {"interval", "TIME", "watch for throttling and link errors this long (1s)"},
    {"json", NULL, "print JSON"},
    {0},
};

struct issue {
    const char *gpu; /* NULL for the machine as a whole. */
    const char *id;
    bool is_fault;
    const char *message;
};

struct examination {
    struct pi_arena arena;
    PI_VECTOR(struct issue) issues;
    const char *gpu; /* The one being examined. */
    bool is_strict;
    bool has_fault;
    bool lacks_memory;
};

enum {
    NOTE = false,
    FAULT = true,
};

PI_PRINTF(4, 5)
static void add(struct examination *exam, bool is_fault, const char *id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct issue issue = {exam->gpu, id, is_fault || exam->is_strict,
                          pi_arena_vformat(&exam->arena, format, arguments)};
    va_end(arguments);
    exam->has_fault |= issue.is_fault;
    exam->lacks_memory |= !issue.message || !PI_PUSH(&exam->issues, issue);
}

static void check_memory(struct examination *exam, const double *values)
{
    static const struct {
        enum pi_gpu_metric metric;
        bool is_fault;
        const char *id, *message;
    } counts[] = {
        {PI_GPU_UNCORRECTED_ERRORS, FAULT, "uncorrected-errors", "uncorrected ECC errors"},
        {PI_GPU_DEFERRED_ERRORS, FAULT, "deferred-errors", "deferred ECC errors"},
        {PI_GPU_FAILED_RETIREMENTS, FAULT, "failed-retirement",
         "bad memory that cannot be retired"},
        {PI_GPU_PENDING_RETIREMENTS, FAULT, "pending-retirement", "bad memory awaiting a reset"},
        {PI_GPU_CORRECTED_ERRORS, NOTE, "corrected-errors", "corrected ECC errors"},
        {PI_GPU_RETIRED_MEMORY, NOTE, "retired-memory", "retired pages or rows"},
    };
    for (size_t i = 0; i < PI_COUNT(counts); i++)
        if (values[counts[i].metric] > 0)
            add(exam, counts[i].is_fault, counts[i].id, "%s: %.0f", counts[i].message,
                values[counts[i].metric]);
}

static void check_links(struct examination *exam, const struct pi_gpu_reading *reading)
{
    const double *now = reading->values;
    const double *before = reading->earlier;
    if (pi_gpu_has_narrow_pcie(now, before))
        add(exam, FAULT, "narrow-pcie", "PCIe runs on %.0f of %.0f lanes", now[PI_GPU_PCIE_LANES],
            now[PI_GPU_PCIE_MAX_LANES]);
    if (pi_gpu_has_slow_pcie(now, before))
        add(exam, FAULT, "slow-pcie", "PCIe runs at generation %.0f of %.0f under load",
            now[PI_GPU_PCIE_GENERATION], now[PI_GPU_PCIE_MAX_GENERATION]);
    if (now[PI_GPU_FABRIC_LINKS_DOWN] > 0)
        add(exam, FAULT, "link-down", "XGMI or NVLink ports down: %.0f",
            now[PI_GPU_FABRIC_LINKS_DOWN]);
    static const struct {
        enum pi_gpu_metric metric;
        const char *id, *message;
    } counts[] = {
        {PI_GPU_PCIE_REPLAYS, "pcie-replays", "PCIe replays"},
        {PI_GPU_FABRIC_ERRORS, "fabric-errors", "XGMI or NVLink errors"},
    };
    for (size_t i = 0; i < PI_COUNT(counts); i++) {
        double total = now[counts[i].metric];
        double rise = total - before[counts[i].metric];
        if (rise > 0)
            add(exam, FAULT, counts[i].id, "%s are rising: %.0f more during the check",
                counts[i].message, rise);
        else if (total > 0)
            add(exam, NOTE, counts[i].id, "%s: %.0f, none during the check", counts[i].message,
                total);
    }
}

static void check_throttling(struct examination *exam, const struct pi_gpu_reading *reading)
{
    static const struct {
        enum pi_gpu_metric flag;
        bool is_fault;
        const char *id, *cause;
    } causes[] = {
        {PI_GPU_THROTTLED_BY_HEAT, FAULT, "heat-throttling", "heat"},
        {PI_GPU_THROTTLED_BY_HARDWARE, FAULT, "hardware-throttling", "an emergency slowdown"},
        {PI_GPU_THROTTLED_BY_BRAKE, FAULT, "power-brake", "the power brake"},
        {PI_GPU_THROTTLED_BY_POWER, NOTE, "power-throttling", "its power limit"},
    };
    const double *values = reading->values;
    const char *reasons = pi_gpu_throttle_reasons(reading->gpu);
    bool has_reasons = reasons && *reasons;
    for (size_t i = 0; i < PI_COUNT(causes); i++)
        if (values[causes[i].flag] > 0 || reading->earlier[causes[i].flag] > 0)
            add(exam, causes[i].is_fault, causes[i].id, "throttled by %s%s%s%s", causes[i].cause,
                has_reasons ? " (" : "", has_reasons ? reasons : "", has_reasons ? ")" : "");
    struct pi_gpu_heat heat = pi_gpu_nearest_heat_limit(values);
    if (!(pi_gpu_margin(heat) <= 0))
        heat = pi_gpu_nearest_heat_limit(reading->earlier);
    if (pi_gpu_margin(heat) <= 0)
        add(exam, FAULT, "overheated", "%s is at %.0f °C, with a limit of %.0f °C", heat.place,
            heat.celsius, heat.limit);
}

/* What the device does not report cannot be called healthy. */
struct gaps {
    struct pi_line line;
    bool is_everything;
};

static struct gaps unchecked(const struct pi_gpu_reading *reading)
{
    const double *values = reading->values;
    const struct {
        const char *name;
        double value;
    } subjects[] = {{"ECC", values[PI_GPU_UNCORRECTED_ERRORS]},
                    {"PCIe", values[PI_GPU_PCIE_LANES] + values[PI_GPU_PCIE_MAX_LANES]},
                    {"throttling", values[PI_GPU_THROTTLED_BY_HEAT]},
                    {"overheating", pi_gpu_margin(pi_gpu_nearest_heat_limit(values))}};
    struct gaps gaps = {.is_everything = true};
    for (size_t i = 0; i < PI_COUNT(subjects); i++) {
        if (isnan(subjects[i].value))
            pi_line_join(&gaps.line, ", ", "%s", subjects[i].name);
        else
            gaps.is_everything = false;
    }
    return gaps;
}

static void print_json(const struct examination *exam, const struct pi_gpu_reading *readings,
                       size_t count)
{
    struct pi_json_writer json = pi_gpu_begin_json();
    pi_json_put_boolean(&json, "passed", !exam->has_fault);
    pi_json_open(&json, "issues", '[');
    for (size_t i = 0; i < exam->issues.count; i++) {
        const struct issue *issue = &exam->issues.items[i];
        pi_json_open(&json, NULL, '{');
        pi_json_put_string(&json, "gpu", issue->gpu);
        pi_json_put_string(&json, "id", issue->id);
        pi_json_put_boolean(&json, "is_fault", issue->is_fault);
        pi_json_put_string(&json, "message", issue->message);
        pi_json_close(&json, '}');
    }
    pi_json_close(&json, ']');
    pi_json_open(&json, "devices", '[');
    for (size_t i = 0; i < count; i++) {
        struct pi_line missing = unchecked(&readings[i]).line;
        pi_json_open(&json, NULL, '{');
        pi_json_put_string(&json, "id", pi_gpu_info(readings[i].gpu)->id);
        pi_json_put_string(&json, "bus_id", pi_gpu_info(readings[i].gpu)->bus_id);
        pi_json_put_string(&json, "state", pi_gpu_state_name(readings[i].state));
        pi_json_put_string(&json, "unchecked", missing.length > 0 ? missing.text : NULL);
        pi_json_close(&json, '}');
    }
    pi_json_close(&json, ']');
    pi_json_close(&json, '}');
}

/* Returns whether any is a fault. */
static bool print_issues(const struct examination *exam, const struct pi_gpu_info *info)
{
    bool has_fault = false;
    for (size_t i = 0; i < exam->issues.count; i++) {
        const struct issue *issue = &exam->issues.items[i];
        if (issue->gpu != (info ? info->id : NULL))
            continue;
        printf("%s  ", issue->is_fault ? "FAULT" : "note ");
        if (info)
            printf("GPU %s (%s): ", info->id, info->bus_id ? info->bus_id : "-");
        pi_write_text(stdout, issue->message, issue->message + strlen(issue->message));
        putchar('\n');
        has_fault |= issue->is_fault;
    }
    return has_fault;
}

static void print_text(const struct examination *exam, const struct pi_gpu_reading *readings,
                       size_t count)
{
    print_issues(exam, NULL);
    for (size_t i = 0; i < count; i++) {
        const struct pi_gpu_info *info = pi_gpu_info(readings[i].gpu);
        struct gaps gaps = unchecked(&readings[i]);
        if (print_issues(exam, info) || gaps.is_everything)
            continue;
        printf("ok     GPU %s (%s)", info->id, info->bus_id ? info->bus_id : "-");
        if (gaps.line.length > 0)
            printf(": not reported: %s", gaps.line.text);
        putchar('\n');
    }
}

/* Faults belong to the whole GPU, so a partition stands for its parent. */
static void keep_whole_gpus(struct pi_gpu_selection *selection)
{
    size_t count = 0;
    for (size_t i = 0; i < selection->devices.count; i++) {
        struct pi_gpu *gpu = selection->devices.items[i];
        gpu = pi_gpu_info(gpu)->parent ? pi_gpu_info(gpu)->parent : gpu;
        if (count == 0 || selection->devices.items[count - 1] != gpu)
            selection->devices.items[count++] = gpu;
    }
    selection->devices.count = count;
}

static void examine(struct examination *exam, const struct pi_gpu_selection *selection,
                    const struct pi_gpu_reading *readings, int64_t expected)
{
    size_t count = selection->devices.count;
    if (expected >= 0 && (size_t)expected != count)
        add(exam, FAULT, "gpu-count", "%zu GPU%s found, not %" PRId64, count, pi_plural(count),
            expected);
    else if (expected < 0 && count == 0)
        add(exam, FAULT, "gpu-count", "no AMD or NVIDIA GPU was found");
    /* A GPU that was lost before the start is not among the devices. */
    const char *warning;
    for (size_t i = 0; (warning = pi_gpus_warning(selection->gpus, i)); i++)
        add(exam, FAULT, "driver", "%s", warning);
    for (size_t i = 0; i < count; i++) {
        exam->gpu = pi_gpu_info(readings[i].gpu)->id;
        if (readings[i].state == PI_GPU_UNREACHABLE)
            add(exam, FAULT, "unreachable", "it is being reset, or has left the bus");
        else if (unchecked(&readings[i]).is_everything)
            add(exam, NOTE, "unchecked", "%s, so not checked",
                readings[i].state == PI_GPU_ASLEEP ? "asleep" : "it reports nothing of its health");
        check_memory(exam, readings[i].values);
        check_links(exam, &readings[i]);
        check_throttling(exam, &readings[i]);
    }
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    int64_t expected = -1;
    struct pi_gpu_selection selection = {0};
    struct pi_gpu_reading *readings = NULL;
    struct examination exam = {.is_strict = pi_option_value(arguments, "strict")};
    struct pi_error *error = pi_option_number(arguments, "expect", 0, &expected);
    error = error ? error : pi_select_gpus(arguments, false, &selection);
    keep_whole_gpus(&selection);
    error =
        error ? error : pi_take_readings(arguments, &selection, DEFAULT_INTERVAL, true, &readings);
    if (!error)
        examine(&exam, &selection, readings, expected);
    error = error ? error : pi_error_unless_allocated(!exam.lacks_memory);
    if (!error)
        (pi_option_value(arguments, "json") ? print_json : print_text)(&exam, readings,
                                                                       selection.devices.count);
    *arguments->gate_failed = exam.has_fault;
    free(readings);
    free(exam.issues.items);
    pi_arena_deinit(&exam.arena);
    pi_release_gpus(&selection);
    return error;
}

const struct pi_command pi_command_gpu_check = {
    .name = "gpu check",
    .has_gate = true,
    .purpose = "exit with 1 on ECC, link or throttling faults",
    .examples = "  profileinsight gpu check\n"
                "  profileinsight gpu check --expect 8 || echo 'drain this node'\n",
    .operands = "",
    .option_lists = {options, pi_gpu_options},
    .run = run,
};
