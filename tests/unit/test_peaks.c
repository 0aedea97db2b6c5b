#include "analysis/peaks.h"
#include "support.h"

static const char *name_of(const struct pi_peaks *gpu)
{
    return gpu ? gpu->name : "none";
}

TEST(a_model_is_found_by_whole_words)
{
    static const char *const cases[][2] = {
        {"h100", "NVIDIA H100 80GB HBM3"},
        {"H100-PCIe", "NVIDIA H100 PCIe"},
        {"80gb sxm4 a100", "NVIDIA A100-SXM4-80GB"},
        {"a10", "NVIDIA A10"},
        {"h20", "NVIDIA H20"},
        {"b200", "NVIDIA B200"},
        {"mi300x", "AMD Instinct MI300X"},
        {"mi300", "none"},
        {"h100 40gb", "none"},
        {" - ", "none"},
        {"", "none"},
    };
    for (size_t i = 0; i < PI_COUNT(cases); i++)
        assert_string_equal(name_of(pi_find_gpu(cases[i][0])), cases[i][1]);
}

TEST(every_listed_model_is_found_and_recognised_by_its_name)
{
    const struct pi_peaks *gpu;
    for (size_t i = 0; (gpu = pi_known_gpu(i)); i++) {
        assert_ptr_equal(pi_find_gpu(gpu->name), gpu);
        assert_ptr_equal(pi_recognise_gpu(gpu->name, gpu->generation, gpu->processors, 0), gpu);
        assert_true(gpu->fp64 <= gpu->fp16 && gpu->fp32 <= gpu->fp16 && gpu->tf32 <= gpu->fp16);
    }
}

TEST(a_board_of_another_name_is_recognised_only_where_its_chip_is_certain)
{
    static const struct {
        const char *name;
        int generation;
        int processors;
        int64_t gib;
        const char *model;
    } cases[] = {
        {"NVIDIA PG509-210", 80, 108, 79, "NVIDIA A100-SXM4-80GB"},
        {"NVIDIA PG509-200", 80, 108, 39, "NVIDIA A100-SXM4-40GB"},
        {"NVIDIA A800 80GB PCIe", 80, 108, 79, "NVIDIA A100 80GB PCIe"},
        {"Tesla V100-PCIE-32GB", 70, 80, 32, "Tesla V100-PCIE-16GB"},
        {"Tesla V100-DGXS-32GB", 70, 80, 32, "Tesla V100-SXM2-32GB"},
        {"", 94, 304, 192, "AMD Instinct MI300X"},
        {"", 94, 304, 256, "AMD Instinct MI325X"},
        {"AMD Instinct MI300X", 94, 38, 24, "none"}, /* A partition. */
        {"NVIDIA GeForce RTX 4090 Laptop GPU", 89, 76, 16, "none"},
        {"NVIDIA B300", 100, 148, 288, "none"},
        {"", 0, 0, 0, "none"},
    };
    for (size_t i = 0; i < PI_COUNT(cases); i++)
        assert_string_equal(name_of(pi_recognise_gpu(cases[i].name, cases[i].generation,
                                                     cases[i].processors, cases[i].gib << 30)),
                            cases[i].model);
}

TEST(an_override_replaces_only_what_is_given)
{
    const struct pi_peaks *a100 = pi_find_gpu("a100 sxm4 80gb");
    struct pi_peaks peaks = pi_override_peaks(a100, &(struct pi_peaks){.fp16 = 100});
    for (enum pi_precision precision = PI_FP64; precision <= PI_FP8; precision++)
        assert_true(pi_peak_tflops(&peaks, precision, true) == 100);
    assert_true(peaks.bandwidth == 2039);
    peaks = pi_override_peaks(a100, &(struct pi_peaks){.bandwidth = 1000});
    assert_true(peaks.bf16 == 312 && peaks.bandwidth == 1000);
    peaks = pi_override_peaks(NULL, &(struct pi_peaks){.bandwidth = 1000});
    assert_true(!peaks.name && peaks.bf16 == 0 && peaks.bandwidth == 1000);
    assert_string_equal(pi_override_peaks(a100, pi_find_gpu("t4")).name, "Tesla T4");
}

TEST(tensor_cores_raise_the_32_bit_peak_only_where_there_is_tf32)
{
    assert_true(pi_peak_tflops(pi_find_gpu("a100"), PI_FP32, false) == 19.5);
    assert_true(pi_peak_tflops(pi_find_gpu("a100"), PI_FP32, true) == 156);
    assert_true(pi_peak_tflops(pi_find_gpu("v100 pcie"), PI_FP32, true) == 14);
}

static int64_t floor_ns(double bandwidth, double flops, double bytes, enum pi_precision precision)
{
    const struct pi_operator_cost cost = {.flops = flops, .bytes = bytes, .precision = precision};
    return (int64_t)pi_floor_ns(&(struct pi_peaks){.fp16 = 100, .bandwidth = bandwidth}, &cost,
                                true);
}

TEST(the_floor_is_the_longer_of_computing_and_moving)
{
    assert_int_equal(floor_ns(1000, 1e11, 1e6, PI_FP16), PI_MS);
    assert_int_equal(floor_ns(1000, 1e11, 2e9, PI_FP16), 2 * PI_MS);
    assert_int_equal(floor_ns(1000, 0, 2e9, PI_PRECISION_UNKNOWN), 2 * PI_MS);
    assert_int_equal(floor_ns(1000, 1e11, 2e9, PI_FP8), 0);
    assert_int_equal(floor_ns(0, 1e11, 2e9, PI_FP16), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_is_found_by_whole_words),
        cmocka_unit_test(every_listed_model_is_found_and_recognised_by_its_name),
        cmocka_unit_test(a_board_of_another_name_is_recognised_only_where_its_chip_is_certain),
        cmocka_unit_test(an_override_replaces_only_what_is_given),
        cmocka_unit_test(tensor_cores_raise_the_32_bit_peak_only_where_there_is_tf32),
        cmocka_unit_test(the_floor_is_the_longer_of_computing_and_moving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
