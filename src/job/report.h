/* The result of analysing a job: all that any renderer needs. */
#ifndef PI_JOB_REPORT_H
#define PI_JOB_REPORT_H

#include "ranks/cluster.h"

typedef PI_VECTOR(struct pi_site) pi_sites;

/* One device over all captures of its rank, or the host of a job without device work. */
struct pi_job_device {
    struct pi_device device; /* First, so that the public pointer leads here. */
    struct pi_budget budget;
    struct pi_totals totals;
    struct pi_usage usage;
    size_t step_count; /* That the usage covers, of every class. */
    bool is_marginal;  /* Did so little beside its process's busiest that it has no vote. */
    pi_sites sites;
    struct pi_idle_site *public_sites;
    struct pi_site leads[PI_CAUSE_COUNT];
};

/* The CPU time of all threads and processes, where there are only samples. */
struct pi_job_cpu {
    int64_t ns;
    pi_sites sites;
    bool leads; /* The busiest threads do not stand for the job. */
};

struct pi_job_step {
    int64_t rank;
    const struct pi_step *step;
};
typedef PI_VECTOR(struct pi_job_step) pi_job_steps;

/* A server's steps of one class and batch size. A decode step gives each request one token. */
struct pi_batch_stats {
    enum pi_step_class kind;
    int64_t batch_size;
    size_t count; /* Over all ranks. */
    int64_t p50_ns;
    int64_t p99_ns;
};

struct pi_job_steps_summary {
    const char *source; /* NULL without steps. */
    bool is_inferred;
    bool are_ranges; /* The source is their name. */
    enum pi_step_class main_class;
    struct pi_step_stats classes[PI_STEP_CLASS_COUNT];
    PI_VECTOR(struct pi_batch_stats) batches; /* By class and size. */
    int64_t p99_ns;                           /* Of the main class. */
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
    bool has_several_captures; /* By `record`, each in its own folder. */
    const char *device_name;   /* NULL if unknown, or not all alike. */
    int64_t start_up_ns;
    struct {
        const struct pi_site *site; /* On the device with most of the cause; or NULL. */
        double share;               /* Of the cause's time there. */
        int64_t rank;
    } leads[PI_CAUSE_COUNT];
    double class_shares[PI_CLASS_COUNT]; /* Of the summed time of kernels and copies. */
    const char *top_kernel;              /* Or NULL. */
    double top_kernel_share;
    bool top_kernel_is_copy;
    double flop_share;    /* Of the peak, over the window; 0 when unknown. */
    double costed_share;  /* Of the products' time, that the above counts. */
    int64_t activity_ns;  /* The summed time of kernels and copies; 0 without counters. */
    double counted_share; /* Of that, in kernels with counters. */
};

/* A lead for the whole job. */
struct pi_job_finding {
    struct pi_finding finding;
    struct pi_lead lead;
    int64_t rank;
    bool is_unpriced;

    /* Where the ranks are replayed together: see struct pi_job_lead. */
    const char *cause;
    const char *verdict;
    const char *cure;
    const struct pi_rule *twin;
    int variant;
    unsigned remedies;
};

struct pi_plan {
    const struct pi_diagnosis *diagnosis; /* Of the rank that sets the pace; NULL without one. */
    const struct pi_rule *first;          /* The fix that each finding's `later_saving` follows. */
    const char *misfit;                   /* Why savings are withheld, or NULL. */
    double period_ns;                     /* What savings are shares of. */
    enum pi_path_part limit;              /* Once all is fixed, or changed. */
    struct pi_saving together;
    struct pi_saving change; /* Of the scenario. */
    uint64_t matched_changes;
    PI_VECTOR(struct pi_job_finding) findings; /* Most worth fixing first. */
    size_t priced_count; /* Those that come from a replay, which lead the list. */
    PI_VECTOR(const struct pi_lead *) later; /* Worth fixing only after the findings. */
    PI_VECTOR(const struct pi_lead *) fine;  /* Found, priced, and worth nothing. */
};

/* Something that the profile cannot tell. */
struct pi_blind_spot {
    const char *id;
    const char *subject;  /* Completes "cannot tell ...". */
    const char *argument; /* What would show it: a line of its own, or an argument of `call`. */
    const char *call;     /* Or NULL. */
};

/* What the files without a timeline hold. */
struct pi_sides {
    PI_VECTOR(struct pi_summary) files; /* Only what they are, and their damage. */
    struct pi_counter_table counters;
    struct pi_profile_device device; /* These four are of the first counters that tell. */
    struct pi_origin origin;
    const char *device_name;
    bool come_from_trace; /* Which does not type the counted ranges as kernels. */
    pi_device_logs logs;
};

struct pi_report {
    struct pi_strings strings;
    struct pi_arena arena;
    bool is_out_of_memory; /* Set by helpers that carry on without. */
    bool has_memory;       /* Its memory events were read. */
    bool has_many_inputs;
    bool left_out_holds_secret;
    /* Of a report that owns its keeper; otherwise NULL. */
    struct pi_keeper *keeper;
    void (*destroy_keeper)(struct pi_keeper *keeper);
    PI_VECTOR(struct pi_summary) summaries; /* By rank and then time. */
    PI_VECTOR(struct pi_job_device) devices;
    struct pi_job_device host;
    bool has_host;
    struct pi_job_cpu cpu;
    struct pi_sides sides;
    bool lacks_timeline; /* The one summary is of the counters, laid end to end. */
    PI_VECTOR(struct pi_kernel_match) matches; /* Longest first. */
    PI_VECTOR(struct pi_health) healths;
    struct pi_job_steps_summary steps;
    struct pi_cluster cluster;
    struct pi_overview overview;
    struct pi_plan plan;
    enum pi_bound bound;
    const char *verdict;
    bool has_late_rank; /* For which the others wait. */
    int64_t late_rank;
    double host_loss; /* The share that the verdict blames on the host. */
    PI_VECTOR(struct pi_warning) warnings;
    PI_VECTOR(struct pi_blind_spot) blind_spots;
};

struct pi_team;

/* What the commands ask of an analysis, beyond its options. */
struct pi_extras {
    bool skips_rules;
    bool wants_memory;
    const struct pi_scenario *scenario;
    struct pi_keeper *keeper;
    struct pi_team *team; /* That shares the reading; or NULL. */
};

/* As pi_analyze(). */
struct pi_error *pi_analyze_with(const char *const *paths, size_t path_count,
                                 const struct pi_analyze_options *options,
                                 const struct pi_extras *extras, struct pi_report **out);

struct pi_error *pi_error_unknown_gpu(const char *name);

/* As the JSON gives it. */
const char *pi_path_part_name(enum pi_path_part part);

/* Lives as long as the report. "" when memory runs out. */
const char *pi_report_format(struct pi_report *report, const char *format, ...) PI_PRINTF(2, 3);

/* `id` is static, and the message lives as long as the report. */
void pi_report_warn(struct pi_report *report, const char *id, const char *message);

bool pi_has_finding(const struct pi_report *report, const char *id);

/* What a finding saves once an earlier one is fixed. Sets *number to that one's place from 1, or
 * leaves it if there is none. */
double pi_saving_after_earlier(const struct pi_plan *plan, const struct pi_job_finding *finding,
                               size_t *number);

/* What a part is called in the table of the report. */
const char *pi_part_words(int part, bool is_host);

#endif
