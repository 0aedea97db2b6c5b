"""Run each analyser, and take its time and peak memory."""

import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from inputs import CACHE, ROOT

PROGRAM = ROOT / "build/bin/profileinsight"
PEER_PYTHON = CACHE / "venv/bin/python"


class RunError(Exception):
    """A program failed, or gave no result."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def run(*command: str | Path) -> tuple[Cost, str]:
    """Return what a command cost, and its output."""
    # A child's peak memory starts from its parent's, so GNU time, which is small, is the parent.
    gnu_time = shutil.which("gtime") or "time"
    with tempfile.NamedTemporaryFile("r") as peak_kib:
        timed = [gnu_time, "-f", "%M", "-o", peak_kib.name, *command]
        start = time.perf_counter()
        child = subprocess.run(timed, capture_output=True, text=True, errors="replace")
        seconds = time.perf_counter() - start
        if child.returncode != 0:
            ending = "\n".join(child.stderr.splitlines()[-4:])
            raise RunError(f"{' '.join(map(str, command))}: exit {child.returncode}\n{ending}")
        return Cost(seconds, int(peak_kib.read()) * 1024), child.stdout


def analyze(trace: Path) -> tuple[Cost, int]:
    """Return the cost of one whole profileinsight process, and how many kernels it counted."""
    cost, output = run(PROGRAM, "analyze", "--json", trace)
    try:
        report = json.loads(output)
        verdict = report["verdict"]["summary"]
        kernels = sum(device["totals"]["kernel_count"] for device in report["devices"])
    except (ValueError, KeyError, TypeError) as error:
        raise RunError(f"{trace}: profileinsight wrote no report ({error!r})") from error
    if not verdict:
        raise RunError(f"{trace}: profileinsight gave no verdict")
    return cost, kernels


def time_ours(kernels_by_trace: dict[Path, int | None], runs: int) -> list[Cost]:
    """Return each trace's median time and highest peak, checking its kernel count where known.

    The traces take turns, so that a change in the machine's speed touches all alike.
    """
    costs: dict[Path, list[Cost]] = {trace: [] for trace in kernels_by_trace}
    for _ in range(1 + runs):
        for trace, expected in kernels_by_trace.items():
            cost, kernels = analyze(trace)
            if expected not in (None, kernels):
                raise RunError(f"{trace}: profileinsight counted {kernels} kernels of {expected}")
            costs[trace].append(cost)
    # The first round only fills the page cache.
    return [
        Cost(statistics.median(c.seconds for c in warm), max(c.peak_bytes for c in warm))
        for _, *warm in costs.values()
    ]


def time_without_rules(trace: Path, runs: int) -> Cost:
    """The part that HTA also does: `kernels` runs every stage but the replay and the rules."""
    costs = []
    for _ in range(runs):
        cost, output = run(PROGRAM, "kernels", "--json", trace)
        if not json.loads(output)["rows"]:
            raise RunError(f"{trace}: profileinsight listed no kernel")
        costs.append(cost)
    return Cost(statistics.median(c.seconds for c in costs), max(c.peak_bytes for c in costs))


def time_peer(trace: Path) -> Cost:
    """Return the time of HTA's work alone, and the peak of its process."""
    cost, output = run(PEER_PYTHON, ROOT / "bench/hta_job.py", trace)
    return Cost(float(output.split()[-1]), cost.peak_bytes)


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text())
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{model[1] if model else platform.machine()}, {cores} cores, {platform.system()}"


def describe_ours() -> str:
    return " ".join(run(PROGRAM, "--version")[1].split())


def describe_peer() -> str:
    script = """
from importlib.metadata import version
from platform import python_version
print(f"HolisticTraceAnalysis {version('HolisticTraceAnalysis')} (HTA)",
      f"with pandas {version('pandas')} on Python {python_version()}")
"""
    return run(PEER_PYTHON, "-c", script)[1].strip()
