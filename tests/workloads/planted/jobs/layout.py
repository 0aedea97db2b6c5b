"""Fault: 16-bit convolutions on NCHW tensors, which cuDNN transposes. Fix: `channels_last`."""

import torch
from torch import nn

from ..job import Job, Setup, Step
from ..training import Trainer, sgd


def build(setup: Setup) -> Step:
    # Few channels on large images, so that a transposition costs much beside its convolution.
    batch, channels, side, depth = setup.size(gpu=(64, 128, 112, 6), smoke=(2, 8, 8, 2))
    torch.backends.cudnn.benchmark = True
    model = nn.Sequential()
    for _ in range(depth):
        convolution = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        nn.init.kaiming_normal_(convolution.weight)
        model.extend([convolution, nn.ReLU()])
    model.to(setup.device, setup.dtype)
    inputs = setup.random(batch, channels, side, side)
    target = setup.random(batch, channels, side, side)
    if setup.fixed:
        model.to(memory_format=torch.channels_last)
        inputs = inputs.to(memory_format=torch.channels_last)
        target = target.to(memory_format=torch.channels_last)
    trainer = Trainer(model, target, sgd(model))
    return lambda _: trainer.step(inputs)


# cuDNN computes float32 convolutions in TF32, and may choose another kernel for each layout.
JOB = Job(build, "layout-conversion", tolerance=2e-3)
