"""profileinsight.rocmi beside real rocmi, and where that one fails."""

import json
import pickle
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import profileinsight as pi
from profileinsight import rocmi
from support.gpu_tables import LAYOUTS, table
from support.gpu_trees import COMMON_FILES, GIB, HWMON, KFD, Tree
from support.package import python

pytestmark = pytest.mark.injects

# rocmi reads only /sys and /proc, so a tree takes their place in a mount namespace of our own.
PRIVATE = ["unshare", "--map-root-user", "--mount"]
MOUNT = 'mount --bind "$0/sys" /sys && mount --bind "$0/proc" /proc && exec "$@"'


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setenv("PROFILEINSIGHT_SYSROOT", str(tmp_path))
    return Tree(tmp_path)


def scrambled(version, power_field, watts):
    """A table in which every field has a value of its own."""
    size, places = LAYOUTS[version]
    data = bytearray(table(version)[:4] + random.Random(size).randbytes(size - 4))
    offset, width = places[power_field]
    data[offset : offset + width] = watts.to_bytes(width, "little")
    return bytes(data)


def test_it_says_what_real_rocmi_says_of_the_same_machine(tmp_path):
    tree = Tree(tmp_path)
    socket, radeon = tree.add_mi300(bus=0x80), tree.add_radeon(bus=0x03)
    socket.write({"gpu_metrics": scrambled("1.5", "curr_socket_power", 612)})
    radeon.write({"gpu_metrics": scrambled("1.3", "average_socket_power", 120)})
    radeon.write({"product_name": "Radeon PRO W6800"})
    for pid, card in ((41, socket), (42, radeon)):
        tree.add_process(pid, f"job {pid}")
        tree.add_compute_process(pid, card.gpu_ids[0], pid * GIB // 8, 2, pid * 100, pid)
        tree.add_descriptor(pid, 5, card, pid, [f"drm-memory-vram:\t{pid * 4} KiB"])
    mounted = [*PRIVATE[1:], "sh", "-c", MOUNT, tmp_path]
    if subprocess.run([PRIVATE[0], *mounted, "true"], capture_output=True).returncode:
        pytest.skip("this machine does not let a user mount in a namespace of their own")
    probe = [*mounted, sys.executable, Path(__file__).with_name("rocmi_probe.py")]
    theirs, ours = (
        json.loads(python(*probe, module, interpreter=PRIVATE[0]).stdout)
        for module in ("rocmi", "profileinsight.rocmi")
    )
    assert [len(device["processes"]) for device in theirs["facts"]["devices"]] == [1, 1]
    assert ours["facts"] == theirs["facts"]
    lacking = [set(a) - set(b) for a, b in zip(theirs["names"], ours["names"], strict=True)]
    assert set().union(*lacking) == {"fdinfo_sample"}  # A comment in the form of a string.


def test_a_machine_without_the_driver_has_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PROFILEINSIGHT_SYSROOT", str(tmp_path))
    assert (rocmi.get_devices(), rocmi.get_processes(), rocmi.kfd.unique_to_kfd) == ([], [], {})
    assert rocmi.get_driver_version() is None


@pytest.mark.parametrize("version", ["1.7", "1.8", "1.9"])
def test_later_tables_have_rocmis_names(tree, version, capsys):
    tree.add_mi300(version=version)
    [device] = rocmi.get_devices()
    metrics = device.get_metrics()
    assert type(metrics).__name__ == f"Metrics_{version.replace('.', '_')}"
    assert (metrics.current_socket_power, metrics.current_gfxclks[7]) == (612, 1960)
    assert pickle.loads(pickle.dumps(device)).current_power == 612_000_000
    rocmi.main()
    assert "\ncurrent_socclks=[1143, 1143, 1143, 1143]\n" in capsys.readouterr().out


def test_an_apus_table_is_not_taken_for_a_cards(tree):
    tree.add_card(0x15BF, COMMON_FILES, "2.3", {"temperature_gfx": 4500})
    [device] = rocmi.get_devices()
    assert device.get_metrics().temperature_gfx == 4500
    assert device.current_power is None
    tree.cards[0].write({"gpu_metrics": b"\x78\x00\x09\x03".ljust(120)})
    with pytest.raises(pi.FormatError, match=r"version 9\.3"):
        device.get_metrics()


def test_what_is_missing_is_none_and_a_name_is_amds(tree):
    tree.add_radeon().write({"unique_id": None, f"{HWMON}/power1_cap": None})
    tree.add_card(0x6779, COMMON_FILES, driver="radeon")
    [device] = rocmi.get_devices()
    assert (device.unique_id, device.unique_id_as_int, device.power_limit) == (None,) * 3
    assert device.name == "AMD Radeon RX 6800 XT"
    listed = "1000  Other\n\t73bf  Modem\n1002  AMD\n\t73bf  Navi 21\n\t\t1002 0e3a  Card\n1003  X"
    tree.write({"usr/share/misc/pci.ids": listed + "\n\t1234  Router"})
    assert (device.name, rocmi.search_pci_ids("1234")) == ("Navi 21", None)


def test_a_capture_without_links_has_its_readings(tree):
    tree.add_radeon().write({"unique_id": b"946d7e1ef9b172dd\n".ljust(4096, b"\0")})
    [linked] = rocmi.get_devices()
    expected = linked.vram_total, linked.power_limit, 0x946D7E1EF9B172DD
    folder = Path(linked.path)
    original = folder.resolve()
    folder.unlink()
    shutil.copytree(original, folder, symlinks=True, ignore=shutil.ignore_patterns("drm"))
    [copied] = rocmi.get_devices()
    assert all(expected)
    assert (copied.vram_total, copied.power_limit, copied.unique_id_as_int) == expected


def test_processes_on_every_partition_and_without_a_queue_are_found(tree):
    card, other = tree.add_mi300(partitions=4), tree.add_mi300()
    tree.add_compute_process(7, card.gpu_ids[1], GIB)
    tree.add_compute_process(8, card.gpu_ids[3], GIB, queues=0)
    tree.add_compute_process(9, other.gpu_ids[0], GIB)
    tree.write({f"{KFD}/proc/8/stats_{each}/cu_occupancy": None for each in range(50001, 50006)})
    first, second = rocmi.get_devices()[0].get_processes()
    assert (first.pid, first.name, first.gpus) == (7, None, {card.gpu_ids[1]})
    assert (second.pid, second.cu_occupancy, second.gpus) == (8, None, {card.gpu_ids[3]})


def test_a_duplicated_descriptor_counts_once(tree):
    card = tree.add_radeon()
    tree.add_process(7)
    for number, client, size in ((3, 1, "76 KiB"), (4, 1, "76 KiB"), (5, 2, "2 MiB")):
        tree.add_descriptor(7, number, card, client, [f"drm-memory-vram:\t{size}"])
    assert (rocmi.kfd.read_process_fdinfos(7), rocmi.kfd.read_process_fdinfos(8)) == (2124, None)


def test_a_process_name_cannot_steer_the_terminal(tree):
    tree.add_process(7, "\x1b[2Jjob")
    tree.add_compute_process(7, tree.add_radeon().gpu_ids[0], GIB)
    assert "| \\x1b[2Jjob |" in python("-m", "profileinsight.rocmi.cli", "list-processes").stdout
