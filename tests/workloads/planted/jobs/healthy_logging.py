"""No fault, only look-alikes: a slow data set that workers hide, and a rare `.item()`.

The host spends most of its time inside that `.item()`, while the GPU works.
"""

from torch import Tensor

from ..job import Job, Setup, Step
from ..loading import train_from_loader


def build(setup: Setup) -> Step:
    train = train_from_loader(setup, workers=4)
    log: list[float] = []

    def step(number: int) -> Tensor:
        outputs = train(number)
        if number % 5 == 4:
            log.append(outputs.mean().item())
        return outputs

    return step


JOB = Job(build, finding=None)
