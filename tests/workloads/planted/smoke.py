"""Run every job at a tiny size, and check that its fix leaves its results alone."""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path

import torch

from .job import Job, Setup
from .jobs import all_jobs

# Enough to reach the periodic faults, and for wrong gradients to show in later results.
STEPS = 5


def results(job: Job, device: torch.device, dtype: torch.dtype, *, fixed: bool) -> torch.Tensor:
    with tempfile.TemporaryDirectory() as scratch:
        step = job.start(Setup(device, dtype, fixed, smoke=True, scratch=Path(scratch)))
        values = torch.cat([step(number).cpu().double().flatten() for number in range(STEPS)])
    if not (values.isfinite().all() and values.any()):
        raise ValueError("the results are not finite, or are all zero")
    return values


def check(job: Job, device: torch.device) -> None:
    """Run in bfloat16, as the GPU size does, but compare in float32, where rounding hides less."""
    results(job, device, torch.bfloat16, fixed=False)
    faulty = results(job, device, torch.float32, fixed=False)
    if job.finding is None:
        return
    results(job, device, torch.bfloat16, fixed=True)
    fixed = results(job, device, torch.float32, fixed=True)
    difference = float((fixed - faulty).norm() / faulty.norm())
    if difference > job.tolerance:
        raise ValueError(f"the fix changes the results by {difference:.1e} of their norm")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cpu")
    device = torch.device(parser.parse_args().device)
    torch.set_num_threads(1)
    status = 0
    for name, job in all_jobs().items():
        try:
            check(job, device)
        except Exception:
            traceback.print_exc()
            print(f"{name}: failed", flush=True)
            status = 1
        else:
            print(f"{name}: ok", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
