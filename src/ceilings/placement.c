#include "ceilings/placement.h"

#include <stdio.h>

#include "base/text.h"

#define USUAL_LINE_BYTES 64
/* From this share of a ceiling on, it counts as the limit. */
#define NEAR 0.5
/* Ceilings vary by some percent from one measuring to the next. */
#define ABOVE 1.1

/*
 * What falls to one call. Threads add up until they have what all have together, and those of
 * other calls take their part.
 */
static double part_of(const struct pi_placed_region *region, double one, double all)
{
    double together = region->sharers == 1 ? one : fmin(region->sharers * one, all);
    return together > 0 ? together * region->threads / region->sharers : NAN;
}

/* Whether the machine runs more threads than the ceilings know of. */
static bool count_threads(struct pi_placed_region *region, const struct pi_forest *forest,
                          const struct pi_ceilings *ceilings, size_t chosen)
{
    const struct pi_region_counts *counts = &region->counts;
    double processes = pi_at_least((double)forest->process_count, 1);
    /* A merged file does not tell which ranks share a host. */
    double hosts = forest->is_pooled ? processes : pi_at_least((double)forest->hosts.count, 1);
    double callers = pi_at_least(ceil(counts->threads / hosts), 1);
    /* The process's CPU time belongs to a call only if no other thread makes one. */
    double team = chosen > 0 ? (double)chosen
                  : counts->threads <= processes
                      ? pi_at_least(round(counts->cpu_ns / counts->ns), 1)
                      : 1;
    bool is_counted =
        counts->flop_source != PI_COUNT_DECLARED && counts->byte_source != PI_COUNT_DECLARED;
    region->threads = is_counted ? 1 : team;
    region->sharers = fmin(callers * team, fmax((double)ceilings->threads, region->threads));
    return callers * team > (double)ceilings->threads;
}

static size_t level_of(const struct pi_placed_region *region, const struct pi_ceilings *ceilings,
                       const size_t *chosen)
{
    if (region->counts.byte_source == PI_COUNT_COUNTED)
        return PI_MEMORY_LEVEL;
    if (chosen)
        return *chosen;
    size_t level = 0;
    while (level < PI_MEMORY_LEVEL &&
           !(region->counts.working_set <=
             part_of(region, ceilings->one.levels[level].bytes, ceilings->all.levels[level].bytes)))
        level++;
    return level;
}

static void find_rates(struct pi_placed_region *region, const struct pi_ceilings *ceilings)
{
    const struct pi_region_counts *counts = &region->counts;
    /* The hardware counts for one thread, and the others are taken to do as much. */
    double flop_scale = counts->flop_source == PI_COUNT_COUNTED ? region->threads : 1;
    double byte_scale = counts->byte_source == PI_COUNT_COUNTED ? region->threads : 1;
    for (size_t i = 0; i < PI_FLOAT_TYPE_COUNT; i++) {
        double gflops = flop_scale * counts->flops[i] / counts->ns;
        region->gflops += gflops;
        region->of_compute +=
            gflops / part_of(region, ceilings->one.gflops[i], ceilings->all.gflops[i]);
        if (gflops > 0)
            region->type = region->type ? "mixed" : pi_float_type_names[i];
    }
    region->gb_per_s = byte_scale * counts->bytes / counts->ns;
    region->intensity = region->gb_per_s > 0 ? region->gflops / region->gb_per_s : NAN;
}

static void find_roof(struct pi_placed_region *region, const struct pi_ceilings *ceilings)
{
    const struct pi_level_rates *one = &ceilings->one.levels[region->level];
    const struct pi_level_rates *all = &ceilings->all.levels[region->level];
    region->of_bandwidth = region->gb_per_s / part_of(region, one->gb_per_s, all->gb_per_s);
    region->of_roof = NAN;
    if (isnan(region->of_compute) || isnan(region->of_bandwidth))
        return;
    const char *level = pi_level_names[region->level];
    region->of_roof = fmax(region->of_compute, region->of_bandwidth);
    region->roof = region->of_compute > region->of_bandwidth ? "compute" : level;
    /* A region that only reads is at its limit well under the roof. */
    double of_reading = region->gb_per_s / part_of(region, one->read_gb_per_s, all->read_gb_per_s);
    if (region->of_roof <= ABOVE)
        region->limit = region->of_roof >= NEAR ? region->roof
                        : of_reading >= NEAR    ? level
                                                : "neither";
}

enum doubt {
    NO_FLOPS,
    NO_BYTES,
    NO_CEILING,
    ABOVE_COMPUTE,
    ABOVE_BANDWIDTH,
    COUNTED_BYTES,
    CROWDED,
    DOUBT_COUNT
};

/* Each follows the first region that it is true of. */
static const struct pi_warning wordings[DOUBT_COUNT] = {
    {"missing-counts", "no count of operations, and so no roof. Add to the counter flops_fp64 or "
                       "flops_fp32 there, even 0, or choose the component PAPI_FP_OPS."},
    {"missing-counts", "no count of bytes, and so no roof. Add to the counter bytes there, or "
                       "choose the component PAPI_L3_TCM."},
    {"missing-ceiling", "no roof, since the bandwidth of its level is not known."},
    {"above-roof", "above the peak of arithmetic. Several threads work for a call (give "
                   "--call-threads), the count or its type is wrong, or the ceilings are too low."},
    {"above-roof", "above the bandwidth. The data stays in a nearer cache (add its size to the "
                   "counter working_set, or give --level), several threads work for a call (give "
                   "--call-threads), the count is wrong, or the ceilings are too low."},
    {"estimated-bytes", "bytes are from misses of the last cache. Many CPUs leave prefetches and "
                        "write-backs out of those, so memory may limit it more than is shown."},
    {"more-threads", "more threads than the ceilings were measured with, so the roof may be "
                     "wrong. Measure on all the CPUs that the job has."},
};

struct doubts {
    size_t counts[DOUBT_COUNT];
    const char *names[DOUBT_COUNT];
};

static void note_doubts(struct doubts *doubts, const struct pi_placed_region *region,
                        const char *name, bool is_crowded)
{
    const struct pi_region_counts *counts = &region->counts;
    const bool holds[DOUBT_COUNT] = {[NO_FLOPS] = counts->flop_source == PI_COUNT_MISSING,
                                     [NO_BYTES] = counts->byte_source == PI_COUNT_MISSING,
                                     [NO_CEILING] = counts->byte_source != PI_COUNT_MISSING &&
                                                    isnan(region->of_bandwidth),
                                     [ABOVE_COMPUTE] = region->of_compute > ABOVE,
                                     [ABOVE_BANDWIDTH] = region->of_bandwidth > ABOVE,
                                     [COUNTED_BYTES] = counts->byte_source == PI_COUNT_COUNTED,
                                     [CROWDED] = is_crowded};
    for (size_t i = 0; i < DOUBT_COUNT; i++)
        if (holds[i] && doubts->counts[i]++ == 0)
            doubts->names[i] = name;
}

static void warn_of_regions(struct pi_forest *forest, const struct doubts *doubts)
{
    for (size_t i = 0; i < DOUBT_COUNT; i++) {
        char others[48] = "";
        if (doubts->counts[i] > 1)
            snprintf(others, sizeof others, " and %zu more", doubts->counts[i] - 1);
        if (doubts->counts[i] > 0)
            pi_forest_warn(forest, wordings[i].id, "Region '%.200s'%s: %s", doubts->names[i],
                           others, wordings[i].message);
    }
}

static void warn_of_hosts(struct pi_forest *forest, const struct pi_ceilings *ceilings)
{
    const char *other = NULL;
    for (uint32_t i = 0; i < forest->hosts.count && !other; i++) {
        const char *host = *(const char *const *)pi_keys_at(&forest->hosts, i);
        other = strcmp(host, ceilings->host) != 0 ? host : NULL;
    }
    if (other)
        pi_forest_warn(
            forest, "other-machine",
            "The ceilings are of %s, but there are results of %.255s. Unless the two "
            "are alike, run `roofline --measure --save FILE` there, and give --ceilings.",
            *ceilings->host ? ceilings->host : "an unnamed machine", other);
    if (forest->is_pooled)
        pi_forest_warn(forest, "merged-ranks",
                       "A merged file does not tell which ranks shared a machine, so each is given "
                       "one to itself. Give the ranks' own files.");
}

struct pi_error *pi_place_regions(struct pi_forest *forest, const struct pi_ceilings *ceilings,
                                  struct pi_placement_choices choices,
                                  struct pi_placement *placement)
{
    struct pi_counts counts;
    double line_bytes = ceilings->line_bytes > 0 ? (double)ceilings->line_bytes : USUAL_LINE_BYTES;
    struct pi_error *error = pi_gather_counts(forest, choices.counts, line_bytes, &counts);
    *placement = (struct pi_placement){counts.wall, {0}};
    struct doubts doubts = {{0}, {0}};
    for (size_t i = 0; i < counts.regions.count && !error; i++) {
        struct pi_placed_region region = {.counts = counts.regions.items[i]};
        bool is_crowded = count_threads(&region, forest, ceilings, choices.threads);
        region.level = level_of(&region, ceilings, choices.level);
        find_rates(&region, ceilings);
        find_roof(&region, ceilings);
        note_doubts(&doubts, &region, counts.wall->nodes.items[region.counts.node].name,
                    is_crowded);
        error = pi_error_unless_allocated(PI_PUSH(&placement->regions, region));
    }
    free(counts.regions.items);
    if (placement->regions.count > 0)
        warn_of_hosts(forest, ceilings);
    warn_of_regions(forest, &doubts);
    return error ? error : pi_error_unless_allocated(!forest->is_out_of_memory);
}
