"""On the real Kokkos of Debian's Trilinos."""

import pytest

from support.connectors import EXAMPLES, attached, build, measure, require_library

pytestmark = pytest.mark.injects


@pytest.fixture(scope="module")
def views(folder):
    library = require_library("libtrilinos_kokkoscore.so")
    source = EXAMPLES / "connectors/views.cpp"
    return build(folder / "views", "g++", "-isystem", "/usr/include/trilinos", source, library)


@pytest.mark.parametrize("fence", [0, 1])
def test_kernels_regions_copies_and_allocations(tmp_path, views, fence):
    run = measure(tmp_path, attached("kokkos", views), PROFILEINSIGHT_KOKKOS_FENCE=fence)
    assert run.stdout == "total 499500\n"
    results = run.results
    assert results.is_balanced
    assert results["solve/Kokkos::parallel_for fill"]["count"] == 3
    assert results["Kokkos::parallel_reduce add"]["count"] == 1
    assert results["Kokkos::parallel_scan running sum"]["count"] == 1
    assert results["all work"]["kind"] == "overlapping"
    assert results.value("solve/Kokkos::deep_copy x (Host) to y (Host)", "bytes_copied") == 8000
    assert results.value("solve", "kokkos_bytes_allocated") == 16000
    assert not any("Tool Fence" in path for path in results)


def test_another_tool_is_left_alone(tmp_path):
    command = attached("kokkos", "printenv", "KOKKOS_TOOLS_LIBS")
    run = measure(tmp_path, command, KOKKOS_TOOLS_LIBS="theirs.so")
    assert run.stdout == "theirs.so\n"
    assert "Kokkos loads only one" in run.stderr
