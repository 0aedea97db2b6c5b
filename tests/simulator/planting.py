"""Seeded random jobs: a healthy one, one fault planted in it, and the same job really fixed.

The ranges are assumptions about real jobs and fixes, and owe nothing to the rules' parameters.
Models have few layers to keep their traces small, so faults are sized as shares of the step.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from .dialect import Dialect, Era, Vendor
from .job import MS, US, Job, Stall, StallKind

# In units of Job.kernel_ns.
_BLOCK_FORWARD = 3.75
_BLOCK_BACKWARD = 6.75
_OUTSIDE_BLOCKS = 3.5
_PEAK_TFLOPS = {"nvidia": 312, "amd": 1307}
_ERAS: dict[Vendor, tuple[Era, ...]] = {"nvidia": ("A", "B", "C", "D"), "amd": ("B", "C", "D")}

Pair = tuple[Job, Job]  # With the fault, and fixed.


@dataclass(frozen=True)
class Planted:
    cause: str | None  # A finding's id; None in a healthy job.
    seed: int
    job: Job
    fixed: Job
    dialect: Dialect


def _device_ns(job: Job) -> float:
    """About how long the healthy model's kernels take in a step."""
    if job.program != "training":
        return job.kernel_ns * job.layers * _BLOCK_FORWARD
    return job.kernel_ns * (job.layers * (_BLOCK_FORWARD + _BLOCK_BACKWARD) + _OUTSIDE_BLOCKS)


class _Draw(random.Random):
    vendor: Vendor = "nvidia"

    def duration(self, shortest_ns: float, longest_ns: float) -> int:
        """Evenly on a logarithmic scale."""
        return round(math.exp(self.uniform(math.log(shortest_ns), math.log(longest_ns))))

    def share(self, job: Job, least: float, most: float) -> int:
        return self.duration(least * _device_ns(job), most * _device_ns(job))

    def some_steps(self, job: Job) -> tuple[int, ...]:
        """One or two, and not the first, in which anything may be warm-up."""
        return tuple(sorted(self.sample(range(2, job.steps + 1), self.randint(1, 2))))

    def job(
        self, kernel_ns: tuple[int, int] = (150 * US, 2 * MS), layers: tuple[int, int] = (2, 4)
    ) -> Job:
        """A healthy training job. Half of them read their loss back in every step."""
        job = Job(
            steps=self.randint(5, 8),
            layers=self.randint(*layers),
            kernel_ns=self.duration(*kernel_ns),
            operator_ns=self.randint(6, 20) * US,
            launch_call_ns=self.randint(3, 7) * US,
            launch_latency_ns=self.randint(3, 8) * US,
            kernel_gap_ns=self.randint(1, 2) * US,
            sync_each_step=self.random() < 0.5,
            loader_workers=self.choice((4, 8)),
            shapes=self.random() < 0.5,
            stacks=self.random() < 0.3,
            stack_overhead_ns=self.randint(0, 2) * US,
            noise=self.uniform(0.02, 0.15),
            seed=self.getrandbits(32),
        )
        return replace(
            job,
            python_ns=self.share(job, 0.001, 0.005),
            load_ns=self.share(job, 0.2, 1.5),
            copy_ns=self.share(job, 0.002, 0.015),
        )

    def server(self) -> Job:
        job = replace(
            self.job((40 * US, 200 * US), (12, 24)),
            program="serving",
            steps=self.randint(10, 16),
            prefill_every=self.randint(7, 10),
            prefill_factor=self.uniform(2, 6),
            graph=True,
        )
        return replace(job, python_ns=self.share(job, 0.002, 0.01))

    def ranks(self, least: float, most: float) -> Job:
        """Reducing a block's gradients takes between these shares of its backward pass."""
        job = replace(self.job(), ranks=2, framework="ddp")
        block_ns = _BLOCK_BACKWARD * job.kernel_ns
        microseconds = self.duration(least * block_ns, most * block_ns) // US
        return replace(job, all_reduce_ns=microseconds * US)


def _quantised(draw: _Draw, job: Job) -> Job:
    return replace(job, precision="fp8", precision_factor=draw.uniform(0.55, 0.8))


def _healthy(draw: _Draw) -> Pair:
    kind = draw.random()
    if kind < 0.2:
        job = _quantised(draw, draw.server())
    elif kind < 0.4:
        job = draw.ranks(0.05, 0.3)
    else:
        job = replace(draw.job(), mixer=draw.choice(("attention", "convolution")))
    return job, job


def _stalled(draw: _Draw, job: Job, kind: StallKind, least: float, most: float) -> Pair:
    """The job logs its loss, or the host's lead would hide a stall in so short a profile."""
    job = replace(job, sync_each_step=True)
    stall = Stall(kind, draw.share(job, least, most), draw.some_steps(job))
    return replace(job, stalls=(stall,)), job


def _input_pipeline(draw: _Draw) -> Pair:
    job = draw.job()
    if draw.random() < 0.3:
        job = replace(job, loader_workers=2, load_ns=2 * draw.share(job, 1.3, 3))
        return job, replace(job, loader_workers=4)
    load_ns = draw.share(job, 0.3 if job.sync_each_step else 1.3, 3)
    job = replace(job, loader_workers=0, load_ns=load_ns)
    return job, replace(job, loader_workers=8)


def _gc_pause(draw: _Draw) -> Pair:
    """Only stacks name a collection."""
    return _stalled(draw, replace(draw.job(), stacks=True), "gc", 1, 4)


def _recompilation(draw: _Draw) -> Pair:
    return _stalled(draw, replace(draw.job(), fused_activation=True), "compile", 3, 50)


def _host_work(draw: _Draw) -> Pair:
    job = draw.job()
    if draw.random() < 0.5:
        return _stalled(draw, job, "checkpoint", 2, 20)
    batches = draw.randint(6, 16)
    return replace(job, evaluation_steps=draw.some_steps(job), evaluation_batches=batches), job


def _allocator_churn(draw: _Draw) -> Pair:
    job = draw.job()
    return replace(job, empty_cache_ns=draw.share(job, 0.1, 0.8)), job


def _offloading(draw: _Draw) -> Pair:
    job = draw.job()
    return replace(job, offload_ns=draw.share(job, 0.2, 1.5) // (2 * job.layers)), job


def _pageable_copy(draw: _Draw) -> Pair:
    job = draw.job()
    copy_ns = draw.share(job, 0.15, 0.8)
    return replace(job, copy="pageable", copy_ns=copy_ns), replace(job, copy_ns=copy_ns // 3)


def _exposed_copy(draw: _Draw) -> Pair:
    job = draw.job()
    job = replace(job, copy_ns=draw.share(job, 0.1, 0.6))
    return job, replace(job, copy="ahead")


def _host_sync(draw: _Draw) -> Pair:
    job = replace(draw.job((50 * US, 150 * US)), python_ns=draw.duration(100 * US, 600 * US))
    return replace(job, sync_each_layer=True), replace(job, sync_each_step=False)


def _launch_bound(draw: _Draw) -> Pair:
    job = draw.job((2 * US, 8 * US), (4, 8))
    return job, replace(job, graph=True)


def _unfused_optimizer(draw: _Draw) -> Pair:
    job = draw.job((30 * US, 100 * US), (2, 3))
    kernels = 7 * draw.randint(8, 12) * job.layers  # Operations, and a block's parameters.
    return replace(job, optimizer_kernels=kernels, optimizer_weight=draw.uniform(2, 4)), job


def _redundant_gradient_sync(draw: _Draw) -> Pair:
    job = replace(draw.ranks(1, 3), micro_batches=draw.randint(2, 4), steps=5)
    return replace(job, no_sync=False), job


def _exposed_communication(draw: _Draw) -> Pair:
    job = draw.ranks(1.2, 4)
    return job, replace(job, all_reduce_ns=job.all_reduce_ns // (2 * US) * US)


def _activation_recomputation(draw: _Draw) -> Pair:
    job = draw.job()
    return replace(job, recompute=True), job


def _unfused_attention(draw: _Draw) -> Pair:
    job = draw.job()
    return replace(job, mixer="unfused-attention", score_weight=draw.uniform(0.4, 1.5)), job


def _layout_conversion(draw: _Draw) -> Pair:
    job = replace(draw.job(), mixer="convolution")
    return replace(job, conversion_weight=draw.uniform(0.2, 0.7)), job


def _decode_bandwidth(draw: _Draw) -> Pair:
    job = draw.server()
    return job, _quantised(draw, job)


def _no_tensor_cores(draw: _Draw) -> Pair:
    job = draw.job()
    return replace(job, precision="fp32", precision_factor=draw.uniform(2.5, 8)), job


def _gemm_shape(draw: _Draw) -> Pair:
    """With shapes, since on AMD no kernel's name tells."""
    job = replace(draw.job(), shapes=True)
    tflops = _PEAK_TFLOPS[draw.vendor] * draw.uniform(0.45, 0.75)
    width = draw.choice((30522, 32001, 50257))
    tokens = round(draw.share(job, 0.05, 0.15) * tflops * 1e3 / (2 * 768 * width) / 128 + 1) * 128
    fixed = replace(job, vocabulary=-(-width // 64) * 64, vocabulary_tflops=tflops, tokens=tokens)
    return replace(fixed, vocabulary=width, vocabulary_tflops=tflops / draw.uniform(2, 5)), fixed


def _unfused_elementwise(draw: _Draw) -> Pair:
    job = replace(draw.job(), activation_kernels=draw.randint(4, 9))
    return job, replace(job, fused_activation=True)


def _stream_serialization(draw: _Draw) -> Pair:
    job = replace(
        draw.job(),
        branch_kernels=draw.randint(2, 5),
        small_grid=draw.randint(32, 54),
        sharing_factor=draw.uniform(1, 1.4),
    )
    return replace(job, shared_queue=True), job


def _small_grid(draw: _Draw) -> Pair:
    job = draw.job()
    calls = draw.randint(3, 6)
    share = draw.uniform(0.5, 0.9)
    return replace(job, looped_calls=calls, looped_share=share, small_grid=108 // calls), job


_FAULTS: dict[str, Callable[[_Draw], Pair]] = {
    "input-pipeline": _input_pipeline,
    "gc-pause": _gc_pause,
    "recompilation": _recompilation,
    "allocator-churn": _allocator_churn,
    "offloading": _offloading,
    "pageable-copy": _pageable_copy,
    "host-sync": _host_sync,
    "exposed-copy": _exposed_copy,
    "unfused-optimizer": _unfused_optimizer,
    "redundant-gradient-sync": _redundant_gradient_sync,
    "exposed-communication": _exposed_communication,
    "activation-recomputation": _activation_recomputation,
    "unfused-attention": _unfused_attention,
    "layout-conversion": _layout_conversion,
    "decode-bandwidth": _decode_bandwidth,
    "no-tensor-cores": _no_tensor_cores,
    "gemm-shape": _gemm_shape,
    "unfused-elementwise": _unfused_elementwise,
    "stream-serialization": _stream_serialization,
    "small-grid": _small_grid,
    "launch-bound": _launch_bound,
    "host-work": _host_work,
}
CAUSES = tuple(_FAULTS)


def plant(cause: str | None, seed: int) -> Planted:
    draw = _Draw(f"{cause}/{seed}")
    draw.vendor = "amd" if draw.random() < 0.3 else "nvidia"
    dialect = Dialect(draw.choice(_ERAS[draw.vendor]), draw.vendor, "one-line")
    job, fixed = (_FAULTS[cause] if cause else _healthy)(draw)
    return Planted(cause, seed, job, fixed, dialect)


def population(faulty: int, healthy: int, first_seed: int = 0) -> list[Planted]:
    """The causes take turns, and the healthy jobs follow."""
    causes = [CAUSES[index % len(CAUSES)] for index in range(faulty)] + [None] * healthy
    return [plant(cause, seed) for seed, cause in enumerate(causes, first_seed)]
