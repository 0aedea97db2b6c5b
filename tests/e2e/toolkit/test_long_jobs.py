"""Whatever the job does, the toolkit does it no harm, and says what it lost."""

import os
import resource
import signal
import subprocess

import pytest

from support.program import HANG_SECONDS, PROGRAM
from support.scripted import (
    by_path,
    command,
    environment,
    run_script,
    wait_until,
    waiting_script,
)


@pytest.mark.parametrize(
    ("script", "counts", "unbalanced", "words"),
    [
        ("end:x end begin:a end:y end:a", {"a": 1}, 3, "'x' was ended, but is not open"),
        ("repeat:5 begin:a begin:b end:a done", {"a": 5, "a/b": 5}, 5, "while 'b' was open"),
        ("begin:a begin:b exit:0", {"a": 1, "a/b": 1}, 2, "'b' was still open at exit"),
        ("thread begin:a done", {"a": 1}, 1, "at the end of its thread"),
        ("start:x:0 stop:0 start:x:1 stop:0 stop:1", {"x": 2}, 1, "handle of no open region"),
    ],
)
def test_unbalanced_regions_get_one_warning(tmp_path, script, counts, unbalanced, words):
    run = run_script(tmp_path, script)
    (warning,) = run.warnings
    assert words in warning
    assert (run.counts, run.result["losses"]["unbalanced"]) == (counts, unbalanced)


def test_regions_past_the_depth_are_counted(tmp_path):
    script = "repeat:2 repeat:5 begin:f done repeat:5 end:f done done begin:g end:g"
    run = run_script(tmp_path, script, max_depth=2)
    assert run.counts == {"f": 2, "f/f": 2, "g": 1}
    assert (run.result["losses"]["dropped_regions"], run.warnings) == (6, [])
    assert "PROFILEINSIGHT_MAX_DEPTH" in run.stderr


def test_a_missing_end_in_a_loop_does_not_spoil_what_follows(tmp_path):
    script = "begin:a repeat:1000 begin:leak done end:a begin:b end:b"
    run = run_script(tmp_path, script, max_depth=2)
    assert run.counts == {"a": 1, "a/leak": 1, "b": 1}


def test_names_past_the_memory_are_counted_and_known_ones_go_on(tmp_path):
    run = run_script(tmp_path, "names:20000 names:10", max_memory_mb=0.25, formats="json")
    counts = run.counts
    assert 500 < len(counts) < 0.3 * 2**20 / 150
    assert len(counts) + run.result["losses"]["dropped_regions"] == 20000
    assert (counts["name 9"], run.warnings) == (2, [])


def test_threads_that_come_and_go_share_trees(tmp_path):
    script = "repeat:600 thread begin:a end done done"
    rows = run_script(tmp_path, script, threads="separate", formats="json").rows
    assert len(rows) == 257
    assert (rows[256, "a"]["count"], rows[256, "a"]["thread_count"]) == (344, 344)


def test_a_forked_child_reports_only_its_own_work(tmp_path):
    script = (
        "thread begin:t end done begin:a start:x:0 work:1 fork begin:b work:2 end stop:0 end:a "
    )
    script += "done fork done stop:0 end:a"
    run = run_script(tmp_path, script, components="work")
    parent, child = sorted(run.results, key=lambda result: result["start_unix_ns"])
    assert child["parent_pid"] == parent["pid"]
    assert {path: row["count"] for path, row in by_path(child).items()} == {"a": 0, "a/b": 1}
    assert by_path(child)["a/b"]["metrics"]["work"]["sum"] == 2
    assert (list(by_path(parent)), run.warnings) == (["t", "a", "a/x"], [])


def test_a_snapshot_on_request_survives_a_kill(tmp_path):
    script = "begin:main start:x:0 repeat:3 begin:a end done sleep:5 snapshot raise:9"
    run = run_script(tmp_path, script, status=-signal.SIGKILL)
    assert {path: (row["count"], row["open_count"]) for path, row in run.rows.items()} == {
        "main": (1, 1),
        "main/x": (1, 1),
        "main/a": (3, 0),
    }
    assert run.figures("wall")["main"] > 0.0049
    assert run.result["complete"] is False


@pytest.mark.parametrize(
    "script",
    ["begin:a end wait", "thread begin:a end done wait", "step fork begin:a end wait done"],
)
def test_snapshots_are_periodic(tmp_path, script):
    with waiting_script(tmp_path, script, snapshot_seconds=0.01) as (_, run):

        def times():
            results = run.results
            return {r["end_unix_ns"] for r in results if r["rows"][-1]["name"] == "a"}

        wait_until(times)
        first = times()
        wait_until(lambda: times() != first)


def test_a_signal_asks_for_a_snapshot(tmp_path):
    settings = {"snapshot_seconds": 0, "snapshot_signals": "USR1"}
    with waiting_script(tmp_path, "begin:a end wait begin:b end", **settings) as (process, run):
        assert run.results == []
        process.send_signal(signal.SIGUSR1)
        wait_until(lambda: run.results)
        assert run.counts == {"a": 1}
        process.communicate(b"\n", timeout=HANG_SECONDS)
        assert (process.returncode, run.counts) == (0, {"a": 1, "b": 1})


@pytest.mark.parametrize(("first", "status"), [("", -signal.SIGTERM), ("handle:15", 65)])
def test_a_time_limit_keeps_its_effect_and_the_results(tmp_path, first, status):
    script = f"{first} begin:a end raise:15 begin:b end"
    run = run_script(tmp_path, script, status, snapshot_seconds=0, snapshot_signals="term")
    assert run.counts == {"a": 1}


@pytest.mark.skipif(b"__tsan_init" in PROGRAM.read_bytes(), reason="its own thread never ends")
def test_the_snapshot_thread_does_not_keep_a_process_alive(tmp_path):
    assert run_script(tmp_path, "begin:a end exit-thread").result["complete"] is True


def test_files_follow_the_rank_and_not_the_directory(tmp_path):
    run = run_script(tmp_path, "begin:a end snapshot chdir:/ rank:3", output="results")
    assert [path.name.split("-")[2] for path in run.folder.iterdir()] == ["rank3"] * 2
    assert (run.result["rank"], run.result["rank_count"]) == (3, 8)


def test_a_failed_write_keeps_the_last_whole_file(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    run = run_script(tmp_path, "begin:a end snapshot names:200 exit:7", 7, limit_files)
    (warning,) = run.warnings
    assert warning.endswith(".tree.json: File too large.")
    assert (run.counts, len(list(run.folder.iterdir()))) == ({"a": 1}, 2)
    assert "\nname " in run.stderr


def test_a_folder_that_cannot_be_made_costs_one_warning(tmp_path):
    (tmp_path / "results").touch()
    run = run_script(tmp_path, "begin:a end snapshot", snapshot_seconds=0)
    (warning,) = run.warnings
    assert warning.endswith("Not a directory.")
    assert run.stdout.startswith("error: cannot write")
    assert "\na " in run.stderr


def test_a_closed_pipe_does_not_change_the_exit_status():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        script = command("end:x begin:a end exit:3")
        assert subprocess.call(script, env=environment(), stderr=pipe, timeout=HANG_SECONDS) == 3


def test_a_program_that_closes_stderr_still_gets_its_report(tmp_path):
    assert "\nparent " in run_script(tmp_path, "begin:parent end close:2").stderr


def test_a_forked_child_holds_no_copy_of_stderr(tmp_path):
    run = run_script(tmp_path, "begin:parent end fork close:2 begin:child end done")
    assert (len(run.results), run.stderr.count("Regions of")) == (2, 1)


def test_finishing_early_ends_it_for_good(tmp_path):
    run = run_script(tmp_path, "begin:a end finish begin:b end snapshot finish")
    assert (run.counts, run.stderr.count("Regions of")) == ({"a": 1}, 1)
