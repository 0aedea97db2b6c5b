#include "analysis/kernel_class.h"
#include "support.h"

static void assert_names(enum pi_kernel_class expected, const char *const *names)
{
    for (; *names; names++)
        if (pi_classify_kernel(*names) != expected)
            fail_msg("%s is %s instead of %s", *names,
                     pi_kernel_class_name(pi_classify_kernel(*names)),
                     pi_kernel_class_name(expected));
}

#define ASSERT_CLASS(expected, ...) assert_names(expected, (const char *[]){__VA_ARGS__, NULL})

TEST(collectives_include_custom_all_reduces_and_deep_ep)
{
    ASSERT_CLASS(PI_CLASS_COLLECTIVE, "ncclKernel_AllReduce_RING_LL_Sum_float(ncclWork*)",
                 "ncclDevKernel_Generic(Args)", "mscclKernel_Sum_half",
                 "void vllm::cross_device_reduce_2stage<half, 8>(RankData*)",
                 "_ZN5aiter26cross_device_reduce_1stageIfLi8EEEvPv", "allreduce_fusion_kernel",
                 "multimem_all_reduce_kernel", "two_shot_all_reduce", "quickreduce::run",
                 "void deep_ep::intranode::dispatch<8>(int4*)", "deep_ep::internode_ll::combine",
                 "deep_ep::elastic::dispatch_impl");
    assert_int_not_equal(pi_classify_kernel("deep_ep::layout::get_dispatch_layout"),
                         PI_CLASS_COLLECTIVE);
}

TEST(knows_each_class_on_nvidia_and_amd)
{
    ASSERT_CLASS(PI_CLASS_COPY, "__amd_rocclr_copyBuffer", "at::native::CatArrayBatchedCopy<int>",
                 "void at::native::elementwise_kernel<128, at::native::direct_copy_kernel_cuda>()");
    ASSERT_CLASS(PI_CLASS_ATTENTION, "flash_fwd_kernel", "fmha_cutlassF_f16", "attn_fwd",
                 "vllm::paged_attention_v1_kernel", "BatchDecodeWithPagedKVCacheKernel");
    ASSERT_CLASS(PI_CLASS_CONVOLUTION, "volta_scudnn_128x64", "winograd_nonfused", "Im2d2Col_v2");
    ASSERT_CLASS(PI_CLASS_GEMM, "ampere_sgemm_64x32_nn", "nvjet_hsh_64x8", "gemv2T_kernel",
                 "Cijk_Ailk_Bljk_MI16x16x1", "splitKreduce_kernel", "wvSplitK_hf [clone .kd]");
    ASSERT_CLASS(PI_CLASS_REDUCTION, "vectorized_layer_norm_kernel", "vllm::rms_norm_kernel",
                 "cudnn::bn_fw_tr_1C11_kernel", "cunn_SoftMaxForward", "at::native::reduce_kernel");
    ASSERT_CLASS(PI_CLASS_OPTIMIZER, "void (anonymous namespace)::multi_tensor_apply_kernel<A>(A)");
    ASSERT_CLASS(PI_CLASS_ELEMENTWISE, "vectorized_elementwise_kernel", "act_and_mul_kernel");
}

TEST(an_earlier_rule_wins)
{
    ASSERT_CLASS(PI_CLASS_FUSED, "triton_poi_fused_matmul_0", "triton_red_fused_softmax_1");
    ASSERT_CLASS(PI_CLASS_COPY, "vllm::reshape_and_cache_flash_kernel");
    ASSERT_CLASS(PI_CLASS_CONVOLUTION, "sm90_xmma_fprop_implicit_gemm", "igemm_fwd_gtcx_nhwc");
}

TEST(looks_inside_the_arguments_of_wrappers_only)
{
    ASSERT_CLASS(PI_CLASS_GEMM, "void cutlass::Kernel<cutlass_80_s1688gemm_tn>(Params)",
                 "_ZN7cutlass6KernelI9s1688gemmEEvT_");
    ASSERT_CLASS(PI_CLASS_ATTENTION, "void ck_tile::kentry<256, 2, ck_tile::FmhaFwdKernel<A>>(A)");
    ASSERT_CLASS(PI_CLASS_UNKNOWN, "void scatter<gemm_tag>(ncclComm*)");
}

TEST(bare_words_decide_nothing)
{
    ASSERT_CLASS(PI_CLASS_UNKNOWN, "", "convert_fp8", "RenormalizeKernel", "cutlass::reorder");
}

TEST(the_operator_refines_unknown_kernels_and_matrix_products_only)
{
    assert_int_equal(pi_refine_kernel_class(PI_CLASS_GEMM, "aten::cudnn_convolution"),
                     PI_CLASS_CONVOLUTION);
    assert_int_equal(pi_refine_kernel_class(PI_CLASS_UNKNOWN, "aten::mm"), PI_CLASS_GEMM);
    assert_int_equal(pi_refine_kernel_class(PI_CLASS_COPY, "aten::mm"), PI_CLASS_COPY);
    assert_int_equal(pi_refine_kernel_class(PI_CLASS_GEMM, "aten::einsum"), PI_CLASS_GEMM);
    assert_int_equal(pi_refine_kernel_class(PI_CLASS_UNKNOWN, NULL), PI_CLASS_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(collectives_include_custom_all_reduces_and_deep_ep),
        cmocka_unit_test(knows_each_class_on_nvidia_and_amd),
        cmocka_unit_test(an_earlier_rule_wins),
        cmocka_unit_test(looks_inside_the_arguments_of_wrappers_only),
        cmocka_unit_test(bare_words_decide_nothing),
        cmocka_unit_test(the_operator_refines_unknown_kernels_and_matrix_products_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
