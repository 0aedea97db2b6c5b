#define PI_MEASURE_DISABLE
#include <profileinsight/measure.h>

static int evaluations;

static const char *name(void)
{
    evaluations++;
    return "name";
}

int main(void)
{
    double amount = 1;
    PI_FUNCTION_BEGIN();
    PI_REGION_BEGIN(name());
    PI_COUNTER_ADD(name(), amount);
    PI_STEP_MARK();
    PI_REGION_END(name());
    PI_FUNCTION_END();
    name();
    return evaluations == 1 ? 0 : 1;
}
