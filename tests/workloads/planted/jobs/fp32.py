"""Fault: matrix products in float32, with TF32 off as by default. Fix: autocast to bfloat16."""

from dataclasses import replace

import torch
from torch import Tensor

from ..job import Job, Setup, Step
from ..training import SMOKE_SIZE, Size, Trainer, mlp, sgd

# 1.1 TFLOP a step: over 20 ms on an H100 without its tensor cores.
GPU_SIZE = Size(rows=4096, width=4096, depth=3)


def build(setup: Setup) -> Step:
    setup = replace(setup, dtype=torch.float32)
    torch.set_float32_matmul_precision("highest")
    size = setup.size(gpu=GPU_SIZE, smoke=SMOKE_SIZE)
    model = mlp(setup, size)

    def forward(batch: Tensor) -> Tensor:
        with torch.autocast(setup.device.type, torch.bfloat16, enabled=setup.fixed):
            outputs: Tensor = model(batch)
        return outputs.float()

    trainer = Trainer(forward, setup.random(size.rows, size.width), sgd(model))
    inputs = setup.random(size.rows, size.width)
    return lambda _: trainer.step(inputs)


JOB = Job(build, "no-tensor-cores", tolerance=0.02)
