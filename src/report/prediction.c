#include "report/prediction.h"

#include "job/scenario.h"
#include "report/page.h"
#include "rules/rule.h"

void pi_render_prediction_json(const struct pi_report *report, FILE *stream)
{
    const struct pi_plan *plan = &report->plan;
    struct pi_json_writer json = {.stream = stream};
    pi_json_open(&json, NULL, '{');
    pi_json_put_integer(&json, "schema", PI_SCHEMA);
    pi_put_warnings(&json, report);
    pi_json_put_integer(&json, "step_ns", (int64_t)plan->period_ns);
    pi_json_put_integer_or_null(&json, "predicted_ns", pi_predicted_ns(plan), !plan->misfit);
    pi_put_saving(&json, "saving", plan->misfit ? NULL : &plan->change);
    pi_json_put_string(&json, "limit", plan->misfit ? NULL : pi_path_part_name(plan->limit));
    pi_json_put_string(&json, "withheld", plan->misfit);
    pi_json_close(&json, '}');
}

void pi_render_prediction_text(const struct pi_report *report, const struct pi_scenario *scenario,
                               struct pi_style style, FILE *stream)
{
    const struct pi_plan *plan = &report->plan;
    const struct pi_page page = {.report = report, .style = style, .stream = stream};
    struct pi_line line = {0};
    if (plan->misfit)
        pi_line_add(&line, "No gain is predicted. %s", plan->misfit);
    else
        pi_line_add(&line, "%s: %s.", report->steps.source ? "A mean step" : "The window",
                    pi_describe_prediction(plan->period_ns, &plan->change).text);
    pi_write_inked(&page, PI_BOLD, line.text, 0);
    if (!plan->misfit)
        fprintf(stream, "The limit is then %s.\n", pi_limit_words(plan->limit));
    for (size_t i = 0; i < scenario->count && !plan->misfit; i++)
        if (scenario->changes[i].kind == PI_CHANGE_GPU)
            fprintf(stream, "On %s, from the peak rates alone; the host and links stay.\n",
                    scenario->changes[i].name);
    bool repairs = false;
    for (size_t i = 0; i < scenario->count; i++)
        repairs |= scenario->changes[i].kind == PI_CHANGE_REPAIR;
    size_t stragglers = 0;
    for (size_t i = 0; i < report->cluster.member_count; i++)
        stragglers += report->cluster.members[i].is_straggler;
    if (repairs && stragglers > 1 && plan->change.expected < PI_LEAST_SAVING)
        fprintf(stream, "%zu ranks are late; `--fix straggler` repairs all of them.\n", stragglers);
}
