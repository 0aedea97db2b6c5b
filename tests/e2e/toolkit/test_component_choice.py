"""Choosing components and settings, with the components of tests/toolkit/script_components.c."""

import re

import pytest

from support.program import ROOT
from support.scripted import run_script


def test_components_for_one_call_one_thread_and_all(tmp_path):
    calls = "begin:{0} work:1 end".format
    script = f"{calls('a')} begin:b:work work:1 end push:old_work {calls('c')} "
    script += f"thread {calls('d')} done push: {calls('e')} pop pop {calls('f')} "
    run = run_script(tmp_path, script + f"select:wall,work {calls('g')} select: {calls('h')}")
    assert run.figures("work") == {"b": 1, "c": 1, "g": 1}
    assert len(run.rows) == 8


def test_components_by_region_name(tmp_path):
    script = "gauge:2 repeat:2 begin:solve work:3 begin:other end begin:load-x end end done"
    run = run_script(tmp_path, script, region_components="solve=work,peak;load*=level")
    assert {path: list(row["metrics"]) for path, row in run.rows.items()} == {
        "solve": ["wall", "work", "peak"],
        "solve/other": ["wall"],
        "solve/load-x": ["wall", "level"],
    }
    assert run.figures("work") == {"solve": 6}
    assert run.figures("work", "self") == {"solve": None}


def test_each_kind_has_its_own_figure(tmp_path):
    script = "begin:a work:1 gauge:10 end begin:a work:3 gauge:30 end"
    metrics = run_script(tmp_path, script, components="level,peak,share").rows["a"]["metrics"]
    assert [metrics[name]["value"] for name in ("level", "peak", "share")] == [20, 30, 25]
    assert metrics["level"]["self"] is None


@pytest.mark.parametrize("components", ["timer,costly", "costly,timer"])
def test_a_timer_does_not_measure_the_other_components(tmp_path, components):
    run = run_script(tmp_path, "begin:a work:1 end", components=components)
    assert (run.figures("timer"), run.figures("costly")) == ({"a": 1}, {"a": 101})


def test_a_failed_reading_is_unknown_and_the_report_says_so(tmp_path):
    script = "begin:a work:2 end begin:a work:nan end reset begin:b work:nan end"
    run = run_script(tmp_path, script, components="work")
    assert (run.figures("work", "count"), run.figures("work", "min")) == ({"a": 1}, {"a": 2})
    assert "known for 1 of 2 calls" in run.stderr


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("absent", "there is no device"),
        ("refusing", "this thread may not"),
        ("misspelt", "there is no such component"),
    ],
)
def test_a_component_that_does_not_work_says_why_once(tmp_path, name, reason):
    run = run_script(tmp_path, "repeat:2 thread begin:a end done done", components=f"{name},work")
    (warning,) = run.warnings
    assert f"'{name}' cannot be measured: {reason}" in warning
    assert run.result["unavailable"] == [{"name": name, "reason": reason}]
    assert list(run.rows["a"]["metrics"]) == ["wall", "work"]


def test_state_is_opened_and_closed_in_each_thread(tmp_path):
    script = "repeat:2 thread repeat:3 begin:a end done done done"
    assert run_script(tmp_path, script, components="stateful").stdout == "opened\nclosed\n" * 2


def test_late_values_reach_their_own_regions(tmp_path):
    script = "begin:a work:1 end begin:b work:2 end held arrive begin:c work:4 end held"
    run = run_script(tmp_path, script, components="late")
    assert (run.stdout, run.figures("late")) == ("2\n1\n", {"a": 1, "b": 2, "c": 4})


def test_late_values_that_never_arrive_are_bounded(tmp_path):
    run = run_script(tmp_path, "repeat:1100 begin:a work:1 end done held", components="late")
    assert (run.stdout, run.figures("late", "count")) == ("1024\n", {"a": 1024})
    assert run.result["losses"]["dropped_values"] == 76


@pytest.mark.parametrize("component", ["work", "late"])
def test_a_meter_needs_no_tree(tmp_path, component):
    script = f"meter:{component} meter-stop repeat:2 meter-start work:3 meter-stop work:1 done"
    run = run_script(tmp_path, script + " meter-value")
    assert (run.stdout.split(), run.stderr, run.results) == (["nan", "3", "3", "6"], "", [])


def test_a_meter_that_cannot_work_is_an_error(tmp_path):
    run = run_script(tmp_path, "meter:absent meter-start meter-stop")
    assert run.stdout == "error: 'absent' cannot be measured: there is no device\nnan\n"


def test_switched_off_it_does_nothing(tmp_path):
    script = "begin:a step count:n:1 start:x:0 stop:0 end:b select:misspelt snapshot"
    run = run_script(tmp_path, script, enabled="0", mode="misspelt")
    assert (run.stdout, run.stderr, run.folder.exists()) == ("", "", False)


def test_a_wrong_setting_is_named_and_ignored(tmp_path):
    run = run_script(tmp_path, "begin:a begin:b end end", mode="flt", max_depth="-1")
    assert run.warnings == [
        "profileinsight: PROFILEINSIGHT_MODE takes tree|flat|timeline, so its value is ignored.",
        "profileinsight: PROFILEINSIGHT_MAX_DEPTH takes a number, 0 or more, so its value is "
        "ignored.",
    ]
    assert list(run.counts) == ["a", "a/b"]


def test_the_program_may_set_settings_until_the_first_region(tmp_path):
    script = "set:MODE:flat set:MODE:x set:X:1 begin:a begin:b end end set:MODE:tree set:REPORT:off"
    run = run_script(tmp_path, script, mode="tree")
    assert (list(run.counts), run.stderr) == (["a", "b"], "")
    assert run.stdout.splitlines() == [
        "error: PROFILEINSIGHT_MODE takes tree|flat|timeline",
        "error: there is no setting 'X'",
        "error: PROFILEINSIGHT_MODE cannot change once measuring has begun",
    ]


def test_the_manual_lists_every_setting_with_its_default(tmp_path):
    printed = run_script(tmp_path, "settings", output="").stdout.splitlines()
    manual = (ROOT / "docs/toolkit.md").read_text()
    rows = re.findall(r"^\| `(PROFILEINSIGHT_\w+)` \| `?(.*?)`? ?\|", manual, re.MULTILINE)
    assert {f"{name}={default}" for name, default in rows} == set(printed)
