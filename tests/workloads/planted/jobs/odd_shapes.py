"""Fault: hidden layers 8,191 wide, which rules out the aligned kernels. Fix: pad to 8,192.

The padding is zeros and gets no gradient, so both sides learn the same function.
"""

from torch import nn
from torch.nn.functional import pad

from ..job import Job, Setup, Step
from ..training import SMOKE_SIZE, Size, linear, regression

GPU_SIZE = Size(rows=8192, width=2048, depth=3)


def block(setup: Setup, width: int) -> nn.Sequential:
    hidden = 4 * width - 1
    up, down = linear(setup, width, hidden), linear(setup, hidden, width)
    if setup.fixed:
        up.weight = nn.Parameter(pad(up.weight, (0, 0, 0, 1)))
        up.bias = nn.Parameter(pad(up.bias, (0, 1)))
        down.weight = nn.Parameter(pad(down.weight, (0, 1)))
        up.out_features = down.in_features = hidden + 1
    return nn.Sequential(up, nn.ReLU(), down)


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, smoke=SMOKE_SIZE)
    model = nn.Sequential(*(block(setup, size.width) for _ in range(size.depth)))
    trainer, inputs = regression(setup, size, model)
    return lambda _: trainer.step(inputs)


JOB = Job(build, "gemm-shape")
