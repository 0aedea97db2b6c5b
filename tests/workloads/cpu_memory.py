"""Profile the memory of a CPU loop whose every allocation is known, and write its trace."""

import argparse
import gzip
import tempfile
from pathlib import Path

import torch
from cpu_training import anonymise
from torch.profiler import ProfilerActivity, profile, schedule

MIB = 2**20
STEPS = 4


def leak(kept):
    kept.append(torch.zeros(MIB, dtype=torch.uint8))


def spike():
    scratch = torch.ones(8 * MIB, dtype=torch.uint8)
    del scratch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="gzipped trace to write")
    output = parser.parse_args().output
    torch.set_num_threads(1)
    kept = []
    with profile(
        activities=[ProfilerActivity.CPU],
        schedule=schedule(wait=0, warmup=1, active=STEPS, repeat=1),
        profile_memory=True,
        with_stack=True,
    ) as profiler:
        spike()
        profiler.step()
        for _ in range(STEPS):
            leak(kept)
            spike()
            profiler.step()

    with tempfile.TemporaryDirectory() as scratch:
        exported = Path(scratch, "trace.json")
        profiler.export_chrome_trace(str(exported))
        data = anonymise(exported.read_text(), scratch).encode()
    output.write_bytes(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    main()
