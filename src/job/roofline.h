/* Each operator's achieved rates against its GPU's peaks. */
#ifndef PI_JOB_ROOFLINE_H
#define PI_JOB_ROOFLINE_H

#include "job/report.h"

/* The calls of one operator with one shape and type, over all their kernels. */
struct pi_roofline_row {
    const char *operator_name;
    const char *shape;
    enum pi_precision precision;
    int64_t calls;
    int64_t total_ns;
    double flops;
    double bytes;
    double computing_ns; /* That the peak rates would need; 0 when unknown. */
    double moving_ns;
    bool lacks_peak;
};
typedef PI_VECTOR(struct pi_roofline_row) pi_roofline_rows;

/* Longest first. Free the rows, even on failure. */
bool pi_make_roofline(const struct pi_report *report, pi_roofline_rows *rows);

/* Sets the overview's `flop_share` and `costed_share`. */
void pi_measure_flop_share(struct pi_report *report);

#endif
