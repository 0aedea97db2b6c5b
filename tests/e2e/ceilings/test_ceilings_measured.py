"""`roofline --measure` on this machine, and its files. No test here depends on a speed."""

import csv
import json
import os
import platform
import socket
import subprocess

import pytest

from support.call_trees import warning_ids
from support.package import python
from support.program import EXIT_USAGE, PROGRAM, ROOT, parse_json, prose, refusal, run
from support.scripted import BIN, environment
from support.traces import EXAMPLE, FIXTURES

SAMPLE = FIXTURES / "ceilings-v1.json"
BRIEF = ("--measure", "--seconds", 0, "--max-memory", "1M")
FOREIGN = "sse2" if platform.machine() == "aarch64" else "neon"


def roofline(*arguments, **options):
    return parse_json(run("roofline", "--json", *arguments, **options).stdout)


def test_the_example_is_placed_under_this_machines_ceilings(tmp_path):
    settings = environment(output=tmp_path)
    subprocess.run([BIN / "example-roofline"], env=settings, check=True, capture_output=True)
    result = roofline(tmp_path, "--measure", "--seconds", 0, "--save", tmp_path / "cpu.json")
    ceilings = result["ceilings"]
    assert ceilings["host"] == socket.gethostname()
    assert 1 <= ceilings["threads"] <= len(os.sched_getaffinity(0))
    for rates in (ceilings["one_thread"], ceilings["all_threads"]):
        assert min(rates["gflops"].values()) > 0
        caches = [rates[name] for name in rates if name.startswith("L")]
        memory = rates["memory"]
        assert memory["gb_per_s"] >= memory["read_gb_per_s"] > 0
        assert memory["working_set_bytes"] >= 4 * sum(cache["bytes"] for cache in caches)
    rows = {row["path"]: row for row in result["rows"]}
    assert {path: row["flops_per_byte"] for path, row in rows.items()} == {
        "solve/large axpy": 0.083333,
        "solve/small axpy": 0.083333,
        "solve/polynomial": 4,
    }
    assert all(row["of_roof"] > 0 and row["count"] == 3 for row in rows.values())
    assert "other-machine" not in warning_ids(result)
    assert roofline(tmp_path, "--ceilings", tmp_path / "cpu.json")["ceilings"] == ceilings


@pytest.mark.injects
def test_python_declares_counts_by_the_same_names(tmp_path):
    python(ROOT / "examples/python/roofline.py", PROFILEINSIGHT_OUTPUT=str(tmp_path))
    (row,) = roofline(tmp_path, "--ceilings", SAMPLE)["rows"]
    assert (row["name"], row["flops_per_byte"], row["roof"]) == ("dot", 0.125, "memory")
    assert row["gflops"] == pytest.approx(200_000 / row["total_ns"], abs=1e-6)


def test_too_little_room_leaves_memory_unknown_and_not_at_a_caches_speed():
    result = roofline(*BRIEF, "--kernels", "portable", "--threads", 1)
    assert (result["ceilings"]["kernels"], result["ceilings"]["threads"]) == ("portable", 1)
    assert result["ceilings"]["one_thread"]["memory"]["gb_per_s"] is None
    assert any("of memory is not known" in warning["message"] for warning in result["warnings"])


def test_it_stays_within_its_affinity():
    command = ["taskset", "-c", max(os.sched_getaffinity(0)), PROGRAM, "roofline", *BRIEF]
    command = list(map(str, command))
    alone = subprocess.run([*command, "--json"], capture_output=True, check=True)
    assert parse_json(alone.stdout)["ceilings"]["threads"] == 1
    more = subprocess.run([*command, "--threads", "2"], capture_output=True, text=True)
    assert more.returncode == EXIT_USAGE
    assert "affinity allows 1 CPU" in more.stderr


def test_the_first_version_of_the_file_is_read_and_written_as_it_was(tmp_path):
    for _ in range(2):  # The second replaces the first.
        text = prose("roofline", "--ceilings", SAMPLE, "--save", tmp_path / "copy.json")
    assert json.loads((tmp_path / "copy.json").read_text()) == json.loads(SAMPLE.read_text())
    assert "fp64 GFLOPS 47.1 - 93.5 - -" in text
    assert "L2 GB/s 156.9 94.6 276.1 182.5 512 KiB" in text
    assert "under 1.88 FLOP/byte in fp64" in text


def test_csv_has_the_rows_of_the_json_and_the_json_serves_as_a_file():
    result = roofline("--ceilings", SAMPLE)
    lines = list(csv.DictReader(run("roofline", "--ceilings", SAMPLE, "--csv").stdout.splitlines()))
    assert [line["ceiling"] for line in lines] == ["fp64", "fp32", "L1", "L2", "L3", "memory"]
    assert [float(line["all_threads"]) for line in lines] == [
        row["all_threads"] for row in result["rows"]
    ]
    assert warning_ids(result) == ["busy-machine"]
    assert roofline("--ceilings", "-", stdin=json.dumps(result).encode()) == result


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"version": 1', '"version": 2', "of a later release"),
        ('"threads": 2', '"threads": 0', '"threads" is missing or has a wrong figure'),
        ("47.064777", "null", '"one_thread"'),
        ("251.062196", "-1", '"one_thread"'),
        ("251.062196", '"fast"', '"one_thread"'),
        ('"all_threads"', '"other"', '"all_threads"'),
        ('"ceilings"', '"floors"', "holds no ceilings"),
        ("\n  }\n}", "", "cut off"),
    ],
)
def test_a_wrong_file_is_refused(save, old, new, complaint):
    path = save(SAMPLE.read_text().replace(old, new).encode(), "cpu.json")
    message = refusal("roofline", "--ceilings", path)
    assert all(part in message for part in (complaint, "cpu.json", "Try:"))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--measure", "--ceilings", SAMPLE], "--measure is for measuring"),
        (["--measure", "--gpu", "h100"], "--gpu is for a GPU's profile"),
        (["--measure", "--level", "L2"], "--level needs the toolkit's results"),
        (["--measure", "--kernels", FOREIGN], f"cannot run the {FOREIGN} kernels"),
        (["--measure", "--seconds", "1e6"], "at most 3600"),
        (["--measure", "--threads", 100_000], "allows"),
    ],
)
def test_wrong_usage_is_refused_before_measuring(arguments, complaint):
    assert complaint in refusal("roofline", *arguments, status=EXIT_USAGE)


def test_a_gpus_profile_has_no_place_under_the_cpus_ceilings():
    assert "give a result of the toolkit" in refusal("roofline", "--measure", EXAMPLE)


def test_saving_spares_a_profile(save):
    path = save(EXAMPLE.read_bytes(), "trace.json.gz")
    assert "not written over" in refusal("roofline", *BRIEF, "--save", path, status=EXIT_USAGE)
    assert path.read_bytes() == EXAMPLE.read_bytes()
