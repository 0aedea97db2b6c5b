"""Any function of a shared library, with all that passes through it unharmed."""

import platform
from collections import Counter
from pathlib import Path

import pytest

from support.connectors import (
    EXAMPLES,
    SHARED,
    SOURCES,
    attached,
    build,
    measure,
    require,
)
from support.program import ROOT, refusal

pytestmark = pytest.mark.injects
PROBES = "function:probe_*,function:_Z16probe_overloadedPKc"
CALLS = SOURCES / "signature_calls.cpp"
HAS_AVX = platform.machine() == "x86_64" and " avx " in Path("/proc/cpuinfo").read_text()
OPTIONS = ("-O2", *(["-mavx"] if HAS_AVX else []))
TWICE = ["many", "large", "mixed", "four", "wide", "long_double", "vector", "variadic", "errno"]
EXPECTED = {f"probe_{name}": 2 for name in TWICE} | {
    "probe_overloaded(char const*)": 2,
    "probe_throw": 6,
    "probe_tail": 2,
    "probe_call": 5,
    "probe_exit_thread": 1,
    "probe_address": 1,
}


@pytest.fixture(scope="module")
def probes(folder):
    source = SOURCES / "signatures.cpp"
    return build(
        folder / "libprobes.so", "g++", *SHARED, *OPTIONS, "-fsemantic-interposition", source
    )


def calls_of_probes(run):
    assert run.results.is_balanced
    return {row["name"]: run.results.calls(row["name"]) for row in run.results.values()}


@pytest.mark.parametrize(
    "linking",
    ["-Wl,-z,lazy", "-Wl,-z,now,-z,relro", "-fno-plt", "-static-libgcc -static-libstdc++"],
)
def test_arguments_results_errno_and_exceptions(tmp_path, probes, linking):
    program = build(tmp_path / "a", "g++", *OPTIONS, *linking.split(), "-pthread", CALLS, probes)
    run = measure(tmp_path, attached(PROBES, program))
    assert calls_of_probes(run) == EXPECTED
    assert run.results["probe_tail/probe_call/probe_throw"]["count"] == 2


def test_a_program_at_a_fixed_address(tmp_path, probes):
    program = build(tmp_path / "a", "g++", *OPTIONS, "-fno-pie", "-no-pie", CALLS, probes)
    assert calls_of_probes(measure(tmp_path, attached(PROBES, program))) == EXPECTED


def test_a_module_that_is_loaded_and_unloaded(tmp_path, private_loader):
    module = build(tmp_path / "sort.so", "cc", *SHARED, EXAMPLES / "connectors/sort.c")
    run = measure(tmp_path, attached("function:qsort", private_loader, module, 3))
    assert run.stdout == "largest 19999\n" * 3
    assert run.results.counts() == {"qsort": 3}


def test_every_function_at_once(tmp_path, probes):
    program = build(tmp_path / "a", "g++", *OPTIONS, CALLS, probes)
    run = measure(tmp_path, attached("function:*,function:no_such_function", program))
    assert run.results.calls("probe_many") == 2
    assert "_setjmp is not measured: it would not work through a wrapper" in run.stderr
    assert "no_such_function is not measured: a calls nothing of that name" in run.stderr


def test_on_aarch64(tmp_path):
    gcc = "aarch64-linux-gnu-gcc"
    require(gcc, "qemu-aarch64", "clang++")
    own = ROOT / "src/measure/connectors"
    sources = [own / "function" / name for name in ("calls.c", "slots.c", "aarch64.S")]
    sources += [own / "code.c", ROOT / "src/base/demangle.c", ROOT / "src/base/text.c"]
    includes = [f"-I{ROOT}/include", f"-I{ROOT}/src", "-D_GNU_SOURCE", "-fvisibility=hidden"]
    toolkit = build(tmp_path / "libtoolkit.so", gcc, *SHARED, SOURCES / "small_toolkit.c")
    connector = tmp_path / "libprofileinsight-connector-function.so"
    build(connector, gcc, *SHARED, "-Wl,-z,now", *includes, *sources, toolkit)

    def compile_cpp(source):
        target = ["--target=aarch64-linux-gnu", "-nostdinc++", "-fsemantic-interposition"]
        return build(
            tmp_path / f"{source.stem}.o", "clang++", *target, "-O2", "-fPIC", "-c", source
        )

    runtime = ["-l:libstdc++.so.6", "-lgcc_s"]
    library = tmp_path / "libprobes.so"
    build(library, gcc, "-shared", compile_cpp(SOURCES / "signatures.cpp"), *runtime)
    program = build(tmp_path / "a", gcc, "-Wl,-z,lazy", compile_cpp(CALLS), library, *runtime)
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", f"LD_PRELOAD={connector}"]
    run = measure(tmp_path, [*qemu, program], PROFILEINSIGHT_FUNCTIONS="probe_*,_Z16probe_*")
    assert Counter(run.stdout.splitlines()) == {
        f"{what} {name}": count for name, count in EXPECTED.items() for what in ("begin", "end")
    }


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("mpi,openpm", 'no connector named "openpm"'),
        ("function", "function:NAME"),
        ("mpi:x", "takes no"),
    ],
)
def test_a_wrong_list_runs_nothing(names, message):
    assert message in refusal("time", "--with", names, "--", "echo", "ran", status=2)
