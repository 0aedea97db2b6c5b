"""Real PyTorch captures without a GPU get a breakdown of the host's time.

tests/workloads/cpu_training.py made them. Its Dataset sleeps for 20 ms a batch.
"""

import os
import subprocess

import pytest

from simulator import MS
from support.program import HANG_SECONDS, ROOT, analyze, prose, rows
from support.reports import costliest_place
from support.traces import FIXTURES, events_of, load

TORCH_PYTHON = os.environ.get("PROFILEINSIGHT_TORCH_PYTHON")
WORKLOAD = ROOT / "tests/workloads/cpu_training.py"
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
CAPTURES = {
    "cpu-no-schedule.json.gz": ("Optimizer.step", 6),
    "cpu-schedule-stacks.json.gz": ("ProfilerStep", 5),
    "cpu-verbose-stacks.json.gz": ("Optimizer.step", 4),
}


def durations_ns(path, prefix):
    ranges = sorted(events_of(load(path), "user_annotation"), key=lambda event: event["ts"])
    return [round(event["dur"] * 1000) for event in ranges if event["name"].startswith(prefix)]


def assert_host_breakdown(path, source, count):
    report = analyze(path, "--steps", "all")
    host = report["host"]
    assert (report["devices"], report["warnings"]) == ([], [])
    assert report["verdict"]["bound"] == "unknown"
    assert (report["steps"]["source"], report["steps"]["count"]) == (source, count)
    assert sum(host["by_cause_ns"].values()) == host["window_ns"]
    in_loader = sum(site["ns"] for site in host["sites"] if site["where"]["range"] == LOADER)
    assert count * 20 * MS <= in_loader <= sum(durations_ns(path, LOADER))
    assert host["by_cause_ns"]["input"] >= sum(durations_ns(path, LOADER))
    return host


@pytest.mark.parametrize("name", CAPTURES)
def test_the_hosts_time_is_broken_down_by_cause(name):
    host = assert_host_breakdown(FIXTURES / name, *CAPTURES[name])
    assert host["by_cause_ns"]["input"] > 0.85 * host["window_ns"]


def test_without_stacks_loading_is_exactly_the_loaders_ranges():
    path = FIXTURES / "cpu-no-schedule.json.gz"
    assert analyze(path)["host"]["by_cause_ns"]["input"] == sum(durations_ns(path, LOADER))


@pytest.mark.parametrize("name", ["cpu-schedule-stacks.json.gz", "cpu-verbose-stacks.json.gz"])
def test_with_stacks_the_slow_dataset_is_named(name):
    source = costliest_place(analyze(FIXTURES / name)["host"]["sites"], "input")["source"]
    assert source == {
        "file": "cpu_training.py",
        "line": 27,
        "function": "__getitem__",
        "user": True,
    }


def test_steps_have_their_markers_lengths_and_no_device_figures():
    path = FIXTURES / "cpu-schedule-stacks.json.gz"
    table = rows("steps", path)
    assert [row["step"] for row in table] == [2, 3, 4, 5, 6]
    markers = durations_ns(path, "ProfilerStep#")
    assert [row["duration_ns"] for row in table] == pytest.approx(markers, rel=0.01)
    assert {(row["device"], row["compute_ns"], row["idle_ns"]) for row in table} == {(None,) * 3}


def test_the_report_says_how_to_capture_the_gpu():
    text = prose(FIXTURES / "cpu-no-schedule.json.gz")
    assert text.startswith("This profile shows no GPU work. The host is loading data 95%")
    assert "activities=torch.profiler.supported_activities(), with_stack=True" in text


def test_the_kernel_table_says_why_it_is_empty():
    assert (
        prose("kernels", FIXTURES / "cpu-no-schedule.json.gz") == "This profile shows no GPU work."
    )


@pytest.mark.skipif(
    not TORCH_PYTHON, reason="set PROFILEINSIGHT_TORCH_PYTHON to a Python with torch"
)
def test_a_fresh_capture_is_understood(tmp_path):
    path = tmp_path / "trace.json"
    command = [os.path.expanduser(TORCH_PYTHON), WORKLOAD, path, "--schedule", "--stacks"]
    subprocess.run([*command, "--steps", "4"], check=True, timeout=5 * HANG_SECONDS)
    host = assert_host_breakdown(path, "ProfilerStep", 4)
    source = costliest_place(host["sites"], "input")["source"]
    assert (source["file"], source["function"]) == (WORKLOAD.name, "__getitem__")
