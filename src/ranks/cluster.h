/* The ranks of a job, joined by their collectives. Works on summaries alone. */
#ifndef PI_RANKS_CLUSTER_H
#define PI_RANKS_CLUSTER_H

#include "analysis/summary.h"

/* With fewer, a rank that merely began late looks like a straggler. */
#define PI_FEWEST_JUDGED_STEPS 3

/* The wait for a missing rank in an exchange. */
struct pi_absentee {
    /* It comes `delay_ns` after the last member of this other exchange. If NULL, after this one's,
     * and the tail includes that. */
    const struct pi_meeting *guide;
    double delay_ns;
};

/* A rank. Times are on the first rank's clock. */
struct pi_member {
    const struct pi_summary *summary; /* Of its capture that takes part. */
    int64_t offset;                   /* How far its clock is ahead. */
    bool is_aligned;
    uint64_t host;      /* As the profile or else its device's number tells; 0 when unknown. */
    uint32_t *meetings; /* Of each exchange; PI_NONE where it met nobody. */

    /* The steps that its partners recorded too lie between these points of its outline. */
    uint32_t first_point;
    uint32_t last_point;
    size_t first_step; /* In the summary. */
    size_t step_count;

    /* By point. */
    float *tails;                  /* An exchange's time after its last member came. */
    bool *is_free;                 /* It waited for nobody, or for nobody that is known. */
    double *ends;                  /* In the last replay. */
    struct pi_absentee *absentees; /* Or NULL. */

    /* Over those steps, in a mean step. */
    double step_ns;
    double own_ns;  /* If its exchanges took no time. */
    double *own;    /* The same for each step. */
    double busy_ns; /* If they took their transfer's time. */
    double compute_ns;
    double wait_ns;      /* What its step loses to late members. */
    double pair_wait_ns; /* Waiting in messages between two GPUs, summed. */
    bool has_messages;   /* With single GPUs, as a pipeline's stage does. */
    size_t collectives;
    size_t times_last;

    /* Against the ranks that do the same work. */
    uint32_t peer_class;
    const struct pi_member *typical; /* The one in the middle; NULL if it has no peers. */
    double slowness; /* Of its kernels against the same ones elsewhere; 0 when unknown. */
    enum pi_kernel_class slowest_class;
    double class_slowness;
    bool is_straggler;
};

#define PI_LISTED_RANKS 4

/* Ranks that communicate together. */
struct pi_group {
    const char *name;   /* Or NULL. */
    int64_t first_rank; /* Or the sender, where messages go one way. */
    int64_t last_rank;
    int64_t lowest[PI_LISTED_RANKS]; /* Of those present, in order. */
    uint32_t present;                /* Members whose profiles are here. */
    uint32_t size;                   /* As far as is known. */
    uint32_t hosts;                  /* 0 when unknown. */
    bool is_size_known;
};

/* One collective or message, over all of its members. */
struct pi_meeting {
    int64_t last_arrival;
    int64_t transfer; /* The shortest member's time, which needs no common clock. */
    int64_t bytes;
    double total_ns;  /* Of all members. */
    double link_loss; /* What its transfer takes beyond that of its like. */
    double reached;   /* In the running replay: the latest arrival so far. */
    uint32_t group;
    uint32_t count;
    uint32_t counted; /* Members that have it in their window. */
    uint32_t last;    /* The member that came last. */
    uint32_t other;   /* Any other one. */
    uint32_t place;   /* In the step of the first member that has it in one. */
    uint8_t operation;
    bool is_on_host;
};

/* The meetings that agree in group, operation and size. */
struct pi_traffic {
    uint32_t group;
    enum pi_operation operation;
    int64_t bytes; /* A mean where members differ; 0 when unknown. */
    size_t count;
    double wait_ns; /* Means for one member. */
    double transfer_ns;
    double bus_rate; /* GB/s; 0 when unknown, or when a missing rank may be what all wait for. */
};

struct pi_visit {
    uint32_t member;
    uint32_t point;
};

/* Starts zeroed. */
struct pi_cluster {
    struct pi_member *members; /* By rank. */
    size_t member_count;
    PI_VECTOR(struct pi_group) groups;
    PI_VECTOR(struct pi_meeting) meetings;
    PI_VECTOR(struct pi_traffic) traffic; /* Longest first. */
    size_t class_count;
    bool lacks_ranks;
    bool has_other_captures; /* With counted steps, which take no part. */
    double matched_share;    /* Of the exchanges in the ranks' windows. */
    int64_t
        residual_ns; /* By how much the ends of one collective differ, with the clocks aligned. */
    int64_t origin;  /* Of the replay's times. */
    struct pi_visit *visits; /* The points, in the order in which they were reached. */
    size_t visit_count;
    double step_ns;  /* The members' mean, as measured. */
    double baseline; /* That, replayed unchanged. */
    double replay_error;
    bool fits; /* And so prices fixes. */
    struct pi_arena arena;
};

/* `summaries` are by rank and then time. False when memory runs out. */
bool pi_join_ranks(struct pi_cluster *cluster, const struct pi_summary *summaries, size_t count);
void pi_cluster_deinit(struct pi_cluster *cluster);

/* NULL when memory runs out. */
#define PI_CLUSTER_ARRAY(cluster, type, count)                                                     \
    ((type *)pi_arena_allocate(&(cluster)->arena, ((count) + 1) * sizeof(type)))

static inline bool pi_counts_meeting(const struct pi_meeting *meeting)
{
    return meeting->count > 1 && meeting->counted == meeting->count;
}

/* The stages of pi_join_ranks(), in their order. */

/* matching.c: the offsets, groups and meetings. */
bool pi_match_exchanges(struct pi_cluster *cluster);
/* waits.c: each member's steps, tails and waits, and the traffic. */
bool pi_split_waits(struct pi_cluster *cluster);
/* absentees.c */
bool pi_infer_absentees(struct pi_cluster *cluster);
/* job_replay.c: the baseline, and each member's own time. */
bool pi_prepare_replay(struct pi_cluster *cluster);
/* speeds.c and peers.c */
bool pi_compare_speeds(struct pi_cluster *cluster);
bool pi_compare_peers(struct pi_cluster *cluster);

/* Changes that only the whole job can make. */
enum pi_remedy {
    PI_REMEDY_STRAGGLERS = 1,
    PI_REMEDY_BALANCE = 2, /* Peers share each stretch's compute evenly. */
    PI_REMEDY_LINKS = 4,
    PI_REMEDY_STAGES = 8,     /* All ranks have the same compute. */
    PI_REMEDY_ABSENTEES = 16, /* Missing ranks are no later than those that are here. */
};

struct pi_job_edit {
    int variant;
    unsigned remedies;
    const bool *is_repaired; /* By member, besides the stragglers; or NULL. */
};

/* 1 less the mean step under the edit over the baseline. NAN when memory runs out. */
double pi_price_job(struct pi_cluster *cluster, struct pi_job_edit edit);

/* Whether a repair has something to go by. */
bool pi_can_repair(const struct pi_member *member);

/* Of the members' `wait_ns`; 0 unless the cluster fits. */
static inline double pi_mean_wait(const struct pi_cluster *cluster)
{
    double mean = 0;
    for (size_t i = 0; cluster->fits && i < cluster->member_count; i++)
        mean += cluster->members[i].wait_ns / (double)cluster->member_count;
    return mean;
}

#endif
