"""The .deb, the portable wheel, the cross-build, and the scripts that guard a release."""

import json
import os
import platform
import re
import sys
import zipfile
from pathlib import Path

import pytest

from installing import BUILD, EXAMPLE, ROOT, call

PROGRAM = BUILD / "bin/profileinsight"
MACHINE = platform.machine()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "profileinsight"


def version():
    return call(PROGRAM, "--version").stdout.split()[1]


def test_the_main_deb_names_what_it_needs_and_that_is_not_mpi(debs):
    (main,) = [path for path in debs if Path(path).name.startswith("profileinsight_")]
    assert call("dpkg-deb", "--field", main, "Version").stdout.strip() == version()
    needs = call("dpkg-deb", "--field", main, "Depends").stdout
    assert all(name in needs for name in ("libc6", "libzstd1", "libsqlite3-0", "zlib1g"))
    assert "mpi" not in needs
    for line in call("dpkg-deb", "--contents", main).stdout.splitlines():
        mode, owner = line.split()[:2]
        assert owner == "root/root"
        assert mode in ("drwxr-xr-x", "-rw-r--r--", "-rwxr-xr-x", "lrwxrwxrwx"), line


def test_a_build_without_sqlite_says_what_to_do_without_root(tmp_path):
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_SQLite3=ON"
    message = call("cmake", "-S", ROOT, "-B", tmp_path, hidden, status=1).stderr
    assert "headers and libraries of: SQLite 3.36 or later." in message
    assert "conda install -c conda-forge" in message


def test_a_build_without_a_compiler_says_what_to_do_without_root(tmp_path):
    message = call("cmake", "-S", ROOT, "-B", tmp_path, status=1, CC="absent-cc -pthread").stderr
    assert "needs a C compiler, and did not find: absent-cc" in message
    assert "conda install -c conda-forge c-compiler" in message


def test_a_tag_must_be_the_version():
    call(ROOT / "scripts/check-tag", f"v{version()}")
    for tag in (version(), f"v{version()}1", "v9.9.9", ""):
        assert f"v{version()}." in call(ROOT / "scripts/check-tag", tag, status=1).stderr


@pytest.mark.parametrize(
    ("source", "line", "fault"),
    [
        ("src/rules/findings/a.c", '#include "base/b.h"', None),
        ("src/model/a.c", '#include "cli/c.h"', "src/model may not use src/cli"),
        ("src/gpu/amd/a.h", '# include "../../cli/c.h"', "src/gpu may not use src/cli"),
        ("include/a.h", "#include <base/b.h>", "include may not use src/base"),
        ("src/new/a.c", "", "src/new has no row"),
    ],
)
def test_a_folder_uses_only_what_it_may(source, line, fault, tmp_path):
    for name, text in {"src/base/b.h": "", "src/cli/c.h": "", source: line}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = call(sys.executable, ROOT / "scripts/check-folders", tmp_path, status=bool(fault))
    assert fault in result.stderr if fault else not result.stderr


@pytest.mark.slow_install
def test_one_wheel_serves_every_python_and_bundles_only_others_libraries(wheel):
    assert wheel.name == f"profileinsight-{version()}-py3-none-manylinux_2_28_{MACHINE}.whl"
    names = zipfile.ZipFile(wheel).namelist()
    bundled = re.findall(r"^profileinsight\.libs/lib(\w+)-", "\n".join(names), re.MULTILINE)
    assert sorted(bundled) == ["isal", "sqlite3", "zstd"]
    for library in ("isa-l", "zstd"):
        assert any(f".dist-info/licenses/{library}/" in name for name in names)


@pytest.mark.slow_install
def test_the_wheel_can_use_each_library_that_is_opened_at_run_time(by_wheel):
    program = (by_wheel.tree / "bin/profileinsight").read_bytes()
    for function in (b"dwfl_begin", b"MHD_start_daemon", b"newterm"):
        assert function in program


@pytest.mark.slow_install
def test_the_wheel_runs_on_glibc_2_28_with_only_what_every_system_has(by_wheel, tmp_path):
    tools = CACHE / "wheel-tools-1"
    for name in ("libz.so.1", "libgcc_s.so.1"):
        (tmp_path / name).symlink_to(tools / "lib" / name)
    glibc = tools / f"{MACHINE}-conda-linux-gnu/sysroot/lib64"
    (loader,) = glibc.glob("ld-linux*")
    assert loader.resolve().name == "ld-2.28.so"
    old = [loader, "--inhibit-cache", "--library-path", f"{glibc}:{tmp_path}"]
    program = by_wheel.tree / "bin/profileinsight"
    assert call(*old, program, EXAMPLE).stdout == call(PROGRAM, EXAMPLE).stdout
    for path in [by_wheel.command, program, *by_wheel.tree.glob("lib/*.so*")]:
        if path.read_bytes().startswith(b"\x7fELF"):
            listing = call(*old, "--list", path)
            assert not listing.stderr
            for found in re.findall(r"=> (\S+)", listing.stdout):
                assert found.startswith(tuple(map(str, (glibc, tmp_path, by_wheel.prefix)))), path


@pytest.mark.slow_install
def test_the_cross_build_for_aarch64_scans_and_analyses_alike(tmp_path):
    toolchain = ROOT / "packaging/aarch64.cmake"
    call("cmake", "-S", ROOT, "-B", tmp_path, "--toolchain", toolchain, "-DPI_WERROR=ON")
    call("cmake", "--build", tmp_path, "--parallel", os.cpu_count())
    call("ctest", "--no-tests=error", "--output-on-failure", "-R", "scanner", cwd=tmp_path)
    emulated = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", tmp_path / "bin/profileinsight"]
    ours, theirs = (json.loads(call(*c, "--json", EXAMPLE).stdout) for c in ([PROGRAM], emulated))
    assert theirs == ours
