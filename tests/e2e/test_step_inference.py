"""Steps are found from repetition where the profiler marked none."""

from statistics import median

import pytest

from support.program import analyze, prose, rows
from support.reports import as_json, only_device
from support.timeline import Timeline
from support.traces import renamed, without


def named(*prefixes):
    return lambda event: event["name"].startswith(prefixes)


def assert_steps(path, source, truth, *, inferred=True):
    """In these jobs every step is as long as the next, wherever one draws the line."""
    steps = analyze(path)["steps"]
    assert (steps["source"], steps["inferred"]) == (source, inferred)
    assert steps["median_ns"] == truth.steps[2].duration_ns
    assert len(truth.steps) - 2 <= steps["count"] <= len(truth.steps)
    assert steps["slow"] == []


def test_markers_come_first_and_keep_their_numbers(simulated):
    trace = simulated("input-bound", first_step=40)
    assert_steps(trace.path, "ProfilerStep", trace.truth, inferred=False)
    assert [row["step"] for row in rows("steps", trace.path)] == list(range(40, 48))


def test_the_optimizer_ends_each_training_step(simulated):
    trace = simulated("healthy", markers=False, noise=0.05)
    report = analyze(trace.path, "--steps", "2-8")
    assert report["steps"]["source"] == "Optimizer.step"
    assert only_device(report)["budget"] == as_json(trace.truth.budget(2, 8))
    assert "Steps inferred from Optimizer.step" in prose(trace.path)


def test_without_an_optimizer_the_loader_begins_each_step(simulated, save):
    trace = simulated("input-bound", markers=False)
    assert_steps(save(without(trace.document(), named("Optimizer."))), "DataLoader", trace.truth)


def test_each_sampled_token_is_a_step(simulated):
    trace = simulated("decode")
    assert_steps(trace.path, "token sampling", trace.truth)


def test_without_operators_each_graph_launch_is_a_step(simulated, save):
    trace = simulated("graph-replay")
    assert_steps(save(without(trace.document(), named("aten::"))), "graph launches", trace.truth)


@pytest.mark.parametrize("scenario", ["input-bound", "decode"])
def test_with_only_device_events_the_kernel_sequence_gives_steps(simulated, save, scenario):
    trace = simulated(scenario, markers=False)
    bare = without(trace.document(), lambda e: e.get("cat") in ("cpu_op", "user_annotation"))
    assert_steps(save(bare), "the kernel sequence", trace.truth)


def test_a_range_named_as_a_step_is_one(simulated, save):
    trace = simulated("input-bound")
    path = save(renamed(trace.document(), "ProfilerStep#", "train_step_"))
    assert_steps(path, "train_step", trace.truth, inferred=False)


def test_a_recurring_range_that_holds_the_work_is_a_step(simulated, save):
    trace = simulated("decode", markers=True)
    document = without(trace.document(), named("aten::argmax"))
    assert_steps(save(renamed(document, "ProfilerStep#", "frame ")), "frame", trace.truth)


def test_the_user_can_name_the_range(simulated):
    steps = analyze(simulated("decode").path, "--range", "aten::addmm")["steps"]
    assert steps["source"] == "aten::addmm"
    assert steps["count"] + len(steps["set_aside"]) == 16 * 6


def test_a_servers_prefill_and_decode_steps_are_separate_classes(simulated):
    trace = simulated("serving", steps=25, noise=0.02)
    steps = analyze(trace.path, "--steps", "2-25")["steps"]
    assert (steps["source"], steps["class"], steps["slow"]) == ("framework ranges", "decode", [])
    assert [found["class"] for found in steps["classes"]] == ["prefill", "decode"]
    for found in steps["classes"]:
        lengths = [s.duration_ns for s in trace.truth.between(2) if s.step_class == found["class"]]
        assert (found["count"], found["worst_ns"]) == (len(lengths), max(lengths))
        assert found["median_ns"] == median(lengths)


@pytest.mark.parametrize("stacks", [False, True], ids=["plain", "stacks"])
@pytest.mark.parametrize("scenario", ["decode", "healthy"])
def test_the_layers_of_a_single_pass_are_no_steps(simulated, scenario, stacks):
    trace = simulated(scenario, steps=1, layers=12, markers=False, stacks=stacks)
    report = analyze(trace.path)
    assert report["steps"] is None
    assert only_device(report)["budget"]["compute_ns"] == trace.truth.budget().compute_ns
    assert "few-steps" in [spot["id"] for spot in report["blind_spots"]]


def test_ranges_around_layers_are_no_steps(save):
    timeline = Timeline()
    timeline.kernel("embedding", 10, 90)
    for layer in range(12):
        start = 100 + 300 * layer
        timeline.host("user_annotation", f"layer_{layer}", start, start + 290)
        for index, name in enumerate(("norm", "attention", "gemm")):
            timeline.kernel(name, start + 20 + 90 * index, start + 100 + 90 * index)
    for index, name in enumerate(("final_norm", "logits", "sample")):
        timeline.kernel(name, 3720 + 90 * index, 3800 + 90 * index)
    assert analyze(save(timeline.document()))["steps"] is None


def test_layers_before_a_head_that_is_shorter_than_a_layer_are_no_steps(save):
    timeline = Timeline()
    names = ["embedding", *["norm", "attention", "gemm"] * 12, "logits"]
    for index, name in enumerate(names):
        timeline.kernel(name, 10 + 100 * index, 100 + 100 * index)
    assert analyze(save(timeline.document()))["steps"] is None
