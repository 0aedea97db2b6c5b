"""The components that the real kernel feeds, against work of a known size."""

import math
import mmap
import resource

import pytest

from support.components import MIB, probe
from support.program import PROGRAM, parse_json, run

PAGES = 16 * MIB // mmap.PAGESIZE


def test_cpu_time_is_that_of_the_process_or_of_the_thread():
    names = ["wall", "cpu", "user", "system", "cpu_use"]
    names += [f"thread_{name}" for name in names[1:]]
    here, elsewhere = probe(names, "spin", "nap"), probe(names, "thread", "spin", "spin", "spin")
    for read in (here, elsewhere):
        assert read["user"] >= 0.015
        assert read["user"] + read["system"] == pytest.approx(read["cpu"], abs=0.01)
        assert 0 < read["cpu_use"] <= 100 * read["cpu"] / read["wall"] * 1.5 + 50
    assert 0.019 <= here["thread_user"] < here["wall"]
    assert here["thread_user"] + here["thread_system"] == pytest.approx(here["cpu"], abs=0.01)
    assert here["thread_cpu"] == pytest.approx(here["cpu"], abs=0.005)
    assert 0 < here["thread_cpu_use"] < 100
    assert elsewhere["thread_cpu"] < elsewhere["cpu"] - 0.05
    assert elsewhere["thread_user"] < elsewhere["user"] - 0.05
    assert elsewhere["thread_cpu_use"] < elsewhere["cpu_use"] / 2


MEMORY = ["memory", "memory_growth", "peak_memory", "peak_memory_growth", "virtual_memory_growth"]


def test_memory_that_is_kept():
    read = probe([*MEMORY, "minor_faults", "thread_minor_faults", "system"], "touch")
    for name in ("memory_growth", "peak_memory_growth", "virtual_memory_growth"):
        assert 15 * MIB <= read[name] <= 20 * MIB
    assert 16 * MIB < read["memory"] <= read["peak_memory"] < 48 * MIB
    assert PAGES <= read["thread_minor_faults"] <= 1.3 * PAGES
    assert PAGES <= read["minor_faults"] <= 1.3 * PAGES


def test_memory_that_is_given_back_leaves_only_a_peak():
    read = probe(MEMORY, "touch", "unmap")
    assert read["peak_memory_growth"] >= 15 * MIB
    assert abs(read["memory_growth"]) < 4 * MIB
    assert read["virtual_memory_growth"] < MIB
    assert read["peak_memory"] - read["memory"] >= 14 * MIB


@pytest.mark.injects
def test_heap_growth_is_what_was_not_freed():
    assert probe(["heap_growth"], "allocate")["heap_growth"] == pytest.approx(1e6, rel=0.01)


@pytest.mark.injects
def test_allocations_come_from_the_malloc_connector():
    names = ["allocations", "allocated"]
    assert all("--with malloc" in reason for reason in probe(names, "allocate").values())
    attached = probe(names, "allocate", before=[PROGRAM, "time", "--with", "malloc", "--"])
    assert attached == {"allocations": 200, "allocated": 2e6}


def test_context_switches():
    names = ["voluntary_switches", "forced_switches"]
    names += [f"thread_{name}" for name in names]
    napping = probe(names, "thread", "nap", "nap")
    assert napping["voluntary_switches"] >= 10
    assert napping["thread_voluntary_switches"] <= napping["voluntary_switches"] - 10
    competing = probe(names, "compete")
    assert competing["forced_switches"] >= 2
    assert competing["thread_forced_switches"] >= 2


def test_reading_and_writing_leave_out_our_own(tmp_path):
    names = ["read", "written", "thread_read", "thread_written"]
    others = ["memory_growth", "network_sent"]
    here = probe(names + others, "file", cwd=tmp_path)
    assert [here[name] for name in names] == [MIB, 2 * MIB, MIB, 2 * MIB]
    elsewhere = probe(names[1:], "thread", "file", cwd=tmp_path)
    assert list(elsewhere.values()) == [2 * MIB, 0, 0]


def test_storage(tmp_path):
    names = ["disk_read", "disk_written", "major_faults"]
    names += [f"thread_{name}" for name in names] + ["blocks_read", "blocks_written"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
    read = probe(names, "file", cwd=tmp_path)
    if resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock - before < MIB / 512:
        pytest.skip("the temporary folder is not on a disk")
    for prefix in ("", "thread_"):
        assert read[f"{prefix}disk_read"] >= MIB
        assert 2 * MIB <= read[f"{prefix}disk_written"] <= 8 * MIB
        assert read[f"{prefix}major_faults"] >= 1
    assert read["blocks_read"] * 512 >= MIB
    assert read["blocks_written"] * 512 == read["disk_written"]


def test_timemorys_names_work_or_say_what_to_use():
    working = """wall_clock monotonic_clock monotonic_raw_clock cpu_clock user_clock sys_clock
        thread_cpu_clock process_cpu_clock cpu_util thread_cpu_util process_cpu_util user_mode_time
        kernel_mode_time peak_rss current_peak_rss page_rss virtual_memory num_major_page_faults
        num_minor_page_faults voluntary_context_switch priority_context_switch num_io_in num_io_out
        read_char written_char read_bytes written_bytes trip_count"""
    read = probe([*working.split(), "nvtx_marker", "papi_array", "wal"], "touch")
    assert "PROFILEINSIGHT_FORWARD" in read.pop("nvtx_marker")
    assert "PAPI_TOT_CYC" in read.pop("papi_array")
    assert "no such component" in read.pop("wal")
    assert all(math.isfinite(value) for value in read.values())
    assert read["peak_rss"] >= 15 * MIB
    assert read["trip_count"] == 1


def counter(name, *options):
    listed = parse_json(run("avail", "counters", "--json", "--match", name, *options).stdout)
    return next(entry for entry in listed["counters"] if entry["name"] == name)


@pytest.fixture(scope="module")
def perf_events():
    if not (entry := counter("task-clock"))["available"]:
        pytest.skip(entry["reason"])


def test_software_counters_by_perfs_and_libpfms_names(perf_events):
    faults = ["page-faults", "minor-faults", "perf::PAGE-FAULTS"]
    read = probe([*faults, "task-clock", "perf::TASK-CLOCK", "wall"], "touch", "spin")
    assert all(PAGES <= read[name] <= 1.3 * PAGES for name in faults)
    assert 0.015 < read["task-clock"] < 2 * read["wall"]
    assert 0.015 < read["perf::TASK-CLOCK"] < 2 * read["wall"]
    assert probe(faults[:1], "thread", "touch")["page-faults"] < PAGES / 4


@pytest.mark.parametrize("name", ["context-switches", "perf::CONTEXT-SWITCHES"])
def test_events_of_the_kernel_count_or_are_refused(perf_events, name):
    value = probe([name], "nap")[name]
    assert "perf_event_paranoid" in value if isinstance(value, str) else value >= 5


@pytest.mark.parametrize("name", ["PAPI_TOT_INS", "instructions", "perf::INSTRUCTIONS"])
def test_hardware_counters_count_or_say_why_not(perf_events, name):
    value = probe([name], "spin", "spin")[name]
    if counter("instructions")["available"]:
        assert math.isnan(value) or value > 1e5
    else:
        assert "no hardware counters" in value


def test_names_that_are_nearly_counters_say_what_is_wrong():
    read = probe(["PAPI_NO_SUCH", "perf::TASK-CLOCK:nonsense"])
    assert "avail counters" in read["PAPI_NO_SUCH"]
    assert "attribute" in read["perf::TASK-CLOCK:nonsense"]


def test_a_counter_whose_descriptor_was_replaced_reads_nothing(perf_events):
    assert math.isnan(probe(["task-clock"], "descriptors")["task-clock"])


@pytest.mark.injects
def test_optional_libraries_are_loaded_only_when_used(tmp_path):
    def loaded(*components):
        probe(components, LD_DEBUG="files", LD_DEBUG_OUTPUT=tmp_path / components[0])
        return next(tmp_path.glob(f"{components[0]}.*")).read_text()

    plain = loaded("cpu", "memory", "read", "task-clock", "PAPI_TOT_CYC")
    assert not any(name in plain for name in ("libpfm", "nvidia", "libcuda", "hip64", "libm.so"))
    assert "libpfm" in loaded("PAPI_FP_OPS")
