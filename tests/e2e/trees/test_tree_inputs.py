"""Reading results: timemory's layouts, merging, runs, damage and limits."""

import gzip
import json
import os
import statistics
import subprocess

import pytest

from support.call_trees import (
    SECOND,
    START,
    Region,
    by_name,
    names,
    solver,
    timemory_flat,
    timemory_tree,
    toolkit,
    tree,
    warning_ids,
)
from support.program import PROGRAM, ROOT, parse_json, refusal, run


def save_ranks(save, scales, start=START, pid=100):
    times = {"start_unix_ns": start, "end_unix_ns": start + 10 * SECOND}
    for rank, scale in enumerate(scales):
        document = toolkit(solver(scale), rank=rank, rank_count=3, pid=pid + rank, **times)
        path = save(document, f"job-rank{rank}-n1-{pid + rank}.tree.json")
    return path.parent


def test_the_real_toolkits_result_reads_alike_in_both_its_forms(tmp_path, save):
    settings = os.environ | {"PROFILEINSIGHT_OUTPUT": str(tmp_path / "results")}
    example = PROGRAM.with_name("example-regions")
    subprocess.run(example, env=settings, check=True, capture_output=True)
    found = by_name(tree(tmp_path / "results"))
    counts = {name: row["count"] for name, row in found.items()}
    assert counts == {"set up": 1, "solve": 10, "relax": 40, "exchange": 10, "step": 10}
    assert tree(tmp_path / "results", "--component", "cells")["total"] == 40 * 99_998
    [path] = tmp_path.glob("results/*.tree.json")
    other = by_name(tree(save({"timemory": json.loads(path.read_text())["timemory"]})))
    for key in ("total", "self", "count", "min", "max"):
        assert other["solve"][key] == pytest.approx(found["solve"][key], abs=1)


@pytest.mark.parametrize("sort_keys", [False, True])
@pytest.mark.parametrize(
    "document",
    [
        timemory_tree(solver(), solver(2)),
        timemory_tree(solver(), solver(2), key="graph", threads=2),
        timemory_flat(solver(), solver(2)),
    ],
    ids=["mpi", "graph", "flat"],
)
def test_timemorys_layouts_give_what_ours_does(save, document, sort_keys):
    expected = tree(save_ranks(save, [1, 2]))["rows"]
    found = tree(save(json.dumps(document, sort_keys=sort_keys).encode(), "other/wall.json"))
    assert found["rows"] == expected
    assert (found["inputs"][0]["format"], found["warnings"]) == ("timemory", [])


def test_a_late_row_of_the_flat_layout_finds_its_parent_by_hash(save):
    document = timemory_flat([*solver(), Region("other", [1])])
    graph = document["timemory"]["wall_clock"]["ranks"][0]["graph"]
    graph.append(graph.pop(1))
    found = tree(save(document))["rows"]
    assert found[by_name({"rows": found})["setup"]["parent"]]["name"] == "main"


@pytest.mark.parametrize(
    ("unit", "expected"),
    [("msec", ("ns", 2e6)), ("MB", ("bytes", 2e6)), ("", ("", 2)), ("%", ("%", None))],
)
def test_timemorys_units_are_converted(save, unit, expected):
    document = tree(save(timemory_tree([Region("f", [2])], unit=unit)))
    assert (document["unit"], document["total"]) == expected


def test_each_counter_of_a_vector_is_a_component(save):
    entry = {"prefix": ">>> f", "depth": 0, "hash": 5, "entry": {"laps": 2, "repr_data": [8, 6]}}
    vector = {"type": ["CYC", "INS"], "unit_repr": ["", ""], "graph": [entry]}
    document = tree(save({"timemory": {"papi": vector}}), "--component", "papi/ins")
    assert document["components"] == ["papi/CYC", "papi/INS"]
    assert (document["rows"][0]["mean"], document["rows"][0]["min"]) == (3, None)


def test_threads_that_outweigh_their_parent_leave_its_self_unknown(save):
    path = save(timemory_tree([Region("main", [1], [Region("worker", [1, 1, 1])])]))
    assert by_name(tree(path))["main"]["self"] is None
    assert run("tree", path).stdout.startswith("The call tree of wall_clock.")


def test_timemorys_folder_is_read_once_and_keeps_its_secrets(save):
    save(timemory_flat(solver()), "wall.json")
    save(timemory_flat(solver(5)), "wall.diff.json")
    save({"traceEvents": [{"ph": "X", "name": "f", "ts": 0, "dur": 5}]}, "wall.flamegraph.json")
    save({"timemory": {"metadata": {"environment": {"KEY": "hunter2"}}}}, "metadata.json")
    save(timemory_tree(solver(), component="peak_rss", unit="MB"), "peak_rss.tree.json")
    folder = save(timemory_tree(solver()), "wall.tree.json").parent
    output = run("--json", folder).stdout
    document = parse_json(output)
    assert (document["tree"]["total"], document["warnings"]) == (10 * SECOND, [])
    assert document["tree"]["components"] == ["peak_rss", "wall_clock"]
    assert "hunter2" not in output


def test_timemorys_files_are_ranks_only_if_they_are_numbered(save):
    save(timemory_flat(solver()), "a/wall-2.json")
    found = tree(save(timemory_flat(solver(2)), "a/wall-10.json").parent)
    assert (by_name(found)["solve"]["max_rank"], warning_ids(found)) == (10, ["doubtful-run"])
    save(timemory_flat(solver()), "b/old.json")
    assert "same rank" in refusal("tree", save(timemory_flat(solver()), "b/new.json").parent)


def test_ranks_are_added_and_their_spread_is_given(save):
    folder = save_ranks(save, [1, 3, 2])
    solve = by_name(tree(folder))["solve"]
    calls = [scale * seconds for scale in (1, 3, 2) for seconds in (1.4, 1.6) * 2]
    assert (solve["total"], solve["count"], solve["ranks"]) == (36e9, 12, 3)
    assert solve["deviation"] == pytest.approx(statistics.stdev(calls) * SECOND)
    spread = [solve[key] for key in ("rank_min", "rank_mean", "rank_max", "max_rank")]
    assert spread == [6e9, 12e9, 18e9, 1]
    assert by_name(tree(folder, "--rank", 2))["solve"]["total"] == 12e9
    assert names(tree(folder, "--flat", "--sort", "spread"))[-2:] == ["halo", "setup"]


def test_a_rank_that_never_came_to_a_region_spent_nothing_there(save):
    found = by_name(tree(save(timemory_tree([Region("a", [4])], [Region("b", [1])]))))["a"]
    assert (found["ranks"], found["rank_min"], found["rank_mean"]) == (1, 0, 2e9)


def test_a_ratio_is_merged_by_its_weight(save):
    for rank, (value, weight) in enumerate([(100, 3), (20, 1)]):
        document = toolkit([Region("f", [value])], "cpu_use", "%", "ratio", rank=rank)
        document["profileinsight"]["rows"][0]["metrics"]["cpu_use"]["weight"] = weight
        path = save(document, f"{rank}.tree.json")
    assert tree(path.parent)["rows"][0]["mean"] == 80


def test_a_child_counts_with_its_rank_and_a_copy_or_a_merged_file_does_not(save):
    folder = save_ranks(save, [1, 1, 1])
    later = {"start_unix_ns": START + 60 * SECOND, "end_unix_ns": START + 70 * SECOND}
    save(toolkit(solver(), rank=2, pid=500, parent_pid=102, **later), "child.tree.json")
    save(gzip.compress((folder / "child.tree.json").read_bytes()), "copy.tree.json.gz")
    save(toolkit(solver(3), rank_count=3, process_count=3), "job.merged.json")
    found = tree(folder)
    assert (found["total"], found["rank_count"], found["warnings"]) == (40e9, 3, [])
    assert by_name(found)["main"]["max_rank"] == 2
    assert tree(folder / "job.merged.json")["rank_count"] == 3


def test_two_runs_in_a_folder_are_not_added(save):
    save_ranks(save, [1, 1, 1])
    folder = save_ranks(save, [2, 2], START + 11 * SECOND, pid=200)
    message = refusal("tree", folder)
    assert "2 runs" in message
    assert "2  2023-11-14 22:13:31 UTC, 2 files" in message
    assert tree(folder, "--run", 1)["total"] == 30e9
    assert warning_ids(tree(folder, "--run", 2)) == ["missing-ranks"]


def test_jobs_that_ran_at_once_are_told_apart(save):
    for pid, (job, rank, scale) in enumerate([("b", 0, 1), ("a", 1, 2), ("b", 1, 1), ("a", 0, 2)]):
        document = toolkit(solver(scale), job=job, rank=rank, pid=pid, start_unix_ns=START + pid)
        folder = save(document, f"{pid}.tree.json").parent
    assert "2 runs" in refusal("tree", folder)
    assert [tree(folder, "--run", number)["total"] for number in (1, 2)] == [20e9, 32e9]


def test_the_first_version_of_the_format_is_still_read():
    document = tree(ROOT / "tests/fixtures/toolkit-v1.tree.json")
    assert (document["components"], document["warnings"]) == (["wall", "work", "share", "n"], [])
    kinds = [(row["name"], row["kind"]) for row in document["rows"]]
    assert kinds == [("step", "step"), ("a", "nested"), ("x", "overlapping"), ("b", "nested")]
    assert by_name(document)["b"]["total"] == 631


def test_a_snapshot_and_its_losses_are_told(save):
    losses = {"dropped_calls": 3, "unbalanced": 1}
    found = tree(save(toolkit(solver(), complete=False, losses=losses)))
    assert warning_ids(found) == ["snapshot", "dropped-regions", "unbalanced-regions"]


@pytest.mark.parametrize("build", [toolkit, timemory_tree, timemory_flat])
def test_a_cut_file_gives_only_true_rows_and_says_so(save, build):
    text = json.dumps(build(solver())).encode()
    totals = {name: row["total"] for name, row in by_name(tree(save(text))).items()}
    read = 0
    for size in [*range(30, len(text), len(text) // 12), len(text) - 1]:
        result = run("tree", "--json", save(text[:size]), statuses=(0, 3))
        if result.returncode == 0:
            found = parse_json(result.stdout)
            assert warning_ids(found) == ["truncated"]
            assert all(row["total"] == totals[row["name"]] for row in found["rows"])
            read += 1
    assert read >= 5


def test_a_damaged_file_among_others_is_named(save):
    folder = save_ranks(save, [1, 1, 1])
    save(b"", "lost.tree.json")
    save(b"a table", "job.txt")
    assert warning_ids(tree(folder)) == ["unreadable-file"]


def test_a_wrong_checksum_is_told(save):
    packed = bytearray(gzip.compress(json.dumps(toolkit(solver())).encode()))
    packed[-6] ^= 1
    assert warning_ids(tree(save(bytes(packed)))) == ["truncated"]


def test_a_later_version_is_refused(save):
    assert "later release" in refusal("tree", save(toolkit(solver(), version=2)))


def test_limits_are_stated(save):
    deep = b'{"timemory": {"wall": {"graph": [' + b'{"children": [' * 2000
    assert "over 1024 deep" in refusal("tree", save(deep))
    wide = b'{"timemory": {"wall": {"graph": [' + b"{}," * 100_000
    assert "--max-memory" in refusal("tree", save(wide), "--max-memory", "16M")
