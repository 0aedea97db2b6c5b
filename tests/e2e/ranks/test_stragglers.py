"""The rank that holds the job back is named, with the cause, and priced as its repair gains."""

import re
import shutil
from dataclasses import replace

import pytest

from cluster import MS, SECOND, Fault, Job
from cluster.trace import BASE_NS
from support.findings import finding, ids
from support.program import analyze, parse_json, prose, run
from support.reports import warnings

_BASE = Job(gpus_per_host=4, skew_ns=80 * MS, noise=0.02)
LAYOUTS = {
    "two": replace(_BASE, data=2),
    "data": replace(_BASE, data=12),
    "tensor-data": replace(_BASE, data=3, tensor=4),
    "pipeline": replace(_BASE, data=3, pipeline=2, micro_batches=8, layers=1, tokens=1024),
}
SIZES = {"slow-kernels": 1.4, "clocks": 1.4, "more-work": 1.4, "input": 25, "gc": 25, "host": 25}


def planted(layout, cause, rank=1, whole_host=False, **changes):
    fault = Fault(cause, SIZES[cause], rank, whole_host)
    return replace(LAYOUTS[layout], fault=fault, **({"telemetry": cause == "clocks"} | changes))


def assert_found(job_run):
    trial = job_run.trial
    assert trial.is_first, str(trial)
    assert trial.is_near, str(trial)
    assert trial.is_inside, f"{trial.saving}: {trial}"
    assert ids(job_run.report).count("straggler") == 1


def evidence(job_run):
    return " ".join(finding(job_run.report, "straggler")["evidence"])


@pytest.mark.parametrize("cause", SIZES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_rank_and_its_cause_come_first(written, layout, cause):
    assert_found(written(planted(layout, cause)))


@pytest.mark.parametrize("cause", ["slow-kernels", "more-work", "gc"])
@pytest.mark.parametrize(
    "changes",
    [
        {"metadata": False},
        {"stagger": 2, "renumber": True, "skew_ns": 3 * SECOND},
        {"missing": (0, 7, 8)},
        {"own_streams": False, "shapes": True},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_lateness_is_followed_back_through_another_group(written, cause, changes):
    """Ranks 4, 5 and 7 wait for rank 6, and are then as late as it into their other groups."""
    assert_found(written(planted("tensor-data", cause, rank=6, **changes)))


@pytest.mark.parametrize("cause", ["input", "gc", "host"])
def test_a_host_that_runs_ahead_matters_only_once_it_falls_behind(written, cause):
    job = planted("data", cause, sync=False)
    assert "straggler" not in ids(written(job).report)
    assert_found(written(replace(job, fault=replace(job.fault, size=70))))


@pytest.mark.parametrize("cause", ["clocks", "host"])
def test_a_slow_host_is_one_finding(written, cause):
    job_run = written(planted("data", cause, rank=9, whole_host=True))
    assert_found(job_run)
    assert "node0002" in evidence(job_run)


@pytest.mark.parametrize("isolated", [False, True])
def test_the_host_and_gpu_are_named_and_their_log_is_read(written, isolated):
    job_run = written(planted("data", "clocks", rank=6, isolated=isolated))
    assert_found(job_run)
    assert "node0001" in evidence(job_run)
    assert re.search(r"\bGPU 2\b", evidence(job_run))


def test_slow_kernels_at_full_clocks_are_not_blamed_on_the_clocks(written):
    assert_found(written(planted("data", "slow-kernels", rank=6, isolated=True, telemetry=True)))


def test_the_verdict_names_the_rank(written):
    text = prose(written(planted("data", "slow-kernels", rank=10)).path)
    assert re.search(r"\b[Rr]ank 10\b", text[:300])


@pytest.mark.parametrize("layout", ["two", "data", "tensor-data"])
def test_waiting_is_blamed_on_nothing_else(written, layout):
    found = ids(written(planted(layout, "slow-kernels")).report)
    assert not {"slow-link", "work-imbalance"} & set(found)
    for other in written(planted(layout, "slow-kernels")).report["findings"][1:]:
        assert other["saving"]["expected"] < 0.05, other["id"]


def test_no_innocent_rank_is_named_when_the_straggler_left_no_trace(written):
    report = written(planted("tensor-data", "slow-kernels", rank=6, missing=(6,))).report
    assert {f["rank"] for f in report["findings"] if f["id"] == "straggler"} <= {6, None}


@pytest.mark.parametrize(
    "changes",
    [
        {"noise": 0.08},
        {"stagger": 3, "sync": False},
        {"stagger": 2, "renumber": True, "skew_ns": 3 * SECOND},
        {"metadata": False, "missing": (1,)},
    ],
    ids=lambda changes: "-".join(changes),
)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_healthy_job_has_none(written, layout, changes):
    found = ids(written(replace(LAYOUTS[layout], **changes)).report)
    assert not {"straggler", "work-imbalance", "slow-link"} & set(found)


def test_a_slow_host_is_named_although_it_holds_most_ranks(written):
    job_run = written(replace(planted("data", "slow-kernels", whole_host=True), gpus_per_host=8))
    assert_found(job_run)
    assert "1.4 times slower" in evidence(job_run)
    assert "work-imbalance" not in ids(job_run.report)


def test_one_of_several_late_ranks_gains_nothing_alone(written):
    job_run = written(planted("data", "host", rank=9, whole_host=True))
    assert "of 4 ranks" in job_run.report["findings"][0]["title"]
    assert "--fix straggler" in prose("whatif", job_run.path, "--repair", 9)
    repaired = parse_json(run("whatif", "--json", job_run.path, "--repair", "8-11").stdout)
    assert repaired["predicted_ns"] == pytest.approx(job_run.trial.fixed_ns, rel=0.02)


def test_once_it_is_repaired_the_limit_is_that_of_its_peers(written):
    assert written(planted("data", "host")).report["plan"]["limit"] == "compute"


def test_one_chosen_rank_speaks_only_for_itself(written):
    path = written(planted("data", "slow-kernels")).path
    assert "healthy" not in prose(path, "--rank", 1)
    faster = parse_json(run("whatif", "--json", path, "--rank", 2, "--network", 2).stdout)
    assert "missing-ranks" in warnings(faster)
    assert faster["saving"]["low"] == 0 < faster["saving"]["expected"]


def test_of_two_captures_the_slower_or_the_chosen_one_is_judged(written, tmp_path):
    for trace in written(planted("two", "slow-kernels")).path.iterdir():
        shutil.copy(trace, tmp_path)
    for trace in written(LAYOUTS["two"]).path.iterdir():
        later = re.sub(r"Step#(\d+)", lambda m: f"Step#{int(m[1]) + 20}", trace.read_text())
        later = later.replace(str(BASE_NS), str(BASE_NS + 2 * SECOND))
        (tmp_path / f"later-{trace.name}").write_text(later)
    both = analyze(tmp_path)
    assert ids(both)[0] == "straggler"
    assert "steps 2 to 7" in warnings(both)["one-capture"]
    second = analyze(tmp_path, "--steps", "22-27")
    assert second["communication"]["replayed_together"]
    assert "straggler" not in ids(second)
    assert "one-capture" not in warnings(second)
