"""Compare `roofline --measure` with likwid-bench, on the same instructions and working sets."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from inputs import ROOT
from measure import describe_machine
from targets import Target, print_table, print_targets

PROGRAM = Path(os.environ.get("PROFILEINSIGHT_PROGRAM", ROOT / "build/bin/profileinsight"))
# The endings of likwid-bench's kernels: for moving data, and for arithmetic.
ENDINGS = {
    "avx512": ("_avx512", "_avx512_fma"),
    "avx2": ("_avx", "_avx_fma"),
    "avx": ("_avx", "_avx"),
    "sse2": ("_sse", "_sse"),
}
ARITHMETIC_BYTES = 16_000
# Of one run, for each thread: a few milliseconds, so that some runs meet no other work.
RUN_BYTES = 200_000_000
RUN_PASSES = 3000


def output(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, stderr=subprocess.DEVNULL)


def peer(kernel: str, size: int, threads: int, passes: int, runs: int) -> float:
    """The best of the runs, in GFLOPS or GB/s."""
    unit = "MFlops/s" if kernel.startswith("peakflops") else "MByte/s"
    command = ["likwid-bench", "-t", kernel, "-W", f"N:{size // 1000}kB:{threads}", "-i", passes]
    texts = [output(*command) for _ in range(runs)]
    return max(float(re.findall(rf"{unit}:\s+(\S+)", text)[0]) for text in texts) / 1000


def compare(
    rates: dict[str, Any], kernels: str, threads: int, runs: int
) -> list[tuple[str, str, float, float]]:
    """Each ceiling's name, likwid-bench's kernel, our rate and its."""
    moving, computing = ENDINGS.get(kernels, ("", ""))
    rows = []
    for name, stem in (("fp64", "peakflops"), ("fp32", "peakflops_sp")):
        theirs = peer(stem + computing, threads * ARITHMETIC_BYTES, threads, RUN_PASSES, runs)
        rows.append((name, stem + computing, rates["gflops"][name], theirs))
    for name, level in rates.items():
        if not (size := level.get("working_set_bytes")):
            continue
        passes = max(threads * RUN_BYTES // size, 2)
        load, update, daxpy = f"load{moving}", f"update{moving}", f"daxpy{computing}"
        theirs = peer(load, size, threads, passes, runs)
        rows.append((f"{name}, reading", load, level["read_gb_per_s"], theirs))
        theirs, best = max((peer(k, size, threads, passes, runs), k) for k in (update, daxpy))
        rows.append((name, best, level["gb_per_s"], theirs))
    return rows


def main() -> int:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    print(describe_machine())
    ceilings = json.loads(output(PROGRAM, "roofline", "--measure", "--json"))["ceilings"]
    table, percents, peaks = [], [], []
    for threads, key in {1: "one_thread", ceilings["threads"]: "all_threads"}.items():
        for name, kernel, ours, theirs in compare(
            ceilings[key], ceilings["kernels"], threads, runs
        ):
            figures = [f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"]
            table.append([name, str(threads), kernel, *figures])
            percents.append(100 * ours / theirs)
            if kernel.startswith("peakflops"):
                peaks.append(percents[-1])
    print_table(["Ceiling", "Threads", "Its kernel", "Ours", "likwid-bench", "Ratio"], table)
    targets = [
        Target("The lowest ceiling, of likwid-bench's", min(percents), "%", 90, is_floor=True),
        Target("The highest peak of arithmetic, of likwid-bench's", max(peaks), "%", 120),
    ]
    print_targets(targets)
    return any(target.missed for target in targets)


if __name__ == "__main__":
    sys.exit(main())
