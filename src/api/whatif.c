#include "api/api.h"
#include "job/scenario.h"
#include "report/prediction.h"

struct priced_scenario {
    struct pi_prediction prediction; /* First, so that the public pointer leads here. */
    struct pi_scenario scenario;
    struct pi_report *report;
};

static struct pi_error *add_change(struct pi_scenario *scenario, const struct pi_parameter *change)
{
    size_t kind = pi_find_option(pi_change_options, change->name);
    if (!pi_change_options[kind].name)
        return pi_error_create(PI_ERROR_ARGUMENT, "`profileinsight whatif --help` lists them",
                               "there is no change '%s'", change->name);
    struct pi_error *error = pi_check_option(&pi_change_options[kind], change->value);
    return error ? error : pi_scenario_add(scenario, (enum pi_change_kind)kind, change->value);
}

struct pi_error *pi_whatif(const char *const *paths, size_t path_count,
                           const struct pi_analyze_options *options,
                           const struct pi_parameter *changes, size_t change_count,
                           struct pi_prediction **out)
{
    *out = NULL;
    struct priced_scenario *own = calloc(1, sizeof *own);
    if (!own)
        return pi_error_no_memory();
    struct pi_extras extras = {.scenario = &own->scenario};
    struct pi_error *error = NULL;
    for (size_t i = 0; i < change_count && !error; i++)
        error = add_change(&own->scenario, &changes[i]);
    error = error ? error : pi_scenario_check(&own->scenario);
    error = error ? error : pi_analyze_with(paths, path_count, options, &extras, &own->report);
    error = error ? error : pi_scenario_check_result(&own->scenario, own->report);
    if (error) {
        pi_prediction_destroy(&own->prediction);
        return error;
    }
    const struct pi_plan *plan = &own->report->plan;
    own->prediction = (struct pi_prediction){.step_ns = (int64_t)plan->period_ns,
                                             .predicted_ns = pi_predicted_ns(plan),
                                             .saving = plan->misfit ? NULL : &plan->change,
                                             .withheld = plan->misfit};
    *out = &own->prediction;
    return NULL;
}

void pi_prediction_destroy(struct pi_prediction *prediction)
{
    if (prediction)
        pi_report_destroy(((struct priced_scenario *)prediction)->report);
    free(prediction);
}

struct pi_error *pi_prediction_write(const struct pi_prediction *prediction, enum pi_format format,
                                     FILE *stream)
{
    const struct priced_scenario *own = (const struct priced_scenario *)prediction;
    if (format == PI_FORMAT_JSON)
        pi_render_prediction_json(own->report, stream);
    else if (format == PI_FORMAT_TEXT)
        pi_render_prediction_text(own->report, &own->scenario, PI_PLAIN_STYLE, stream);
    else
        return pi_error_wrong_format("a prediction", format);
    return pi_finish_output(stream);
}
