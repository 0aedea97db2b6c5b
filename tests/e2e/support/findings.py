"""Reads findings, and holds their savings against jobs that are really fixed."""

from dataclasses import replace

from simulator import MS, SCENARIOS, US, Stall, simulate
from simulator.trial import mean_step_ns

_BASE = replace(SCENARIOS["healthy"], steps=6, layers=2, stacks=True)
_LOGGING = replace(_BASE, sync_each_step=True)
_RANKS = replace(_BASE, ranks=2, all_reduce_ns=3 * MS)

# For each id, a job without noise that has this fault, and the changes that fix it.
FAULTS = {
    "input-pipeline": (replace(_LOGGING, load_ns=8 * MS), {"loader_workers": 8}),
    "gc-pause": (replace(_LOGGING, stalls=(Stall("gc", 6 * MS),)), {"stalls": ()}),
    "recompilation": (
        replace(_LOGGING, fused_activation=True, stalls=(Stall("compile", 20 * MS),)),
        {"stalls": ()},
    ),
    "allocator-churn": (replace(_BASE, empty_cache_ns=3 * MS), {"empty_cache_ns": 0}),
    "offloading": (replace(_BASE, offload_ns=MS), {"offload_ns": 0}),
    "pageable-copy": (
        replace(_BASE, copy="pageable", copy_ns=3 * MS),
        {"copy": "pinned", "copy_ns": MS},
    ),
    "host-sync": (
        replace(_BASE, sync_each_layer=True, python_ns=500 * US),
        {"sync_each_layer": False},
    ),
    "exposed-copy": (replace(_LOGGING, copy_ns=2 * MS), {"copy": "ahead"}),
    "unfused-optimizer": (
        replace(_BASE, kernel_ns=50 * US, optimizer_kernels=125),
        {"optimizer_kernels": 0},
    ),
    "redundant-gradient-sync": (replace(_RANKS, micro_batches=3, no_sync=False), {"no_sync": True}),
    "exposed-communication": (_RANKS, {"all_reduce_ns": 1500 * US}),
    "activation-recomputation": (replace(_BASE, recompute=True), {"recompute": False}),
    "unfused-attention": (replace(_BASE, mixer="unfused-attention"), {"mixer": "attention"}),
    "layout-conversion": (
        replace(_BASE, mixer="convolution", conversion_weight=0.5),
        {"conversion_weight": 0},
    ),
    "decode-bandwidth": (
        replace(_BASE, program="decode", layers=8, shapes=True),
        {"precision": "fp8", "precision_factor": 0.6},
    ),
    "no-tensor-cores": (
        replace(_BASE, precision="fp32", precision_factor=4),
        {"precision": "bf16"},
    ),
    "gemm-shape": (
        replace(_BASE, shapes=True, vocabulary=50257, vocabulary_tflops=60),
        {"vocabulary": 50304, "vocabulary_tflops": 190},
    ),
    "unfused-elementwise": (replace(_BASE, activation_kernels=5), {"fused_activation": True}),
    "stream-serialization": (
        replace(_BASE, branch_kernels=3, small_grid=48, shared_queue=True),
        {"shared_queue": False},
    ),
    "small-grid": (replace(_BASE, looped_calls=4, looped_share=0.75), {"looped_calls": 0}),
    "launch-bound": (
        replace(_BASE, kernel_ns=4 * US, copy_ns=4 * US, load_ns=20 * US, layers=4),
        {"graph": True},
    ),
    "host-work": (replace(_LOGGING, stalls=(Stall("checkpoint", 6 * MS),)), {"stalls": ()}),
}


def ids(report):
    return [finding["id"] for finding in report["findings"]]


def finding(report, name):
    assert name in ids(report)
    return report["findings"][ids(report).index(name)]


def plan_ids(report, part):
    return [lead["id"] for lead in report["plan"][part]]


def place(found):
    """The finding's source line as "file:line", or None, and its operator."""
    [where] = found["where"]
    source = where["source"]
    return source and f"{source['file']}:{source['line']}", where["operator"]


def real_saving(report, job, **fix):
    """What the fix really gains, over the steps that the report counts."""
    return 1 - mean_step_ns(simulate(replace(job, **fix)), report) / mean_step_ns(
        simulate(job), report
    )
