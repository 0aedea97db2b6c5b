"""The report fits one screen, and is in colour only where that is wanted."""

import re

import pytest

from simulator import MS, SCENARIOS, Stall
from support.program import analyze, on_terminal, prose, run
from support.traces import EXAMPLE, FIXTURES, replaced

COLOUR = re.compile("\x1b\\[[0-9;]*m")
BAR = "█"


def assert_fits_one_screen(path):
    lines = COLOUR.sub("", on_terminal(path)).splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 80
    assert " ".join(lines).startswith(analyze(path)["verdict"]["summary"])


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_report_fits_one_screen_verdict_first(simulated, scenario):
    assert_fits_one_screen(simulated(scenario).path)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.json.gz")), ids=lambda path: path.name)
def test_a_host_report_fits_one_screen(path):
    assert_fits_one_screen(path)


def test_many_causes_slow_steps_warnings_and_long_names_still_fit(simulated, save):
    stalls = [Stall(kind, 3 * MS) for kind in ("gc", "compile", "allocator", "loader", "profiler")]
    stalls.append(Stall("checkpoint", 90 * MS, steps=(3, 5, 7, 9)))
    job = simulated("stall", stalls=tuple(stalls), steps=14, layers=1, ranks=2, stacks=True)
    data = (job.path / "rank0.json").read_bytes()
    data = replaced(data, b"train.py", b"long/" * 40 + b"train.py", -1)
    data = replaced(data, b'"grid"', b'"speed": NaN, "grid"')
    assert_fits_one_screen(save(data[:-2000]))


def test_the_breakdown_gives_the_true_time_of_a_mean_step(simulated):
    trace = simulated("example")
    budget, text = trace.truth.budget(first=2), prose(trace.path)
    parts = {"computing": budget.compute_ns, "waiting for data": budget.idle_by_cause_ns["input"]}
    for words, duration in parts.items():
        assert f"{words} {duration / 9 / MS:.1f} ms {duration / budget.window_ns:.0%}" in text


def test_a_terminal_gets_colour_and_bars():
    output = on_terminal(EXAMPLE)
    assert COLOUR.search(output)
    assert BAR in output


def test_no_color_removes_the_colour_and_nothing_else():
    assert on_terminal(EXAMPLE, NO_COLOR="1") == COLOUR.sub("", on_terminal(EXAMPLE))


def test_an_empty_no_color_is_ignored():
    assert on_terminal(EXAMPLE, NO_COLOR="") == on_terminal(EXAMPLE)


def test_a_pipe_and_a_dumb_terminal_get_plain_text():
    result = run(EXAMPLE)
    assert "\x1b" not in result.stdout
    assert BAR not in result.stdout
    assert result.stderr == ""
    assert on_terminal(EXAMPLE, TERM="dumb") == result.stdout


def test_the_color_option_overrides_the_surroundings():
    assert "\x1b" not in on_terminal(EXAMPLE, "--color", "never")
    assert run(EXAMPLE, "--color", "always").stdout == on_terminal(EXAMPLE)
    assert on_terminal(EXAMPLE, "--color", "always", NO_COLOR="1") == on_terminal(EXAMPLE)


def test_json_on_a_terminal_is_plain():
    assert on_terminal("--json", EXAMPLE) == run("--json", EXAMPLE).stdout
