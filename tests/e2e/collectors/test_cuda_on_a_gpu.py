"""The CUDA collector on the real driver and CUPTI. It needs an NVIDIA GPU and nvcc."""

import subprocess
from collections import Counter

import pytest

from support.collectors import has_cuda_gpu, record, seconds_lost_to_a_kill
from support.program import ROOT, analyze, parse_json, run

pytestmark = [
    pytest.mark.injects,
    pytest.mark.skipif(not has_cuda_gpu(), reason="there is no NVIDIA GPU, or no nvcc"),
]

STEPS = 20
WARMUP_STEPS = 3


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")

    def build(name):
        settings = f"BUILD={folder}", "NVCCFLAGS=-O2 -g -std=c++17 -arch=native"
        command = ["make", "-s", "-C", ROOT / "tests/workloads/cuda", *settings, folder / name]
        subprocess.run(command, check=True)
        return folder / name

    return build


@pytest.mark.parametrize(
    ("name", "finding"), [("read_back", "host-sync"), ("tiny_launches", "launch-bound")]
)
def test_a_planted_fault_is_named_in_its_file_and_diff_confirms_its_fix(
    built, tmp_path, name, finding
):
    faulty, fixed = (
        record(tmp_path / side, built(name), side, 500).folder for side in ("faulty", "fixed")
    )
    first = analyze(faulty)["findings"][0]
    assert first["id"] == finding
    assert any((at["source"] or {}).get("file", "").endswith(f"{name}.cu") for at in first["where"])
    change = parse_json(run("diff", "--json", faulty, fixed).stdout)
    assert change["beyond_noise"]
    assert change["change"] < 0


def test_every_kernel_of_a_graph_follows_its_launch(built, tmp_path):
    recording = record(tmp_path / "run", built("tiny_launches"), "fixed", STEPS)
    calls = {call["args"]["correlation"]: call for call in recording.events("cuda_runtime")}
    kernels = recording.events("kernel")
    launches = Counter(kernel["args"]["correlation"] for kernel in kernels)
    assert list(launches.values()) == (WARMUP_STEPS + STEPS) * [300]
    assert {calls[number]["name"] for number in launches} == {"cudaGraphLaunch"}
    assert {(*kernel["args"]["grid"], *kernel["args"]["block"]) for kernel in kernels} == {
        (64, 1, 1, 256, 1, 1)
    }
    assert all(kernel["args"]["graph id"] for kernel in kernels)
    assert recording.trace["recording"]["lost_events"] == 0


def test_nccl_calls_have_their_sizes(built, tmp_path):
    recording = record(tmp_path / "run", built("healthy_nccl"), "healthy", STEPS)
    keys = "Collective name", "Out msg nelems", "Group size"
    seen = {tuple(map(r["args"].get, keys)) for r in recording.events("user_annotation")}
    assert {fields for fields in seen if fields[0]} == {
        ("allreduce", 16 << 20, 1),
        ("allgather", 4 << 20, 1),
        ("send", 1 << 20, 1),
        ("recv", 1 << 20, 1),
    }


def test_a_kill_takes_under_a_second(built, tmp_path):
    assert seconds_lost_to_a_kill(tmp_path / "run", built("read_back"), "fixed", 1000000) < 1
