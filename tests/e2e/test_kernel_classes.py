"""Kernels are classed by name, and collectives count as communication whoever wrote them."""

from collections import Counter

import pytest

from simulator import Dialect
from support.program import analyze, rows
from support.reports import only_device
from support.timeline import Timeline

COLLECTIVES = [
    "ncclKernel_AllReduce_RING_LL_Sum_float(ncclWorkElem)",
    "ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)",
    "void vllm::cross_device_reduce_1stage<__nv_bfloat16, 8>(vllm::RankData*, int)",
    "_ZN4vllm26cross_device_reduce_2stageI6__halfLi4EEEvPNS_8RankDataE",
    "void flashinfer::trtllm_allreduce_fusion::allreduce_fusion_kernel_oneshot_lamport<1>()",
    "void c10d::multimem_all_reduce_kernel<c10::BFloat16, 16>(c10::BFloat16*)",
    "void deep_ep::intranode::dispatch<8, 768, 8192>(int4*, float*)",
    "void deep_ep::internode_ll::combine<false, 7168, 9>(void*)",
]
OTHERS = {
    "nvjet_tst_128x256_64x4_2x1_v_bz_coopA_TNT": "gemm",
    "void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_128x128_32x3_nn_align4>(Params)": "gemm",
    "fmha_cutlassF_f16_aligned_64x64_rf_sm80(Params)": "attention",
    "void vllm::rms_norm_kernel<c10::Half>(c10::Half*)": "reduction",
    "void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float> >(int)": "reduction",
    "triton_poi_fused_all_reduce_convolution_3": "fused",
    "void at::native::elementwise_kernel<128, 2, direct_copy_kernel_cuda>(int)": "copy",
    "__amd_rocclr_copyBuffer": "copy",
    "void deep_ep::layout::get_dispatch_layout<256, 4, 8>(long const*)": "unknown",
    "void my_kernel<nccl_like_tag>(gemm_arguments)": "unknown",
}


@pytest.fixture
def trace_of(save):
    def write(name):
        timeline = Timeline()
        timeline.kernel(name, 10, 110)
        return save(timeline.document())

    return write


@pytest.mark.parametrize("name", COLLECTIVES)
def test_a_collective_is_communication(trace_of, name):
    path = trace_of(name)
    budget = only_device(analyze(path))["budget"]
    assert (budget["exposed_communication_ns"], budget["compute_ns"]) == (100_000, 0)
    assert [row["class"] for row in rows("kernels", path, "--by", "class")] == ["collective"]


@pytest.mark.parametrize("name", OTHERS)
def test_other_kernels_are_classed_by_their_function(trace_of, name):
    assert [r["class"] for r in rows("kernels", trace_of(name), "--by", "class")] == [OTHERS[name]]


def test_a_rocm_copy_is_a_kernel_in_the_totals_and_a_copy_in_the_budget(trace_of):
    device = only_device(analyze(trace_of("__amd_rocclr_copyBuffer")))
    assert (device["totals"]["kernel_count"], device["totals"]["copy_count"]) == (1, 0)
    assert (device["budget"]["exposed_copy_ns"], device["budget"]["compute_ns"]) == (100_000, 0)


@pytest.mark.parametrize("vendor", ["nvidia", "amd"])
def test_each_class_of_a_training_job_has_its_true_time(simulated, vendor):
    trace = simulated("healthy-ranks", Dialect(vendor=vendor), steps=3, fused_activation=True)
    true = Counter()
    for step in (step for truth in trace.truths for step in truth.steps):
        for kernel, duration in step.kernel_ns.items():
            true[kernel.kernel_class] += duration
    table = rows("kernels", trace.path, "--by", "class", "--steps", "all")
    assert {row["class"]: row["total_ns"] for row in table if row["class"] != "copy"} == true
