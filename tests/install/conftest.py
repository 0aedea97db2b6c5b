from concurrent.futures import ThreadPoolExecutor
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


def needs_readme(item):
    return "by_readme" in item.fixturenames or "by_readme" in item.name


def pytest_collection_modifyitems(config, items):
    items.sort(key=needs_readme)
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


@pytest.fixture(scope="session", autouse=True)
def readme_under_way(request, tmp_path_factory):
    """Much of it needs only one core, so it starts first and the other tests run beside it."""
    # Optimising would take most of the time.
    quick = {} if request.config.getoption("all") else {"SKBUILD_CMAKE_BUILD_TYPE": "None"}
    with ThreadPoolExecutor() as pool:
        folder = tmp_path_factory.mktemp("readme")
        is_needed = any(map(needs_readme, request.session.items))
        yield pool.submit(installing.by_readme, folder, **quick) if is_needed else None


@pytest.fixture(scope="session")
def by_readme(readme_under_way):
    return readme_under_way.result()


@pytest.fixture(scope="session")
def by_git(tmp_path_factory):
    return installing.from_git(tmp_path_factory.mktemp("git"), CC="clang")


@pytest.fixture(scope="session")
def by_wheel(wheel, tmp_path_factory):
    return installing.by_pip(wheel, tmp_path_factory.mktemp("venv"), "--no-index")


@pytest.fixture(params=["by_cmake", "by_deb", *BY_PIP])
def installed(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=BY_PIP)
def pip_installed(request):
    return request.getfixturevalue(request.param)
