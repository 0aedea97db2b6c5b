/* What limits the job, and the sentence that says so. */
#include <inttypes.h>

#include "base/demangle.h"
#include "base/text.h"
#include "job/job.h"

/* Ten samples at the usual rate. */
#define SHORTEST_SAMPLING (100 * PI_MS)
#define LEAST_LOSS 0.15
#define LEAST_TOTAL_LOSS 0.30
/* Moving less waiting than this does not make a rank worth naming. */
#define LEAST_NAMED_WAIT 0.10

struct blame {
    double shares[PI_PART_COUNT];
    double moved; /* From communication, to what kept the late rank. */
    int64_t late_rank;
};

static double share_of(const struct pi_job_device *device, int part)
{
    return pi_share(device->usage.ns[part], device->budget.window_ns);
}

static bool communicates(const struct pi_job_device *device)
{
    return !device->is_marginal && device->usage.ns[PI_PART_COMMUNICATION] > 0;
}

/*
 * The device with the least exposed communication comes last to the collectives. What the others
 * have beyond that is waiting for it, and goes to the parts of which it has more than they do.
 */
static void move_waits(const struct pi_report *report, struct blame *blame)
{
    const struct pi_job_device *devices = report->devices.items;
    const struct pi_job_device *late = NULL;
    for (size_t i = 0; i < report->devices.count; i++)
        if (communicates(&devices[i]) && (!late || share_of(&devices[i], PI_PART_COMMUNICATION) <
                                                       share_of(late, PI_PART_COMMUNICATION)))
            late = &devices[i];
    for (size_t i = 0; late && i < report->devices.count; i++) {
        const struct pi_job_device *device = &devices[i];
        if (!communicates(device) || device->step_count != late->step_count)
            continue;
        /* In time, not shares: a rank that began recording late has more of nothing. */
        double excess[PI_PART_COUNT];
        double total = 0;
        for (int part = 0; part < PI_PART_COUNT; part++) {
            excess[part] = (double)pi_max(late->usage.ns[part] - device->usage.ns[part], 0);
            total += excess[part];
        }
        double wait = (double)(device->usage.ns[PI_PART_COMMUNICATION] -
                               late->usage.ns[PI_PART_COMMUNICATION]);
        if (total <= 0 || wait <= 0)
            continue;
        double moved = (wait < total ? wait : total) / (double)device->budget.window_ns /
                       (double)report->overview.device_count;
        for (int part = 0; part < PI_PART_COUNT; part++)
            blame->shares[part] += moved * excess[part] / total;
        blame->shares[PI_PART_COMMUNICATION] -= moved;
        blame->moved += moved;
        blame->late_rank = late->device.rank;
    }
}

static const enum pi_cause host_causes[] = {PI_CAUSE_SYNC, PI_CAUSE_LAUNCH,  PI_CAUSE_ALLOCATOR,
                                            PI_CAUSE_GC,   PI_CAUSE_COMPILE, PI_CAUSE_OTHER};

static double loss_of(const double *shares, enum pi_bound bound)
{
    if (bound == PI_BOUND_INPUT)
        return shares[PI_CAUSE_INPUT];
    if (bound == PI_BOUND_TRANSFER)
        return shares[PI_PART_COPY];
    if (bound == PI_BOUND_COMMUNICATION)
        return shares[PI_PART_COMMUNICATION] + shares[PI_CAUSE_COMMUNICATION];
    double loss = 0;
    for (size_t i = 0; i < PI_COUNT(host_causes); i++)
        loss += shares[host_causes[i]];
    return loss;
}

/* A server's wait for requests and the profiler's own work are no part of the job's speed. */
static enum pi_bound bound_of(const double *shares, double unexplained)
{
    double working = 1 - shares[PI_CAUSE_REQUESTS] - shares[PI_CAUSE_PROFILER];
    enum pi_bound largest = PI_BOUND_INPUT;
    double total = 0;
    for (enum pi_bound bound = PI_BOUND_INPUT; bound <= PI_BOUND_COMMUNICATION; bound++) {
        total += loss_of(shares, bound);
        largest = loss_of(shares, bound) > loss_of(shares, largest) ? bound : largest;
    }
    if (working < 1e-6 ||
        (unexplained > LEAST_LOSS * working && unexplained > loss_of(shares, largest)))
        return PI_BOUND_UNKNOWN;
    bool is_healthy =
        loss_of(shares, largest) < LEAST_LOSS * working && total < LEAST_TOTAL_LOSS * working;
    return is_healthy ? PI_BOUND_DEVICE : largest;
}

static const char *main_host_cause(const double *shares)
{
    static const char *const words[PI_CAUSE_COUNT] = {
        [PI_CAUSE_SYNC] = ", mostly while it synchronises",
        [PI_CAUSE_LAUNCH] = ", mostly to launch its work",
        [PI_CAUSE_ALLOCATOR] = ", mostly to allocate memory",
        [PI_CAUSE_GC] = ", mostly to collect garbage",
        [PI_CAUSE_COMPILE] = ", mostly to compile or load kernels",
        [PI_CAUSE_OTHER] = ", mostly to run other code",
    };
    for (size_t i = 0; i < PI_COUNT(host_causes); i++)
        if (2 * shares[host_causes[i]] > loss_of(shares, PI_BOUND_HOST))
            return words[host_causes[i]];
    return "";
}

static const char *state_bound(struct pi_report *report, const double *shares, double unexplained)
{
    const struct pi_overview *overview = &report->overview;
    bool many = overview->device_count > 1;
    const char *waits = many ? "The GPUs wait" : "The GPU waits";
    struct pi_short_text loss = pi_format_percent(loss_of(shares, report->bound));
    switch (report->bound) {
    case PI_BOUND_INPUT:
        return pi_report_format(report, "%s for data %s of the time.", waits, loss.text);
    case PI_BOUND_HOST:
        return pi_report_format(report, "%s for the host %s of the time%s.", waits, loss.text,
                                main_host_cause(shares));
    case PI_BOUND_TRANSFER:
        return pi_report_format(report, "%s for copies %s of the time.", waits, loss.text);
    case PI_BOUND_COMMUNICATION:
        return pi_report_format(report, "%s for communication %s of the time.", waits, loss.text);
    case PI_BOUND_DEVICE:
        return pi_report_format(report, "%s %s of the time.",
                                many ? "The GPUs are the limit: they compute"
                                     : "The GPU is the limit: it computes",
                                pi_format_percent(overview->shares[PI_PART_COMPUTE]).text);
    default:
        return pi_report_format(report,
                                "This profile cannot tell what limits the job: it does "
                                "not explain %s of the GPU's time.",
                                pi_format_percent(unexplained).text);
    }
}

/* Whether the slow steps' excess is most of the loss. */
static bool comes_from_slow_steps(const struct pi_report *report, const double *shares)
{
    if (report->bound == PI_BOUND_DEVICE || report->bound == PI_BOUND_UNKNOWN)
        return false;
    double excess = 0;
    for (size_t i = 0; i < report->steps.slow.count; i++) {
        const struct pi_step *step = report->steps.slow.items[i].step;
        double part[PI_PART_COUNT] = {0};
        part[step->excess_part] = (double)step->excess_ns;
        excess += loss_of(part, report->bound);
    }
    size_t steps = 0;
    for (enum pi_step_class kind = 0; kind < PI_STEP_CLASS_COUNT; kind++)
        steps += report->steps.classes[kind].count * report->overview.rank_count;
    return 2 * excess >
           loss_of(shares, report->bound) * (double)report->overview.period_ns * (double)steps;
}

/* Overlap can hide a rank's wait, so the replay across ranks knows better. */
static int64_t latest_rank(const struct pi_cluster *cluster, const struct blame *blame)
{
    const struct pi_member *latest = cluster->members;
    for (size_t i = 1; cluster->fits && i < cluster->member_count; i++)
        latest = cluster->members[i].wait_ns < latest->wait_ns ? &cluster->members[i] : latest;
    return cluster->fits ? latest->summary->origin.rank : blame->late_rank;
}

static const char *qualify(struct pi_report *report, const struct blame *blame, const char *verdict)
{
    const double *shares = report->overview.shares;
    if (shares[PI_CAUSE_REQUESTS] >= LEAST_LOSS)
        verdict = pi_report_format(report,
                                   "The server has no request to work on %s of the time. "
                                   "Apart from that: %s",
                                   pi_format_percent(shares[PI_CAUSE_REQUESTS]).text, verdict);
    double turnaround = shares[PI_CAUSE_DEVICE] - report->overview.stalled_share;
    if (report->bound == PI_BOUND_DEVICE && turnaround >= LEAST_LOSS)
        verdict = pi_report_format(
            report, "%s Its kernels are so short that going from one to the next takes %s.",
            verdict, pi_format_percent(turnaround).text);
    if (shares[PI_CAUSE_PROFILER] >= LEAST_LOSS)
        verdict = pi_report_format(report, "%s The profiler itself takes %s.", verdict,
                                   pi_format_percent(shares[PI_CAUSE_PROFILER]).text);
    if (blame->moved >= LEAST_NAMED_WAIT && report->overview.rank_count > 1)
        verdict = pi_report_format(
            report,
            "%s Waiting for rank %" PRId64
            " in collectives takes %s, and is put down to what that rank does meanwhile.",
            verdict, report->late_rank, pi_format_percent(blame->moved).text);
    if (comes_from_slow_steps(report, blame->shares))
        verdict = pi_report_format(report, "%s Most of that is in %zu slow step%s.", verdict,
                                   report->steps.slow.count, pi_plural(report->steps.slow.count));
    return verdict;
}

/* A sampled frame without a name has "(no symbol)" or "(no stack)" for one. */
static const char *name_sampled_place(struct pi_report *report, const struct pi_place *place)
{
    if (strcmp(place->function, "(no stack)") == 0)
        return "code that gave no stack";
    if (strcmp(place->function, "(no symbol)") == 0 && place->file)
        return pi_report_format(report, "unnamed code of %s", place->file);
    return place->function;
}

static const char *describe_host(struct pi_report *report)
{
    const double *shares = report->overview.shares;
    int largest = pi_usage_main_cause(&report->host.usage);
    const struct pi_job_cpu *cpu = &report->cpu;
    const pi_sites *sites = cpu->leads ? &cpu->sites : &report->host.sites;
    const struct pi_site *lead = sites->items;
    int64_t whole_ns = cpu->leads ? cpu->ns : report->host.budget.window_ns;
    if (report->summaries.items[0].origin.is_only_sampled && lead && lead->place.function)
        return pi_report_format(
            report,
            "This profile shows no GPU work. The costliest place, in %.100s, takes %s of the "
            "%stime.%s",
            name_sampled_place(report, &lead->place),
            pi_format_percent(pi_share(lead->ns, whole_ns)).text, cpu->leads ? "CPU " : "",
            whole_ns < SHORTEST_SAMPLING
                ? " The capture is too short for its samples to be trusted."
                : "");
    return pi_report_format(report,
                            "This profile shows no GPU work. The host is %s %s of the time.",
                            pi_part_words(largest, true), pi_format_percent(shares[largest]).text);
}

/* Where all ranks wait alike, none is the one that they wait for. */
static void find_late_process(struct pi_report *report)
{
    const struct pi_cluster *cluster = &report->cluster;
    double least = INFINITY;
    for (size_t i = 0; cluster->fits && i < cluster->member_count; i++)
        least = pi_at_most(least, cluster->members[i].wait_ns);
    report->has_late_rank =
        pi_mean_wait(cluster) - least > LEAST_NAMED_WAIT / 2 * cluster->baseline;
    report->late_rank = latest_rank(cluster, &(struct blame){0});
}

static const char *describe_counters(struct pi_report *report)
{
    const struct pi_kernel_match *top = &report->matches.items[0];
    char name[64];
    pi_function_name(top->kernel.name, name, sizeof name);
    const char *limit = pi_kernel_limit_words(pi_limit_of(&top->kernel));
    if (report->matches.count == 1)
        return pi_report_format(report, "The kernel %s is limited by %s.", name, limit);
    if (top->total_ns == 0)
        return pi_report_format(report,
                                "These counters cover %zu kernels and grids, without times.",
                                report->matches.count);
    return pi_report_format(
        report, "The longest kernel, %s, takes %s of the counted time and is limited by %s.", name,
        pi_format_percent(pi_share(top->total_ns, report->overview.activity_ns)).text, limit);
}

/* "Busy" only says that some kernel was resident, so a log never names a bound. */
static const char *describe_logs(struct pi_report *report)
{
    double load = 0;
    size_t working = 0;
    size_t known = 0;
    size_t faulty = 0;
    for (size_t i = 0; i < report->healths.count; i++) {
        const struct pi_health *health = &report->healths.items[i];
        known += !isnan(health->load);
        working += health->load > 0;
        load += health->load > 0 ? health->load : 0;
        faulty += pi_is_faulty(health);
    }
    const char *fault = faulty == 0 ? ""
                        : report->healths.count == 1
                            ? " It is not healthy."
                            : pi_report_format(report, " %zu of %zu %s not healthy.", faulty,
                                               report->healths.count, faulty == 1 ? "is" : "are");
    if (known == 0)
        return pi_report_format(report, "This log does not show how busy the GPU is.%s", fault);
    if (working == 0)
        return pi_report_format(report, "No GPU does any work in this log.%s", fault);
    return pi_report_format(report, "By this log, %s busy %s of the time.%s",
                            working > 1 ? "the working GPUs are" : "the GPU is",
                            pi_format_percent(load / (double)working).text, fault);
}

void pi_reach_verdict(struct pi_report *report)
{
    const struct pi_overview *overview = &report->overview;
    report->bound = PI_BOUND_UNKNOWN;
    if (report->lacks_timeline && report->matches.count + report->healths.count > 0) {
        report->verdict =
            report->matches.count > 0 ? describe_counters(report) : describe_logs(report);
        return;
    }
    if (overview->device_count == 0) {
        report->verdict = report->devices.count > 0 || report->has_host
                              ? "This profile is too short to tell what limits the job."
                              : "This profile is empty: it recorded no operator and no GPU work.";
        return;
    }
    if (report->has_host) {
        report->verdict = describe_host(report);
        find_late_process(report);
        return;
    }
    if (pi_summary_is_graph_capture(&report->summaries.items[0])) {
        report->verdict =
            "This profile records the capture of graphs, when launches do not run. Profile "
            "the job that replays them.";
        return;
    }
    struct blame blame = {0};
    memcpy(blame.shares, overview->shares, sizeof blame.shares);
    move_waits(report, &blame);
    double unexplained = blame.shares[PI_CAUSE_UNKNOWN] + overview->stalled_share;
    report->bound = bound_of(blame.shares, unexplained);
    report->has_late_rank = blame.moved >= LEAST_NAMED_WAIT / 2;
    report->late_rank = latest_rank(&report->cluster, &blame);
    report->host_loss = loss_of(blame.shares, PI_BOUND_HOST);
    report->verdict = qualify(report, &blame, state_bound(report, blame.shares, unexplained));
}
