from dataclasses import replace
from functools import cache

import pytest

from simulator import Dialect, write_trace
from support.findings import FAULTS
from support.traces import Simulated


@pytest.fixture(scope="session")
def faulty(tmp_path_factory):
    """faulty(id, vendor, generation, **changes): the trace of that id's job, made once."""

    @cache
    def write(job, dialect):
        path = tmp_path_factory.mktemp("fault") / ("ranks" if job.ranks > 1 else "trace.json")
        return Simulated(path, write_trace(job, path, dialect))

    def simulate(name, vendor="nvidia", generation=None, **changes):
        dialect = Dialect("D", vendor, "one-line", generation)
        return write(replace(FAULTS[name][0], **changes), dialect)

    return simulate
