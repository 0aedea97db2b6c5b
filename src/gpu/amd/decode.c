/* A gpu_metrics table that the caller has read. */
#include <profileinsight/gpu.h>
#include <string.h>

#include "base/error.h"
#include "gpu/amd/table.h"

struct pi_error *pi_amd_decode_or_explain(struct pi_amd_table *table, size_t size)
{
    switch (pi_amd_decode(table, size)) {
    case PI_AMD_DECODED: return NULL;
    case PI_AMD_UNKNOWN_VERSION:
        return pi_error_create(PI_ERROR_FORMAT, NULL,
                               "gpu_metrics version %d.%d is not one that this release knows",
                               table->major, table->minor);
    case PI_AMD_WRONG_SIZE:
        return pi_error_create(PI_ERROR_FORMAT, NULL,
                               "its stated size, %zu bytes, does not fit gpu_metrics version %d.%d",
                               table->stated_size, table->major, table->minor);
    case PI_AMD_CUT:
        return pi_error_create(PI_ERROR_FORMAT, NULL, "the table is cut short: %zu of %zu bytes",
                               size, table->stated_size);
    default:
        return pi_error_create(PI_ERROR_FORMAT,
                               "give a copy of /sys/class/drm/cardN/device/gpu_metrics",
                               "this is not a gpu_metrics table");
    }
}

struct pi_error *pi_gpu_decode(const void *bytes, size_t size,
                               void (*visit)(void *context, const struct pi_gpu_field *field),
                               void *context)
{
    struct pi_amd_table table = {0};
    size = pi_min_size(size, sizeof table.bytes);
    if (size > 0)
        memcpy(table.bytes, bytes, size);
    struct pi_error *error = pi_amd_decode_or_explain(&table, size);
    for (size_t i = 0; i < table.field_count; i++) {
        const struct pi_amd_place *place = &table.places[table.order[i]];
        visit(context,
              &(struct pi_gpu_field){.name = pi_amd_field_name(table.order[i]),
                                     .offset = place->offset,
                                     .width = place->width,
                                     .count = place->count,
                                     .partitions = place->stride ? PI_AMD_MOST_PARTITIONS : 0,
                                     .stride = place->stride,
                                     .is_signed = place->is_signed});
    }
    return error;
}
