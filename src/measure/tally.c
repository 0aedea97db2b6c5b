#include "measure/tally.h"

#include <math.h>
#include <sched.h>

/* The writer may be stopped in mid-update, as by a signal. A copy is then off by one value. */
#define MOST_TRIES 200

struct pi_tally pi_tally_copy(const struct pi_tally *tally)
{
    struct pi_tally *live = (struct pi_tally *)tally;
    struct pi_tally copy = {0};
    for (int try = 0; try < MOST_TRIES; try++) {
        copy.version = PI_LOAD(live->version);
        copy.open_since = PI_LOAD(live->open_since);
        copy.moments.count = PI_LOAD(live->moments.count);
        copy.moments.sum = PI_LOAD(live->moments.sum);
        copy.moments.squares = PI_LOAD(live->moments.squares);
        copy.moments.min = PI_LOAD(live->moments.min);
        copy.moments.max = PI_LOAD(live->moments.max);
        copy.moments.weight = PI_LOAD(live->moments.weight);
        copy.moments.weighted_sum = PI_LOAD(live->moments.weighted_sum);
        if (copy.version % 2 == 0 && copy.version == PI_LOAD(live->version))
            break;
        if (try >= MOST_TRIES / 2)
            sched_yield();
    }
    return copy;
}

struct pi_moments pi_moments_of(double value)
{
    return (struct pi_moments){
        .count = 1, .sum = value, .squares = value * value, .min = value, .max = value};
}

void pi_moments_merge(struct pi_moments *total, const struct pi_moments *part)
{
    if (part->count == 0)
        return;
    total->min = total->count ? pi_at_most(total->min, part->min) : part->min;
    total->max = total->count ? pi_at_least(total->max, part->max) : part->max;
    total->count += part->count;
    total->sum += part->sum;
    total->squares += part->squares;
    total->weight += part->weight;
    total->weighted_sum += part->weighted_sum;
}

void pi_moments_scale(struct pi_moments *moments, double factor)
{
    moments->sum *= factor;
    moments->squares *= factor * factor;
    moments->min *= factor;
    moments->max *= factor;
    moments->weighted_sum *= factor;
}

/* Equal values have none, whatever rounding has left in the squares. */
static double deviation(const struct pi_moments *moments)
{
    double count = (double)moments->count;
    if (moments->count < 2)
        return NAN;
    double spread = moments->squares - moments->sum * moments->sum / count;
    if (moments->min == moments->max || spread <= 0)
        return 0;
    return pi_at_most(__builtin_sqrt(spread / (count - 1)), moments->max - moments->min);
}

struct pi_statistics pi_summarize(const struct pi_moments *moments, enum pi_component_kind kind)
{
    struct pi_statistics out = {moments->count, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (moments->count == 0)
        return out;
    out.sum = moments->sum;
    out.mean = moments->sum / (double)moments->count;
    out.min = moments->min;
    out.max = moments->max;
    out.deviation = deviation(moments);
    out.value = kind == PI_COMPONENT_AMOUNT ? out.sum
                : kind == PI_COMPONENT_PEAK ? out.max
                                            : out.mean;
    if (kind == PI_COMPONENT_RATIO && moments->weight > 0)
        out.value = moments->weighted_sum / moments->weight;
    return out;
}
