"""Fault: attention writes out 1 GiB of scores a layer. Fix: `scaled_dot_product_attention`."""

from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from ..attention import SMOKE_SIZE, AttentionSize, train_attention
from ..job import Job, Setup, Step

GPU_SIZE = AttentionSize(batch=8, length=2048, heads=16, width=1024, depth=3)


def attend_unfused(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    scale: float = query.shape[-1] ** -0.5
    scores = query @ key.transpose(-2, -1) * scale
    return scores.softmax(dim=-1) @ value


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, smoke=SMOKE_SIZE)
    if setup.fixed:
        return train_attention(setup, size, scaled_dot_product_attention)
    return train_attention(setup, size, attend_unfused)


JOB = Job(build, "unfused-attention")
