#include "cli/cli.h"
#include "job/scenario.h"
#include "report/prediction.h"

static const struct pi_option options[] = {
    {"json", NULL, "print JSON"},
    {0},
};

static struct pi_error *parse_scenario(const struct pi_arguments *arguments,
                                       struct pi_scenario *scenario)
{
    struct pi_error *error = NULL;
    for (size_t i = 0; i < arguments->use_count && !error; i++)
        for (enum pi_change_kind kind = 0; pi_change_options[kind].name && !error; kind++)
            if (arguments->uses[i].name == pi_change_options[kind].name &&
                !(kind == PI_CHANGE_RANGE && !strchr(arguments->uses[i].value, '=')))
                error = pi_scenario_add(scenario, kind, arguments->uses[i].value);
    return error ? error : pi_scenario_check(scenario);
}

/* --range without a factor keeps its usual meaning, and chooses the steps. */
static struct pi_arguments without_changes(const struct pi_arguments *arguments)
{
    struct pi_arguments rest = *arguments;
    rest.values[PI_CHANGE_RANGE] = NULL;
    for (size_t i = 0; i < arguments->use_count; i++)
        if (arguments->uses[i].name == pi_change_options[PI_CHANGE_RANGE].name &&
            !strchr(arguments->uses[i].value, '='))
            rest.values[PI_CHANGE_RANGE] = arguments->uses[i].value;
    return rest;
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    struct pi_scenario scenario = {0};
    struct pi_report *report = NULL;
    struct pi_arguments rest = without_changes(arguments);
    struct pi_error *error = parse_scenario(arguments, &scenario);
    error = error
                ? error
                : pi_analyze_arguments(&rest, &(struct pi_extras){.scenario = &scenario}, &report);
    if (error)
        return error;
    error = pi_scenario_check_result(&scenario, report);
    if (!error && pi_option_value(arguments, "json")) {
        pi_render_prediction_json(report, stdout);
    } else if (!error) {
        pi_render_prediction_text(report, &scenario, pi_choose_style(arguments, stdout), stdout);
        pi_print_warnings(arguments, report);
    }
    pi_report_destroy(report);
    return error;
}

const struct pi_command pi_command_whatif = {
    .name = "whatif",
    .purpose = "the step time after a change, by replaying the job",
    .examples = "  profileinsight whatif trace.json.gz --class gemm=2 --fix input-pipeline\n"
                "  profileinsight whatif trace.json.gz --range logging=remove --host 1.5\n"
                "  profileinsight whatif trace.json.gz --on h100\n"
                "  profileinsight whatif traces/ --network 2 --repair 37\n",
    .option_lists = {pi_change_options, options, pi_profile_options},
    .run = run,
};
