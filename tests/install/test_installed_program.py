"""Each installed copy, used from another folder."""

import json
import os
import re
import shutil
import sys
from functools import cache

import pytest

from installing import BUILD, ROOT, call

PROGRAM = BUILD / "bin/profileinsight"
TORCH_PYTHON = os.path.expanduser(os.environ.get("PROFILEINSIGHT_TORCH_PYTHON", ""))


@cache
def analysis_of(trace):
    return json.loads(call(PROGRAM, "--json", trace).stdout)


def files_under(folder):
    paths = [path for path in folder.rglob("*") if "__pycache__" not in path.parts]
    return {str(path.relative_to(folder)) for path in paths if path.is_file()}


def test_the_command_analyses_a_trace(installed, trace):
    result = json.loads(call(installed.command, "--json", trace).stdout)
    assert result["devices"]
    assert result == analysis_of(trace)


def test_python_analyses_a_trace(pip_installed, trace):
    code = "import profileinsight, sys; print(profileinsight.analyze(sys.argv[1]))"
    shown = call(pip_installed.python, "-c", code, trace).stdout
    assert shown.strip() == call(PROGRAM, trace).stdout.strip()


def test_every_version_is_the_headers(pip_installed):
    header = (pip_installed.tree / "include/profileinsight/analyze.h").read_text()
    (version,) = re.findall(r'#define PI_VERSION "(.+)"', header)
    code = "import importlib.metadata as m, profileinsight as p\n"
    code += "print(p.__version__, m.version('profileinsight'))"
    assert call(pip_installed.python, "-c", code).stdout.split() == [version, version]
    assert call(pip_installed.command, "--version").stdout.split() == ["profileinsight", version]


def test_it_holds_all_that_the_build_made(installed):
    built = {
        name for name in files_under(BUILD / "lib") if not re.search(r"\.a$|\.\d+\.\d+$", name)
    }
    assert "profileinsight/python/sitecustomize.py" in built
    assert built <= files_under(installed.tree / "lib")
    assert files_under(ROOT / "include") == files_under(installed.tree / "include")


def test_the_package_is_whole(pip_installed):
    assert files_under(ROOT / "python/profileinsight") <= files_under(pip_installed.tree)


def test_man_and_the_shells_find_their_files(installed):
    share = installed.prefix / "share"
    pages = {path.name.removesuffix(".gz") for path in (share / "man/man1").iterdir()}
    assert pages == files_under(BUILD / "share/man/man1")
    (zsh,) = share.glob("zsh/*/_profileinsight")
    for shell, path in {
        "bash": share / "bash-completion/completions/profileinsight",
        "zsh": zsh,
    }.items():
        assert path.read_text() == call(installed.command, "completion", shell).stdout


def test_avail_finds_the_connectors(installed):
    ours, built = (call(p, "avail", "connectors", "--json") for p in (installed.command, PROGRAM))
    assert any(row["available"] for row in json.loads(ours.stdout)["connectors"])
    assert ours.stdout == built.stdout


def test_time_attaches_the_installed_connector(installed):
    job = "print(open('/proc/self/maps').read())"
    result = call(installed.command, "time", "--with", "malloc", "--", sys.executable, "-c", job)
    loaded = set(re.findall(r"(\S+)/libprofileinsight-(?:measure|connector-malloc)", result.stdout))
    assert loaded == {str(installed.tree / "lib")}
    assert "realloc" in result.stderr


def test_record_gives_the_job_the_installed_hook_and_library(installed, tmp_path):
    job = "import ctypes, os, sitecustomize, time; time.sleep(0.1)\n"
    job += "print(sitecustomize.__file__, ctypes.CDLL(os.environ['OPENCL_LAYERS'])._name)"
    words = ["record", "--delay", "0", "--output", tmp_path / "run", "--", sys.executable]
    hook, library = call(installed.command, *words, "-c", job).stdout.split()
    assert hook == str(installed.tree / "lib/profileinsight/python/sitecustomize.py")
    assert library == str(installed.tree / "lib/libprofileinsight-record.so")


@pytest.mark.slow_install
@pytest.mark.skipif(
    not TORCH_PYTHON, reason="set PROFILEINSIGHT_TORCH_PYTHON to a Python with torch"
)
def test_record_finds_the_fault_of_a_real_pytorch_job(pip_installed, tmp_path):
    job = [TORCH_PYTHON, ROOT / "tests/workloads/unprofiled.py", "train"]
    result = call(pip_installed.command, "record", "--steps", "6", "--", *job, cwd=tmp_path)
    assert "input-pipeline" in result.stderr


def test_python_measures_and_finds_gpus_with_the_installed_libraries(pip_installed, tmp_path):
    job = "from profileinsight import gpu\ngpu.devices('.')\nprint(open('/proc/self/maps').read())"
    (tmp_path / "job.py").write_text(job)
    result = call(pip_installed.python, "-m", "profileinsight.profile", "job.py", cwd=tmp_path)
    loaded = set(re.findall(r"(\S+)/libprofileinsight-(gpu|measure)", result.stdout))
    assert loaded == {(str(pip_installed.tree / "lib"), name) for name in ("gpu", "measure")}
    assert "<module> (job.py:1)" in result.stderr


def test_the_command_hands_a_job_its_signals_and_status_untouched(by_readme):
    job = ["sh", "-c", "grep ^Sig[BI] /proc/self/status; exit 7"]
    assert call(by_readme.command, "time", *job, status=7).stdout == call(*job, status=7).stdout


def launcher_in(prefix, installation):
    (prefix / "bin").mkdir(parents=True)
    return shutil.copy(installation.command, prefix / "bin")


@pytest.mark.parametrize(
    "packages", ["lib64/python3.12/site-packages", "lib/python3.11/dist-packages", "."]
)
def test_the_command_finds_its_own_version_among_several_pythons(by_readme, packages, tmp_path):
    prefix = tmp_path / "a [b]* c"
    launcher = launcher_in(prefix, by_readme)
    (record,) = by_readme.tree.parent.glob("profileinsight-*.dist-info")
    (prefix / packages / record.name).mkdir(parents=True)
    (prefix / packages / "profileinsight").symlink_to(by_readme.tree)
    (prefix / "lib/python3.10/site-packages/profileinsight-0.0.1.dist-info").mkdir(parents=True)
    (tmp_path / "link").symlink_to(launcher)
    assert call(tmp_path / "link", "--version").stdout == call(PROGRAM, "--version").stdout


def test_a_stray_copy_of_the_command_says_what_to_do(by_readme, tmp_path):
    assert "python3 -m profileinsight" in call(launcher_in(tmp_path, by_readme), status=127).stderr
