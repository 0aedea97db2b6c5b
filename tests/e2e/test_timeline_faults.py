"""Overlaps, impossible durations and missing records never give a false figure."""

import pytest

from support.program import analyze
from support.reports import BUSY_PARTS, as_json, idle_causes, only_device, warnings
from support.timeline import Timeline
from support.traces import events_of, without


def busy_parts(report):
    return [only_device(report)["budget"][part] for part in BUSY_PARTS]


def test_overlapping_kernels_are_united_not_summed(save):
    timeline = Timeline()
    timeline.kernel("a", 10, 410)
    timeline.kernel("b", 110, 210, stream=8)
    timeline.kernel("c", 310, 610, stream=9)
    device = only_device(analyze(save(timeline.document())))
    assert (device["totals"]["kernel_ns"], device["totals"]["busy_ns"]) == (800_000, 600_000)
    assert device["budget"]["compute_ns"] == 600_000


def test_compute_hides_communication_and_both_hide_copies(save):
    timeline = Timeline()
    timeline.kernel("gemm", 10, 110)
    timeline.kernel("ncclDevKernel_AllReduce", 60, 310, stream=20)
    timeline.kernel("Memcpy HtoD (Pinned -> Device)", 30, 610, stream=13, category="gpu_memcpy")
    timeline.kernel("Memset (Device)", 610, 650, stream=13, category="gpu_memset")
    report = analyze(save(timeline.document()))
    assert busy_parts(report) == [100_000, 200_000, 340_000]
    assert only_device(report)["totals"]["copy_count"] == 1


def test_a_gap_with_work_queued_is_the_devices_own(save):
    timeline = Timeline()
    timeline.kernel("a", 10, 110)
    timeline.kernel("b", 150, 250, launched=20)
    assert idle_causes(analyze(save(timeline.document())))["device"] == 40_000


def test_each_device_of_a_process_has_its_own_budget(save):
    timeline = Timeline()
    timeline.kernel("a", 10, 510)
    timeline.kernel("b", 110, 410, device=3)
    path = save(timeline.document())
    found = {device["id"]: device["budget"]["compute_ns"] for device in analyze(path)["devices"]}
    assert found == {0: 500_000, 3: 300_000}
    assert only_device(analyze(path, "--device", "3"))["id"] == 3


def test_a_duration_that_overruns_later_work_is_clipped(simulated, save):
    trace = simulated("input-bound")
    document = trace.document()
    events_of(document, "kernel")[100]["dur"] = 5_000_000
    report = analyze(save(document))
    assert "Clipped 1 duration" in warnings(report)["clipped-durations"]
    assert report["verdict"]["bound"] == "input"
    budget, true = only_device(report)["budget"], trace.truth.budget()
    assert budget["window_ns"] == true.window_ns
    assert budget["compute_ns"] == true.compute_ns + 1000  # The gap up to the next kernel.


def test_events_written_twice_count_once(simulated, save):
    trace = simulated("input-bound")
    document = trace.document()
    document["traceEvents"] += events_of(document, "kernel")[:5]
    report = analyze(save(document))
    assert "5 repeated events dropped" in warnings(report)["repaired-input"]
    assert only_device(report)["totals"] == trace.truth.totals()
    assert only_device(report)["budget"] == as_json(trace.truth.budget())


def test_without_launches_idle_time_has_no_known_cause(simulated, save):
    trace = simulated("input-bound")
    document = without(trace.document(), lambda event: event.get("cat") in ("cuda_runtime", "ac2g"))
    report = analyze(save(document), "--steps", "2-7")
    true = as_json(trace.truth.budget(2, 7))
    assert "missing-launches" in warnings(report)
    assert report["verdict"]["bound"] == "unknown"
    assert busy_parts(report) == [true[part] for part in BUSY_PARTS]
    assert idle_causes(report)["unknown"] > 0.95 * true["idle_ns"]


@pytest.mark.parametrize("scenario", ["healthy", "warm-up"])
def test_missing_kernels_are_not_blamed_on_the_host(simulated, save, scenario):
    trace = simulated(scenario)
    document = without(trace.document(), lambda event: "s16816gemm" in event["name"])
    report = analyze(save(document), "--steps", "2-8")
    true = trace.truth.budget(2, 8)
    assert "missing for 64 of 296 launches" in warnings(report)["missing-device-events"]
    assert report["verdict"]["bound"] == "unknown"
    for cause, duration in idle_causes(report).items():
        assert cause == "unknown" or duration <= true.idle_by_cause_ns[cause]


def test_launches_without_any_kernel_point_to_failed_tracing(simulated, save):
    document = simulated("healthy").document()
    report = analyze(save(without(document, lambda e: e.get("cat") in ("kernel", "gpu_memcpy"))))
    assert "CUPTI or ROCm error" in warnings(report)["missing-device-events"]
    assert (report["verdict"]["bound"], report["devices"]) == ("unknown", [])
