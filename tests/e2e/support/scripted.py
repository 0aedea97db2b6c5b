"""Runs tests/toolkit/script.c, which makes the toolkit's calls that its arguments name."""

import os
import shlex
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.program import HANG_SECONDS, PROGRAM, parse_json

BIN = PROGRAM.resolve().parent


def environment(**settings):
    """Without the caller's settings, and without a launcher's variables."""
    kept = {name: os.environ[name] for name in os.environ if name.endswith("SAN_OPTIONS")}
    return kept | {
        name if name.isupper() else f"PROFILEINSIGHT_{name.upper()}": str(value)
        for name, value in settings.items()
    }


def command(script):
    return [BIN / "toolkit-script", *(shlex.split(script) if isinstance(script, str) else script)]


def read_result(path):
    return parse_json(path.read_text())["profileinsight"]


def by_path(result):
    """The rows by "outer/inner", or by (thread, "outer/inner") where threads are separate."""
    rows, names = {}, []
    for row in result["rows"]:
        names[row["depth"] :] = [row["name"]]
        key = "/".join(names) if row["thread"] is None else (row["thread"], "/".join(names))
        assert key not in rows
        rows[key] = row
    return rows


@dataclass
class Run:
    folder: Path
    stdout: str = ""
    stderr: str = ""

    @property
    def results(self):
        return [read_result(path) for path in sorted(self.folder.glob("*.tree.json"))]

    @property
    def result(self):
        (only,) = self.results
        return only

    @property
    def rows(self):
        return by_path(self.result)

    @property
    def counts(self):
        return {path: row["count"] for path, row in self.rows.items()}

    @property
    def warnings(self):
        return [line for line in self.stderr.splitlines() if line.startswith("profileinsight:")]

    def figures(self, metric, figure="value"):
        """That figure, for each row that has the metric."""
        rows = self.rows.items()
        return {
            key: row["metrics"][metric][figure] for key, row in rows if metric in row["metrics"]
        }


def run_script(directory, script, status=0, before=None, **settings):
    """Settings in lower case get the prefix. `before` runs in the child, ahead of the program."""
    folder = directory / "results"
    process = subprocess.run(
        command(script),
        env=environment(**{"output": folder} | settings),
        cwd=directory,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        preexec_fn=before,
    )
    assert process.returncode == status, process.stderr
    return Run(folder, process.stdout, process.stderr)


@contextmanager
def waiting_script(directory, script, **settings):
    """The process, once it has reached the word "wait", and its run. It is killed afterwards."""
    folder = directory / "results"
    with subprocess.Popen(
        command(script),
        env=environment(output=folder, report="off", **settings),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        try:
            assert process.stdout.readline() == b"waiting\n"
            yield process, Run(folder)
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
