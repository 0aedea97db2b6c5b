"""A trace that a crash cut off is analysed as far as it goes."""

import re

import pytest

from simulator import Dialect
from support.program import analyze
from support.reports import as_json, figures, only_device, set_aside, warnings


def after_kernel(data, count):
    """The offset of the middle of the kernel event that follows `count` whole ones."""
    return [match.end() for match in re.finditer(b'"cat": ?"kernel"', data)][count]


@pytest.mark.parametrize("layout", ["kineto", "indented", "one-line"])
def test_the_whole_steps_before_the_cut_keep_their_true_budget(simulated, save, layout):
    trace = simulated("input-bound", Dialect(layout=layout), layers=2)
    kernels = trace.truth.steps[0].kernel_count.total() * 11 // 2
    report = analyze(save(trace.data[: after_kernel(trace.data, kernels)]))
    assert "truncated" in warnings(report)
    assert only_device(report)["totals"]["kernel_count"] == kernels
    assert set_aside(report) == dict.fromkeys((6, 7, 8), "cut-off")
    assert only_device(report)["budget"] == as_json(trace.truth.budget(1, 5))
    assert report["verdict"]["bound"] == "input"


def test_a_cut_before_any_kernel_gives_no_verdict_on_the_gpu(simulated, save):
    data = simulated("healthy").data
    report = analyze(save(data[: data.index(b'"cuda_runtime"') // 2]))
    assert "truncated" in warnings(report)
    assert (report["verdict"]["bound"], report["devices"]) == ("unknown", [])
    assert "no-device-activity" not in [spot["id"] for spot in report["blind_spots"]]


def test_a_cut_after_the_last_event_loses_no_work(simulated, save):
    trace = simulated("input-bound")
    report = analyze(save(trace.data[:-5]), "--steps", "all")
    assert figures(report) == figures(analyze(trace.path, "--steps", "all"))
    assert "0 events lost" in warnings(report)["repaired-input"]


def test_zeros_in_place_of_the_end_are_a_cut(simulated, save):
    trace = simulated("input-bound")
    kept = trace.data[: after_kernel(trace.data, 200)]
    report = analyze(save(kept.ljust(len(trace.data), b"\0")))
    assert "truncated" in warnings(report)
    assert figures(report) == figures(analyze(save(kept)))


def test_the_warning_names_the_cut_file_of_a_folder(simulated, save, tmp_path):
    for path in simulated("healthy-ranks", Dialect(era="C")).path.iterdir():
        data = path.read_bytes()
        save(data[: after_kernel(data, 200)] if path.name == "rank1.json" else data, path.name)
    report = analyze(tmp_path)
    assert warnings(report)["truncated"].startswith("rank1.json is cut off")
    assert report["verdict"]["bound"] == "device"


@pytest.mark.parametrize("lost", [100_000, 5])
def test_a_rank_that_lost_its_base_time_to_a_cut_stays_in_its_run(simulated, save, tmp_path, lost):
    for path in simulated("healthy-ranks").path.iterdir():
        data = path.read_bytes()
        save(data[:-lost] if path.name == "rank1.json" else data, path.name)
    report = analyze(tmp_path)
    assert [device["rank"] for device in report["devices"]] == [0, 1]
    assert any(message.startswith("rank1.json") for message in warnings(report).values())
