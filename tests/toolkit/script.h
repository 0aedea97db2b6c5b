/* Components whose values a script decides, so that every statistic has one right answer. */
#ifndef PI_TESTS_SCRIPT_H
#define PI_TESTS_SCRIPT_H

#include <profileinsight/measure.h>

extern _Thread_local double work;  /* The running total of "work", and of "late". */
extern _Thread_local double gauge; /* The value of "level", "peak" and "share". */
extern bool late_values_arrive;
extern int late_values_held; /* Started and not yet collected. */

void register_components(void);
/* One that prints what it is told. */
void add_listener(void);

#endif
