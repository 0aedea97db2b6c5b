/* Builds the graph, checks that it fits the profile, and runs every rule on it. */
#include "rules/pricing.h"

#define WORST_REPLAY_ERROR 0.05
/* Shares of the window whose cause the profile does not show. */
#define DOUBTFUL_SHARE 0.10
#define HOPELESS_SHARE 0.25

static double unexplained_share(const struct pi_case *job)
{
    const struct pi_summary *summary = job->analysis->summary;
    double most = pi_at_most(job->graph.unexplained / job->graph.measured, 1);
    for (size_t i = 0; i < summary->track_count; i++) {
        const struct pi_usage *usage = &summary->tracks[i].usage;
        int64_t window = pi_usage_window(usage);
        bool is_marginal =
            pi_share(window - pi_usage_idle(usage), window) < 0.02 && summary->track_count > 1;
        most = pi_at_least(most, is_marginal ? 0
                                             : pi_share(usage->ns[PI_CAUSE_UNKNOWN], window) +
                                                   pi_share(usage->stalled_ns, window));
    }
    return most;
}

static void check_fit(struct pi_case *job)
{
    struct pi_summary *summary = job->analysis->summary;
    struct pi_diagnosis *diagnosis = &summary->diagnosis;
    pi_replay_reset(&job->replay);
    job->baseline = pi_replay_run(&job->replay);
    double path[PI_PATH_COUNT] = {0};
    pi_replay_trace(&job->replay, summary->steps, path);
    double error = job->replay.step_ends[job->graph.step_count - 1] / job->graph.measured - 1;
    diagnosis->replay_error = pi_at_most(error < 0 ? -error : error, 1);
    double unexplained = unexplained_share(job);
    if (summary->lacks_durations)
        diagnosis->misfit = "The counters give no times. Give the job's timeline with them.";
    else if (summary->is_host_only &&
             summary->coverage.launches + summary->damage.unsupported_events > 0)
        diagnosis->misfit = "The device's work is missing from the profile.";
    else if (unexplained > DOUBTFUL_SHARE && job->analysis->profile->origin.shares_device)
        diagnosis->misfit = "Several processes use one GPU, which serves them in turns. Give each "
                            "a GPU of its own, or run them under MPS.";
    else if (unexplained > HOPELESS_SHARE)
        diagnosis->misfit =
            pi_say(job, "The profile does not show what the GPU waits for during %s of the time.",
                   pi_format_percent(unexplained).text);
    else if (diagnosis->replay_error > WORST_REPLAY_ERROR)
        diagnosis->misfit = pi_say(job, "Replayed unchanged, the job is %s off its measured time.",
                                   pi_format_percent(diagnosis->replay_error).text);
}

static void correct_for_profiler(struct pi_case *job)
{
    struct pi_diagnosis *diagnosis = &job->analysis->summary->diagnosis;
    int64_t step_ns = pi_unprofiled_step(job->analysis);
    diagnosis->period_ns = job->graph.measured / (double)job->graph.step_count;
    if (step_ns == 0)
        return;
    double profiled = job->baseline;
    job->host_factor = diagnosis->host_correction = pi_fit_host_factor(job, (double)step_ns);
    pi_begin_edit(job, job->host_factor);
    job->baseline = pi_replay_run(&job->replay);
    diagnosis->period_ns *= job->baseline / profiled;
}

static double graph_launch_ns(const struct pi_case *job)
{
    double ns = 0;
    for (uint32_t i = 0; i < job->node_count; i++)
        ns += pi_is_graph_launch(&job->nodes[i]) ? job->nodes[i].work : 0;
    return ns;
}

/* The low end is the gain on a host that no profiler slows. */
static bool may_be_profilers(const struct pi_case *job, const struct pi_lead *lead)
{
    const struct pi_rule *rule = lead->rule;
    const struct pi_saving *saving = &lead->saving;
    if (!lead->is_finding || !rule->is_host || rule->bound != PI_BOUND_HOST ||
        rule->prices_stalls || pi_unprofiled_step(job->analysis) > 0 ||
        saving->low >= saving->expected / 2)
        return false;
    return saving->low < saving->expected / 8 ||
           (rule->hides_stalls && 2 * graph_launch_ns(job) > saving->expected * job->baseline);
}

static void add_doubts(struct pi_case *job, struct pi_lead *lead)
{
    const struct pi_summary *summary = job->analysis->summary;
    double unexplained = unexplained_share(job);
    if (unexplained > DOUBTFUL_SHARE) {
        lead->confidence = PI_CONFIDENCE_LOW;
        lead->caveat = pi_say(
            job,
            "The profile does not explain %s of the GPU's time, which the replay keeps as it is.",
            pi_format_percent(unexplained).text);
    }
    bool is_inflated = lead->rule->is_host && summary->coverage.frames > 0 &&
                       pi_unprofiled_step(job->analysis) == 0 &&
                       lead->saving.low < lead->saving.expected / 2;
    if (!lead->caveat && may_be_profilers(job, lead)) {
        lead->confidence = PI_CONFIDENCE_LOW;
        lead->caveat = "Most of this may be the profiler's own cost. Give an unprofiled step's "
                       "time as --step-time.";
    }
    if (lead->confidence == PI_CONFIDENCE_HIGH && (is_inflated || job->graph.step_count < 2))
        lead->confidence = PI_CONFIDENCE_MEDIUM;
}

/* A checkpoint's downloads and syncs go when it does, and are in no code that the user can edit. */
static void reserve_checkpoints(struct pi_case *job)
{
    if (!pi_find_saves(job))
        return;
    for (uint32_t i = 1; i < job->node_count; i++)
        job->is_claimed[i] = pi_is_part_of_save(job, i);
}

static void examine(struct pi_case *job, struct pi_suspect *suspects)
{
    struct pi_summary *summary = job->analysis->summary;
    struct pi_diagnosis *diagnosis = &summary->diagnosis;
    reserve_checkpoints(job);
    for (size_t i = 0; i < PI_RULE_COUNT && !job->analysis->is_out_of_memory; i++) {
        suspects[i].lead = (struct pi_lead){.rule = pi_rules[i], .title = pi_rules[i]->title};
        if (pi_rules[i]->detect && (!summary->lacks_timeline || pi_rules[i]->judge_kernel))
            pi_rules[i]->detect(job, &suspects[i]);
        if (!suspects[i].lead.fix)
            suspects[i].targets.count = 0;
    }
    diagnosis->leads = pi_arena_allocate(&summary->arena, PI_RULE_COUNT * sizeof *diagnosis->leads);
    job->analysis->is_out_of_memory |= !diagnosis->leads;
    if (job->analysis->is_out_of_memory)
        return;
    pi_price_suspects(job, suspects);
    pi_outline_fixes(job, suspects);
    for (size_t i = 0; i < PI_RULE_COUNT; i++) {
        if (suspects[i].targets.count == 0)
            continue;
        if (!suspects[i].has_place && suspects[i].lead.is_finding)
            pi_place_targets(job, &suspects[i]);
        add_doubts(job, &suspects[i].lead);
        pi_translate_fix(job, &suspects[i].lead);
        diagnosis->leads[diagnosis->lead_count++] = suspects[i].lead;
    }
    if (job->analysis->selection->scenario)
        pi_price_scenario(job, suspects);
    diagnosis->is_made = true;
}

static void describe_machine(struct pi_case *job)
{
    const struct pi_summary *summary = job->analysis->summary;
    const struct pi_profile_device *device = pi_busiest_device(job->analysis->profile);
    job->stack = job->analysis->summary->diagnosis.stack = pi_detect_stack(job->analysis);
    for (size_t i = 0; device && i < summary->track_count; i++)
        if (i == 0 || summary->tracks[i].id == device->id)
            job->peaks = summary->tracks[i].peaks;
    job->generation = device && device->generation ? device->generation : job->peaks.generation;
    job->processors = device && device->processors ? device->processors : job->peaks.processors;
}

void pi_case_deinit(struct pi_case *job, struct pi_suspect *suspects)
{
    for (size_t i = 0; i < PI_RULE_COUNT; i++)
        free(suspects[i].targets.items);
    free(job->is_claimed);
    free(job->is_within);
    pi_replay_deinit(&job->replay);
    pi_outliner_deinit(&job->outliner);
    free(job->graph.nodes.items);
}

bool pi_diagnose(struct pi_analysis *analysis)
{
    struct pi_case job = {.analysis = analysis, .host_factor = 1};
    struct pi_suspect suspects[PI_RULE_COUNT] = {0};
    struct pi_keeper *keeper = analysis->selection->keeper;
    if (analysis->summary->track_count == 0 || pi_summary_is_graph_capture(analysis->summary))
        return !keeper || keeper->keep(keeper, &job, suspects);
    bool succeeded =
        pi_build_graph(analysis, &job.graph) && pi_replay_init(&job.replay, &job.graph) &&
        (job.graph.measured <= 0 || pi_outliner_init(&job.outliner, analysis, &job.graph));
    job.nodes = job.graph.nodes.items;
    job.node_count = (uint32_t)job.graph.nodes.count;
    job.is_claimed = PI_NEW_ARRAY(bool, job.node_count);
    job.is_within = PI_NEW_ARRAY(bool, job.node_count);
    succeeded = succeeded && job.is_claimed && job.is_within;
    if (succeeded && job.graph.measured > 0) {
        describe_machine(&job);
        check_fit(&job);
    }
    if (job.baseline > 0) {
        correct_for_profiler(&job);
        examine(&job, suspects);
    }
    succeeded = succeeded && (!keeper || keeper->keep(keeper, &job, suspects));
    pi_case_deinit(&job, suspects);
    return succeeded;
}
