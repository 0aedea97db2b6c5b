from dataclasses import replace

import pytest

from simulator import Dialect
from support.findings import FAULTS


@pytest.fixture(scope="session")
def faulty(write_job):
    """faulty(id, vendor, generation, **changes): the trace of that id's job, made once."""

    def simulate(name, vendor="nvidia", generation=None, **changes):
        dialect = Dialect("D", vendor, "one-line", generation)
        return write_job(replace(FAULTS[name][0], **changes), dialect)

    return simulate
