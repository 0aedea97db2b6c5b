/* An operator's recorded inputs, parsed from their JSON lists. */
#ifndef PI_ANALYSIS_OPERATOR_INPUTS_H
#define PI_ANALYSIS_OPERATOR_INPUTS_H

#include "analysis/operator_cost.h"

#define PI_MOST_INPUTS 20
#define PI_MOST_DIMENSIONS 8

struct pi_numbers {
    size_t count;
    double at[PI_MOST_DIMENSIONS];
};

struct pi_input_value {
    struct pi_numbers shape; /* Empty for all but a tensor. */
    struct pi_numbers value; /* Of a scalar or a list; True is 1. */
    double item_size;        /* Bytes; 0 when unknown. */
    enum pi_precision precision;
};

/* `inputs` has PI_MOST_INPUTS zeroed members. */
void pi_parse_inputs(const char *shapes, const char *types, const char *arguments,
                     struct pi_input_value *inputs);

#endif
