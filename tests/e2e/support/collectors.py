"""Builds and records the collectors' jobs. The OpenCL benchmark uses this too."""

import json
import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support.program import HANG_SECONDS, PROGRAM, ROOT
from support.recordings import Session, events_of

SOURCES = ROOT / "tests/collectors"
OPENCL_JOBS = ROOT / "tests/workloads/opencl"
CUDA_INCLUDE = Path(os.environ.get("PROFILEINSIGHT_CUDA_INCLUDE", "/usr/local/cuda/include"))


@dataclass(frozen=True)
class Fault:
    job: str
    finding: str
    bound: str
    function: str
    statement: str  # Begins on the line that the finding should name.


OPENCL_FAULTS = [
    Fault("blocking_read", "host-sync", "host", "score_items", "clEnqueueReadBuffer("),
    Fault("slow_input", "input-pipeline", "input", "load_batch", "nanosleep("),
    Fault("tiny_kernels", "launch-bound", "host", "dispatch", "clEnqueueNDRangeKernel("),
]


def compile_c(*arguments) -> subprocess.CompletedProcess:
    command = ["cc", "-std=gnu11", "-Wall", "-Werror", "-I", ROOT / "src", *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True)


def build(*arguments) -> None:
    result = compile_c(*arguments)
    assert result.returncode == 0, result.stderr


def build_opencl_jobs(folder: Path) -> None:
    subprocess.run(["make", "-s", "-C", OPENCL_JOBS, f"BUILD={folder}"], check=True)


def build_with_opencl_job(folder: Path, source: Path, *options) -> Path:
    """Another program that uses job.h, in a folder where the jobs are built."""
    program = folder / source.stem
    linked = folder / "job.o", "-lOpenCL", "-lm", "-ldl"
    build("-O1", "-g", "-I", OPENCL_JOBS, *options, source, *linked, "-o", program)
    return program


def has_cuda_gpu() -> bool:
    return bool(shutil.which("nvcc")) and Path("/dev/nvidiactl").exists()


def pocl_settings(folder: Path) -> dict[str, str]:
    """PoCL and no other driver, on one thread, so that a core is left for the host."""
    return {
        "OCL_ICD_VENDORS": "pocl.icd",
        "POCL_MAX_PTHREAD_COUNT": "1",
        "POCL_CACHE_DIR": str(folder / "cache"),
    }


@cache
def with_priority() -> tuple[str, ...]:
    """Words that give a command's two threads their cores on a busy machine, if that is allowed."""
    words = "chrt", "--fifo", "1"
    may = (
        shutil.which("chrt")
        and not subprocess.run([*words, "true"], capture_output=True).returncode
    )
    return words if may and len(os.sched_getaffinity(0)) > 1 else ()


@dataclass(frozen=True)
class Recording:
    folder: Path
    stdout: str
    said: str  # By `record`, with its lines joined.

    @property
    def trace(self):
        [path] = self.folder.glob("*.trace.json")
        return json.loads(path.read_text())

    def events(self, *categories):
        found = [event for event in self.trace["traceEvents"] if event.get("cat") in categories]
        return sorted(found, key=lambda event: event["ts"])


def record(folder: Path, *command, options=(), status=0, **environment) -> Recording:
    words = [PROGRAM.resolve(), "record", "--output", folder, *options, "--", *command]
    result = subprocess.run(
        list(map(str, words)),
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
    )
    assert result.returncode == status, result.stderr
    return Recording(folder, result.stdout, " ".join(result.stderr.split()))


def seconds_lost_to_a_kill(folder: Path, *command, **environment) -> float:
    """Records an endless job, kills it and `record` with SIGKILL, and looks at the last kernel."""
    session = Session(folder, ["--duration", "1h", "--", *command], **environment)
    try:
        session.await_events("kernel")
        time.sleep(1.2)  # Or a collector that wrote only once would pass.
        killed = time.monotonic()
    finally:
        session.kill()
    [path] = folder.glob("*.trace.json")
    return killed - max(event["ts"] for event in events_of(path) if event["cat"] == "kernel") / 1e6
