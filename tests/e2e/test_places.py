"""Idle time keeps the operator and the source line behind it."""

from collections import Counter

import pytest

from simulator.truth import Site
from support.program import analyze
from support.reports import costliest_place, idle_causes, only_device
from support.timeline import Timeline

ENVIRONMENT = "/opt/env/lib/python3.11/site-packages/"


def frame_name(source):
    return source and f"{source['file']}({source['line']}): {source['function']}"


def sites_of(trace):
    """The program's sites and the true ones, as pairs of a Site and its time."""
    found = []
    for site in only_device(analyze(trace.path, "--steps", "2-8"))["idle_sites"]:
        where = site["where"]
        found.append(
            (Site(site["cause"], where["operator"], frame_name(where["source"])), site["ns"])
        )
    return found, trace.truth.budget(2, 8).idle_by_site_ns.items()


@pytest.mark.parametrize("scenario", ["input-bound", "sync-bound", "copy-bound", "gc", "decode"])
def test_idle_time_is_charged_to_the_users_true_line(simulated, scenario):
    def by_line(sites):
        # Launches have more sites than the program lists, and the device's own gaps have none.
        times = Counter()
        for site, duration in sites:
            if site.cause not in ("launch", "device"):
                times[site.cause, site.source] += duration
        return times

    found, true = map(by_line, sites_of(simulated(scenario, stacks=True, layers=2)))
    assert found == true != {}


@pytest.mark.parametrize("scenario", ["input-bound", "copy-bound", "allocator"])
def test_idle_time_is_charged_to_the_outermost_operator(simulated, scenario):
    def by_operator(sites):
        times = Counter()
        for site, duration in sites:
            if (site.operator or "").startswith("aten::"):
                times[site.cause, site.operator] += duration
        return times

    found, true = map(by_operator, sites_of(simulated(scenario)))
    assert found == true != {}


def pause_under(*names, category="python_function"):
    """Two kernels, and between them 900 µs of idle time inside these nested spans."""
    timeline = Timeline()
    timeline.kernel("first", 10, 100)
    for depth, name in enumerate(names):
        timeline.host(category, name, 20 + depth, 989 - depth)
    timeline.kernel("second", 1000, 1100)
    return timeline.document()


def main_place(path):
    return only_device(analyze(path))["idle_sites"][0]["where"]


@pytest.mark.parametrize("prefix", ["", ENVIRONMENT], ids=["stripped", "full"])
def test_the_users_innermost_line_is_found_among_library_frames(save, prefix):
    frames = (
        "main.py(9): <module>",
        f"{prefix}transformers/trainer.py(2171): train",
        "my_package/model.py(77): forward",
        f"{prefix}torch/nn/functional.py(2900): layer_norm",
        f"{prefix}numpy/lib/shape_base.py(12): tile",
    )
    source = main_place(save(pause_under(*frames)))["source"]
    assert source == {
        "file": "my_package/model.py",
        "line": 77,
        "function": "forward",
        "user": True,
    }


@pytest.mark.parametrize("prefix", ["", ENVIRONMENT], ids=["stripped", "full"])
def test_the_frameworks_line_stands_in_where_the_user_has_none(save, prefix):
    frames = (
        "threading.py(1002): _bootstrap",
        f"{prefix}vllm/v1/worker/gpu_model_runner.py(612): _prepare_inputs",
        f"{prefix}torch/_tensor.py(1083): __rsub__",
    )
    assert main_place(save(pause_under(*frames)))["source"] == {
        "file": "vllm/v1/worker/gpu_model_runner.py",
        "line": 612,
        "function": "_prepare_inputs",
        "user": False,
    }


def test_the_frameworks_line_accompanies_the_users_call_into_it(save):
    frames = ("main.py(9): <module>", "transformers/generation/utils.py(3200): _sample")
    place = main_place(save(pause_under(*frames)))
    assert [frame_name(place[key]) for key in ("source", "framework_source")] == list(frames)


def test_a_long_operator_that_never_calls_the_gpu_is_other_code(save):
    report = analyze(save(pause_under("aten::sort", "aten::copy_", category="cpu_op")))
    assert idle_causes(report)["other"] > 890_000
    assert costliest_place(only_device(report)["idle_sites"], "other")["operator"] == "aten::sort"


def test_unmarked_time_is_known_by_the_operator_that_follows(save):
    timeline = Timeline()
    timeline.kernel("first", 10, 100)
    timeline.host("cpu_op", "aten::embedding", 980, 999)
    timeline.kernel("second", 1000, 1100)
    place = main_place(save(timeline.document()))
    assert (place["operator"], place["next_operator"]) == (None, "aten::embedding")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {"no-stacks": "with_stack=True", "no-shapes": "record_shapes=True"}),
        ({"stacks": True}, {"no-shapes": "record_shapes=True"}),
        ({"stacks": True, "shapes": True}, {}),
    ],
)
def test_what_was_not_recorded_comes_with_the_line_that_records_it(simulated, changes, expected):
    spots = analyze(simulated("input-bound", **changes).path)["blind_spots"]
    assert {spot["id"]: spot["capture"] for spot in spots} == {
        name: f"torch.profiler.profile({argument})" for name, argument in expected.items()
    }
