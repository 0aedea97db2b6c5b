"""Fault: a full collection of a large heap every fourth step. Fix: every thousandth."""

import gc

from torch import Tensor

from ..job import Job, Setup, Step
from ..training import CPU_SIZE, SMOKE_SIZE, Size, mlp, regression

# Short steps, so that the work queued between two collections cannot hide one.
GPU_SIZE = Size(rows=8192, width=4096, depth=4)


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, cpu=CPU_SIZE, smoke=SMOKE_SIZE)
    trainer, inputs = regression(setup, size, mlp(setup, size))
    # Stands for a data set's index: objects that every full collection has to visit.
    records = [[number] for number in range(setup.size(gpu=500_000, cpu=100_000, smoke=10))]
    period = 1000 if setup.fixed else 4

    def step(number: int) -> Tensor:
        records[number % len(records)].append(number)
        outputs = trainer.step(inputs)
        if number % period == period - 1:
            gc.collect()
        return outputs

    return step


# PyTorch records its "Python GC" events only along with stacks.
JOB = Job(build, "gc-pause", needs_gpu=False, stacks=True)
