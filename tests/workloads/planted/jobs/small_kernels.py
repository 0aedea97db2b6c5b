"""Fault: a recurrent network launches 2,000 kernels of a few microseconds. Fix: a CUDA graph.

The CPU has no graphs, so there both sides run the same code.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from ..job import Job, Setup, Step


def graphed(run: Callable[[], Tensor]) -> Step:
    # Libraries must have set themselves up before the capture, and not on the default stream.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            run()
    torch.cuda.current_stream().wait_stream(stream)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = run()

    # The graph holds only the addresses of the tensors that `run` reads: keep `run` alive.
    def replay(_: int, _owner: object = run) -> Tensor:
        graph.replay()
        return result

    return replay


def build(setup: Setup) -> Step:
    length, rows, width = setup.size(gpu=(1000, 64, 256), smoke=(4, 2, 16))
    weight = setup.random(width, width) * (2 / width) ** 0.5
    initial = setup.random(rows, width)

    def run() -> Tensor:
        state = initial
        for _ in range(length):
            state = torch.tanh(state @ weight)
        return state

    return graphed(run) if setup.fixed and setup.on_gpu else lambda _: run()


JOB = Job(build, "launch-bound")
