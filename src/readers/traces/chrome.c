/*
 * Any Chrome trace, in one pass. Threads read it as PyTorch's, and put off what needs the file's
 * order or another dialect. The events of other tools are kept only until one of PyTorch's comes.
 */
#include <inttypes.h>
#include <stdio.h>

#include "readers/reader.h"
#include "readers/traces/chrome_pairs.h"
#include "readers/traces/chrome_stream.h"
#include "readers/traces/foreign.h"
#include "readers/traces/kineto.h"
#include "readers/traces/recording.h"

struct trace {
    struct pi_builder *builder;
    bool is_kineto;
    struct pi_batch_reader *reader; /* Its event is the one in hand. */
    PI_VECTOR(char) text;           /* Of that event, padded for the scanners. */
    char duration[32];              /* Of that event if it is a pair, and otherwise "". */
    struct pi_pairs pairs;
    struct pi_foreign foreign;
    struct pi_json_scanner foreign_scanner;
};

static bool take_in_hand(struct trace *trace, const char *text, size_t length)
{
    if (!PI_RESERVE(&trace->text, length + 1 + PI_JSON_PADDING))
        return false;
    memcpy(trace->text.items, text, length);
    trace->text.items[length] = ',';
    memset(trace->text.items + length + 1, 0, PI_JSON_PADDING);
    trace->reader->event_text = trace->text.items;
    trace->reader->event_end = trace->text.items + length;
    trace->text.count = length;
    trace->duration[0] = '\0';
    return true;
}

/* A pair is read as the X event that it stands for. */
static bool scan(struct trace *trace, struct pi_json_scanner *scanner, struct pi_json_record *event)
{
    static const char phase[sizeof(uint64_t)] = "X";
    const char *at = trace->reader->event_text;
    if (pi_json_scan_object(scanner, &at, trace->reader->event_end + 1, event) != PI_SCAN_OK)
        return false;
    if (trace->duration[0]) {
        event->values[PI_CHROME_PHASE] = (struct pi_json_value){phase, 1, PI_JSON_STRING};
        event->values[PI_CHROME_DURATION] = (struct pi_json_value){
            trace->duration, (uint32_t)strlen(trace->duration), PI_JSON_NUMBER};
        event->present |= 1U << PI_CHROME_DURATION;
    }
    return true;
}

static void look_for_kineto(struct trace *trace, const struct pi_batch *batch)
{
    size_t count = batch->spans.count + batch->activities.count + batch->markers.count +
                   batch->allocations.count;
    if (trace->is_kineto || count == 0)
        return;
    trace->is_kineto = true;
    struct pi_builder *builder = trace->builder;
    struct pi_damage *damage = &builder->profile->damage;
    pi_builder_keep_between(builder, INT64_MAX, INT64_MIN);
    builder->horizon = INT64_MAX;
    damage->shed_events = damage->lost_events = damage->unsupported_events = 0;
}

/* These three take the event in hand. False means that memory ran out. */

static void take_whole(struct trace *trace, enum pi_deferral reason, struct pi_batch *batch)
{
    struct pi_json_record event;
    if (reason != PI_DEFER_FOREIGN) {
        if (scan(trace, &trace->reader->scanner, &event))
            pi_kineto_add_counters(trace->reader, &event, trace->builder);
        else
            batch->tally.lost_events++;
    } else if (!trace->is_kineto) {
        /* Not in the tally, since it is no loss if the trace turns out to be PyTorch's. */
        if (scan(trace, &trace->foreign_scanner, &event))
            pi_foreign_add(&trace->foreign, &event, trace->text.count);
        else
            trace->builder->profile->damage.lost_events++;
    }
}

static bool take_pair(struct trace *trace, int64_t duration, struct pi_batch *batch)
{
    snprintf(trace->duration, sizeof trace->duration, "%" PRId64 ".%03d", duration / 1000,
             (int)(duration % 1000));
    struct pi_json_record event;
    size_t mark = batch->deferred.count;
    if (!scan(trace, &trace->reader->scanner, &event))
        return true;
    if (!trace->reader->dialect->add_event(trace->reader, &event, batch))
        return false;
    look_for_kineto(trace, batch);
    if (batch->deferred.count == mark)
        return true;
    /* Put off once more, but its turn is now. */
    struct pi_deferred again;
    memcpy(&again, batch->deferred.items + mark, sizeof again);
    batch->deferred.count = mark;
    take_whole(trace, again.reason, batch);
    return true;
}

static bool take_half(struct trace *trace, struct pi_batch *batch)
{
    struct pi_json_record event;
    if (!scan(trace, &trace->reader->scanner, &event)) {
        batch->tally.lost_events++;
        return true;
    }
    if (pi_json_equals(pi_json_get(&event, PI_CHROME_PHASE), "B"))
        return pi_pairs_begin(&trace->pairs, &event, trace->text.items, trace->text.count);
    int64_t duration = 0;
    struct pi_open_event *open = pi_pairs_end(&trace->pairs, &event, &duration);
    bool succeeded = !open || (take_in_hand(trace, open->text, open->length) &&
                               take_pair(trace, duration, batch));
    free(open);
    return succeeded;
}

static struct pi_error *take_deferred(void *context, struct pi_batch *batch)
{
    struct trace *trace = context;
    look_for_kineto(trace, batch);
    for (size_t at = 0; at < batch->deferred.count && !trace->builder->failure;) {
        struct pi_deferred deferred;
        memcpy(&deferred, batch->deferred.items + at, sizeof deferred);
        at += sizeof deferred;
        if (!take_in_hand(trace, batch->deferred.items + at, deferred.length))
            return pi_error_no_memory();
        at += deferred.length;
        if (deferred.reason != PI_DEFER_HALF)
            take_whole(trace, deferred.reason, batch);
        else if (!take_half(trace, batch))
            return pi_error_no_memory();
    }
    struct pi_error *error = trace->builder->failure;
    trace->builder->failure = NULL;
    return error;
}

static struct pi_error *conclude(struct trace *trace, const struct pi_tally *tally)
{
    struct pi_profile *profile = trace->builder->profile;
    struct pi_damage *damage = &profile->damage;
    damage->lost_events += trace->pairs.unmatched;
    bool is_empty = profile->spans.count + profile->activities.count == 0;
    if (!trace->is_kineto && (!is_empty || trace->foreign.xla_events > 0)) {
        damage->foreign_events = 0;
        pi_foreign_finish(&trace->foreign);
        return NULL;
    }
    if (is_empty && profile->counters.count > 0)
        return NULL;
    if (is_empty && (damage->lost_events > 0 || damage->is_truncated))
        return pi_error_create(PI_ERROR_FORMAT, "let the job finish exporting, or copy it again",
                               damage->is_truncated ? "it is cut off before its first whole event"
                                                    : "every event in it is damaged");
    if (is_empty && tally->foreign_events > 0)
        return pi_error_create(PI_ERROR_FORMAT, PI_HINT_EXPORT_TRACE,
                               "it is JSON, but none of its objects is an event with a duration");
    pi_kineto_finish(profile, tally);
    return trace->builder->failure ? NULL : pi_join_samples(trace->builder);
}

static struct pi_error *read_chrome(struct pi_source *source, struct pi_builder *builder)
{
    struct trace *trace = calloc(1, sizeof *trace);
    if (!trace)
        return pi_error_no_memory();
    struct pi_dialect dialect = pi_kineto_dialect(builder->wants_allocations);
    dialect.take_deferred = take_deferred;
    dialect.context = trace;
    trace->builder = builder;
    trace->reader = pi_batch_reader_create(&dialect, &builder->profile->strings);
    trace->pairs.most_bytes = pi_min_size(builder->max_memory / 16, 256 * PI_MIB);
    pi_foreign_init(&trace->foreign, builder);
    pi_json_scanner_init(&trace->foreign_scanner, &trace->foreign.schema);
    struct pi_tally tally = {0};
    struct pi_error *error =
        trace->reader ? pi_chrome_read(source, &dialect, builder, &tally) : pi_error_no_memory();
    pi_pairs_clear(&trace->pairs);
    if (!error)
        error = conclude(trace, &tally);
    pi_foreign_deinit(&trace->foreign);
    pi_batch_reader_destroy(trace->reader);
    free(trace->text.items);
    free(trace);
    return error;
}

/* It renames the format where the trace proves to be another tool's. */
const struct pi_reader pi_reader_chrome = {
    .name = "kineto", .probe = pi_chrome_probe, .read = read_chrome};
