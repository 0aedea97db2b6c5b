"""Fault: GELU spelt out as eight operators on 128 MiB tensors. Fix: the one fused operator."""

import math

import torch
from torch import Tensor, nn

from ..job import Job, Setup, Step
from ..training import SMOKE_SIZE, Size, mlp, regression

GPU_SIZE = Size(rows=32768, width=2048, depth=6)


class UnfusedGelu(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return 0.5 * x * (1.0 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x.pow(3))))


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, smoke=SMOKE_SIZE)
    model = mlp(setup, size, lambda: nn.GELU("tanh") if setup.fixed else UnfusedGelu())
    trainer, inputs = regression(setup, size, model)
    return lambda _: trainer.step(inputs)


JOB = Job(build, "unfused-elementwise")
