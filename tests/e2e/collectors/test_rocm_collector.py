"""`record` drives rocprofv3, here a stand-in."""

import sys

import pytest

from support import rocm
from support.collectors import SOURCES, record
from support.program import ROOT, analyze

pytestmark = pytest.mark.injects

JOB = "sh", "-c", 'echo "$0"; exit 7', "--two words"


@pytest.fixture
def run(tmp_path):
    program = tmp_path / "rocprofv3"
    script = f"import sys\nsys.path.append({str(ROOT / 'tests/e2e')!r})\n"
    program.write_text(f"#!{sys.executable}\n{script}{(SOURCES / 'rocprofv3.py').read_text()}")
    program.chmod(0o755)

    def run_job(*options, job=JOB, folder="run", **environment):
        environment = {"PROFILEINSIGHT_ROCPROFV3": program} | environment
        return record(tmp_path / folder, *job, options=options, status=7, **environment)

    return run_job


def test_the_verdict_is_of_what_rocprofv3_wrote(run):
    recording = run()
    assert recording.stdout == "period 0 30 1\n--two words\n"
    result = analyze(recording.folder)
    [device] = result["devices"]
    assert device["name"] == rocm.PRODUCT
    assert (device["totals"]["kernel_ns"], device["totals"]["copy_count"]) == (
        6 * rocm.KERNEL_NS,
        6,
    )
    assert result["steps"]["median_ns"] == rocm.STEP_NS
    assert result["verdict"]["summary"] in recording.said


def test_delay_and_duration_become_its_period(run):
    assert run("--delay", "0.25", "--duration", "2").stdout.startswith("period 0.25 2 1\n")


def test_an_old_version_records_the_whole_run(run):
    recording = run(STAND_IN_OLD=1)
    assert recording.stdout == "--two words\n"
    assert rocm.PRODUCT in recording.said


@pytest.mark.parametrize(
    ("options", "settings", "reason"),
    [
        (("--duration", "2"), {"STAND_IN_OLD": 1}, "records only whole runs"),
        ((), {"PROFILEINSIGHT_ROCPROFV3": "/bin/false"}, "`rocprofv3 --help` fails"),
        ((), {"PROFILEINSIGHT_ROCPROFV3": "/missing"}, "`rocprofv3 --help` fails"),
        ((), {"ROCP_TOOL_LIBRARIES": "other.so"}, "another tool is injected"),
        ((), {"folder": "100%pid%"}, "would expand"),
    ],
)
def test_the_job_runs_without_it_and_hears_why(run, options, settings, reason):
    recording = run(*options, **settings)
    assert recording.stdout == "--two words\n"
    assert reason in recording.said
    assert not list(recording.folder.glob("*_kernel_trace.csv"))


def test_python_is_left_to_pytorchs_profiler_unless_that_is_off(run):
    job = sys.executable, "-c", "raise SystemExit(7)"
    assert "--without pytorch" in run(job=job).said
    assert rocm.PRODUCT in run("--without", "pytorch", job=job, folder="other").said


def test_pytorchs_profiler_stands_down_where_a_script_hides_its_python(run, tmp_path):
    (tmp_path / "torch.py").touch()
    (tmp_path / "train.sh").write_text(f"{sys.executable} -c 'import torch'; exit 7")
    said = run(job=("sh", tmp_path / "train.sh"), PYTHONPATH=tmp_path).said
    assert "cannot run beside rocprofv3" in said
    assert rocm.PRODUCT in said
