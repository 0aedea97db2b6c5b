"""Fault: a metric is added up with `.item()`, sample by sample. Fix: add it up on the device.

Both sides launch one activity a sample, so only the waiting differs.
"""

import torch
from torch import Tensor

from ..job import Job, Setup, Step
from ..training import GPU_SIZE, SMOKE_SIZE, mlp, regression


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, smoke=SMOKE_SIZE)
    samples = setup.size(gpu=256, smoke=4)
    trainer, inputs = regression(setup, size, mlp(setup, size))

    def step(_: int) -> Tensor:
        scores = trainer.step(inputs).view(samples, -1).norm(dim=1).float()
        if setup.fixed:
            return torch.as_tensor(sum(score for score in scores))
        return torch.as_tensor(sum(score.item() for score in scores))

    return step


JOB = Job(build, "host-sync")
