"""The parts that the jobs share. Left as they are, they make a job with nothing to fix."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .job import Setup


class Size(NamedTuple):
    rows: int
    width: int
    depth: int


# 6 TFLOP a step in 11 matrix products: about 10 ms on an H100, with the host far ahead.
GPU_SIZE = Size(rows=16384, width=4096, depth=4)
CPU_SIZE = Size(rows=256, width=256, depth=4)
SMOKE_SIZE = Size(rows=64, width=16, depth=2)


def linear(setup: Setup, inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, device=setup.device, dtype=setup.dtype)
    # The default lets a deep network's activations fade, and GPUs multiply zeros faster.
    nn.init.kaiming_normal_(layer.weight)
    return layer


def mlp(setup: Setup, size: Size, activation: Callable[[], nn.Module] = nn.ReLU) -> nn.Sequential:
    model = nn.Sequential(linear(setup, size.width, size.width))
    for _ in range(size.depth - 1):
        model.extend([activation(), linear(setup, size.width, size.width)])
    return model


class Trainer:
    """Fits a model to one target. Nothing here waits for the device or copies to it."""

    def __init__(
        self,
        model: Callable[[Tensor], Tensor],
        target: Tensor,
        optimizer: torch.optim.Optimizer,
    ) -> None:
        self.model = model
        self.target = target
        self.optimizer = optimizer

    def step(self, inputs: Tensor) -> Tensor:
        self.optimizer.zero_grad()
        outputs = self.model(inputs)
        nn.functional.mse_loss(outputs, self.target[: len(outputs)]).backward()
        self.optimizer.step()
        return outputs.detach()


def sgd(model: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.SGD(model.parameters(), lr=0.01, fused=True)


def regression(setup: Setup, size: Size, model: nn.Module) -> tuple[Trainer, Tensor]:
    """A trainer for the model, and a batch that is already on the device."""
    trainer = Trainer(model, setup.random(size.rows, size.width), sgd(model))
    return trainer, setup.random(size.rows, size.width)
