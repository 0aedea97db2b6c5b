/* The toolkit's regions and steps, and with them all that its connectors see. */
#include <profileinsight/measure.h>

#include "base/text.h"
#include "record/sink_parts.h"

static atomic_bool has_tried;
static _Atomic int64_t capture_start;

static void start(void)
{
    capture_start = pi_sink_now();
}

static void forget(void)
{
    has_tried = false;
}

const struct pi_collector pi_regions_collector = {"regions", start, .forget = forget};

static void begin_region(void *data, const struct pi_region_event *event)
{
    (void)data, (void)event;
    if (!has_tried && !atomic_exchange(&has_tried, true))
        pi_sink_attach(&pi_regions_collector);
}

static bool is_system_call(const char *name)
{
    return pi_starts_with(name, "MPI_") || strcmp(name, "malloc") == 0 ||
           strcmp(name, "calloc") == 0 || strcmp(name, "realloc") == 0 || strcmp(name, "free") == 0;
}

static void end_region(void *data, const struct pi_region_event *event)
{
    (void)data;
    if (!pi_sink_is_capturing() || pi_is_sink_thread() || event->end_ns < capture_start)
        return;
    if (event->kind != PI_REGION_STEP)
        pi_sink_add_span(&(struct pi_sink_span){
            event->name, pi_max(event->start_ns, capture_start), event->end_ns,
            .thread = event->thread_id,
            .kind = is_system_call(event->name) ? PI_SINK_SYSTEM_CALL : PI_SINK_RANGE});
    else if (event->start_ns >= capture_start)
        pi_sink_add_step(event->start_ns, event->end_ns, (uint32_t)event->number);
}

/* The toolkit looks for it in the library that PI_RECORD_LIBRARY names. */
__attribute__((visibility("default"))) const struct pi_listener pi_record_listener = {
    .size = sizeof pi_record_listener, .begin = begin_region, .end = end_region};
