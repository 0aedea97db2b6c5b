"""How much `profileinsight record` slows a job that it samples from start to end.

Each job keeps every core busy, so all that the recorder does is taken from it. Bare and recorded
runs take turns, and the slowdown is the median over those pairs.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from inputs import ROOT
from measure import describe_machine
from targets import Target, print_table, print_targets

recordings = import_module("support.recordings")

CORES = len(os.sched_getaffinity(0))
MOST_SLOWDOWN_PERCENT = 2
SAMPLES_PER_SECOND = 100
TRIAL_ROUNDS = 100_000_000


@dataclass(frozen=True)
class Job:
    name: str
    sleepers: int = 0
    nap_ms: int = 0
    has_perf: bool = True


JOBS = [
    Job("All cores busy"),
    Job("The same, by the timer", has_perf=False),
    Job("Beside 500 blocked threads", sleepers=500),
    Job("Beside 100 threads that wake 10 times a second", sleepers=100, nap_ms=100),
]


@dataclass(frozen=True)
class Run:
    seconds: float  # By the job's own clock.
    cpu_seconds: float
    outside_seconds: float  # Before and after that, with the verdict.
    foreign_cpu_seconds: float  # Of all processes but the job.


def children_cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run(*words: object) -> Run:
    start, cpu_before = time.perf_counter(), children_cpu_seconds()
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    whole, cpu = time.perf_counter() - start, children_cpu_seconds() - cpu_before
    if result.returncode != 0:
        sys.exit(f"{words[0]} failed: {result.stderr}")
    seconds, own_cpu = map(float, result.stdout.split())
    return Run(seconds, own_cpu, whole - seconds, cpu - own_cpu)


def run_recorded(folder: Path, job: Job, words: list[object]) -> Run:
    """Exits unless the job was really sampled: a recorder that has failed costs nothing."""
    output = folder / "recording"
    prefix = [] if job.has_perf else [folder / "without_perf"]
    result = run(*prefix, recordings.PROGRAM, "record", "--output", output, "--", *words)
    events = [event for path in output.glob("*.json") for event in recordings.events_of(path)]
    unwound = sum(
        event["cat"] == "running_sample" and event["name"] == "compute" for event in events
    )
    blocked = {event["tid"] for event in events if event["cat"] == "blocked_sample"}
    has_telemetry = any(event["cat"] == "telemetry" for event in events)
    is_sampled = unwound > SAMPLES_PER_SECOND * result.cpu_seconds / 2
    if not (is_sampled and len(blocked) > job.sleepers and has_telemetry):
        sys.exit(f"{job.name}: only {unwound} samples, and {len(blocked)} blocked threads.")
    shutil.rmtree(output)
    return result


def time_pairs(folder: Path, job: Job, rounds: int, runs: int) -> list[tuple[Run, Run]]:
    words: list[object] = [folder / "record_job", CORES, job.sleepers, job.nap_ms, rounds]
    pairs = []
    for number in range(runs):
        # Each side goes first in turn, in case the machine's speed drifts.
        first = run(*words) if number % 2 == 0 else None
        recorded = run_recorded(folder, job, words)
        pairs.append((first or run(*words), recorded))
    return pairs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=11, help="pairs for each job")
    parser.add_argument("--seconds", type=float, default=5, help="of each run; under 30")
    options = parser.parse_args()
    if options.runs < 1 or not 1 <= options.seconds < 30:
        parser.error("give at least 1 run, and 1 to 29 seconds: the capture ends after 30")
    print(describe_machine(), flush=True)
    rows, targets = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for source in (ROOT / "bench/record_job.c", recordings.SOURCES / "without_perf.c"):
            compiler = os.environ.get("CC", "cc")
            words = [
                compiler,
                "-O2",
                "-g",
                "-pthread",
                str(source),
                "-o",
                str(folder / source.stem),
            ]
            subprocess.run(words, check=True)
        trial = run(folder / "record_job", CORES, 0, 0, TRIAL_ROUNDS)
        rounds = int(TRIAL_ROUNDS * options.seconds / trial.seconds)
        for job in JOBS:
            pairs = time_pairs(folder, job, rounds, options.runs)
            percents = [100 * (ours.seconds / bare.seconds - 1) for bare, ours in pairs]
            slowdown = statistics.median(percents)
            cpu = statistics.median(ours.foreign_cpu_seconds / ours.seconds for _, ours in pairs)
            after = statistics.median(o.outside_seconds - b.outside_seconds for b, o in pairs)
            rows.append(
                [
                    job.name,
                    f"{statistics.median(bare.seconds for bare, _ in pairs):.2f} s",
                    f"{slowdown:.1f}% ({min(percents):.1f} to {max(percents):.1f})",
                    f"{100 * cpu:.1f}% of a core",
                    f"{1e3 * after:.0f} ms",
                ]
            )
            targets.append(Target(job.name, slowdown, "%", MOST_SLOWDOWN_PERCENT))
    print_table(
        ["Job", "Alone", "Slowdown", "The recorder, with its verdict", "Start and verdict"], rows
    )
    print_targets(targets)
    return int(any(target.missed for target in targets))


if __name__ == "__main__":
    sys.exit(main())
