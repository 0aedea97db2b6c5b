/*
 * The pointers in a summary. Other members travel with their struct's bytes and need no line here;
 * tests/e2e/ranks/test_team_cargo.py fails if a pointer lacks one.
 */
#include "rules/rule.h"
#include "team/cargo.h"

static void carry_place(struct pi_wire *wire, struct pi_place *place)
{
    pi_wire_text(wire, &place->operator_name);
    pi_wire_text(wire, &place->range);
    pi_wire_text(wire, &place->module);
    pi_wire_text(wire, &place->file);
    pi_wire_text(wire, &place->function);
    pi_wire_text(wire, &place->framework_file);
    pi_wire_text(wire, &place->framework_function);
    pi_wire_text(wire, &place->next_operator);
    pi_wire_text(wire, &place->kernel);
}

static void carry_site(struct pi_wire *wire, struct pi_site *site)
{
    carry_place(wire, &site->place);
}

static void carry_step(struct pi_wire *wire, struct pi_step *step)
{
    PI_WIRE_EACH(wire, step->excess_place, 1, carry_place);
}

void pi_carry_peaks(struct pi_wire *wire, struct pi_peaks *peaks)
{
    pi_wire_text(wire, &peaks->name);
}

static void carry_health(struct pi_wire *wire, struct pi_health *health)
{
    pi_wire_text(wire, &health->path);
    pi_wire_text(wire, &health->name);
    pi_wire_text(wire, &health->yardstick);
}

static void carry_track(struct pi_wire *wire, struct pi_track *track, size_t step_count)
{
    pi_wire_text(wire, &track->name);
    PI_WIRE_ARRAY(wire, track->steps, step_count);
    PI_WIRE_EACH(wire, track->sites, track->site_count, carry_site);
    pi_carry_peaks(wire, &track->peaks);
    for (size_t i = 0; i < PI_COUNT(track->leads); i++)
        carry_site(wire, &track->leads[i]);
    PI_WIRE_EACH(wire, track->metrics, 1, carry_health);
    PI_WIRE_EACH(wire, track->health, 1, carry_health);
}

static void carry_kernel_row(struct pi_wire *wire, struct pi_kernel_row *row)
{
    pi_wire_text(wire, &row->kernel);
    pi_wire_text(wire, &row->operator_name);
    pi_wire_text(wire, &row->shape);
    pi_wire_text(wire, &row->module);
    pi_wire_text(wire, &row->source);
}

void pi_carry_counted_kernel(struct pi_wire *wire, struct pi_counted_kernel *kernel)
{
    pi_wire_text(wire, &kernel->name);
}

static void carry_match(struct pi_wire *wire, struct pi_kernel_match *match)
{
    pi_carry_counted_kernel(wire, &match->kernel);
}

static void carry_captured_launch(struct pi_wire *wire, struct pi_captured_launch *launch)
{
    pi_wire_text(wire, &launch->kernel);
    pi_wire_text(wire, &launch->operator_name);
    pi_wire_text(wire, &launch->shape);
    pi_wire_text(wire, &launch->types);
    pi_wire_text(wire, &launch->arguments);
}

void pi_carry_capture(struct pi_wire *wire, struct pi_capture *capture)
{
    PI_WIRE_EACH(wire, capture->launches, capture->count, carry_captured_launch);
}

static void carry_holder(struct pi_wire *wire, struct pi_holder *holder)
{
    pi_wire_text(wire, &holder->operator_name);
    pi_wire_text(wire, &holder->source);
}

static void carry_memory_use(struct pi_wire *wire, struct pi_memory_use *use)
{
    PI_WIRE_EACH(wire, use->holders, use->holder_count, carry_holder);
}

static void carry_exchange(struct pi_wire *wire, struct pi_exchange *exchange)
{
    pi_wire_text(wire, &exchange->group_name);
}

static void carry_variant(struct pi_wire *wire, struct pi_variant *variant, size_t point_count)
{
    PI_WIRE_ARRAY(wire, variant->arrivals, point_count);
}

static void carry_outline(struct pi_wire *wire, struct pi_outline *outline)
{
    PI_WIRE_ARRAY(wire, outline->points, outline->point_count);
    size_t count = PI_WIRE_ARRAY(wire, outline->variants, outline->variant_count);
    for (size_t i = 0; i < count; i++)
        carry_variant(wire, &outline->variants[i], outline->point_count);
}

/* By its place in the registry. */
static void carry_rule(struct pi_wire *wire, const struct pi_rule **rule)
{
    uint32_t place = 0;
    while (!wire->is_receiving && place < PI_RULE_COUNT && pi_rules[place] != *rule)
        place++;
    PI_WIRE(wire, place);
    if (wire->is_receiving)
        *rule = place < PI_RULE_COUNT ? pi_rules[place] : NULL;
}

static void carry_lead(struct pi_wire *wire, struct pi_lead *lead)
{
    carry_rule(wire, &lead->rule);
    pi_wire_text(wire, &lead->title);
    pi_wire_text(wire, &lead->subject);
    for (size_t i = 0; i < PI_COUNT(lead->evidence); i++)
        pi_wire_text(wire, &lead->evidence[i]);
    pi_wire_text(wire, &lead->fix);
    pi_wire_text(wire, &lead->caveat);
    carry_place(wire, &lead->place);
}

static void carry_diagnosis(struct pi_wire *wire, struct pi_diagnosis *diagnosis)
{
    pi_wire_text(wire, &diagnosis->misfit);
    PI_WIRE_EACH(wire, diagnosis->leads, diagnosis->lead_count, carry_lead);
    carry_rule(wire, &diagnosis->first);
}

void pi_carry_summary(struct pi_wire *wire, struct pi_summary *summary)
{
    struct pi_arena *outer = wire->arena;
    if (wire->is_receiving)
        summary->arena = (struct pi_arena){0};
    wire->arena = &summary->arena;
    pi_wire_text(wire, &summary->path);
    pi_wire_text(wire, &summary->format);
    pi_wire_text(wire, &summary->host_name);
    pi_wire_text(wire, &summary->step_source);
    PI_WIRE_EACH(wire, summary->steps, summary->step_count, carry_step);
    size_t track_count = PI_WIRE_ARRAY(wire, summary->tracks, summary->track_count);
    for (size_t i = 0; i < track_count; i++)
        carry_track(wire, &summary->tracks[i], summary->step_count);
    PI_WIRE_EACH(wire, summary->cpu_sites, summary->cpu_site_count, carry_site);
    PI_WIRE_EACH(wire, summary->kernels, summary->kernel_count, carry_kernel_row);
    PI_WIRE_EACH(wire, summary->matches, summary->match_count, carry_match);
    PI_WIRE_EACH(wire, summary->captures, summary->capture_count, pi_carry_capture);
    PI_WIRE_EACH(wire, summary->memory, summary->memory_count, carry_memory_use);
    PI_WIRE_EACH(wire, summary->exchanges, summary->exchange_count, carry_exchange);
    carry_outline(wire, &summary->outline);
    carry_diagnosis(wire, &summary->diagnosis);
    wire->arena = outer;
}

uint64_t pi_team_protocol(void)
{
    const uint64_t layout[] = {
        PI_RULE_COUNT,
        sizeof(struct pi_summary),
        sizeof(struct pi_step),
        sizeof(struct pi_track),
        sizeof(struct pi_health),
        sizeof(struct pi_kernel_row),
        sizeof(struct pi_kernel_match),
        sizeof(struct pi_exchange),
        sizeof(struct pi_arrival),
        sizeof(struct pi_lead),
        sizeof(struct pi_profile),
        sizeof(struct pi_round),
        sizeof(struct pi_task),
    };
    return pi_hash_pair(pi_hash_bytes(layout, sizeof layout),
                        pi_hash_bytes(PI_VERSION, sizeof PI_VERSION));
}
