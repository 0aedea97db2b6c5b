"""`record` around real PyTorch jobs on the CPU, which know nothing of it."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from support.program import HANG_SECONDS, PROGRAM, ROOT, analyze
from support.reports import costliest_place
from support.traces import events_of, load

TORCH_PYTHON = os.path.expanduser(os.environ.get("PROFILEINSIGHT_TORCH_PYTHON", ""))
JOBS = ROOT / "tests/workloads/unprofiled.py"
TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]

pytestmark = pytest.mark.injects
needs_torch = pytest.mark.skipif(
    not TORCH_PYTHON, reason="set PROFILEINSIGHT_TORCH_PYTHON to a Python with torch"
)


def start(folder, *command, options=(), environment=None, **settings):
    return subprocess.Popen(
        [PROGRAM.resolve(), "record", "--output", "run", *options, "--", *command],
        cwd=folder,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"} | (environment or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **settings,
    )


def record(folder, *command, **settings):
    """The job's output, and ours as one line."""
    process = start(folder, *command, **settings)
    output, errors = process.communicate(timeout=3 * HANG_SECONDS)
    assert process.returncode == 0, errors
    return output, " ".join(errors.split())


def traces(folder):
    return sorted((folder / "run").rglob("*.trace.json"))


def marks(path, prefix):
    ranges = events_of(load(path), "user_annotation")
    return [event for event in ranges if event["name"].startswith(prefix)]


def host_of(folder):
    return analyze(folder / "run")["host"]


def line_of(text):
    return 1 + [line.strip() for line in JOBS.read_text().splitlines()].index(text)


@needs_torch
def test_the_verdict_names_a_slow_loader_and_its_line(tmp_path):
    secret = {"SOME_TOKEN": "k3y-in-the-environment"}
    output, verdict = record(
        tmp_path, TORCH_PYTHON, JOBS, "train", options=["--steps", "6"], environment=secret
    )
    assert output == "done\n"
    assert "input-pipeline" in verdict
    assert f"unprofiled.py:{line_of('def __getitem__(self, index):')} __getitem__" in verdict
    assert "profileinsight_hook" not in verdict
    assert "profiler_start" not in verdict
    (trace,) = traces(tmp_path)
    steps, updates = marks(trace, "ProfilerStep#"), marks(trace, "Optimizer.step")
    assert len(steps) == 6
    for step in steps:
        assert sum(0 <= update["ts"] - step["ts"] < step["dur"] for update in updates) == 1
    assert load(trace)["recording"].get("unprofiled_step_ns", 20e6) >= 20e6  # The loader sleeps.
    assert b"k3y-in" not in trace.read_bytes()


@needs_torch
def test_garbage_collections_are_marked(tmp_path):
    record(tmp_path, TORCH_PYTHON, JOBS, "collect_garbage", options=["--delay=0", "--steps=2"])
    assert len(marks(*traces(tmp_path), "Python GC")) >= 2
    assert costliest_place(host_of(tmp_path)["sites"], "gc")["source"]["function"] == "collect"


@needs_torch
@pytest.mark.parametrize(
    "command", [[*TORCHRUN, "--nproc-per-node=2", JOBS, "train_ranks"], [JOBS, "spawn_ranks"]]
)
def test_ranks_record_the_same_steps_and_outlast_a_slow_writer(tmp_path, command):
    _, verdict = record(tmp_path, TORCH_PYTHON, *command, options=["--steps", "4"])
    first, second = ([step["name"] for step in marks(t, "ProfilerStep")] for t in traces(tmp_path))
    assert first == second
    assert len(first) == 4
    assert verdict.count("2 ranks on the host") == 1


@needs_torch
def test_a_server_makes_a_step_of_each_call_of_its_model(tmp_path):
    record(tmp_path, TORCH_PYTHON, JOBS, "serve", options=["--steps", "5"])
    assert len(marks(*traces(tmp_path), "ProfilerStep")) == 5
    place = costliest_place(host_of(tmp_path)["sites"], "other")
    assert place["source"]["function"] == "prepare_request"


@needs_torch
@pytest.mark.parametrize(
    ("job", "operator"), [("serve_on_threads", "aten::linear"), ("simulate", "aten::mm")]
)
def test_a_job_without_steps_is_recorded(tmp_path, job, operator):
    record(tmp_path, TORCH_PYTHON, JOBS, job, options=["--steps", "4"])
    assert operator in {event["name"] for event in events_of(load(*traces(tmp_path)), "cpu_op")}


@needs_torch
def test_the_jobs_own_profiler_wins(tmp_path):
    output, errors = record(tmp_path, TORCH_PYTHON, JOBS, "profile_itself")
    assert output == "3 steps of its own\ndone\n"
    assert "runs PyTorch's profiler itself" in errors


@needs_torch
def test_a_signal_captures_and_spares_the_loader_workers(tmp_path):
    options = ["--on-signal", "USR1", "--steps", "4", "--stop"]
    process = start(tmp_path, TORCH_PYTHON, JOBS, "train_with_workers", options=options)
    deadline = time.monotonic() + HANG_SECONDS
    while len(list(tmp_path.glob("run/.control/*.status"))) < 3 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not traces(tmp_path)
    process.send_signal(signal.SIGUSR1)
    _, errors = process.communicate(timeout=HANG_SECONDS)
    assert "loading data" in errors
    assert [trace.parent.name for trace in traces(tmp_path)] == ["capture-1"]


@needs_torch
def test_a_full_disk_stops_the_recording_and_not_the_job(tmp_path):
    def allow_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    output, errors = record(
        tmp_path, TORCH_PYTHON, JOBS, "train", options=["--steps=4"], preexec_fn=allow_small_files
    )
    assert output == "done\n"
    assert "trace could not be written" in errors
    assert not list((tmp_path / "run").glob("*.trace.json*"))


def test_the_users_sitecustomize_runs_and_sys_path_is_as_without_us(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("OWNER = 'the user'\n")
    script = "import sys, sitecustomize; print(sitecustomize.OWNER, sys.path)"
    own = {"PYTHONPATH": str(tmp_path)}
    plain = subprocess.check_output([sys.executable, "-c", script], env=os.environ | own, text=True)
    assert plain.startswith("the user")
    assert record(tmp_path, sys.executable, "-c", script, environment=own)[0] == plain
