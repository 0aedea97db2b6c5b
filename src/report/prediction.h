/* Renders the price of a scenario, from the report of the analysis that was given it. */
#ifndef PI_REPORT_PREDICTION_H
#define PI_REPORT_PREDICTION_H

#include "report/render.h"

void pi_render_prediction_json(const struct pi_report *report, FILE *stream);
void pi_render_prediction_text(const struct pi_report *report, const struct pi_scenario *scenario,
                               struct pi_style style, FILE *stream);

#endif
