"""Training on samples that come from slow storage."""

import time

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from .job import Setup, Step
from .training import CPU_SIZE, GPU_SIZE, SMOKE_SIZE, Trainer, linear, mlp, sgd

BATCH_SIZE = 8
SAMPLE_SECONDS = 0.003
# Few, so that copying a batch costs next to nothing.
FEATURES = 64


class SlowDataset(Dataset[Tensor]):
    def __init__(self, rows: int, dtype: torch.dtype) -> None:
        self.samples = torch.randn(61, rows, FEATURES, dtype=dtype)

    def __len__(self) -> int:
        return 100_000

    def __getitem__(self, index: int) -> Tensor:
        time.sleep(SAMPLE_SECONDS)  # Stands for reading a file, and needs no free core.
        return self.samples[index % len(self.samples)]


def train_from_loader(setup: Setup, workers: int) -> Step:
    size = setup.size(gpu=GPU_SIZE, cpu=CPU_SIZE, smoke=SMOKE_SIZE)
    model = nn.Sequential(linear(setup, FEATURES, size.width), nn.ReLU(), mlp(setup, size))
    trainer = Trainer(model, setup.random(size.rows, size.width), sgd(model))
    dataset = SlowDataset(size.rows // BATCH_SIZE, setup.dtype)
    batches = iter(DataLoader(dataset, BATCH_SIZE, num_workers=workers, pin_memory=setup.on_gpu))

    def step(_: int) -> Tensor:
        batch = next(batches).to(setup.device, non_blocking=True)
        return trainer.step(batch.flatten(0, 1))

    return step
