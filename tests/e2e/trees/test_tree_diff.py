"""`diff` of two call trees, and its gate."""

import pytest

from support.call_trees import SECOND, Region, by_name, solver, timemory_tree, toolkit
from support.program import parse_json, prose, refusal, run
from support.traces import EXAMPLE


@pytest.fixture
def pair(save):
    return lambda before, after: (save(before, "before.json"), save(after, "after.json"))


def diff(*arguments):
    return parse_json(run("diff", "--json", *arguments).stdout)


def gate(paths, *options):
    return run("diff", *paths, "--fail-above", "3%", *options, statuses=(0, 1))


def test_a_change_is_traced_to_its_region(pair):
    found = diff(*pair(toolkit(solver()), toolkit(solver(2))))
    assert (found["before"]["amount"], found["difference"]) == (10 * SECOND, 6 * SECOND)
    assert (found["change"], found["beyond_noise"]) == (0.6, True)
    statuses = {name: row["status"] for name, row in by_name(found).items()}
    assert statuses == {
        "main": "more",
        "step": "more",
        "solve": "more",
        "halo": "same",
        "setup": None,
    }
    assert [row["self_difference"] for row in found["rows"]] == [0, 0, 6 * SECOND, 0, 0]


def test_the_noise_is_welchs_interval(pair):
    calls = [[1, 2, 3, 4, 5], [3, 4, 5, 6, 7]]
    paths = pair(*(toolkit([Region("f", own)]) for own in calls))
    # Each mean's squared error is 0.5, with 8 degrees of freedom between them.
    assert diff(*paths, "--range", "f")["noise"] == pytest.approx(2.306 * SECOND, rel=0.005)
    assert diff(*paths)["noise"] == pytest.approx(5 * 2.306 * SECOND, rel=0.005)


@pytest.mark.parametrize(
    ("scale", "status", "words"),
    [(2, 1, "slower by more than 3%"), (1.08, 0, "within the noise"), (1, 0, ""), (0.5, 0, "")],
)
def test_the_gate_fails_only_beyond_the_limit_and_the_noise(pair, scale, status, words):
    result = gate(pair(toolkit(solver()), toolkit(solver(scale))))
    assert result.returncode == status
    assert words in result.stderr if words else result.stderr == ""


def test_a_change_within_the_noise_is_not_called_none(pair):
    found = diff(*pair(toolkit(solver()), toolkit(solver(1.08))))
    assert (found["beyond_noise"], by_name(found)["solve"]["status"]) == (False, "unclear")


def test_single_calls_have_no_known_noise(pair):
    paths = pair(toolkit([Region("f", [1])]), toolkit([Region("f", [1.1])]))
    assert (diff(*paths)["noise"], diff(*paths)["beyond_noise"]) == (None, None)
    assert "with unknown noise" in prose("diff", *paths)
    assert gate(paths).returncode == 1


def test_a_longer_run_is_compared_by_one_call(pair):
    paths = pair(toolkit(solver()), toolkit(solver(steps=8)))
    assert "--range NAME compares one call" in prose("diff", *paths)
    found = diff(*paths, "--range", "step")
    assert (found["after"]["amount"], found["difference"]) == (2_250_000_000, 0)


def test_an_unfinished_run_does_not_pass_as_a_fast_one(pair):
    paths = pair(toolkit(solver(steps=8)), toolkit(solver(), complete=False))
    assert "a result is incomplete" in prose("diff", *paths)
    assert gate(paths).returncode == 1
    assert gate(paths, "--range", "step").returncode == 0


def test_ranks_count_by_their_mean_and_add_no_samples(pair):
    one = diff(*pair(timemory_tree(solver()), timemory_tree(solver(2))))
    many = diff(*pair(timemory_tree(*[solver()] * 4), timemory_tree(*[solver(2)] * 8)))
    assert (many["difference"], many["noise"]) == (one["difference"], one["noise"])


def test_regions_come_and_go(pair):
    found = by_name(diff(*pair(toolkit([Region("a", [1])]), toolkit([Region("b", [3])]))))
    assert (found["a"]["status"], found["a"]["difference"]) == ("gone", -SECOND)
    assert (found["b"]["status"], found["b"]["change"]) == ("new", None)


def test_ours_compares_with_timemorys_either_way(pair):
    paths = pair(toolkit(solver()), timemory_tree(solver()))
    assert diff(*paths)["difference"] == diff(*reversed(paths))["difference"] == 0


def test_a_peak_is_compared_by_its_maximum(pair):
    results = (toolkit([Region("f", own)], "rss", "B", "peak") for own in ([1, 100], [90, 110]))
    assert diff(*pair(*results))["difference"] == 10


def test_what_cannot_be_compared_is_refused(pair):
    paths = pair(toolkit(solver()), toolkit(solver(), "energy", "J"))
    assert "no component in common" in refusal("diff", *paths)
    assert "it is no call tree" in refusal("diff", paths[0], EXAMPLE)


def test_markdown_keeps_names_as_text(pair):
    name = "[x](y)|@all"
    paths = pair(*[toolkit([Region(name, [1, 2])])] * 2)
    text = run("diff", *paths, "--markdown", "--range", name).stdout
    assert r"\[x\](y)\|\@all" in text
    assert "`[x](y)/@all`" in text
