"""On LLVM's real runtime, with programs from clang and from GCC."""

import pytest

from support.connectors import EXAMPLES, SOURCES, attached, build, measure, require_library

pytestmark = pytest.mark.injects
THREADS = EXAMPLES / "connectors/threads.c"
CONNECTORS = {"clang": "openmp", "gcc": "openmp-gcc"}


def run_on_libomp(folder, compiler, source, **environment):
    require_library("libomp.so.5")
    require_library("libomp5.so")  # Debian's libomp-dev, with which clang links.
    program = build(folder / "program", compiler, "-fopenmp", source)
    command = attached(CONNECTORS[compiler], program)
    return measure(folder, command, OMP_WAIT_POLICY="passive", **environment)


@pytest.mark.parametrize("compiler", CONNECTORS)
def test_regions_loops_tasks_and_waits(tmp_path, compiler):
    run = run_on_libomp(tmp_path, compiler, THREADS)
    assert run.stdout == "total 1998008\n"
    results = run.results
    assert results.is_balanced
    assert results.calls("omp parallel add_in_loop+0x*") == 4 * 3
    assert results.calls("omp parallel add_in_tasks+0x*") == 2
    assert results.calls("omp task *") == 8
    assert results.calls("omp taskwait") == 1
    in_loop = {path: count for path, count in results.counts().items() if "add_in_loop" in path}
    assert sum(count for path, count in in_loop.items() if "/omp loop" in path) == 4 * 3
    assert [count for path, count in in_loop.items() if path.endswith("critical wait")] == [4 * 3]
    assert max(path.count("/") for path in in_loop) == 1


@pytest.mark.parametrize("compiler", CONNECTORS)
def test_serial_time_is_not_charged_to_the_region_before(tmp_path, compiler):
    source = SOURCES / "openmp_waits.c"
    run = run_on_libomp(tmp_path, compiler, source, OMP_MAX_ACTIVE_LEVELS=2)
    assert run.results.is_balanced
    assert run.results.calls("omp parallel*") == 3 + 2 + 2 + 4
    assert run.results.calls("omp taskwait") == 33
    assert run.results.calls("omp task *") >= 67

    # Each worker's part has ended before the primary thread's second region begins.
    run = run_on_libomp(tmp_path, compiler, source, PROFILEINSIGHT_MODE="timeline")
    calls = sorted(run.timeline(), key=lambda call: call["ts"])
    parts = [call for call in calls if call["name"].startswith("omp parallel")]
    assert max(call["ts"] + call["dur"] for call in parts[:3]) < parts[3]["ts"]


def test_libgomp_is_explained(tmp_path):
    run = measure(tmp_path, attached("openmp", build(tmp_path / "a", "gcc", "-fopenmp", THREADS)))
    assert run.stdout == "total 1998008\n"
    assert "openmp-gcc" in run.stderr
    assert run.all_results() == []
