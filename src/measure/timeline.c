#include "measure/timeline.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/output.h"
#include "measure/results.h"
#include "measure/selection.h"
#include "measure/settings.h"

#define TRACE_VERSION 1

struct pi_timeline_entry {
    struct pi_timeline_entry *next;
    const struct pi_node *node;
    int64_t start_ns, end_ns;
    uint64_t number;
    uint64_t components;
    int thread_id;
    double values[]; /* Or a counter's amount. */
};

static uint64_t entry_count;

static void append(struct pi_thread *thread, const struct pi_timeline_entry *head,
                   const double *values, size_t value_count)
{
    struct pi_timeline_entry *entry = NULL;
    if (PI_LOAD(entry_count) < pi_options.max_calls &&
        PI_ADD(entry_count, 1) < pi_options.max_calls)
        entry = pi_pool_allocate(&thread->timeline_pool,
                                 sizeof *entry + value_count * sizeof *entry->values);
    if (!entry) {
        PI_ADD(pi_toolkit.losses.dropped_calls, 1);
        return;
    }
    *entry = *head;
    for (size_t i = 0; i < value_count; i++)
        entry->values[i] = values[i];
    if (thread->last_entry)
        PI_STORE(thread->last_entry->next, entry);
    else
        PI_STORE(thread->first_entry, entry);
    thread->last_entry = entry;
}

void pi_timeline_add_call(struct pi_thread *thread, const struct pi_node *node,
                          const struct pi_call *call, int64_t end_ns, const double *values)
{
    if (!pi_options.keeps_timeline)
        return;
    struct pi_timeline_entry entry = {
        .node = node,
        .start_ns = call->start_ns,
        .end_ns = end_ns,
        .number = call->number,
        .components = call->components,
        .thread_id = call->thread_id,
    };
    append(thread, &entry, values, (size_t)__builtin_popcountll(call->components));
}

void pi_timeline_add_amount(struct pi_thread *thread, const struct pi_node *counter, double amount)
{
    if (!pi_options.keeps_timeline)
        return;
    struct pi_timeline_entry entry = {
        .node = counter, .start_ns = pi_steady_time(), .thread_id = thread->id};
    append(thread, &entry, &amount, 1);
}

void pi_timeline_after_fork(void)
{
    entry_count = 0;
}

static void write_microseconds(FILE *stream, const char *key, int64_t ns)
{
    fprintf(stream, ",\"%s\":%" PRId64 ".%03d", key, ns / PI_US, (int)(ns % PI_US));
}

/* Leaves the event open. */
static void write_head(FILE *stream, const char *phase, const struct pi_timeline_entry *entry,
                       int pid, int64_t ns)
{
    fprintf(stream, ",\n{\"ph\":\"%s\",\"cat\":\"user_annotation\",\"name\":", phase);
    if (entry->node->kind == PI_NODE_STEP)
        fprintf(stream, "\"ProfilerStep#%" PRIu64 "\"", entry->number);
    else
        pi_write_json_string(stream, entry->node->name);
    fprintf(stream, ",\"pid\":%d,\"tid\":%d", pid, entry->thread_id);
    write_microseconds(stream, "ts", ns);
}

static void write_values(FILE *stream, const struct pi_timeline_entry *entry)
{
    const double *value = entry->values;
    fputs(",\"args\":{", stream);
    for (uint64_t rest = entry->components; rest; rest &= rest - 1) {
        pi_write_json_string(stream, pi_chosen_component((uint64_t)__builtin_ctzll(rest))->name);
        fputc(':', stream);
        pi_write_json_number(stream, *value++);
        fputs(rest & (rest - 1) ? "," : "", stream);
    }
    fputs("}}", stream);
}

static void write_entry(FILE *stream, const struct pi_timeline_entry *entry, int pid)
{
    if (entry->node->kind == PI_NODE_COUNTER) {
        write_head(stream, "C", entry, pid, entry->start_ns);
        fputs(",\"args\":{\"amount\":", stream);
        pi_write_json_number(stream, entry->values[0]);
        fputs("}}", stream);
        return;
    }
    if (entry->node->kind == PI_NODE_OVERLAPPING) {
        write_head(stream, "b", entry, pid, entry->start_ns);
        fprintf(stream, ",\"id\":\"0x%" PRIx64 "\"}", entry->number);
        write_head(stream, "e", entry, pid, entry->end_ns);
        fprintf(stream, ",\"id\":\"0x%" PRIx64 "\"", entry->number);
    } else {
        write_head(stream, "X", entry, pid, entry->start_ns);
        write_microseconds(stream, "dur", entry->end_ns - entry->start_ns);
    }
    write_values(stream, entry);
}

/* After the finished calls, so that one which ends meanwhile is missed and not written twice. */
static void write_open_regions(FILE *stream, struct pi_thread *thread, int pid, int64_t now_ns)
{
    for (struct pi_node *node = thread->root; node; node = PI_LOAD(node->next_made)) {
        struct pi_call *call = PI_LOAD(node->call);
        if (!call || !PI_LOAD(node->tally.open_since))
            continue;
        struct pi_timeline_entry entry = {
            .node = node,
            .start_ns = PI_LOAD(call->start_ns),
            .end_ns = now_ns,
            .thread_id = PI_LOAD(thread->id),
        };
        if (entry.start_ns < now_ns)
            write_entry(stream, &entry, pid);
    }
}

void pi_timeline_write(FILE *stream, const struct pi_results *results)
{
    const struct pi_identity *who = &results->identity;
    int64_t now_ns = pi_steady_time();
    fprintf(stream,
            "{\"schemaVersion\":1,\"toolkitTrace\":{\"version\":%d,\"complete\":%s,"
            "\"dropped_calls\":%" PRIu64 "},\n",
            TRACE_VERSION, results->is_complete ? "true" : "false", results->losses.dropped_calls);
    if (who->rank >= 0) {
        fprintf(stream, "\"distributedInfo\":{\"rank\":%d", who->rank);
        if (who->rank_count > 0)
            fprintf(stream, ",\"world_size\":%d", who->rank_count);
        fputs("},", stream);
    }
    fputs("\"host_name\":", stream);
    pi_write_json_string(stream, who->host);
    fprintf(stream,
            ",\"baseTimeNanoseconds\":%" PRId64 ",\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"tid\":0,\"args\":{\"name\":",
            pi_wall_time() - pi_steady_time(), who->pid);
    pi_write_json_string(stream, who->program);
    fputs("}}", stream);
    for (struct pi_thread *thread = pi_first_thread(); thread; thread = PI_LOAD(thread->next)) {
        for (struct pi_timeline_entry *entry = PI_LOAD(thread->first_entry); entry;
             entry = PI_LOAD(entry->next))
            write_entry(stream, entry, who->pid);
        write_open_regions(stream, thread, who->pid, now_ns);
    }
    fputs("\n]}\n", stream);
}
