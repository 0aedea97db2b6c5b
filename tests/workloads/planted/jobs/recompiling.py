"""Fault: a model compiled for fixed shapes gets a new one every fourth step. Fix: `dynamic=True`.

The `eager` backend traces the model but generates no code, so it needs no C++ compiler.
"""

import torch
import torch._dynamo
from torch import Tensor

from ..job import Job, Setup, Step
from ..training import CPU_SIZE, SMOKE_SIZE, Size, Trainer, mlp, sgd

# Short steps, so that the work queued between two compilations cannot hide one.
GPU_SIZE = Size(rows=8192, width=4096, depth=4)
PERIOD = 4


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, cpu=CPU_SIZE, smoke=SMOKE_SIZE)
    # Keeps the GPU's matrix products aligned, and changes the work by a few percent in all.
    rows_dropped = setup.size(gpu=8, cpu=1, smoke=1)
    model = mlp(setup, size)

    torch.compiler.reset()
    # By default the ninth shape would end the compiling, and the fault with it.
    torch._dynamo.config.cache_size_limit = 64

    @torch.compile(backend="eager", dynamic=setup.fixed)
    def forward(batch: Tensor) -> Tensor:
        outputs: Tensor = model(batch)
        return outputs

    trainer = Trainer(forward, setup.random(size.rows, size.width), sgd(model))
    inputs = setup.random(size.rows, size.width)

    def step(number: int) -> Tensor:
        # Batches shrink rather than grow, so that the allocator's cached blocks still fit.
        rows = size.rows - rows_dropped * (1 + (number + 1) // PERIOD)
        return trainer.step(inputs[:rows].detach())

    return step


JOB = Job(build, "recompilation", needs_gpu=False)
