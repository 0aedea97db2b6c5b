"""One simulated job gives the same answer in PyTorch's JSON, Nsight's SQLite and rocpd.

Each database is held to the PyTorch trace of the same vendor, since kernels and peaks differ by
vendor, and all budgets to each other. The tests at the end name what a format cannot carry.
"""

from dataclasses import replace

import pytest

from simulator import SCENARIOS, Dialect, write_trace
from simulator.planting import CAUSES, plant
from support.program import analyze
from support.reports import as_json, idle_causes, only_device

NSIGHT = Dialect(format="nsight")
ROCPD = Dialect(vendor="amd", format="rocpd")
DATABASES = pytest.mark.parametrize("dialect", [NSIGHT, ROCPD], ids=lambda d: d.format)

# These two show only in Python's frames, which neither database has.
NEED_FRAMES = {"gc", "gc-pause", "idle-server"}
APART = NEED_FRAMES | {"buffer-flush", "gemm-shape"}
ALL_JOBS = SCENARIOS | {f"planted-{cause}": plant(cause, seed=1).job for cause in CAUSES}
JOBS = {
    name: replace(job, stacks=False)
    for name, job in ALL_JOBS.items()
    if name.removeprefix("planted-") not in APART
}


def answer(report):
    devices = [(d["rank"], d["name"], d["totals"], d["budget"]) for d in report["devices"]]
    parts = {"devices": devices} | {key: report[key] for key in ("verdict", "steps", "findings")}
    if len(devices) > 1:
        # The words name hosts and the sizes of messages, which only some formats hold.
        parts["verdict"] = report["verdict"]["bound"]
        parts["findings"] = [finding | {"evidence": None} for finding in report["findings"]]
    return parts


def finding_ids(report):
    return [finding["id"] for finding in report["findings"]]


@pytest.fixture
def reports(write_job):
    """reports(job, dialect): of the same vendor's PyTorch trace, and of that database."""
    return lambda job, dialect: [
        analyze(write_job(job, d).path) for d in (replace(dialect, format="kineto"), dialect)
    ]


@pytest.mark.parametrize("name", JOBS)
def test_all_formats_agree(reports, name):
    budgets = []
    for dialect, format_name in ((NSIGHT, "nsight-systems"), (ROCPD, "rocpd")):
        trace, database = reports(JOBS[name], dialect)
        assert {file["format"] for file in database["inputs"]} == {format_name}
        assert answer(database) == answer(trace)
        budgets.append([device["budget"] for device in database["devices"]])
    assert budgets[0] == budgets[1]


@DATABASES
def test_a_planted_fault_is_found_and_the_budget_is_true(simulated, dialect):
    job = simulated("input-bound", dialect)
    report = analyze("--steps", "2-7", job.path)
    assert finding_ids(report)[0] == "input-pipeline"
    assert only_device(report)["budget"] == as_json(job.truth.budget(2, 7))


@DATABASES
def test_one_file_may_hold_all_ranks(simulated, tmp_path, dialect):
    path = tmp_path / ("all.sqlite" if dialect == NSIGHT else "all.db")
    write_trace(SCENARIOS["straggler"], path, dialect)
    assert answer(analyze(path)) == answer(analyze(simulated("straggler", dialect).path))


@DATABASES
def test_without_frames_a_garbage_collection_is_other_code(reports, dialect):
    trace, database = reports(SCENARIOS["gc"], dialect)
    assert "gc-pause" in set(finding_ids(trace)) - set(finding_ids(database))
    assert idle_causes(database)["other"] > idle_causes(trace)["gc"]
    assert only_device(database)["budget"]["idle_ns"] == only_device(trace)["budget"]["idle_ns"]


def test_only_rocpd_lacks_the_profilers_overhead(reports):
    trace, export = reports(SCENARIOS["buffer-flush"], NSIGHT)
    assert answer(export) == answer(trace)
    trace, database = reports(SCENARIOS["buffer-flush"], ROCPD)
    causes = idle_causes(trace)
    causes["launch"] += causes.pop("profiler")
    assert idle_causes(database) == causes


def test_without_input_types_a_products_shape_is_priced_more_roughly(reports):
    job = replace(ALL_JOBS["planted-gemm-shape"], stacks=False)
    for dialect in (ROCPD, NSIGHT):
        trace, database = reports(job, dialect)
        assert answer(database)["devices"] == answer(trace)["devices"]
    assert finding_ids(database) == finding_ids(trace) == ["gemm-shape"]
    exact, rough = (report["findings"][0]["saving"] for report in (trace, database))
    assert exact["low"] < rough["expected"] < exact["high"]
