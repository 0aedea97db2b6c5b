"""Warm-up is set aside. A slow step after it is kept, and explained."""

from statistics import median

import pytest

from simulator import MS, US, Stall
from support.program import analyze, prose
from support.reports import as_json, only_device, set_aside


@pytest.mark.parametrize("markers", [True, False], ids=["marked", "inferred"])
def test_a_slow_first_step_is_set_aside(simulated, markers):
    trace = simulated("warm-up", markers=markers, sync_each_step=False)
    report = analyze(trace.path)
    assert set_aside(report) == {1: "warm-up"}
    assert report["steps"]["count"] == 7
    assert only_device(report)["budget"] == as_json(trace.truth.budget(first=2))
    assert only_device(report)["totals"] == trace.truth.totals()


def test_the_report_says_which_step_it_set_aside(simulated):
    assert "Set aside: step 1 (warm-up, 129 ms)" in prose(simulated("warm-up").path)


def test_warm_up_can_last_several_steps(simulated):
    trace = simulated("warm-up", stalls=(Stall("compile", 50 * MS, steps=(1, 2)),))
    assert set_aside(analyze(trace.path)) == {1: "warm-up", 2: "warm-up"}


@pytest.mark.parametrize(("delay_ns", "expected"), [(300 * US, {}), (700 * US, {1: "warm-up"})])
def test_a_first_step_within_5_percent_of_the_others_is_kept(simulated, delay_ns, expected):
    trace = simulated("warm-up", stalls=(Stall("checkpoint", delay_ns, steps=(1,)),))
    assert 9 * MS < trace.truth.steps[1].duration_ns < 10 * MS
    assert set_aside(analyze(trace.path)) == expected


def test_all_steps_count_on_request(simulated):
    trace = simulated("warm-up")
    report = analyze(trace.path, "--steps", "all")
    assert set_aside(report) == {}
    assert only_device(report)["budget"] == as_json(trace.truth.budget())


def test_one_step_can_be_chosen(simulated):
    trace = simulated("stall")
    report = analyze(trace.path, "--steps", "6")
    assert report["steps"]["count"] == 1
    assert only_device(report)["budget"] == as_json(trace.truth.budget(6, 6))


def test_median_mean_and_worst_include_a_slow_step(simulated):
    trace = simulated("example")
    lengths = [step.duration_ns for step in trace.truth.between(2)]
    steps = analyze(trace.path)["steps"]
    assert (steps["count"], steps["median_ns"]) == (9, median(lengths))
    assert (steps["mean_ns"], steps["worst_ns"]) == (sum(lengths) // 9, max(lengths))


@pytest.mark.parametrize("number", [2, 6, 10])
@pytest.mark.parametrize(
    ("kind", "cause"), [("checkpoint", "other"), ("loader", "input"), ("gc", "gc")]
)
def test_a_slow_step_is_kept_with_its_cause(simulated, kind, cause, number):
    stalls = (Stall(kind, 60 * MS, steps=(number,)),)
    trace = simulated("stall", stalls=stalls, stacks=True, layers=1)
    report = analyze(trace.path)
    [slow] = report["steps"]["slow"]
    assert (slow["step"], slow["cause"]) == (number, cause)
    assert slow["excess_ns"] == pytest.approx(60 * MS, abs=10 * US)
    assert only_device(report)["budget"] == as_json(trace.truth.budget())


def test_a_slow_step_is_explained_with_its_place(simulated):
    path = simulated("stall", stacks=True).path
    [slow] = analyze(path)["steps"]["slow"]
    place = {"file": "train.py", "line": 64, "function": "save_checkpoint", "user": True}
    assert slow["where"]["source"] == place
    explanation = (
        "step 6 took 60.0 ms longer, waiting for other code in train.py:64 save_checkpoint"
    )
    assert explanation in prose(path)
