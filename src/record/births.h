/* Listing a job's processes or threads is costly, and needless while the host has started none. */
#ifndef PI_RECORD_BIRTHS_H
#define PI_RECORD_BIRTHS_H

#include "base/common.h"

struct pi_births {
    int file;        /* -1 where the system does not tell. */
    int64_t last_id; /* The newest of any process or thread. */
    bool was_new;
    int64_t listed_at;
};

void pi_births_init(struct pi_births *births);
void pi_births_deinit(struct pi_births *births);

/* Whether a listing may find more than the one after the last `true`. `now` is the steady time. */
bool pi_is_listing_due(struct pi_births *births, int64_t now);

static inline void pi_make_listing_due(struct pi_births *births)
{
    births->last_id = 0;
}

#endif
