/* The parts of pi_diagnose(). */
#ifndef PI_RULES_PRICING_H
#define PI_RULES_PRICING_H

#include "rules/case.h"

/* A bit for each rule, by its place in pi_rules. */
typedef uint64_t pi_rule_set;

/* diagnose.c */
void pi_case_deinit(struct pi_case *job, struct pi_suspect *suspects);

/* stack.c */
unsigned pi_detect_stack(const struct pi_analysis *analysis);

/* translation.c: word the fix for the job's framework, or for none. */
void pi_translate_fix(struct pi_case *job, struct pi_lead *lead);

/* edits.c */

/* What may be left of host time without a profiler that records only calls. */
#define PI_UNPROFILED_WITH_CALLS 0.7

/* Start an edit in which the profiler's cost is taken off the host by this factor. */
void pi_begin_edit(struct pi_case *job, double host_factor);

/* Add the fixes to the edit. */
void pi_apply_fixes(struct pi_case *job, const struct pi_suspect *suspects, pi_rule_set fixes,
                    enum pi_level level);

/* The factor on host time with which the replayed step takes `step_ns`, as near as may be. */
double pi_fit_host_factor(struct pi_case *job, double step_ns);

/* pricing.c */

/* Give each suspect its saving, and the diagnosis its plan. */
void pi_price_suspects(struct pi_case *job, struct pi_suspect *suspects);
/* What limits the job in the last replay. */
enum pi_path_part pi_find_limit(const struct pi_case *job);

/* variants.c */

/* Add the outline's variants: unchanged, each fix that may matter to the job, and all together. */
void pi_outline_fixes(struct pi_case *job, const struct pi_suspect *suspects);
/* Replay the current edit, and keep it as a variant. Returns the window. */
double pi_keep_variant(struct pi_case *job, int key);

/* scenario.c */
void pi_price_scenario(struct pi_case *job, const struct pi_suspect *suspects);

#endif
