"""profileinsight.gpu gives what the gpu commands give."""

import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest

import profileinsight as pi
from profileinsight import gpu
from support.gpu_tables import LAYOUTS, table
from support.gpu_trees import GIB, HWMON, Tree
from support.nvml import Node, build_stand_in
from support.package import python
from support.program import ROOT, parse_json, run

pytestmark = pytest.mark.injects


@pytest.fixture
def tree(tmp_path):
    tree = Tree(tmp_path)
    socket, radeon = tree.add_mi300(partitions=2), tree.add_radeon()
    for pid, gpu_id in ((7, socket.gpu_ids[1]), (8, radeon.gpu_ids[0])):
        tree.add_process(pid, cgroup="0::/system.slice/slurmstepd.scope/job_777/step_0")
        tree.add_compute_process(pid, gpu_id, pid * GIB, sdma_us=1500)
    return tree


def command(root, *words):
    return parse_json(run("gpu", *words, "--json", "--sysroot", root).stdout)


def assert_is_the_commands(root):
    devices = gpu.devices(root)
    listed = command(root, "list")["devices"]
    sampled = command(root, "metrics", "--interval=0")["devices"]
    for device, listing, metrics in zip(devices, listed, sampled, strict=True):
        del listing["memory_total_bytes"]
        assert list(device.peers or ()) == (listing.pop("peers") or [])
        assert {name: getattr(device, name) for name in listing} == listing
        sample = device.sample()
        # On NVIDIA, that one is the time of the reading.
        still = [name for name in sample if name != "throttle_clock_seconds"]
        assert {n: sample[n] for n in still} == pytest.approx({n: metrics[n] for n in still})
        assert sample.state == metrics["state"]
        assert [link.port for link in sample.links] == [x["port"] for x in metrics["links"] or ()]
    processes = command(root, "ps")["processes"]
    assert processes
    for process, expected in zip(devices.processes(), processes, strict=True):
        assert asdict(process) | {"bus_id": devices[process.gpu].bus_id} == expected


def test_amd_devices_are_the_commands(tree):
    assert_is_the_commands(tree.root)


def test_nvidia_devices_are_the_commands(tmp_path, monkeypatch):
    node = Node(tmp_path / "root").add({"ComputeProcesses": (7, GIB)})
    node.add_process(7, "python", job=777)
    monkeypatch.setenv("PROFILEINSIGHT_NVML_LIBRARY", str(build_stand_in(tmp_path, "DRIVER")))
    monkeypatch.setenv("NVML_STAND_IN", str(node.driver))
    assert_is_the_commands(node.root)


def test_a_device_is_found_by_any_of_its_names_and_outlives_the_list(tree):
    devices = gpu.devices(tree.root)
    assert [device.id for device in devices] == ["0", "0.0", "0.1", "1"]
    assert devices[1] is devices["card1"] is devices[tree.cards[1].bus_id]
    assert devices["0.1"].parent is devices[0]
    assert [[each.pid for each in device.processes()] for device in devices] == [[7], [], [7], [8]]
    with pytest.raises(KeyError, match=r"0, 0\.0, 0\.1, 1"):
        devices[2]
    radeon = devices[1]
    del devices
    gc.collect()
    assert radeon.clock_levels("memory") == gpu.ClockLevels((96, 456, 673, 1000), 3)


def test_a_sample_has_the_groups_that_were_asked_for(tree):
    device = gpu.devices(tree.root)[0]
    sample = device.sample("power", "cooling")
    assert (sample.power_watts, sample["temperature_celsius"], sample.fan_rpm) == (612, 71, None)
    assert not hasattr(sample, "load_percent")
    assert {metric.group for metric in gpu.metrics() if metric.name in sample} == {
        "power",
        "cooling",
    }
    with pytest.raises(pi.ArgumentError, match="no group 'heat'"):
        device.sample("heat")
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: device.sample().links[1].sent_bytes, range(40))) == {204800}


def test_a_plan_changes_nothing_until_it_is_applied_and_then_undoes_it(tree):
    device, cap = gpu.devices(tree.root)[1], f"{HWMON}/power1_cap"
    limit = device.settings()["power_limit"]
    assert (limit.least, limit.old_value, limit.most, limit.unit) == (200, "250", 290, "W")
    plan = device.plan(power_limit=220)
    assert device.plan(clock=(600, 1700)).settings["clock"].new_value == "600-1700"
    assert tree.cards[1].read(cap) == "250000000"
    with plan:
        assert tree.cards[1].read(cap) == "220000000"
        assert plan.settings["power_limit"].is_read_back
    assert tree.cards[1].read(cap) == "250000000"
    with pytest.raises(pi.ArgumentError, match="290"):
        device.plan(power_limit=500)


@pytest.mark.parametrize("version", ["1.0", "1.3", "1.8", "3.0", "xcp-1.0"])
def test_decode_is_the_commands(version, save):
    data = table(version, **dict.fromkeys(LAYOUTS[version][1], 42))
    assert (
        gpu.decode(data) == parse_json(run("gpu", "decode", "--json", save(data)).stdout)["fields"]
    )
    with pytest.raises(pi.FormatError, match="cut short"):
        gpu.decode(data[:-1])


def test_a_missing_capture_is_an_error(tmp_path):
    assert len(gpu.devices(tmp_path)) == 0
    with pytest.raises(pi.Error, match="absent"):
        gpu.devices(tmp_path / "absent")


def test_the_example_lists_the_devices_and_their_users(tree):
    printed = python(ROOT / "examples/python/gpus.py", PROFILEINSIGHT_SYSROOT=str(tree.root)).stdout
    assert "1 AMD Radeon RX 6800 XT: 40% busy, 120 W, 55 °C\n  pid 8 (python)" in printed
