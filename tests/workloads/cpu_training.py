"""Profile a small CPU training loop whose Dataset is slow, and write its trace."""

import argparse
import gzip
import re
import socket
import sys
import tempfile
import time
from pathlib import Path

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile, schedule
from torch.utils.data import DataLoader, Dataset

BATCH_SIZE = 4
FEATURES = 64
CLASSES = 10
SAMPLE_SECONDS = 0.005


class SlowDataset(Dataset):
    def __len__(self):
        return 1024

    def __getitem__(self, index):
        time.sleep(SAMPLE_SECONDS)  # Stands for reading and decoding a file.
        return torch.full((FEATURES,), index / 1024), index % CLASSES


def train_step(model, optimizer, batch):
    features, labels = batch
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(features), labels)
    loss.backward()
    optimizer.step()


def train(model, optimizer, batches, steps, profiler):
    for _ in range(steps):
        batch = next(batches)
        train_step(model, optimizer, batch)
        profiler.step()


def anonymise(text, scratch):
    """Remove this machine's folders and host name, leaving every other byte as written."""
    folders = {scratch, str(Path(__file__).resolve().parent), *filter(None, sys.path)}
    for folder in sorted(folders, key=len, reverse=True):
        text = text.replace(folder + "/", "")
    text = re.sub(r'("host_name":\s*)"[^"]*"', r'\1"host"', text)
    return text.replace(f'"{socket.gethostname()}"', '"host"')


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="trace to write; gzipped if it ends in .gz")
    parser.add_argument("--steps", type=int, default=5, help="steps to record")
    parser.add_argument("--schedule", action="store_true", help="record ProfilerStep markers")
    parser.add_argument("--stacks", action="store_true", help="record Python stacks")
    parser.add_argument("--verbose", action="store_true", help="the profiler's verbose mode")
    return parser.parse_args()


def main():
    options = parse_arguments()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = nn.Sequential(nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, CLASSES))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batches = iter(DataLoader(SlowDataset(), batch_size=BATCH_SIZE))
    train_step(model, optimizer, next(batches))

    unrecorded = 2 if options.schedule else 0
    plan = schedule(wait=1, warmup=1, active=options.steps, repeat=1) if options.schedule else None
    with profile(
        activities=[ProfilerActivity.CPU],
        schedule=plan,
        record_shapes=True,
        with_stack=options.stacks,
        experimental_config=torch._C._profiler._ExperimentalConfig(verbose=options.verbose),
    ) as profiler:
        train(model, optimizer, batches, unrecorded + options.steps, profiler)

    with tempfile.TemporaryDirectory() as scratch:
        exported = Path(scratch, "trace.json")
        profiler.export_chrome_trace(str(exported))
        data = anonymise(exported.read_text(), scratch).encode()
    compressed = options.output.suffix == ".gz"
    options.output.write_bytes(gzip.compress(data, mtime=0) if compressed else data)


if __name__ == "__main__":
    main()
