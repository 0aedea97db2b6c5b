/* The sink's entries as events in PyTorch's dialect. */
#include <stdio.h>
#include <unistd.h>

#include "base/demangle.h"
#include "base/text.h"
#include "record/sink_parts.h"

#define MOST_CALLERS 4096

void pi_sink_writer_init(struct pi_sink_writer *writer, const char *folder,
                         struct pi_launched_rank place)
{
    struct pi_path stem = pi_format_path("%s/%s-%d", folder, pi_own_host().text, getpid());
    struct pi_path path = pi_format_path("%s" PI_TRACE_SUFFIX, stem.text);
    /* The process keeps its id through exec(). The earlier program's trace makes room. */
    for (int part = 1; pi_path_exists(path.text) && part < 1000; part++) {
        struct pi_path earlier = pi_format_path("%s.%d" PI_TRACE_SUFFIX, stem.text, part);
        if (!pi_path_exists(earlier.text))
            rename(path.text, earlier.text);
    }
    *writer = (struct pi_sink_writer){.place = place,
                                      .callers = {.key_size = sizeof(const void *)},
                                      .mangled = {.key_size = sizeof(const char *)}};
    pi_trace_file_init(&writer->file, path.text);
}

void pi_sink_writer_deinit(struct pi_sink_writer *writer)
{
    for (size_t i = 0; i < writer->demangled.count; i++)
        free(writer->demangled.items[i]);
    free(writer->demangled.items);
    pi_keys_deinit(&writer->mangled);
    pi_keys_deinit(&writer->callers);
    pi_trace_file_deinit(&writer->file);
}

static const char *readable_name(struct pi_sink_writer *writer, const char *name)
{
    if (!pi_starts_with(name, "_Z") || !PI_RESERVE(&writer->demangled, writer->demangled.count + 1))
        return name;
    uint32_t number = pi_keys_add(&writer->mangled, &name);
    if (number == writer->demangled.count)
        writer->demangled.items[writer->demangled.count++] = pi_demangle(name);
    return number != PI_NONE && writer->demangled.items[number] ? writer->demangled.items[number]
                                                                : name;
}

static void put_known(struct pi_draft *draft, const char *before, int64_t value)
{
    if (value > 0)
        pi_put_integer(draft, before, value);
}

static void put_sizes(struct pi_draft *draft, const char *before, const uint32_t sizes[3])
{
    if (sizes[0] == 0)
        return;
    for (int i = 0; i < 3; i++)
        pi_put_integer(draft, i == 0 ? before : ",", pi_max(sizes[i], 1));
    pi_put(draft, "]");
}

static void put_message(struct pi_draft *draft, const struct pi_sink_message *message)
{
    pi_put_string(draft, ",\"Collective name\":", message->operation ? message->operation : "");
    put_known(draft, ",\"In msg nelems\":", message->elements_in);
    put_known(draft, ",\"Out msg nelems\":", message->elements_out);
    put_known(draft, ",\"Group size\":", message->group_size);
    if (message->element_type)
        pi_put_string(draft, ",\"dtype\":", message->element_type);
    if (message->group)
        pi_put_string(draft, ",\"Process Group Name\":", message->group);
    bool receives = message->operation && strstr(message->operation, "recv");
    if (message->peer >= 0)
        pi_put_integer(draft, receives ? ",\"Src Rank\":" : ",\"Dst Rank\":", message->peer);
}

/* These two leave the arguments open. */

static void put_span(struct pi_sink_writer *writer, const struct pi_sink_span *span, int process)
{
    static const char *const categories[] = {
        [PI_SINK_RUNTIME_CALL] = "cuda_runtime",  [PI_SINK_DRIVER_CALL] = "cuda_driver",
        [PI_SINK_OPENCL_CALL] = "opencl_runtime", [PI_SINK_SYSTEM_CALL] = "system_call",
        [PI_SINK_RANGE] = "user_annotation",      [PI_SINK_OPERATOR] = "cpu_op",
        [PI_SINK_OVERHEAD] = "overhead"};
    struct pi_draft *draft = pi_begin_event(&writer->file, "X", categories[span->kind], span->name,
                                            process, span->thread, span->start);
    pi_put_thousandths(draft, ",\"dur\":", span->end - span->start);
    pi_put(draft, ",\"args\":{");
    if (span->correlation || span->message || span->caller)
        pi_put_integer(draft,
                       "\"correlation\":", span->correlation ? (int64_t)span->correlation : -1);
    put_known(draft, ",\"site\":", (intptr_t)span->caller);
    size_t known = writer->callers.count;
    if (span->caller && known < MOST_CALLERS &&
        pi_keys_add(&writer->callers, &span->caller) == known)
        pi_tell_site(span->caller);
}

static void put_activity(struct pi_sink_writer *writer, const struct pi_sink_activity *activity)
{
    static const char *const categories[] = {[PI_SINK_KERNEL] = "kernel",
                                             [PI_SINK_COPY] = "gpu_memcpy",
                                             [PI_SINK_MEMSET] = "gpu_memset"};
    if (activity->kind == PI_SINK_KERNEL && !writer->first_kernel)
        writer->first_kernel = pi_min(activity->start, pi_sink_now());
    struct pi_draft *draft = pi_begin_event(&writer->file, "X", categories[activity->kind],
                                            readable_name(writer, activity->name), activity->device,
                                            activity->stream, activity->start);
    pi_put_thousandths(draft, ",\"dur\":", activity->end - activity->start);
    pi_put_integer(draft, ",\"args\":{\"device\":", activity->device);
    pi_put_integer(draft, ",\"stream\":", activity->stream);
    put_known(draft, ",\"correlation\":", activity->correlation);
    put_known(draft, ",\"bytes\":", activity->bytes);
    put_sizes(draft, ",\"grid\":[", activity->grid);
    put_sizes(draft, ",\"block\":[", activity->block);
    put_known(draft, ",\"shared memory\":", activity->shared_memory);
    put_known(draft, ",\"registers per thread\":", activity->registers);
    put_known(draft, ",\"graph id\":", activity->graph);
}

static void put_step(struct pi_sink_writer *writer, struct pi_sink_span step, int process)
{
    char name[32];
    snprintf(name, sizeof name, "ProfilerStep#%u", step.correlation);
    step.name = name;
    step.kind = PI_SINK_RANGE;
    step.correlation = 0;
    put_span(writer, &step, process);
    writer->step_count++;
}

static void draft_devices(struct pi_draft *draft, const struct pi_harvest *harvest)
{
    pi_put(draft, ",\n\"deviceProperties\":[");
    for (size_t i = 0; i < harvest->device_count; i++) {
        const struct pi_sink_device *device = &harvest->devices[i];
        pi_put_integer(draft, i > 0 ? ",{\"id\":" : "{\"id\":", device->id);
        pi_put_string(draft, ",\"name\":", device->name ? device->name : "");
        put_known(draft, ",\"totalGlobalMem\":", device->memory);
        put_known(draft, ",\"numSms\":", device->processors);
        put_known(draft, ",\"computeMajor\":", device->major);
        if (device->major > 0)
            pi_put_integer(draft, ",\"computeMinor\":", device->minor);
        pi_put(draft, "}");
    }
    pi_put(draft, "]");
}

bool pi_sink_writer_drain(struct pi_sink_writer *writer, bool is_last)
{
    struct pi_harvest harvest;
    pi_take_harvest(&harvest);
    if (harvest.count == 0 && !(is_last && writer->file.has_events))
        return !writer->file.failure;
    int process = getpid();
    for (size_t i = 0; i < harvest.count; i++) {
        const struct pi_entry *entry = &harvest.entries[i];
        if (entry->kind == PI_ENTRY_SPAN)
            put_span(writer, &entry->span, process);
        else if (entry->kind == PI_ENTRY_STEP)
            put_step(writer, entry->span, process);
        else
            put_activity(writer, &entry->activity);
        if (i + 1 < harvest.count && entry[1].kind == PI_ENTRY_MESSAGE)
            put_message(&writer->file.events, &harvest.entries[++i].message);
        pi_put(&writer->file.events, "}}");
    }
    struct pi_draft devices = {0};
    draft_devices(&devices, &harvest);
    bool is_suggested = writer->place.rank < 0 && harvest.suggested_place.count > 1;
    struct pi_trace_heading heading = {
        .content = "trace",
        .process = process,
        .place = is_suggested ? harvest.suggested_place : writer->place,
        .lost_events = harvest.lost_events,
        .members = devices.lacks_memory ? NULL : devices.bytes.items};
    bool succeeded = pi_trace_file_flush(&writer->file, &heading, is_last);
    free(devices.bytes.items);
    return succeeded;
}
