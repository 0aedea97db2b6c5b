#include "base/pipeline.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"

enum slot_state {
    FREE,
    FILLING,
    READY,
};

struct slot {
    struct pi_block block;
    enum slot_state state;
    uint64_t number;
    uint64_t stored_position;
    struct pi_error *error; /* Reported in its turn, so that timing cannot pick the error. */
};

struct run {
    const struct pi_pipeline *pipeline;
    pthread_mutex_t lock; /* Guards all below. */
    pthread_cond_t changed;
    uint64_t claimed;   /* Blocks begun. */
    uint64_t committed; /* Blocks done. */
    bool reading;       /* A stream has one reader at a time. */
    bool committing;
    bool source_ended;
    bool finished;
    bool shed;
    struct pi_error *error;
    size_t slot_count;
    struct slot slots[PI_MAX_THREADS * PI_BLOCKS_PER_THREAD];
};

static void release_slot(const struct run *run, struct slot *slot)
{
    free(slot->block.bytes);
    run->pipeline->release_result(slot->block.result);
    pi_error_destroy(slot->error);
    *slot = (struct slot){0};
}

static void read_block(const struct pi_pipeline *pipeline, struct slot *slot)
{
    struct pi_block *block = &slot->block;
    struct pi_source *source = pipeline->source;
    size_t size = pipeline->block_size;
    block->is_last = true;
    if (!block->bytes)
        block->bytes = malloc(size + PI_BLOCK_PADDING);
    if (!block->bytes) {
        slot->error = pi_error_no_memory();
        return;
    }
    if (source->descriptor >= 0) {
        uint64_t offset = slot->number * size;
        slot->error = pi_source_read_at(source, offset, block->bytes, size, &block->size);
        slot->stored_position = offset + block->size;
    } else {
        slot->error = pi_source_read(source, block->bytes, size, &block->size);
        slot->stored_position = pi_source_stored(source)->position;
    }
    memset(block->bytes + block->size, 0, PI_BLOCK_PADDING);
    block->is_last = slot->error || block->size < size;
}

/* The functions below are entered and left with the lock held. */

static struct slot *slot_to_commit(struct run *run)
{
    for (size_t i = 0; i < run->slot_count && !run->committing; i++)
        if (run->slots[i].state == READY && run->slots[i].number == run->committed)
            return &run->slots[i];
    return NULL;
}

static struct slot *slot_to_fill(struct run *run, size_t worker)
{
    if (run->reading || run->source_ended || (run->shed && run->claimed > run->committed))
        return NULL;
    /* A worker's own blocks are still in its cache. */
    size_t first = run->shed ? 0 : worker * PI_BLOCKS_PER_THREAD;
    for (size_t i = first; i < first + PI_BLOCKS_PER_THREAD; i++)
        if (run->slots[i].state == FREE)
            return &run->slots[i];
    return NULL;
}

static void fill(struct run *run, struct slot *slot, size_t worker)
{
    const struct pi_pipeline *pipeline = run->pipeline;
    bool is_stream = pipeline->source->descriptor < 0;
    slot->state = FILLING;
    slot->number = run->claimed++;
    run->reading = is_stream;
    pthread_mutex_unlock(&run->lock);
    read_block(pipeline, slot);
    if (is_stream || slot->block.is_last) {
        pthread_mutex_lock(&run->lock);
        run->reading = false;
        run->source_ended |= slot->block.is_last;
        pthread_cond_signal(&run->changed);
        pthread_mutex_unlock(&run->lock);
    }
    if (!slot->error)
        pipeline->prepare(pipeline->context, worker, &slot->block);
    pthread_mutex_lock(&run->lock);
    slot->state = READY;
}

static void commit(struct run *run, struct slot *slot)
{
    const struct pi_pipeline *pipeline = run->pipeline;
    bool shed = run->shed;
    run->committing = true;
    pthread_mutex_unlock(&run->lock);
    struct pi_error *error = slot->error;
    slot->error = NULL;
    if (!error)
        error = pipeline->commit(pipeline->context, &slot->block, &shed);
    if (pipeline->progress)
        pipeline->progress(pipeline->progress_context, slot->stored_position);
    pthread_mutex_lock(&run->lock);
    run->committing = false;
    run->committed++;
    run->error = error;
    run->finished = error || slot->block.is_last;
    run->shed = shed;
    slot->state = FREE;
    for (size_t i = 1; shed && i < run->slot_count; i++)
        if (run->slots[i].state == FREE)
            release_slot(run, &run->slots[i]);
    pthread_cond_broadcast(&run->changed);
}

static bool work(void *context, size_t worker)
{
    struct run *run = context;
    pthread_mutex_lock(&run->lock);
    while (!run->finished && (worker == 0 || !run->shed)) {
        struct slot *ready = slot_to_commit(run);
        struct slot *empty = slot_to_fill(run, worker);
        if (ready)
            commit(run, ready);
        else if (empty)
            fill(run, empty, worker);
        else
            pthread_cond_wait(&run->changed, &run->lock);
    }
    pthread_cond_broadcast(&run->changed);
    pthread_mutex_unlock(&run->lock);
    return true;
}

struct pi_error *pi_pipeline_run(const struct pi_pipeline *pipeline)
{
    struct run run = {.pipeline = pipeline, .slot_count = pipeline->threads * PI_BLOCKS_PER_THREAD};
    pthread_mutex_init(&run.lock, NULL);
    pthread_cond_init(&run.changed, NULL);
    pi_parallel_for(pipeline->threads, pipeline->threads, work, &run);
    for (size_t i = 0; i < run.slot_count; i++)
        release_slot(&run, &run.slots[i]);
    pthread_cond_destroy(&run.changed);
    pthread_mutex_destroy(&run.lock);
    return run.error;
}
