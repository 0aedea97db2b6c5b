import pytest

from support.jobs import Job, matmul
from support.program import analyze, prose, rows

MARKERS = {
    "vllm": lambda prefills, decodes: (
        f"execute_context_{prefills}({prefills * 512})_generation_{decodes}({decodes})"
    ),
    "sglang": lambda prefills, decodes: (
        f"step[EXTEND bs={prefills} toks=1024]" if prefills else f"step[DECODE bs={decodes}]"
    ),
}
OVERHEAD = 13  # Microseconds of a step around its one kernel.


def serve(framework, steps):
    """`steps` are the requests in prefill and in decode, and the step's microseconds."""
    job = Job()
    for prefills, decodes, length in steps:
        job.step(matmul(length - OVERHEAD), marker=MARKERS[framework](prefills, decodes))
    assert job.lengths == [length for *_, length in steps]
    return job.document()


def batches(report):
    return {
        (b["class"], b["batch_size"]): (b["count"], b["p50_ns"] / 1000, b["p99_ns"] / 1000)
        for b in report["steps"]["batches"]
    }


@pytest.mark.parametrize("framework", MARKERS)
def test_steps_are_grouped_by_class_and_batch_size(save, framework):
    small = [(0, 4, 5000 + i * 37 % 201) for i in range(201)]  # Each of 5000 to 5200 once.
    large = [(0, 32, length) for length in (8000, 8400, 8100)]
    path = save(serve(framework, [*small[:100], (2, 0, 40_000), *large, *small[100:]]))
    report = analyze(path, "--steps", "all")
    assert batches(report) == {
        ("decode", 4): (201, 5100, 5198),  # By nearest rank, the 199th.
        ("decode", 32): (3, 8100, 8400),
        ("prefill", 2): (1, 40_000, 40_000),
    }
    assert report["steps"]["p99_ns"] == 8_000_000  # The 202nd of 204 decode steps.
    assert "5.10 ms (p50) or 8.00 ms (p99)" in prose(path, "--steps", "all")
    assert [row["batch_size"] for row in rows("steps", path)][99:102] == [4, 2, 32]


def test_a_mixed_step_counts_the_requests_of_both_kinds(save):
    path = save(serve("vllm", [(0, 4, 5000)] * 3 + [(1, 4, 20_000)] + [(0, 5, 5500)] * 3))
    assert batches(analyze(path, "--steps", "all")) == {
        ("decode", 4): (3, 5000, 5000),
        ("decode", 5): (3, 5500, 5500),
        ("mixed", 5): (1, 20_000, 20_000),
    }


def test_training_has_no_batches(save):
    assert not analyze(save(Job().steps(4, matmul(1000)).document()))["steps"].get("batches")
