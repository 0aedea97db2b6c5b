"""What a traced call costs, and predicted against measured savings on a real OpenCL device."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from measure import describe_machine
from targets import Target, print_table, print_targets

support = import_module("support.collectors")
analyze = import_module("support.program").analyze

CALLS = Path(__file__).parent / "calls"
MOST_ADDED_NS = 1000
STEPS = "100"


def output_of(*command: object) -> str:
    words = list(map(str, command))
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def median_costs(outputs: list[str]) -> dict[str, float]:
    runs = [dict(line.split("\t") for line in output.splitlines()) for output in outputs]
    return {call: statistics.median(float(run[call]) for run in runs) for call in runs[0]}


def time_calls(program: Path, runs: int) -> dict[str, tuple[float, float]]:
    """Each call's nanoseconds, plain and recorded."""
    plain, recorded = [], []
    for _ in range(runs):
        plain.append(output_of(program))
        options = "--duration", "60", "--without", "sampling,telemetry"
        recording = support.record(program.with_suffix(".run"), program, options=options)
        if not list(recording.folder.glob("*.trace.json")):
            sys.exit(f"{program.name} was not recorded: {recording.said}")
        recorded.append(recording.stdout)
        shutil.rmtree(recording.folder)
    with_ours = median_costs(recorded)
    return {call: (ns, with_ours[call]) for call, ns in median_costs(plain).items()}


def has_cuda() -> bool:
    return bool(shutil.which("nvcc")) and Path("/dev/nvidiactl").exists()


def bench_calls(folder: Path, runs: int) -> list[Target]:
    costs = time_calls(support.build_with_opencl_job(folder, CALLS / "opencl.c"), runs)
    if has_cuda():
        output_of("nvcc", "-O2", "-arch=native", CALLS / "cuda.cu", "-o", folder / "cuda")
        costs |= time_calls(folder / "cuda", runs)
    print_table(
        ["Call", "Plain", "Recorded", "Added"],
        [[call, *(f"{ns:.0f} ns" for ns in (a, b, b - a))] for call, (a, b) in costs.items()],
    )
    return [
        Target(f"Added to {call}", recorded - plain, " ns", MOST_ADDED_NS)
        for call, (plain, recorded) in costs.items()
    ]


def step_ms(program: Path, side: str, runs: int) -> float:
    """Without any recording."""
    return statistics.median(float(output_of(program, side, STEPS).split()[1]) for _ in range(runs))


def bench_savings(folder: Path, runs: int) -> list[Target]:
    rows = []
    named = 0
    for fault in support.OPENCL_FAULTS:
        program = folder / fault.job
        faulty, fixed = (step_ms(program, side, runs) for side in ("faulty", "fixed"))
        recording = support.record(program.with_suffix(".run"), program, "faulty", STEPS)
        first = analyze(recording.folder)["findings"][0]
        named += first["id"] == fault.finding
        least, expected, most = (
            faulty * (1 - first["saving"][k]) for k in ("high", "expected", "low")
        )
        predicted = f"{expected:.2f} ms ({least:.2f} to {most:.2f})"
        is_within = "yes" if least <= fixed <= most else "no"
        rows.append(
            [fault.job, first["id"], f"{faulty:.2f} ms", predicted, f"{fixed:.2f} ms", is_within]
        )
    print_table(["Fault", "First finding", "Step", "Predicted", "Measured", "In range"], rows)
    return [Target("Faults named first", named, "", len(rows), is_floor=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    print(describe_machine(), flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        support.build_opencl_jobs(folder)
        os.environ.update(support.pocl_settings(folder))
        targets = bench_savings(folder, runs) + bench_calls(folder, runs)
    print_targets(targets)
    return int(any(target.missed for target in targets))


if __name__ == "__main__":
    sys.exit(main())
