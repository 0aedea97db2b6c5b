/* FLOPs and bytes from recorded inputs. Arguments stand where PyTorch's schemas put them. */
#include "analysis/operator_cost.h"
#include "support.h"

#define FLOATS "[\"float\", \"float\", \"float\"]"
#define HALVES "[\"c10::Half\", \"c10::Half\", \"c10::Half\", \"c10::Half\"]"
#define FOUR_BLANKS "\"\", \"\", \"\", \"\", "

static void assert_cost(struct pi_operator_cost cost, int flops, int bytes)
{
    assert_int_equal((int64_t)cost.flops, flops);
    assert_int_equal((int64_t)cost.bytes, bytes);
}

TEST(a_product_takes_two_flops_for_each_multiply_add)
{
    struct pi_operator_cost cost = pi_cost_operator("aten::mm", "[[2, 3], [3, 5]]", FLOATS, "");
    assert_cost(cost, 2 * 2 * 3 * 5, 4 * (6 + 15 + 10));
    assert_true(cost.m == 2 && cost.k == 3 && cost.n == 5);
    assert_cost(pi_cost_operator("aten::addmm", "[[5],[2,3],[3,5],[],[]]", HALVES, ""), 60, 2 * 31);
    assert_cost(pi_cost_operator("aten::bmm", "[[7,2,3],[7,3,5]]", FLOATS, ""), 7 * 60, 7 * 4 * 31);
    assert_cost(pi_cost_operator("aten::baddbmm", "[[1],[7,2,3],[7,3,5]]", FLOATS, ""), 7 * 60,
                7 * 4 * 31);
}

TEST(the_type_gives_the_precision_and_the_size)
{
    static const struct {
        const char *types;
        enum pi_precision precision;
        int size;
    } cases[] = {
        {"[\"double\"]", PI_FP64, 8},
        {"[\"float\"]", PI_FP32, 4},
        {"[\"c10::Half\"]", PI_FP16, 2},
        {"[\"c10::BFloat16\"]", PI_BF16, 2},
        {"[\"c10::Float8_e4m3fn\"]", PI_FP8, 1},
        {"[\"long int\"]", PI_PRECISION_UNKNOWN, 8},
        {"[\"bool\"]", PI_PRECISION_UNKNOWN, 1},
        {"[\"c10::complex<float>\"]", PI_PRECISION_UNKNOWN, 0},
        {"", PI_PRECISION_UNKNOWN, 0},
    };
    for (size_t i = 0; i < PI_COUNT(cases); i++) {
        struct pi_operator_cost cost = pi_cost_operator("aten::neg", "[[10]]", cases[i].types, "");
        assert_int_equal(cost.precision, cases[i].precision);
        assert_cost(cost, 0, 20 * cases[i].size);
    }
}

TEST(a_convolution_follows_its_padding_stride_dilation_and_groups)
{
    static const struct {
        const char *arguments;
        int outputs; /* Of one channel of one image. */
    } cases[] = {
        {"[\"\", \"\", \"[0, 0]\", \"[1, 1]\", \"[1, 1]\"]", 8 * 18},
        {"[\"\", \"\", \"[1, 1]\", \"[1, 1]\", \"[1, 1]\"]", 10 * 20},
        {"[\"\", \"\", \"[1, 0]\", \"[2, 3]\", \"[1, 1]\"]", 5 * 6},
        {"[\"\", \"\", \"[0, 0]\", \"[1, 1]\", \"[2, 2]\"]", 6 * 16},
    };
    /* Two groups: each of the 6 filters sees 2 of the 4 channels. */
    const char *shapes = "[[2,4,10,20],[6,2,3,3],[],[],[],[]]";
    for (size_t i = 0; i < PI_COUNT(cases); i++)
        assert_cost(pi_cost_operator("aten::cudnn_convolution", shapes, FLOATS, cases[i].arguments),
                    2 * 2 * 6 * cases[i].outputs * 18, 4 * (1600 + 108 + 12 * cases[i].outputs));
    assert_cost(pi_cost_operator("aten::miopen_convolution", shapes, FLOATS,
                                 "[\"\", \"\", \"\", \"[1, 1]\", \"[1, 1]\", \"[1, 1]\"]"),
                2 * 2400 * 18, 4 * (1600 + 108 + 2400));
    assert_cost(pi_cost_operator("aten::cudnn_convolution", shapes, FLOATS, ""), 0, 0);
}

TEST(a_convolution_takes_one_pass_backward_for_each_gradient)
{
    const char *name = "aten::convolution_backward";
    const char *shapes = "[[1,6,8,8],[1,4,10,10],[6,4,3,3],[],[],[],[],[],[],[],[]]";
    int flops = 2 * 384 * 36;
    int bytes = 4 * (384 + 400 + 216);
    assert_cost(pi_cost_operator(name, shapes, FLOATS,
                                 "[" FOUR_BLANKS FOUR_BLANKS "\"\", \"\", \"[True, True, True]\"]"),
                2 * flops, 2 * bytes);
    assert_cost(pi_cost_operator(name, shapes, FLOATS,
                                 "[" FOUR_BLANKS FOUR_BLANKS
                                 "\"\", \"\", \"[False, True, True]\"]"),
                flops, bytes);
}

/* `tensors` are the first shapes, and the input at `flag` says whether the mask is causal. */
static struct pi_operator_cost cost_attention(const char *name, const char *tensors, size_t flag,
                                              const char *causal)
{
    struct buffer shapes;
    struct buffer arguments;
    fprintf(buffer_open(&shapes), "[%s", tensors);
    put_repeated(shapes.stream, ",[]", 14);
    fputc(']', shapes.stream);
    fputc('[', buffer_open(&arguments));
    put_repeated(arguments.stream, "\"\",", flag);
    fprintf(arguments.stream, "\"%s\",\"0.125\"]", causal);
    struct pi_operator_cost cost =
        pi_cost_operator(name, buffer_close(&shapes), HALVES, buffer_close(&arguments));
    free(shapes.bytes);
    free(arguments.bytes);
    return cost;
}

TEST(attention_is_two_products_forward_and_five_backward)
{
    const char *length_first = "[2,100,4,8],[2,100,4,8],[2,100,4,8],[2,100,4,8]";
    const char *heads_first = "[2,4,100,8],[2,4,100,8],[2,4,100,8],[2,4,100,8]";
    const struct {
        const char *name;
        const char *tensors;
        size_t flag;
        int products;
    } cases[] = {
        {"aten::_flash_attention_forward", length_first, 8, 2},
        {"aten::_flash_attention_backward", length_first, 11, 5},
        {"aten::_efficient_attention_forward", length_first, 9, 2},
        {"aten::_efficient_attention_backward", length_first, 14, 5},
        {"aten::_cudnn_attention_forward", heads_first, 10, 2},
        {"aten::_cudnn_attention_backward", heads_first, 14, 5},
        {"aten::_scaled_dot_product_flash_attention", heads_first, 4, 2},
        {"aten::_scaled_dot_product_efficient_attention", heads_first, 6, 2},
        {"aten::_scaled_dot_product_cudnn_attention", heads_first, 6, 2},
        {"aten::_scaled_dot_product_cudnn_attention_backward", heads_first, 14, 5},
    };
    for (size_t i = 0; i < PI_COUNT(cases); i++) {
        int flops = cases[i].products * 2 * (2 * 4 * 100 * 100) * 8;
        int bytes = (cases[i].products == 2 ? 4 : 8) * 6400 * 2;
        assert_cost(cost_attention(cases[i].name, cases[i].tensors, cases[i].flag, "False"), flops,
                    bytes);
        assert_cost(cost_attention(cases[i].name, cases[i].tensors, cases[i].flag, "True"),
                    flops / 2, bytes);
    }
}

TEST(one_query_sees_all_cached_keys_and_shared_heads_are_read_once)
{
    assert_cost(cost_attention("aten::_flash_attention_forward",
                               "[1,1,8,16],[1,100,2,16],[1,100,2,16]", 8, "True"),
                4 * 8 * 100 * 16, 2 * (2 * 128 + 2 * 3200));
}

TEST(elementwise_work_reads_its_operands_and_writes_once)
{
    static const struct {
        const char *name;
        const char *shapes;
        int elements;
    } cases[] = {
        {"aten::add", "[[10,10],[10,10],[]]", 300},
        {"aten::add_", "[[10,10],[10],[]]", 210},
        {"aten::mul", "[[10,10],[]]", 200},
        {"aten::addcmul_", "[[100],[100],[100],[]]", 400},
        {"aten::copy_", "[[100],[100],[]]", 200},
        {"aten::fill_", "[[100],[]]", 100},
        /* The last tensor is `out`. */
        {"aten::sqrt", "[[100],[100]]", 200},
        {"aten::clamp_min", "[[100],[],[100]]", 200},
        {"aten::mul", "[[100],[100],[100]]", 300},
    };
    for (size_t i = 0; i < PI_COUNT(cases); i++)
        assert_cost(pi_cost_operator(cases[i].name, cases[i].shapes, FLOATS, ""), 0,
                    4 * cases[i].elements);
}

TEST(what_fits_no_formula_costs_nothing)
{
    static const char *const cases[][2] = {
        {"aten::sort", "[[100]]"},
        {"aten::", "[[100]]"},
        {"other::mm", "[[2,3],[3,5]]"},
        {"aten::an_operator_whose_name_is_longer_than_any_that_is_listed", "[[100]]"},
        {"aten::mm", ""},
        {"aten::mm", "[[2,3]"},
        {"aten::mm", "[[2,3],[3]]"},
        {"aten::mm", "[[0,3],[3,0]]"},
        {"aten::mm", "[[99999999999999999999,999999999],[999999999,999999999]]"},
        {"aten::neg", "[[[2,3],[2,3]]]"},
        {"aten::neg", "[[1,1,1,1,1,1,1,1,1]]"},
        {"aten::_flash_attention_forward", "[[100,4,8],[100,4,8],[100,4,8]]"},
    };
    for (size_t i = 0; i < PI_COUNT(cases); i++)
        assert_cost(pi_cost_operator(cases[i][0], cases[i][1], FLOATS, ""), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_takes_two_flops_for_each_multiply_add),
        cmocka_unit_test(the_type_gives_the_precision_and_the_size),
        cmocka_unit_test(a_convolution_follows_its_padding_stride_dilation_and_groups),
        cmocka_unit_test(a_convolution_takes_one_pass_backward_for_each_gradient),
        cmocka_unit_test(attention_is_two_products_forward_and_five_backward),
        cmocka_unit_test(one_query_sees_all_cached_keys_and_shared_heads_are_read_once),
        cmocka_unit_test(elementwise_work_reads_its_operands_and_writes_once),
        cmocka_unit_test(what_fits_no_formula_costs_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
