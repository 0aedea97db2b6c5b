from pathlib import Path

import pytest

pytest.register_assert_rewrite("installing")

import installing  # noqa: E402
from installing import EXAMPLE, ROOT, call  # noqa: E402

SLOW = pytest.mark.slow_install
BY_PIP = ["by_readme", pytest.param("by_git", marks=SLOW), pytest.param("by_wheel", marks=SLOW)]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also the installations that take minutes")
    parser.addoption("--trace-file", default=EXAMPLE, help="what each installation analyses")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow_install: runs only with --all")


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("slow_install") and not config.getoption("all"):
            item.add_marker(pytest.mark.skip("run scripts/test-install --all"))


@pytest.fixture(scope="session")
def trace(pytestconfig):
    return Path(pytestconfig.getoption("trace_file")).resolve()


@pytest.fixture(scope="session")
def debs(tmp_path_factory):
    return call(ROOT / "scripts/deb", tmp_path_factory.mktemp("debs")).stdout.splitlines()


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return Path(call(ROOT / "scripts/wheel", tmp_path_factory.mktemp("wheel")).stdout.strip())


@pytest.fixture(scope="session")
def by_cmake(tmp_path_factory):
    return installing.by_cmake(tmp_path_factory.mktemp("cmake"))


@pytest.fixture(scope="session")
def by_deb(debs, tmp_path_factory):
    return installing.from_debs(debs, tmp_path_factory.mktemp("deb"))


@pytest.fixture(scope="session")
def by_readme(pytestconfig, tmp_path_factory):
    # Optimising would take most of the time.
    quick = {} if pytestconfig.getoption("all") else {"SKBUILD_CMAKE_BUILD_TYPE": "None"}
    return installing.by_readme(tmp_path_factory.mktemp("readme"), **quick)


@pytest.fixture(scope="session")
def by_git(tmp_path_factory):
    return installing.from_git(tmp_path_factory.mktemp("git"))


@pytest.fixture(scope="session")
def by_wheel(wheel, tmp_path_factory):
    return installing.by_pip(wheel, tmp_path_factory.mktemp("venv"), "--no-index")


@pytest.fixture(params=["by_cmake", "by_deb", *BY_PIP])
def installed(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=BY_PIP)
def pip_installed(request):
    return request.getfixturevalue(request.param)
