#include "rules/case.h"

enum variant {
    IN_PROCESS,
    WORKERS,
    UNLABELLED
};

/* Workers that the job waits for this much are what sets its pace. */
#define LIMITING_SHARE 0.25
/* At worst, workers slow the rest of the host by this factor. */
#define CONTENTION 1.1
#define LEAST_LABELLED_SHARE 0.01
#define SMALLEST_BATCH (64 * 1024)

static const struct pi_advice add_workers[] = {
    {PI_USES_TRAINER,
     "TrainingArguments(dataloader_num_workers=8,\n    dataloader_persistent_workers=True)"},
    {0, "DataLoader(..., num_workers=8, persistent_workers=True)"},
};
static const struct pi_advice more_workers[] = {
    {PI_USES_TRAINER, "TrainingArguments(dataloader_num_workers=16)  # or double yours\n"
                      "# if cores are short, preprocess ahead of time"},
    {0, "DataLoader(..., num_workers=16, prefetch_factor=4)  # or double yours\n"
        "# if cores are short, decode ahead of time or on the GPU"},
};

/* A loader without a label shows as host work that ends in the upload of a batch. */
static size_t claim_unlabelled(struct pi_case *job, struct pi_suspect *suspect)
{
    size_t batches = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t copy = 2; copy < job->node_count; copy++) {
            if (job->nodes[copy - 2].kind != PI_NODE_HOST || !pi_is_upload(job, copy) ||
                pi_activity_of(job, copy)->size < SMALLEST_BATCH)
                continue;
            batches += pass == 0;
            for (uint32_t node = copy - 2; pass == 1 && job->nodes[node].kind == PI_NODE_HOST;
                 node--)
                if (job->nodes[node].part == PI_CAUSE_OTHER)
                    pi_claim_target(job, suspect, node, 1);
        }
        if (job->graph.step_count < 2 || 4 * batches < 3 * job->graph.step_count)
            break;
    }
    return batches;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    struct pi_lead *lead = &suspect->lead;
    pi_claim_host_work(job, suspect, PI_CAUSE_INPUT);
    suspect->variant = job->stack & PI_USES_WORKERS ? WORKERS : IN_PROCESS;
    /* A few reads of files are not all of a loader. */
    if (suspect->ns < LEAST_LABELLED_SHARE * job->graph.measured &&
        !(job->stack & (PI_USES_LOADER | PI_USES_VLLM | PI_USES_SGLANG))) {
        claim_unlabelled(job, suspect);
        suspect->variant = UNLABELLED;
    }
    if (suspect->targets.count == 0)
        return;
    suspect->is_stall = suspect->variant != UNLABELLED;
    struct pi_short_text time = pi_time_per_step(job, suspect->ns);
    lead->subject = pi_say(job, "loading data (%s)", time.text);
    if (suspect->variant == WORKERS) {
        job->is_limited_by_loader = suspect->ns > LIMITING_SHARE * job->graph.measured;
        lead->title = "Give the data loader more workers";
        lead->fix = pi_advise(job, more_workers);
        lead->confidence = PI_CONFIDENCE_MEDIUM;
        pi_add_evidence(job, suspect, "the job waits %s for its loader's workers", time.text);
        return;
    }
    lead->fix = job->stack & (PI_USES_LOADER | PI_USES_TRAINER)
                    ? pi_advise(job, add_workers)
                    : "DataLoader(dataset, num_workers=8, persistent_workers=True)\n# move this "
                      "code into the dataset's __getitem__";
    if (pi_find_within(job, pi_matches, "transformers/pipelines/base.py"))
        lead->fix =
            "for result in pipe(dataset, num_workers=8): ...  # a dataset, not single items";
    lead->confidence = suspect->variant == UNLABELLED ? PI_CONFIDENCE_MEDIUM : PI_CONFIDENCE_HIGH;
    pi_add_evidence(job, suspect,
                    suspect->variant == UNLABELLED
                        ? "host code runs for %s before each batch is uploaded, as a loader does"
                        : "data is prepared in the job's own process for %s",
                    time.text);
}

/* Workers still hand each batch over and compete for cores, and W of them need load / W. */
static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double left[2][PI_LEVELS] = {{0.3, 0.08, 0}, {0.7, 0.3, 0}};
    static const double workers[PI_LEVELS] = {4, 8, 32};
    static const double faster_workers[PI_LEVELS] = {1.2, 1.8, 4};
    bool has_workers = suspect->variant == WORKERS;
    pi_scale_targets(suspect, edit, left[has_workers][level]);
    pi_scale_host(job, edit, level == PI_LOW ? CONTENTION : 1);
    if (!has_workers)
        pi_raise_floor(edit, suspect->ns / workers[level]);
    else if (job->is_limited_by_loader)
        pi_raise_floor(edit, job->baseline / faster_workers[level]);
}

const struct pi_rule pi_rule_input_pipeline = {
    .id = "input-pipeline",
    .title = "Load data in worker processes",
    .bound = PI_BOUND_INPUT,
    .is_host = true,
    .prices_stalls = true,
    .sign = "The host prepares data, or waits for a DataLoader's workers, while the GPU runs "
            "dry. Without a DataLoader: host code that ends in a large upload in most steps.",
    .look_alike = "Loading while the GPU still works through its queue, and the first batch of a "
                  "run.",
    .pricing = "In-process loading shrinks to 30%, 8% or nothing, since workers still hand "
               "batches over, and the step is no shorter than the load shared among 4, 8 or 32 "
               "workers. At the low end they slow the rest of the host by 10%. A wait for existing "
               "workers shrinks to 70%, 30% or nothing. If it takes a quarter of the time, the "
               "step gets at most 1.2, 1.8 or 4 times faster, and "
               "other fixes are expected to gain nothing.",
    .remedy = "Use worker processes, or more of them. If cores run short, preprocess ahead of "
              "time or on the GPU.",
    .detect = detect,
    .edit = edit,
};
