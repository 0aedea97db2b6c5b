/* The window's GPU time by the stack that launched it; without a GPU, the host's own time. */
#ifndef PI_EXPORT_STACKS_H
#define PI_EXPORT_STACKS_H

#include "export/detail.h"

struct pi_stack_node {
    const char *name; /* Lives as long as the report. */
    uint32_t parent;  /* An earlier node, or PI_NONE. */
    bool is_user_code;
    int64_t own_ns;
    int64_t count; /* Of its spans that have time under them, or of its activities. */
};

/* Starts zeroed. */
struct pi_stacks {
    PI_VECTOR(struct pi_stack_node) nodes;
    struct pi_keys keys;
    bool skips_libraries; /* Their frames, and not their modules or operators. */
    bool is_of_host;      /* The host's own time, even with a GPU. */
};

/* Stacks that several profiles share are summed. */
void pi_add_stacks(struct pi_stacks *stacks, struct pi_detail *detail);
void pi_stacks_deinit(struct pi_stacks *stacks);

#endif
