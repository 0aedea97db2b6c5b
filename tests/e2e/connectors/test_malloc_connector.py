import pytest

from support.connectors import (
    CUDA_INCLUDE,
    EXAMPLES,
    SHARED,
    SOURCES,
    attached,
    build,
    measure,
    require_library,
)

pytestmark = pytest.mark.injects
GPU_ALLOCATIONS = SOURCES / "gpu_allocations.c"


@pytest.fixture(scope="module")
def allocations(folder):
    return build(
        folder / "allocations", "cc", "-fno-builtin", "-pthread", SOURCES / "allocations.c"
    )


def test_bytes_go_to_the_function_that_asked(tmp_path):
    program = build(tmp_path / "a", "cc", "-finstrument-functions", EXAMPLES / "connectors/sort.c")
    run = measure(tmp_path, attached("instrument,malloc,function:qsort", program))
    assert run.stdout == "largest 19999\n"
    assert run.results.is_balanced
    assert run.results.value("main/make_numbers/malloc", "bytes_allocated") == 80000
    assert run.results["main/free"]["count"] == 1
    assert "main/qsort/compare" in run.results


@pytest.mark.parametrize("allocator", [None, "libtcmalloc_minimal.so.4"])
def test_every_allocator_in_threads_and_across_forks(tmp_path, allocations, allocator):
    preloaded = require_library(allocator) if allocator else ""
    command = ["env", f"LD_PRELOAD={preloaded}", *attached("malloc", allocations)]
    results = max(measure(tmp_path, command).all_results(), key=lambda each: each.calls("realloc"))
    assert results.is_balanced
    asked = {"realloc": 100, "posix_memalign": 1000, "aligned_alloc": 128, "memalign": 192}
    for name, size in asked.items():
        assert results.value(name, "bytes_allocated") == 300 * size
    assert results["aligned_alloc"]["count"] == 301


def test_gpu_memory_in_a_module_that_is_loaded_privately(tmp_path, private_loader):
    runtime = build(
        tmp_path / "libcudart.so", "cc", *SHARED, "-Wl,-Bsymbolic", SOURCES / "cudart.c"
    )
    module = build(tmp_path / "module.so", "cc", *SHARED, GPU_ALLOCATIONS, runtime)
    run = measure(tmp_path, attached("malloc", private_loader, module))
    assert run.stdout == "0 0 2 0 0\n"
    assert run.results["cudaMalloc"]["count"] == 2
    assert run.results.value("cudaMalloc", "gpu_bytes_allocated") == 4096
    assert run.results.value("cudaMallocPitch", "gpu_bytes_allocated") == 3 * 1024
    assert run.results.value("cudaMallocHost", "pinned_bytes_allocated") == 100
    assert not any(path.endswith("/malloc") for path in run.results)


def test_the_real_cuda_runtime_answers_as_it_would(tmp_path):
    runtime = next(CUDA_INCLUDE.parent.glob("lib*/libcudart.so"), None)
    if not runtime:
        pytest.skip("there is no libcudart.so beside $PROFILEINSIGHT_CUDA_INCLUDE")
    program = build(tmp_path / "a", "cc", GPU_ALLOCATIONS, runtime, f"-Wl,-rpath,{runtime.parent}")
    run = measure(tmp_path, attached("malloc", program))
    assert run.stdout == measure(tmp_path, [program]).stdout
    assert run.results["cudaMalloc"]["count"] == 2
    has_gpu = run.stdout.startswith("0 ")
    assert run.results.value("cudaMalloc", "gpu_bytes_allocated") == (4096 if has_gpu else None)
