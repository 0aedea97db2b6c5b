"""Collectives are matched across ranks, however the job was recorded."""

import shutil
from collections import defaultdict
from dataclasses import replace

import pytest

from cluster import MS, SECOND, US, Fault, Job
from cluster.topology import bus_factor
from support.program import analyze, refusal, rows, run
from support.reports import warnings

_BASE = Job(gpus_per_host=4, fault=Fault("slow-kernels", 1.3, rank=5))
_PIPELINE = replace(_BASE, data=2, pipeline=4, micro_batches=6, layers=1)
LAYOUTS = {
    "data": replace(_BASE, data=12),
    "tensor-data": replace(_BASE, data=3, tensor=4),
    "1f1b": _PIPELINE,
    "gpipe": replace(_PIPELINE, schedule="gpipe"),
    "all-three": replace(_PIPELINE, tensor=2, pipeline=3, micro_batches=4),
}
RECORDINGS = {
    "plain": {},
    "skew-us": {"skew_ns": 200 * US},
    "skew-of-a-step": {"skew_ns": 60 * MS},
    "skew-s": {"skew_ns": 5 * SECOND, "sync": False},
    "staggered": {"skew_ns": 60 * MS, "stagger": 2},
    "renumbered": {"skew_ns": 60 * MS, "stagger": 2, "renumber": True},
    "missing": {"skew_ns": 60 * MS, "missing": (0, 6)},
    "old": {"skew_ns": 60 * MS, "metadata": False},
}


def mean(table, name):
    return sum(row[name] * row["count"] for row in table) / sum(row["count"] for row in table)


def assert_clocks(job_run):
    job, communication = job_run.job, job_run.report["communication"]
    truth = job_run.truth.clock_offsets_ns()
    found = {job.host_name(c["rank"]): c["offset_ns"] for c in communication["clocks"]}
    assert found == pytest.approx(truth, abs=20 * US)
    assert communication["clock_residual_ns"] < 20 * US
    if job.metadata:
        assert sorted(clock["host"] for clock in communication["clocks"]) == sorted(truth)


@pytest.mark.parametrize("recording", RECORDINGS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_clocks_are_found_and_the_job_replays(written, layout, recording):
    job_run = written(replace(LAYOUTS[layout], **RECORDINGS[recording]))
    job, report = job_run.job, job_run.report
    # A collective has no match where a member had not begun to record, or left no trace.
    assert report["communication"]["matched"] >= (0.5 if job.stagger or job.missing else 0.99)
    assert abs(report["communication"]["replay_error"]) < 0.02
    assert report["plan"]["step_ns"] == pytest.approx(job_run.trial.true_ns, rel=0.02)
    assert ("missing-ranks" in warnings(report)) == bool(job.missing)
    assert_clocks(job_run)


@pytest.mark.parametrize("p2p", ["batched", "anonymous"])
@pytest.mark.parametrize("layout", ["1f1b", "gpipe", "all-three"])
def test_batched_point_to_point_traffic_is_matched(written, layout, p2p):
    job_run = written(replace(LAYOUTS[layout], p2p=p2p, skew_ns=SECOND))
    assert job_run.report["communication"]["matched"] >= 0.99
    assert_clocks(job_run)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_waiting_and_transfer_are_told_apart(written, layout):
    job_run = written(replace(LAYOUTS[layout], **RECORDINGS["skew-of-a-step"]))
    truth = job_run.truth.traffic(job_run.steps)
    table = job_run.report["communication"]["collectives"]
    found = defaultdict(list)  # A pipeline's traffic has a row for each link and direction.
    for row in table:
        found[row["group"], row["operation"], row["bytes"], row["ranks"]].append(row)
        moved = row["bytes"] * bus_factor(row["operation"], row["ranks"])
        assert row["bus_gb_per_s"] == pytest.approx(moved / row["transfer_ns"], rel=0.01)
    assert sorted(found) == sorted(truth)
    for kind, true in truth.items():
        own = found[kind]
        assert sum(row["count"] for row in own) == true.collectives
        assert mean(own, "wait_ns") == pytest.approx(true.wait_ns, rel=0.02, abs=5 * US)
        assert mean(own, "transfer_ns") == pytest.approx(true.transfer_ns, rel=0.01, abs=5 * US)


def test_without_metadata_times_are_known_and_bandwidth_is_not(written):
    job_run = written(replace(LAYOUTS["data"], **RECORDINGS["old"]))
    [true] = job_run.truth.traffic(job_run.steps).values()
    table = job_run.report["communication"]["collectives"]
    assert {(row["operation"], row["bytes"], row["bus_gb_per_s"]) for row in table} == {
        ("all-reduce", None, None)
    }
    for name in ("wait_ns", "transfer_ns"):
        assert mean(table, name) == pytest.approx(getattr(true, name), rel=0.02)


def test_a_group_too_long_to_be_listed_is_matched(written):
    job = Job(data=40, tensor=2, layers=1, steps=4, skew_ns=SECOND)
    job_run = written(job)
    table = job_run.report["communication"]["collectives"]
    assert sorted(row["ranks"] for row in table) == [2] * 40 + [40] * 2
    assert_clocks(job_run)


def test_the_collectives_table_is_the_reports(written):
    job_run = written(LAYOUTS["tensor-data"])
    table = rows("ranks", "--collectives", job_run.path)
    assert table == job_run.report["communication"]["collectives"]


def test_one_rank_alone_claims_no_bandwidth(written):
    communication = analyze(written(LAYOUTS["data"]).path / "rank0.json")["communication"]
    assert communication is None or not any(c["bus_gb_per_s"] for c in communication["collectives"])


@pytest.mark.parametrize("recording", ["renumbered", "old"])
def test_the_result_does_not_depend_on_the_threads(written, recording):
    path = written(replace(LAYOUTS["all-three"], **RECORDINGS[recording])).path
    outputs = {run("analyze", "--json", "--threads", count, path).stdout for count in (1, 2, 7)}
    assert len(outputs) == 1


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_damaged_rank_is_a_warning(written, tmp_path, share):
    folder = shutil.copytree(written(LAYOUTS["tensor-data"]).path, tmp_path / "job")
    content = (folder / "rank2.json").read_bytes()
    (folder / "rank2.json").write_bytes(content[: int(share * len(content))])
    report = analyze(folder)
    assert ("truncated" if share else "missing-ranks") in warnings(report)
    assert (report["findings"][0]["id"], report["findings"][0]["rank"]) == ("straggler", 5)


def test_two_jobs_in_one_folder_are_not_mixed(written, tmp_path):
    for name in ("data", "1f1b"):
        for trace in written(LAYOUTS[name]).path.iterdir():
            shutil.copy(trace, tmp_path / f"{name}-{trace.name}")
    message = refusal("analyze", tmp_path)
    assert "data-rank" in message
    assert "1f1b-rank" in message
