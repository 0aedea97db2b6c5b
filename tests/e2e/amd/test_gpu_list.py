"""`gpu list`, and choosing devices."""

import csv
import shutil

import pytest

from support.gpu_trees import COMMON_FILES, GIB, KFD
from support.program import EXIT_USAGE, refusal, run


def test_a_gpu_is_described_in_full(machine):
    machine.add_mi300()
    machine.add_mi300()
    machine.link_all()
    assert machine.json("list")["schema"] == 1
    assert machine.devices()[0] == {
        "id": "0",
        "index": 0,
        "partition": None,
        "vendor": "amd",
        "name": "AMD Instinct MI300X OAM",
        "bus_id": "0000:05:00.0",
        "pci_id": "1002:74a1",
        "unique_id": "a1b2c3d4e5f60700",
        "serial": "692000000001",
        "architecture": "gfx942",
        "compute_units": 304,
        "memory_total_bytes": 192 * GIB,
        "driver_version": "6.12.12",
        "vbios_version": "113-M3000100-102",
        "path": "/sys/class/drm/card0",
        "compute_partition": "SPX",
        "memory_partition": "NPS1",
        "numa_node": 0,
        "peers": "0000:15:00.0",
    }
    assert "0 AMD Instinct MI300X OAM 0000:05:00.0 gfx942 304 192 GiB" in machine.text("list")
    assert machine.text("list-devices") == machine.text("list") == machine.text()
    assert machine.text("--device", 1, "ps") == "No process is using a GPU."


def test_gpus_are_numbered_by_address_and_other_cards_left_out(machine):
    machine.add_radeon(bus=0xC3)
    machine.add_mi300(bus=0x03)
    machine.add_card(0x6818, COMMON_FILES, driver="radeon")
    machine.write(
        {
            "sys/class/drm/card0-DP-1/device/vendor": "0x1002",
            "sys/class/drm/card8/device/uevent": "DRIVER=i915\nPCI_ID=8086:A780",
            "sys/class/drm/card9/device/uevent": "MODALIAS=platform:amdgpu_xcp_0",
        }
    )
    assert [(d["id"], d["path"][-5:]) for d in machine.devices()] == [
        ("0", "card1"),
        ("1", "card0"),
    ]
    assert machine.run("list").stderr == ""


def test_a_card_on_the_old_driver_explains_why_there_is_no_gpu(machine):
    machine.add_card(0x6818, COMMON_FILES, driver="radeon")
    assert "card0 is left out: it runs on the old radeon driver" in machine.run("list").stderr


def test_a_name_comes_from_the_first_list_that_is_sure_of_it(machine):
    machine.add_radeon()
    machine.add_radeon().write({"revision": None})
    machine.add_card(0x0ABC, COMMON_FILES)
    machine.add_mi300().write({"product_name": b"\0" * 4096})
    ids = "1001  Other\n\t0abc  Not ours\n1002  AMD\n\t73bf  Navi 21 [RX 6800]\n\t\t0abc 1  Board"
    empty = {"usr/share/hwdata/pci.ids": ""}
    machine.write({"usr/share/misc/pci.ids": ids + "\n1003  Next\n\t0abc  Nor this"} | empty)
    assert [d["name"] for d in machine.devices()] == [
        "AMD Radeon RX 6800 XT",
        "AMD Navi 21 [RX 6800]",
        "AMD GPU 1002:0abc",
        "AMD Instinct MI300X",
    ]


def test_partitions_follow_their_gpu_though_they_share_its_unique_id(machine):
    machine.add_mi300(partitions=8)
    machine.add_mi300(partitions=2)
    devices = machine.devices()
    assert [d["id"] for d in devices] == ["0", *(f"0.{n}" for n in range(8)), "1", "1.0", "1.1"]
    assert [d["compute_units"] for d in devices[-3:]] == [304, 152, 152]
    assert devices[-1]["memory_total_bytes"] == 96 * GIB
    assert [d["id"] for d in machine.json("list", "--device", "0.3,1")["devices"]] == [
        "0.3",
        "1",
        "1.0",
        "1.1",
    ]


def test_hidden_partitions_leave_the_gpus_size_unknown(machine):
    card = machine.add_mi300(partitions=4)
    for node in card.nodes[1:]:
        machine.write({f"{KFD}/topology/nodes/{node}/properties": None})
    assert [(d["id"], d["compute_units"]) for d in machine.devices()] == [("0", None), ("0.0", 76)]


def test_either_half_of_the_driver_is_enough(machine):
    machine.add_mi300(partitions=2)
    (machine.root / "sys/class/drm").rename(machine.root / "drm")
    assert [(d["id"], d["name"], d["unique_id"]) for d in machine.devices()] == [
        (id_, "AMD Instinct MI300X", "a1b2c3d4e5f60700") for id_ in ("0", "0.0", "0.1")
    ]
    (machine.root / "drm").rename(machine.root / "sys/class/drm")
    shutil.rmtree(machine.root / "sys/class/kfd")
    machine.cards[0].write({"uevent": None})
    assert [(d["bus_id"], d["architecture"]) for d in machine.devices()] == [("0000:05:00.0", None)]


@pytest.mark.parametrize("name", ["1", "0000:15:00.0", "15:00.0", "A1B2C3D4E5F60701", "card1"])
def test_a_device_has_several_names(machine, name):
    machine.add_radeon()
    machine.add_radeon()
    assert [d["id"] for d in machine.json("list", "--device", name)["devices"]] == ["1"]


def test_a_devices_text_stays_text(machine):
    machine.add_mi300().write({"product_name": '=1+1,"\x1b[2J'})
    assert machine.devices()[0]["name"] == '=1+1,"\x1b[2J'
    for command in ("list", "metrics --all", "set", "list --csv", "metrics --csv"):
        assert "\x1b" not in machine.run(*command.split()).stdout
    (row,) = csv.DictReader(machine.run("list", "--csv").stdout.splitlines())
    assert (row["name"][:5], row["partition"], row["numa_node"]) == ("'=1+1", "", "0")


@pytest.mark.parametrize("command", ["list", "metrics", "ps"])
def test_having_no_gpu_is_said_in_one_line(machine, command):
    assert machine.run(command).stdout == "No AMD or NVIDIA GPU was found.\n"
    assert machine.run(command).stderr.startswith("Try: give --sysroot the folder")
    assert list(machine.json(command).values()) == [1, []]
    assert machine.run(command, "--csv").stdout.count("\n") == 1


def test_wrong_usage_is_explained(machine):
    machine.add_radeon()
    for words, message in {
        "list --device 5": "there is no GPU '5'",
        "list --device 0,": "there is no GPU ''",
        "list 0": "choose a GPU with --device",
        "ps --json --csv": "not both",
        "metrics --interval soon": "--interval takes a time",
        "lsit": "there is no command 'gpu lsit'",
    }.items():
        assert message in machine.text(*words.split(), status=EXIT_USAGE)
    assert "No such file" in refusal("gpu", "list", "--sysroot", machine.root / "absent")


def test_each_command_has_its_own_help():
    assert "\n  gpu decode " in run("gpu", "--help").stdout
    assert "\n  --dry-run " in run("gpu", "set", "--help").stdout
    assert run("help", "gpu", "ps").stdout == run("gpu", "list-processes", "-h").stdout
