#include "rules/case.h"

#define ALIGNMENT 8
#define FEWEST_ROWS 128
/* Well-shaped large products reach about this share of the peak. */
#define REACHABLE_SHARE 0.6
#define USUAL_FACTOR 0.45

static bool is_odd(double size)
{
    return size > 0 && (int64_t)size % ALIGNMENT != 0;
}

/* The share of the time that a padded product would take. */
static double judge(const struct pi_case *job, const struct pi_kernel_row *row)
{
    const struct pi_operator_cost *cost = &row->cost;
    bool is_16_bit = cost->precision == PI_FP16 || cost->precision == PI_BF16;
    bool falls_back =
        pi_matches(row->kernel, "_align1>|_align1$|_align1(|_align2>|_align2$|_align2(");
    bool has_odd_size = is_16_bit && (is_odd(cost->k) || is_odd(cost->n));
    if (row->kind != PI_CLASS_GEMM || !(falls_back || has_odd_size) ||
        (cost->m > 0 && cost->m < FEWEST_ROWS) || row->total_ns < row->count * 20 * PI_US)
        return -1;
    double floor = pi_floor_ns(&job->peaks, cost, true);
    if (floor <= 0)
        return falls_back ? USUAL_FACTOR : -1;
    double share = floor / REACHABLE_SHARE * (double)row->count / (double)row->total_ns;
    return share < 0.8 ? pi_at_least(share, falls_back ? 0.15 : USUAL_FACTOR) : -1;
}

static void detect(struct pi_case *job, struct pi_suspect *suspect)
{
    pi_claim_rows(job, suspect, judge);
    const struct pi_kernel_row *row = pi_costliest_row(job, suspect);
    if (!row)
        return;
    const struct pi_operator_cost *cost = &row->cost;
    suspect->lead.subject = pi_count_per_step(job, suspect->targets.count, "unaligned product");
    suspect->lead.confidence = PI_CONFIDENCE_MEDIUM;
    pi_add_evidence(job, suspect, "%s, taking %s", suspect->lead.subject,
                    pi_time_per_step(job, suspect->ns).text);
    const char *tuning =
        job->stack & PI_USES_ROCM ? "\n# or run with PYTORCH_TUNABLEOP_ENABLED=1" : "";
    double odd = is_odd(cost->n)   ? cost->n
                 : is_odd(cost->k) ? cost->k
                 : is_odd(cost->m) ? cost->m
                                   : 0;
    if (odd == 0) {
        suspect->lead.fix = pi_say(
            job, "size = (size + 63) // 64 * 64  # for the vocabulary and each layer's width%s",
            tuning);
        return;
    }
    pi_add_evidence(job, suspect, "the costliest is [%.0f, %.0f] × [%.0f, %.0f]", cost->m, cost->k,
                    cost->k, cost->n);
    int64_t padded = ((int64_t)odd + 63) / 64 * 64;
    suspect->lead.fix =
        pi_say(job, "size = %.0f  # in place of %.0f; mask or slice off the padding%s",
               (double)padded, odd, tuning);
}

static void edit(const struct pi_case *job, const struct pi_suspect *suspect, enum pi_level level,
                 struct pi_edit *edit)
{
    static const double gained[PI_LEVELS] = {0.4, 0.9, 1};
    (void)job;
    for (size_t i = 0; i < suspect->targets.count; i++) {
        const struct pi_target *target = &suspect->targets.items[i];
        pi_scale_node(edit, target->node, 1,
                      (1 - (1 - target->factor) * gained[level]) * (level == PI_HIGH ? 0.7 : 1), 1);
    }
}

const struct pi_rule pi_rule_gemm_shape = {
    .id = "gemm-shape",
    .title = "Pad matrix sizes to multiples of 64",
    .bound = PI_BOUND_DEVICE,
    .sign = "A 16-bit matrix product has an inner size or width that is no multiple of 8, or "
            "runs an `align1` or `align2` kernel, and falls well short of the peak.",
    .look_alike = "Thin products, tiny ones, and odd sizes that run near the peak all the same.",
    .pricing = "The products gain 40%, 90% or all of the way to 60% of the GPU's peak, and at "
               "best 30% more. Without a known peak, a fallback kernel's goal is 45% of its "
               "time.",
    .remedy = "Pad the vocabulary and layer widths to multiples of 64.",
    .detect = detect,
    .edit = edit,
};
