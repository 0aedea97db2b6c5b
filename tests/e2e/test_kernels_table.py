"""`kernels`: grouping, sorting, filters and formats."""

import csv
from collections import Counter

import pytest

from support.program import on_terminal, prose, rows, run
from support.timeline import Timeline

STEPS = 9  # The example's, less one of warm-up.
LAYERS = 3


@pytest.fixture
def trace(simulated):
    return simulated("example")


def counts(trace, by, *filters):
    return {row[by]: row["count"] for row in rows("kernels", trace.path, "--by", by, *filters)}


def test_each_kernel_has_its_true_count_and_time_in_the_steady_steps(trace):
    count, time = Counter(), Counter()
    for step in trace.truth.between(2):
        count += step.kernel_count
        time += step.kernel_ns
    table = rows("kernels", trace.path)
    found = {row["kernel"]: (row["count"], row["total_ns"], row["mean_ns"]) for row in table}
    assert {name: row for name, row in found.items() if not name.startswith("Memcpy")} == {
        kernel.nvidia: (count[kernel], time[kernel], time[kernel] // count[kernel])
        for kernel in count
    }


@pytest.mark.parametrize("by", ["kernel", "class", "operator", "shape", "module", "source"])
def test_every_grouping_accounts_for_all_device_time(trace, by):
    table = rows("kernels", trace.path, "--by", by)
    busy_ns = trace.truth.budget(first=2).busy_ns
    assert sum(row["total_ns"] for row in table) == busy_ns
    for row in table:
        assert row["share"] == pytest.approx(row["total_ns"] / busy_ns, abs=1e-6)


def test_kernels_are_grouped_by_the_operator_that_launched_them(trace):
    expected = {"aten::addmm": STEPS * LAYERS, "aten::mm": STEPS * LAYERS}
    assert counts(trace, "operator", "--class", "gemm") == expected


def test_shapes_are_listed_with_their_operator(trace):
    table = rows("kernels", trace.path, "--by", "shape", "--class", "gemm")
    assert [(row["operator"], row["shape"]) for row in table] == [
        ("aten::mm", "[[768,6272],[6272,768]]"),
        ("aten::addmm", "[[768],[6272,768],[768,768]]"),
    ]


def test_backward_kernels_belong_to_their_forward_module_and_line(trace):
    modules = {f"Linear_{layer}": 2 * STEPS for layer in range(LAYERS)}
    assert counts(trace, "module", "--class", "gemm") == modules
    assert counts(trace, "source", "--class", "gemm") == {"model.py:27 forward": 2 * STEPS * LAYERS}


def test_what_was_not_recorded_is_null(simulated):
    assert list(counts(simulated("healthy"), "module")) == [None]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("--kernel FLASH_FWD", {"attention": STEPS * LAYERS}),
        ("--operator convolution", {"convolution": 2 * STEPS}),
        ("--shape [768,6272]", {"gemm": STEPS * LAYERS}),
        ("--module LayerNorm_1", {"reduction": 2 * STEPS}),
        ("--source train.py:55", {"copy": STEPS}),
        ("--class gemm --module Linear_2 --operator addmm", {"gemm": STEPS}),
        ("--class gemm --steps 3-4", {"gemm": 2 * 2 * LAYERS}),
        ("--class collective", {}),
    ],
)
def test_filters_keep_only_matching_kernels(trace, filters, expected):
    assert counts(trace, "class", *filters.split()) == expected


@pytest.fixture
def four_kernels(save):
    """A trace on which each sort key gives another order."""
    durations = {"a": [50, 10, 10], "b": [30, 30, 30, 30], "c": [45], "d": [60, 20]}
    timeline, start = Timeline(), 10
    for name, lengths in durations.items():
        for length in lengths:
            timeline.kernel(name, start, start + length)
            start += 100
    return save(timeline.document())


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ("", "bdac"),
        ("--sort time", "bdac"),
        ("--sort count", "badc"),
        ("--sort mean", "cdba"),
        ("--sort max", "dacb"),
        ("--sort name", "abcd"),
        ("--sort name --reverse", "dcba"),
        ("--top 2", "bd"),
        ("--reverse --top 1", "c"),
        ("--top 0", "bdac"),
    ],
)
def test_rows_are_sorted_and_limited(four_kernels, options, order):
    assert "".join(r["kernel"] for r in rows("kernels", four_kernels, *options.split())) == order


def test_the_text_table_says_how_many_rows_it_leaves_out(four_kernels):
    assert prose("kernels", four_kernels, "--top", "1") == (
        "time share count mean max kernel 120 µs 38.1% 4 30.0 µs 30.0 µs b "
        "… and 3 more (--top 0 shows all)"
    )


def test_the_text_table_says_when_nothing_matches(four_kernels):
    assert prose("kernels", four_kernels, "--kernel", "z") == "No row matches."


def test_long_names_are_shortened_for_a_terminal_but_not_for_a_pipe(trace):
    lines = on_terminal("kernels", trace.path, NO_COLOR="1").splitlines()
    assert max(map(len, lines)) <= 80
    assert rows("kernels", trace.path)[0]["kernel"] in run("kernels", trace.path).stdout


def test_warnings_stay_out_of_the_csv(simulated):
    result = run("kernels", simulated("buffer-flush").path, "--csv")
    assert "The profiler's own work" in result.stderr
    assert {len(row) for row in csv.reader(result.stdout.splitlines())} == {6}


@pytest.mark.parametrize("by", ["kernel", "shape"])
def test_csv_holds_the_same_rows_as_json(trace, by):
    result = run("kernels", trace.path, "--by", by, "--csv")
    expected = [
        {key: "" if value is None else str(value) for key, value in row.items()}
        | {"share": f"{row['share']:.6f}"}
        for row in rows("kernels", trace.path, "--by", by)
    ]
    assert list(csv.DictReader(result.stdout.splitlines())) == expected
