"""The OpenCL layer on PoCL, a real asynchronous device: nothing here is simulated."""

import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from support import collectors
from support.collectors import OPENCL_FAULTS, OPENCL_JOBS, SOURCES, Recording, record
from support.program import ROOT, analyze, parse_json, run
from support.recordings import Session, until

pytestmark = pytest.mark.injects

WORK = ("kernel", "gpu_memcpy", "gpu_memset")
SPARE_ROUNDS = 3


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    folder = tmp_path_factory.mktemp("opencl")
    collectors.build_opencl_jobs(folder)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in collectors.pocl_settings(folder).items():
            patch.setenv(name, value)
        # PoCL compiles a kernel at its first launch, and keeps it.
        for job in "tiny_kernels", "slow_input":
            subprocess.run([folder / job, "fixed", "1"], check=True, capture_output=True)
        yield folder


@pytest.fixture(scope="module")
def program(jobs):
    return collectors.build_with_opencl_job(jobs, SOURCES / "opencl_job.c")


@pytest.fixture(scope="module")
def commands(jobs, program):
    return record(jobs / "commands", program, "fixed")


@pytest.mark.usefixtures("jobs")
def test_our_declarations_are_khronoss():
    result = collectors.compile_c("-fsyntax-only", SOURCES / "opencl_declarations.c")
    assert result.returncode == 0, result.stderr


def pairs(recording):
    """Each call that enqueued work, with that work."""
    work = {event["args"]["correlation"]: event for event in recording.events(*WORK)}
    calls = recording.events("opencl_runtime")
    return [
        (call, work[call["args"]["correlation"]]) for call in calls if "Enqueue" in call["name"]
    ]


def test_every_command_has_its_call_size_and_queue(commands):
    seen = [
        (call["name"], work["name"], work["args"].get("bytes") or work["args"].get("grid"))
        for call, work in pairs(commands)
    ]
    assert seen == [
        *2 * [("clEnqueueFillBuffer", "Memset (Device)", 1024)],
        ("clEnqueueWriteBuffer (blocking)", "Memcpy HtoD", 1024),
        ("clEnqueueNDRangeKernel", "scale", [4, 1, 1]),
        ("clEnqueueCopyBuffer", "Memcpy DtoD", 512),
        ("clEnqueueReadBufferRect", "Memcpy DtoH", 16 * 4 * 2),
        ("clEnqueueMapBuffer (blocking)", "Memcpy DtoH", 64),
        ("clEnqueueUnmapMemObject", "Memcpy HtoD", None),
        ("clEnqueueNDRangeKernel", "relax", None),
        ("clEnqueueNDRangeKernel", "relax", [4, 1, 1]),
        ("clEnqueueFillBuffer", "Memset (Device)", 32),
    ]
    assert [work["args"]["stream"] >= 1000 for _, work in pairs(commands)] == 9 * [False] + 2 * [
        True
    ]
    others = {call["name"] for call in commands.events("opencl_runtime")} - {s[0] for s in seen}
    assert others == {
        "clBuildProgram",
        "clCreateBuffer",
        "clFinish",
        "clWaitForEvents",
        "clReleaseMemObject",
    }
    assert commands.trace["recording"]["lost_events"] == 0


def test_work_lies_between_its_call_and_the_wait_for_it(commands):
    waits = [c for c in commands.events("opencl_runtime") if c["name"] == "clFinish"]
    for call, work in pairs(commands):
        wait = call if "Map" in call["name"] else next(w for w in waits if w["ts"] > call["ts"])
        assert call["ts"] <= work["ts"] + 1
        assert work["ts"] + work["dur"] <= wait["ts"] + wait["dur"] + 1
    (_, held), (_, overtaking) = pairs(commands)[-2:]
    assert overtaking["ts"] < held["ts"]


def test_a_late_capture_follows_a_queue_from_before(jobs):
    options = "--delay", "1", "--duration", "0.2", "--stop"
    recording = record(jobs / "late", jobs / "slow_input", "faulty", "100000", options=options)
    kernels = [kernel["name"] for kernel in recording.events("kernel")]
    assert set(kernels) == {"scale", "relax"}
    assert recording.trace["recording"]["lost_events"] == 0


def test_a_command_that_failed_is_counted_as_lost(jobs, program):
    recording = record(jobs / "failed", program, "faulty")
    assert recording.trace["recording"]["lost_events"] == 1


def test_a_loader_without_layers_is_named_with_a_cure_that_works(jobs, cuda_packages, monkeypatch):
    monkeypatch.delenv("OCL_ICD_VENDORS")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(cuda_packages(11) / "cuda_runtime/lib"))
    job = jobs / "slow_input", "faulty", "5"
    assert "takes no layers" in record(jobs / "no-layers", *job).said
    found = subprocess.check_output(["cc", "-print-file-name=libOpenCL.so.1"], text=True)
    cured = record(jobs / "cured", *job, LD_PRELOAD=found.strip())
    assert cured.events("kernel")
    assert "takes no layers" not in cured.said


def test_each_signal_is_a_capture_with_its_own_commands(jobs):
    options = "--on-signal", "USR1", "--duration", "0.2", "--without", "sampling"
    session = Session(jobs / "signals", [*options, "--", jobs / "slow_input", "faulty", "100000"])
    try:
        until(lambda: list(session.folder.glob(".control/*.status")))
        for count in 1, 2:
            session.process.send_signal(signal.SIGUSR1)
            session.await_verdicts(count)
    finally:
        session.kill()
    first, second = (Recording(session.folder / f"capture-{n}", "", "") for n in (1, 2))
    assert first.events("kernel")[-1]["ts"] < second.events("opencl_runtime")[0]["ts"]
    calls = {call["args"].get("correlation") for call in second.events("opencl_runtime")}
    assert set() < {work["args"]["correlation"] for work in second.events("kernel")} <= calls


def test_a_kill_takes_under_a_second(jobs):
    command = jobs / "slow_input", "faulty", "100000"
    assert 0 < collectors.seconds_lost_to_a_kill(jobs / "killed", *command) < 1
    result = analyze(jobs / "killed")
    assert "input-pipeline" in [finding["id"] for finding in result["findings"]]
    assert "truncated" in [warning["id"] for warning in result["warnings"]]


def planted(fault, result):
    """The findings of the fault's kind at the fault's line."""
    lines = (OPENCL_JOBS / f"{fault.job}.c").read_text().splitlines()
    [line] = [number for number, text in enumerate(lines, 1) if fault.statement in text]
    place = {"file": str(OPENCL_JOBS / f"{fault.job}.c"), "line": line, "function": fault.function}
    return [
        finding
        for finding in result["findings"]
        if finding["id"] == fault.finding
        and any(place.items() <= (where["source"] or {}).items() for where in finding["where"])
    ]


def go_round_the_loop(fault, job, folder):
    faulty = record(folder / "faulty", *collectors.with_priority(), job, "faulty")
    before = analyze(faulty.folder)
    assert before["verdict"]["bound"] == fault.bound
    assert planted(fault, before) == before["findings"][:1] != []
    assert before["verdict"]["summary"] in faulty.said
    assert re.search(r"\bcl[A-Z_]", before["findings"][0]["fix"])
    assert not re.search("cuda|torch", faulty.said.replace(str(ROOT), ""))

    fixed = record(folder / "fixed", *collectors.with_priority(), job, "fixed")
    assert planted(fault, analyze(fixed.folder)) == []
    change = parse_json(run("diff", "--json", faulty.folder, fixed.folder).stdout)
    assert change["beyond_noise"]
    assert change["change"] < -0.1


@pytest.mark.parametrize("fault", OPENCL_FAULTS, ids=lambda fault: fault.job)
def test_a_planted_fault_is_named_first_with_its_line_and_diff_confirms_its_fix(
    jobs, fault, tmp_path_factory
):
    """The device is this machine's CPU, so another process can spoil a round."""
    for _ in range(SPARE_ROUNDS):
        with suppress(AssertionError):
            return go_round_the_loop(fault, jobs / fault.job, tmp_path_factory.mktemp("loop"))
    return go_round_the_loop(fault, jobs / fault.job, tmp_path_factory.mktemp("loop"))
