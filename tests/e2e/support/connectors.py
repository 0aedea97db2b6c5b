"""Builds small programs, runs them under connectors, and reads the toolkit's results."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from .program import HANG_SECONDS, PROGRAM, ROOT

BINARIES = PROGRAM.resolve().parent
LIBRARIES = BINARIES.parent / "lib"
EXAMPLES = ROOT / "examples"
SOURCES = ROOT / "tests/connectors"
CUDA_INCLUDE = Path(os.environ.get("PROFILEINSIGHT_CUDA_INCLUDE", "/usr/local/cuda/include"))
SHARED = ("-shared", "-fPIC")
WITH_TOOLKIT = (
    f"-I{ROOT}/include",
    f"-L{LIBRARIES}",
    f"-Wl,-rpath,{LIBRARIES}",
    "-lprofileinsight-measure",
)


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def require_library(name):
    """Its path."""
    found = subprocess.run(["cc", f"-print-file-name={name}"], capture_output=True, text=True)
    if not Path(found.stdout.strip()).is_file():
        pytest.skip(f"{name} is not installed")
    return found.stdout.strip()


def build(output, compiler, *arguments):
    require(compiler)
    command = [compiler, "-Wall", "-Wextra", "-Werror", *map(str, arguments), "-o", output]
    result = subprocess.run(command, capture_output=True, text=True, cwd=output.parent)
    assert result.returncode == 0, result.stderr
    return output


def attached(connectors, *command):
    return [PROGRAM.resolve(), "time", "--with", connectors, "--", *command]


class Results(dict):
    """One process's rows, by their paths, such as "main/solve"."""

    def __init__(self, path):
        self.header = json.loads(path.read_text())["profileinsight"]
        names = []
        for row in self.header["rows"]:
            names[row["depth"] :] = [row["name"]]
            self["/".join(names)] = row

    def counts(self):
        return {path: row["count"] for path, row in self.items()}

    def calls(self, name):
        """Over all paths. A name that ends with a star is a beginning."""
        return sum(
            row["count"]
            for row in self.values()
            if (row["name"].startswith(name[:-1]) if name[-1] == "*" else row["name"] == name)
        )

    def value(self, path, metric):
        return self[path]["metrics"].get(metric, {}).get("value")

    @property
    def is_balanced(self):
        return self.header["losses"]["unbalanced"] == 0


@dataclass
class Run:
    stdout: str
    stderr: str
    folder: Path

    def all_results(self):
        return [Results(path) for path in self.folder.glob("*.tree.json")]

    def timeline(self):
        (path,) = self.folder.glob("*.trace.json")
        events = json.loads(path.read_text())["traceEvents"]
        return [event for event in events if event["ph"] == "X"]

    @property
    def results(self):
        (only,) = self.all_results()
        return only


def measure(folder, command, status=0, **environment):
    """Runs the command, with the toolkit's results going into a new folder inside `folder`."""
    output = folder / f"results-{len(list(folder.glob('results-*')))}"
    output.mkdir()
    result = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        cwd=folder,
        env=os.environ
        | {"PROFILEINSIGHT_OUTPUT": str(output)}
        | {name: str(value) for name, value in environment.items()},
        timeout=HANG_SECONDS,
    )
    assert result.returncode == status, result.stderr
    return Run(result.stdout, result.stderr, output)
