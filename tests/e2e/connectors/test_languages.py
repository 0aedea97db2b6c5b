"""The C++ header, the Fortran module, and the headers for programs written for timemory."""

import pytest

from support.connectors import BINARIES, EXAMPLES, WITH_TOOLKIT, build, measure
from support.program import ROOT

SOURCES = EXAMPLES / "languages"
INCLUDE = ROOT / "include"
GROWTH = "peak_memory_growth"  # timemory's peak_rss.


def components(results, path):
    return set(results[path]["metrics"]) - {"wall"}


@pytest.mark.injects
def test_cpp_scopes_end_by_exception_too(tmp_path):
    options = ["-std=c++11", "-Wshadow", "-pedantic"]
    program = build(tmp_path / "a", "g++", *options, SOURCES / "scopes.cpp", *WITH_TOOLKIT)
    results = measure(tmp_path, [program]).results
    assert results.is_balanced
    assert results.counts() == {
        "solve": 1,
        "solve/level 0": 2,
        "solve/level 0/check": 2,
        "solve/level 1": 1,
        "solve/level 1/check": 1,
        "solve/request": 4,
    }
    assert not any(row["open_count"] for row in results.values())
    assert components(results, "solve") == {"cpu"}


@pytest.mark.injects
def test_cpp_scopes_compile_away(tmp_path):
    options = [f"-I{INCLUDE}", "-DPI_MEASURE_DISABLE"]
    run = measure(tmp_path, [build(tmp_path / "a", "g++", *options, SOURCES / "scopes.cpp")])
    assert (run.stdout, run.stderr) == ("no convergence\n", "")


@pytest.mark.injects
def test_fortran(tmp_path):
    sources = [INCLUDE / "profileinsight/measure.f90", SOURCES / "regions.f90"]
    program = build(tmp_path / "a", "gfortran", "-std=f2008", *sources, *WITH_TOOLKIT)
    run = measure(tmp_path, [program])
    assert run.stdout.endswith("total 125.0\n")
    counted = set() if "cannot be counted" in run.stdout else {"cycles"}
    assert run.results.is_balanced
    assert run.results.counts() == {"output": 1, "step": 3, "relax": 3}
    assert components(run.results, "relax") == {"cpu", GROWTH, "cells"} | counted
    assert run.results.value("relax", "cells") == 3000


def test_a_program_written_for_timemory(tmp_path):
    results = measure(tmp_path, [BINARIES / "example-timemory"]).results
    assert results.is_balanced
    assert {path: components(results, path) for path in results} == {
        "main": {"cpu"},
        "main/default": {"cpu"},
        "main/changed": {GROWTH},
        "main/pushed": {"user", "system"},
        "main/popped": {GROWTH},
        "main/first": {GROWTH},
        "main/second": {GROWTH, "system"},
        "main/main/marker": {GROWTH, "user"},
    }


@pytest.mark.injects
def test_timemorys_headers_in_two_files_of_c_and_cpp(tmp_path):
    other = tmp_path / "other.cpp"
    other.write_text(
        "#include <timemory/timemory.h>\nstatic const int paused_early = (timemory_pause(), 1);\n"
    )
    includes = [f"-I{INCLUDE}", f"-I{INCLUDE}/profileinsight/compat", "-pedantic"]
    in_c = build(tmp_path / "c.o", "gcc", "-std=c99", *includes, "-c", SOURCES / "timemory.c")
    program = build(tmp_path / "a", "g++", *includes, in_c, other, *WITH_TOOLKIT)
    assert measure(tmp_path, [program]).results.counts() == {"main": 0, "main/main/marker": 1}
