import random

import pytest

from support.jobs import Job, matmul
from support.program import parse_json, prose, run
from support.traces import FIXTURES

MIB = 2**20
OLDER = 100 * MIB  # Allocated before the recording.


def training(leak=0, has_totals=True):
    """Each of four steps holds 2 x 20 MiB from a product and 8 from a ReLU, and leaks `leak`."""
    job = Job().steps(4, matmul(1000))
    total = OLDER

    def change(time, size, address):
        nonlocal total
        total += size
        job.allocation(time, size, address, total if has_totals else None, reserved=512 * MIB)

    for step, start in enumerate(range(0, job.now, job.lengths[0])):
        for offset, operator, line, blocks in [
            (100, "aten::sort", 10, [(30 * MIB, 1), (-30 * MIB, 1)]),
            (200, "aten::clone", 11, [(leak, 100 + step)] if leak else []),
            (300, "aten::addmm", 12, [(20 * MIB, 1), (20 * MIB, 2)]),
            (400, "aten::relu", 13, [(8 * MIB, 3)]),
            (500, "aten::sum", 14, [(-20 * MIB, 1), (-20 * MIB, 2), (-8 * MIB, 3)]),
        ]:
            at = start + offset
            job.host("python_function", f"model.py({line}): forward", at, at + 50)
            job.host("cpu_op", operator, at + 1, at + 40)
            for index, (size, address) in enumerate(blocks):
                change(at + 10 + index, size, address)
    return job


def memory(*arguments):
    return parse_json(run("memory", "--json", *arguments).stdout)


def holders(result):
    return [(row["operator"], row["source"], row["bytes"], row["count"]) for row in result["rows"]]


def test_the_peak_is_split_among_the_blocks_alive_at_it(save):
    path = save(training(leak=MIB).document())
    result = memory(path)
    assert result["devices"] == [
        {
            "rank": 0,
            "device": 0,
            "peak_bytes": 152 * MIB,
            "relative": False,
            "peak_step": 4,
            "reserved_bytes": 512 * MIB,
            "capacity_bytes": 80 * 1024 * MIB,
            "growth_bytes_per_step": MIB,
        }
    ]
    assert holders(result) == [
        ("(before the recording)", None, OLDER, None),
        ("aten::addmm", "model.py:12 forward", 40 * MIB, 2),
        ("aten::relu", "model.py:13 forward", 8 * MIB, 1),
        ("aten::clone", "model.py:11 forward", 4 * MIB, 4),
    ]
    assert sum(row["share"] for row in result["rows"]) == pytest.approx(1, abs=1e-5)
    assert prose("memory", path).startswith(
        "GPU 0: peak 152 MiB allocated in step 4; 512 MiB reserved of 80.0 GiB; "
        "grows by 1.00 MiB a step."
    )


def test_a_job_that_frees_all_it_takes_does_not_grow(save):
    path = save(training().document())
    assert memory(path)["devices"][0]["growth_bytes_per_step"] == 0
    assert "no growth" in prose("memory", path)


def test_one_step_tells_nothing_of_growth(save):
    [device] = memory(save(training(leak=MIB).document()), "--steps", "2")["devices"]
    assert device["growth_bytes_per_step"] is None


def test_old_traces_without_totals_give_a_relative_peak(save):
    path = save(training(has_totals=False).document())
    result = memory(path)
    [device] = result["devices"]
    assert (device["peak_bytes"], device["relative"]) == (48 * MIB, True)
    assert (device["reserved_bytes"], result["rows"]) == (None, [])
    assert "48.0 MiB above the recording's start" in prose("memory", path)


def test_the_hosts_memory_is_kept_apart(save):
    job = training()
    job.allocation(420, 900 * MIB, 1, 900 * MIB, device=-1)
    path = save(job.document())
    result = memory(path)
    peaks = {device["device"]: device["peak_bytes"] for device in result["devices"]}
    assert peaks == {0: 148 * MIB, None: 900 * MIB}
    assert sum(row["bytes"] for row in result["rows"]) == 148 * MIB
    assert holders(memory(path, "--host")) == [("aten::relu", "model.py:13 forward", 900 * MIB, 1)]


def test_the_order_of_events_changes_nothing(save):
    document = training(leak=MIB).document()
    expected = memory(save(document))
    random.Random(1).shuffle(document["traceEvents"])
    assert memory(save(document)) == expected


def test_a_real_capture_shows_its_planted_leak_and_spike():
    """tests/workloads/cpu_memory.py keeps 1 MiB in each of four steps, then briefly takes 8."""
    result = memory(FIXTURES / "cpu-memory.json.gz", "--steps", "all")
    [host] = result["devices"]
    assert (host["device"], host["peak_bytes"], host["peak_step"]) == (None, 12 * MIB, 4)
    assert (host["growth_bytes_per_step"], host["reserved_bytes"]) == (MIB, None)
    assert holders(result) == [
        ("aten::ones", "cpu_memory.py:20 spike", 8 * MIB, 1),
        ("aten::zeros", "cpu_memory.py:16 leak", 4 * MIB, 4),
    ]


def test_without_memory_events_it_says_how_to_record_them(save):
    path = save(Job().steps(4, matmul(1000)).document())
    assert "profile_memory=True" in prose("memory", path)
    assert memory(path)["devices"] == []
