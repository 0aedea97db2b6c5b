/* Sensors that all threads share, and that a thread of ours reads while anyone has them open. */
#ifndef PI_MEASURE_COMPONENTS_TICKER_H
#define PI_MEASURE_COMPONENTS_TICKER_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/common.h"

/* Static, with the first three members set and the rest zero. */
struct pi_ticker {
    /* The first is called once in each process that uses it, and the second under the lock. */
    void (*prepare)(bool is_forked);
    void (*tick)(void);
    int64_t interval_ns;

    atomic_int owner; /* The pid that prepared it; negative while it does. */
    pthread_mutex_t lock;
    size_t users;
    bool is_running;
    bool is_retired;
};

/* Does nothing if this process has. */
void pi_ticker_prepare(struct pi_ticker *ticker);

/* Prepares it too. False, without the lock, once the ticker is retired. */
bool pi_ticker_lock(struct pi_ticker *ticker);
void pi_ticker_unlock(struct pi_ticker *ticker);

/* As a component's open() and close(). */
const char *pi_ticker_join(struct pi_ticker *ticker);
void pi_ticker_leave(struct pi_ticker *ticker);

/* For the exit: wait briefly for a tick to end, and allow no more. */
void pi_ticker_retire(struct pi_ticker *ticker);

#endif
