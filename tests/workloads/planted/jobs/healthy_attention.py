"""No fault: wide layers of fused attention."""

from torch.nn.functional import scaled_dot_product_attention

from ..attention import SMOKE_SIZE, AttentionSize, train_attention
from ..job import Job, Setup, Step

GPU_SIZE = AttentionSize(batch=4, length=2048, heads=32, width=4096, depth=2)


def build(setup: Setup) -> Step:
    size = setup.size(gpu=GPU_SIZE, smoke=SMOKE_SIZE)
    return train_attention(setup, size, scaled_dot_product_attention)


JOB = Job(build, finding=None)
