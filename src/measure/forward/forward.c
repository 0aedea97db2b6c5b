#include "measure/registry.h"

void pi_start_forwarding(const char *tools)
{
    (void)tools;
    pi_measure_warn("PROFILEINSIGHT_FORWARD names a tool that this build does not know.");
}
