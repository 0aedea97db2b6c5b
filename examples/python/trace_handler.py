"""Train for a few steps with a slow data loader, and hear of it as soon as the trace is ready."""

import time

import torch

import profileinsight


class SlowSamples(torch.utils.data.Dataset):
    def __len__(self):
        return 28

    def __getitem__(self, index):
        time.sleep(0.01)  # As if it were decoded.
        return torch.randn(256)


device = "cuda" if torch.cuda.is_available() else "cpu"
model = torch.nn.Linear(256, 256).to(device)

with torch.profiler.profile(
    schedule=torch.profiler.schedule(wait=0, warmup=1, active=5, repeat=1),
    on_trace_ready=profileinsight.TraceHandler(),
    record_shapes=True,
    with_stack=True,
) as profiler:
    for batch in torch.utils.data.DataLoader(SlowSamples(), batch_size=4):
        model(batch.to(device)).sum().backward()
        profiler.step()
