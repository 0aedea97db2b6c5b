"""Profile one side of one job: python -m planted.capture NAME TRACE [--fixed]."""

import argparse
import gc
import tempfile
from pathlib import Path

import torch
from torch._C._profiler import _ExperimentalConfig
from torch.profiler import ProfilerActivity, profile, schedule

from .job import Job, Setup
from .jobs import all_jobs

# Periodic faults strike when the step's number is 3 modulo 4. So the recording holds whole
# periods, and neither its first step nor its last is a stall, which could pass for warm-up.
UNPROFILED_STEPS = 7
WARMUP_STEPS = 2
RECORDED_STEPS = 20


def profiler_for(job: Job, setup: Setup) -> profile:
    activities = [ProfilerActivity.CPU, *([ProfilerActivity.CUDA] if setup.on_gpu else [])]
    try:
        config = _ExperimentalConfig(record_python_gc_info=job.stacks)
    except TypeError:  # An older PyTorch, where the frame of gc.collect has to do.
        config = None
    return profile(
        activities=activities,
        schedule=schedule(wait=0, warmup=WARMUP_STEPS, active=RECORDED_STEPS, repeat=1),
        record_shapes=True,
        with_stack=job.stacks,
        experimental_config=config,
    )


def capture(job: Job, setup: Setup, trace: Path) -> None:
    step = job.start(setup)
    for number in range(UNPROFILED_STEPS):
        step(number)
    # Otherwise start-up's garbage may set off a full collection in a job that plants none.
    gc.collect()

    first_recorded = UNPROFILED_STEPS + WARMUP_STEPS
    with profiler_for(job, setup) as profiler:
        for number in range(UNPROFILED_STEPS, first_recorded + RECORDED_STEPS):
            step(number)
            if setup.on_gpu and number == first_recorded - 1:
                torch.cuda.synchronize()  # Leave no unrecorded work in the queue.
            profiler.step()
    profiler.export_chrome_trace(str(trace))


def main() -> None:
    jobs = all_jobs()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=jobs)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cpu")
    parser.add_argument("--fixed", action="store_true", help="run the side without the fault")
    options = parser.parse_args()

    # One thread makes CPU steps steadier, and the same length however many cores there are.
    torch.set_num_threads(1)
    dtype = torch.bfloat16 if options.device == "cuda" else torch.float32
    with tempfile.TemporaryDirectory() as scratch:
        device = torch.device(options.device)
        setup = Setup(device, dtype, options.fixed, smoke=False, scratch=Path(scratch))
        capture(jobs[options.name], setup, options.trace)


if __name__ == "__main__":
    main()
