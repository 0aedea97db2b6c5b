#include "job/roofline.h"

#include "base/keys.h"
#include "base/text.h"

/* With less of the products' time costed, a utilisation would be far too low. */
#define LEAST_COSTED_SHARE 0.8

static int compare_rows(const void *a, const void *b)
{
    const struct pi_roofline_row *left = a;
    const struct pi_roofline_row *right = b;
    int order = pi_compare(right->total_ns, left->total_ns);
    order = order ? order : pi_text_compare(left->operator_name, right->operator_name);
    order = order ? order : pi_text_compare(left->shape, right->shape);
    return order ? order : pi_compare(left->precision, right->precision);
}

/* The kernel that a call is counted with may be a mere transpose, so its tensor cores do not tell.
 */
static bool uses_tf32(const struct pi_summary *summary, enum pi_kernel_class kind)
{
    int64_t balance = 0;
    for (size_t i = 0; i < summary->kernel_count; i++) {
        const struct pi_kernel_row *row = &summary->kernels[i];
        if (row->kind == kind && row->cost.precision == PI_FP32)
            balance += (row->tensor_cores == PI_TENSOR_CORES_USED) -
                       (row->tensor_cores == PI_TENSOR_CORES_UNUSED);
    }
    return balance > 0;
}

static bool add_summary(const struct pi_summary *summary, struct pi_keys *keys,
                        pi_roofline_rows *rows)
{
    const bool tf32[] = {uses_tf32(summary, PI_CLASS_GEMM),
                         uses_tf32(summary, PI_CLASS_CONVOLUTION)};
    for (size_t i = 0; i < summary->kernel_count; i++) {
        const struct pi_kernel_row *kernel = &summary->kernels[i];
        const struct pi_operator_cost *cost = &kernel->cost;
        if (cost->bytes <= 0)
            continue;
        const char *key[] = {kernel->operator_name, kernel->shape,
                             pi_precision_name(cost->precision)};
        uint32_t number = pi_keys_add(keys, key);
        if (number == PI_NONE ||
            (number >= rows->count &&
             !PI_PUSH(rows, (struct pi_roofline_row){key[0], key[1], cost->precision, .calls = 0})))
            return false;
        struct pi_roofline_row *row = &rows->items[number];
        const struct pi_peaks *peaks = &summary->tracks[0].peaks;
        bool uses_tensor_cores = kernel->tensor_cores
                                     ? kernel->tensor_cores == PI_TENSOR_CORES_USED
                                     : tf32[strstr(kernel->operator_name, "conv") != NULL];
        double tflops = pi_peak_tflops(peaks, cost->precision, uses_tensor_cores);
        double calls = (double)kernel->calls;
        row->calls += kernel->calls;
        pi_accumulate(&row->total_ns, kernel->total_ns);
        row->flops += calls * cost->flops;
        row->bytes += calls * cost->bytes;
        row->computing_ns += tflops > 0 ? calls * cost->flops / (tflops * 1e3) : 0;
        row->moving_ns += peaks->bandwidth > 0 ? calls * cost->bytes / peaks->bandwidth : 0;
        row->lacks_peak |= cost->flops > 0 ? tflops <= 0 : peaks->bandwidth <= 0;
    }
    return true;
}

bool pi_make_roofline(const struct pi_report *report, pi_roofline_rows *rows)
{
    *rows = (pi_roofline_rows){0};
    struct pi_keys keys = {.key_size = 3 * sizeof(const char *)};
    bool succeeded = true;
    for (size_t i = 0; i < report->summaries.count && succeeded; i++)
        succeeded = add_summary(&report->summaries.items[i], &keys, rows);
    pi_keys_deinit(&keys);
    if (rows->count > 1)
        qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    return succeeded;
}

void pi_measure_flop_share(struct pi_report *report)
{
    double multiplying = 0;
    double costed = 0;
    for (size_t i = 0; i < report->summaries.count; i++) {
        const struct pi_summary *summary = &report->summaries.items[i];
        for (const struct pi_kernel_row *row = summary->kernels;
             row < summary->kernels + summary->kernel_count; row++) {
            bool multiplies = row->kind == PI_CLASS_GEMM || row->kind == PI_CLASS_CONVOLUTION ||
                              row->kind == PI_CLASS_ATTENTION;
            multiplying += multiplies ? (double)row->total_ns : 0;
            costed += multiplies && row->cost.flops > 0 ? (double)row->total_ns : 0;
        }
    }
    pi_roofline_rows rows;
    report->is_out_of_memory |= !pi_make_roofline(report, &rows);
    double computing = 0;
    bool lacks_peak = false;
    for (size_t i = 0; i < rows.count; i++) {
        computing += rows.items[i].computing_ns;
        lacks_peak |= rows.items[i].lacks_peak && rows.items[i].flops > 0;
    }
    free(rows.items);
    double window = 0;
    for (size_t i = 0; i < report->devices.count; i++)
        window += report->devices.items[i].is_marginal
                      ? 0
                      : (double)report->devices.items[i].budget.window_ns;
    report->overview.costed_share = multiplying > 0 ? costed / multiplying : 0;
    /* Over the peak, either the peak or the count is wrong. */
    if (!lacks_peak && report->overview.costed_share >= LEAST_COSTED_SHARE && computing < window)
        report->overview.flop_share = computing / window;
}
