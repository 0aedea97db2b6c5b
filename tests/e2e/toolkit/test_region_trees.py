"""Regions, steps and counters. The component "work" reads what the script has added to it."""

import statistics
import time

import pytest

from support.scripted import run_script


def test_a_row_for_each_call_path_in_the_order_of_first_calls(tmp_path):
    script = "repeat:3 begin:a begin:x end:x begin:y end:y end:a begin:b begin:x end:x end:b done"
    run = run_script(tmp_path, script + " begin:a begin:z end end")
    expected = {"a": 4, "a/x": 3, "a/y": 3, "a/z": 1, "b": 3, "b/x": 3}
    assert list(run.counts.items()) == list(expected.items())
    assert run.warnings == []


def test_statistics_of_a_region(tmp_path):
    values = [3, 10, 5, 2]
    calls = " ".join(f"begin:a work:1 begin:b work:{v - 1} end:b end:a" for v in values)
    assert run_script(tmp_path, calls, components="work").rows["a"]["metrics"]["work"] == {
        "count": 4,
        "value": 20,
        "sum": 20,
        "mean": 5,
        "min": 2,
        "max": 10,
        "deviation": pytest.approx(statistics.stdev(values)),
        "self": 4,
    }


def test_wall_time_lies_between_the_sleep_and_the_life_of_the_process(tmp_path):
    began = time.monotonic()
    run = run_script(tmp_path, "begin:a sleep:20 begin:b sleep:40 end:b end:a")
    wall, own = run.figures("wall"), run.figures("wall", "self")
    assert 0.0399 < wall["a/b"] < wall["a"] - 0.0199 < time.monotonic() - began - 0.0199
    assert own == pytest.approx({"a": wall["a"] - wall["a/b"], "a/b": wall["a/b"]})
    assert run.figures("wall", "deviation") == {"a": None, "a/b": None}


def test_many_names_from_one_buffer_stay_apart(tmp_path):
    run = run_script(tmp_path, "names:3000 names:2000 names:1000")
    assert run.counts == {f"name {i}": 3 - i // 1000 for i in range(3000)}
    assert "2,900 smaller rows are not shown" in run.stderr
    (text,) = run.folder.glob("*.txt")
    assert text.read_text().count("\nname ") == 3000


def test_static_and_copied_names_are_one_region(tmp_path):
    script = "repeat:3 static:1 end:one static:2 end begin:one end:one done"
    assert run_script(tmp_path, script).counts == {"one": 6, "two": 3}


def test_flat_mode_counts_recursion_once(tmp_path):
    script = "begin:f work:1 count:n:1 begin:g work:2 begin:f work:4 count:n:2 end end end"
    run = run_script(tmp_path, script + " begin:g work:8 end", mode="flat", components="work")
    assert run.counts == {"f": 2, "g": 2}
    assert run.figures("work") == {"f": 7, "g": 14}
    assert run.figures("work", "self") == {"f": 5, "g": 10}
    assert run.figures("n") == {"f": 3, "g": 2}
    assert [row["thread_count"] for row in run.rows.values()] == [1, 1]


def test_overlapping_regions_take_nothing_from_their_parent(tmp_path):
    script = "begin:a start:x:0 work:1 start:x:1 work:2 stop:0 work:4 end:a work:8 stop:1"
    run = run_script(tmp_path, script, components="work")
    work = run.rows["a/x"]["metrics"]["work"]
    assert (run.rows["a/x"]["kind"], work["min"], work["max"]) == ("overlapping", 3, 14)
    assert run.figures("work", "self")["a"] == 7


def test_a_handle_stopped_by_another_thread_has_only_wall_time(tmp_path):
    run = run_script(tmp_path, "start:x:0 work:1 thread stop:0 done", components="work")
    assert (run.counts, list(run.rows["x"]["metrics"])) == ({"x": 1}, ["wall"])


def test_a_step_runs_from_one_mark_to_the_next(tmp_path):
    run = run_script(tmp_path, "work:1 step work:2 step work:4 step work:8", components="work")
    assert (run.counts, run.figures("work")) == ({"step": 2}, {"step": 6})
    assert (run.rows["step"]["kind"], run.warnings) == ("step", [])


def test_counters_add_up_through_the_tree(tmp_path):
    script = "describe:sent:B count:sent:1 begin:a count:sent:1024 begin:b count:sent:2048 "
    run = run_script(tmp_path, script + "count:sent:nan count:wall:5 end end")
    assert run.figures("sent") == {"(outside regions)": 1, "a": 3072, "a/b": 2048}
    assert run.figures("sent", "self")["a"] == 1024
    assert run.figures("wall_counter")["a"] == 5
    assert run.result["losses"]["dropped_values"] == 1
    assert "3.00 KiB" in run.stderr


def test_a_pause_keeps_paths_and_balance(tmp_path):
    script = "begin:a pause pause begin:b count:n:1 start:x:0 resume begin:c end:c resume stop:0 "
    run = run_script(tmp_path, script + "begin:d sleep:1 pause end:d end:b end:a")
    assert run.counts == {"a": 1, "a/b": 0, "a/b/d": 1}
    wall = run.figures("wall")
    assert run.figures("wall", "self")["a"] == pytest.approx(wall["a"] - wall["a/b/d"])
    assert (run.warnings, len(run.result["metrics"])) == ([], 1)


def test_starting_paused(tmp_path):
    script = "begin:a end resume resume begin:b end pause begin:c end"
    assert run_script(tmp_path, script, start_paused="yes").counts == {"b": 1}


def test_threads_merge_by_path_or_stay_separate(tmp_path):
    script = "begin:a work:1 end repeat:2 thread begin:a work:2 begin:b end end done done"
    run = run_script(tmp_path, script, components="work")
    assert [(row["count"], row["thread_count"]) for row in run.rows.values()] == [(3, 3), (2, 2)]
    assert (run.figures("work")["a"], run.figures("work", "min")["a"]) == (5, 1)
    (tmp_path / "apart").mkdir()
    run = run_script(tmp_path / "apart", script, threads="separate")
    assert list(run.counts) == [(0, "a"), (1, "a"), (1, "a/b"), (2, "a"), (2, "a/b")]
    assert "thread 2:" in run.stderr


def test_a_listener_is_told_of_each_call_on_the_monotonic_clock(tmp_path):
    began = time.monotonic_ns()
    script = "begin:early listen step repeat:2 begin:a end done start:x:0 count:n:2 stop:0 step "
    lines = run_script(tmp_path, script + "end:early begin:open").stdout.splitlines()
    assert [line.rsplit(" ", 2)[0] if line.startswith("end") else line for line in lines] == [
        "begin step kind=2 depth=0 note=0",
        "begin a kind=0 depth=1 note=0",
        "end a note=1",
        "begin a kind=0 depth=1 note=1",
        "end a note=2",
        "begin x kind=1 depth=1 note=0",
        "count n 2",
        "end x note=1",
        "end step note=1",
        "begin step kind=2 depth=0 note=0",
        "begin open kind=0 depth=0 note=0",
        "end open note=1",
        "finish",
    ]
    start, end = map(int, lines[2].split()[-2:])
    assert began < start <= end < time.monotonic_ns()
