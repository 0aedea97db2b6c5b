"""Runs jobs under `record`, and builds recordings whose truth is known."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from .program import HANG_SECONDS, PROGRAM, ROOT, run

SOURCES = ROOT / "tests/record"
VERDICT = "profileinsight: the verdict"
MS = 1_000_000


def line_of(source, mark):
    """The number of the line that ends with the comment `mark`."""
    lines = (SOURCES / source).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def until(condition):
    limit = time.monotonic() + HANG_SECONDS
    while not (result := condition()):
        assert time.monotonic() < limit
        time.sleep(0.02)
    return result


def events_of(path):
    """Those that are whole, of a file that may still be growing."""
    events = []
    for line in path.read_text().partition('"traceEvents":[\n')[2].splitlines():
        with suppress(ValueError):
            events.append(json.loads(line.rstrip(",")))
    return events


def count_events(folder, category, name=None):
    return sum(
        event["cat"] == category and name in (None, event["name"])
        for path in folder.glob("*.json")
        for event in events_of(path)
    )


def stacks_of(path):
    """Nanoseconds by stack, whose frames are given without their folders."""
    stacks = {}
    for line in run("export", path, "--format", "folded", "--output", "-").stdout.splitlines():
        frames, _, ns = line.rpartition(" ")
        stacks[tuple(frame.rpartition("/")[2] for frame in frames.split(";"))] = int(ns)
    return stacks


class Session:
    """`record` at work, in a process group of its own. Closing its input ends our jobs."""

    def __init__(self, folder: Path, words, prefix=(), **environment):
        self.folder = folder
        self._errors = folder.with_suffix(".stderr")
        self._output = folder.with_suffix(".stdout")
        with self._errors.open("w") as errors, self._output.open("w") as output:
            self.process = subprocess.Popen(
                [*map(str, [*prefix, PROGRAM.resolve(), "record", "--output", folder, *words])],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                env=os.environ | {"PROFILEINSIGHT_REPORT": "off"} | environment,
                start_new_session=True,
            )

    @property
    def stderr(self):
        return self._errors.read_text()

    @property
    def stdout(self):
        return self._output.read_text()

    def await_verdicts(self, count=1):
        until(lambda: self.stderr.count(VERDICT) >= count or self.process.poll() is not None)
        assert self.stderr.count(VERDICT) == count, self.stderr

    def await_events(self, category, count=1, name=None):
        until(lambda: count_events(self.folder, category, name) >= count)

    def finish(self, words=b""):
        """Its exit status."""
        self.process.communicate(words, timeout=HANG_SECONDS)
        return self.process.returncode

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        with self.process:
            pass


class BuiltRecording:
    """One process's trace and samples. Times are in nanoseconds, and stacks outermost first."""

    def __init__(self, process=7, rank=None):
        self.process = process
        self.rank = rank
        self.trace = []
        self.samples = []
        self._stacks = {(): 0}
        self.heading = {"format": 1, "content": "trace", "process": process}

    def _event(self, category, name, start, length, thread=None, **arguments):
        place = {"pid": self.process, "tid": thread or self.process}
        times = {"ts": (start + 1000 * MS) / 1000, "dur": length / 1000}
        return {"ph": "X", "cat": category, "name": name, **place, **times, "args": arguments}

    def span(self, category, name, start, length, **arguments):
        self.trace.append(self._event(category, name, start, length, **arguments))

    def launch(self, start, length, **arguments):
        """A call of 5 µs, and its kernel."""
        link = len(self.trace) + 1
        self.span("cuda_runtime", "cudaLaunchKernel", start, 5000, correlation=link, **arguments)
        self.span("kernel", "relax", start + 6000, length, correlation=link, device=0, stream=1)

    def stack(self, *frames):
        if frames not in self._stacks:
            caller = self.stack(*frames[:-1])
            self._stacks[frames] = len(self._stacks)
            arguments = {"stack": self._stacks[frames], "caller": caller, "frame": frames[-1]}
            self.samples.append({"ph": "M", "cat": "stack", "args": arguments})
        return self._stacks[frames]

    def sample(self, time_ns, *frames, state="running", thread=None):
        stack = self.stack(*frames)
        self.samples.append(self._event(f"{state}_sample", "", time_ns, 0, thread, stack=stack))

    def site(self, address, *frames):
        arguments = {"site": address, "stack": self.stack(*frames)}
        self.samples.append({"ph": "M", "cat": "call_site", "args": arguments})

    def write(self, folder):
        folder.mkdir(exist_ok=True)
        common = {"host_name": "n1", "baseTimeNanoseconds": 1_700_000_000 * 1000 * MS}
        if self.rank is not None:
            common["distributedInfo"] = {"rank": self.rank, "world_size": 2}
        sampled = {"format": 1, "content": "samples", "process": self.process}
        for kind, heading, events in (
            ("trace", self.heading, self.trace),
            ("samples", sampled | {"sample_period_ns": 10 * MS}, self.samples),
        ):
            document = {"schemaVersion": 1, "recording": heading, **common, "traceEvents": events}
            if events:
                (folder / f"n1-{self.process}.{kind}.json").write_text(json.dumps(document))
        return folder
