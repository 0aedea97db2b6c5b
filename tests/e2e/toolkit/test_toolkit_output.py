"""The report, the files, and those who read them."""

import json
import os
import re
import subprocess

import pytest

from support.program import PROGRAM, ROOT, analyze, parse_json, prose, refusal, rows
from support.scripted import by_path, read_result, run_script

LIBRARY = PROGRAM.resolve().parents[1] / "lib/libprofileinsight-measure.so"
HATCHET_PYTHON = os.environ.get("PROFILEINSIGHT_HATCHET_PYTHON")
LOAD_IN_HATCHET = """
import json, sys, hatchet
tables = []
for path in sys.argv[1:]:
    frame = hatchet.GraphFrame.from_timemory(path)
    assert frame.default_metric == "sum.wall_clock" and frame.tree()
    table = frame.dataframe.reset_index()
    table["node"] = ["/".join(n.frame["name"] for n in node.path()) for node in table["node"]]
    tables.append(json.loads(table.to_json(orient="records", double_precision=15)))
print(json.dumps(tables))
"""
SAMPLE = "step begin:a work:1 count:n:2 begin:b gauge:5 work:2 end start:x:0 end stop:0 step"


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


def test_names_stay_text(tmp_path):
    name = b'\x1b[2J"\\\n%s\xff'
    run = run_script(tmp_path, [b"begin:" + name, b"count:" + name + b":1", "end"], mode="timeline")
    assert list(run.counts) == ['\x1b[2J"\\\n%s\ufffd']
    assert "\x1b" not in run.stderr
    (trace,) = run.folder.glob("*.trace.json")
    assert parse_json(trace.read_text())["traceEvents"][-1]["name"] in run.counts


def test_a_launcher_gives_the_rank_and_its_variables_are_not_repeated(tmp_path):
    run = run_script(tmp_path, "begin:a end", PMI_RANK=2, PMI_SIZE=4, SLURM_JOB_ID="secret")
    assert (run.result["rank"], run.result["rank_count"], len(run.result["job"])) == (2, 4, 16)
    assert not any("secret" in path.read_text() for path in run.folder.iterdir())


def test_processes_merge_through_packed_results(tmp_path):
    settings = {"components": "work", "output": ""}
    other = "begin:b end begin:a work:5 count:n:1 end end:x take pack:packed"
    run_script(tmp_path, other, **settings)
    script = "begin:a work:1 end take merge:packed merge:packed report"
    run = run_script(tmp_path, script, components="work")
    merged = read_result(run.folder / "toolkit-script.merged.json")
    work = by_path(merged)["a"]["metrics"]["work"]
    assert (work["count"], work["sum"], work["min"], work["max"]) == (3, 11, 1, 5)
    assert by_path(merged)["a"]["metrics"]["n"]["sum"] == by_path(merged)["b"]["count"] == 2
    assert (merged["process_count"], merged["losses"]["unbalanced"]) == (3, 2)
    assert run.stderr.count("Regions of") == run.stderr.count("3 processes") == 1
    assert run.counts == {"a": 1}


def test_a_merged_report_is_flat_in_flat_mode(tmp_path):
    script = "begin:a begin:b end end take pack:packed merge:packed report"
    run = run_script(tmp_path, script, mode="flat")
    merged = by_path(read_result(run.folder / "toolkit-script.merged.json"))
    assert {path: row["count"] for path, row in merged.items()} == {"a": 2, "b": 2}


def test_tree_merges_the_files_of_a_forked_run(tmp_path):
    run = run_script(tmp_path, "begin:a work:1 end fork begin:a work:2 end done", components="work")
    (row,) = rows("tree", run.folder, "--component", "work")
    assert (row["name"], row["count"], row["total"]) == ("a", 2, 3)


def test_packed_results_that_are_cut_or_of_another_shape_add_nothing(tmp_path):
    run_script(tmp_path, f"{SAMPLE} take pack:whole", components="work,absent", output="")
    whole = (tmp_path / "whole").read_bytes()
    cuts = range(0, len(whole), 3)
    for size in cuts:
        (tmp_path / str(size)).write_bytes(whole[:size])
    merges = " ".join(f"merge:{size}" for size in cuts)
    run = run_script(tmp_path, f"begin:own end take:1 {merges} merge:whole report")
    assert run.stdout.count("are damaged") == len(cuts)
    assert run.stdout.endswith("the results differ in being flat or by thread\n")
    assert list(by_path(read_result(run.folder / "toolkit-script.merged.json"))) == ["own"]


def test_packed_results_with_any_byte_changed_are_refused_or_reported(tmp_path):
    run_script(tmp_path, "begin:a begin:b count:n:1 end end take pack:whole", output="")
    whole = (tmp_path / "whole").read_bytes()
    for at in range(len(whole)):
        (tmp_path / str(at)).write_bytes(whole[:at] + bytes([whole[at] ^ 0xC1]) + whole[at + 1 :])
    run = run_script(tmp_path, ["take", *(f"merge:{at}" for at in range(len(whole))), "report"])
    merged = read_result(run.folder / "toolkit-script.merged.json")
    assert 0 < run.stdout.count("are damaged") < len(whole)
    assert {"a", "b"} <= {row["name"] for row in merged["rows"]}


def test_analyze_finds_the_steps_and_regions_of_a_timeline(tmp_path):
    script = "step repeat:6 begin:solve start:x:0 sleep:3 count:n:1 end stop:0 step done"
    run = run_script(tmp_path, script, mode="timeline", RANK=1, WORLD_SIZE=2)
    (trace,) = run.folder.glob("*.trace.json")
    result = analyze("--steps", "all", trace)
    assert (result["steps"]["count"], result["inputs"][0]["rank"]) == (6, 1)
    assert result["steps"]["median_ns"] > 3e6
    assert analyze("--steps", "all", "--range", "solve", trace)["steps"]["count"] == 6


def timeline_of(tmp_path, script, **settings):
    (trace,) = run_script(tmp_path, script, mode="timeline", **settings).folder.glob("*.trace.json")
    return trace


def test_a_timeline_gets_no_advice_for_pytorch(tmp_path):
    trace = timeline_of(tmp_path, "step repeat:4 begin:solve sleep:1 end step done")
    result = analyze(trace)
    assert (result["inputs"][0]["format"], result["warnings"]) == ("profileinsight-timeline", [])
    assert "profileinsight record -- CMD" in prose(trace)
    assert "torch" not in json.dumps(result)


def test_analyze_says_that_a_timeline_was_full(tmp_path):
    trace = timeline_of(tmp_path, "step repeat:9 begin:solve sleep:1 end step done", max_calls=8)
    (warning,) = analyze(trace)["warnings"]
    assert warning["id"] == "dropped-events"
    assert "last 10 calls, past PROFILEINSIGHT_MAX_CALLS" in warning["message"]


def test_a_timeline_of_a_later_version_is_refused(tmp_path):
    trace = timeline_of(tmp_path, "begin:solve end")
    trace.write_text(trace.read_text().replace('{"version":1', '{"version":2'))
    assert "of version 2, and this release reads up to 1" in refusal(trace)


def test_regions_of_connectors_keep_their_meaning_in_a_timeline(tmp_path):
    names = ["omp parallel f+0x16", "omp parallel f+0x27", "MPI_Allreduce"]
    words = [word for name in names for word in (f"begin:{name}", "sleep:2", "end")]
    trace = timeline_of(tmp_path, ["step", "repeat:4", *words, "step", "done"])
    assert {row["name"] for row in rows("tree", trace)} == set(names)
    assert analyze(trace)["host"]["by_cause_ns"]["communication"] > 2e6


def test_the_timeline_has_each_call_with_its_values_up_to_a_limit(tmp_path):
    script = "begin:main begin:a work:1 end begin:a work:2 end begin:a end snapshot raise:9"
    run = run_script(tmp_path, script, -9, mode="timeline", components="work", max_calls=2)
    (trace,) = run.folder.glob("*.trace.json")
    _, first, second, main = parse_json(trace.read_text())["traceEvents"]
    assert [first["args"], second["args"], main["name"]] == [{"work": 1}, {"work": 2}, "main"]
    assert main["ts"] < first["ts"] < second["ts"] < main["ts"] + main["dur"]
    assert (run.counts["main/a"], run.result["losses"]["dropped_calls"]) == (3, 1)


def fields(value):
    """The paths of all keys."""
    if isinstance(value, list):
        return set().union(*map(fields, value))
    if isinstance(value, dict):
        return {(key, *rest) for key in value for rest in fields(value[key]) | {()}}
    return set()


@pytest.mark.parametrize("suffix", ["tree.json", "trace.json"])
def test_the_files_keep_the_fields_of_their_first_version(tmp_path, suffix):
    run = run_script(tmp_path, SAMPLE, mode="timeline", components="work,share,absent")
    (written,) = run.folder.glob(f"*.{suffix}")
    first = json.loads((ROOT / f"tests/fixtures/toolkit-v1.{suffix}").read_text())
    assert fields(first) - fields(parse_json(written.read_text())) == set()


@pytest.mark.skipif(not HATCHET_PYTHON, reason="set PROFILEINSIGHT_HATCHET_PYTHON, as .ci/run does")
@pytest.mark.injects
def test_hatchet_loads_the_tree(tmp_path):
    runs = []
    for name, settings in (
        ("tree", {}),
        ("flat", {"mode": "flat"}),
        ("by", {"threads": "separate"}),
    ):
        (tmp_path / name).mkdir()
        script = f"{SAMPLE} begin:leaf end thread begin:a work:8 end done"
        runs.append(run_script(tmp_path / name, script, components="work,level", **settings))
    paths = [path for run in runs for path in run.folder.glob("*.tree.json")]
    tree, flat, by_thread = json.loads(output(HATCHET_PYTHON, "-c", LOAD_IN_HATCHET, *paths).stdout)
    for table, run in ((tree, runs[0]), (flat, runs[1])):

        def column(name, table=table):
            return {row["node"]: row[name] for row in table if row[name] is not None}

        assert column("count") == run.counts
        assert column("sum.wall_clock (inc)") == pytest.approx(run.figures("wall"))
        assert column("sum.wall_clock") == pytest.approx(run.figures("wall", "self"))
        assert column("sum.old_work") == run.figures("work", "self")
        assert column("sum.level") == run.figures("level")
        assert column("sum.n (inc)") == {"a": 2}
    work = {row["node"]: row["sum.old_work (inc)"] for row in by_thread}
    assert (work["thread 0/a"], work["thread 1/a"], work["thread 0/a/b"]) == (3, 8, 2)


@pytest.mark.injects
def test_the_library_needs_only_libc_and_exports_only_its_header():
    needed = re.findall(r"NEEDED +(\w+)", output("objdump", "-p", LIBRARY).stdout)
    assert set(needed) <= {"libc", "libdl", "libpthread", "ld"}
    exported = output("nm", "-D", "--defined-only", "--format=posix", LIBRARY).stdout
    names = {line.split()[0] for line in exported.splitlines()}
    header = (ROOT / "include/profileinsight/measure.h").read_text()
    declared = set(re.findall(r"^PI_API [^(;]*?(\w+)[(;]", header, re.MULTILINE))
    assert {name for name in names if not name.startswith("pi_error_")} == declared
    assert {"pi_region_begin", "pi_region_end"} <= names
