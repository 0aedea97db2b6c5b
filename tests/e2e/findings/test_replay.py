"""Predicted steps against the simulator's, for changes that both make in just the same way."""

from dataclasses import replace

import pytest

from simulator import MS, SCENARIOS, US, Dialect, simulate
from simulator.trial import mean_step_ns
from support.findings import FAULTS
from support.program import analyze, parse_json, rows, run
from support.traces import without

PATH_PARTS = ("host", "compute", "communication", "copy", "latency")
SYNCED = {"sync_each_step": True}
JOBS = {
    "ahead of the device": {},
    "full queue": {"queue_depth": 16},
    "full queue and a loader": {"queue_depth": 16, "load_ns": 6 * MS},
    "the host takes over": {"kernel_ns": 30 * US, "load_ns": 600 * US},
    "blocking copy": {"copy": "pageable", "copy_ns": 3 * MS, "load_ns": 2 * MS},
    "sync in each layer": {"sync_each_layer": True, "python_ns": 400 * US},
    "graph": SYNCED | {"graph": True},
    "graphs in a queue": {"graph": True},
    "wait for a copy": SYNCED | {"copy": "prefetched", "copy_ns": 3 * MS},
    "hidden copy takes over": SYNCED | {"copy": "ahead", "copy_ns": 7 * MS},
    "two compute streams": {"branch_kernels": 2},
    "hidden collectives take over": {"ranks": 2, "all_reduce_ns": MS},
    "free": {"empty_cache_ns": MS},
}
# Every kernel of the model, each 3 times as fast.
FASTER = [
    f"--class={kind}=3"
    for kind in ("gemm", "attention", "convolution", "reduction", "elementwise", "optimizer")
]


def predicted_ns(path, *changes):
    return parse_json(run("whatif", "--json", path, *changes).stdout)["predicted_ns"]


def real_ns(path, job, **changes):
    return mean_step_ns(simulate(replace(job, **changes)), analyze(path))


@pytest.mark.parametrize("vendor", ["nvidia", "amd"])
@pytest.mark.parametrize("name", JOBS)
def test_faster_kernels(simulated, name, vendor):
    job = replace(SCENARIOS["healthy"], **JOBS[name])
    path = simulated("healthy", Dialect(vendor=vendor, layout="one-line"), **JOBS[name]).path
    assert analyze(path)["plan"]["replay_error"] < 0.001
    real = real_ns(path, job, kernel_ns=job.kernel_ns // 3)
    assert predicted_ns(path, *FASTER) == pytest.approx(real, rel=0.03)


@pytest.mark.parametrize("queue_depth", [16, 1024])
def test_time_in_launch_calls_under_a_full_queue_is_no_saving(simulated, queue_depth):
    path = simulated("healthy", queue_depth=queue_depth).path
    step_ns = analyze(path)["plan"]["step_ns"]
    assert predicted_ns(path, "--host", 10) == pytest.approx(step_ns, rel=0.01)


def test_work_from_before_the_recording(simulated, save):
    """The host is steps ahead when recording begins, so the first kernels have no launch."""
    changes = {"steps": 12, "queue_depth": 64}
    document = simulated("healthy", **changes).document()
    [begin] = [e["ts"] for e in document["traceEvents"] if e["name"] == "ProfilerStep#5"]
    path = save(without(document, lambda e: e["ph"] != "M" and e["ts"] < begin))
    report = analyze(path)
    assert report["plan"]["replay_error"] < 0.001
    assert report["findings"] == []
    job = replace(SCENARIOS["healthy"], **changes)
    [faster] = simulate(replace(job, kernel_ns=job.kernel_ns // 3))
    assert predicted_ns(path, *FASTER) == pytest.approx(faster.steps[-1].duration_ns, rel=0.03)


def assert_paths_add_up(path):
    steps = [row for row in rows("steps", path) if row["status"] in ("steady", "slow")]
    assert steps
    for row in steps:
        parts = [row[f"critical_{part}_ns"] for part in PATH_PARTS]
        assert min(parts) >= 0
        assert sum(parts) == pytest.approx(row["duration_ns"], rel=1e-5, abs=10)
    return steps


@pytest.mark.parametrize("name", FAULTS)
def test_the_critical_path_adds_up_to_each_step_of_a_faulty_job(faulty, name):
    assert_paths_add_up(faulty(name).path)


@pytest.mark.parametrize("name", JOBS)
def test_the_critical_path_adds_up_to_each_noisy_step(simulated, name):
    assert_paths_add_up(
        simulated("healthy", Dialect(layout="one-line"), **JOBS[name], noise=0.2, steps=5).path
    )


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("input-pipeline", "host"),
        ("no-tensor-cores", "compute"),
        ("exposed-communication", "communication"),
    ],
)
def test_the_critical_path_runs_through_the_fault(faulty, name, part):
    for row in assert_paths_add_up(faulty(name).path):
        assert row[f"critical_{part}_ns"] > row["duration_ns"] / 2
