"""Nesting, string length and memory have stated limits."""

import gzip

import pytest

from support.program import analyze, refusal
from support.reports import as_json, figures, only_device, warnings
from support.timeline import Timeline
from support.traces import replaced

MIB = 1 << 20
PLACES = {"event": b'"grid":', "metadata": b'"deviceProperties":'}


@pytest.fixture
def trace(simulated):
    return simulated("input-bound", steps=4, layers=2)


def with_value(trace, place, value):
    return replaced(trace.data, PLACES[place], b'"extra": ' + value + b", " + PLACES[place])


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "value", [b"[" * 50 + b"]" * 50, b'"' + b"x" * 3 * MIB + b'"'], ids=["deep", "long"]
)
def test_a_value_within_the_limits_changes_nothing(trace, save, place, value):
    report = analyze(save(with_value(trace, place, value)))
    assert (figures(report), report["warnings"]) == (figures(analyze(trace.path)), [])


@pytest.mark.parametrize("depth", [70, 100_000])
def test_deeper_nesting_in_an_event_is_refused_with_the_limit(trace, save, depth):
    path = save(with_value(trace, "event", b"[" * depth + b"]" * depth))
    assert "nests more than 64 levels deep" in refusal(path)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("compressed", [False, True], ids=["plain", "gzip"])
def test_a_longer_string_is_refused_with_the_limit(trace, save, place, compressed):
    data = with_value(trace, place, b'"' + b"x" * 20 * MIB + b'"')
    assert "longer than 16 MiB" in refusal(save(gzip.compress(data, 1) if compressed else data))


def test_names_that_outgrow_the_memory_limit_are_refused(save):
    timeline = Timeline()
    for index in range(400):
        timeline.kernel(f"{index}_" + "k" * 20_000, 20 * index + 10, 20 * index + 25)
    message = refusal(save(timeline.document()), "--max-memory", "16M")
    assert "Try: raise --max-memory" in message


@pytest.fixture(scope="module")
def long_trace(simulated):
    return simulated("decode", steps=1200, layers=10, graph=True, markers=True)


def test_near_the_memory_limit_fewer_threads_give_the_whole_result(long_trace):
    report = analyze(long_trace.path, "--max-memory", "32M", "--threads", "16")
    assert "fewer threads" in warnings(report)["memory-limit"]
    assert figures(report) == figures(analyze(long_trace.path))


def test_a_file_large_enough_for_huge_pages_gives_the_same_result(long_trace, save):
    stored = gzip.compress(long_trace.data, compresslevel=0)
    assert len(stored) > 11 * MIB
    assert figures(analyze(save(stored, "trace.json.gz"))) == figures(analyze(long_trace.path))


def test_past_the_memory_limit_the_first_steps_keep_their_true_budget(long_trace):
    report = analyze(long_trace.path, "--max-memory", "16M")
    assert "only the first steps" in warnings(report)["memory-limit"]
    count = report["steps"]["count"]
    assert 100 < count < 1200
    assert only_device(report)["budget"] == as_json(long_trace.truth.budget(1, count))


@pytest.mark.parametrize("depth", [70, 100_000])
def test_deeper_nesting_in_metadata_is_refused_with_the_limit(simulated, save, depth):
    member = b'{"extra": ' + b"[" * depth + b"]" * depth + b","
    path = save(replaced(simulated("healthy").data, b"{", member))
    assert "nests more than 64 levels deep" in refusal(path)
