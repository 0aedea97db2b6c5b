#include "analysis/peaks.h"

#include "base/text.h"

/*
 * Vendors' dense figures with FP32 accumulation, as public tables quote them:
 * stas00/ml-engineering, the ROCm documentation, and PyTorch's and Lightning's device tables. Not
 * checked on hardware.
 */
static const struct pi_peaks gpus[] = {
    {"Tesla P100-PCIE-16GB", 60, 56, 0, 4.7, 9.3, 0, 18.7, 0, 0, 732, 16},
    {"Tesla P100-SXM2-16GB", 60, 56, 0, 5.3, 10.6, 0, 21.2, 0, 0, 720, 0},
    {"Tesla V100-PCIE-16GB", 70, 80, 0, 7.0, 14, 0, 112, 0, 0, 900, 16},
    {"Tesla V100-SXM2-16GB", 70, 80, 0, 7.8, 15.7, 0, 125, 0, 0, 900, 16},
    {"Tesla V100-SXM2-32GB", 70, 80, 0, 7.8, 15.7, 0, 125, 0, 0, 900, 16},
    {"Tesla T4", 75, 40, 0, 0, 8.1, 0, 65, 0, 0, 320, 16},
    {"NVIDIA A10", 86, 72, 0, 0.49, 31.2, 62.5, 125, 125, 0, 600, 31},
    {"NVIDIA A10G", 86, 80, 0, 0, 35, 35, 70, 70, 0, 600, 31},
    {"NVIDIA A100-PCIE-40GB", 80, 108, 40, 19.5, 19.5, 156, 312, 312, 0, 1555, 31},
    {"NVIDIA A100 80GB PCIe", 80, 108, 80, 19.5, 19.5, 156, 312, 312, 0, 1935, 31},
    {"NVIDIA A100-SXM4-40GB", 80, 108, 40, 19.5, 19.5, 156, 312, 312, 0, 1555, 31},
    {"NVIDIA A100-SXM4-80GB", 80, 108, 80, 19.5, 19.5, 156, 312, 312, 0, 2039, 31},
    {"NVIDIA L4", 89, 58, 0, 0.47, 30.3, 60, 121, 121, 242, 300, 31},
    {"NVIDIA L40S", 89, 142, 0, 1.4, 91.6, 183, 362, 362, 733, 864, 31},
    {"NVIDIA H100 80GB HBM3", 90, 132, 80, 67, 66.9, 494.7, 989.4, 989.4, 1979, 3350, 63},
    {"NVIDIA H100 PCIe", 90, 114, 0, 51, 51.2, 378, 756, 756, 1513, 2000, 63},
    {"NVIDIA H100 NVL", 90, 132, 0, 60, 60, 417.5, 835.5, 835.5, 1670.5, 3900, 63},
    {"NVIDIA H200", 90, 132, 141, 67, 67, 494.5, 989, 989, 1979, 4800, 63},
    {"NVIDIA H200 NVL", 90, 132, 0, 0, 0, 0, 0, 0, 0, 4800, 63},
    {"NVIDIA H800", 90, 132, 0, 1, 67, 495, 989, 989, 1979, 3350, 0},
    {"NVIDIA H800 PCIe", 90, 0, 0, 0.8, 51, 378, 756, 756, 1513, 0, 0},
    {"NVIDIA H20", 90, 78, 0, 1, 44, 74, 148, 148, 296, 4000, 0},
    {"NVIDIA GH200 480GB", 90, 0, 0, 0, 67, 494.5, 989, 989, 1979, 4000, 450},
    {"NVIDIA GH200 144G HBM3e", 90, 0, 0, 0, 67, 494.5, 989, 989, 1979, 4800, 450},
    {"NVIDIA B200", 100, 148, 0, 37, 75, 1125, 2250, 2250, 4500, 8000, 0},
    {"NVIDIA GB200", 100, 152, 0, 40, 80, 1250, 2500, 2500, 5000, 8000, 450},
    {"NVIDIA GeForce RTX 3090", 86, 82, 0, 0, 35.6, 35.6, 71, 71, 0, 936, 31},
    {"NVIDIA GeForce RTX 4090", 89, 128, 0, 1.29, 82.6, 82.6, 165.2, 165.2, 330.3, 1008, 31},
    {"NVIDIA GeForce RTX 5090", 120, 170, 0, 1.64, 105, 105, 209.5, 209.5, 419, 1792, 63},
    {"NVIDIA RTX A6000", 86, 84, 0, 0.6, 38.7, 77.4, 154.8, 154.8, 0, 768, 31},
    {"AMD Instinct MI100", 90, 120, 0, 11.5, 46.1, 0, 184.6, 92.3, 0, 1228, 31},
    {"AMD Instinct MI210", 90, 104, 0, 45.3, 45.3, 0, 181, 181, 0, 1600, 31},
    {"AMD Instinct MI250X", 90, 110, 0, 47.9, 47.9, 0, 191.5, 191.5, 0, 1640, 0},
    {"AMD Instinct MI250X / MI250", 90, 104, 0, 45.3, 45.3, 0, 181, 181, 0, 1600, 31},
    {"AMD Instinct MI300X", 94, 304, 192, 163.4, 163.4, 653.7, 1307.4, 1307.4, 2614.9, 5300, 63},
    {"AMD Instinct MI300A", 94, 228, 0, 122.6, 122.6, 490.3, 980.6, 980.6, 1961.2, 5300, 0},
    {"AMD Instinct MI325X", 94, 304, 256, 163.4, 163.4, 653.7, 1307.4, 1307.4, 2614.9, 6000, 0},
    {"AMD Instinct MI355X", 95, 256, 0, 78.6, 157.3, 0, 2500, 2500, 5000, 8000, 0},
};

const struct pi_peaks *pi_known_gpu(size_t index)
{
    return index < PI_COUNT(gpus) ? &gpus[index] : NULL;
}

/* Whether `word` stands in `name` between characters that are no letters or digits. */
static bool has_word(const char *name, const char *word, size_t length)
{
    for (const char *at = name; *at; at++) {
        size_t same = 0;
        while (same < length && pi_to_lower(at[same]) == pi_to_lower(word[same]))
            same++;
        bool begins = at == name || (!pi_is_letter(at[-1]) && !pi_is_digit(at[-1]));
        if (same == length && begins && !pi_is_letter(at[same]) && !pi_is_digit(at[same]))
            return true;
    }
    return false;
}

const struct pi_peaks *pi_find_gpu(const char *words)
{
    for (size_t i = 0; i < PI_COUNT(gpus); i++)
        if (strcmp(gpus[i].name, words) == 0)
            return &gpus[i];
    for (size_t i = 0; i < PI_COUNT(gpus); i++) {
        bool has_all = words[strspn(words, " -")];
        for (const char *word = words; has_all && *(word += strspn(word, " -"));
             word += strcspn(word, " -"))
            has_all = has_word(gpus[i].name, word, strcspn(word, " -"));
        if (has_all)
            return &gpus[i];
    }
    return NULL;
}

const struct pi_peaks *pi_recognise_gpu(const char *name, int generation, int processors,
                                        int64_t memory)
{
    /* Fewer processors than the model has mean a partition, whose rates are not the model's. */
    for (size_t i = 0; i < PI_COUNT(gpus); i++)
        if (strcmp(gpus[i].name, name) == 0 &&
            (!processors || !gpus[i].processors || processors == gpus[i].processors))
            return &gpus[i];
    /* Boards of one chip go by many names. Some chips differ in their rates at equal sizes. */
    if (pi_matches(name, "Laptop|Quadro|GeForce|RTX|B300|H20|L40"))
        return NULL;
    bool is_pcie = pi_contains_ignoring_case(name, "pcie");
    for (size_t i = PI_COUNT(gpus); processors > 0 && i-- > 0;) {
        if (is_pcie && !pi_contains_ignoring_case(gpus[i].name, "pcie"))
            continue;
        double gib = (double)memory / (1 << 30);
        bool has_memory = gpus[i].gib ? gib > 0.9 * gpus[i].gib && gib < 1.1 * gpus[i].gib
                                      : generation <= 70 || pi_starts_with(gpus[i].name, "AMD");
        if (gpus[i].generation == generation && gpus[i].processors == processors && has_memory)
            return &gpus[i];
    }
    return NULL;
}

struct pi_peaks pi_override_peaks(const struct pi_peaks *known, const struct pi_peaks *given)
{
    if (given->name)
        return *given;
    struct pi_peaks peaks = known ? *known : (struct pi_peaks){0};
    if (given->fp16 > 0)
        peaks.fp64 = peaks.fp32 = peaks.tf32 = peaks.fp16 = peaks.bf16 = peaks.fp8 = given->fp16;
    if (given->bandwidth > 0)
        peaks.bandwidth = given->bandwidth;
    return peaks;
}

double pi_peak_tflops(const struct pi_peaks *peaks, enum pi_precision precision,
                      bool uses_tensor_cores)
{
    switch (precision) {
    case PI_FP64: return peaks->fp64;
    case PI_FP32: return uses_tensor_cores && peaks->tf32 > 0 ? peaks->tf32 : peaks->fp32;
    case PI_FP16: return peaks->fp16;
    case PI_BF16: return peaks->bf16;
    case PI_FP8: return peaks->fp8;
    default: return 0;
    }
}

double pi_floor_ns(const struct pi_peaks *peaks, const struct pi_operator_cost *cost,
                   bool uses_tensor_cores)
{
    double tflops = pi_peak_tflops(peaks, cost->precision, uses_tensor_cores);
    if (peaks->bandwidth <= 0 || (cost->flops > 0 && tflops <= 0))
        return 0;
    double computing = cost->flops > 0 ? cost->flops / (tflops * 1e3) : 0;
    double moving = cost->bytes / peaks->bandwidth;
    return computing > moving ? computing : moving;
}
