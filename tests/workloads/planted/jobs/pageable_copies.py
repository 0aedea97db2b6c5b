"""Fault: each 128 MiB batch is copied from pageable memory. Fix: pin it, and do not block."""

from ..job import Job, Setup, Step
from ..training import GPU_SIZE, SMOKE_SIZE, mlp, regression


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, smoke=SMOKE_SIZE)
    trainer, inputs = regression(setup, size, mlp(setup, size))
    batch = inputs.cpu()
    if setup.fixed and setup.on_gpu:
        batch = batch.pin_memory()
    return lambda _: trainer.step(batch.to(setup.device, non_blocking=setup.fixed))


JOB = Job(build, "pageable-copy")
