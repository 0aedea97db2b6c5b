"""What `time` reports, against work of a known size."""

import csv
import os
import shutil
import signal
import subprocess
import sys

import pytest

from support.components import MIB, PROBE, set_traffic, set_zone
from support.gpu_trees import GIB, KFD, Tree
from support.mpi import launch, needs_mpi
from support.nvml import Node, build_stand_in, wait_for
from support.program import (
    EXIT_INPUT,
    EXIT_USAGE,
    PROGRAM,
    ROOT,
    is_sanitized,
    parse_json,
    refusal,
    run,
)

WORK = f"{PROBE} wall"


def timed(script, *options, cwd=None):
    return parse_json(run("time", "--json", *options, "--", "sh", "-c", script, cwd=cwd).stderr)


def reasons(report):
    return {gap["name"]: gap["reason"] for gap in report["unavailable"]}


def history(path):
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return list(csv.DictReader(line for line in lines if line.endswith("\n")))


class Running:
    """`time` on a script that then waits for the test, with a history to watch."""

    def __init__(self, folder, *options, script="read -r _"):
        self.path = folder / "history.csv"
        self.options = ["--history", self.path, "--interval", "0.02", *options]
        self.script = script

    def __enter__(self):
        self.process = subprocess.Popen(
            [PROGRAM.resolve(), "time", *self.options, "--", "sh", "-c", self.script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        return self

    def wait_for_row(self, **wanted):
        def find():
            rows = history(self.path)
            return next((r for r in rows if all(r[k] == str(v) for k, v in wanted.items())), None)

        return wait_for(find)

    def finish(self):
        return self.process.communicate("\n" * 9)[1]

    def __exit__(self, *_):
        self.process.kill()
        self.process.__exit__(None, None, None)


def test_the_whole_tree_counts_orphans_too(tmp_path):
    orphan = f"({WORK} spin touch nap file >/dev/null & echo $!)"
    script = (
        f"pid=$( {orphan} ); {WORK} spin touch nap; while [ -e /proc/$pid ]; do sleep .01; done"
    )
    report = timed(script, cwd=tmp_path)
    assert report["user_ns"] >= 40e6
    assert report["cpu_ns"] == report["user_ns"] + report["system_ns"]
    assert report["cpu_percent"] == pytest.approx(100 * report["cpu_ns"] / report["wall_ns"])
    assert report["minor_faults"] >= 2 * 16 * MIB / os.sysconf("SC_PAGESIZE")
    assert report["voluntary_switches"] >= 10
    assert 16 * MIB < report["peak_process_resident_bytes"] < 64 * MIB
    assert 2 * MIB <= report["written_bytes"] < 2 * MIB + 200
    assert report["read_bytes"] >= MIB
    assert (report["exit_status"], report["signal"], report["rank"]) == (0, None, None)
    assert report["processes_left"] == 0


def test_bytes_are_exactly_the_commands():
    def bytes_of(count):
        words = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1000", f"count={count}", "status=none"]
        report = parse_json(run("time", "--json", "--", *words).stderr)
        return report["read_bytes"], report["written_bytes"]

    start_up, written = bytes_of(0)
    assert written == 0
    assert bytes_of(50) == (start_up + 50000, 50000)


def test_a_process_that_is_left_running_is_counted_and_not_awaited(tmp_path):
    script = f"({WORK} spin; touch done; exec sleep 100) >/dev/null 2>&1 & echo $! >pid"
    report = timed(f"{script}; until [ -e done ]; do sleep .01; done", cwd=tmp_path)
    os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
    assert report["processes_left"] >= 1
    assert report["user_ns"] >= 10e6


def test_memory_is_summed_over_processes_and_the_history_grows_meanwhile(tmp_path):
    holder = f"{WORK} touch pause <&3"
    with Running(tmp_path, "--json", script=f"exec 3<&0; {holder} & {holder}; wait") as job:
        assert job.process.stdout.read(2) == "??"
        seen = len(history(job.path))
        row = wait_for(lambda: history(job.path)[seen + 1 :])[0]
        report = parse_json(job.finish())
    assert (row["processes"], row["gpu_watts"]) == ("3", "")
    assert 32 * MIB < int(row["resident_bytes"]) <= report["peak_resident_bytes"]
    assert report["peak_process_resident_bytes"] < report["peak_resident_bytes"] - 16 * MIB
    assert 0 < report["mean_resident_bytes"] < report["peak_resident_bytes"]
    assert report["peak_resident_bytes"] < report["peak_virtual_bytes"]
    # LeakSanitizer starts one in each holder.
    assert 3 <= report["peak_processes"] <= (5 if is_sanitized() else 3)
    rows = history(job.path)
    times = [int(row["time_ns"]) for row in rows]
    assert times == sorted(set(times))
    assert times[-1] == report["wall_ns"]
    assert int(rows[-1]["user_ns"]) == report["user_ns"]


def test_what_was_not_measured_is_null_with_its_reason(tmp_path):
    report = timed("", "--sysroot", tmp_path, "--network", "--counters", "PAPI_NO_SUCH")
    assert report["cpu_energy_joules"] is report["network_sent_bytes"] is None
    assert report["counters"][0]["value"] is None
    assert report["gpus"] == []
    assert {"cpu_energy", "network", "gpus", "PAPI_NO_SUCH"} <= set(reasons(report))
    assert (report["peak_virtual_bytes"] is None) == ("tree_memory" in reasons(report))


def test_counters_cover_the_tree():
    report = timed(f"{WORK} touch; {WORK} touch spin", "--counters", "page-faults,perf::TASK-CLOCK")
    if "page-faults" in reasons(report):
        pytest.skip(reasons(report)["page-faults"])
    faults, clock = report["counters"]
    assert faults["value"] == pytest.approx(report["minor_faults"], rel=0.1)
    assert (faults["unit"], faults["counted_share"], clock["unit"]) == (None, 1, "s")
    assert 0.015 < clock["value"] < 2 * report["wall_ns"] / 1e9


def test_energy_over_several_wraps_and_the_network(tmp_path):
    def set_energy(joules):
        # The program must not meet a file half written.
        set_zone(tmp_path / "next", "intel-rapl:0", "package-0", joules)
        path = "sys/class/powercap/intel-rapl:0/energy_uj"
        (tmp_path / "next" / path).replace(tmp_path / path)

    set_zone(tmp_path, "intel-rapl:0", "package-0", 900)
    set_traffic(tmp_path, eth0=(5, 5, 5, 5))
    with Running(tmp_path, "--json", "--network", "--sysroot", tmp_path) as job:
        job.wait_for_row(cpu_energy_joules=0)
        for counter, used in ((500, 600), (100, 1200)):
            set_energy(counter)
            job.wait_for_row(cpu_energy_joules=used)
        set_traffic(tmp_path, eth0=(1005, 15, 2005, 25))
        report = parse_json(job.finish())
    assert report["cpu_energy_joules"] == 1200
    assert (report["network_received_bytes"], report["packets_sent"]) == (1000, 20)


@pytest.mark.parametrize("as_json", [True, False])
def test_amd_gpu(tmp_path, as_json):
    tree = Tree(tmp_path)
    card = tree.add_mi300()
    tree.add_radeon()
    tree.add_process(1)
    tree.add_compute_process(1, card.gpu_ids[0], 100 * GIB)
    tree.add_process(2)
    tree.add_compute_process(2, card.gpu_ids[0], 7 * GIB)
    options = ["--sysroot", tmp_path, "--device", "0", *["--json"] * as_json]
    with Running(tmp_path, *options, script="echo $$; read -r _") as job:
        pid = job.process.stdout.readline().strip()
        for folder in (tmp_path / "proc", tmp_path / KFD / "proc"):
            (folder / "2").rename(folder / pid)
        # A sample for each, which leaves time to find the processes.
        for used in (151, 152, 160, 154, 153, 152, 151, 140):
            card.write({"mem_info_vram_used": used * GIB})
            job.wait_for_row(gpu_memory_bytes=used * GIB)
        output = job.finish()
    if not as_json:
        assert "GPU 0 AMD Instinct MI300X" in " ".join(output.split())
        assert "Load 97% Peak memory, whole GPU 160 GiB" in " ".join(output.split())
        return
    report = parse_json(output)
    (gpu,) = report["gpus"]
    assert (gpu["peak_memory_bytes"], gpu["peak_command_memory_bytes"]) == (160 * GIB, 7 * GIB)
    assert (gpu["load_percent"], gpu["mean_watts"]) == (pytest.approx(97), pytest.approx(612))
    assert gpu["energy_joules"] == pytest.approx(612 * gpu["sampled_ns"] / 1e9)
    assert 0 < gpu["sampled_ns"] < report["wall_ns"] + 1e9
    assert report["peak_processes"] == 1


def test_nvidia_gpu_and_a_driver_that_hangs(tmp_path, monkeypatch):
    node = Node(tmp_path / "root").add()
    monkeypatch.setenv("PROFILEINSIGHT_NVML_LIBRARY", str(build_stand_in(tmp_path, "DRIVER")))
    monkeypatch.setenv("NVML_STAND_IN", str(node.driver))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    with Running(tmp_path, "--json", "--sysroot", node.root) as job:
        job.wait_for_row(gpu_watts=512.345)
        node.answer(0, {"UtilizationRates": (10, 1)})
        job.wait_for_row(gpu_load_percent=10)
        (gpu,) = parse_json(job.finish())["gpus"]
    assert gpu["name"] == "NVIDIA H100 80GB HBM3"
    assert 10 <= gpu["load_percent"] < 98
    assert (gpu["peak_memory_bytes"], gpu["peak_command_memory_bytes"]) == (61000 * MIB, None)
    (node.driver / "Count").unlink()
    os.mkfifo(node.driver / "Count")
    report = timed("sleep .1", "--sysroot", node.root)
    assert reasons(report)["gpus"] == "the command ended before they were read"


def test_the_text_has_all_that_timem_prints():
    text = run("time", "--", "sh", "-c", "echo --token=hunter2; sleep .05").stderr
    labels = (
        "Wall|User|System|CPU time|CPU use|Peak memory|Major|Minor|Voluntary|Forced|Read|Written"
    )
    assert all(f"\n  {label}" in text for label in labels.split("|"))
    assert "B/s" in text
    assert "hunter2" not in text


def test_the_manual_names_every_field(tmp_path):
    manual = (ROOT / "docs/time.md").read_text()
    report = timed("", "--history", tmp_path / "h.csv")
    assert [
        key for key in [*report, *history(tmp_path / "h.csv")[0]] if f"`{key}`" not in manual
    ] == []


def test_files_are_named_for_the_rank_and_may_be_written_again(tmp_path, monkeypatch):
    for name, value in {"PMI_RANK": 2, "PMI_SIZE": 4, "SLURM_JOB_ID": 77}.items():
        monkeypatch.setenv(name, str(value))
    files = ["--output", tmp_path / "%j-%r-of-%s-%%.json", "--history", tmp_path / "h.csv"]
    for _ in range(2):
        assert run("time", "--json", *files, "--", "true").stderr == ""
    assert sorted(path.name for path in tmp_path.iterdir()) == ["77-2-of-4-%.json", "h-rank2.csv"]
    report = parse_json((tmp_path / "77-2-of-4-%.json").read_text())
    assert (report["rank"], report["rank_count"]) == (2, 4)
    assert len([row for row in history(tmp_path / "h-rank2.csv") if row["processes"] == "0"]) == 1


@needs_mpi
def test_each_rank_reports_under_mpirun(tmp_path):
    script = "import os; os.write(1, bytes(1000 * int(os.environ['OMPI_COMM_WORLD_RANK'])))"
    timing = [PROGRAM.resolve(), "time", "--json", "--output", tmp_path / "time.json"]
    launch(["-n", 3, *timing, "--", sys.executable, "-SBc", script])
    reports = [parse_json((tmp_path / f"time-rank{rank}.json").read_text()) for rank in range(3)]
    assert [(r["rank"], r["written_bytes"]) for r in reports] == [(0, 0), (1, 1000), (2, 2000)]


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--counters", "cylces"], EXIT_USAGE, "no counter 'cylces'"),
        (["--interval", "0"], EXIT_USAGE, "from 10ms up"),
        (["--with", "nothing"], EXIT_USAGE, "nothing"),
        (["--output", "%x"], EXIT_USAGE, "% takes"),
        (["--output", "a", "--history", "a"], EXIT_USAGE, "one file"),
        (["--output", "none/a"], EXIT_INPUT, "cannot write"),
        (["--history", "none/a"], EXIT_INPUT, "cannot write"),
        (["--history", "trace"], EXIT_USAGE, "looks like a profile"),
        (["--sysroot", "none"], EXIT_INPUT, "none"),
    ],
)
def test_a_mistake_is_refused_before_the_command_runs(tmp_path, options, status, words):
    shutil.copy(ROOT / "examples/train-before.json.gz", tmp_path / "trace")
    result = run("time", *options, "--", "touch", "ran", statuses=(status,), cwd=tmp_path)
    assert words in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["trace"]


def test_a_full_disk_loses_neither_the_result_nor_the_status():
    errors = refusal("time", "--output", "/dev/full", "--", "sh", "-c", "exit 5", status=5)
    assert "Wall time" in errors
    assert "the disk is full" in errors
