"""analyze, its tables, diff and whatif give what the commands give."""

import copy
import gc
import gzip
import os
import pickle
import shutil
import sys

import pytest

import profileinsight as pi
from support.package import python, script
from support.program import EXIT_USAGE, ROOT, analyze, parse_json, run
from support.traces import EXAMPLE, FIXTURES

pytestmark = pytest.mark.injects

BEFORE, AFTER = (FIXTURES / f"h100/planted/fp32.{side}.json.zst" for side in ("faulty", "fixed"))
COUNTERS = FIXTURES / "h100/ncu/mixed_step.faulty.raw.csv.zst"
MEMORY = FIXTURES / "cpu-memory.json.gz"


@pytest.fixture(scope="module")
def report():
    return pi.analyze(EXAMPLE)


def command_json(*arguments):
    return parse_json(run(*arguments, "--json").stdout)


def test_the_version_is_the_headers_and_the_programs():
    header = (ROOT / "include/profileinsight/analyze.h").read_text()
    assert f'#define PI_VERSION "{pi.__version__}"' in header
    program = python("-m", "profileinsight", "--version")
    assert program.stdout == f"profileinsight {pi.__version__}\n"
    python("-m", "profileinsight", "--no-such-option", status=EXIT_USAGE)


def test_a_report_has_the_commands_result(report):
    expected = analyze(EXAMPLE)
    assert report.to_dict() == expected
    assert f"{report}\n" == run(EXAMPLE).stdout
    assert (report.bound, report.summary) == ("input", expected["verdict"]["summary"])
    first = report.findings[0]
    assert first.id == "input-pipeline"
    assert first.saving == pi.Saving(**expected["findings"][0]["saving"])
    assert first.where[0].source == pi.Source(**expected["findings"][0]["where"][0]["source"])
    assert report.devices[0].budget == pi.Budget(**expected["devices"][0]["budget"])
    assert report.step_stats.median_ns == expected["steps"]["median_ns"]


def test_what_is_unknown_is_none():
    counted = pi.analyze(COUNTERS)
    assert (counted.step_stats, counted.devices[0].budget) == (None, None)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"steps": range(3, 6), "threads": 1}, "--steps 3-5"),
        ({"steps": "all", "rank": 0, "device": 0, "run": 1}, "--steps all"),
        ({"range": "aten::mm", "gpu": None}, "--range aten::mm"),
        ({"step_time": 0.12, "max_memory": 1 << 30}, "--step-time 120ms"),
        ({"gpu": "h100"}, "--gpu h100"),
    ],
)
def test_options_are_the_commands(report, options, words):
    assert pi.analyze([EXAMPLE], **options).to_dict() == analyze(EXAMPLE, *words.split())
    assert analyze(EXAMPLE, *words.split()) != report.to_dict()


def test_peak_rates_reach_the_roofline(report):
    rows = pi.analyze(EXAMPLE, peak_tflops=50, peak_bandwidth=900).table("roofline").rows
    expected = command_json("roofline", EXAMPLE, "--peak-tflops=50", "--peak-bandwidth=900")
    assert rows == expected["rows"] != report.table("roofline").rows


@pytest.mark.parametrize(
    ("path", "options", "kind", "words"),
    [
        ("absent.json", {}, pi.FileError, "absent.json: cannot open"),
        ("absent.json", {}, OSError, "hint: check the path"),
        (__file__, {}, pi.FormatError, "test_python_analysis.py"),
        (FIXTURES / "toolkit-v1.tree.json", {}, pi.FormatError, "`profileinsight tree` shows it"),
        ([], {}, pi.ArgumentError, "no profile"),
        (EXAMPLE, {"steps": 99}, ValueError, "no such step"),
        (EXAMPLE, {"steps": range(1, 9, 2)}, pi.ArgumentError, "consecutive"),
        (EXAMPLE, {"threads": -1}, pi.ArgumentError, "from 1 up"),
        (EXAMPLE, {"rank": 1 << 64}, pi.ArgumentError, "from 0 up"),
        (EXAMPLE, {"step_time": float("nan")}, pi.ArgumentError, "seconds"),
        (EXAMPLE, {"step_time": "85ms"}, pi.ArgumentError, "seconds"),
        (EXAMPLE, {"step": 3}, TypeError, "no option 'step'"),
        (f"{EXAMPLE}\0.txt", {}, ValueError, "null character"),
    ],
)
def test_errors_are_exceptions(path, options, kind, words):
    with pytest.raises(kind, match=words) as raised:
        pi.analyze(path, **options)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_missing_libraries_say_what_to_do(tmp_path):
    code = "import profileinsight; profileinsight.analyze('trace.json')"
    failure = script(code, status=1, PROFILEINSIGHT_LIBRARY_PATH=str(tmp_path)).stderr
    assert "InstallationError" in failure
    assert "pip install ." in failure


def test_other_threads_run_during_an_analysis(tmp_path):
    """The trace comes only from a Python thread, and only once the analysis has opened the pipe."""
    os.mkfifo(tmp_path / "pipe")
    code = """
        import gzip, pathlib, sys, threading, profileinsight
        data = gzip.decompress(pathlib.Path(sys.argv[1]).read_bytes())
        threading.Thread(target=pathlib.Path("pipe").write_bytes, args=[data]).start()
        report = profileinsight.analyze("pipe")
        print(report.bound, '"timelines":[{' in report.to_html())
    """
    assert script(code, EXAMPLE, cwd=tmp_path).stdout == "input True\n"


def test_progress_is_told_and_its_exception_arrives():
    told = []
    pi.analyze(EXAMPLE, progress=lambda done, total: told.append((done, total)))
    assert told[-1] == (EXAMPLE.stat().st_size,) * 2
    with pytest.raises(ZeroDivisionError):
        pi.analyze(EXAMPLE, progress=lambda done, total: done / 0)


@pytest.mark.parametrize(
    ("path", "method", "options", "words"),
    [
        (EXAMPLE, "kernels", {}, "kernels"),
        (EXAMPLE, "kernels", {"by": "shape", "class_": "gemm"}, "kernels --by shape --class gemm"),
        (EXAMPLE, "steps", {"sort": "duration"}, "steps --sort duration"),
        (EXAMPLE, "roofline", {"operator": "mm"}, "roofline --operator mm"),
        (MEMORY, "memory", {"host": True}, "memory --host"),
        (COUNTERS, "counters", {"sort": "name"}, "counters --sort name"),
        ("straggler", "ranks", {"sort": "wait"}, "ranks --sort wait"),
        ("straggler", "collectives", {}, "ranks --collectives"),
    ],
)
def test_tables_are_frames_of_the_commands_rows(simulated, path, method, options, words):
    path = simulated(path).path if isinstance(path, str) else path
    frame = getattr(pi.analyze(path), method)(**options)
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    assert rows
    assert rows == command_json(*words.split(), path)["rows"]


def test_whole_numbers_stay_whole_and_an_empty_frame_says_why(report):
    types = report.steps().dtypes
    assert (types["duration_ns"], types["batch_size"]) == ("int64", "Int64")
    with pytest.warns(UserWarning, match="profile_memory=True"):
        assert "bytes" in report.memory().columns
    assert pi.analyze(MEMORY).memory().attrs["devices"][0]["peak_bytes"] > 0


def test_without_pandas_a_table_is_plain(report, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    table = report.kernels(by="class")
    assert list(table) == command_json("kernels", "--by=class", EXAMPLE)["rows"]
    assert table["class"][0] == "gemm"
    assert f"{table}\n" == run("kernels", "--by=class", EXAMPLE).stdout
    with pytest.raises(pi.ArgumentError, match="no option 'colour'"):
        report.kernels(colour="red")


def test_the_page_is_the_commands(report, tmp_path):
    run(EXAMPLE, "--html", tmp_path / "command.html")
    report.save_html(tmp_path / "package.html")
    assert (tmp_path / "package.html").read_bytes() == (tmp_path / "command.html").read_bytes()


def test_names_stay_text_in_a_notebook(tmp_path):
    name = "'></iframe></pre><script>alert(1)</script>"
    trace = gzip.decompress(EXAMPLE.read_bytes()).replace(b"train.py", name.encode())
    (tmp_path / "trace.json").write_bytes(trace)
    shown = pi.analyze(tmp_path / "trace.json")._repr_html_()
    source, text = shown.partition("srcdoc='")[2].split("'")
    assert source.rstrip().endswith("</html>")
    assert "script&gt;" in text
    assert "<script" not in text


def test_diff_is_the_commands():
    comparison = pi.diff(BEFORE, pi.analyze(AFTER))
    assert comparison.to_dict() == command_json("diff", BEFORE, AFTER)
    assert f"{comparison}\n" == run("diff", BEFORE, AFTER).stdout
    assert comparison.to_markdown() == run("diff", BEFORE, AFTER, "--markdown").stdout
    assert comparison.findings_gone == ("no-tensor-cores",)
    change_ns = comparison.after_ns - comparison.before_ns
    assert comparison.changes("operator")["change_ns"].sum() == change_ns < 0
    assert '"diff":{' in comparison.to_html()


def test_the_gate_fails_only_beyond_its_percentage():
    slower = pi.diff(AFTER, BEFORE)
    assert slower.is_slower(percent=100 * slower.change - 1)
    assert not slower.is_slower(percent=100 * slower.change + 1)
    assert not pi.diff(slower.after, slower.before).is_slower()


def test_copies_outlive_their_originals():
    comparison = copy.copy(pi.diff(BEFORE, AFTER))
    text = str(comparison)
    comparison.before = comparison.after = None
    gc.collect()
    assert str(comparison) == text


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"classes": {"gemm": 2}, "fix": "input-pipeline"}, "--class gemm=2 --fix input-pipeline"),
        ({"kernels": {"gemm": "remove"}, "host": 1.5}, "--kernel gemm=remove --host 1.5"),
        ({"operators": {"aten::mm": 0.5}, "steps": 4}, "--operator aten::mm=0.5 --steps 4"),
        ({"ranges": {"DataLoader": 3}, "on": "h100"}, "--range DataLoader=3 --on h100"),
        ({"network": 2, "repair": range(2, 3)}, "--network 2 --repair 2"),
    ],
)
def test_whatif_is_the_commands(simulated, changes, words):
    path = simulated("straggler").path if "network" in changes else EXAMPLE
    prediction = pi.whatif(path, **changes)
    expected = command_json("whatif", path, *words.split())
    assert prediction.to_dict() == expected
    assert prediction.predicted_ns == expected["predicted_ns"] != prediction.step_ns
    assert f"{prediction}\n".startswith(run("whatif", path, *words.split()).stdout)


def test_whatif_takes_a_report_with_its_options_and_findings(tmp_path, monkeypatch):
    shutil.copy(EXAMPLE, tmp_path / "trace.json.gz")
    monkeypatch.chdir(tmp_path)
    report = pi.analyze("trace.json.gz", steps=range(3, 6))
    monkeypatch.chdir("/")
    expected = command_json("whatif", EXAMPLE, "--steps=3-5", "--fix=input-pipeline")
    assert pi.whatif(report, fix=report.findings[0]).to_dict() == expected
    with pytest.raises(pi.ArgumentError, match="applies to nothing"):
        pi.whatif(report, kernels={"absent": 2})


def test_the_example_diagnoses_prices_and_compares():
    printed = python(ROOT / "examples/python/diagnose.py", cwd="/").stdout
    assert printed.startswith("The GPU waits for data")
    assert "%  Load data in worker processes\n" in printed
    assert printed.endswith("Measured: 280 ms to 25 ms\n")
