"""`time` starts without the libraries that profiles need; each is found at its first call."""

import os
import re
import shutil
import subprocess

import pytest

from support.program import PROGRAM, ROOT, analyze, parse_json, run

BUILD = PROGRAM.resolve().parents[1]
LAUNCHER = BUILD / "packaging/wheel-launcher"
PROFILES = [
    ROOT / "examples/train-before.json.gz",
    *(next(ROOT.glob(f"fuzz/seeds/*/{name}")) for name in ("small.json.zst", "timeline.sqlite")),
]


def copy(program, prefix):
    (prefix / "bin").mkdir()
    return shutil.copy(program, prefix / "bin/profileinsight")


def call(*words, **variables):
    return subprocess.run(words, capture_output=True, text=True, env=os.environ | variables)


@pytest.mark.parametrize("program", [PROGRAM, LAUNCHER], ids=["plain", "wheel"])
def test_time_loads_none_of_them_and_starts_no_other_program(tmp_path, program):
    result = call(copy(program, tmp_path), "time", "--", "true", LD_DEBUG="files")
    assert result.returncode == 0
    assert "true exited with status 0" in result.stderr
    loaded = set(re.findall(r"file=lib([a-z]+)", result.stderr))
    assert "c" in loaded
    assert not loaded & {"sqlite", "z", "zstd", "isal"}, "src/programs/deferred.c lacks a function"


@pytest.mark.injects
def test_a_wheels_command_finds_the_libraries_in_the_package(tmp_path):
    packages = tmp_path / "lib/python3.11/site-packages"
    version = run("--version").stdout.split()[1]
    (packages / f"profileinsight-{version}.dist-info").mkdir(parents=True)
    (packages / "profileinsight").mkdir()
    libraries = packages / "profileinsight/lib"
    libraries.symlink_to(BUILD / "lib")
    time = [copy(LAUNCHER, tmp_path), "time"]
    result = call(*time, "--with", "function:write", "--", "printenv", "LD_PRELOAD")
    assert result.stdout.startswith(f"{libraries}/")
    profile = tmp_path / "compressed"
    shutil.copy(PROFILES[0], profile)
    result = call(*time, "--output", profile, "--", "true", LD_DEBUG="files")
    assert f"{libraries}/libprofileinsight-dependencies.so" in result.stderr
    assert "looks like a profile" in result.stderr


def test_a_program_that_is_copied_alone_reads_every_container(tmp_path):
    program = copy(PROGRAM, tmp_path)
    for profile in PROFILES:
        assert parse_json(call(program, "analyze", "--json", profile).stdout) == analyze(profile)


def test_a_library_that_lacks_a_function_is_named(tmp_path):
    program = copy(PROGRAM, tmp_path)
    (tmp_path / "lib").mkdir()
    wrong = tmp_path / "lib/libprofileinsight-dependencies.so"
    shutil.copy(BUILD / "lib/libprofileinsight-gpu.so", wrong)
    result = call(program, "analyze", PROFILES[-1])
    assert (result.returncode, result.stdout) == (127, "")
    assert re.search(r"undefined symbol: sqlite3_\w+\nTry: install", result.stderr)
