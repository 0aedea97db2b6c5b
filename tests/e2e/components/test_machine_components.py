"""Energy, network and GPUs, on built trees of the kernel's files and on stand-ins."""

import math
import time

import pytest

from support.components import MIB, probe, set_traffic, set_zone
from support.gpu_trees import GIB, Tree, write
from support.nvml import Node, build_stand_in
from support.program import PROGRAM, parse_json

ENERGY = ["cpu_energy", "memory_energy"]
NETWORK = ["network_received", "packets_received", "network_sent", "packets_sent"]
RDMA = ["rdma_received", "rdma_sent"]
GPU = ["gpu_load", "gpu_power", "gpu_energy", "gpu_memory", "gpu_memory_growth"]


def across(root, components, change, **environment):
    return probe(
        components, "pause", meanwhile=[change], PROFILEINSIGHT_SYSROOT=root, **environment
    )


def test_what_the_machine_lacks_says_why(tmp_path):
    set_traffic(tmp_path, lo=(1, 1, 1, 1))
    read = probe(ENERGY + NETWORK + RDMA + GPU, PROFILEINSIGHT_SYSROOT=tmp_path)
    reasons = {"powercap": ENERGY, "loopback": NETWORK, "InfiniBand": RDMA, "no AMD or NV": GPU}
    assert all(reason in read[name] for reason, names in reasons.items() for name in names)


def test_energy_sums_the_packages_once_and_survives_a_wrap(tmp_path):
    def set_zones(first, second, memory, repeated):
        set_zone(tmp_path, "intel-rapl:0", "package-0", first)
        set_zone(tmp_path, "intel-rapl:1", "package-1", second)
        set_zone(tmp_path, "intel-rapl:0:1", "dram", memory)
        set_zone(tmp_path, "intel-rapl:0:0", "core", repeated)
        set_zone(tmp_path, "intel-rapl:2", "psys", repeated)
        set_zone(tmp_path, "intel-rapl-mmio:0", "package-0", repeated)

    set_zones(100, 990, 5, 1)
    read = across(tmp_path, ENERGY, lambda: set_zones(130, 15, 12, 500))
    assert read == {"cpu_energy": 30 + 25, "memory_energy": 7}


def test_energy_from_hwmon(tmp_path):
    folder = tmp_path / "sys/class/hwmon/hwmon3"
    labels = {"energy1_label": "Ecore000", "energy2_label": "Esocket0"}
    write(folder, labels | {"energy1_input": 10**6, "energy2_input": 10**6})
    later = {"energy1_input": 3 * 10**6, "energy2_input": 9 * 10**6}
    read = across(tmp_path, ENERGY, lambda: write(folder, later))
    assert read["cpu_energy"] == 8
    assert "no energy counter" in read["memory_energy"]


def test_an_energy_counter_that_stands_at_zero_is_no_measurement(tmp_path):
    set_zone(tmp_path, "intel-rapl:0", "package-0", 0)
    assert "do not count" in probe(ENERGY, PROFILEINSIGHT_SYSROOT=tmp_path)["cpu_energy"]


@pytest.mark.parametrize(("cards", "factor"), [(["eth0", "eth1"], 2), ([], 203)])
def test_network_counts_cards_or_else_all_but_loopback(tmp_path, cards, factor):
    def set_all(*counts):
        names = ["lo", "eth0", "bond0", *(f"veth{n}" for n in range(200)), "eth1"]
        set_traffic(tmp_path, cards, **dict.fromkeys(names, counts))

    set_all(10**10, 5, 7, 9)
    read = across(tmp_path, NETWORK, lambda: set_all(10**10 + 1000, 15, 2007, 29))
    assert list(read.values()) == [factor * count for count in (1000, 10, 2000, 20)]


def test_an_interface_that_goes_away_gives_no_negative_traffic(tmp_path):
    set_traffic(tmp_path, a=(9, 9, 9, 9), b=(9, 9, 9, 9))
    read = across(tmp_path, NETWORK, lambda: set_traffic(tmp_path, a=(10, 10, 10, 10)))
    assert all(map(math.isnan, read.values()))


def test_rdma_counts_words_of_four_bytes(tmp_path):
    def set_ports(received, sent):
        for card in ("mlx5_0", "mlx5_1"):
            folder = tmp_path / f"sys/class/infiniband/{card}/ports/1/counters"
            write(folder, {"port_rcv_data": received, "port_xmit_data": sent})

    set_ports(0, 50)
    assert across(tmp_path, RDMA, lambda: set_ports(10, 150)) == dict(
        zip(RDMA, (80, 800), strict=True)
    )


def test_amd_gpus_are_summed_or_chosen(tmp_path):
    tree = Tree(tmp_path)
    tree.add_mi300(partitions=2)
    radeon = tree.add_radeon()

    def allocate():
        radeon.write({"mem_info_vram_used": 3 * GIB})
        time.sleep(0.02)

    both = across(tmp_path, [*GPU, "wall"], allocate)
    assert both["gpu_load"] == pytest.approx((97 + 40) / 2)
    assert both["gpu_power"] == pytest.approx(612 + 120)
    assert 732 * 0.02 < both["gpu_energy"] < 732 * 120
    assert (both["gpu_memory"], both["gpu_memory_growth"]) == (153 * GIB, GIB)
    one = probe(GPU, PROFILEINSIGHT_SYSROOT=tmp_path, PROFILEINSIGHT_GPUS="1")
    assert one["gpu_power"] == pytest.approx(120, rel=1e-4)
    wrong = probe(GPU, PROFILEINSIGHT_SYSROOT=tmp_path, PROFILEINSIGHT_GPUS="0,7")
    assert "there is no GPU '7'" in wrong["gpu_power"]


def test_a_forked_process_gets_no_stale_gpu_figures(tmp_path):
    Tree(tmp_path).add_radeon()
    read = probe(GPU, "fork", PROFILEINSIGHT_SYSROOT=tmp_path, ASAN_OPTIONS="detect_leaks=0")
    assert all(map(math.isnan, read.values()))


@pytest.fixture(scope="module")
def nvml(tmp_path_factory):
    return build_stand_in(tmp_path_factory.mktemp("nvml"), "DRIVER")


@pytest.fixture
def node(nvml, tmp_path, monkeypatch):
    machine = Node(tmp_path).add().add({"PowerUsage": 100000})
    monkeypatch.setenv("PROFILEINSIGHT_NVML_LIBRARY", str(nvml))
    monkeypatch.setenv("NVML_STAND_IN", str(machine.driver))
    monkeypatch.setenv("PROFILEINSIGHT_SYSROOT", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return machine


def test_nvidia_gpus_follow_cuda_visible_devices(node):
    def watts(**environment):
        return probe(["gpu_power"], "nap", **environment)["gpu_power"]

    assert watts() == pytest.approx(612.345)
    assert watts(CUDA_VISIBLE_DEVICES="1") == pytest.approx(100)
    uuid = "GPU-00000001-1111-2222-3333-444444444444"
    assert watts(CUDA_VISIBLE_DEVICES=uuid) == pytest.approx(512.345)
    assert "hides every GPU" in watts(CUDA_VISIBLE_DEVICES="")
    assert probe(["gpu_memory"])["gpu_memory"] == 2 * 61000 * MIB


def test_load_is_the_mean_over_the_call_and_not_its_end(node):
    def fall_idle():
        node.answer(0, {"UtilizationRates": (0, 0)})
        time.sleep(seconds)

    # Only a starved sampling thread needs the longer tries.
    for seconds in (0.15, 1, 10):  # noqa: B007
        node.answer(0, {"UtilizationRates": (98, 41)})
        load = across(node.root, ["gpu_load"], fall_idle, PROFILEINSIGHT_GPUS="0")["gpu_load"]
        if load < 90:
            break
    assert 0 < load < 90


def test_a_sensor_that_the_driver_lacks_says_so(node):
    node.answer(1, {"PowerUsage": None})
    read = probe(GPU, "nap")
    assert "does not report its power" in read["gpu_energy"]
    assert read["gpu_load"] == pytest.approx(98)


TIMERS = {"cuda_event": "libcuda.so.1", "hip_event": "libamdhip64.so"}


def with_runtime(timer):
    folder = PROGRAM.resolve().parents[1] / "tests/gpu-runtimes"
    return {"LD_LIBRARY_PATH": folder, "STAND_IN": TIMERS[timer]}


def timed_calls(timer, folder, *actions, **environment):
    """The count and sum of the timer over the calls of the probe's region."""
    settings = {"PROFILEINSIGHT_COMPONENTS": timer, "PROFILEINSIGHT_OUTPUT": folder}
    probe(["-"], *actions, **settings, **with_runtime(timer), **environment)
    (path,) = folder.glob("*.json")
    (node,) = nodes(parse_json(path.read_text())["timemory"][timer])
    return node["stats"]["count"], node["stats"]["sum"]


def nodes(item):
    if isinstance(item, dict) and item.get("prefix") == "work":
        yield item["inclusive"]
    elif isinstance(item, dict | list):
        for inner in item.values() if isinstance(item, dict) else item:
            yield from nodes(inner)


@pytest.mark.parametrize("timer", TIMERS)
def test_event_timer_alone(timer):
    assert probe([timer], "gpu", "gpu", **with_runtime(timer)) == {timer: pytest.approx(0.006)}


@pytest.mark.parametrize("timer", TIMERS)
def test_event_timer_follows_the_stream_and_keeps_the_last_call(timer, tmp_path):
    calls = timed_calls(timer, tmp_path, "gpu", "stream", "next", "gpu", "next", "gpu")
    assert calls == (3, pytest.approx(0.103))


@pytest.mark.parametrize("timer", TIMERS)
def test_event_timer_stays_out_of_a_graph_capture(timer, tmp_path):
    actions = ["gpu", "next", "capture", "next", "next", "capture", "next", "gpu"]
    assert timed_calls(timer, tmp_path, *actions) == (2, pytest.approx(0.006))


def test_cuda_timer_leaves_the_events_of_a_dead_context_alone(tmp_path):
    actions = ["gpu", "next", "reset", "next", "gpu"]
    calls = timed_calls("cuda_event", tmp_path, *actions, ASAN_OPTIONS="detect_leaks=0")
    assert calls == (1, pytest.approx(0.003))


def test_cuda_timer_without_a_context_reads_nothing():
    read = probe(["cuda_event"], "gpu", STAND_IN_HAS_NO_CONTEXT=1, **with_runtime("cuda_event"))
    assert math.isnan(read["cuda_event"])
