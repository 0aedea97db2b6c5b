#include "record/cuda/nccl.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define MOST_COMMUNICATORS 1024

/* Payloads hold the communicator's id, the bytes, and then any root or peer. Older versions lack
 * the id, and so are 8 bytes shorter. */
static const struct operation {
    const char *function;
    const char *name;
    size_t payload_size;
    bool counts_one_share; /* Its bytes are those of one rank, not of the whole array. */
    bool has_peer;
} operations[] = {
    {"ncclAllReduce", "allreduce", 24, false, false},
    {"ncclAllGather", "allgather", 16, true, false},
    {"ncclReduceScatter", "reduce_scatter", 24, true, false},
    {"ncclBroadcast", "broadcast", 24, false, false},
    {"ncclReduce", "reduce", 24, false, false},
    {"ncclAlltoAll", "all_to_all", 16, true, false},
    {"ncclGather", "gather", 24, true, false},
    {"ncclScatter", "scatter", 24, true, false},
    {"ncclSend", "send", 24, false, true},
    {"ncclRecv", "recv", 24, false, true},
};

/* Only added to. An entry counts once its id is there. */
static struct {
    _Atomic uint64_t id;
    int32_t size;
} communicators[MOST_COMMUNICATORS];
static atomic_size_t communicator_count;

static _Thread_local struct {
    int depth;
    size_t calls;
    bool is_mixed;
    struct pi_sink_message sum;
} group;

static int32_t int_at(const struct pi_nvtx_payload *payload, size_t offset)
{
    int32_t value;
    memcpy(&value, (const char *)payload->bytes + offset, sizeof value);
    return value;
}

static uint64_t long_at(const struct pi_nvtx_payload *payload, size_t offset)
{
    uint64_t value;
    memcpy(&value, (const char *)payload->bytes + offset, sizeof value);
    return value;
}

/* Each begins with the new id and its size. ncclCommSplit and ncclCommShrink are of no use: theirs
 * hold the size of the parent. */
void pi_note_nccl_call(const char *function, const struct pi_nvtx_payload *payload)
{
    bool has_rank = pi_starts_with(function, "ncclCommInitRank") && payload->size == 24;
    bool is_all = strcmp(function, "ncclCommInitAll") == 0 && payload->size == 16;
    if (!has_rank && !is_all)
        return;
    int32_t size = int_at(payload, 8);
    if (has_rank)
        pi_sink_suggest_rank(int_at(payload, 12), size);
    size_t at = communicator_count++;
    if (at < MOST_COMMUNICATORS && size > 0) {
        communicators[at].size = size;
        communicators[at].id = long_at(payload, 0);
    }
}

/* 0 when unknown. */
static int32_t size_of(uint64_t id)
{
    for (size_t i = pi_min_size(communicator_count, MOST_COMMUNICATORS); id && i > 0; i--)
        if (communicators[i - 1].id == id)
            return communicators[i - 1].size;
    return 0;
}

static struct pi_sink_message read_message(const struct operation *operation,
                                           const struct pi_nvtx_payload *payload)
{
    struct pi_sink_message message = {.operation = operation->name, .peer = -1};
    bool has_id = payload && payload->size == operation->payload_size;
    if (!has_id && (!payload || payload->size != operation->payload_size - 8))
        return message;
    size_t at = has_id ? 8 : 0;
    uint64_t id = has_id ? long_at(payload, 0) : 0;
    if (id) {
        char name[20];
        snprintf(name, sizeof name, "%016" PRIx64, id);
        message.group = pi_sink_keep(name);
    }
    message.group_size = size_of(id);
    message.peer = operation->has_peer ? int_at(payload, at + 8) : -1;
    message.element_type = "Byte";
    uint64_t shares = operation->counts_one_share ? (uint64_t)message.group_size : 1;
    message.elements_in = message.elements_out = (int64_t)(long_at(payload, at) * shares);
    return message;
}

static void add_to_group(const struct pi_sink_message *message)
{
    if (group.calls++ == 0) {
        group.sum = *message;
        group.is_mixed = message->peer >= 0;
        return;
    }
    group.is_mixed |=
        message->operation != group.sum.operation || message->group != group.sum.group;
    group.sum.elements_out = group.sum.elements_in += message->elements_in;
}

bool pi_describe_nccl_call(const char *function, const struct pi_nvtx_payload *payload,
                           struct pi_sink_message *message)
{
    if (strcmp(function, "ncclGroupStart") == 0 && group.depth++ == 0)
        group.calls = 0;
    if (strcmp(function, "ncclGroupEnd") == 0 && group.depth > 0 && --group.depth == 0) {
        *message = group.sum;
        return group.calls > 0 && !group.is_mixed;
    }
    for (size_t i = 0; i < PI_COUNT(operations); i++) {
        if (strcmp(function, operations[i].function) != 0)
            continue;
        *message = read_message(&operations[i], payload);
        if (group.depth > 0)
            add_to_group(message);
        return true;
    }
    return false;
}
