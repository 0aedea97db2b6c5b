"""`steps`: each step's budget, with sorting, filters and formats."""

import csv

import pytest

from support.program import prose, rows, run
from support.reports import BUSY_PARTS

SORT_KEYS = {
    "duration": "duration_ns",
    "compute": "compute_ns",
    "communication": "exposed_communication_ns",
    "copy": "exposed_copy_ns",
    "idle": "idle_ns",
}


@pytest.fixture
def ranks(simulated):
    return simulated("straggler", steps=4, layers=2, noise=0.1)


def numbers(path, *options):
    return [row["step"] for row in rows("steps", path, *options)]


def test_each_step_of_each_rank_has_its_true_budget(ranks):
    true = {(truth.rank, step.number): step for truth in ranks.truths for step in truth.steps}
    table = rows("steps", ranks.path)
    assert [(row["rank"], row["step"]) for row in table] == list(true)
    for row in table:
        step = true[row["rank"], row["step"]]
        causes = step.budget.idle_by_cause_ns
        assert row["duration_ns"] == step.duration_ns
        assert row["main_idle_cause"] == max(causes, key=causes.get)
        for part in (*BUSY_PARTS, "idle_ns"):
            assert row[part] == getattr(step.budget, part)


@pytest.mark.parametrize("key", SORT_KEYS)
def test_sorting_puts_the_largest_first(ranks, key):
    values = [row[SORT_KEYS[key]] for row in rows("steps", ranks.path)]
    found = [row[SORT_KEYS[key]] for row in rows("steps", ranks.path, "--sort", key)]
    assert found == sorted(values, reverse=True) != values


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--status warm-up", [1]),
        ("--status slow", [7]),
        ("--status steady", [2, 3, 4, 5, 6, 8, 9, 10]),
        ("--status cut-off", []),
        ("--steps 3-9 --status unselected", [1, 2, 10]),
        ("--sort duration --top 2", [1, 7]),
        ("--reverse --top 3", [10, 9, 8]),
    ],
)
def test_steps_are_filtered_and_limited(simulated, options, expected):
    assert numbers(simulated("example").path, *options.split()) == expected


def test_steps_are_filtered_by_class(simulated):
    assert numbers(simulated("serving").path, "--class", "prefill") == [5, 10, 15, 20]


def test_steps_are_filtered_by_rank(ranks):
    assert [row["rank"] for row in rows("steps", ranks.path, "--rank", "3")] == [3] * 4


def test_csv_holds_the_same_rows_as_json(ranks):
    found = list(csv.DictReader(run("steps", ranks.path, "--csv").stdout.splitlines()))
    assert found == [
        {k: "" if v is None else str(v) for k, v in row.items()}
        for row in rows("steps", ranks.path)
    ]


def test_the_text_table_gives_figures_in_units(simulated):
    assert prose("steps", simulated("example").path, "--status", "slow") == (
        "step status duration compute comms copy idle idle for "
        "7 slow 368 ms 70.1 ms 0 3.03 ms 295 ms other"
    )


def test_without_steps_the_table_says_how_to_make_some(simulated):
    assert "--range NAME" in prose("steps", simulated("decode", steps=1).path)
