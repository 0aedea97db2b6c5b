"""Jobs for `record`, which know nothing of a profiler: python unprofiled.py JOB [SECONDS].

Each runs for that long, or until `record` has ended its capture, and then prints "done".
"""

import gc
import os
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.data import DataLoader, Dataset

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
FEATURES = 64
SAMPLE_SECONDS = 0.005
DEADLINE = time.monotonic() + float(sys.argv[2] if len(sys.argv) > 2 else 120)


def is_over():
    """Only so that a test need not guess how long a capture takes."""
    folder = os.environ.get("PROFILEINSIGHT_RECORD_FOLDER")
    is_closed = folder and not (Path(folder) / ".control").is_dir()
    return (
        is_closed or Path(folder or ".", ".control/closed").exists() or time.monotonic() > DEADLINE
    )


class SlowDataset(Dataset):
    def __len__(self):
        return 1 << 20

    def __getitem__(self, index):
        time.sleep(SAMPLE_SECONDS)  # Stands for reading and decoding a file.
        return torch.full((FEATURES,), 0.5), index % 10


def make_model():
    return nn.Sequential(nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, 10)).to(DEVICE)


def train(model=None, workers=0, after_step=lambda step: is_over()):
    model = model or make_model()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    loader = DataLoader(SlowDataset(), batch_size=4, num_workers=workers)
    for step, (features, labels) in enumerate(loader):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(features.to(DEVICE)), labels.to(DEVICE)).backward()
        optimizer.step()
        if after_step(step):
            return


def train_with_workers():
    train(workers=2)


def collect_garbage():
    def collect(_):
        gc.collect()
        return is_over()

    train(after_step=collect)


def profile_itself():
    """Its own profiler starts while another is running, if there is one."""
    train(after_step=lambda _: torch.autograd.profiler._is_profiler_enabled or is_over())
    with torch.profiler.profile() as profiler:
        train(after_step=lambda step: step == 2)
    steps = [event for event in profiler.events() if event.name.startswith("Optimizer.step")]
    print(len(steps), "steps of its own")


def prepare_request():
    time.sleep(2 * SAMPLE_SECONDS)
    return torch.ones(2048, FEATURES, device=DEVICE)


class Server(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(FEATURES, FEATURES) for _ in range(16))

    def forward(self, features):
        for layer in self.layers:
            features = layer(features).relu()
        return features


@torch.no_grad()
def serve():
    model = Server().to(DEVICE)
    while not is_over():
        model(prepare_request()).sum().item()


def serve_on_threads():
    """A thread for each request, two at a time."""
    model = Server().to(DEVICE)
    while not is_over():
        threads = [threading.Thread(target=lambda: model(prepare_request())) for _ in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


def simulate():
    """No module and no optimizer."""
    field = torch.rand(512, 512, device=DEVICE)
    while not is_over():
        for _ in range(10):
            field = torch.sin(torch.mm(field, field))


def train_ranks(rank=None, meeting="env://"):
    """Rank 1 writes its trace for longer than a collective may wait."""
    options = {} if rank is None else {"rank": rank, "world_size": 2}
    dist.init_process_group("gloo", init_method=meeting, **options)
    hasty = dist.new_group(timeout=timedelta(seconds=2))
    export = torch.profiler.profile.export_chrome_trace

    def export_slowly(*arguments):
        time.sleep(3 * (dist.get_rank() == 1 and rank is None))
        export(*arguments)

    def agree_to_end(_):
        vote = torch.tensor([float(is_over())])
        dist.all_reduce(vote, group=hasty if any(Path.cwd().glob("*/*.trace.json")) else None)
        return vote.item() > 0

    torch.profiler.profile.export_chrome_trace = export_slowly
    train(nn.parallel.DistributedDataParallel(make_model()), after_step=agree_to_end)
    dist.destroy_process_group()


def spawn_ranks():
    torch.multiprocessing.spawn(train_ranks, (Path("meeting").resolve().as_uri(),), nprocs=2)


torch.set_num_threads(1)
if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print("done")
