"""Training a stack of self-attention layers."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from .job import Setup, Step
from .training import Trainer, sgd

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


class AttentionSize(NamedTuple):
    batch: int
    length: int
    heads: int
    width: int
    depth: int


SMOKE_SIZE = AttentionSize(batch=2, length=8, heads=2, width=16, depth=2)


class SelfAttention(nn.Module):
    def __init__(self, size: AttentionSize, attend: Attend) -> None:
        super().__init__()
        self.heads = size.heads
        self.attend = attend
        self.projections = nn.ModuleList(
            nn.Linear(size.width, size.width, bias=False) for _ in ("query", "key", "value")
        )
        self.output = nn.Linear(size.width, size.width, bias=False)

    def forward(self, inputs: Tensor) -> Tensor:
        query, key, value = (
            project(inputs).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for project in self.projections
        )
        attended = self.attend(query, key, value).transpose(1, 2).flatten(2)
        outputs: Tensor = inputs + self.output(attended)
        return outputs


def train_attention(setup: Setup, size: AttentionSize, attend: Attend) -> Step:
    with setup.device:
        model = nn.Sequential(*(SelfAttention(size, attend) for _ in range(size.depth)))
    model.to(setup.dtype)
    inputs = setup.random(size.batch, size.length, size.width)
    trainer = Trainer(model, setup.random(*inputs.shape), sgd(model))
    return lambda _: trainer.step(inputs)
