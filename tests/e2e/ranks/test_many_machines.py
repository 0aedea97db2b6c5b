"""Under mpirun the program gives what it gives on one machine: both streams, and the status."""

import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from cluster import MS, Fault, Job
from simulator import Dialect
from support.measurements import counters
from support.mpi import MPI_PROGRAM, launch, needs_mpi, on_nodes, on_one_machine, on_team
from support.program import PROGRAM, parse_json
from support.reports import figures, warnings
from support.timeline import Timeline
from support.traces import FIXTURES
from test_graph_captures import KERNELS, capture_file, replay_file

pytestmark = needs_mpi

HOT_GPU = Job(
    data=4,
    tensor=2,
    gpus_per_host=4,
    steps=4,
    skew_ns=5 * MS,
    shapes=True,
    isolated=True,
    telemetry=True,
    fault=Fault("clocks", rank=5),
)
SMALL = Job(steps=4, layers=1, fault=Fault("input", 20, rank=2))


def same_on_team(processes, *arguments, status=0, stdin=b""):
    """Returns the output."""
    alone = on_one_machine(*arguments, stdin=stdin)
    assert alone["status"] == status, alone["stderr"]
    assert on_team(processes, *arguments, stdin=stdin) == alone
    return alone["stdout"] + alone["stderr"]


@pytest.fixture
def folder(written, tmp_path):
    return shutil.copytree(written(SMALL).path, tmp_path / "all/traces")


@pytest.mark.parametrize(
    ("command", "sign"),
    [
        ("analyze", "rank 5"),
        ("analyze --json", '"straggler"'),
        ("analyze --findings --steps 3-4 --gpu a100 --device 0", "straggler"),
        ("ranks", "node0001"),
        ("kernels --csv --by shape --rank 3", "aten::mm"),
        ("steps --range aten::mm", "steady"),
        ("roofline --json", "flops"),
        ("whatif --on h200 --network 2 --repair 5", "faster"),
    ],
)
def test_each_command_on_a_job_with_telemetry(written, command, sign):
    assert sign in same_on_team(3, *command.split(), written(HOT_GPU).path)


def test_the_web_page(written, tmp_path):
    page = tmp_path / "report.html"
    alone = on_one_machine(written(SMALL).path, "--html", page), page.read_bytes()
    page.unlink()
    assert (on_team(3, written(SMALL).path, "--html", page), page.read_bytes()) == alone


def test_a_pipeline_with_a_missing_rank(written):
    job = Job(data=2, pipeline=3, micro_batches=3, layers=1, steps=3, stagger=1, missing=(4,))
    assert "missing-ranks" in same_on_team(2, "--json", written(job).path)


@pytest.mark.parametrize("processes", [1, 5])
def test_real_captures_on_one_process_and_on_more_than_files(processes):
    assert "straggler" in same_on_team(processes, "--json", FIXTURES / "gloo/slow-dataset")


def test_allocations(save, tmp_path):
    """The larger file goes to the first process."""
    save(b" " * 1_000_000, "blank.json")
    shutil.copy(FIXTURES / "cpu-memory.json.gz", tmp_path)
    assert "aten::" in same_on_team(2, "memory", "--json", tmp_path)


def test_the_gate_of_a_diff(written):
    before, after = written(SMALL.fixed()).path, written(SMALL).path
    assert "slower by more" in same_on_team(2, "diff", before, after, "--fail-above=3", status=1)


def test_mixed_formats(simulated, tmp_path):
    for name, format_name in (("a", "kineto"), ("b", "nsight")):
        job = simulated("straggler", Dialect(format=format_name), steps=4, layers=2)
        for path in sorted(job.path.iterdir())[name == "a" : 3 + (name == "a")]:
            shutil.copy(path, tmp_path)
    inputs = parse_json(same_on_team(3, "--json", tmp_path))["inputs"]
    assert {entry["format"] for entry in inputs} == {"kineto", "nsight-systems"}


def test_counters_beside_a_timeline_and_alone(save, tmp_path):
    faults = {"shared": 90, "l1": 90, "dram": 45, "passes": 32_000}
    pages = [save(counters((name, faults)), f"{name}.csv") for name in ("one", "two", "three")]
    assert "three" in same_on_team(3, "counters", *pages, "--json")
    for rank in range(2):
        timeline = Timeline()
        for step in range(6):
            start = step * 4000
            timeline.host("user_annotation", f"ProfilerStep#{step}", step * 30, step * 30 + 29)
            timeline.kernel("two", start + 12, start + 4011, launched=step * 30 + 6)
        save(timeline.document() | {"distributedInfo": {"rank": rank}}, f"rank{rank}.json")
    assert "bank-conflicts" in same_on_team(3, "--json", tmp_path)


def test_graph_captures_are_lent_between_processes(save, tmp_path):
    for rank, batch in enumerate((16, 48)):
        origin = {"distributedInfo": {"rank": rank}}
        save(capture_file((batch, KERNELS)) | origin, f"capture{rank}.json")
        save(replay_file() | origin, f"replay{rank}.json")
    output = same_on_team(4, "kernels", "--by", "shape", "--csv", "--rank", "1", tmp_path)
    assert ("[[48,1024]" in output, "[[16,1024]" in output) == (True, False)


def test_a_summary_of_many_packets(save, tmp_path):
    for rank in range(2):
        timeline = Timeline()
        for index in range(40):
            timeline.kernel(f"k{index}_" + "long" * 6000, 20 * index + 10, 20 * index + 25)
        save(timeline.document() | {"distributedInfo": {"rank": rank}}, f"rank{rank}.json")
    assert len(same_on_team(2, "kernels", "--json", tmp_path)) > 900_000


def test_unreadable_files_are_warnings(folder):
    (folder / "rank1.json").write_text("Killed")
    (folder / "rank3.json").write_bytes((folder / "rank3.json").read_bytes()[:-5000])
    (folder / "gone.json").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.json")
    output = same_on_team(4, "--json", folder, folder / "absent.json")
    assert all(f"{name}.json is left out" in output for name in ("rank1", "gone", "absent"))
    assert "rank3.json is cut off" in output


def test_the_first_process_reads_standard_input(folder):
    data = (folder / "rank2.json").read_bytes()
    (folder / "rank2.json").unlink()
    assert "rank 2" in same_on_team(3, folder, "-", stdin=data)


def test_refusals_come_once(save, tmp_path):
    assert "--nonsense" in same_on_team(2, tmp_path, "--nonsense", status=2)
    save(b"PK\x03\x04", "a.json")
    save(b"Killed" * 100, "b.json")
    assert "Try: unzip it" in same_on_team(2, tmp_path, status=3)


def spread(folder, *shares):
    """A folder for each node, which holds traces/ with that node's files, or nothing."""
    nodes = [folder.parent.with_name(f"node{index}") for index in range(len(shares))]
    for node, names in zip(nodes, shares, strict=True):
        node.mkdir()
        for name in names:
            (node / "traces" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / name, node / "traces" / name)
    return nodes


def test_each_node_holds_some_files_and_copies_are_read_once(folder):
    for name in ("a/x.json", "a.json", "a-b.json"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("Killed")
    nodes = spread(
        folder,
        [],
        ["rank3.json", "rank0.json", "a.json"],
        ["rank0.json", "rank1.json", "a-b.json"],
        ["rank2.json", "rank0.json", "a/x.json"],
    )
    alone = on_one_machine("--json", "traces", cwd=folder.parent)
    assert alone["stdout"].count("is left out") == 3
    assert on_nodes(nodes, "--json", "traces") == alone


def test_one_path_may_hold_another_rank_on_each_node(folder, written):
    nodes = spread(folder, *([f"rank{rank}.json"] for rank in range(4)))
    size = max(path.stat().st_size for path in folder.iterdir())
    for node in nodes:
        [path] = (node / "traces").iterdir()
        (node / "trace.json").write_bytes(path.read_bytes().ljust(size))
    report = parse_json(on_nodes(nodes, "--json", "trace.json")["stdout"])
    assert (figures(report), report["warnings"]) == (figures(written(SMALL).report), [])
    assert report["findings"] == written(SMALL).report["findings"]
    names = [entry["path"].split("#")[1] for entry in report["inputs"]]
    assert names == [f"{process}:trace.json" for process in range(4)]


def test_a_node_that_cannot_list_its_folder_is_a_warning(folder):
    nodes = spread(folder, ["rank0.json", "rank1.json"], ["rank2.json"])
    (nodes[1] / "traces").joinpath(*"d" * 20).mkdir(parents=True)
    report = parse_json(on_nodes(nodes, "--json", "traces")["stdout"])
    assert "levels deep" in warnings(report)["unreadable-file"]
    assert [entry["rank"] for entry in report["inputs"]] == [0, 1]


def test_a_file_too_large_for_its_process_gets_the_whole_machine(simulated):
    path = simulated("decode", steps=1200, layers=10, graph=True, markers=True).path
    assert "only the first steps" in on_one_machine("steps", path, "--max-memory", "16M")["stderr"]
    assert "MiB" not in same_on_team(3, "steps", path, "--max-memory", "48M", "--threads", "1")


def test_the_plain_program_needs_no_mpi():
    libraries = [subprocess.check_output(["ldd", path]) for path in (PROGRAM, MPI_PROGRAM)]
    assert [b"libmpi" in text for text in libraries] == [False, True]


def test_the_plain_program_started_many_times_on_a_folder_names_the_other(written):
    path = written(replace(SMALL, fault=None)).path
    result = launch(["-n", 3, PROGRAM.resolve(), "steps", path])
    assert result["stderr"].count("Try: start profileinsight-mpi") == 1
    own_files = (["-n", 1, PROGRAM.resolve(), path / f"rank{rank}.json"] for rank in range(2))
    assert launch(*own_files)["stderr"] == ""
