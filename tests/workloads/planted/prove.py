"""Profile jobs with a planted fault and with its fix, and set prediction against measurement.

Prints a Markdown table. Exits with 1 if a job could not be run or analysed; a wrong rank or a
poor prediction is a result, not a failure.
"""

import argparse
import json
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from .job import Job
from .jobs import all_jobs
from .table import Report, Row, healthy_row, markdown, planted_row

TIMEOUT_SECONDS = 300
LEGEND = (
    "Times are mean steps under the profiler. Error is predicted / after - 1. "
    "For a healthy job, Rank lists every finding with its expected saving."
)


class SideFailed(Exception):
    pass


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def output_of(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SideFailed(error) from error
    if done.returncode != 0:
        raise SideFailed(f"{shlex.join(command)} exited with {done.returncode}\n{done.stderr}")
    return done.stdout


def run_side(name: str, side: str, device: str, folder: Path) -> Report | None:
    """Profile a side in a process of its own, and analyse it. None, with a message, on failure."""
    say(f"Profiling {name}, {side}")
    trace = folder / f"{name}.{side}.json"
    capture = [sys.executable, "-m", f"{__package__}.capture", name, str(trace), "--device", device]
    try:
        output_of([*capture, "--fixed"] if side == "fixed" else capture)
        text = output_of([os.environ["PROFILEINSIGHT_PROGRAM"], "analyze", "--json", str(trace)])
        report: Report = json.loads(text)
        if report["steps"] is None:
            raise SideFailed("no steps were found in its trace")
        if device == "cuda" and not report["devices"]:
            raise SideFailed("the profiler recorded no GPU work")
    except (SideFailed, json.JSONDecodeError) as error:
        say(f"{name}, {side}, failed: {error}")
        return None
    return report


def run_job(name: str, job: Job, device: str, folder: Path) -> Row | None:
    if job.finding is None:
        report = run_side(name, "healthy", device, folder)
        return healthy_row(name, report) if report else None
    faulty = run_side(name, "faulty", device, folder)
    fixed = run_side(name, "fixed", device, folder)
    return planted_row(name, job.finding, faulty, fixed) if faulty and fixed else None


def describe_device(device: str) -> str:
    if device == "cuda":
        return torch.cuda.get_device_name()
    return f"the CPU ({platform.machine()}, one thread)"


def parse_arguments(jobs: dict[str, Job]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/prove",
        description=__doc__,
        epilog="jobs:\n" + "\n".join(f"  {n:25}{j.finding or 'healthy'}" for n, j in jobs.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--device", choices=("cuda", "cpu"), help="default: cuda if there is one")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the traces in this folder")
    parser.add_argument("names", nargs="*", metavar="NAME", help="jobs to run; default: all")
    options = parser.parse_intermixed_args()

    if unknown := [name for name in options.names if name not in jobs]:
        parser.error(f"no job is named {', '.join(unknown)}; the jobs are {', '.join(jobs)}")
    if options.device is None:
        options.device = "cuda" if torch.cuda.is_available() else "cpu"
    elif options.device == "cuda" and not torch.cuda.is_available():
        parser.error(f"PyTorch {torch.__version__} sees no GPU")
    if options.keep:
        try:
            options.keep.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            parser.error(f"cannot keep traces in {options.keep}: {error.strerror}")
    return options


def main() -> int:
    jobs = all_jobs()
    options = parse_arguments(jobs)
    rows, skipped, failed = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        for name in dict.fromkeys(options.names or jobs):
            job = jobs[name]
            if job.needs_gpu and options.device == "cpu":
                skipped.append(name)
            elif row := run_job(name, job, options.device, folder):
                rows.append(row)
            else:
                failed.append(name)
                rows.append(Row(name, job.finding or "none", rank="failed"))

    print(f"Device: {describe_device(options.device)}, with PyTorch {torch.__version__}.")
    if rows:
        print(f"\n{markdown(rows)}\n\n{LEGEND}")
    if skipped:
        print(f"\nSkipped for want of a GPU: {', '.join(skipped)}.")
    if failed:
        print(f"\nFailed: {', '.join(failed)}.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
