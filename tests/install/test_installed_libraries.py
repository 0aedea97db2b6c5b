"""What the installed libraries export, and programs built against them."""

import re
import shlex
import shutil

from installing import BUILD, EXAMPLE, ROOT, call

HEADERS = {
    "profileinsight": "analyze",
    "profileinsight-gpu": "gpu",
    "profileinsight-measure": "measure",
}
PROJECT = ROOT / "tests/install/outside"


def exported_by(library):
    lines = call("nm", "--dynamic", "--defined-only", library).stdout.splitlines()
    return {line.split()[-1] for line in lines} - {
        "_init",
        "_fini",
        "_end",
        "_edata",
        "__bss_start",
    }


def declared_in(*headers):
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(r"^PI_API [^(;]*?(\w+)[(;]", text, re.MULTILINE))


def test_each_library_exports_its_header_and_nothing_else(installed):
    include = installed.tree / "include/profileinsight"
    errors = {name for name in declared_in(include / "analyze.h") if name.startswith("pi_error_")}
    for name, header in HEADERS.items():
        library = installed.tree / f"lib/lib{name}.so.0"
        assert exported_by(library) == declared_in(include / f"{header}.h") | errors
        assert f"soname: [{library.name}]" in call("readelf", "--dynamic", library).stdout


def test_what_is_loaded_into_a_job_exports_none_of_our_inner_functions(installed):
    loaded = [path for path in installed.tree.glob("lib/*.so") if path.stem[3:] not in HEADERS]
    ours = {name for path in loaded for name in exported_by(path) if name.startswith("pi_")}
    assert ours == {"pi_malloc_totals", "pi_record_listener"}  # The toolkit looks them up.


def test_nothing_leads_back_to_the_build(installed):
    for path in [
        installed.command,
        *installed.tree.glob("bin/*"),
        *installed.tree.glob("lib/*.so*"),
    ]:
        if path.read_bytes().startswith(b"\x7fELF"):
            ours = re.findall(r"libprofileinsight\S* => (\S+)", call("ldd", path).stdout)
            assert all(found.startswith(str(installed.tree)) for found in ours), path
            section = call("readelf", "--dynamic", path).stdout
            assert str(BUILD) not in section
            assert "/.cache/" not in section
    for path in [*installed.tree.glob("lib/cmake/*/*"), *installed.tree.glob("lib/pkgconfig/*")]:
        assert str(ROOT) not in path.read_text()


def check_outside_program(program, **variables):
    result = call(program, EXAMPLE, **variables)
    assert "The GPU waits for data" in result.stdout
    assert "GPU library: open" in result.stdout
    assert "analysing" in result.stderr


def test_a_program_builds_with_pkg_config(installed, tmp_path):
    flags = call(
        "pkg-config",
        "--cflags",
        "--libs",
        *HEADERS,
        PKG_CONFIG_PATH=installed.tree / "lib/pkgconfig",
    )
    call("cc", PROJECT / "outside.c", *shlex.split(flags.stdout), "-o", tmp_path / "outside")
    check_outside_program(tmp_path / "outside", LD_LIBRARY_PATH=installed.tree / "lib")


def test_a_program_builds_with_cmake(installed, tmp_path):
    source = shutil.copytree(PROJECT, tmp_path / "source")
    call("cmake", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={installed.tree}")
    call("cmake", "--build", tmp_path)
    check_outside_program(tmp_path / "outside")
