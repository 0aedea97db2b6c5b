"""The CUDA collector, on stand-ins for the driver and CUPTI, and with the real NVTX."""

from collections import Counter

import pytest

from support.collectors import (
    CUDA_INCLUDE,
    SOURCES,
    build,
    compile_c,
    record,
    seconds_lost_to_a_kill,
)
from support.program import analyze, rows

pytestmark = pytest.mark.injects

STEPS = 6
WORK = ("kernel", "gpu_memcpy", "gpu_memset")
CALLS = ("cuda_runtime", "cuda_driver")


@pytest.fixture(scope="module")
def headers():
    if (
        not (CUDA_INCLUDE / "nvtx3/nvToolsExtPayload.h").exists()
        or not (CUDA_INCLUDE / "cupti.h").exists()
    ):
        pytest.skip("set PROFILEINSIGHT_CUDA_INCLUDE to CUDA 13's headers, with CUPTI and NVTX")
    return "-isystem", CUDA_INCLUDE


@pytest.fixture(scope="module")
def job(headers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    libraries = {"libcuda.so.1": "stand_in_driver.c", "libcupti.so.13": "stand_in_cupti.c"}
    for name, source in libraries.items():
        shared = "-shared", "-fPIC", f"-Wl,-soname,{name}"
        build(*headers, *shared, SOURCES / source, "-o", folder / name, "-ldl", "-lpthread")
    linked = *(folder / name for name in libraries), f"-Wl,-rpath,{folder}", "-ldl", "-lpthread"
    build(*headers, SOURCES / "cuda_job.c", *linked, "-o", folder / "job")
    return folder / "job"


@pytest.fixture
def run(job, tmp_path):
    def run_job(what="", options=(), **environment):
        options = "--without", "sampling,telemetry", *options
        recording = record(tmp_path / "run", job, what, options=options, **environment)
        assert recording.stdout == "done\n"
        return recording

    return run_job


@pytest.mark.parametrize("source", ["cupti_declarations.c", "nvtx_declarations.c"])
def test_our_declarations_are_nvidias(headers, source):
    result = compile_c(*headers, "-fsyntax-only", SOURCES / source)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("major", [11, 12])
def test_our_declarations_are_those_of_older_versions_too(cuda_packages, major):
    includes = [f"-isystem{folder}" for folder in cuda_packages(major).glob("*/include")]
    result = compile_c(*includes, "-fsyntax-only", SOURCES / "cupti_declarations.c")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("major", [11, 12])
def test_a_real_cupti_has_our_functions_and_is_told_from_other_versions(run, cuda_packages, major):
    [library] = cuda_packages(major).glob("cuda_cupti/lib/libcupti.so.*")
    recording = run(PROFILEINSIGHT_CUPTI_LIBRARY=library, STAND_IN_DRIVER=11080)
    # The one that is taken goes on to find that the driver is no real one.
    reasons = {11: "CUPTI fails with CUPTI_ERROR_", 12: "the CUPTI at hand is that of CUDA 12,"}
    assert reasons[major] in recording.said


@pytest.mark.parametrize("version", [13, 22, 130001], ids=["cuda-11", "cuda-12", "cuda-13"])
def test_each_activity_follows_its_call_on_one_clock(run, version):
    recording = run(STAND_IN_CUPTI=version)
    calls = {call["args"]["correlation"]: call for call in recording.events(*CALLS)}
    work = recording.events(*WORK)
    seen = [
        (calls[w["args"]["correlation"]]["name"], w["name"], w["args"].get("bytes")) for w in work
    ]
    assert seen == STEPS * [
        ("cudaMemcpy", "Memcpy HtoD (Pageable -> Device)", 4096),
        ("cudaMemcpyPeerAsync", "Memcpy PtoP (Device -> Device)", 2048),
        ("cudaMemsetAsync", "Memset (Device)", 1024),
        ("cudaLaunchKernel", "scale(float*, int)", None),
        ("cuLaunchKernel", "jitted", None),
        ("cudaGraphLaunch", "node", None),
    ]
    assert {(w["args"]["device"], w["args"]["stream"], w["dur"]) for w in work} == {(1, 7, 100)}
    node = work[-1]["args"]
    assert (node["grid"], node["block"], node["graph id"]) == ([400, 3, 2], [128, 2, 1], 5)
    assert (node["shared memory"], node["registers per thread"]) == (1024, 40)
    for step in recording.events("user_annotation"):
        inside = [c for c in calls.values() if 0 <= c["ts"] - step["ts"] <= step["dur"]]
        assert {call["tid"] for call in inside} == {step["tid"]}
        assert [call["name"] for call in inside[6:]] == ["cudaDeviceSynchronize"]
    assert [event["name"] for event in recording.events("overhead")] == ["Lazy Function Loading"]


def test_the_verdict_knows_the_device_and_the_steps(run):
    recording = run()
    result = analyze(recording.folder)
    [device] = result["devices"]
    assert (device["name"], device["totals"]["kernel_count"]) == ("Stand-in 1", 3 * STEPS)
    assert result["steps"]["source"] == "step"
    assert result["verdict"]["summary"] in recording.said


def test_ranges_of_every_form_and_domain(run):
    recording = run("ranges")
    ranges = recording.events("user_annotation")
    wide, outliving = (r for r in ranges if "wide" in r["name"])
    assert (wide["name"], outliving["name"]) == ("wide é世", 'outlives the "wide" one')
    assert outliving["ts"] + outliving["dur"] >= wide["ts"] + wide["dur"] + 100
    names = Counter(r["name"] for r in ranges)
    assert (names["started"], names["ended elsewhere"], names["deep"]) == (1, 0, 64)
    assert recording.trace["recording"]["lost_events"] == 70 - 64


def test_nccl_calls_have_their_sizes(run):
    recording = run("nccl")
    keys = "Collective name", "In msg nelems", "Group size", "Src Rank", "Dst Rank"
    described = [r for r in recording.events("user_annotation") if keys[0] in r["args"]]
    assert [(r["name"], *map(r["args"].get, keys)) for r in described] == [
        ("ncclAllReduce", "allreduce", 1000, 4, None, None),
        ("ncclAllGather", "allgather", 4 * 500, 4, None, None),
        ("ncclRecv", "recv", 64, 4, 2, None),
        ("ncclBroadcast", "broadcast", 10, 4, None, None),
        ("ncclBroadcast", "broadcast", 20, 4, None, None),
        ("ncclGroupEnd", "broadcast", 30, 4, None, None),
        ("ncclAllGather", "allgather", None, None, None, None),
        ("ncclSend", "send", 32, None, None, 1),
        ("ncclReduceScatter", "reduce_scatter", None, None, None, None),
    ]
    assert described[0]["args"]["Process Group Name"] == "abcdef0123456789"
    assert recording.trace["distributedInfo"] == {"rank": 3, "world_size": 4}


def test_the_ranks_of_nccl_are_one_job_and_its_kernels_have_their_sizes(job, tmp_path):
    script = '"$0" trains 0 & "$0" trains 1; wait'
    recording = record(tmp_path / "run", "sh", "-c", script, job)
    assert [device["rank"] for device in analyze(recording.folder)["devices"]] == [0, 1]
    [row] = rows("ranks", "--collectives", recording.folder)
    assert (row["operation"], row["bytes"], row["ranks"]) == ("all-reduce", 1 << 20, 2)


def test_the_real_nccl_tells_its_sizes(headers, job, tmp_path):
    library = CUDA_INCLUDE.parent / "lib/libnccl.so.2"
    if not library.exists():
        pytest.skip(f"{library} is not there")
    linked = "-Wl,--no-as-needed", *job.parent.glob("lib*"), library
    search = f"-Wl,-rpath,{job.parent}:{library.parent}"
    build(*headers, SOURCES / "nccl_job.c", *linked, search, "-o", tmp_path / "job")
    recording = record(tmp_path / "run", tmp_path / "job", options=("--without", "sampling"))
    keys = "Collective name", "In msg nelems", "Src Rank", "Dst Rank"
    ranges = [tuple(map(r["args"].get, keys)) for r in recording.events("user_annotation")]
    assert [fields for fields in ranges if fields[0]] == [
        ("allreduce", 4000, None, None),
        ("broadcast", 20, None, None),
        ("reduce", 6, None, None),
        ("send", 80, None, 3),
        ("recv", 14, 2, None),
    ]


def test_records_that_cupti_dropped_are_counted(run):
    assert run("drops").trace["recording"]["lost_events"] == 17


def test_a_kill_takes_under_a_second_from_a_gpu_that_is_never_idle(job, tmp_path):
    assert 0 < seconds_lost_to_a_kill(tmp_path / "run", job, "lasts", STAND_IN_BUSY="1") < 1
    assert analyze(tmp_path / "run")["steps"]["source"] == "step"


def test_the_end_of_a_capture_brings_the_buffers_of_a_gpu_that_is_never_idle(run):
    assert len(run(STAND_IN_BUSY=1).events("kernel")) == 3 * STEPS


@pytest.mark.parametrize("limit", [("--duration", "0.1"), ("--steps", "3")], ids=["time", "steps"])
def test_the_jobs_own_profiler_gets_cupti_after_the_capture(run, limit):
    recording = run("profiles", options=limit)
    assert len(recording.events("kernel")) >= 3 * 3


@pytest.mark.parametrize(
    ("what", "environment", "reason"),
    [
        ("holds", {}, "another profiler holds it"),
        ("", {"STAND_IN_REFUSES": 1}, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES (35)"),
        ("", {"STAND_IN_DRIVER": 12040}, "that of CUDA 13, and with this driver it must be of"),
        ("", {"STAND_IN_DRIVER": 10020}, "the driver is older than CUDA 11"),
        ("", {"STAND_IN_CUPTI": 140000}, "that of CUDA 14"),
        ("", {"PROFILEINSIGHT_CUPTI_LIBRARY": "/missing.so"}, "names no CUPTI"),
        ("", {"CUDA_INJECTION64_PATH": "/other.so"}, "another tool is injected"),
    ],
)
def test_the_job_runs_on_and_hears_why_it_is_not_recorded(run, what, environment, reason):
    recording = run(what, **environment)
    assert reason in recording.said
    assert not any('"kernel"' in path.read_text() for path in recording.folder.glob("*.json"))
