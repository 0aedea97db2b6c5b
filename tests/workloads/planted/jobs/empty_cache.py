"""Fault: `empty_cache()` after each step, so the next allocates afresh. Fix: remove the call."""

import torch
from torch import Tensor

from ..job import Job, Setup, Step
from ..training import SMOKE_SIZE, Size, mlp, regression

# Each activation and each gradient is large enough to be an allocation of its own.
GPU_SIZE = Size(rows=4096, width=4096, depth=12)


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, smoke=SMOKE_SIZE)
    trainer, inputs = regression(setup, size, mlp(setup, size))

    def step(_: int) -> Tensor:
        outputs = trainer.step(inputs)
        trainer.optimizer.zero_grad()
        if not setup.fixed:
            torch.cuda.empty_cache()
        return outputs

    return step


JOB = Job(build, "allocator-churn")
