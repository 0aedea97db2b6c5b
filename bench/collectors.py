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


def bench_calls(folder: Path, runs: int) -> list[Target]:
    headers = "-idirafter", support.CUDA_INCLUDE
    costs = time_calls(support.build_with_opencl_job(folder, CALLS / "opencl.c", *headers), runs)
    if support.has_cuda_gpu():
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


def step_ms(command: list[object], runs: int) -> float:
    """Without any recording."""
    return statistics.median(float(output_of(*command).split()[1]) for _ in range(runs))


def predict(command: list[object], finding: str, folder: Path) -> tuple[str, list[float]]:
    """The first finding, and any high, expected and low saving of the planted one."""
    findings = analyze(support.record(folder, *command).folder)["findings"]
    saving = next((found["saving"] for found in findings if found["id"] == finding), None)
    first = findings[0]["id"] if findings else "none"
    return first, [saving[end] for end in ("high", "expected", "low")] if saving else []


def bench_savings(folder: Path, runs: int) -> list[Target]:
    rows = []
    for fault in support.OPENCL_FAULTS:
        job = [*support.with_priority(), folder / fault.job]
        faulty, fixed = (step_ms([*job, side, STEPS], runs) for side in ("faulty", "fixed"))
        first, savings = predict(
            [*job, "faulty", STEPS], fault.finding, folder / f"{fault.job}.run"
        )
        predicted, is_within = "not priced", False
        if savings:
            least, expected, most = (faulty * (1 - saving) for saving in savings)
            predicted = f"{expected:.2f} ms ({least:.2f} to {most:.2f})"
            is_within = least <= fixed <= most
        cells = f"{faulty:.2f} ms", predicted, f"{fixed:.2f} ms", "yes" if is_within else "no"
        rows.append([fault.job, first, *cells])
    print_table(["Fault", "First finding", "Step", "Predicted", "Measured", "In range"], rows)
    named = sum(row[1] == f.finding for row, f in zip(rows, support.OPENCL_FAULTS, strict=True))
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
