/* The changes that `whatif` prices: from their words, to whether they applied. */
#ifndef PI_JOB_SCENARIO_H
#define PI_JOB_SCENARIO_H

#include "base/option.h"
#include "job/report.h"

/* In the order of enum pi_change_kind. */
extern const struct pi_option pi_change_options[];

/* `value` is that of the kind's option. */
struct pi_error *pi_scenario_add(struct pi_scenario *scenario, enum pi_change_kind kind,
                                 const char *value);
/* Before the analysis: whether it has a change. */
struct pi_error *pi_scenario_check(const struct pi_scenario *scenario);
/* After it: whether each change applied to something. */
struct pi_error *pi_scenario_check_result(const struct pi_scenario *scenario,
                                          const struct pi_report *report);

/* -1 where savings are withheld. */
int64_t pi_predicted_ns(const struct pi_plan *plan);

#endif
