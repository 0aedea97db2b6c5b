import json
import signal
from dataclasses import replace
from functools import cache

import pytest

pytest.register_assert_rewrite("support")

from simulator import SCENARIOS, Dialect, write_trace  # noqa: E402
from support.program import PROGRAM, is_sanitized  # noqa: E402
from support.traces import Simulated  # noqa: E402


def pytest_sessionstart():
    # A shell's background job ignores SIGINT, and the program would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not PROGRAM.is_file():
        raise pytest.UsageError(
            f"{PROGRAM} is not there: run scripts/build, or set PROFILEINSIGHT_PROGRAM"
        )


def pytest_collection_modifyitems(items):
    if not is_sanitized():
        return
    for item in items:
        if item.get_closest_marker("injects"):
            item.add_marker(pytest.mark.skip("a sanitized library needs a sanitized program"))


@pytest.fixture(scope="session")
def write_job(tmp_path_factory):
    """write_job(job, dialect): a trace and its truth, made once."""

    @cache
    def write(job, dialect):
        path = tmp_path_factory.mktemp("job") / ("ranks" if job.ranks > 1 else "trace.json")
        return Simulated(path, write_trace(job, path, dialect))

    return write


@pytest.fixture(scope="session")
def simulated(write_job):
    """simulated(scenario, dialect, **changes to the job): that scenario's trace and its truth."""

    def simulate(scenario, dialect=None, **changes):
        return write_job(replace(SCENARIOS[scenario], **changes), dialect or Dialect())

    return simulate


@pytest.fixture
def save(tmp_path):
    """save(bytes or a JSON document, name): the path of a new file in this test's folder."""

    def write(content, name="trace.json"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    return write
