"""What docs/findings.md lists under "Not" gets no finding."""

import pytest

from simulator import MS, US, Stall
from support.findings import FAULTS, ids, plan_ids
from support.program import analyze
from support.timeline import Timeline
from support.traces import renamed

UNSYNCED = {"sync_each_step": False}

# Changes to the finding's own job that leave the pattern's looks, and take away its cost or cause.
CHANGED = [
    ("input-pipeline", "behind the queue", {**UNSYNCED, "load_ns": 3 * MS}),
    (
        "input-pipeline",
        "first batch",
        {"load_ns": 20 * US, "stalls": (Stall("loader", 90 * MS, (1,)),)},
    ),
    ("gc-pause", "unlabelled", {"stacks": False}),
    ("gc-pause", "profiler's flush", {"stalls": (Stall("profiler", 6 * MS),)}),
    ("recompilation", "first step", {"stalls": (Stall("compile", 90 * MS, (1,)),)}),
    (
        "allocator-churn",
        "growing cache",
        {"empty_cache_ns": 0, "stalls": (Stall("warm-up", 40 * MS, (1, 4)),)},
    ),
    ("offloading", "each batch", {"offload_ns": 0, "copy_ns": 2 * MS}),
    ("pageable-copy", "tiny downloads", {"copy": "pinned", "sync_each_layer": True}),
    ("host-sync", "the GPU is refilled at once", {"python_ns": 10 * US, "kernel_ns": 2 * MS}),
    ("host-sync", "the profile's last", {"sync_each_layer": False}),
    ("exposed-copy", "hidden", {**UNSYNCED, "copy": "prefetched"}),
    ("unfused-optimizer", "a few kernels", {"optimizer_kernels": 8, "optimizer_weight": 8}),
    ("redundant-gradient-sync", "under no_sync", {"no_sync": True}),
    ("exposed-communication", "hidden", {"all_reduce_ns": 200 * US}),
    (
        "activation-recomputation",
        "gradient formulas",
        {"recompute": False, "activation_kernels": 5},
    ),
    ("unfused-attention", "a classifier's softmax", {"mixer": "attention", "vocabulary": 1024}),
    ("decode-bandwidth", "quantised", {"precision": "fp8"}),
    ("decode-bandwidth", "prefill", {"program": "serving", "prefill_every": 1, "shapes": False}),
    ("decode-bandwidth", "bound by latency", {"kernel_ns": 3 * US, "graph": True}),
    ("no-tensor-cores", "TF32", {"precision": "tf32", "shapes": True}),
    ("no-tensor-cores", "AMD's TF32", {"precision": "tf32", "shapes": True, "vendor": "amd"}),
    ("no-tensor-cores", "before Volta", {"generation": 60}),
    ("gemm-shape", "near the peak", {"vocabulary_tflops": 190}),
    ("gemm-shape", "thin", {"tokens": 64, "vocabulary_tflops": 2}),
    ("unfused-elementwise", "two kernels", {"activation_kernels": 2}),
    ("stream-serialization", "each fills the GPU", {"small_grid": 864}),
    ("small-grid", "beside another stream", {"looped_calls": 0, "branch_kernels": 4}),
    ("small-grid", "short kernels", {"kernel_ns": 15 * US, "graph": True}),
    ("launch-bound", "a full queue", {"kernel_ns": 200 * US, "queue_depth": 16}),
    ("launch-bound", "back to back", {"kernel_ns": 25 * US}),
    ("host-work", "behind the queue", {**UNSYNCED, "stalls": (Stall("checkpoint", 3 * MS),)}),
]

# The same timeline, with other names.
RENAMED = [
    ("layout-conversion", "amd", "batched_transpose_32x32_half", "direct_copy_kernel"),
    ("pageable-copy", "nvidia", "HtoD (Pageable -> Device)", "DtoD (Device -> Device)"),
    ("exposed-copy", "nvidia", "HtoD (Pinned -> Device)", "DtoD (Device -> Device)"),
    ("unfused-optimizer", "nvidia", "vectorized_elementwise_kernel", "multi_tensor_apply_kernel"),
    ("activation-recomputation", "nvidia", "GeluBackward0", "CompiledFunctionBackward"),
    ("no-tensor-cores", "nvidia", "ampere_sgemm", "ampere_dgemm"),
    ("no-tensor-cores", "nvidia", "ampere_sgemm_128x64_tn", "gemv2T_kernel_val"),
    ("no-tensor-cores", "nvidia", "ampere_sgemm_128x64_tn", "my_matmul"),
    (
        "unfused-elementwise",
        "nvidia",
        "void at::native::vectorized_elementwise_kernel",
        "triton_poi_fused_0",
    ),
]


@pytest.mark.parametrize(
    ("name", "changes"), [pytest.param(n, c, id=f"{n}: {why}") for n, why, c in CHANGED]
)
def test_a_changed_job(faulty, name, changes):
    assert name not in ids(analyze(faulty(name, **changes).path))


@pytest.mark.parametrize(("name", "vendor", "old", "new"), RENAMED)
def test_other_kernels_in_the_same_places(faulty, save, name, vendor, old, new):
    document = renamed(faulty(name, vendor).document(), old, new)
    assert name not in ids(analyze(save(document)))


def test_every_finding_has_a_look_alike():
    assert {case[0] for case in CHANGED + RENAMED} == set(FAULTS)


@pytest.mark.parametrize(("reduces_forward", "is_found"), [(False, True), (True, False)])
def test_tensor_parallelism_has_no_gradient_sync_to_skip(save, reduces_forward, is_found):
    timeline = Timeline()
    for step in range(4):
        start = step * 4200
        timeline.host("user_annotation", f"ProfilerStep#{step}", start, start + 4199)
        for at in (start + 20, start + 2020):
            timeline.kernel("ampere_bf16_s16816gemm", at, at + 490)
            second = "ncclDevKernel_AllReduce_Sum_bf16" if reduces_forward else "other"
            timeline.kernel(second, at + 491, at + 990, launched=at + 20)
            timeline.host("cpu_op", "MmBackward0", at + 30, at + 90)
            timeline.kernel("ampere_bf16_s16816gemm", at + 991, at + 1490, launched=at + 40)
            timeline.kernel(
                "ncclDevKernel_AllReduce_Sum_bf16", at + 1491, at + 1990, launched=at + 60
            )
            timeline.host("cuda_runtime", "cudaStreamSynchronize", at + 100, at + 1990)
        timeline.host("user_annotation", "Optimizer.step#SGD.step", start + 4012, start + 4040)
        timeline.kernel("multi_tensor_apply_kernel", start + 4030, start + 4190)
    assert ("redundant-gradient-sync" in ids(analyze(save(timeline.document())))) == is_found


@pytest.mark.parametrize(("is_requested", "is_found"), [(False, True), (True, False)])
def test_streams_may_wait_for_each_other_on_purpose(faulty, save, is_requested, is_found):
    document = faulty("stream-serialization").document()
    launches = [e for e in document["traceEvents"] if e["name"] == "cudaLaunchKernel"]
    for launch in launches if is_requested else ():
        wait = {"name": "cudaStreamWaitEvent", "ts": launch["ts"] - 2, "dur": 1, "args": {}}
        document["traceEvents"].append(launch | wait)
    assert ("stream-serialization" in ids(analyze(save(document)))) == is_found


@pytest.mark.parametrize("graph", [True, False])
def test_an_idle_server_gets_no_finding_for_waiting(simulated, graph):
    report = analyze(simulated("idle-server", precision="fp8", kernel_ns=MS, graph=graph).path)
    assert ids(report) == plan_ids(report, "later") == []


def test_no_fix_is_credited_with_hiding_the_profilers_pauses(faulty):
    job = faulty("gc-pause", kernel_ns=MS, stalls=(Stall("profiler", 9 * MS),))
    assert ids(analyze(job.path)) == []
