/* Keeps a rank's replay under each fix, for the replay across ranks. */
#include "rules/pricing.h"

/* Of the window. A fix that a wait for other ranks hides may gain once that is gone. */
#define LEAST_OUTLINED_SHARE 0.01

double pi_keep_variant(struct pi_case *job, int key)
{
    double window = pi_replay_run(&job->replay);
    job->analysis->is_out_of_memory |= !pi_add_variant(&job->outliner, &job->replay, key);
    return window;
}

static void outline_fixes(struct pi_case *job, const struct pi_suspect *suspects, pi_rule_set fixes,
                          int key)
{
    pi_begin_edit(job, job->host_factor);
    pi_apply_fixes(job, suspects, fixes, PI_EXPECTED);
    /* Such a fix's floor counts the waiting too. */
    for (size_t i = 0; i < PI_RULE_COUNT; i++)
        job->replay.edit.floor_ns =
            fixes >> i & 1 && pi_rules[i]->may_await_rank ? 0 : job->replay.edit.floor_ns;
    pi_keep_variant(job, key);
}

void pi_outline_fixes(struct pi_case *job, const struct pi_suspect *suspects)
{
    if (!job->analysis->summary->outline.points)
        return;
    outline_fixes(job, suspects, 0, PI_VARIANT_UNCHANGED);
    pi_rule_set together = 0;
    for (size_t i = 0; i < PI_RULE_COUNT; i++) {
        const struct pi_suspect *suspect = &suspects[i];
        bool is_large = suspect->ns >= LEAST_OUTLINED_SHARE * job->baseline;
        bool stalls = pi_rules[i]->prices_stalls && is_large;
        if (suspect->targets.count > 0 && (suspect->lead.is_finding || is_large))
            outline_fixes(job, suspects, (pi_rule_set)1 << i, (int)i);
        together |= suspect->targets.count > 0 && (suspect->lead.is_finding || stalls)
                        ? (pi_rule_set)1 << i
                        : 0;
    }
    if (together)
        outline_fixes(job, suspects, together, PI_VARIANT_TOGETHER);
}
