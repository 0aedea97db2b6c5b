#include "measure/registry.h"

#include "base/common.h"

static const struct pi_component *const components[] = {&pi_component_wall};

const struct pi_component *pi_builtin_component(size_t index)
{
    return index < PI_COUNT(components) ? components[index] : NULL;
}

const struct pi_component *pi_make_component(const char *name)
{
    (void)name;
    return NULL;
}
