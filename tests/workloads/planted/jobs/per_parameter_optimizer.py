"""Fault: Adam updates 126 tensors one at a time, in about 900 kernels. Fix: `fused=True`."""

import torch
from torch import nn

from ..job import Job, Setup, Step
from ..training import SMOKE_SIZE, Size, Trainer, mlp

# A layer takes the GPU a little longer than it takes the host, until the optimizer is added.
GPU_SIZE = Size(rows=4096, width=2048, depth=32)


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, smoke=SMOKE_SIZE)
    model = mlp(setup, size, lambda: nn.LayerNorm(size.width)).to(setup.device, setup.dtype)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4, foreach=False, fused=setup.fixed)
    trainer = Trainer(model, setup.random(size.rows, size.width), optimizer)
    inputs = setup.random(size.rows, size.width)
    return lambda _: trainer.step(inputs)


JOB = Job(build, "unfused-optimizer")
