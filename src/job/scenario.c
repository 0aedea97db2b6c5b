#include "job/scenario.h"

#include "base/number.h"
#include "rules/rule.h"

const struct pi_option pi_change_options[] = {
    {"kernel", "TEXT=N", "kernels containing TEXT are N times faster; N may be remove"},
    {"class", "CLASS=N", "the same for a class, such as gemm"},
    {"operator", "NAME=N", "the same for an operator's kernels, such as aten::mm"},
    {"range", "TEXT=N", "all under such a range or function, host time too"},
    {"fix", "ID", "apply a finding's fix; several with commas, or all"},
    {"host", "N", "the host is N times faster"},
    {"on", "MODEL", "run on another GPU, such as h100"},
    {"network", "N", "transfers between ranks are N times faster"},
    {"repair", "RANK or A-B", "those ranks run as their peers do"},
    {0},
};

static bool parse_factor(const char *text, double *factor)
{
    double speed = 0;
    /* "1,500" is no number here: it may mean one and a half. */
    const char *end = strpbrk(text, ",' ") ? NULL : pi_parse_number(text, '.', &speed);
    *factor = speed > 0 ? 1 / speed : 0;
    return strcmp(text, "remove") == 0 ||
           (end && speed >= 1e-3 && speed <= 1e9 && (!*end || strcmp(end, "x") == 0));
}

static struct pi_error *add_change(struct pi_scenario *scenario, struct pi_change change,
                                   const char *name, size_t length)
{
    if (scenario->count == PI_MOST_CHANGES || length >= sizeof change.name)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                               "there may be %d changes, with names of up to %zu bytes",
                               PI_MOST_CHANGES, sizeof change.name - 1);
    memcpy(change.name, name, length);
    scenario->changes[scenario->count++] = change;
    if (change.kind == PI_CHANGE_FIX && strcmp(change.name, "all") != 0 &&
        !pi_find_rule(change.name))
        return pi_error_create(PI_ERROR_ARGUMENT, "`profileinsight explain` lists them",
                               "there is no finding '%s'", change.name);
    return NULL;
}

struct pi_error *pi_scenario_add(struct pi_scenario *scenario, enum pi_change_kind kind,
                                 const char *value)
{
    struct pi_change change = {.kind = kind};
    if (kind == PI_CHANGE_GPU) {
        change.gpu = pi_find_gpu(value);
        if (!change.gpu || change.gpu->fp16 <= 0 || change.gpu->bandwidth <= 0)
            return pi_error_unknown_gpu(value);
        return add_change(scenario, change, change.gpu->name, strlen(change.gpu->name));
    }
    if (kind == PI_CHANGE_FIX) {
        for (;; value += strcspn(value, ",") + 1) {
            struct pi_error *error = add_change(scenario, change, value, strcspn(value, ","));
            if (error || !strchr(value, ','))
                return error;
        }
    }
    if (kind == PI_CHANGE_REPAIR) {
        char first[24] = "";
        size_t length = strcspn(value, "-");
        memcpy(first, value, length < sizeof first ? length : 0);
        change.ranks[0] = pi_whole_or(first, -1);
        change.ranks[1] = value[length] ? pi_whole_or(value + length + 1, -1) : change.ranks[0];
        if (change.ranks[0] < 0 || change.ranks[1] < change.ranks[0])
            return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                                   "--repair takes a rank, or a range such as 8-15, not '%s'",
                                   value);
        return add_change(scenario, change, value, strlen(value));
    }
    bool is_nameless = kind == PI_CHANGE_HOST || kind == PI_CHANGE_NETWORK;
    const char *equals = is_nameless ? NULL : strrchr(value, '=');
    bool is_whole = is_nameless || (equals && equals > value);
    if (!is_whole || !parse_factor(equals ? equals + 1 : value, &change.factor))
        return pi_error_create(PI_ERROR_ARGUMENT,
                               "N is a speed-up such as 2 or 0.5, or the word remove",
                               "--%s takes %s, not '%s'", pi_change_options[kind].name,
                               pi_change_options[kind].value, value);
    return add_change(scenario, change, value, equals ? (size_t)(equals - value) : 0);
}

static const char *where_to_look(enum pi_change_kind kind)
{
    switch (kind) {
    case PI_CHANGE_FIX: return "`profileinsight analyze` lists the job's findings";
    case PI_CHANGE_NETWORK: return "give the profiles of a job that communicates";
    case PI_CHANGE_REPAIR: return "give all ranks; `profileinsight ranks` shows which have peers";
    case PI_CHANGE_CLASS: return "`profileinsight kernels --by class` lists the job's classes";
    case PI_CHANGE_OPERATOR: return "`profileinsight kernels --by operator` lists whole names";
    case PI_CHANGE_RANGE: return "give part of a record_function's or a Python function's name";
    default: return "`profileinsight kernels` lists what the job runs";
    }
}

struct pi_error *pi_scenario_check_result(const struct pi_scenario *scenario,
                                          const struct pi_report *report)
{
    const struct pi_plan *plan = &report->plan;
    if (!plan->diagnosis)
        return pi_error_create(PI_ERROR_FORMAT, "profile a few steps of the job",
                               "the profile has nothing to replay");
    for (size_t i = 0; i < scenario->count; i++) {
        const struct pi_change *change = &scenario->changes[i];
        if (plan->matched_changes >> i & 1)
            continue;
        if (change->kind == PI_CHANGE_GPU && report->devices.count == 0)
            return pi_error_create(PI_ERROR_ARGUMENT, "profile the job on any GPU first",
                                   "--on needs GPU work, and this profile shows none");
        if (change->kind == PI_CHANGE_GPU)
            return pi_error_create(PI_ERROR_ARGUMENT, "name its model with --gpu",
                                   "the peak rates of the profile's own GPU are not known");
        return pi_error_create(PI_ERROR_ARGUMENT, where_to_look(change->kind),
                               "--%s%s%s applies to nothing in this profile",
                               pi_change_options[change->kind].name, *change->name ? " " : "",
                               change->name);
    }
    return NULL;
}

struct pi_error *pi_scenario_check(const struct pi_scenario *scenario)
{
    return scenario->count > 0
               ? NULL
               : pi_error_create(PI_ERROR_ARGUMENT,
                                 "give one such as --class gemm=2, --fix all or --on h100",
                                 "whatif needs a change to price");
}

int64_t pi_predicted_ns(const struct pi_plan *plan)
{
    return plan->misfit ? -1
                        : (int64_t)pi_at_most(plan->period_ns * (1 - plan->change.expected), 1e18);
}
