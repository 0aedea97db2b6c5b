"""The plan, the correction for the profiler, and traces that the model does not fit."""

from dataclasses import replace
from statistics import mean

import pytest

from simulator import MS, US, simulate
from support.findings import FAULTS, finding, ids, plan_ids, real_saving
from support.program import analyze, prose
from support.timeline import Timeline


def test_savings_are_replayed_together_and_not_added(faulty):
    changes = {"recompute": True, "offload_ns": MS, "mixer": "convolution", "conversion_weight": 1}
    report = analyze(faulty("offloading", **changes).path)
    assert set(ids(report)) == {"offloading", "activation-recomputation", "layout-conversion"}
    job = replace(FAULTS["offloading"][0], **changes)
    real = real_saving(report, job, recompute=False, offload_ns=0, conversion_weight=0)
    together = report["plan"]["together"]
    assert together["expected"] == pytest.approx(real, abs=0.02)
    assert together["low"] < real < together["high"] + 0.001
    assert together["expected"] < sum(f["saving"]["expected"] for f in report["findings"]) - 0.03


def test_a_fix_that_pays_only_after_another(faulty):
    """The host is too slow to feed even the slow products."""
    path = faulty("no-tensor-cores", load_ns=20 * MS).path
    report = analyze(path)
    assert ids(report) == ["input-pipeline"]
    assert plan_ids(report, "later") == ["no-tensor-cores"]
    assert report["plan"]["later"][0]["saving_after_plan"] > 0.2
    assert "Only then, no-tensor-cores would save" in prose(path)


@pytest.mark.parametrize(
    ("name", "changes", "limit", "words"),
    [
        ("input-pipeline", {}, "compute", "the GPU's compute"),
        ("exposed-communication", {"all_reduce_ns": 9 * MS}, "communication", "communication"),
        ("launch-bound", {"kernel_ns": US, "operator_ns": 90 * US}, "host", "the host"),
    ],
)
def test_what_limits_the_fixed_job(faulty, name, changes, limit, words):
    path = faulty(name, **changes).path
    assert analyze(path)["plan"]["limit"] == limit
    assert f"The limit is then {words}." in prose(path)


def test_a_healthy_job_is_told_so_and_what_was_checked(simulated):
    path = simulated("healthy", sync_each_step=True, kernel_ns=MS).path
    report = analyze(path)
    assert report["findings"] == []
    assert report["plan"]["together"] is None
    assert {"input-pipeline", "host-sync", "launch-bound"} <= set(plan_ids(report, "fine"))
    assert "The job is healthy" in prose(path)
    assert "Checked, and not worth fixing: loading data" in prose(path)


@pytest.mark.parametrize("kernel_ns", [4 * US, 12 * US])
def test_the_unprofiled_step_time_corrects_host_findings(faulty, kernel_ns):
    changes = {"kernel_ns": kernel_ns, "stack_overhead_ns": 8 * US}
    path = faulty("launch-bound", **changes).path
    unprofiled = replace(FAULTS["launch-bound"][0], **changes, stacks=False)
    step_ns = round(mean(step.duration_ns for step in simulate(unprofiled)[0].steps))
    plain, corrected = analyze(path), analyze(path, "--step-time", f"{step_ns / US}us")
    real = real_saving(corrected, unprofiled, graph=True)
    assert corrected["plan"]["step_ns"] == pytest.approx(step_ns, rel=0.01)
    assert finding(corrected, "launch-bound")["saving"]["expected"] == pytest.approx(real, abs=0.03)
    inflated = finding(plain, "launch-bound")["saving"]
    assert inflated["low"] < real < inflated["expected"] - 0.05


def test_a_finding_that_is_all_the_profilers_goes_with_the_step_time(faulty):
    changes = {"kernel_ns": 25 * US, "stack_overhead_ns": 15 * US}
    path = faulty("launch-bound", **changes).path
    [truth] = simulate(replace(FAULTS["launch-bound"][0], **changes, stacks=False))
    assert ids(analyze(path))[0] == "launch-bound"
    step_time = f"{truth.steps[-1].duration_ns / US}us"
    assert "launch-bound" not in ids(analyze(path, "--step-time", step_time))


def test_a_trace_that_the_model_does_not_fit_gets_no_figures(save):
    """Each kernel starts long after its launch, for no reason that the trace shows."""
    timeline = Timeline()
    for step in range(5):
        start = step * 10_000
        timeline.host("user_annotation", f"ProfilerStep#{step}", start, start + 9_999)
        timeline.kernel("ampere_sgemm_128x64_tn", start + 6_000, start + 9_990, launched=start + 10)
        timeline.host("cuda_runtime", "cudaDeviceSynchronize", start + 20, start + 9_995)
    path = save(timeline.document())
    report = analyze(path)
    found = finding(report, "no-tensor-cores")
    assert "does not show what the GPU waits for" in report["plan"]["withheld"]
    assert report["plan"]["together"] is None
    assert (found["saving"], found["confidence"]) == (None, "low")
    assert found["caveat"] == report["plan"]["withheld"]
    assert "No gain is predicted. The profile does not show" in prose(path)
