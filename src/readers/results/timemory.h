/* One of timemory's components, between its file and its figures. */
#ifndef PI_READERS_RESULTS_TIMEMORY_H
#define PI_READERS_RESULTS_TIMEMORY_H

#include "readers/results/parser.h"

/* A component such as papi_vector has several values in each place. Each becomes a component. */
#define MOST_LANES 64

enum field {
    TOTAL,
    SELF,
    SUM,
    MIN,
    MAX,
    DEVIATION,
    FIELD_COUNT
};

/* What becomes a value once the component's units are known. */
struct draft {
    uint32_t row;
    uint32_t lane;
    double laps;
    double count;
    double fields[FIELD_COUNT];
};

struct pi_timemory_component {
    PI_VECTOR(struct draft) drafts;
    const char *labels[MOST_LANES];
    const char *units[MOST_LANES];
    const char *descriptions[MOST_LANES];
    double unit_value;
    bool is_flat;
};

/* Fills the result's values that were added from `first` on, one for each draft. */
void pi_finish_timemory_component(struct pi_result_parser *parser,
                                  struct pi_timemory_component *read, const char *name,
                                  size_t first);

#endif
