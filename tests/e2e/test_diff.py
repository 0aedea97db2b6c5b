import re
from math import sqrt

import pytest

from support.jobs import A100, LOADER, MI300X, MS, Job, Pause, Work, add, matmul
from support.program import EXIT_USAGE, parse_json, prose, refusal, run
from support.traces import FIXTURES

SPLITS = ("parts", "classes", "operators", "kernels")
EXIT_GATE = 1


def diff(*arguments):
    return parse_json(run("diff", "--json", *arguments).stdout)


def changes(result, split):
    return {row["name"]: row["change_ns"] for row in result[split] if row["change_ns"]}


def assert_adds_up(result):
    for split in SPLITS:
        for side in ("before", "after"):
            assert sum(row[f"{side}_ns"] for row in result[split]) == result[side]["step_ns"]
        assert sum(row["change_ns"] for row in result[split]) == result["change_ns"]


@pytest.fixture
def pair(save):
    def write(before, after):
        return save(before.document(), "before.json"), save(after.document(), "after.json")

    return write


def lasting(*durations):
    job = Job()
    for duration in durations:
        job.step(matmul(duration))
    return job


def test_each_change_lands_on_its_part_class_operator_and_kernel(pair):
    before = Job().steps(5, Pause(LOADER, 10_000), matmul(6000, kernel="old_gemm"), add(2000))
    after = Job().steps(7, Pause(LOADER, 1000), matmul(8000, kernel="new_gemm"), add(2000))
    result = diff(*pair(before, after))
    assert result["change_ns"] == -7 * MS
    assert result["change"] == pytest.approx(-7000 / before.lengths[0], abs=1e-6)
    assert changes(result, "parts") == {"input": -9 * MS, "compute": 2 * MS}
    assert changes(result, "classes") == {"(idle)": -9 * MS, "gemm": 2 * MS}
    assert changes(result, "operators") == {"(idle)": -9 * MS, "aten::mm": 2 * MS}
    assert list(changes(result, "kernels").items()) == [
        ("(idle)", -9 * MS),
        ("new_gemm", 8 * MS),
        ("old_gemm", -6 * MS),
    ]
    assert (result["before"]["bound"], result["after"]["bound"]) == ("input", "device")
    assert_adds_up(result)


def test_kernels_side_by_side_are_taken_off_again(pair):
    after = lasting(*[6000] * 4)
    for start in range(0, after.now, after.lengths[0]):
        after.kernel("side", start + 1000, start + 3000, launched=start + 4, stream=8)
    result = diff(*pair(lasting(*[6000] * 4), after))
    assert changes(result, "kernels") == {"side": 2 * MS, "(overlap)": -2 * MS}
    assert_adds_up(result)


def test_rounding_is_not_called_overlap(pair):
    job = Job()
    for extra in (0, 0, 1):
        job.step(*(matmul(100 + extra, kernel=f"gemm_{i}") for i in range(40)))
    result = diff(*pair(job, job), "--steps", "all")
    assert "(overlap)" not in [row["name"] for row in result["kernels"]]
    assert_adds_up(result)


def test_the_splits_of_real_captures_add_up():
    names = "cpu-schedule-stacks.json.gz", "cpu-verbose-stacks.json.gz"
    assert_adds_up(diff(*(FIXTURES / name for name in names)))


def test_noise_is_the_interval_of_a_t_test(pair):
    spread = (-200, -100, 0, 100, 200)  # Its variance is 25,000.
    before, after = (lasting(*(mean + s for s in spread)) for mean in (10_000, 10_200))
    result = diff(*pair(before, after), "--steps", "all")
    assert result["noise_ns"] == pytest.approx(2.306 * sqrt(2 * 25_000 / 5) * 1000, rel=0.005)
    assert (result["change_ns"], result["beyond_noise"]) == (200_000, False)


@pytest.mark.parametrize(
    ("after", "limit", "status", "words"),
    [
        ((10_500, 10_510, 10_490), "3%", EXIT_GATE, "slower, beyond the noise"),
        ((10_500, 10_510, 10_490), "3", EXIT_GATE, "slower, beyond the noise"),
        ((10_500, 10_510, 10_490), "6%", 0, "slower, beyond the noise"),
        ((9000, 9010, 8990), "3%", 0, "faster, beyond the noise"),
        ((9500, 10_500, 11_500), "3%", 0, "no change beyond the noise"),
        ((10_500,), "3%", EXIT_GATE, "too few steps"),
    ],
)
def test_the_gate_fails_a_slowdown_that_noise_does_not_explain(pair, after, limit, status, words):
    paths = pair(lasting(10_000, 10_010, 9990), lasting(*after))
    result = run("diff", *paths, "--steps", "all", "--fail-above", limit, statuses=(status,))
    assert words in " ".join(result.stdout.split())
    assert status == 0 or "slower by more than 3%" in result.stderr


def test_a_failed_gate_still_prints_whole_json(pair):
    paths = pair(lasting(*[1000] * 4), lasting(*[2000] * 4))
    result = run("diff", *paths, "--json", "--fail-above", "3%", statuses=(EXIT_GATE,))
    assert parse_json(result.stdout)["change_ns"] == MS


def test_findings_that_went_and_came_are_listed(pair):
    before, after = pair(
        Job().steps(6, Pause(LOADER, 10_000), matmul(6000)),
        Job().steps(6, Pause("Python GC", 10_000), matmul(6000)),
    )
    result = diff(before, after)
    assert (result["findings_gone"], result["findings_new"]) == (["input-pipeline"], ["gc-pause"])
    assert "Findings gone: gc-pause. New: input-pipeline." in prose("diff", after, before)
    assert "Findings gone: none. New: none." in prose("diff", before, before)


def test_vendors_meet_in_classes_and_operators_though_not_in_kernels(pair):
    paths = pair(
        Job(A100).steps(4, matmul(6000), add(2000)),
        Job(MI300X).steps(4, matmul(4000, kernel="Cijk_Alik_Bljk_BBS_BH_MT256x256x64"), add(2000)),
    )
    result = diff(*paths)
    assert changes(result, "classes") == {"gemm": -2 * MS}
    assert changes(result, "operators") == {"aten::mm": -2 * MS}
    assert result["after"]["device"] == MI300X["name"]
    assert "Cijk" not in prose("diff", *paths)


def test_a_long_table_folds_its_rest_into_one_row(pair):
    jobs = (
        Job().steps(4, *(matmul(1000 + extra * i, kernel=f"gemm_{i}") for i in range(1, 10)))
        for extra in (0, 100)
    )
    kernels = prose("diff", *pair(*jobs)).split("after kernel")[1]
    assert re.findall(r"gemm_(\d)", kernels) == list("98765")
    assert re.search(r"\+1\.00 ms \S+ ms \S+ ms all others$", kernels)


@pytest.mark.parametrize(
    "name",
    [
        "a|b|c",
        "`` <img src=x> `",
        "a\n\n# heading\r@everyone",
        "\x1b[31mred\x1b]0;title\x07",
        "[link](x) ![image](y) \\",
        "long|`" * 200,
    ],
    ids=["bars", "ticks", "lines", "escapes", "links", "long"],
)
def test_markdown_keeps_any_name_inside_its_cell(pair, name):
    paths = pair(lasting(*[1000] * 4), Job().steps(4, Work(name, [(name, 5000)])))
    first, _, second, *tables = run("diff", "--markdown", *paths).stdout.split("\n")
    assert re.fullmatch(r"\*\*The mean step goes from 1\.01 ms to 5\.01 ms .*\*\*", first)
    assert second.startswith("Bound:")
    row = r"(\| [^|`]+ ){3}\| (`[^|`\x00-\x1f]+`|part|class|operator|kernel|---) \|"
    assert [line for line in tables if line and not re.fullmatch(row, line)] == []
    assert sum("+5.00 ms" in line for line in tables) == 3


def test_what_does_not_compare_is_refused(pair, save):
    before, after = pair(lasting(1000, 1000), lasting(1000, 1000))
    stepless = Job()
    stepless.kernel("once", 100, 200)
    for arguments, words in [
        ([before], "two paths"),
        ([before, after, after], "two paths"),
        ([before, after, "--json", "--markdown"], "not both"),
        ([before, after, "--fail-above", "much"], "--fail-above"),
        ([before, after, "--fail-above", "-3%"], "--fail-above"),
        ([before, save(stepless.document())], "only the first profile has steps"),
    ]:
        assert words in refusal("diff", *arguments, status=EXIT_USAGE)
    assert "absent.json" in refusal("diff", before, "absent.json", "--fail-above", "3%")
