#include "base/demangle.h"
#include "support.h"

static void assert_function(const char *signature, const char *expected)
{
    char name[128];
    pi_function_name(signature, name, sizeof name);
    assert_string_equal(name, expected);
}

TEST(leaves_other_names_alone)
{
    static const char *const names[] = {"", "gemm", "_Z", "_Z99short", "_ZN18446744073709551616a"};
    for (size_t i = 0; i < PI_COUNT(names); i++)
        assert_null(pi_demangle(names[i]));
}

/* True with or without a C++ runtime on the machine. */
TEST(a_mangled_name_gives_its_function)
{
    char *demangled = pi_demangle("_ZN2ns5inner6kernelIfEEvPT_");
    require(demangled);
    assert_function(demangled, "ns::inner::kernel");
    free(demangled);
}

TEST(a_name_that_could_explode_is_not_expanded)
{
    struct buffer name;
    FILE *out = buffer_open(&name);
    fputs("_ZN2ns1fE1AIiiE", out);
    for (int i = 1; i < 10; i++)
        fprintf(out, "S0_IS%d_S%d_E", i, i);
    char *demangled = pi_demangle(buffer_close(&name));
    require(demangled);
    assert_string_equal(demangled, "ns::f");
    free(demangled);
    free(name.bytes);
}

TEST(drops_types_and_arguments)
{
    assert_function("sgemm_nn", "sgemm_nn");
    assert_function("void at::native::f<4, g<float>, (bool)1>(int, float*)", "at::native::f");
    assert_function("std::enable_if<true, void>::type ns::f<int>(int)", "ns::f");
    assert_function("void at::(anonymous namespace)::f<int>(int)", "at::f");
    assert_function("f [clone .kd]", "f");
}

TEST(a_wrapper_gives_what_it_wraps)
{
    assert_function("void cutlass::Kernel<s1688gemm_tn>(s1688gemm_tn::Params)", "s1688gemm_tn");
    assert_function("void cutlass::device_kernel<flash::Fwd<64>>(Params)", "flash::Fwd");
    assert_function("void ck_tile::kentry<256, 2, ck_tile::Fmha<int>, Args>(Args)",
                    "ck_tile::Fmha");
}

TEST(cuts_a_name_to_its_buffer)
{
    char name[4];
    pi_function_name("abcdefgh(int)", name, sizeof name);
    assert_string_equal(name, "abc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leaves_other_names_alone),
        cmocka_unit_test(a_mangled_name_gives_its_function),
        cmocka_unit_test(a_name_that_could_explode_is_not_expanded),
        cmocka_unit_test(drops_types_and_arguments),
        cmocka_unit_test(a_wrapper_gives_what_it_wraps),
        cmocka_unit_test(cuts_a_name_to_its_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
