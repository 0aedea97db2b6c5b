/* Prices fixes by replaying the job with their edits: alone, after the first, and together. */
#include "rules/pricing.h"

#include <math.h>
#include <stdatomic.h>

#include "base/machine.h"

/* What may be left of host time without the profiler, by the finest thing that it recorded. */
#define UNPROFILED_WITH_STACKS 0.45
#define UNPROFILED_WITH_OPERATORS 0.55
/* A GPU that loses its pauses meets its power limit: what is left grows by this much of the gain.
 */
#define POWER_LIMIT_COST 0.15
#define MOST_NOISE 0.02
/* A smaller graph replays in less time than a thread takes to start. */
#define FEWEST_SHARED_NODES 5000

struct pricer {
    struct pi_case *job;
    struct pi_suspect *suspects;
    double *baseline_ends;    /* Of each step. */
    double unprofiled_factor; /* On host time; the case's own where the user gave the step time. */
    double unprofiled_baseline;
    struct pi_case
        *twin;        /* The same case with a replay of its own, for a second thread; or NULL. */
    pi_rule_set made; /* The fixes that price_later() follows, and their saving. */
    double made_saving;
};

/* Prices one rule, and writes only to its suspect. */
typedef void rule_pricer(const struct pricer *pricer, size_t rule);

struct round {
    const struct pricer *pricer;
    rule_pricer *price;
    pi_rule_set rules;
    atomic_size_t next;
};

static bool price_share(void *context, size_t worker)
{
    struct round *round = context;
    struct pricer pricer = *round->pricer;
    pricer.job = worker ? pricer.twin : pricer.job;
    for (size_t i; (i = atomic_fetch_add(&round->next, 1)) < PI_RULE_COUNT;)
        if (round->rules >> i & 1)
            round->price(&pricer, i);
    return true;
}

static void price_each(const struct pricer *pricer, pi_rule_set rules, rule_pricer *price)
{
    size_t workers = pricer->twin && (rules & (rules - 1)) ? 2 : 1;
    pi_parallel_for(workers, workers, price_share, &(struct round){pricer, price, rules, 0});
}

static pi_rule_set suspected_rules(const struct pi_suspect *suspects)
{
    pi_rule_set rules = 0;
    for (size_t i = 0; i < PI_RULE_COUNT; i++)
        rules |= (pi_rule_set)(suspects[i].targets.count > 0) << i;
    return rules;
}

static double saving_of(double replayed, double baseline)
{
    return baseline > 0 && replayed < baseline ? 1 - (replayed > 0 ? replayed : 0) / baseline : 0;
}

double pi_price_alone(struct pi_case *job, const struct pi_suspect *suspect)
{
    pi_begin_edit(job, job->host_factor);
    suspect->lead.rule->edit(job, suspect, PI_EXPECTED, &job->replay.edit);
    return saving_of(pi_replay_run(&job->replay), job->baseline);
}

static double price(const struct pricer *pricer, pi_rule_set fixes, enum pi_level level,
                    bool is_unprofiled)
{
    struct pi_case *job = pricer->job;
    pi_begin_edit(job, is_unprofiled ? pricer->unprofiled_factor : job->host_factor);
    pi_apply_fixes(job, pricer->suspects, fixes, level);
    return saving_of(pi_replay_run(&job->replay),
                     is_unprofiled ? pricer->unprofiled_baseline : job->baseline);
}

/* The squared standard error of the last replay's saving, over the steps. */
static double squared_error(const struct pricer *pricer)
{
    const struct pi_case *job = pricer->job;
    double count = (double)job->graph.step_count;
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < job->graph.step_count; i++) {
        double gain = pricer->baseline_ends[i] - job->replay.step_ends[i] - sum;
        sum += gain;
        squares += gain * gain;
    }
    return count > 1 ? (squares - sum * sum / count) / (count - 1) * count /
                           (job->baseline * job->baseline)
                     : 0;
}

/* How far another run of the last replay's job may be off, as a share of the baseline: twice the
 * standard error of its steps. A larger spread comes from stalls, and is no noise. */
static double run_to_run_noise(const struct pi_case *job)
{
    const double *ends = job->replay.step_ends;
    size_t count = job->graph.step_count;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        double deviation = ends[i] - (i > 0 ? ends[i - 1] : 0) - ends[count - 1] / (double)count;
        squares += deviation * deviation;
    }
    double error = count > 1 ? sqrt(squares * (double)count / (double)(count - 1)) : 0;
    return pi_at_most(2 * error / job->baseline, MOST_NOISE);
}

static void put_in_order(struct pi_saving *saving)
{
    saving->low = saving->low < saving->expected ? saving->low : saving->expected;
    saving->low = saving->low > 0 ? saving->low : 0;
    saving->high = saving->high > saving->expected ? saving->high : saving->expected;
}

static double under_power_limit(const struct pricer *pricer, double saving)
{
    return pricer->job->analysis->summary->is_host_only
               ? saving
               : 1 - (1 - saving) * (1 + POWER_LIMIT_COST * saving);
}

/* Without the profiler the host is faster: its fixes gain less, and the device's gain more. */
static void price_suspect(const struct pricer *pricer, size_t index)
{
    struct pi_suspect *suspect = &pricer->suspects[index];
    const struct pi_rule *rule = pi_rules[index];
    struct pi_saving *saving = &suspect->lead.saving;
    pi_rule_set fix = (pi_rule_set)1 << index;
    saving->expected = saving->low = saving->high = price(pricer, fix, PI_EXPECTED, false);
    double error = sqrt(pi_at_least(squared_error(pricer), 0));
    bool is_steady = saving->expected > 1.5 * error;
    suspect->lead.is_finding =
        saving->expected >= PI_LEAST_SAVING && (is_steady || rule->prices_stalls);
    if (!suspect->lead.is_finding)
        return;
    double noise = run_to_run_noise(pricer->job);
    saving->low = pi_at_most(price(pricer, fix, PI_LOW, rule->is_host),
                             saving->expected - pi_at_least(error, noise));
    saving->low = rule->is_host ? under_power_limit(pricer, saving->low) : saving->low;
    saving->low = suspect->may_gain_nothing ? 0 : saving->low;
    saving->high = pi_at_least(price(pricer, fix, PI_HIGH, !rule->is_host), saving->expected);
    saving->high += pi_at_most(noise, (1 - saving->high) / 2);
    put_in_order(saving);
    if (!is_steady) {
        suspect->lead.confidence = PI_CONFIDENCE_LOW;
        if (!suspect->lead.caveat)
            suspect->lead.caveat = "It hit few steps, and may be rarer than in this profile: "
                                   "record more steps to tell.";
    }
}

/* A wait that costs nothing once the stalls are gone is not the fault: they are. */
static void drop_hiding_fixes(const struct pricer *pricer)
{
    struct pi_case *job = pricer->job;
    struct pi_suspect *suspects = pricer->suspects;
    struct pi_suspect *worst = NULL;
    pi_rule_set stalls = 0;
    for (size_t i = 0; i < PI_RULE_COUNT; i++) {
        if (!suspects[i].is_stall || !suspects[i].lead.is_finding)
            continue;
        stalls |= (pi_rule_set)1 << i;
        if (!worst || suspects[i].lead.saving.expected > worst->lead.saving.expected)
            worst = &suspects[i];
    }
    for (size_t i = 0; worst && i < PI_RULE_COUNT; i++) {
        struct pi_lead *lead = &suspects[i].lead;
        if (!pi_rules[i]->hides_stalls || !lead->is_finding)
            continue;
        double without = price(pricer, stalls, PI_HIGH, false);
        double own =
            pi_at_least(price(pricer, stalls | (pi_rule_set)1 << i, PI_HIGH, false) - without, 0);
        if (own >= PI_LEAST_SAVING * (1 - without))
            continue;
        pi_add_evidence(job, worst, "not waiting for the GPU (%s) would instead gain %s",
                        lead->subject,
                        pi_time_per_step(job, lead->saving.expected * job->baseline).text);
        lead->is_finding = false;
        lead->saving = (struct pi_saving){own, own, own};
    }
}

enum pi_path_part pi_find_limit(const struct pi_case *job)
{
    double path[PI_PATH_COUNT] = {0};
    pi_replay_trace(&job->replay, NULL, path);
    enum pi_path_part limit = PI_PATH_HOST;
    for (enum pi_path_part part = 0; part < PI_PATH_COUNT; part++)
        limit = path[part] > path[limit] ? part : limit;
    return limit;
}

static void price_later(const struct pricer *pricer, size_t rule)
{
    double saving = price(pricer, pricer->made | (pi_rule_set)1 << rule, PI_EXPECTED, false);
    pricer->suspects[rule].lead.later_saving = pi_at_least(saving - pricer->made_saving, 0);
}

static void price_after(struct pricer pricer, pi_rule_set made, double saving, pi_rule_set rules)
{
    pricer.made = made;
    pricer.made_saving = saving;
    price_each(&pricer, rules & ~made, price_later);
}

static void make_plan(const struct pricer *pricer)
{
    struct pi_diagnosis *diagnosis = &pricer->job->analysis->summary->diagnosis;
    struct pi_suspect *suspects = pricer->suspects;
    pi_rule_set findings = 0;
    size_t first = 0;
    double lowest = 0;
    for (size_t i = 0; i < PI_RULE_COUNT; i++) {
        if (!suspects[i].lead.is_finding)
            continue;
        first = !findings || suspects[i].lead.saving.expected > suspects[first].lead.saving.expected
                    ? i
                    : first;
        findings |= (pi_rule_set)1 << i;
        lowest = pi_at_least(lowest, suspects[i].lead.saving.low);
    }
    if (!findings && pricer->job->analysis->summary->has_peers) {
        price(pricer, 0, PI_EXPECTED, false);
        diagnosis->limit = pi_find_limit(pricer->job);
    }
    if (!findings)
        return;
    diagnosis->first = pi_rules[first];
    pi_rule_set sure = 0;
    for (size_t i = 0; i < PI_RULE_COUNT; i++)
        sure |= suspects[i].may_gain_nothing ? 0 : findings & (pi_rule_set)1 << i;
    price_after(*pricer, (pi_rule_set)1 << first, suspects[first].lead.saving.expected, findings);
    bool is_alone = findings == (pi_rule_set)1 << first;
    diagnosis->together = suspects[first].lead.saving;
    if (!is_alone) {
        diagnosis->together.low = pi_at_least(price(pricer, sure, PI_LOW, true), lowest);
        diagnosis->together.high =
            pi_at_least(price(pricer, findings, PI_HIGH, false), suspects[first].lead.saving.high);
    }
    diagnosis->together.expected = pi_at_least(price(pricer, findings, PI_EXPECTED, false),
                                               suspects[first].lead.saving.expected);
    put_in_order(&diagnosis->together);
    diagnosis->limit = pi_find_limit(pricer->job);
    price_after(*pricer, findings, diagnosis->together.expected, suspected_rules(suspects));
}

void pi_price_suspects(struct pi_case *job, struct pi_suspect *suspects)
{
    const struct pi_analysis *analysis = job->analysis;
    struct pricer pricer = {job, suspects, PI_NEW_ARRAY(double, job->graph.step_count),
                            .unprofiled_factor = job->host_factor};
    job->analysis->is_out_of_memory |= !pricer.baseline_ends;
    if (!pricer.baseline_ends)
        return;
    pi_begin_edit(job, job->host_factor);
    pi_replay_run(&job->replay);
    memcpy(pricer.baseline_ends, job->replay.step_ends, job->graph.step_count * sizeof(double));
    const struct pi_coverage *coverage = &analysis->summary->coverage;
    if (pi_unprofiled_step(analysis) == 0)
        pricer.unprofiled_factor = coverage->frames > 0      ? UNPROFILED_WITH_STACKS
                                   : coverage->operators > 0 ? UNPROFILED_WITH_OPERATORS
                                                             : PI_UNPROFILED_WITH_CALLS;
    pi_begin_edit(job, pricer.unprofiled_factor);
    pricer.unprofiled_baseline = pi_replay_run(&job->replay);
    struct pi_case twin = *job;
    twin.replay = (struct pi_replay){0};
    if (analysis->profile->has_spare_thread && job->node_count >= FEWEST_SHARED_NODES &&
        pi_replay_init(&twin.replay, &job->graph))
        pricer.twin = &twin;
    price_each(&pricer, suspected_rules(suspects), price_suspect);
    drop_hiding_fixes(&pricer);
    make_plan(&pricer);
    pi_replay_deinit(&twin.replay);
    free(pricer.baseline_ends);
}
