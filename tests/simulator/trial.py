"""Runs the analyser on planted jobs, and holds its answers against the truth."""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from .engine import simulate
from .planting import Planted
from .truth import RankTruth
from .writer import write_trace

FAULTY_JOBS = 200
HEALTHY_JOBS = 40
LEAST_SHARE_FIRST = 0.97
FALSE_ALARM_SAVING = 0.05


@dataclass(frozen=True)
class Trial:
    planted: Planted
    findings: list[dict[str, Any]]
    real_saving: float | None  # None unless the fixed job was run.

    @property
    def is_first(self) -> bool:
        return bool(self.findings) and self.findings[0]["id"] == self.planted.cause

    @property
    def is_false_alarm(self) -> bool:
        savings = (finding["saving"] for finding in self.findings)
        return any(saving and saving["expected"] >= FALSE_ALARM_SAVING for saving in savings)

    @property
    def saving(self) -> dict[str, float] | None:
        """As predicted for the planted cause."""
        return next((f["saving"] for f in self.findings if f["id"] == self.planted.cause), None)

    def __str__(self) -> str:
        planted = self.planted
        found = ", ".join(
            f"{f['id']} {f['saving']['expected']:.0%}" if f["saving"] else f["id"]
            for f in self.findings
        )
        return f"{planted.cause or 'healthy'}, seed {planted.seed}: found {found or 'nothing'}"


def mean_step_ns(truths: list[RankTruth], report: dict[str, Any]) -> float:
    """Over the steps that the report counts."""
    set_aside = {step["step"] for step in report["steps"]["set_aside"]}
    return mean(s.duration_ns for truth in truths for s in truth.steps if s.number not in set_aside)


def run_trial(program: Path, with_fix: bool, planted: Planted) -> Trial:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / ("ranks" if planted.job.ranks > 1 else "trace.json")
        truths = write_trace(planted.job, path, planted.dialect)
        command = [str(program), "analyze", "--json", str(path)]
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    real_saving = None
    if with_fix and planted.cause:
        fixed_ns = mean_step_ns(simulate(planted.fixed), report)
        real_saving = 1 - fixed_ns / mean_step_ns(truths, report)
    return Trial(planted, report["findings"], real_saving)


def run_trials(program: Path, jobs: list[Planted], with_fix: bool) -> list[Trial]:
    with ProcessPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool:
        return list(pool.map(partial(run_trial, program.resolve(), with_fix), jobs, chunksize=4))
