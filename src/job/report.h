/* The result of analysing a job: all that any renderer needs. */
#ifndef PI_JOB_REPORT_H
#define PI_JOB_REPORT_H

#include "analysis/summary.h"

/* One device over all captures of its rank, or the host of a job without device work. */
struct pi_job_device {
    struct pi_device device; /* First, so that the public pointer leads here. */
    struct pi_budget budget;
    struct pi_totals totals;
    struct pi_usage usage;
    size_t step_count; /* That the usage covers, of every class. */
    bool is_marginal;  /* Did so little beside its process's busiest that it has no vote. */
    PI_VECTOR(struct pi_site) sites;
    struct pi_idle_site *public_sites;
    struct pi_site leads[PI_CAUSE_COUNT];
};

struct pi_job_step {
    int64_t rank;
    const struct pi_step *step;
};
typedef PI_VECTOR(struct pi_job_step) pi_job_steps;

struct pi_job_steps_summary {
    const char *source; /* NULL without steps. */
    bool is_inferred;
    enum pi_step_class main_class;
    struct pi_step_stats classes[PI_STEP_CLASS_COUNT];
    pi_job_steps set_aside;
    pi_job_steps slow; /* Worst first. */
};

/* The mean device, which the verdict and the text describe. */
struct pi_overview {
    double shares[PI_PART_COUNT];
    double stalled_share;
    int64_t period_ns; /* A mean step, or the window. */
    size_t device_count;
    size_t rank_count;
    const char *device_name; /* NULL if unknown, or not all alike. */
    int64_t start_up_ns;
    struct {
        const struct pi_site *site; /* On the device with most of the cause; or NULL. */
        double share;               /* Of the cause's time there. */
        int64_t rank;
    } leads[PI_CAUSE_COUNT];
    double class_shares[PI_CLASS_COUNT]; /* Of the summed time of kernels and copies. */
    const char *top_kernel;              /* Or NULL. */
    double top_kernel_share;
};

/* Something that the profile cannot tell. */
struct pi_blind_spot {
    const char *id;
    const char *subject;  /* Completes "cannot tell ...". */
    const char *argument; /* Of torch.profiler.profile(). */
};

struct pi_report {
    struct pi_strings strings;
    struct pi_arena arena;
    bool is_out_of_memory; /* Set by helpers that carry on without. */
    bool has_many_inputs;
    bool left_out_holds_secret;
    PI_VECTOR(struct pi_summary) summaries; /* By rank and then time. */
    PI_VECTOR(struct pi_job_device) devices;
    struct pi_job_device host;
    bool has_host;
    struct pi_job_steps_summary steps;
    struct pi_overview overview;
    enum pi_bound bound;
    const char *verdict;
    double host_loss; /* The share that the verdict blames on the host. */
    PI_VECTOR(struct pi_warning) warnings;
    PI_VECTOR(struct pi_blind_spot) blind_spots;
};

/* Lives as long as the report. "" when memory runs out. */
const char *pi_report_format(struct pi_report *report, const char *format, ...) PI_PRINTF(2, 3);

/* `id` is static, and the message lives as long as the report. */
void pi_report_warn(struct pi_report *report, const char *id, const char *message);

/* What a part is called in the table of the report. */
const char *pi_part_words(int part, bool is_host);

#endif
