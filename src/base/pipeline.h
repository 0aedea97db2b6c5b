/* Cuts a stream into blocks, works on them in parallel, and commits them one by one in order. */
#ifndef PI_BASE_PIPELINE_H
#define PI_BASE_PIPELINE_H

#include "base/source.h"

/* Zero bytes after each block, so that vector loads may pass its end. */
#define PI_BLOCK_PADDING 64
/* Blocks in flight for each thread. */
#define PI_BLOCKS_PER_THREAD 3

struct pi_block {
    char *bytes;
    size_t size;
    bool is_last;
    void *result; /* The stage's own; NULL at first, then reused for later blocks. */
};

struct pi_pipeline {
    struct pi_source *source;
    size_t block_size;
    size_t threads;
    void *context;
    /* Runs in parallel. `worker` is below `threads`. */
    void (*prepare)(void *context, size_t worker, struct pi_block *block);
    /* Runs in order. Setting *shed_threads leaves the rest to one thread and one block. */
    struct pi_error *(*commit)(void *context, struct pi_block *block, bool *shed_threads);
    void (*release_result)(void *result);
    /* Optional: told how many of the stored bytes are done. */
    void (*progress)(void *context, uint64_t done);
    void *progress_context;
};

struct pi_error *pi_pipeline_run(const struct pi_pipeline *pipeline);

#endif
