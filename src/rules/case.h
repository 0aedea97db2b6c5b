/* What rules look at, and their tools. Those that allocate set the analysis's `is_out_of_memory`.
 */
#ifndef PI_RULES_CASE_H
#define PI_RULES_CASE_H

#include "analysis/outline.h"
#include "base/text.h"
#include "rules/rule.h"

/* What the trace shows the job to use. */
enum pi_stack {
    PI_USES_TRAINER = 1 << 0, /* Hugging Face's. */
    PI_USES_LIGHTNING = 1 << 1,
    PI_USES_DEEPSPEED = 1 << 2,
    PI_USES_FSDP = 1 << 3,
    PI_USES_DDP = 1 << 4,
    PI_USES_VLLM = 1 << 5,
    PI_USES_SGLANG = 1 << 6,
    PI_USES_TRANSFORMERS = 1 << 7,
    PI_USES_COMPILER = 1 << 8,
    PI_USES_GRAPHS = 1 << 9,
    PI_USES_ROCM = 1 << 10,
    PI_USES_BACKWARD = 1 << 11,
    PI_USES_LOADER = 1 << 12,
    PI_USES_WORKERS = 1 << 13,
    PI_USES_PYTORCH = 1 << 14,
    PI_USES_JAX = 1 << 15,
    PI_USES_TENSORFLOW = 1 << 16,
    PI_USES_ONNX = 1 << 17,
    PI_USES_OPENCL = 1 << 18,
};

/* One profile under examination. */
struct pi_case {
    struct pi_analysis *analysis;
    struct pi_graph graph;
    struct pi_replay replay;
    struct pi_outliner outliner;
    const struct pi_node *nodes;
    uint32_t node_count;
    unsigned stack;        /* enum pi_stack. */
    struct pi_peaks peaks; /* These three are the busiest device's. */
    int generation;
    int processors;
    double host_factor;        /* On host time, from the user's unprofiled step time; else 1. */
    double baseline;           /* The window, replayed with only that factor. */
    bool is_limited_by_loader; /* Whose workers no other fix speeds up. */
    bool *is_claimed;          /* By node: an earlier rule accounts for it. */
    bool *is_within;           /* By node: see pi_find_within(). */
};

struct pi_target {
    uint32_t node;
    float factor; /* The rule's own. */
};

/* A rule's working state. */
struct pi_suspect {
    struct pi_lead lead;
    PI_VECTOR(struct pi_target) targets;
    double ns; /* The targets' own work. */
    int variant;
    bool has_place;        /* Otherwise it is found from the targets. */
    bool may_gain_nothing; /* The range starts at zero. */
    bool is_stall;         /* Host time with a cause of its own, which a sync merely exposes. */
};

/* Nodes. */

/* NULL for what is no activity of the window. */
static inline const struct pi_kernel_row *pi_row_of(const struct pi_case *job, uint32_t node)
{
    uint32_t row = pi_is_activity(&job->nodes[node])
                       ? job->analysis->activity_rows[job->nodes[node].source]
                       : PI_NONE;
    return row == PI_NONE ? NULL : &job->analysis->summary->kernels[row];
}

static inline const struct pi_activity *pi_activity_of(const struct pi_case *job, uint32_t node)
{
    return &job->analysis->profile->activities.items[job->nodes[node].source];
}

/* The span of the call behind a node, or PI_NONE. */
uint32_t pi_call_of(const struct pi_case *job, uint32_t index);
uint32_t pi_context_of(const struct pi_case *job, uint32_t node);
/* "" where the node's context lacks the field. */
const char *pi_name_of(const struct pi_case *job, uint32_t node, enum pi_field field);
bool pi_is_in_backward(const struct pi_case *job, uint32_t node);
/* A copy between host and device, in that direction. */
bool pi_is_upload(const struct pi_case *job, uint32_t node);
bool pi_is_download(const struct pi_case *job, uint32_t node);

/* The sync with which the copy's operator waits for it, or PI_NONE. */
uint32_t pi_wait_after_copy(const struct pi_case *job, uint32_t copy);

/* Set `is_within` for the nodes issued, on any thread, during a span whose name passes the test.
 * False if there is no such span. */
bool pi_find_within(struct pi_case *job, bool (*test)(const char *name, const char *argument),
                    const char *argument);

/* The same, for the spans that write a checkpoint. */
bool pi_find_saves(struct pi_case *job);
/* After that: whether the node is a download of a save, its launch, or a wait for it. */
bool pi_is_part_of_save(const struct pi_case *job, uint32_t node);

/* Targets. */

/* Adds the node without claiming it. */
void pi_add_target(struct pi_case *job, struct pi_suspect *suspect, uint32_t node, double factor);
void pi_claim_target(struct pi_case *job, struct pi_suspect *suspect, uint32_t node, double factor);

/* Claim each unclaimed activity whose row gets a factor; `judge` gives a negative one for the rest.
 */
void pi_claim_rows(struct pi_case *job, struct pi_suspect *suspect,
                   double (*judge)(const struct pi_case *job, const struct pi_kernel_row *row));

/* Claim the host work that has this cause, and return how many steps have some. */
size_t pi_claim_host_work(struct pi_case *job, struct pi_suspect *suspect, enum pi_cause cause);

/* The share of its time that an activity would take on a healthy device. */
typedef double (*pi_slowdown)(const struct pi_health *health, const struct pi_node *node,
                              const struct pi_kernel_row *row);
/* Add the activities that a logged device slows, and the words of the rule's `judge_device`. */
void pi_add_slowed_targets(struct pi_case *job, struct pi_suspect *suspect, pi_slowdown slowdown);

/* The row with most of the targets' time; never NULL if they hold an activity of the window. */
const struct pi_kernel_row *pi_costliest_row(struct pi_case *job, const struct pi_suspect *suspect);

/* Give the lead the place that most of the targets' time comes from. */
void pi_place_targets(struct pi_case *job, struct pi_suspect *suspect);

/* Edits. */

/* Let the host go on during a copy, with this much of its calls' own time. */
void pi_unblock_copy(const struct pi_case *job, struct pi_edit *edit, uint32_t copy, double left);

void pi_scale_targets(const struct pi_suspect *suspect, struct pi_edit *edit, double work);

/* Scale an activity, and by `launch` the gaps and host time that exist only to launch it. */
void pi_scale_kernel(const struct pi_case *job, struct pi_edit *edit, uint32_t node, double work,
                     double launch);

/* Scale the host's time for operators, launches and ordinary code. */
void pi_scale_host(const struct pi_case *job, struct pi_edit *edit, double factor);

/* The expected saving of one suspect's edit. */
double pi_price_alone(struct pi_case *job, const struct pi_suspect *suspect);

/* Words. Strings live as long as the summary. */

const char *pi_say(struct pi_case *job, const char *format, ...) PI_PRINTF(2, 3);
void pi_add_evidence(struct pi_case *job, struct pi_suspect *suspect, const char *format, ...)
    PI_PRINTF(3, 4);

/* "12 ms a step", or the whole amount without steps. */
struct pi_short_text pi_time_per_step(const struct pi_case *job, double ns);
/* "6 syncs a step", or "1 sync in 8 steps". `noun` takes a plural s, or has its forms as
 * "copy|copies". */
const char *pi_count_per_step(struct pi_case *job, size_t count, const char *noun);
/* ", in 2 of 5 steps"; "" with one step or none. */
const char *pi_in_how_many_steps(struct pi_case *job, size_t steps);

/* A fix as each framework words it. The last entry has no `stack`, and applies to all. */
struct pi_advice {
    unsigned stack; /* All of these bits. */
    const char *fix;
};
const char *pi_advise(const struct pi_case *job, const struct pi_advice *advice);

/* A fix in CUDA's terms, or on ROCm in HIP's. */
const char *pi_in_runtime_terms(struct pi_case *job, const char *fix);

/* Whether the GPU has fast bfloat16; unknown counts as yes. */
bool pi_has_bfloat16(const struct pi_case *job);

#endif
