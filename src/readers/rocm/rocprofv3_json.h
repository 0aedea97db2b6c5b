/* The parts of the reader for rocprofv3's JSON. */
#ifndef PI_READERS_ROCM_ROCPROFV3_JSON_H
#define PI_READERS_ROCM_ROCPROFV3_JSON_H

#include "readers/rocm/agents.h"
#include "readers/rocm/texts.h"

enum pi_rocprofv3_section {
    PI_ROCPROFV3_KERNELS,
    PI_ROCPROFV3_COPIES,
    PI_ROCPROFV3_CALLS,
    PI_ROCPROFV3_RANGES,
    PI_ROCPROFV3_COUNTERS,
};

/* What one process's records refer to. */
struct pi_rocprofv3_run {
    struct pi_rocm_timeline *timeline;
    struct pi_json_scanner *scanner; /* With pi_rocprofv3_schema. */
    int64_t pid;
    uint16_t process; /* 0 until its first record. */
    struct pi_rocm_agents agents;
    struct pi_rocm_texts kernels;
    struct pi_id_map registers;      /* Of kernels. */
    struct pi_id_map domains;        /* By a record's kind. */
    struct pi_rocm_texts operations; /* By kind and operation. */
    struct pi_rocm_texts labels;     /* Of ranges, by correlation. */
    struct pi_id_map metrics;
    pi_json_buffer buffers[2];
};

extern const struct pi_json_schema pi_rocprofv3_schema;

bool pi_rocprofv3_add_record(struct pi_rocprofv3_run *run, enum pi_rocprofv3_section section,
                             const struct pi_json_record *record);

/* Each takes one element of a list, and its place in that list. */
typedef bool pi_rocprofv3_indexer(struct pi_rocprofv3_run *run, int64_t place,
                                  struct pi_json_value element);
pi_rocprofv3_indexer pi_rocprofv3_index_agent;
pi_rocprofv3_indexer pi_rocprofv3_index_kernel;
pi_rocprofv3_indexer pi_rocprofv3_index_kind;
pi_rocprofv3_indexer pi_rocprofv3_index_label;
pi_rocprofv3_indexer pi_rocprofv3_index_counter;

void pi_rocprofv3_take_metadata(struct pi_rocprofv3_run *run, struct pi_json_value metadata);
void pi_rocprofv3_run_deinit(struct pi_rocprofv3_run *run);

#endif
