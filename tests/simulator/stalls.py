"""What the host does during each kind of stall, and how the profile shows it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .host import Host
from .job import StallKind


@contextmanager
def in_data_loader(host: Host) -> Iterator[None]:
    iterator = "MultiProcessing" if host.job.loader_workers else "SingleProcess"
    with (
        host.user_frame("train.py(31): next_batch"),
        host.library_frame("torch/utils/data/dataloader.py(703): __next__", "input"),
        host.range(f"enumerate(DataLoader)#_{iterator}DataLoaderIter.__next__", "input"),
    ):
        yield


def _loader(host: Host, duration_ns: int) -> None:
    with in_data_loader(host):
        host.work(duration_ns)


def _warm_up(host: Host, duration_ns: int) -> None:
    with host.operator("aten::empty"), host.call("cudaMalloc", "allocator"):
        host.work(duration_ns / 4)
    with host.operator("aten::cudnn_convolution"), host.call("cudaFuncGetAttributes"):
        host.work(duration_ns * 3 / 4)


def _gc(host: Host, duration_ns: int) -> None:
    with host.library_frame("<built-in function collect>", "gc"):
        host.work(duration_ns)


def _compile(host: Host, duration_ns: int) -> None:
    with host.range("_compile.compile_inner (dynamo_timed)", "compile"):
        host.work(duration_ns)


def _allocator(host: Host, duration_ns: int) -> None:
    with (
        host.library_frame("torch/cuda/memory.py(207): empty_cache", "allocator"),
        host.call("cudaFree", "allocator"),
    ):
        host.work(duration_ns / 2)
    with host.operator("aten::empty"), host.call("cudaMalloc", "allocator"):
        host.work(duration_ns / 2)


def _checkpoint(host: Host, duration_ns: int) -> None:
    with host.user_frame("train.py(64): save_checkpoint"):
        host.work(duration_ns)


def _profiler(host: Host, duration_ns: int) -> None:
    with host.call("cudaStreamIsCapturing"), host.overhead("Buffer Flush"):
        host.work(duration_ns)


def _requests(host: Host, duration_ns: int) -> None:
    with (
        host.library_frame("vllm/v1/engine/core.py(728): _process_input_queue", "requests"),
        host.library_frame("queue.py(154): get"),
    ):
        host.work(duration_ns)


_STALLS: dict[StallKind, Callable[[Host, int], None]] = {
    "loader": _loader,
    "warm-up": _warm_up,
    "gc": _gc,
    "compile": _compile,
    "allocator": _allocator,
    "checkpoint": _checkpoint,
    "profiler": _profiler,
    "requests": _requests,
}


def run_stalls(host: Host, step: int) -> None:
    for stall in host.job.stalls:
        if stall.applies(host.rank, step):
            _STALLS[stall.kind](host, stall.duration_ns)
