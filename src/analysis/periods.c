/* Finding the period of a job that does not mark its steps. */
#include "analysis/marks.h"
#include "base/sort.h"

#define LONGEST_STRIDE 1024
#define FEWEST_ROUNDS 3
#define MOST_KERNELS_TRIED 64
/* Shorter rounds are an inner loop. */
#define SHORTEST_ROUND (200 * PI_US)

static bool repeats(const int64_t *work, size_t count, size_t stride, double agreement)
{
    size_t allowed = (size_t)((1 - agreement) * (double)(count - stride));
    size_t differing = 0;
    for (size_t i = stride; i < count && differing <= allowed; i++)
        differing += work[i] != work[i - stride];
    return differing <= allowed;
}

size_t pi_anchors_per_step(const int64_t *work, size_t count, double agreement)
{
    for (size_t stride = 1; 2 * stride <= count && stride <= LONGEST_STRIDE; stride++)
        if (repeats(work, count, stride, stride == 1 || agreement > 0.9 ? agreement : 0.9))
            return stride;
    return 1;
}

/* The kernels of one stream, in order. */
struct sequence {
    const struct pi_activity *activities;
    PI_VECTOR(uint32_t) rows;
    uint32_t *uses;     /* By name. */
    bool *is_in_rounds; /* By name; scratch. */
    int64_t *positions; /* Of the kernel being tried. */
    int64_t *lengths;   /* Scratch. */
    size_t name_count;
};

static uint32_t name_at(const struct sequence *sequence, size_t position)
{
    return sequence->activities[sequence->rows.items[position]].name;
}

/* The stream of most kernels, if one has the majority. */
static uint32_t main_stream(const struct pi_activity *activities,
                            const struct pi_profile_device *device)
{
    uint32_t stream = 0;
    size_t lead = 0;
    for (uint32_t i = device->first_activity; i < device->end_activity; i++) {
        if (activities[i].kind != PI_ACTIVITY_KERNEL)
            continue;
        stream = lead == 0 ? activities[i].stream : stream;
        lead = activities[i].stream == stream ? lead + 1 : lead - 1;
    }
    return stream;
}

/* A model's layers repeat too, but between an embedding and a head that occur nowhere else. */
static bool are_layers(struct sequence *sequence, size_t begin, size_t end)
{
    memset(sequence->is_in_rounds, 0, sequence->name_count);
    for (size_t i = begin; i < end; i++)
        sequence->is_in_rounds[name_at(sequence, i)] = true;
    bool has_other[2] = {false, false};
    for (size_t i = 0; i < sequence->rows.count; i++)
        has_other[i >= end] |= !sequence->is_in_rounds[name_at(sequence, i)];
    return has_other[0] && has_other[1];
}

/* Whether the kernel begins rounds of one length that make up most of the sequence. */
static bool begins_rounds(struct sequence *sequence, uint32_t name)
{
    size_t count = 0;
    for (size_t i = 0; i < sequence->rows.count; i++)
        if (name_at(sequence, i) == name)
            sequence->positions[count++] = (int64_t)i;
    if (count < FEWEST_ROUNDS)
        return false;
    for (size_t i = 1; i < count; i++)
        sequence->lengths[i - 1] = sequence->positions[i] - sequence->positions[i - 1];
    int64_t period = pi_select(sequence->lengths, count - 1, (count - 1) / 2);
    size_t regular = 0;
    for (size_t i = 1; i < count; i++)
        regular += sequence->lengths[i - 1] == period;
    size_t begin = (size_t)sequence->positions[0];
    size_t end =
        pi_min_size((size_t)(sequence->positions[count - 1] + period), sequence->rows.count);
    return period >= 2 && 4 * regular >= 3 * (count - 1) &&
           10 * (end - begin) >= 7 * sequence->rows.count &&
           !are_layers(sequence, begin, (size_t)sequence->positions[count - 1]);
}

/* The rarest kernel that recurs, other than those tried, which have their uses zeroed. */
static uint32_t rarest_kernel(const struct sequence *sequence)
{
    uint32_t rarest = PI_NONE;
    for (size_t i = 0; i < sequence->rows.count; i++) {
        uint32_t name = name_at(sequence, i);
        if (sequence->uses[name] >= FEWEST_ROUNDS &&
            (rarest == PI_NONE || sequence->uses[name] < sequence->uses[rarest]))
            rarest = name;
    }
    return rarest;
}

static int64_t round_length(struct sequence *sequence, size_t count)
{
    const uint32_t *rows = sequence->rows.items;
    for (size_t i = 1; i < count; i++)
        sequence->lengths[i - 1] = sequence->activities[rows[sequence->positions[i]]].start -
                                   sequence->activities[rows[sequence->positions[i - 1]]].start;
    return pi_median(sequence->lengths, count - 1);
}

static bool mark_rounds(const struct pi_analysis *analysis, struct sequence *sequence,
                        struct pi_marks *marks)
{
    uint32_t name = rarest_kernel(sequence);
    for (int tried = 0; name != PI_NONE && !begins_rounds(sequence, name); tried++) {
        sequence->uses[name] = 0;
        name = tried < MOST_KERNELS_TRIED ? rarest_kernel(sequence) : PI_NONE;
    }
    int64_t previous = PI_BEFORE_RECORDING;
    for (size_t i = 0; name != PI_NONE && i < sequence->uses[name]; i++) {
        int64_t issue = analysis->issues[sequence->rows.items[sequence->positions[i]]];
        if (issue > previous && !PI_PUSH(&marks->list, (struct pi_mark){.start = issue}))
            return false;
        previous = pi_max(previous, issue);
    }
    if (name == PI_NONE || marks->list.count < FEWEST_ROUNDS ||
        round_length(sequence, sequence->uses[name]) < SHORTEST_ROUND)
        marks->list.count = 0;
    return true;
}

bool pi_find_kernel_rounds(const struct pi_analysis *analysis, struct pi_marks *marks)
{
    const struct pi_profile *profile = analysis->profile;
    const struct pi_profile_device *device = pi_busiest_device(profile);
    if (!device)
        return true;
    size_t most = device->end_activity - device->first_activity;
    struct sequence sequence = {.activities = profile->activities.items,
                                .name_count = profile->strings.entries.count};
    sequence.uses = PI_NEW_ARRAY(uint32_t, sequence.name_count);
    sequence.is_in_rounds = PI_NEW_ARRAY(bool, sequence.name_count);
    sequence.positions = PI_NEW_ARRAY(int64_t, most);
    sequence.lengths = PI_NEW_ARRAY(int64_t, most);
    bool succeeded =
        sequence.uses && sequence.is_in_rounds && sequence.positions && sequence.lengths;
    uint32_t stream = main_stream(sequence.activities, device);
    for (uint32_t i = device->first_activity; succeeded && i < device->end_activity; i++) {
        const struct pi_activity *activity = &sequence.activities[i];
        if (activity->kind == PI_ACTIVITY_KERNEL && activity->stream == stream) {
            sequence.uses[activity->name]++;
            succeeded = PI_PUSH(&sequence.rows, i);
        }
    }
    succeeded = succeeded && mark_rounds(analysis, &sequence, marks);
    free(sequence.rows.items);
    free(sequence.uses);
    free(sequence.is_in_rounds);
    free(sequence.positions);
    free(sequence.lengths);
    return succeeded;
}
