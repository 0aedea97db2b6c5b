"""No fault: large aligned matrix products on data that is already on the device."""

from ..job import Job, Setup, Step
from ..training import CPU_SIZE, GPU_SIZE, SMOKE_SIZE, mlp, regression


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, cpu=CPU_SIZE, smoke=SMOKE_SIZE)
    trainer, inputs = regression(setup, size, mlp(setup, size))
    return lambda _: trainer.step(inputs)


JOB = Job(build, finding=None, needs_gpu=False)
