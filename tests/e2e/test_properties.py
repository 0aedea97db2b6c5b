"""What holds for any job and any damage. A failure names its seed, which reproduces it."""

import random
from dataclasses import replace
from typing import get_args

import pytest

from simulator import MS, US, Dialect, Job, Stall, write_trace
from simulator.dialect import Era, Layout, Vendor
from support.program import EXIT_INPUT, analyze, parse_json, rows, run
from support.reports import as_json, assert_adds_up, figures, only_device, warnings
from support.timeline import Timeline
from support.traces import load


def random_job(chance):
    kinds = chance.sample(["loader", "gc", "compile", "allocator", "checkpoint"], 2)
    return Job(
        program=chance.choice(["training", "training", "decode", "serving"]),
        steps=chance.randint(3, 6),
        layers=chance.randint(1, 3),
        kernel_ns=chance.choice([5, 40, 300]) * US,
        graph=chance.random() < 0.3,
        sync_each_step=chance.random() < 0.5,
        sync_each_layer=chance.random() < 0.2,
        load_ns=chance.choice([50 * US, 3 * MS]),
        copy=chance.choice(["pinned", "pageable", "prefetched"]),
        stalls=tuple(Stall(kind, 2 * MS, steps=(chance.randint(1, 4),)) for kind in kinds),
        queue_depth=chance.choice([8, 1024]),
        stacks=True,
        shapes=chance.random() < 0.5,
        seed=chance.randrange(1000),
        noise=chance.uniform(0, 0.4),
    )


def random_dialect(chance):
    return Dialect(*(chance.choice(get_args(kind)) for kind in (Era, Vendor, Layout)))


@pytest.mark.parametrize("seed", range(30))
def test_any_job_gets_its_true_budget(tmp_path, seed):
    chance, path = random.Random(seed), tmp_path / "trace.json"
    job = random_job(chance)
    [truth] = write_trace(job, path, random_dialect(chance))
    device = only_device(analyze(path, "--steps", f"2-{job.steps}"))
    assert device["totals"] == truth.totals()
    assert device["budget"] == as_json(truth.budget(first=2))


@pytest.mark.parametrize("seed", range(20))
def test_any_tangle_of_events_adds_up_and_is_united(save, seed):
    chance, timeline = random.Random(seed), Timeline()
    busy = set()
    for _ in range(chance.randint(1, 60)):
        start = chance.randrange(200, 3000)
        end = start + chance.randint(1, 150)
        name = chance.choice(["gemm", "ncclKernel_AllReduce", "__amd_rocclr_copyBuffer"])
        launched = start - chance.randint(-5, 150)
        timeline.kernel(name, start, end, launched=launched, stream=chance.randrange(4))
        busy.update(range(start, end))
        name = chance.choice(["aten::item", "aten::mm", "enumerate(DataLoader)#", "Python GC"])
        timeline.host("cpu_op", name, launched - chance.randrange(40), end)
    report = analyze(save(timeline.document()))
    assert_adds_up(report)
    assert only_device(report)["totals"]["busy_ns"] == len(busy) * US


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_events_changes_nothing(tmp_path, save, seed):
    chance, path = random.Random(seed), tmp_path / "ordered.json"
    job = replace(random_job(chance), markers=chance.random() < 0.5)
    write_trace(job, path, Dialect(era=chance.choice("ABCD")))
    document = load(path)
    chance.shuffle(document["traceEvents"])
    shuffled = save(document)
    assert figures(analyze(shuffled)) == figures(analyze(path))
    assert rows("kernels", shuffled, "--by", "source") == rows("kernels", path, "--by", "source")


@pytest.mark.parametrize("layout", ["kineto", "one-line"])
@pytest.mark.parametrize("damaged", [False, True], ids=["clean", "damaged"])
def test_the_thread_count_changes_nothing(simulated, save, layout, damaged):
    data = simulated("example", Dialect(layout=layout), steps=90).data
    assert len(data) > 4 << 20  # Enough to be split.
    if damaged:
        # Text that looks like the boundary between two events, where a thread may begin.
        decoy = rb'"note": "C:\x }, {\"ph\": \"X\"} },' + b'\n  {", "External id"'
        data = data.replace(b'"External id"', decoy)[:-100_000]
    path = save(data)
    alone = analyze(path, "--threads", "1")
    assert alone["verdict"]["bound"] == "input"
    for threads in (2, 3, 7):
        assert analyze(path, "--threads", threads) == alone


def test_the_thread_count_changes_nothing_for_a_folder(simulated):
    path = simulated("straggler").path
    assert analyze(path, "--threads", "5") == analyze(path, "--threads", "1")


@pytest.mark.parametrize("seed", range(6))
def test_a_cut_at_any_byte_is_reported_and_invents_no_work(tmp_path, seed):
    chance, path = random.Random(seed), tmp_path / ("trace.json.gz" if seed % 2 else "trace.json")
    [truth] = write_trace(random_job(chance), path, random_dialect(chance))
    data = path.read_bytes()
    kernels = 0
    for length in sorted([chance.randrange(400), *chance.sample(range(len(data) - 200), 14)]):
        result = run("--json", "-", stdin=data[:length], statuses=(0, EXIT_INPUT))
        if result.returncode == EXIT_INPUT:
            assert length < 2000
            continue
        report = parse_json(result.stdout)
        assert "truncated" in warnings(report)
        assert_adds_up(report)
        found = sum(device["totals"]["kernel_count"] for device in report["devices"])
        assert kernels <= found <= truth.totals()["kernel_count"]
        kernels = found


@pytest.mark.parametrize("seed", range(20))
def test_overwritten_bytes_lose_only_the_events_near_them(simulated, save, seed):
    chance, trace = random.Random(seed), simulated("input-bound")
    data = bytearray(trace.data)
    for _ in range(10):
        data[chance.randrange(1000, len(data))] = chance.choice(b'"\\{}[],:\n\0\xff9')
    report = analyze(save(bytes(data)))
    assert_adds_up(report)
    kernels = sum(device["totals"]["kernel_count"] for device in report["devices"])
    assert 0 <= trace.truth.totals()["kernel_count"] - kernels <= 10
