"""Fault: the training process loads each batch itself, for 25 ms. Fix: four workers."""

from ..job import Job, Setup, Step
from ..loading import train_from_loader


def build(setup: Setup) -> Step:
    return train_from_loader(setup, workers=4 if setup.fixed else 0)


JOB = Job(build, "input-pipeline", needs_gpu=False)
