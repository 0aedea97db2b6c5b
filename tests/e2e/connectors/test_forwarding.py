"""Regions passed on to other tools. The real ones are used where a package has them."""

import os
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest

from support.connectors import (
    BINARIES,
    EXAMPLES,
    SHARED,
    SOURCES,
    build,
    measure,
    require_library,
)

pytestmark = pytest.mark.injects
EXAMPLE = BINARIES / "example-forwarded"
ALL_REGIONS = {"download": 1, "step": 1, "solve": 1, "solve/inner loop": 1, "save": 1}


@pytest.fixture(scope="module")
def tools(folder):
    return build(folder / "libtools.so", "cc", *SHARED, SOURCES / "tools.c", "-ldl")


def forward(folder, names, *launcher, **environment):
    run = measure(folder, [*launcher, EXAMPLE], PROFILEINSIGHT_FORWARD=names, **environment)
    assert run.results.counts() == ALL_REGIONS
    return run


CALLS = {
    "roctx": "roctxRangeStartA download; roctxRangeStartA step; roctxRangePushA solve; "
    "roctxRangePushA inner loop; roctxRangePop; roctxRangeStop download; roctxRangePop; "
    "roctxRangeStop step; roctxRangeStartA step; roctxRangePushA save; roctxRangePop",
    "tau": "ps_tool_initialize; ps_tool_start_string solve; ps_tool_start_string inner loop; "
    "ps_tool_stop_string inner loop; ps_tool_stop_string solve; ps_tool_register_thread; "
    "ps_tool_start_string save; ps_tool_stop_string save",
    "caliper": "cali_begin_region solve; cali_begin_region inner loop; cali_end_region inner loop; "
    "cali_end_region solve; cali_begin_region save; cali_end_region save",
    "craypat": "PAT_region_begin 1 solve; PAT_region_begin 2 inner loop; PAT_region_end 2; "
    "PAT_region_end 1; PAT_region_begin 3 save; PAT_region_end 3",
    "likwid": "likwid_markerInit; likwid_markerStartRegion solve; "
    "likwid_markerStartRegion inner_loop; likwid_markerStopRegion inner_loop; "
    "likwid_markerStopRegion solve; likwid_markerThreadInit; likwid_markerStartRegion save; "
    "likwid_markerStopRegion save; likwid_markerClose",
}


@pytest.mark.parametrize("name", CALLS)
def test_a_tool_in_the_process_gets_the_regions(tmp_path, tools, name):
    run = forward(tmp_path, f"{name}, {name}", LD_PRELOAD=tools, LIKWID_FILEPATH="marks")
    assert "; ".join(run.stdout.splitlines()) == CALLS[name]


@pytest.mark.parametrize(
    ("name", "library"), [("roctx", "libroctx64.so.4"), ("caliper", "libcaliper.so.2")]
)
def test_a_tool_is_loaded_by_name(tmp_path, tools, name, library):
    (tmp_path / library).symlink_to(tools)
    run = forward(tmp_path, name, LD_LIBRARY_PATH=tmp_path)
    assert "; ".join(run.stdout.splitlines()) == CALLS[name]


def test_craypat_gets_no_number_past_its_limit(tmp_path, tools):
    run = forward(tmp_path, "craypat", LD_PRELOAD=tools, PAT_RT_REGION_MAX=2)
    assert "save" not in run.stdout
    assert run.stdout.count("PAT_region_end") == 2
    assert "more names than PAT_RT_REGION_MAX" in run.stderr


def test_an_itt_collector_gets_tasks_and_frames(tmp_path, tools):
    lines = forward(tmp_path, "itt", INTEL_LIBITTNOTIFY64=tools).stdout.splitlines()
    assert "; ".join(lines[1:]) == (
        "domain ProfileInsight; overlapped download; __itt_frame_begin_v3; task solve; "
        "task inner loop; __itt_task_end; end of overlapped; __itt_task_end; __itt_frame_end_v3; "
        "__itt_frame_begin_v3; task save; __itt_task_end"
    )


def test_we_look_to_a_collector_as_intels_own_client_does(tmp_path, tools):
    libomp = require_library("libomp.so.5")
    program = build(tmp_path / "threads", "gcc", "-fopenmp", EXAMPLES / "connectors/threads.c")
    intels = measure(tmp_path, [program], LD_PRELOAD=libomp, INTEL_LIBITTNOTIFY64=tools)
    ours = forward(tmp_path, "itt", INTEL_LIBITTNOTIFY64=tools)
    first_lines = [sorted(run.stdout.splitlines()[0].split(" __itt_")) for run in (intels, ours)]
    assert first_lines[0] == first_lines[1]
    assert len(first_lines[0]) == 3


def test_nsight_systems_records_the_ranges(tmp_path):
    nsys = shutil.which("nsys", path=os.environ.get("PROFILEINSIGHT_NSIGHT_PATH", ""))
    if not nsys:
        pytest.skip("$PROFILEINSIGHT_NSIGHT_PATH lists no folder with nsys")
    options = ["--trace=nvtx", "--sample=none", "--cpuctxsw=none", "--export=sqlite", "--output=r"]
    forward(tmp_path, "nvtx", nsys, "profile", *options, TMPDIR=tmp_path)
    with closing(sqlite3.connect(tmp_path / "r.sqlite")) as database:
        ranges = database.execute("SELECT text, start, end FROM NVTX_EVENTS ORDER BY start")
        names, starts, ends = zip(*ranges, strict=True)
    assert names == ("download", "step", "solve", "inner loop", "step", "save")
    assert starts[3] < ends[3] < ends[0] < ends[2] < ends[1]


def test_likwid_has_the_functions_that_we_call(tmp_path):
    require_library("liblikwid.so.5")
    run = forward(tmp_path, "likwid", LIKWID_FILEPATH=tmp_path / "marks")
    assert "not forwarded" not in run.stderr
    assert "Running without Marker API" in run.stdout + run.stderr


def sample_count(profile):
    """After a header of five words, each record is a count, a depth and that many addresses."""
    data = profile.read_bytes()
    offset, total = 40, 0
    while (record := struct.unpack_from("QQ", data, offset))[0]:
        total += record[0]
        offset += 16 + 8 * record[1]
    return total


def test_gperftools_samples_the_regions(tmp_path):
    require_library("libprofiler.so.0")
    (profile,) = forward(tmp_path, "gperftools", CPUPROFILE_FREQUENCY=1000).folder.glob("*.prof")
    assert sample_count(profile) > 0


def test_gperftools_writes_the_heap_after_each_outermost_region(tmp_path):
    run = forward(tmp_path, "gperftools-heap", LD_PRELOAD=require_library("libtcmalloc.so.4"))
    profiles = sorted(run.folder.glob("*.heap"))
    assert [path.read_text()[:13] for path in profiles] == ["heap profile:"] * 2
    assert "(solve)" in run.stderr


@pytest.mark.parametrize(
    ("name", "environment", "reason"),
    [
        ("nvtx", {"NVTX_INJECTION64_PATH": ""}, "run the program under nsys"),
        ("nvtx", {"NVTX_INJECTION64_PATH": "libm.so.6"}, "is no such tool"),
        ("itt", {"INTEL_LIBITTNOTIFY64": "/no/such.so"}, "cannot be loaded"),
        ("likwid", {"LIKWID_FILEPATH": ""}, "likwid-perfctr -m"),
        ("tau", {}, "tau_exec"),
        ("nvt", {}, "there is no such tool"),
    ],
)
def test_a_missing_tool_is_told_and_the_others_go_on(tmp_path, tools, name, environment, reason):
    (tmp_path / "libcaliper.so.2").symlink_to(tools)
    run = forward(tmp_path, f"{name},caliper", LD_LIBRARY_PATH=tmp_path, **environment)
    (warning,) = (line for line in run.stderr.splitlines() if "not forwarded" in line)
    assert f"to {name}: " in warning
    assert reason in warning
    assert "; ".join(run.stdout.splitlines()) == CALLS["caliper"]
