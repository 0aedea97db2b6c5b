/* What timemory's numbers mean. */
#include <stdio.h>

#include "base/text.h"
#include "readers/results/timemory.h"

/* The statistics count only if they hold this much of the total, since they may miss calls. */
#define TOLERANCE 1e-4

/* The flat layout has no self amounts. A row's drafts are adjacent, and the rows in order. */
static void derive_self(struct pi_result_parser *parser, struct pi_timemory_component *read)
{
    struct draft *drafts = read->drafts.items;
    for (size_t i = 0; i < read->drafts.count; i++) {
        drafts[i].fields[SELF] = drafts[i].fields[TOTAL];
        uint32_t parent = parser->result->rows.items[drafts[i].row].parent;
        size_t low = 0;
        for (size_t high = i; low < high;) {
            size_t middle = (low + high) / 2;
            if (drafts[middle].row < parent)
                low = middle + 1;
            else
                high = middle;
        }
        low += drafts[i].lane;
        if (low < i && drafts[low].row == parent)
            drafts[low].fields[SELF] -= drafts[i].fields[TOTAL];
    }
}

/* `laps` is of one thread where several were merged, and the statistics' count is of all. */
static struct pi_figures figures_of(const struct draft *draft,
                                    const struct pi_tree_component *component)
{
    const double *fields = draft->fields;
    double slack = TOLERANCE * fabs(fields[TOTAL]);
    struct pi_figures figures = PI_NO_FIGURES;
    figures.total = fields[TOTAL];
    figures.self = fields[SELF];
    /* Other threads' regions hang under the one that started them, and can outweigh it. */
    if (figures.self < 0 && strcmp(component->unit, PI_UNIT_NS) == 0)
        figures.self = figures.self >= -slack ? 0 : NAN;
    if (draft->count >= 1 &&
        (component->is_level ? !isnan(fields[SUM]) : fabs(fields[SUM] - fields[TOTAL]) <= slack)) {
        figures.count = draft->count;
        figures.mean = fields[SUM] / draft->count;
        figures.min = fields[MIN];
        figures.max = fields[MAX];
        figures.squares = pi_squares_of(fields[DEVIATION], draft->count);
    } else {
        figures.count = fmax(draft->laps, draft->count);
        figures.mean = fields[TOTAL] / (component->is_level ? 1 : figures.count);
    }
    return figures;
}

/* Returns the factor of its unit. */
static double add_lane(struct pi_result_parser *parser, struct pi_timemory_component *read,
                       const char *name, size_t lane, size_t lanes)
{
    struct pi_tree_component component = {.description = read->descriptions[lane],
                                          .unit = read->units[lane]};
    double factor = pi_convert_unit(&component.unit);
    /* Its megabyte was once 2^20 bytes. */
    if (strcmp(component.unit, PI_UNIT_BYTES) == 0 && fabs(read->unit_value / factor - 1) < 0.1)
        factor = read->unit_value;
    component.is_level = pi_matches(component.unit, "%|/|^W$|^watts$|^degC$") ||
                         pi_matches(name, "current_peak_rss|_util$|timestamp|^sampling_gpu_");
    char text[256];
    int length = snprintf(text, sizeof text, "%.120s", name);
    for (char *at = text; *at; at++)
        *at = pi_to_lower(*at);
    const char *label = read->labels[lane];
    if (lanes > 1 && label && read->labels[0] != read->labels[1])
        snprintf(text + length, sizeof text - (size_t)length, "/%.120s", label);
    else if (lanes > 1)
        snprintf(text + length, sizeof text - (size_t)length, "/%zu", lane);
    component.name = pi_parser_intern(parser, text);
    pi_parser_add_component(parser, component);
    return factor;
}

void pi_finish_timemory_component(struct pi_result_parser *parser,
                                  struct pi_timemory_component *read, const char *name,
                                  size_t first)
{
    struct pi_result *result = parser->result;
    result->values.count = first;
    size_t lanes = 0;
    for (size_t i = 0; i < read->drafts.count; i++)
        lanes = (size_t)pi_max((int64_t)lanes, read->drafts.items[i].lane + 1);
    /* The units may lie beyond a cut. */
    if (parser->stream.has_stopped && !read->units[0])
        return;
    if (read->is_flat)
        derive_self(parser, read);
    uint32_t base = (uint32_t)result->components.count;
    double factors[MOST_LANES] = {0};
    for (size_t lane = 0; lane < lanes; lane++)
        factors[lane] = add_lane(parser, read, name, lane, lanes);
    for (size_t i = 0; i < read->drafts.count && !parser->stream.error; i++) {
        const struct draft *draft = &read->drafts.items[i];
        const struct pi_tree_component *component = &result->components.items[base + draft->lane];
        struct pi_figures figures = figures_of(draft, component);
        pi_scale_figures(&figures, factors[draft->lane], component->is_level);
        if (isnan(draft->fields[TOTAL]))
            result->skipped++;
        else
            result->values.items[result->values.count++] =
                (struct pi_result_value){draft->row, base + draft->lane, figures};
    }
}
