"""The knobs that describe a job. Every duration is in nanoseconds."""

from dataclasses import dataclass
from typing import Literal

US = 1_000
MS = 1_000_000

StallKind = Literal[
    "warm-up", "loader", "gc", "compile", "allocator", "checkpoint", "profiler", "requests"
]
Framework = Literal["trainer", "lightning", "deepspeed", "fsdp", "ddp"]


@dataclass(frozen=True)
class Stall:
    """The host stops launching work at the start of some steps."""

    kind: StallKind
    duration_ns: int
    steps: tuple[int, ...] | None = None  # Step numbers; None is every step.
    rank: int | None = None  # None is every rank.

    def applies(self, rank: int, step: int) -> bool:
        return self.rank in (None, rank) and (self.steps is None or step in self.steps)


@dataclass(frozen=True)
class Job:
    """A job and the way it is profiled. The defaults give a healthy training run."""

    program: Literal["training", "decode", "serving"] = "training"
    steps: int = 8
    first_step: int = 1  # Number of the first step; a trace without markers counts from 1.
    ranks: int = 1

    # Model
    layers: int = 4
    kernel_ns: int = 200 * US  # Each kernel takes this times its own weight.
    fused_activation: bool = False  # A Triton kernel, launched through the driver.
    graph: bool = False  # Replay the model with one graph launch.
    framework: Framework | None = None  # Some show only where stacks are recorded.

    # Forms of the model's layers. Weights are in units of kernel_ns.
    precision: Literal["bf16", "fp32", "tf32", "fp8"] = "bf16"
    precision_factor: float = 1.0  # On the time of matrix products that are not in bf16.
    mixer: Literal["attention", "unfused-attention", "convolution"] = "attention"
    score_weight: float = 0.8  # Of each pass over unfused attention's scores.
    conversion_weight: float = 0.0  # Of each change of layout around a convolution.
    activation_kernels: int = 1  # More spell the activation out in arithmetic.
    looped_calls: int = 0  # Small products in place of a block's one large product.
    looped_share: float = 0.7  # The time of each, as a share of the large one's.
    branch_kernels: int = 0  # Small products on each of two independent streams, in each block.
    small_grid: int = 24  # Blocks of those small products.
    vocabulary: int = 0  # Width of a last product, of `tokens` rows.
    vocabulary_tflops: float = 190.0  # The rate that it reaches.
    tokens: int = 4096

    # Training
    recompute: bool = False  # Activation checkpointing, of every block.
    offload_ns: int = 0  # To copy a block's activations to the host, and again to fetch them.
    micro_batches: int = 1
    no_sync: bool = True  # Reduce gradients on the last micro-batch only.
    optimizer_kernels: int = 0  # Elementwise ones, in place of the fused one.
    optimizer_weight: float = 2.5  # Of those together.
    empty_cache_ns: int = 0  # In the driver, to free the cache and fill it again in each step.
    evaluation_steps: tuple[int, ...] = ()
    evaluation_batches: int = 10

    # Host
    operator_ns: int = 12 * US  # Dispatch time of an operator, before its launch call.
    python_ns: int = 20 * US  # The user's own code, once a step and after every item().
    sync_each_step: bool = False  # loss.item()
    sync_each_layer: bool = False

    # Input
    load_ns: int = 100 * US  # To produce one batch in one process.
    loader_workers: int = 0
    copy_ns: int = 50 * US
    # The last two have a stream of their own, and the last copies the next step's batch.
    copy: Literal["pinned", "pageable", "prefetched", "ahead"] = "pinned"

    # Ranks
    all_reduce_ns: int = 200 * US  # Transfer time of one layer's gradients.
    slow_rank: int | None = None
    slow_rank_factor: float = 1.0  # On that rank's kernels.

    # Serving
    prefill_every: int = 5
    prefill_factor: float = 6.0  # On the kernels of a prefill step.

    stalls: tuple[Stall, ...] = ()

    # Machine
    queue_depth: int = 1024  # Launch calls block while this many are unfinished.
    shared_queue: bool = False  # Both compute streams feed one hardware queue, and take turns.
    sharing_factor: float = 1.15  # On kernels that do run side by side.
    launch_call_ns: int = 4 * US
    launch_latency_ns: int = 5 * US  # From a call's return to its start on an idle device.
    kernel_gap_ns: int = 1 * US  # Between queued activities.

    # Profiler
    markers: bool = True  # ProfilerStep ranges, in training and decode.
    shapes: bool = False
    stacks: bool = False
    stack_overhead_ns: int = 0  # Host time added to each frame when stacks are recorded.

    # Randomness
    seed: int = 0
    noise: float = 0.0  # Durations vary evenly by up to this fraction either way.
    tick_ns: int = US  # Varied durations are multiples of this; only era D can write less.
