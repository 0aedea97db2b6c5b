"""Fault: the model is saved every fourth step. Fix: every thousandth."""

import torch
from torch import Tensor

from ..job import Job, Setup, Step
from ..training import CPU_SIZE, SMOKE_SIZE, Size, mlp, regression

# 128 MiB to save, and short steps, so that the work queued between two saves cannot hide one.
GPU_SIZE = Size(rows=8192, width=4096, depth=4)


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, cpu=CPU_SIZE, smoke=SMOKE_SIZE)
    model = mlp(setup, size)
    # The CPU's model is so small that it needs frozen weights to be slow to save.
    model.register_buffer("frozen", setup.random(setup.size(gpu=1, cpu=2**24, smoke=1)))
    trainer, inputs = regression(setup, size, model)
    period = 1000 if setup.fixed else 4

    def step(number: int) -> Tensor:
        outputs = trainer.step(inputs)
        if number % period == period - 1:
            torch.save(model.state_dict(), setup.scratch / "checkpoint.pt")
        return outputs

    return step


# Writing a file runs no operator, so only a stack can name it.
JOB = Job(build, "host-work", needs_gpu=False, stacks=True)
