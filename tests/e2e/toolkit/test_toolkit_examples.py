"""Each program of examples/measure does what it says."""

import re
import signal
import subprocess

import pytest

from support.program import HANG_SECONDS, ROOT, parse_json, prose
from support.scripted import BIN, Run, environment


def output(*command, **options):
    return subprocess.run(
        command, capture_output=True, text=True, check=True, timeout=HANG_SECONDS, **options
    )


def test_with_no_set_up_the_tree_goes_to_stderr(tmp_path):
    report = output(BIN / "example-regions", env=environment(), cwd=tmp_path).stderr
    assert re.findall(r"^( *[a-z ]+?) +(\d+) +[\d.]+ [µmn]?s ", report, re.MULTILINE) == [
        ("set up", "1"),
        ("step", "10"),
        ("solve", "10"),
        ("  exchange", "10"),
        ("  relax", "40"),
    ]
    assert re.search(r"^  relax +40 +3,999,920 +3,999,920 +99,998", report, re.MULTILINE)
    assert list(tmp_path.iterdir()) == []


def test_the_example_tool_gets_one_answer_alone_and_in_a_region():
    run = output(BIN / "example-own-tool", env=environment())
    counts = dict(re.findall(r"^(\w+): (\d+) comparisons", run.stdout, re.MULTILINE))
    assert int(counts["alone"]) == int(counts["shuffled"]) > 10000
    assert run.stderr == ""


def test_components_for_all_regions_for_one_call_and_by_name(tmp_path):
    settings = environment(output=tmp_path, region_components="sum=thread_cpu")
    output(BIN / "example-components", env=settings)
    run = Run(tmp_path)
    assert list(run.figures("cpu")) == ["fill", "sum", "save"]
    assert run.figures("memory_growth")["fill"] > 16 << 20
    assert run.figures("written") == {"save": 32 << 20}
    assert [list(run.figures(name)) for name in ("minor_faults", "thread_cpu")] == [
        ["fill"],
        ["sum"],
    ]
    assert run.result["unavailable"] == []


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_long_job_keeps_its_results(tmp_path, ending):
    command = [BIN / "example-long-job", "1000000", "1"]
    with subprocess.Popen(command, env=environment(output=tmp_path), stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.send_signal(ending)
    assert job.returncode == -ending
    run = Run(tmp_path)
    assert run.counts["step"] >= 10
    assert (run.rows["job"]["open_count"], run.result["complete"]) == (1, False)
    assert "load data" in prose("tree", tmp_path)


def test_every_reader_of_the_results(tmp_path):
    folder = tmp_path / "out"
    script = ROOT / "examples/measure/results.sh"
    text = " ".join(output(script, folder, env=environment(PATH=f"{BIN}:/bin")).stdout.split())
    assert "cpu CPU time, of the process (cpu_clock)" in text
    assert "load data has the most time of its own" in text
    assert "wall: one call of step goes from" in text
    assert "The host is loading data" in text
    assert "load data" in (folder / "tree.html").read_text()
    assert parse_json((folder / "time.json").read_text())["wall_ns"] > 200e6
    assert (folder / "time.csv").read_text().startswith("time_ns,")
