"""Regions of known counts and times, under built ceilings."""

import csv

import pytest

from support.call_trees import Region, by_name, names, solver, timemory_tree, toolkit, warning_ids
from support.program import EXIT_USAGE, parse_json, refusal, run
from support.scripted import run_script

G = 10**9


def rates(gflops, cache, memory, cache_bytes):
    return {
        "gflops": {"fp64": gflops, "fp32": 2 * gflops},
        "L1": {"gb_per_s": cache, "read_gb_per_s": cache, "bytes": cache_bytes},
        "memory": {"gb_per_s": memory, "read_gb_per_s": memory / 2},
    }


# Arithmetic and the cache grow with the threads, and memory stops at two.
CEILINGS = {"version": 1, "host": "n1", "threads": 4, "line_bytes": 128}
CEILINGS |= {"one_thread": rates(40, 200, 20, 1000), "all_threads": rates(160, 800, 40, 4000)}


def result(counts, threads=1, known=2, **facts):
    """Of one region, which each thread calls twice for half a second. Counts are of one thread."""
    document = toolkit([Region("work", [0.5, 0.5] * threads)], **facts)
    own = document["profileinsight"]
    own["rows"][0]["thread_count"] = threads
    for name, amount in counts.items():
        own["metrics"].append({"name": name, "unit": "s" * (name == "cpu"), "kind": "amount"})
        total = amount * threads
        figures = {"count": known * threads, "sum": total, "self": total, "max": amount}
        own["rows"][0]["metrics"][name] = figures
    return document


@pytest.fixture
def ceilings(save):
    return "--ceilings", save({"ceilings": CEILINGS}, "cpu.json")


@pytest.fixture
def place(save, ceilings):
    """place(results, *options): the one row, with the warnings' ids and words."""

    def place_them(results, *options):
        results = results if isinstance(results, list) else [results]
        paths = [save(one, f"{i}.tree.json") for i, one in enumerate(results)]
        document = parse_json(run("roofline", "--json", *ceilings, *paths, *options).stdout)
        (row,) = document["rows"]
        words = " ".join(warning["message"] for warning in document["warnings"])
        return row | {"warnings": warning_ids(document), "words": words}

    return place_them


def standing(row):
    return row["of_roof"], row["roof"], row["limit"], row["warnings"]


@pytest.mark.parametrize(
    ("counts", "options", "expected"),
    [
        ({"flops_fp64": 2, "bytes": 16}, [], (0.8, "memory", "memory", [])),
        ({"flops_fp64": 30, "bytes": 1}, [], (0.75, "compute", "compute", [])),
        ({"flops_fp32": 30, "bytes": 1}, [], (0.375, "compute", "neither", [])),
        ({"flops_fp64": 10, "flops_fp32": 40, "bytes": 1}, [], (0.75, "compute", "compute", [])),
        ({"flops": 30, "bytes": 1}, [], (0.75, "compute", "compute", [])),
        ({"flops": 60, "bytes": 1}, ["--precision", "fp32"], (0.75, "compute", "compute", [])),
        ({"flops": 0, "bytes": 8}, [], (0.4, "memory", "memory", [])),  # Near that of reading.
        ({"flops": 1, "bytes": 4}, [], (0.2, "memory", "neither", [])),
        ({"flops": 20, "bytes": 0}, [], (0.5, "compute", "compute", [])),
        ({"flops": 1, "bytes": 21}, [], (1.05, "memory", "memory", [])),
        ({"flops": 1, "bytes": 100}, [], (5, "memory", None, ["above-roof"])),
        ({"flops": 1, "bytes": 100}, ["--level", "L1"], (0.5, "L1", "L1", [])),
        ({"flops": 1, "bytes": 100}, ["--level", "L3"], (None, None, None, ["missing-ceiling"])),
        ({"flops": 80, "bytes": 1}, [], (2, "compute", None, ["above-roof"])),
        ({"flops": 80, "bytes": 1}, ["--call-threads", 4], (0.5, "compute", "compute", [])),
        ({"flops": 1, "bytes": 30}, ["--call-threads", 4], (0.75, "memory", "memory", [])),
        ({"flops": 1}, [], (None, None, None, ["missing-counts"])),
        ({"bytes": 1}, [], (None, None, None, ["missing-counts"])),
        ({"flops": 1, "bytes": -1}, [], (None, None, None, ["missing-counts"])),
    ],
)
def test_declared_counts_give_the_roof_and_the_limit(place, counts, options, expected):
    row = place(result({name: amount * G for name, amount in counts.items()}), *options)
    assert standing(row) == expected


def test_a_row_has_its_rates_and_both_shares(place):
    row = place(result({"flops_fp64": 2 * G, "flops_fp32": 2 * G, "bytes": 16 * G}))
    expected = {"total_ns": G, "count": 2, "gflops": 4, "gb_per_s": 16, "flops_per_byte": 0.25}
    expected |= {"of_compute": 0.075, "of_bandwidth": 0.8, "type": "mixed", "level": "memory"}
    expected |= {"threads": 1, "machine_threads": 1, "source": "declared", "path": "work"}
    assert {key: row[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("size", "threads", "level"), [(1000, 1, "L1"), (1001, 1, "memory"), (3000, 3, "L1")]
)
def test_the_working_set_chooses_the_level(place, size, threads, level):
    counts = {"flops": 0, "bytes": G, "working_set": size}
    assert place(result(counts), "--call-threads", threads)["roof"] == level


def test_threads_in_one_region_divide_the_machine(place):
    row = place(result({"flops": G, "bytes": 8 * G, "cpu": 4}, threads=4))
    assert (row["gb_per_s"], row["threads"], row["machine_threads"]) == (8, 1, 4)
    assert standing(row) == (0.8, "memory", "memory", [])
    assert place(result({"flops": G, "bytes": G}, threads=5))["warnings"] == ["more-threads"]


def test_cpu_time_tells_the_threads_that_work_for_a_call(place):
    row = place(result({"flops": 90 * G, "bytes": G, "cpu": 2.9}))
    assert (row["threads"], row["of_roof"]) == (3, 0.75)


def test_ranks_divide_only_the_machine_that_they_share(place):
    def ranks(*hosts):
        counts = [{"flops": 0, "bytes": (8 if rank == 0 else 4) * G} for rank in range(4)]
        return [result(counts[i], rank=i, pid=100 + i, host=hosts[i]) for i in range(4)]

    together = ranks("n1", "n1", "n1", "n1")
    assert standing(place(together)) == (0.5, "memory", "memory", [])
    assert place(together, "--rank", 0)["of_roof"] == 0.8
    apart = place(ranks("n1", "n1", "n2", "n2"))
    assert (apart["of_roof"], apart["warnings"]) == (0.25, ["other-machine"])
    assert "are of n1, but there are results of n2" in apart["words"]
    merged = result({"flops": 0, "bytes": 5 * G}, threads=4, process_count=4, rank_count=4)
    assert place(merged)["warnings"] == ["merged-ranks"]


@pytest.mark.parametrize(
    ("counts", "kind", "of_compute"),
    [
        ({"PAPI_DP_OPS": 20}, "fp64", 0.5),
        ({"PAPI_SP_OPS": 20}, "fp32", 0.25),
        ({"PAPI_FP_OPS": 20}, "fp64", 0.5),
        ({"PAPI_FP_OPS": 20, "PAPI_DP_OPS": 12}, "mixed", 0.4),
        ({"PAPI_FP_OPS": 20, "PAPI_SP_OPS": 8}, "mixed", 0.4),
        ({"PAPI_FP_OPS": 21, "PAPI_DP_OPS": 12, "PAPI_SP_OPS": 8}, "mixed", 0.4),
        ({"PAPI_FP_OPS": 20, "flops_fp32": 8}, "fp32", 0.1),
    ],
)
def test_hardware_counters_give_operations_once(place, counts, kind, of_compute):
    row = place(result({name: amount * G for name, amount in counts.items()}))
    assert (row["type"], row["of_compute"]) == (kind, of_compute)


@pytest.mark.parametrize(
    "misses", [{"PAPI_L3_TCM": G / 32}, {"LLC-load-misses": G / 64, "LLC-store-misses": G / 64}]
)
def test_misses_are_lines_from_memory_scaled_to_all_calls(place, misses):
    row = place(result({"PAPI_DP_OPS": G} | misses, known=1), "--level", "L1")
    assert (row["gflops"], row["gb_per_s"], row["source"]) == (2, 8, "hardware")
    assert standing(row) == (0.4, "memory", "memory", ["estimated-bytes"])


def test_counters_see_one_thread_of_those_that_work_for_a_call(place):
    row = place(result({"PAPI_DP_OPS": 20 * G, "bytes": 8 * G}), "--call-threads", 4)
    assert (row["gflops"], row["gb_per_s"], row["of_roof"]) == (80, 8, 0.5)


@pytest.mark.parametrize("mode", ["tree", "flat"])
def test_only_regions_with_counts_of_their_own_are_placed(tmp_path, ceilings, mode):
    script = "count:flops:9 begin:main begin:a count:flops:1 count:bytes:1 "
    script += "begin:=b count:flops:5 count:bytes:1 end end begin:idle end end"
    folder = run_script(tmp_path, script, mode=mode).folder
    rows = by_name(parse_json(run("roofline", folder, "--json", *ceilings).stdout))
    assert {name: row["flops_per_byte"] for name, row in rows.items()} == {"a": 3, "=b": 5}
    assert rows["=b"]["path"] == ("main/a/=b" if mode == "tree" else "=b")
    chosen = run("roofline", folder, "--csv", "--range", "=b", *ceilings).stdout
    assert [line["name"] for line in csv.DictReader(chosen.splitlines())] == ["'=b"]
    top = run("roofline", folder, "--json", "--reverse", "--top", 1, *ceilings).stdout
    assert names(parse_json(top)) == ["=b"]


def test_the_text_says_what_a_region_lacks(save, ceilings):
    output = run("roofline", save(result({"flops": 3 * G}), "a.tree.json"), *ceilings)
    assert output.stdout.splitlines()[-1].split() == ["1.00", "s", "3", *"-----", "work"]
    assert "Region 'work': no count of bytes" in output.stderr


@pytest.mark.parametrize("document", [toolkit(solver()), timemory_tree(solver())])
def test_results_without_counts_say_how_to_get_them(save, ceilings, document):
    path = save(document, "a.tree.json")
    assert 'pi_counter_add("flops_fp64"' in run("roofline", path, *ceilings).stdout
    empty = parse_json(run("roofline", path, "--json", *ceilings).stdout)
    assert empty["rows"] == []
    assert "PAPI_FP_OPS" in empty["why_empty"]


@pytest.mark.parametrize(
    ("option", "complaint"), [("--rank=3", "no result of rank 3"), ("--range=x", "no region 'x'")]
)
def test_an_empty_choice_is_refused(save, ceilings, option, complaint):
    path = save(result({"flops": 1}), "a.tree.json")
    assert complaint in refusal("roofline", path, option, *ceilings, status=EXIT_USAGE)
