"""`tree`: the figures, and the ways to look at them."""

import csv
import gzip
import io
import json

import pytest

from support.call_trees import SECOND, Region, by_name, names, solver, toolkit, tree
from support.program import EXIT_USAGE, ROOT, analyze, on_terminal, refusal, rows, run

EXAMPLE = ROOT / "examples/train-before.json.gz"


@pytest.fixture
def result(save):
    return save(toolkit(solver()), "job.tree.json")


def test_a_region_has_its_calls_figures(result):
    document = tree(result)
    assert (document["component"], document["unit"]) == ("wall", "ns")
    assert document["total"] == 10 * SECOND
    assert names(document) == ["main", "step", "solve", "halo", "setup"]
    known = {key: value for key, value in by_name(document)["step"].items() if value is not None}
    assert known == {
        "total": 9 * SECOND,
        "share": 0.9,
        "self": SECOND,
        "count": 4,
        "mean": 2_250_000_000,
        "deviation": 115_470_054,
        "min": 2_150_000_000,
        "max": 2_350_000_000,
        "depth": 1,
        "parent": 0,
        "kind": "nested",
        "name": "step",
    }
    assert by_name(document)["main"]["deviation"] is None


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--depth 2", "main step setup"),
        ("--top 3", "main step solve"),
        ("--reverse", "main setup step halo solve"),
        ("--sort name", "main setup step halo solve"),
        ("--sort file --reverse", "main step solve halo setup"),
        ("--range step", "step solve halo"),
        ("--flat", "solve halo step main setup"),
        ("--flat --sort total --top 2", "main step"),
        ("--flat --reverse --top 1", "setup"),
    ],
)
def test_rows_are_chosen_and_ordered(result, options, expected):
    assert names(tree(result, *options.split())) == expected.split()


def test_the_flat_view_counts_recursion_once(save):
    regions = [Region("f", [8], [Region("g", [6], [Region("f", [2, 3])])]), Region("g", [1])]
    found = by_name(tree(save(toolkit(regions)), "--flat"))
    assert (found["f"]["total"], found["f"]["self"], found["f"]["count"]) == (8e9, 7e9, 3)
    assert (found["g"]["total"], found["g"]["self"]) == (7e9, 2e9)


def test_steps_and_overlapping_regions_are_no_part_of_the_total(save):
    beside = [Region("step", [3, 3], kind="step"), Region("copy", [9], kind="overlapping")]
    path = save(toolkit([Region("step", [5]), *beside]))
    assert tree(path)["total"] == 5 * SECOND
    assert [row["kind"] for row in tree(path)["rows"]] == ["overlapping", "step", "nested"]
    assert tree(path, "--flat")["rows"][0]["kind"] == "nested"
    assert run("tree", path).stdout.startswith("step has the most time of its own: 100%.")


def test_a_result_of_the_flat_mode_adds_up_by_self(save):
    document = toolkit(solver(), flat=True)
    for row in document["profileinsight"]["rows"]:
        row["depth"] = 0
    assert tree(save(document))["total"] == 10 * SECOND


def test_an_unmeasured_parent_is_unknown_and_not_zero(save):
    document = tree(save(toolkit([Region("paused", [], [Region("work", [2])])])))
    assert by_name(document)["paused"]["total"] is None
    assert document["total"] == 2 * SECOND


def test_a_forked_childs_regions_count_towards_the_whole(save):
    save(toolkit([Region("main", [], [Region("work", [7])])], pid=101), "child.tree.json")
    document = tree(save(toolkit([Region("main", [2])]), "parent.tree.json").parent)
    main = by_name(document)["main"]
    assert (document["total"], main["self"], main["count"], main["mean"]) == (9e9, 2e9, 1, 2e9)


def test_a_level_has_a_mean_and_no_total(save):
    path = save(toolkit([Region("work", [50.5, 70])], "gpu_load", "%", "level"))
    document = tree(path)
    assert (document["adds_up"], document["total"]) == (False, None)
    assert (document["rows"][0]["total"], document["rows"][0]["mean"]) == (None, 60.25)
    assert "70%" in run("tree", path).stdout


def test_csv_has_the_rows_of_the_json(result):
    table = list(csv.DictReader(io.StringIO(run("tree", "--csv", result).stdout)))
    assert [list(row) for row in table] == [list(row) for row in tree(result)["rows"]]
    assert [int(row["total"]) for row in table] == [row["total"] for row in tree(result)["rows"]]


def test_the_text_fits_a_terminal(result):
    lines = on_terminal("tree", result, NO_COLOR="1").splitlines()
    assert lines[0] == "solve has the most time of its own: 60%."
    assert " ".join(lines[6].split()) == "6.00 s 60.0% 6.00 s 4 1.50 s 115 ms solve"
    assert max(map(len, lines)) <= 80


def test_names_stay_text(save):
    token = "hf_" + "aB3x" * 9
    path = save(toolkit([Region("=1+1\x1b[2J", [2]), Region(token, [1])]))
    assert "\x1b" not in run("tree", path).stdout
    assert "\"'=1+1" in run("tree", "--csv", path).stdout
    output = run("tree", "--json", path).stdout
    assert token not in output
    assert "secrets-in-profile" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--component energy", "no component 'energy', only wall"),
        ("--range nothing", "no region 'nothing'"),
        ("--rank 3", "no result of rank 3"),
        ("--steps 2", "--steps needs a timeline"),
        ("--flat --depth 2", "not both"),
    ],
)
def test_wrong_usage_is_explained(result, options, message):
    assert message in refusal("tree", result, *options.split(), status=EXIT_USAGE)


def test_analyze_shows_the_tree_and_gives_no_verdict(result):
    assert "cannot tell what limits a GPU" in run(result).stdout
    document = analyze(result)
    assert (document["verdict"]["bound"], document["findings"]) == ("unknown", [])
    assert document.pop("tree")["rows"] == tree(result)["rows"]
    assert document.keys() == analyze(EXAMPLE).keys()


def test_other_commands_point_to_tree(result):
    assert "`profileinsight tree`" in refusal("kernels", result)


def test_the_toolkits_own_trace_does_not_displace_its_result(result, save):
    save(EXAMPLE.read_bytes(), "job.trace.json")
    assert analyze(result.parent)["tree"]["component"] == "wall"


def test_a_trace_beside_a_result_gets_its_verdict(result, save):
    save(EXAMPLE.read_bytes(), "trace.json.gz")
    assert analyze(result.parent)["verdict"] == analyze(EXAMPLE)["verdict"]
    assert tree(result.parent)["component"] == "wall"


def test_a_profiles_tree_holds_its_kernels_under_the_users_code():
    document = tree(EXAMPLE)
    kernels = rows("kernels", EXAMPLE)
    assert document["components"] == ["gpu_time", "host_time"]
    assert document["total"] == sum(row["total_ns"] for row in kernels)
    assert document["total"] == sum(row["self"] for row in document["rows"])
    launches = sum(row["count"] for row in document["rows"] if row["self"] > 0)
    assert launches == sum(row["count"] for row in kernels)
    steps = analyze(EXAMPLE)["steps"]["count"]
    assert by_name(document)["train.py:81 train_step"]["count"] == steps
    assert len(tree(EXAMPLE, "--all-frames")["rows"]) > len(document["rows"])


def test_a_profiles_host_time_shows_its_waiting():
    found = tree(EXAMPLE, "--component", "host_time", "--flat")
    assert names(found)[:2] == ["cudaStreamSynchronize", "train.py:33 __getitem__"]


def test_a_pipe_may_hold_either(result):
    packed = gzip.compress(json.dumps(toolkit(solver())).encode())
    assert tree("-", stdin=packed)["rows"] == tree(result)["rows"]
    assert tree("-", stdin=EXAMPLE.read_bytes())["rows"] == tree(EXAMPLE)["rows"]
    assert refusal("tree", "-", stdin=b"hello").startswith("profileinsight: standard input: ")
