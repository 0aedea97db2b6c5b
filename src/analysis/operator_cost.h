/* The arithmetic and memory traffic that an operator needs, from its recorded inputs. */
#ifndef PI_ANALYSIS_OPERATOR_COST_H
#define PI_ANALYSIS_OPERATOR_COST_H

#include "base/common.h"

enum pi_precision {
    PI_PRECISION_UNKNOWN,
    PI_FP64,
    PI_FP32,
    PI_FP16,
    PI_BF16,
    PI_FP8,
};

/* NULL when unknown. */
const char *pi_precision_name(enum pi_precision precision);

/* `bytes` is 0 for an operator without a formula, or whose inputs do not fit it. */
struct pi_operator_cost {
    double flops; /* Of matrix arithmetic only; 0 for elementwise work. */
    double bytes; /* Each input read and each output written once. */
    enum pi_precision precision;
    double m; /* Of a matrix product: [m, k] times [k, n]. */
    double k;
    double n;
};

/* The three lists are JSON texts; the last two may be empty. */
struct pi_operator_cost pi_cost_operator(const char *name, const char *shapes, const char *types,
                                         const char *arguments);

#endif
