"""The OpenCL layer on PoCL, a real asynchronous device: nothing here is simulated."""

import re
import subprocess
from pathlib import Path

import pytest

from support import collectors
from support.collectors import OPENCL_FAULTS, OPENCL_JOBS, SOURCES, record
from support.program import analyze, parse_json, run

pytestmark = pytest.mark.injects

WORK = ("kernel", "gpu_memcpy", "gpu_memset")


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
def commands(jobs):
    program = collectors.build_with_opencl_job(jobs, SOURCES / "opencl_job.c")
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


@pytest.fixture(scope="module", params=OPENCL_FAULTS, ids=lambda fault: fault.job)
def loop(request, jobs):
    """A fault, and recordings of its job before and after the fix."""
    job = request.param.job
    return request.param, *(
        record(jobs / f"{job}.{side}", *collectors.with_priority(), jobs / job, side)
        for side in ("faulty", "fixed")
    )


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


def test_a_planted_fault_is_named_with_its_line_in_opencls_terms(loop):
    fault, faulty, _ = loop
    [finding] = planted(fault, analyze(faulty.folder))
    assert re.search(r"\bcl[A-Z_]", finding["fix"])
    assert "cuda" not in faulty.said
    assert "torch" not in faulty.said


def test_it_comes_first_and_diff_confirms_its_fix(loop):
    if not collectors.with_priority():
        pytest.skip("without real-time priority and two cores, other processes decide the timing")
    fault, faulty, fixed = loop
    before = analyze(faulty.folder)
    assert before["verdict"]["bound"] == fault.bound
    assert planted(fault, before) == before["findings"][:1]
    assert before["verdict"]["summary"] in faulty.said
    assert planted(fault, analyze(fixed.folder)) == []
    change = parse_json(run("diff", "--json", faulty.folder, fixed.folder).stdout)
    assert change["beyond_noise"]
    assert change["change"] < -0.15
